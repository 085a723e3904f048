#include "cli/schema_text.h"

#include "cli/model_io.h"
#include "estimator/setup.h"
#include "prepare/notes.h"
#include "prepare/table_split.h"
#include "prepare/typing.h"
#include "selection/fitting.h"

static const char *levels_text(const ksv_column *column) {
    size_t count;
    const ksv_cell *levels = ksv_column_levels(column, &count);
    return ksv_format(
        column->scope, "%zu categories (%s)%s", count, ksv_cells_text(column->scope, levels, count),
        count > column->schema->most_one_hot ? ", each encoded by its mean target  [one_hot]" : "");
}

static const char *time_text(const ksv_column *column, const ksv_input *first) {
    static const char *const orders[] = {[KSV_DMY] = "dates with the day first",
                                         [KSV_MDY] = "dates with the month first",
                                         [KSV_YMD] = "dates with the year first",
                                         [KSV_HMS] = "times of day",
                                         [KSV_ANY_ORDER] = "dates or times"};
    ksv_buffer text = ksv_buffer_new(column->scope);
    ksv_buffer_print(&text, "%s%s", orders[first->date_order],
                     first->form == KSV_ZONED_TIMES ? ", in UTC" : "");
    for (const ksv_input *input = first;
         input < column->schema->inputs + column->schema->count && input->column == first->column;
         input++)
        if (input->kind == KSV_SINE)
            ksv_buffer_print(&text, ", a %s cycle",
                             input->period <= KSV_DAY       ? "daily"
                             : input->period <= 7 * KSV_DAY ? "weekly"
                                                            : "yearly");
    return text.data;
}

static const char *numbers_text(const ksv_column *column, const ksv_input *input) {
    return ksv_format(column->scope, "%s%s",
                      input->form == KSV_DURATIONS ? "durations, in seconds" : "numbers",
                      input->is_logged ? ", taken as logarithms" : "");
}

/* NULL if the column gives none. */
static const ksv_input *first_input(const ksv_schema *schema, size_t column) {
    for (size_t k = 0; k < schema->outputs; k++)
        if (schema->targets[k].column == column)
            return &schema->targets[k];
    for (size_t k = 0; k < schema->count; k++)
        if (schema->inputs[k].column == column)
            return &schema->inputs[k];
    return NULL;
}

static const char *reading_of(const ksv_column *column) {
    const ksv_schema *schema = column->schema;
    const ksv_input *input = first_input(schema, column->index);
    switch (schema->roles[column->index]) {
    case KSV_TARGET:
        return schema->is_classification
                   ? ksv_format(column->scope, "the target, %zu classes (%s)", schema->classes,
                                ksv_cells_text(column->scope, schema->labels, schema->classes))
                   : ksv_format(column->scope, "the target, %s", numbers_text(column, input));
    case KSV_CATEGORICAL:
        return levels_text(column);
    case KSV_DATED:
        return time_text(column, input);
    case KSV_PERIODIC:
        return ksv_format(column->scope, "numbers with the period %g", input->period);
    case KSV_LONGITUDE:
        return "longitudes, in degrees";
    case KSV_LATITUDE:
        return "latitudes, in degrees";
    case KSV_FUNCTIONAL:
        return "what each row's target is";
    case KSV_WEIGHT:
        return "how many times each row counts";
    case KSV_GROUPING:
        return "the groups that are held out";
    case KSV_GRADIENT:
        return "a derivative of the target";
    case KSV_IDENTIFIER:
        return "left out as an identifier";
    case KSV_EMPTY:
        return "left out as empty";
    case KSV_IGNORED:
        return "ignored";
    case KSV_BESIDE_SERIES:
        return column->index + 1 == schema->time_column ? "the dates of the series, which must rise"
                                                        : "unused beside the series";
    default:
        return numbers_text(column, input);
    }
}

/* NULL where nothing was guessed. */
static const char *override_of(const ksv_column *column, ksv_role named) {
    static const char *const keys[KSV_EXOGENOUS + 1] = {[KSV_NUMERIC] = "categorical",
                                                        [KSV_CATEGORICAL] = "ignore",
                                                        [KSV_DATED] = "categorical",
                                                        [KSV_IDENTIFIER] = "use",
                                                        [KSV_BESIDE_SERIES] = "exogenous"};
    const ksv_schema *schema = column->schema;
    ksv_role role = schema->roles[column->index];
    if (role == KSV_TARGET)
        return schema->is_classification ? "target=NAME, task=regression"
                                         : "target=NAME, task=classification";
    bool is_time_column = column->index + 1 == schema->time_column;
    if (role == named || (role == KSV_BESIDE_SERIES && !is_time_column &&
                          ksv_column_type(column, true) != KSV_NUMERIC))
        return NULL;
    ksv_date_order order =
        role == KSV_DATED ? first_input(schema, column->index)->date_order : KSV_ANY_ORDER;
    const char *key = is_time_column ? "ignore"
                      : role == KSV_CATEGORICAL && ksv_column_type(column, true) == KSV_NUMERIC
                          ? "use"
                          : keys[role];
    return key ? ksv_format(column->scope, "%s%s=%s",
                            order <= KSV_YMD ? "date_order=dmy|mdy|ymd, " : "", key,
                            schema->columns[column->index])
               : NULL;
}

static void print_column(const ksv_column *column, ksv_role named) {
    size_t gaps = 0;
    for (size_t row = 0; row < column->table->rows; row++)
        gaps += ksv_cell_is_missing(ksv_column_cell(column, row));
    const char *override = override_of(column, named);
    ksv_print_line("  %s: %s%s%s", column->schema->columns[column->index], reading_of(column),
                   gaps ? ksv_format(column->scope, ", with %zu missing", gaps) : "",
                   override ? ksv_format(column->scope, "  [%s]", override) : "");
}

/* What only the values show: constant columns, outliers, and the rows that are left out. */
static void print_values(ksv_scope *scope, ksv_setup *setup, ksv_schema *schema,
                         const ksv_table *table) {
    ksv_row_count rows = ksv_count_rows(scope, &setup->table, schema, table, NULL);
    ksv_learner_check(scope, &setup->learner, &rows.shape);
    ksv_fitting fit = {
        .scope = scope,
        .brief = scope,
        .settings = setup->learner,
        .train =
            ksv_split_table(scope, &setup->table, schema, table, NULL, setup->seed, NULL).train,
        .schema = schema,
        .order = rows.shape.order};
    ksv_fitting_scale(&fit);
    const char *const *notes = ksv_scaling_notes(scope, fit.pipeline->scaling, rows.left_out);
    for (notes += ksv_schema_notes(scope, schema).count; *notes; notes++)
        ksv_print_line("%s", *notes);
    ksv_print_line("The learner would get %zu rows of %zu inputs  [train, scale]",
                   fit.train.count - fit.pipeline->scaling->outlier_rows,
                   fit.train.inputs + (fit.tails ? fit.tails->count : 0));
}

void ksv_print_schema(ksv_scope *scope, const ksv_arguments *arguments) {
    static const char *const treatments[] = {
        [KSV_MISSING_ERROR] = "refused",
        [KSV_MISSING_DROP] = "their rows are left out",
        [KSV_MISSING_MEAN] = "an input gets its mean",
        [KSV_MISSING_FILL] = "an input gets its mean, and a further input marks the gap"};
    const ksv_estimator *estimator =
        ksv_estimator_of_options(scope, arguments, (const char *[]){NULL});
    ksv_reading reading = ksv_reading_for(scope, arguments, estimator, false);
    const ksv_table *table =
        ksv_reader_all(ksv_reader_of_operand(scope, arguments->operands[0], &reading, KSV_WHOLE));
    ksv_setup setup = ksv_setup_read(scope, ksv_describe(estimator)->settings, true);
    ksv_setup_resolve(scope, &setup);
    ksv_print_line("Table: %s, with %zu rows and %zu columns. Brackets give the keys for --set "
                   "that change a guess",
                   table->source, table->rows, table->columns);
    ksv_print_line("Format: %s  [%s]", table->form, ksv_join(scope, ksv_reading_keys, ", "));
    ksv_find_lags(scope, &setup.table, table, setup.labels);
    ksv_schema *schema = ksv_schema_new(scope, &setup.table, table, setup.labels);
    ksv_print_line("Any missing cells: %s  [missing, missing_values, na]",
                   treatments[schema->missing]);
    if (schema->found_lags)
        ksv_print_line("Lags: %s  [lags]", schema->found_lags);
    const ksv_role *named = ksv_named_roles(scope, &setup.table, table);
    ksv_print_line("Columns:");
    for (size_t index = 0; index < table->columns; index++) {
        ksv_column column = {
            .scope = ksv_scope_child(scope), .schema = schema, .table = table, .index = index};
        print_column(&column, named[index]);
        ksv_scope_free(column.scope);
    }
    print_values(scope, &setup, schema, table);
}
