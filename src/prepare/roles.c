/* Gives each column of a table its role. */
#include "prepare/gradients.h"
#include "prepare/inputs.h"
#include "prepare/keys.h"
#include "prepare/names.h"
#include "prepare/notes.h"
#include "prepare/typing.h"

#include <strings.h>

typedef struct {
    ksv_scope *scope;
    const ksv_settings *settings;
    const ksv_table *table;
    ksv_schema *schema;
} chooser;

static bool is_given(const chooser *self, const char *key) {
    return ksv_setting(self->settings, key)->is_set;
}

static bool is_pattern(const chooser *self, const char *name) {
    return strchr(name, '*') && ksv_name_index(self->schema->columns, name) == self->table->columns;
}

/* By its name, else by its number, else by its name in another spelling. */
static size_t find_column(const chooser *self, const char *key, const char *name) {
    const char *const *names = self->schema->columns;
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

static void take_logarithm(ksv_schema *schema, size_t column) {
    for (size_t k = 0; k < schema->outputs; k++)
        schema->targets[k].is_logged |= schema->targets[k].column == column;
}

static void assign_names(const chooser *self, const char *key, ksv_role wanted) {
    ksv_schema *schema = self->schema;
    for (const char *const *name = ksv_setting(self->settings, key)->items; *name; name++) {
        if (is_pattern(self, *name))
            continue;
        size_t column = find_column(self, key, *name);
        ksv_role *role = &schema->roles[column];
        if (*role == KSV_TARGET && wanted == KSV_LOGGED)
            take_logarithm(schema, column);
        else if (*role == KSV_UNDECIDED || *role == wanted)
            *role = wanted;
        else if (wanted != KSV_WANTED || *role == KSV_IGNORED)
            ksv_fail(self->scope, KSV_BAD_INPUT, "%s names the column '%s', which %s", key,
                     schema->columns[column],
                     *role == KSV_TARGET ? "is the target" : "already has another role");
    }
}

/* A pattern takes only the columns that no name has taken. */
static void assign_patterns(const chooser *self, const char *key, ksv_role wanted) {
    ksv_schema *schema = self->schema;
    for (const char *const *name = ksv_setting(self->settings, key)->items; *name; name++) {
        if (!is_pattern(self, *name))
            continue;
        bool has_match = false;
        for (size_t column = 0; column < self->table->columns; column++) {
            if (!ksv_name_matches(self->scope, *name, schema->columns[column]))
                continue;
            has_match = true;
            if (schema->roles[column] == KSV_UNDECIDED)
                schema->roles[column] = wanted;
            if (schema->roles[column] == KSV_TARGET && wanted == KSV_LOGGED &&
                !schema->is_classification)
                take_logarithm(schema, column);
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
            ksv_name_matches(self->scope, *name, self->schema->columns[column]))
            return true;
    return false;
}

static size_t find_target(const chooser *self) {
    const char *const *names = self->schema->columns;
    if (is_given(self, "target"))
        return find_column(self, "target", ksv_setting(self->settings, "target")->text);
    size_t columns = self->table->columns, column = ksv_name_index(names, "target");
    for (size_t i = 0; column == columns && i < columns; i++)
        column = strcasecmp(names[i], "target") == 0 ? i : column;
    if (column < columns)
        return column;
    while (column > 1 &&
           (self->schema->roles[column - 1] != KSV_UNDECIDED ||
            column == self->schema->group_column || is_ignored_by_pattern(self, column - 1)))
        column--;
    return column - 1;
}

static ksv_column column_at(const chooser *self, size_t index) {
    return (ksv_column){
        .scope = self->scope, .schema = self->schema, .table = self->table, .index = index};
}

static void add_output(const chooser *self, size_t column) {
    ksv_schema *schema = self->schema;
    if (schema->outputs == KSV_MOST_OUTPUTS)
        ksv_fail(self->scope, KSV_BAD_INPUT, "there would be more than %zu outputs",
                 KSV_MOST_OUTPUTS);
    schema->targets =
        ksv_grow(self->scope, schema->targets, schema->outputs + 1, sizeof(ksv_input));
    schema->targets[schema->outputs++] = (ksv_input){.column = column, .level = {NAN, NULL}};
}

static void add_target(const chooser *self, size_t column) {
    ksv_role *role = &self->schema->roles[column];
    if (*role == KSV_FUNCTIONAL || *role == KSV_WEIGHT || *role == KSV_GRADIENT)
        ksv_fail(self->scope, KSV_BAD_INPUT, "the column '%s' cannot be both the target and the %s",
                 self->schema->columns[column],
                 *role == KSV_WEIGHT     ? "weight"
                 : *role == KSV_GRADIENT ? "gradient"
                                         : "functional");
    if (*role >= KSV_PERIODIC && *role <= KSV_LATITUDE)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "the column '%s' is the target, but sphere and periodic are for inputs",
                 self->schema->columns[column]);
    if (*role != KSV_TARGET)
        add_output(self, column);
    *role = KSV_TARGET;
}

/* In the order of the list. A pattern takes only the columns that have no role. */
static void add_listed_targets(const chooser *self) {
    if (is_given(self, "target"))
        ksv_fail(self->scope, KSV_BAD_INPUT, "give either target or targets, and not both");
    for (const char *const *name = ksv_setting(self->settings, "targets")->items; *name; name++) {
        bool has_match = !is_pattern(self, *name);
        if (has_match)
            add_target(self, find_column(self, "targets", *name));
        for (size_t column = 0; column < self->table->columns && is_pattern(self, *name); column++)
            if (ksv_name_matches(self->scope, *name, self->schema->columns[column]) &&
                !is_ignored_by_pattern(self, column) && self->schema->roles[column] <= KSV_TARGET) {
                add_target(self, column);
                has_match = true;
            }
        if (!has_match)
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     "the pattern '%.80s' in targets matches no column of %s", *name,
                     self->table->source);
    }
}

/* Text that hardly repeats is more likely the wrong column than so many classes. */
static const ksv_cell *find_labels(const chooser *self) {
    const size_t few = 10;
    ksv_column target = column_at(self, self->schema->targets->column);
    if (self->table->rows == 1)
        ksv_fail(
            self->scope, KSV_BAD_INPUT,
            "the target '%s' holds a class, and one row cannot show them all; list them, as in "
            "labels=[no,yes], or set target if that is the wrong column",
            self->schema->columns[target.index]);
    size_t count;
    ksv_cell *levels = ksv_column_levels(&target, &count);
    if (count < 2 || count > KSV_MOST_OUTPUTS || (count > few && 2 * count > self->table->rows)) {
        ksv_buffer shown = ksv_buffer_new(self->scope);
        for (size_t i = 0; i < ksv_min(count, 4); i++)
            ksv_buffer_print(&shown, "%s%.40s", i ? ", " : "",
                             ksv_cell_text(self->scope, levels[i]));
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "classification needs from two labels to %zu, most of which come again, but "
                 "column '%s' of %s has %zu (%s%s); set target if that is the wrong column",
                 KSV_MOST_OUTPUTS, self->schema->columns[target.index], self->table->source, count,
                 shown.data, count > 4 ? ", ..." : "");
    }
    ksv_cell *labels = ksv_alloc(self->scope, count + 1, sizeof *labels);
    for (size_t i = 0; i <= count; i++)
        labels[i] = i < count ? ksv_cell_copy(self->scope, levels[i]) : (ksv_cell){NAN, NULL};
    ksv_release(levels);
    return labels;
}

static bool holds_classes(const ksv_column *target) {
    return ksv_declared_type(target) == KSV_CATEGORICAL ||
           (target->table->texts && ksv_column_type(target, true) == KSV_CATEGORICAL);
}

static void take_task(const chooser *self, const ksv_cell *labels) {
    ksv_schema *schema = self->schema;
    ksv_column target = column_at(self, schema->targets->column);
    schema->is_classification = schema->keeps_targets =
        is_given(self, "task") ? ksv_integer(self->settings, "task")
                               : labels || (schema->outputs == 1 && holds_classes(&target));
    if (schema->is_classification && schema->outputs > 1)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "several targets must be numbers; classes take one target");
    if (schema->is_classification)
        schema->labels = labels ? labels : find_labels(self);
    while (schema->labels && !ksv_cell_is_missing(schema->labels[schema->classes]))
        schema->classes++;
    while (schema->classes > 2 && schema->outputs < schema->classes)
        add_output(self, target.index);
    if (schema->outputs > 1 && ksv_series_key(self->settings))
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s takes one series, of numbers or of two classes; if its classes are "
                 "numbers, set task to regression",
                 ksv_series_key(self->settings));
}

static void require_plain_inputs(const chooser *self, const char *cause) {
    for (const char *const *key =
             (const char *[]){"log", "categorical", "embed", "lags", "sphere", "periodic", NULL};
         *key; key++)
        if (is_given(self, *key))
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     "%s cannot go with %s, because it would change what the derivatives mean",
                     *key, cause);
}

static bool is_named_by(const chooser *self, const char *key, const char *name) {
    const ksv_value *value = ksv_setting(self->settings, key);
    bool is_named = value->is_set && ksv_equal(value->text, name);
    for (const char *const *item = value->items; item && *item; item++)
        is_named |= ksv_name_matches(self->scope, *item, name);
    return is_named;
}

/* The schema's list of them is filled once its inputs are known. */
static void take_gradients(const chooser *self) {
    ksv_schema *schema = self->schema;
    bool goes_by_names = !is_given(self, "gradients") && !is_given(self, "functional") &&
                         !ksv_series_key(self->settings) && !schema->reads_as_format_2;
    assign_names(self, "gradients", KSV_GRADIENT);
    assign_patterns(self, "gradients", KSV_GRADIENT);
    for (size_t column = 0; column < self->table->columns; column++) {
        bool is_taken = goes_by_names && schema->roles[column] == KSV_UNDECIDED &&
                        ksv_names_derivative(schema, column);
        for (const char *const *key = (const char *[]){"target", "targets", "use", "ignore", NULL};
             *key && is_taken; key++)
            is_taken = !is_named_by(self, *key, schema->columns[column]);
        schema->roles[column] = is_taken ? KSV_GRADIENT : schema->roles[column];
        if (schema->roles[column] == KSV_GRADIENT)
            schema->gradient_columns =
                ksv_grow(self->scope, schema->gradient_columns, 1, sizeof(size_t));
    }
    if (schema->gradient_columns)
        require_plain_inputs(self, "columns of derivatives");
}

static void take_functionals(const chooser *self) {
    ksv_schema *schema = self->schema;
    require_plain_inputs(self, "functional");
    size_t column =
        find_column(self, "functional", ksv_setting(self->settings, "functional")->text);
    schema->roles[column] = KSV_FUNCTIONAL;
    schema->functional_column = column + 1;
    for (size_t row = 0; row < self->table->rows; row++) {
        const char *text = ksv_cell_at(self->table, row, column).text;
        schema->is_isotropic |= text && strcasecmp(text, "laplacian") == 0;
    }
}

static bool may_be_decimal_commas(const chooser *self) {
    const ksv_table *table = self->table;
    bool may_be = !table->names && table->columns == 2 && table->rows > 2 && table->form &&
                  ksv_starts_with(table->form, "comma") && !is_given(self, "target") &&
                  !is_given(self, "delimiter") && !is_given(self, "decimal");
    for (size_t i = 0; may_be && i < 2 * table->rows; i++) {
        double number = ksv_cell_at(table, i / 2, i % 2).number;
        may_be = number == floor(number);
    }
    return may_be;
}

static void take_series(const chooser *self) {
    if (may_be_decimal_commas(self))
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s is ambiguous: it could hold two columns, or one series with decimal commas; "
                 "set delimiter or decimal to comma",
                 self->table->source);
    for (size_t column = 0; column < self->table->columns; column++) {
        ksv_role *role = &self->schema->roles[column];
        if (*role == KSV_LOGGED || *role == KSV_CATEGORICAL)
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     "with %s the inputs are past values of the target, so log and categorical "
                     "cannot act on '%s'",
                     ksv_series_key(self->settings), self->schema->columns[column]);
        *role = *role == KSV_UNDECIDED || *role == KSV_WANTED ? KSV_BESIDE_SERIES : *role;
    }
}

/* Derivatives run along numbers, so with them any other input is refused as text. */
static void type_the_rest(const chooser *self) {
    for (size_t index = 0; index < self->table->columns; index++) {
        ksv_role *role = &self->schema->roles[index];
        ksv_column column = column_at(self, index);
        bool is_undecided = *role == KSV_UNDECIDED;
        if (is_undecided || *role == KSV_WANTED)
            *role = ksv_column_type(&column, !is_undecided);
        if (is_undecided && *role == KSV_NUMERIC && !ksv_has_derivatives(self->schema)) {
            *role = ksv_declared_type(&column);
            self->schema->has_declared_inputs |= *role == KSV_CATEGORICAL;
        }
        if (ksv_has_derivatives(self->schema) && (*role == KSV_CATEGORICAL || *role == KSV_DATED))
            *role = KSV_NUMERIC;
    }
}

static size_t assign_angle(const chooser *self, const char *key, const char *name, ksv_role role) {
    size_t column = find_column(self, key, name);
    if (ksv_series_key(self->settings))
        ksv_fail(self->scope, KSV_BAD_INPUT, "%s cannot go with %s", key,
                 ksv_series_key(self->settings));
    if (self->schema->roles[column] != KSV_UNDECIDED)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s names the column '%s', which already has another role", key,
                 self->schema->columns[column]);
    self->schema->roles[column] = role;
    return column;
}

static void assign_angles(const chooser *self) {
    const char *const *names = ksv_setting(self->settings, "sphere")->items;
    if (*names && ksv_name_count(names) != 2)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "sphere names two columns of degrees, as in [longitude,latitude]");
    for (size_t i = 0; names[i]; i++)
        assign_angle(self, "sphere", names[i], i ? KSV_LATITUDE : KSV_LONGITUDE);
    for (names = ksv_setting(self->settings, "periodic")->items; *names; names++) {
        double period;
        const char *name = ksv_split_pair(self->scope, *names, &period);
        if (!name || !(period >= 1 / KSV_LARGEST && period <= KSV_LARGEST))
            ksv_fail(
                self->scope, KSV_BAD_INPUT,
                "periodic lists columns with their periods, as in [angle:360], and not '%.40s'",
                *names);
        self->schema->periods[assign_angle(self, "periodic", name, KSV_PERIODIC)] = period;
    }
}

static void find_targets(const chooser *self) {
    if (is_given(self, "weight")) {
        size_t column = find_column(self, "weight", ksv_setting(self->settings, "weight")->text);
        self->schema->roles[column] = KSV_WEIGHT;
        self->schema->weight_column = column + 1;
    }
    if (is_given(self, "group")) {
        size_t column = find_column(self, "group", ksv_setting(self->settings, "group")->text);
        self->schema->group_column = column + 1;
    }
    assign_names(self, "ignore", KSV_IGNORED);
    assign_names(self, "exogenous", KSV_EXOGENOUS);
    assign_angles(self);
    if (is_given(self, "functional"))
        take_functionals(self);
    take_gradients(self);
    if (is_given(self, "targets"))
        add_listed_targets(self);
    else
        add_target(self, find_target(self));
}

static void assign_lists(const chooser *self) {
    static const struct {
        const char *key;
        ksv_role role;
    } lists[] = {{"ignore", KSV_IGNORED},
                 {"log", KSV_LOGGED},
                 {"categorical", KSV_CATEGORICAL},
                 {"exogenous", KSV_EXOGENOUS},
                 {"use", KSV_WANTED}};
    for (size_t i = 0; i < KSV_COUNT_OF(lists); i++)
        assign_names(self, lists[i].key, lists[i].role);
    for (size_t i = 0; i < KSV_COUNT_OF(lists); i++)
        assign_patterns(self, lists[i].key, lists[i].role);
    ksv_role *roles = self->schema->roles;
    size_t group = self->schema->group_column;
    if (group && roles[group - 1] == KSV_UNDECIDED)
        roles[group - 1] = ksv_equal(ksv_setting(self->settings, "validation")->text, "time")
                               ? KSV_WANTED
                               : KSV_GROUPING;
}

static void assign_roles(const chooser *self, const ksv_cell *labels) {
    const ksv_schema *schema = self->schema;
    find_targets(self);
    take_task(self, labels);
    assign_lists(self);
    if (schema->is_classification && (ksv_has_derivatives(schema) || schema->targets->is_logged))
        ksv_fail(self->scope, KSV_BAD_INPUT, "%s needs a regression task",
                 schema->functional_column  ? "functional"
                 : schema->gradient_columns ? "a column of derivatives"
                                            : "the logarithm of the target");
    (ksv_series_key(self->settings) ? take_series : type_the_rest)(self);
}

/* One row has no means to fill with, and a mean is a poor stand-in for a value of a series. */
static ksv_missing choose_missing(const ksv_settings *settings, const ksv_table *table) {
    if (ksv_setting(settings, "missing")->is_set)
        return (ksv_missing)ksv_integer(settings, "missing");
    return table->rows < 2 || ksv_series_key(settings) ? KSV_MISSING_DROP : KSV_MISSING_FILL;
}

static size_t most_one_hot(const ksv_settings *settings) {
    const ksv_value *given = ksv_setting(settings, "one_hot");
    if (ksv_reads_as_format_2(settings))
        return KSV_MOST_ONE_HOT;
    return given->is_set ? (size_t)given->number : KSV_USUAL_ONE_HOT;
}

static chooser chooser_of(ksv_scope *scope, const ksv_settings *settings, const ksv_table *table) {
    bool standardises = ksv_equal(ksv_setting(settings, "scale")->text, "standard");
    ksv_schema *schema = ksv_alloc(scope, 1, sizeof *schema);
    *schema = (ksv_schema){.columns = ksv_column_names(scope, table),
                           .has_header = table->names != NULL,
                           .is_isotropic = !standardises,
                           .missing = choose_missing(settings, table),
                           .roles = ksv_alloc(scope, table->columns, sizeof(ksv_role)),
                           .faults = ksv_alloc(scope, table->columns, sizeof(char *)),
                           .periods = ksv_alloc(scope, table->columns, sizeof(double)),
                           .most_one_hot = most_one_hot(settings),
                           .standardises = standardises,
                           .keeps_outliers = ksv_setting(settings, "outliers")->is_set,
                           .reads_as_format_2 = ksv_reads_as_format_2(settings)};
    schema->markers = ksv_table_markers(scope, settings, &schema->marker_count);
    return (chooser){.scope = scope, .settings = settings, .table = table, .schema = schema};
}

static void assign_named_roles(ksv_scope *scope, void *self) {
    (void)scope;
    find_targets(self);
    assign_lists(self);
}

/* A setting that does not suit the columns is refused when the table is encoded. */
const ksv_role *ksv_named_roles(ksv_scope *scope, const ksv_settings *settings,
                                const ksv_table *head) {
    chooser self = chooser_of(scope, settings, head);
    (void)ksv_try(scope, assign_named_roles, &self, &(ksv_error){""});
    return self.schema->roles;
}

ksv_schema *ksv_schema_new(ksv_scope *scope, const ksv_settings *settings, const ksv_table *table,
                           const ksv_cell *labels) {
    const chooser self = chooser_of(scope, settings, table);
    ksv_schema *schema = self.schema;
    assign_roles(&self, labels);
    ksv_add_inputs(scope, schema, settings, table);
    if (schema->gradient_columns && schema->count > 0)
        ksv_match_gradients(scope, schema);
    bool has_faults = false;
    for (size_t column = 0; column < table->columns; column++)
        has_faults |= schema->faults[column] != NULL;
    if (schema->count > 0 || has_faults)
        return schema;
    const char *left_out = ksv_columns_in_role(scope, schema, KSV_IDENTIFIER);
    ksv_fail(scope, KSV_BAD_INPUT, "%s has no input column beside the target (read as %s); %s",
             table->source, table->form ? table->form : "given",
             *left_out
                 ? ksv_format(scope, "list the identifier %s under use to learn from it", left_out)
                 : "for a time series, set embed");
}
