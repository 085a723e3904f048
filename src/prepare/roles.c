/* Gives each column of a table its role. */
#include "prepare/encoding.h"

#include <stdlib.h>
#include <strings.h>

enum { MOST_LEVELS = 2000 };
typedef enum { PLAIN, TARGET, IGNORED, LOGGED, CATEGORICAL, FUNCTIONAL } role;

static size_t find_column(ksv_scope *scope, const ksv_table *table, const char *key,
                          const char *name) {
    size_t column = ksv_name_index(table->names, name);
    double number;
    if (column < table->columns)
        return column;
    if (!ksv_parse_number(name, '.', &number))
        return ksv_name_require(scope, table->names, name, ksv_format(scope, "%s column", key));
    if (number < 1 || number > (double)table->columns || number != floor(number))
        ksv_fail(scope, KSV_BAD_INPUT, "%s is column %s, but %s has the columns 1 to %zu", key,
                 name, table->source, table->columns);
    return (size_t)number - 1;
}

static void assign(ksv_scope *scope, const ksv_settings *settings, const ksv_table *table,
                   const char *key, role wanted, role *roles) {
    for (const char *const *name = ksv_setting(settings, key)->items; *name; name++) {
        size_t column = find_column(scope, table, key, *name);
        if (roles[column] != PLAIN && roles[column] != wanted)
            ksv_fail(scope, KSV_BAD_INPUT, "%s names the column '%s', which %s", key,
                     table->names[column],
                     roles[column] == TARGET ? "is the target" : "already has another role");
        roles[column] = wanted;
    }
}

static size_t find_target(ksv_scope *scope, const ksv_settings *settings, const ksv_table *table,
                          const role *roles) {
    const ksv_value *target = ksv_setting(settings, "target");
    if (target->is_set)
        return find_column(scope, table, "target", target->text);
    size_t column = ksv_name_index(table->names, "target");
    for (size_t i = 0; column == table->columns && i < table->columns; i++)
        column = strcasecmp(table->names[i], "target") == 0 ? i : column;
    if (column < table->columns)
        return column;
    while (column > 1 && roles[column - 1] != PLAIN)
        column--;
    return column - 1;
}

/* The distinct values of a column, in order. */
static ksv_cell *find_levels(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table,
                             size_t column, size_t *count) {
    ksv_cell *levels = ksv_alloc(scope, table->rows, sizeof *levels);
    size_t present = 0;
    for (size_t row = 0; row < table->rows; row++) {
        levels[present] = ksv_encoding_cell(encoding, table, row, column);
        present += !ksv_cell_is_missing(levels[present]);
    }
    qsort(levels, present, sizeof *levels, ksv_cell_compare);
    *count = 0;
    for (size_t i = 0; i < present; i++)
        if (i == 0 || ksv_cell_compare(&levels[i], &levels[*count - 1]) != 0)
            levels[(*count)++] = levels[i];
    return levels;
}

static void find_labels(ksv_scope *scope, ksv_encoding *encoding, const ksv_table *table) {
    size_t count;
    ksv_cell *levels = find_levels(scope, encoding, table, encoding->target.column, &count);
    if (count != 2) {
        ksv_buffer shown = ksv_buffer_new(scope);
        for (size_t i = 0; i < ksv_min(count, 4); i++)
            ksv_buffer_print(&shown, "%s%.40s", i ? ", " : "", ksv_cell_text(scope, levels[i]));
        ksv_fail(scope, KSV_BAD_INPUT,
                 "classification needs two labels, but column '%s' of %s has %zu (%s%s)",
                 table->names[encoding->target.column], table->source, count, shown.data,
                 count > 4 ? ", ..." : "");
    }
    for (size_t i = 0; i < count; i++)
        encoding->labels[i] = ksv_cell_copy(scope, levels[i]);
    ksv_release(levels);
}

static ksv_input *add_input(ksv_scope *scope, ksv_encoding *encoding, size_t column) {
    if (encoding->count == KSV_MOST_COLUMNS)
        ksv_fail(scope, KSV_BAD_INPUT, "the rows would have more than %zu inputs",
                 KSV_MOST_COLUMNS);
    encoding->inputs = ksv_grow(scope, encoding->inputs, encoding->count + 1, sizeof(ksv_input));
    encoding->inputs[encoding->count] =
        (ksv_input){.column = column, .level = {.number = NAN}, .scale = 1};
    return &encoding->inputs[encoding->count++];
}

static size_t length_without_stop(const char *text) {
    return strlen(text) - (text[strlen(text) - 1] == '.');
}

/* Shorter texts, such as the genotypes Aa and AA, differ by case on purpose. */
static void refuse_respellings(ksv_scope *scope, const char *column, const ksv_cell *levels,
                               size_t count) {
    for (const ksv_cell *a = levels; a < levels + count; a++)
        for (const ksv_cell *b = a + 1; a->text && b < levels + count; b++) {
            size_t length = length_without_stop(a->text);
            if (length > 2 && length == length_without_stop(b->text) &&
                strncasecmp(a->text, b->text, length) == 0)
                ksv_fail(scope, KSV_BAD_INPUT,
                         "the column '%s' is ambiguous: '%.40s' and '%.40s' could be one category "
                         "or two; spell them alike, or rename one",
                         column, a->text, b->text);
        }
}

static void add_levels(ksv_scope *scope, ksv_encoding *encoding, const ksv_table *table,
                       size_t column) {
    size_t count;
    ksv_cell *levels = find_levels(scope, encoding, table, column, &count);
    if (count > MOST_LEVELS)
        ksv_fail(
            scope, KSV_BAD_INPUT,
            "the categorical column '%s' has %zu values, and the limit is %d; list it under ignore",
            table->names[column], count, MOST_LEVELS);
    refuse_respellings(scope, table->names[column], levels, count);
    for (size_t i = 0; i < count; i++)
        add_input(scope, encoding, column)->level = ksv_cell_copy(scope, levels[i]);
    ksv_release(levels);
}

static bool may_be_decimal_commas(const ksv_encoding *encoding, const ksv_table *table) {
    bool may_be = !encoding->has_header && table->columns == 2 && table->rows > 2 && table->form &&
                  strncmp(table->form, "comma", 5) == 0;
    for (size_t i = 0; may_be && i < 2 * table->rows; i++)
        may_be = table->numbers[i] == floor(table->numbers[i]);
    return may_be;
}

static void embed_series(ksv_scope *scope, const ksv_settings *settings, const ksv_table *table,
                         ksv_encoding *encoding) {
    if (!ksv_setting(settings, "target")->is_set && may_be_decimal_commas(encoding, table))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s is ambiguous: it could hold two columns, or one series with decimal commas; "
                 "set target to 2, or save the series with points",
                 table->source);
    if (ksv_setting(settings, "log")->is_set || ksv_setting(settings, "categorical")->is_set)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "with embed the inputs are past values of the target, so log and categorical have "
                 "nothing to act on");
    size_t embed = ksv_integer(settings, "embed");
    for (size_t lag = 0; lag < embed; lag++)
        add_input(scope, encoding, encoding->target.column)->offset = lag;
    encoding->target.offset = embed - 1 + ksv_integer(settings, "horizon");
}

static void take_functionals(ksv_scope *scope, const ksv_settings *settings, const ksv_table *table,
                             ksv_encoding *encoding, role *roles) {
    for (const char *const *key = (const char *[]){"log", "categorical", "embed", NULL}; *key;
         key++)
        if (ksv_setting(settings, *key)->is_set)
            ksv_fail(
                scope, KSV_BAD_INPUT,
                "%s cannot go with functional, because it would change what the derivatives mean",
                *key);
    if (encoding->is_classification)
        ksv_fail(scope, KSV_BAD_INPUT, "functional needs a regression task");
    size_t column =
        find_column(scope, table, "functional", ksv_setting(settings, "functional")->text);
    roles[column] = FUNCTIONAL;
    encoding->functional_column = column + 1;
    for (size_t row = 0; row < table->rows; row++) {
        const char *text = ksv_cell_at(table, row, column).text;
        encoding->is_isotropic |= text && strcasecmp(text, "laplacian") == 0;
    }
}

ksv_encoding *ksv_encoding_new(ksv_scope *scope, const ksv_settings *settings,
                               const ksv_table *given, const ksv_cell *labels) {
    ksv_table named = *given, *table = &named;
    named.names = ksv_column_names(scope, given);
    bool standardises = ksv_equal(ksv_setting(settings, "scale")->text, "standard");
    ksv_encoding *encoding = ksv_alloc(scope, 1, sizeof *encoding);
    *encoding = (ksv_encoding){.columns = table->names,
                               .has_header = given->names != NULL,
                               .target = {.level = {NAN, NULL}, .scale = 1},
                               .is_classification = ksv_integer(settings, "task"),
                               .is_isotropic = !standardises,
                               .missing = (ksv_missing)ksv_integer(settings, "missing"),
                               .marker = {NAN, NULL},
                               .standardises = standardises,
                               .keeps_targets = ksv_integer(settings, "task")};
    const ksv_value *marker = ksv_setting(settings, "missing_value");
    if (marker->is_set)
        encoding->marker =
            ksv_cell_parse(scope, marker->text, strchr(marker->text, ',') ? ',' : '.');

    role *roles = ksv_alloc(scope, table->columns, sizeof *roles);
    assign(scope, settings, table, "ignore", IGNORED, roles);
    if (ksv_setting(settings, "functional")->is_set)
        take_functionals(scope, settings, table, encoding, roles);
    encoding->target.column = find_target(scope, settings, table, roles);
    if (roles[encoding->target.column] == FUNCTIONAL)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the column '%s' cannot be both the target and the functional",
                 table->names[encoding->target.column]);
    roles[encoding->target.column] = TARGET;
    assign(scope, settings, table, "ignore", IGNORED, roles);
    assign(scope, settings, table, "log", LOGGED, roles);
    assign(scope, settings, table, "categorical", CATEGORICAL, roles);
    if (encoding->is_classification && labels)
        memcpy(encoding->labels, labels, sizeof encoding->labels);
    else if (encoding->is_classification)
        find_labels(scope, encoding, table);

    if (ksv_setting(settings, "embed")->is_set) {
        embed_series(scope, settings, table, encoding);
        return encoding;
    }
    for (size_t column = 0; column < table->columns; column++) {
        if (roles[column] == CATEGORICAL)
            add_levels(scope, encoding, table, column);
        else if (roles[column] == PLAIN || roles[column] == LOGGED)
            add_input(scope, encoding, column)->is_logged = roles[column] == LOGGED;
    }
    if (encoding->count == 0)
        ksv_fail(
            scope, KSV_BAD_INPUT,
            "%s has no input column beside the target (read as %s); for a time series, set embed",
            table->source, table->form ? table->form : "given");
    return encoding;
}
