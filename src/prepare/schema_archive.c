/* A schema in a model file: the column names, and the inputs that they give. */
#include "prepare/schema.h"

/* The entries are the inputs, then the outputs. The special cells are the labels, at least two, and
 * then the markers or a missing cell. Format 1 lacks the fields from KIND on, and the options from
 * OUTPUTS on. Format 2 lacks FORM, and the options from TIME_COLUMN on. */
enum { COLUMN, OFFSET, IS_LOGGED, KIND, DATE_ORDER, PERIOD, FORM, FIELDS, LABELS = 2 };
static const char *const field_names[FIELDS] = {"source_column", "offset", "is_logged", "kind",
                                                "date_order",    "period", "form"};

enum {
    HAS_HEADER,
    IS_CLASSIFICATION,
    FUNCTIONAL_COLUMN,
    IS_ISOTROPIC,
    MISSING,
    OUTPUTS,
    TIME_COLUMN,
    TIME_ORDER,
    WEIGHT_COLUMN,
    OPTIONS
};
static const char *const option_names[OPTIONS] = {
    "has_header", "is_classification", "functional_column", "is_isotropic", "missing",
    "outputs",    "time_column",       "time_order",        "weight_column"};

#define LONGEST_SPAN 2e9 /* above any embed and horizon */

static ksv_entry vector(const char *name, ksv_entry_type type, const char *axis, size_t count,
                        const void *values) {
    return (ksv_entry){
        .name = name, .type = type, .count = count, .values = values, .axes = {axis}};
}

static ksv_entry option(size_t index, const int64_t *value) {
    return (ksv_entry){.name = option_names[index],
                       .type = KSV_INT64S,
                       .is_attribute = true,
                       .count = 1,
                       .values = value};
}

static void save_cells(const ksv_archive *group, const char *name, const char *axis,
                       const ksv_cell *cells, size_t count) {
    double *numbers = ksv_alloc(group->scope, count, sizeof *numbers);
    const char **texts = ksv_alloc(group->scope, count, sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = cells[i].number;
        texts[i] = cells[i].text ? cells[i].text : "";
    }
    ksv_put(group,
            vector(ksv_format(group->scope, "%s_number", name), KSV_DOUBLES, axis, count, numbers));
    ksv_put(group,
            vector(ksv_format(group->scope, "%s_text", name), KSV_TEXTS, axis, count, texts));
}

static ksv_cell *load_cells(const ksv_archive *group, const char *name, size_t count) {
    const double *numbers =
        ksv_get_doubles(group, ksv_format(group->scope, "%s_number", name), count);
    const char *const *texts = ksv_get(group, vector(ksv_format(group->scope, "%s_text", name),
                                                     KSV_TEXTS, NULL, count, NULL))
                                   .values;
    ksv_cell *cells = ksv_alloc(group->owner, count, sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = (ksv_cell){numbers[i], *texts[i] ? ksv_copy(group->owner, texts[i]) : NULL};
    return cells;
}

void ksv_schema_save(const ksv_schema *schema, const ksv_archive *group) {
    const int64_t options[OPTIONS] = {
        schema->has_header,           schema->is_classification, (int64_t)schema->functional_column,
        schema->is_isotropic,         schema->missing,           (int64_t)schema->outputs,
        (int64_t)schema->time_column, schema->time_order,        (int64_t)schema->weight_column};
    for (size_t i = 0; i < OPTIONS; i++)
        ksv_put(group, option(i, &options[i]));
    size_t columns = ksv_name_count(schema->columns), entries = schema->count + schema->outputs;
    ksv_put_axis(group, "column", columns);
    ksv_put(group, vector("column_names", KSV_TEXTS, "column", columns, schema->columns));

    double *table = ksv_alloc(group->scope, FIELDS * entries, sizeof *table);
    ksv_cell *levels = ksv_alloc(group->scope, entries, sizeof *levels);
    for (size_t i = 0; i < entries; i++) {
        const ksv_input *input =
            i < schema->count ? &schema->inputs[i] : &schema->targets[i - schema->count];
        const double fields[FIELDS] = {
            (double)input->column, (double)input->offset, input->is_logged, input->kind,
            input->date_order,     input->period,         input->form};
        for (size_t field = 0; field < FIELDS; field++)
            table[field * entries + i] = fields[field];
        levels[i] = input->level;
    }
    ksv_put_axis(group, "entry", entries);
    for (size_t field = 0; field < FIELDS; field++)
        ksv_put(group,
                vector(field_names[field], KSV_DOUBLES, "entry", entries, table + field * entries));
    save_cells(group, "level", "entry", levels, entries);
    size_t labels = ksv_max(LABELS, schema->classes),
           cells = labels + ksv_max(1, schema->marker_count);
    ksv_cell *special = ksv_alloc(group->scope, cells, sizeof *special);
    for (size_t i = 0; i < cells; i++)
        special[i] = i < schema->classes    ? schema->labels[i]
                     : i < labels           ? (ksv_cell){0}
                     : schema->marker_count ? schema->markers[i - labels]
                                            : (ksv_cell){NAN, NULL};
    ksv_put_axis(group, "special", cells);
    save_cells(group, "special", "special", special, cells);
    for (size_t k = 0; k < schema->count; k++) {
        ksv_levels own = schema->inputs[k].levels;
        if (own.count == 0)
            continue;
        const char *name = ksv_format(group->scope, "levels_%zu", k);
        ksv_put_axis(group, name, own.count);
        save_cells(group, name, name, own.first, own.count);
    }
}

/* Returns the count of entries. */
static size_t load_entries(const ksv_archive *group, size_t columns, ksv_input **inputs) {
    size_t entries =
        ksv_get(group, (ksv_entry){.name = field_names[COLUMN], .type = KSV_DOUBLES}).count;
    bool has_kinds = ksv_is_stored(group, field_names[KIND]);
    const double *fields[FIELDS];
    for (size_t field = 0; field < FIELDS; field++)
        fields[field] =
            field < KIND || (field < FORM ? has_kinds : ksv_is_stored(group, field_names[FORM]))
                ? ksv_get_doubles(group, field_names[field], entries)
                : ksv_alloc(group->scope, entries, sizeof(double));
    const ksv_cell *levels = load_cells(group, "level", entries);
    *inputs = ksv_alloc(group->owner, entries, sizeof **inputs);
    for (size_t i = 0; i < entries; i++)
        (*inputs)[i] = (ksv_input){
            .column = ksv_as_count(group, "source_column", fields[COLUMN][i], (double)columns - 1),
            .offset = ksv_as_count(group, "offset", fields[OFFSET][i],
                                   fmin(LONGEST_SPAN, fields[OFFSET][entries - 1])),
            .kind = ksv_cell_is_missing(levels[i])
                        ? (ksv_input_kind)ksv_as_count(group, "kind", fields[KIND][i], KSV_HASH_BIT)
                        : KSV_LEVEL,
            .date_order = (ksv_date_order)ksv_as_count(group, "date_order", fields[DATE_ORDER][i],
                                                       KSV_ANY_ORDER),
            .form = (ksv_text_form)ksv_as_count(group, "form", fields[FORM][i], KSV_WORDS),
            .period = fields[PERIOD][i],
            .level = levels[i],
            .is_logged = fields[IS_LOGGED][i] != 0};
    return entries;
}

static void load_levels(const ksv_archive *group, ksv_schema *schema) {
    for (size_t k = 0; k < schema->count; k++)
        if (schema->inputs[k].kind == KSV_CODE && ksv_begins_source(schema, k)) {
            const char *name = ksv_format(group->scope, "levels_%zu", k);
            size_t count =
                ksv_get(group, (ksv_entry){.name = ksv_format(group->scope, "%s_number", name),
                                           .type = KSV_DOUBLES})
                    .count;
            schema->inputs[k].levels =
                (ksv_levels){load_cells(group, name, count), count, sizeof(ksv_cell)};
        }
}

ksv_schema *ksv_schema_load(const ksv_archive *group) {
    ksv_entry names = ksv_get(group, (ksv_entry){.name = "column_names", .type = KSV_TEXTS});
    size_t options[OPTIONS] = {[OUTPUTS] = 1};
    const double most[OPTIONS] = {1,
                                  1,
                                  (double)names.count,
                                  1,
                                  KSV_MISSING_FILL,
                                  KSV_MOST_OUTPUTS,
                                  (double)names.count,
                                  KSV_ANY_ORDER,
                                  (double)names.count};
    for (size_t i = 0; i < OPTIONS; i++) {
        const int64_t *value = (i < OUTPUTS ? ksv_get : ksv_find)(group, option(i, NULL)).values;
        options[i] =
            value ? ksv_as_count(group, option_names[i], (double)*value, most[i]) : options[i];
    }
    ksv_input *inputs;
    size_t entries = load_entries(group, names.count, &inputs), outputs = options[OUTPUTS];
    size_t classes = options[IS_CLASSIFICATION] ? ksv_max(LABELS, outputs) : 0,
           labels = ksv_max(LABELS, classes);
    size_t cells = ksv_get(group, (ksv_entry){.name = "special_number", .type = KSV_DOUBLES}).count;
    if (cells <= labels || outputs < 1 || outputs >= entries)
        ksv_archive_damaged(group, "special_number");
    const ksv_cell *special = load_cells(group, "special", cells);
    ksv_schema *schema = ksv_alloc(group->owner, 1, sizeof *schema);
    *schema =
        (ksv_schema){.columns = ksv_copy_names(group->owner, names.values),
                     .has_header = options[HAS_HEADER],
                     .count = entries - outputs,
                     .inputs = inputs,
                     .outputs = outputs,
                     .targets = inputs + entries - outputs,
                     .is_classification = options[IS_CLASSIFICATION],
                     .classes = classes,
                     .labels = special,
                     .functional_column = options[FUNCTIONAL_COLUMN],
                     .time_column = options[TIME_COLUMN],
                     .time_order = (ksv_date_order)options[TIME_ORDER],
                     .weight_column = options[WEIGHT_COLUMN],
                     .is_isotropic = options[IS_ISOTROPIC],
                     .missing = (ksv_missing)options[MISSING],
                     .markers = special + labels,
                     .marker_count = ksv_cell_is_missing(special[labels]) ? 0 : cells - labels};
    load_levels(group, schema);
    size_t x = ksv_find_kind(schema, KSV_SPHERE_X), z = ksv_find_kind(schema, KSV_SPHERE_Z);
    if ((x < schema->count || z < schema->count) && (z == schema->count || x + 1 >= schema->count))
        ksv_archive_damaged(group, "kind");
    return schema;
}
