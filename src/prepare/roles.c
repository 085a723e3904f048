/* Gives each column of a table its role. */
#include "prepare/inputs.h"
#include "prepare/keys.h"
#include "prepare/names.h"
#include "prepare/typing.h"

#include <strings.h>

typedef struct {
    ksv_scope *scope;
    const ksv_settings *settings;
    const ksv_table *table;
    ksv_encoding *encoding;
} chooser;

static bool is_given(const chooser *self, const char *key) {
    return ksv_setting(self->settings, key)->is_set;
}

static bool is_pattern(const chooser *self, const char *name) {
    return strchr(name, '*') &&
           ksv_name_index(self->encoding->columns, name) == self->table->columns;
}

/* By its name, else by its number, else by its name in another spelling. */
static size_t find_column(const chooser *self, const char *key, const char *name) {
    const char *const *names = self->encoding->columns;
    size_t columns = self->table->columns, column = ksv_name_index(names, name);
    double number;
    if (column < columns)
        return column;
    if (ksv_parse_number(name, '.', &number)) {
        if (number < 1 || number > (double)columns || number != floor(number))
            ksv_fail(self->scope, KSV_BAD_INPUT, "%s is column %s, but %s has the columns 1 to %zu",
                     key, name, self->table->source, columns);
        return (size_t)number - 1;
    }
    column = ksv_find_respelt(self->scope, names, columns, name);
    return column < columns ? column
                            : ksv_name_require(self->scope, names, name,
                                               ksv_format(self->scope, "%s column", key));
}

static void assign_names(const chooser *self, const char *key, ksv_role wanted) {
    ksv_encoding *encoding = self->encoding;
    for (const char *const *name = ksv_setting(self->settings, key)->items; *name; name++) {
        if (is_pattern(self, *name))
            continue;
        size_t column = find_column(self, key, *name);
        ksv_role *role = &encoding->roles[column];
        if (*role == KSV_TARGET && wanted == KSV_LOGGED)
            encoding->target.is_logged = true;
        else if (*role == KSV_UNDECIDED || *role == wanted)
            *role = wanted;
        else if (wanted != KSV_WANTED || *role == KSV_IGNORED)
            ksv_fail(self->scope, KSV_BAD_INPUT, "%s names the column '%s', which %s", key,
                     encoding->columns[column],
                     *role == KSV_TARGET ? "is the target" : "already has another role");
    }
}

/* A pattern takes only the columns that no name has taken. */
static void assign_patterns(const chooser *self, const char *key, ksv_role wanted) {
    ksv_encoding *encoding = self->encoding;
    for (const char *const *name = ksv_setting(self->settings, key)->items; *name; name++) {
        if (!is_pattern(self, *name))
            continue;
        bool has_match = false;
        for (size_t column = 0; column < self->table->columns; column++) {
            if (!ksv_name_matches(self->scope, *name, encoding->columns[column]))
                continue;
            has_match = true;
            if (encoding->roles[column] == KSV_UNDECIDED)
                encoding->roles[column] = wanted;
            encoding->target.is_logged |= encoding->roles[column] == KSV_TARGET &&
                                          wanted == KSV_LOGGED && !encoding->is_classification;
        }
        if (!has_match)
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     "the pattern '%.80s' in %s matches no column of %s", *name, key,
                     self->table->source);
    }
}

static bool is_ignored_by_pattern(const chooser *self, size_t column) {
    for (const char *const *name = ksv_setting(self->settings, "ignore")->items; *name; name++)
        if (is_pattern(self, *name) &&
            ksv_name_matches(self->scope, *name, self->encoding->columns[column]))
            return true;
    return false;
}

static size_t find_target(const chooser *self) {
    const char *const *names = self->encoding->columns;
    if (is_given(self, "target"))
        return find_column(self, "target", ksv_setting(self->settings, "target")->text);
    size_t columns = self->table->columns, column = ksv_name_index(names, "target");
    for (size_t i = 0; column == columns && i < columns; i++)
        column = strcasecmp(names[i], "target") == 0 ? i : column;
    if (column < columns)
        return column;
    while (column > 1 && (self->encoding->roles[column - 1] != KSV_UNDECIDED ||
                          is_ignored_by_pattern(self, column - 1)))
        column--;
    return column - 1;
}

static ksv_column column_at(const chooser *self, size_t index) {
    return (ksv_column){
        .scope = self->scope, .encoding = self->encoding, .table = self->table, .index = index};
}

static void find_labels(const chooser *self) {
    ksv_column target = column_at(self, self->encoding->target.column);
    size_t count;
    ksv_cell *levels = ksv_column_levels(&target, &count);
    if (count != 2) {
        ksv_buffer shown = ksv_buffer_new(self->scope);
        for (size_t i = 0; i < ksv_min(count, 4); i++)
            ksv_buffer_print(&shown, "%s%.40s", i ? ", " : "",
                             ksv_cell_text(self->scope, levels[i]));
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "classification needs two labels, but column '%s' of %s has %zu (%s%s); set "
                 "target if that is the wrong column",
                 self->encoding->columns[target.index], self->table->source, count, shown.data,
                 count > 4 ? ", ..." : "");
    }
    for (size_t i = 0; i < count; i++)
        self->encoding->labels[i] = ksv_cell_copy(self->scope, levels[i]);
    ksv_release(levels);
}

static void take_target(const chooser *self, const ksv_cell *labels) {
    ksv_encoding *encoding = self->encoding;
    ksv_column target = column_at(self, encoding->target.column = find_target(self));
    if (encoding->roles[target.index] == KSV_FUNCTIONAL)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "the column '%s' cannot be both the target and the functional",
                 encoding->columns[target.index]);
    encoding->roles[target.index] = KSV_TARGET;
    encoding->is_classification = encoding->keeps_targets =
        is_given(self, "task")
            ? ksv_integer(self->settings, "task")
            : labels || (self->table->texts && ksv_column_type(&target, true) == KSV_CATEGORICAL);
    if (encoding->is_classification && labels)
        memcpy(encoding->labels, labels, sizeof encoding->labels);
    else if (encoding->is_classification)
        find_labels(self);
}

static void take_functionals(const chooser *self) {
    ksv_encoding *encoding = self->encoding;
    for (const char *const *key = (const char *[]){"log", "categorical", "embed", NULL}; *key;
         key++)
        if (is_given(self, *key))
            ksv_fail(
                self->scope, KSV_BAD_INPUT,
                "%s cannot go with functional, because it would change what the derivatives mean",
                *key);
    size_t column =
        find_column(self, "functional", ksv_setting(self->settings, "functional")->text);
    encoding->roles[column] = KSV_FUNCTIONAL;
    encoding->functional_column = column + 1;
    for (size_t row = 0; row < self->table->rows; row++) {
        const char *text = ksv_cell_at(self->table, row, column).text;
        encoding->is_isotropic |= text && strcasecmp(text, "laplacian") == 0;
    }
}

static bool may_be_decimal_commas(const chooser *self) {
    const ksv_table *table = self->table;
    bool may_be = !table->names && table->columns == 2 && table->rows > 2 && table->form &&
                  strncmp(table->form, "comma", 5) == 0 && !is_given(self, "target") &&
                  !is_given(self, "delimiter") && !is_given(self, "decimal");
    for (size_t i = 0; may_be && i < 2 * table->rows; i++)
        may_be = table->numbers[i] == floor(table->numbers[i]);
    return may_be;
}

static void take_series(const chooser *self) {
    if (may_be_decimal_commas(self))
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s is ambiguous: it could hold two columns, or one series with decimal commas; "
                 "set delimiter or decimal to comma",
                 self->table->source);
    for (size_t column = 0; column < self->table->columns; column++) {
        ksv_role *role = &self->encoding->roles[column];
        if (*role == KSV_LOGGED || *role == KSV_CATEGORICAL)
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     "with embed the inputs are past values of the target, so log and categorical "
                     "cannot act on '%s'",
                     self->encoding->columns[column]);
        *role = *role == KSV_UNDECIDED || *role == KSV_WANTED ? KSV_BESIDE_SERIES : *role;
    }
}

/* Derivatives run along numbers, so with them any other input is refused as text. */
static void type_the_rest(const chooser *self) {
    for (size_t index = 0; index < self->table->columns; index++) {
        ksv_role *role = &self->encoding->roles[index];
        ksv_column column = column_at(self, index);
        if (*role == KSV_UNDECIDED || *role == KSV_WANTED)
            *role = ksv_column_type(&column, *role == KSV_WANTED);
        if (self->encoding->functional_column && (*role == KSV_CATEGORICAL || *role == KSV_DATED))
            *role = KSV_NUMERIC;
    }
}

static void assign_roles(const chooser *self, const ksv_cell *labels) {
    static const struct {
        const char *key;
        ksv_role role;
    } lists[] = {{"ignore", KSV_IGNORED},
                 {"log", KSV_LOGGED},
                 {"categorical", KSV_CATEGORICAL},
                 {"use", KSV_WANTED}};
    const ksv_encoding *encoding = self->encoding;
    assign_names(self, "ignore", KSV_IGNORED);
    if (is_given(self, "functional"))
        take_functionals(self);
    take_target(self, labels);
    for (size_t i = 0; i < KSV_COUNT_OF(lists); i++)
        assign_names(self, lists[i].key, lists[i].role);
    for (size_t i = 0; i < KSV_COUNT_OF(lists); i++)
        assign_patterns(self, lists[i].key, lists[i].role);
    if (encoding->is_classification && (encoding->functional_column || encoding->target.is_logged))
        ksv_fail(self->scope, KSV_BAD_INPUT, "%s needs a regression task",
                 encoding->functional_column ? "functional" : "the logarithm of the target");
    (is_given(self, "embed") ? take_series : type_the_rest)(self);
}

/* One row has no means to fill with, and a mean is a poor stand-in for a value of a series. */
static ksv_missing choose_missing(const ksv_settings *settings, const ksv_table *table) {
    if (ksv_setting(settings, "missing")->is_set)
        return (ksv_missing)ksv_integer(settings, "missing");
    return table->rows < 2 || ksv_setting(settings, "embed")->is_set ? KSV_MISSING_DROP
                                                                     : KSV_MISSING_FILL;
}

ksv_encoding *ksv_encoding_new(ksv_scope *scope, const ksv_settings *settings,
                               const ksv_table *table, const ksv_cell *labels) {
    bool standardises = ksv_equal(ksv_setting(settings, "scale")->text, "standard");
    ksv_encoding *encoding = ksv_alloc(scope, 1, sizeof *encoding);
    *encoding = (ksv_encoding){.columns = ksv_column_names(scope, table),
                               .has_header = table->names != NULL,
                               .target = {.level = {NAN, NULL}, .scale = 1},
                               .is_isotropic = !standardises,
                               .missing = choose_missing(settings, table),
                               .roles = ksv_alloc(scope, table->columns, sizeof(ksv_role)),
                               .faults = ksv_alloc(scope, table->columns, sizeof(char *)),
                               .standardises = standardises};
    const chooser self = {
        .scope = scope, .settings = settings, .table = table, .encoding = encoding};
    encoding->markers = ksv_table_markers(scope, settings, &encoding->marker_count);
    assign_roles(&self, labels);
    ksv_add_inputs(scope, encoding, settings, table);
    bool has_faults = false;
    for (size_t column = 0; column < table->columns; column++)
        has_faults |= encoding->faults[column] != NULL;
    if (encoding->count > 0 || has_faults)
        return encoding;
    const char *left_out = ksv_columns_in_role(scope, encoding, KSV_IDENTIFIER);
    ksv_fail(scope, KSV_BAD_INPUT, "%s has no input column beside the target (read as %s); %s",
             table->source, table->form ? table->form : "given",
             *left_out
                 ? ksv_format(scope, "list the identifier %s under use to learn from it", left_out)
                 : "for a time series, set embed");
}
