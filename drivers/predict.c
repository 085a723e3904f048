#include "command.h"
#include "io/datasets.h"
#include "io/table.h"
#include "recipe.h"

#include <stdio.h>

static void predict(ksv_scope *scope, const ksv_arguments *arguments) {
    ksv_saved_model model = ksv_model_load(scope, arguments->operands[0]);
    const ksv_table *table = ksv_table_read(
        scope, ksv_find_data(scope, (const char *[]){".", NULL}, arguments->operands[1]));
    ksv_say_read(table);
    ksv_encoded rows = ksv_encode_inputs(scope, model.encoding, table);
    size_t kinds = model.encoding->functional_column;
    if (kinds && ksv_place_columns(scope, model.encoding, table, false)[kinds - 1] == KSV_ABSENT)
        ksv_say("There is no column '%s', so every prediction is a value",
                model.encoding->columns[kinds - 1]);
    ksv_learner_check_order(scope, &model.learner->settings, ksv_highest_order(&rows.samples));
    ksv_scaling_apply(model.encoding, &rows.samples);
    double *values = ksv_alloc(scope, rows.samples.count, sizeof *values);
    ksv_model_predict(&model.learner->model, &rows.samples, values);
    ksv_restore_targets(model.encoding, &model.learner->model.kernel, &rows.samples, values);
    puts("prediction");
    for (size_t row = 0, next = 0; row < table->rows; row++)
        ksv_print_prediction(scope, model.encoding,
                             next < rows.samples.count && rows.lines[next] == table->lines[row]
                                 ? values[next++]
                                 : NAN);
}

const ksv_command ksv_predict_command = {
    "predict", "MODEL TABLE", "Print a saved model's prediction for each row, as CSV", 2, 2,
    NULL,      predict};
