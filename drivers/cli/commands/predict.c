#include "cli/model_io.h"

#include <stdio.h>

static bool has_column(const ksv_table *table, const ksv_description *model, const char *name) {
    if (!table->names)
        return table->columns + 1 >= model->columns;
    for (size_t i = 0; i < table->columns; i++)
        if (ksv_equal(table->names[i], name))
            return true;
    return false;
}

static void predict(ksv_scope *scope, const ksv_arguments *arguments) {
    const ksv_estimator *estimator = ksv_estimator_of_file(scope, arguments->operands[0]);
    const ksv_description *model = ksv_describe(estimator);
    const ksv_table *table = ksv_table_of_operand(scope, arguments->operands[1]);
    double *values = ksv_alloc(scope, table->rows, sizeof *values);
    ksv_error error;
    ksv_require_ok(scope, ksv_predict_table(estimator, table, values, &error), &error);
    if (model->functional_column && !has_column(table, model, model->functional_column))
        ksv_say("There is no column '%s', so every prediction is a value",
                model->functional_column);
    puts("prediction");
    for (size_t row = 0; row < table->rows; row++)
        ksv_print_prediction(scope, model, values[row]);
}

const ksv_command ksv_predict_command = {
    .name = "predict",
    .operands = "MODEL TABLE",
    .summary = "Print a saved model's prediction for each row, as CSV",
    .least_operands = 2,
    .most_operands = 2,
    .options = NULL,
    .run = predict};
