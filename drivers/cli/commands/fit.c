#include "cli/model_io.h"
#include "store/model_file.h"

#include <stdio.h>

static int show_progress(void *bar, double done) {
    ksv_progress_show(bar, done);
    return 0;
}

static void report(const ksv_description *model, const char *output) {
    ksv_say_lines(model->notes);
    if (model->warning)
        ksv_say("kernsieve: warning: %s", model->warning);
    ksv_say("Wrote %s: %s predicts '%s' from %zu inputs with %zu %s, trained on %zu rows", output,
            model->learner->name, model->output_names[0], model->prepared_inputs,
            model->centres + model->features, model->features ? "features" : "centres",
            model->training_rows);
    if (model->held_out_rows > 0)
        printf(model->classes ? "Error rate on %zu held-out rows: %.4g\n"
                              : "RMSE on %zu held-out rows: %.6g\n",
               model->held_out_rows, model->held_out_error);
}

static void fit(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *output = ksv_option_text(arguments, "output");
    ksv_estimator *estimator = ksv_estimator_of_options(scope, arguments, (const char *[]){NULL});
    ksv_reading reading = ksv_reading_for(scope, arguments, estimator, false);
    ksv_reader *reader = ksv_reader_of_operand(scope, arguments->operands[0], &reading, KSV_WHOLE);
    const ksv_table *table = ksv_reader_all(reader);
    ksv_say_read(table);
    if (ksv_reader_has_decimal_commas(reader)) /* so that the model doubts 1.498 in later files */
        estimator =
            ksv_estimator_of_options(scope, arguments, (const char *[]){"decimal=comma", NULL});
    ksv_model_check_target(scope, output); /* before the work, not after it */

    ksv_progress progress = ksv_progress_start();
    ksv_on_progress(estimator, show_progress, &progress);
    ksv_error error;
    ksv_status status = ksv_fit_table(estimator, table, &error);
    ksv_progress_clear(&progress);
    ksv_require_ok(scope, status, &error);
    ksv_require_ok(scope, ksv_save(estimator, output, &error), &error);
    report(ksv_describe(estimator), output);
}

const ksv_command ksv_fit_command = {
    .name = "fit",
    .operands = "TABLE",
    .summary = "Train one model on a table, and save it",
    .least_operands = 1,
    .most_operands = 1,
    .options = KSV_OPTIONS(
        {.name = "output",
         .letter = 'o',
         .value = "MODEL",
         .help = "the model file",
         .is_required = true},
        {.name = "set",
         .value = "KEY=VALUE",
         .help = "learner (default: greedy), seed, or a parameter of the learner or of `table`"}),
    .run = fit};
