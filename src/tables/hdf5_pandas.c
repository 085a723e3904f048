/* The frames and series of pandas' to_hdf. It stores columns in blocks, one for each type: as
 * datasets in the fixed format, and as fields of one dataset with format="table". */
#include "tables/hdf5_layouts.h"
#include "tables/hdf5_pickle.h"
#include "tables/hints.h"

typedef struct {
    ksv_scope *scope;
    const ksv_reading *reading;
    ksv_hdf5_entries contents;
    const ksv_hdf5_entry *group;
    ksv_hdf5_layout layout;
    ksv_names stored; /* the names of the layout's columns, block after block */
} frame;

static const ksv_hdf5_entry *part(const frame *self, const char *path) {
    const ksv_hdf5_entry *entry = ksv_hdf5_find(self->contents, self->group, path);
    if (!entry)
        ksv_h5_damaged(&self->group->object, path);
    if (ksv_h5_has_attribute(&entry->object, "shape")) /* it stands in for an empty array */
        ksv_fail(self->scope, KSV_BAD_INPUT, "%s has no rows: '%.80s' is empty", entry->object.path,
                 self->group->path);
    return entry;
}

static _Noreturn void refuse_names(const frame *self) {
    ksv_fail(self->scope, KSV_BAD_INPUT,
             "%s: the columns of '%.80s' are not named by plain texts or numbers; save it after "
             "frame.columns = [str(name) for name in frame.columns]",
             self->group->object.path, self->group->path);
}

/* `type` is pandas' name for it, such as "datetime64[us]", and may be NULL. */
static ksv_hdf5_columns typed_columns(const ksv_hdf5_entry *entry, int field, const char *type,
                                      bool has_zone) {
    bool is_duration = ksv_starts_with(type, "timedelta64");
    if (!is_duration && !ksv_starts_with(type, "datetime64") && !ksv_starts_with(type, "period["))
        return ksv_hdf5_columns_of(entry, field, 0);
    ksv_hdf5_clock clock;
    if (!ksv_hdf5_clock_of(type, &clock) || (is_duration && !clock.per_second))
        ksv_fail(entry->object.scope, KSV_BAD_INPUT,
                 "%s: '%.80s' has the unknown type %.40s; save the table with to_csv",
                 entry->object.path, entry->path, type);
    clock.is_utc = has_zone;
    return ksv_hdf5_ticks_of(entry, field, is_duration ? KSV_HDF5_AS_DURATION : KSV_HDF5_AS_TIME,
                             clock);
}

/* The type of a block with these names, as it is to be read. */
static const char *type_to_read(const frame *self, const char *type, const char *const *names) {
    return ksv_starts_with(type, "period[") && *names &&
                   ksv_keeps_as_numbers(self->scope, self->reading, *names)
               ? NULL
               : type;
}

static const ksv_table *read_whole(const frame *self, ksv_hdf5_columns columns) {
    ksv_verbatim *verbatim = ksv_alloc(self->scope, columns.width, sizeof *verbatim);
    verbatim->numbers = true;
    ksv_hdf5_layout layout = {.verbatim = verbatim};
    ksv_hdf5_layout_add(&layout, columns);
    return ksv_hdf5_layout_read(&layout, self->scope, 0, columns.rows);
}

static void add_block(frame *self, ksv_hdf5_columns columns, const char *const *names) {
    if (ksv_name_count(names) != columns.width)
        refuse_names(self);
    ksv_hdf5_layout_add(&self->layout, columns);
    for (; *names; names++)
        ksv_names_add(&self->stored, *names);
}

/* Moves the columns from the order of their blocks to that of `names`. */
static void put_in_order(frame *self, const char *const *names) {
    size_t count = ksv_name_count(names), place = 0;
    if (count == 0 || count != self->stored.count)
        ksv_h5_damaged(&self->group->object, self->group->path);
    bool *is_taken = ksv_alloc(self->scope, count, sizeof *is_taken);
    char *is_categorical = ksv_alloc(self->scope, count, 1);
    for (size_t i = 0; i < self->layout.count; i++) {
        const ksv_hdf5_columns *block = &self->layout.parts[i];
        for (size_t j = 0; j < block->width; j++) {
            const char *name = self->stored.items[block->places[j]];
            /* A block keeps the frame's order, so the search goes on from the last find. */
            for (size_t tries = 0; is_taken[place] || !ksv_equal(names[place], name); tries++) {
                if (tries == count)
                    ksv_h5_damaged(&self->group->object, name);
                place = (place + 1) % count;
            }
            is_taken[place] = true;
            is_categorical[place] = (char)(block->categories != NULL);
            block->places[j] = place;
        }
    }
    self->layout.head.names = names;
    self->layout.head.is_categorical = is_categorical;
}

static const char **fixed_names(const frame *self, const char *path) {
    static const char *const kinds[] = {"string", "integer", "float", "datetime64", NULL};
    if (ksv_hdf5_text_is(&self->group->object, ksv_format(self->scope, "%s_variety", path),
                         "multi"))
        refuse_names(self);
    const ksv_hdf5_entry *entry = part(self, path);
    const char *kind = ksv_hdf5_text(&entry->object, "kind");
    bool is_plain = false;
    for (size_t i = 0; kinds[i]; i++)
        is_plain |= ksv_starts_with(kind, kinds[i]);
    if (!is_plain || entry->kind == KSV_HDF5_OTHER)
        refuse_names(self);
    const ksv_table *cells = read_whole(self, typed_columns(entry, KSV_HDF5_WHOLE, kind, false));
    ksv_names names = ksv_names_new(self->scope);
    for (size_t i = 0; i < cells->rows; i++) {
        ksv_cell cell = ksv_cell_at(cells, i, 0);
        ksv_names_add(&names, ksv_cell_is_missing(cell) ? "" : ksv_cell_text(self->scope, cell));
    }
    return names.items;
}

static bool is_pickled(const ksv_hdf5_entry *values) {
    return ksv_h5_has_attribute(&values->object, "PSEUDOATOM");
}

static void add_fixed_block(frame *self, const char *path, const char *const *names,
                            ksv_names *pickled) {
    const ksv_hdf5_entry *values = part(self, path);
    const char *type = type_to_read(self, ksv_hdf5_text(&values->object, "value_type"), names);
    if (!is_pickled(values))
        add_block(self,
                  typed_columns(values, KSV_HDF5_WHOLE, type,
                                ksv_h5_has_attribute(&values->object, "tz")),
                  names);
    else
        for (; *names; names++)
            ksv_names_add(pickled, *names);
}

static const char **series_name(const frame *self) {
    const char *text = ksv_hdf5_text(&self->group->object, "name");
    const char **pickled = ksv_pickled_names(self->scope, text);
    ksv_hdf5_numbers number = ksv_hdf5_numbers_of(&self->group->object, "name");
    const char *name = pickled ? pickled[0] : text;
    if (!text && number.count)
        name = ksv_number_text(self->scope, number.values[0]);
    return ksv_copy_names(self->scope, (const char *[]){name ? name : "0", NULL});
}

static const char **add_fixed_blocks(frame *self, bool is_series) {
    const char **names = is_series ? series_name(self) : fixed_names(self, "axis0");
    ksv_names pickled = ksv_names_new(self->scope);
    if (is_series)
        add_fixed_block(self, "values", names, &pickled);
    for (size_t i = 0; self->stored.count + pickled.count < ksv_name_count(names); i++)
        add_fixed_block(self, ksv_format(self->scope, "block%zu_values", i),
                        fixed_names(self, ksv_format(self->scope, "block%zu_items", i)), &pickled);
    if (pickled.count)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s: pandas pickled the column%s '%.400s' of '%.80s', and a pickle is never "
                 "loaded; save it with to_hdf(..., format=\"table\") or with to_csv",
                 self->group->object.path, pickled.count > 1 ? "s" : "",
                 ksv_join(self->scope, pickled.items, "', '"), self->group->path);
    return names;
}

static const char **pickled_names(const frame *self, const char *pickle) {
    const char **names = ksv_pickled_names(self->scope, pickle);
    if (!names || !names[0])
        refuse_names(self);
    return names;
}

static const char *field_text(const ksv_hdf5_entry *table, const char *field, const char *what) {
    return ksv_hdf5_text(&table->object, ksv_format(table->object.owner, "%s_%s", field, what));
}

/* The frame's pickled `info` has a dict for each field, which for times is empty or holds a zone.
 */
static bool has_zone(const ksv_hdf5_entry *table, const char *field) {
    const char *info = ksv_hdf5_text(&table->parent->object, "info"),
               *entry = info ? strstr(info, ksv_format(table->object.owner, "V%s\n", field)) : NULL,
               *dict = entry ? strstr(entry, "(dp") : NULL, *end = dict ? strchr(dict, '\n') : NULL;
    return end && end[1] != 's';
}

static ksv_hdf5_columns field_columns(const ksv_hdf5_entry *table, const char *field,
                                      const char *type) {
    int index = table->kind == KSV_HDF5_RECORDS ? H5Tget_member_index(table->type, field) : -1;
    if (index < 0)
        ksv_h5_damaged(&table->object, table->path);
    ksv_hdf5_columns columns = typed_columns(
        table, index, type, ksv_starts_with(type, "datetime64") && has_zone(table, field));
    /* Newer pandas marks missing text for each field, and older for the whole frame. */
    columns.missing_text = field_text(table, field, "nan_rep");
    const char *shared = ksv_hdf5_text(&table->parent->object, "nan_rep");
    if (!columns.missing_text && shared && !ksv_equal(shared, "N.")) /* a pickled None */
        columns.missing_text = shared;
    return columns;
}

static const ksv_table *categories_of(const frame *self, const char *field) {
    static const ksv_table none = {.columns = 1};
    const ksv_hdf5_entry *table = ksv_hdf5_find(
        self->contents, self->group, ksv_format(self->scope, "meta/%s/meta/table", field));
    return table ? read_whole(self,
                              field_columns(table, "values", field_text(table, "values", "dtype")))
                 : &none;
}

static const char **add_table_blocks(frame *self) {
    const ksv_h5 *group = &self->group->object;
    const ksv_hdf5_entry *table = ksv_hdf5_find(self->contents, self->group, "table");
    if (!table)
        ksv_h5_damaged(group, self->group->path);
    /* The number of the axis that the fields lie along, and then its names. */
    const char **axis = pickled_names(self, ksv_hdf5_text(group, "non_index_axes"));
    if (!ksv_equal(axis[0], "1"))
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s: '%.80s' is stored transposed; save it without the argument axes", group->path,
                 self->group->path);
    /* The levels of a MultiIndex are stored as if they were columns. */
    const char **levels = ksv_pickled_names(self->scope, ksv_hdf5_text(group, "levels"));
    levels = levels ? levels : ksv_names_new(self->scope).items;
    for (const char **field = pickled_names(self, ksv_hdf5_text(group, "values_cols")); *field;
         field++) {
        if (ksv_is_listed(levels, *field))
            continue;
        const char **names = pickled_names(self, field_text(table, *field, "kind"));
        ksv_hdf5_columns columns = field_columns(
            table, *field, type_to_read(self, field_text(table, *field, "dtype"), names));
        if (ksv_starts_with(field_text(table, *field, "meta"), "category"))
            columns.categories = categories_of(self, *field);
        add_block(self, columns, names);
    }
    ksv_names names = ksv_names_new(self->scope);
    for (const char **name = axis + 1; *name; name++)
        if (!ksv_is_listed(levels, *name))
            ksv_names_add(&names, *name);
    return names.items;
}

ksv_hdf5_layout ksv_hdf5_pandas_layout(ksv_hdf5_entries contents, const ksv_hdf5_entry *group,
                                       const ksv_reading *reading) {
    static const char *const types[] = {"frame", "series", "frame_table", "series_table", NULL};
    ksv_scope *scope = group->object.owner;
    const char *type = ksv_hdf5_text(&group->object, "pandas_type");
    if (!type || !ksv_is_listed(types, type))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s: '%.80s' is neither a frame nor a series of pandas; name another with the "
                 "setting dataset",
                 group->object.path, group->path);
    bool is_series = ksv_starts_with(type, "series");
    frame self = {.scope = scope,
                  .reading = reading,
                  .contents = contents,
                  .group = group,
                  .stored = ksv_names_new(scope)};
    put_in_order(&self, strstr(type, "_table") ? add_table_blocks(&self)
                                               : add_fixed_blocks(&self, is_series));
    self.layout.head.form =
        ksv_format(scope, "HDF5, pandas' %s '%s'", is_series ? "series" : "frame", group->path);
    return self.layout;
}
