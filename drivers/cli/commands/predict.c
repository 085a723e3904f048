#include "cli/model_io.h"
#include "prepare/names.h"
#include "tables/builder.h"

#include <stdio.h>

enum { BLOCK_CELLS = 1 << 19 };

static bool lacks_functionals(ksv_scope *scope, const ksv_table *table,
                              const ksv_description *model) {
    return model->functional_column &&
           (table->names ? ksv_first_spelling(scope, table->names, table->columns,
                                              model->functional_column) == table->columns
                         : table->columns + 1 < model->columns);
}

/* The first rows may be there only as the past of a series. */
static void answer(ksv_scope *scope, const ksv_estimator *estimator, const ksv_table *rows,
                   size_t earlier, bool is_first) {
    const ksv_description *model = ksv_describe(estimator);
    double *values = ksv_alloc(scope, rows->rows, sizeof *values);
    ksv_error error;
    ksv_require_ok(scope, ksv_predict_table(estimator, rows, values, &error), &error);
    if (is_first && lacks_functionals(scope, rows, model))
        ksv_say("There is no column '%s', so every prediction is a value",
                model->functional_column);
    if (is_first)
        puts("prediction");
    for (size_t row = earlier; row < rows->rows; row++)
        ksv_print_prediction(scope, model, values[row]);
}

static void report_gaps(ksv_scope *scope, const ksv_description *model, const size_t *gaps) {
    ksv_names columns = ksv_names_new(scope);
    for (size_t i = 0; i < model->columns; i++)
        if (gaps[i])
            ksv_names_add(&columns,
                          model->column_names
                              ? ksv_format(scope, "%.30s (%zu)", model->column_names[i], gaps[i])
                              : ksv_format(scope, "column %zu (%zu)", i + 1, gaps[i]));
    if (columns.count)
        ksv_say("Missing cells and unknown categories: %s", ksv_join(scope, columns.items, ", "));
}

/* The last rows of a series that the next block needs: back to a past without gaps, since a gap's
 * forecast enters the later ones. */
static ksv_table past_of(ksv_scope *scope, const ksv_estimator *estimator, const ksv_table *rows) {
    const ksv_description *model = ksv_describe(estimator);
    size_t first = rows->rows, *gaps = ksv_alloc(scope, model->columns, sizeof *gaps);
    for (bool has_gap = model->earlier_rows > 0; has_gap && first > 0;) {
        size_t count = ksv_min(first, model->earlier_rows), before = gaps[model->target_column];
        ksv_table window = ksv_table_slice(rows, first -= count, count);
        ksv_error error;
        ksv_require_ok(scope, ksv_count_gaps(estimator, &window, gaps, &error), &error);
        has_gap = gaps[model->target_column] > before;
    }
    return ksv_table_slice(rows, first, rows->rows - first);
}

static void predict(ksv_scope *scope, const ksv_arguments *arguments) {
    const ksv_estimator *estimator = ksv_estimator_of_file(scope, arguments->operands[0]);
    const ksv_description *model = ksv_describe(estimator);
    ksv_reading reading = ksv_reading_for(scope, arguments, estimator, true);
    ksv_reader *reader =
        ksv_reader_of_operand(scope, arguments->operands[1], &reading, KSV_IN_BLOCKS);
    ksv_table past = {0};
    size_t *gaps = ksv_alloc(scope, model->columns, sizeof *gaps);
    for (ksv_scope *previous = NULL; !ksv_reader_has_ended(reader);) {
        ksv_scope *brief = ksv_scope_child(scope);
        const ksv_table *rows =
            ksv_reader_next(reader, brief, ksv_max(BLOCK_CELLS, past.rows * model->prepared_inputs),
                            model->prepared_inputs);
        ksv_table so_far = ksv_reader_summary(reader);
        if (ksv_reader_has_ended(reader))
            ksv_say_read(&so_far);
        ksv_error error;
        ksv_require_ok(scope, ksv_count_gaps(estimator, rows, gaps, &error), &error);
        if (past.rows > 0)
            rows = ksv_table_join(brief, &past, rows);
        if (rows->rows > past.rows)
            answer(brief, estimator, rows, past.rows, so_far.rows == rows->rows - past.rows);
        past = past_of(brief, estimator, rows);
        ksv_scope_free(previous);
        previous = brief;
    }
    report_gaps(scope, model, gaps);
}

const ksv_command ksv_predict_command = {
    .name = "predict",
    .operands = "MODEL TABLE",
    .summary = "Print a saved model's prediction for each row, as CSV",
    .least_operands = 2,
    .most_operands = 2,
    .options = KSV_OPTIONS(
        {.name = "set",
         .value = "KEY=VALUE",
         .help = "how the table is written: header, delimiter, decimal, skip or dataset"}),
    .run = predict};
