#include "base/clock.h"
#include "cli/model_io.h"
#include "cluster/site.h"
#include "learners/learner.h"
#include "store/model_file.h"

#include <float.h>
#include <stdio.h>

static int show_progress(void *bar, double done) {
    ksv_progress_show(bar, done);
    return 0;
}

/* From the greatest share. */
static void report_inputs(ksv_scope *scope, const ksv_description *model) {
    const size_t most_named = 12;
    const double least_share = 0.005;
    ksv_names parts = ksv_names_new(scope);
    bool *is_named = ksv_alloc(scope, model->inputs, sizeof *is_named);
    double rest = 1;
    while (parts.count < most_named) {
        size_t top = SIZE_MAX;
        for (size_t i = 0; i < model->inputs; i++)
            if (!is_named[i] &&
                model->shares[i] >= (top == SIZE_MAX ? least_share : model->shares[top]))
                top = i;
        if (top == SIZE_MAX)
            break;
        is_named[top] = true;
        rest -= model->shares[top];
        ksv_names_add(&parts,
                      ksv_format(scope, "%s%.40s %.0f%%", model->column_names ? "" : "column ",
                                 model->input_names[top], 100 * model->shares[top]));
    }
    if (parts.count < model->inputs)
        ksv_names_add(&parts, ksv_format(scope, "the other %zu together %.0f%%",
                                         model->inputs - parts.count, 100 * fmax(rest, 0)));
    ksv_say("Inputs that matter: %s", ksv_join(scope, parts.items, ", "));
}

static void report(ksv_scope *scope, const ksv_description *model, const char *output) {
    ksv_say_lines(model->notes);
    if (model->choice)
        ksv_say("Chose %s", model->choice);
    if (model->shares)
        report_inputs(scope, model);
    if (model->warning)
        ksv_say("kernsieve: warning: %s", model->warning);
    ksv_say("Wrote %s: %s predicts %s from %zu inputs with %s, trained on %zu rows", output,
            model->learner->name, ksv_outputs_text(scope, model), model->prepared_inputs,
            ksv_size_text(scope, model), model->training_rows);
    if (model->held_out_rows == 0)
        return;
    printf(model->classes ? "Error rate on %zu held-out rows: %.4g\n"
                          : "RMSE on %zu held-out rows: %.6g\n",
           model->held_out_rows, model->held_out_error);
    (void)fflush(stdout); /* main notices a failure */
    ksv_say(model->classes ? "Predicting %s gives %.4g" : "Predicting %s gives %.6g",
            ksv_baseline_name(model), model->trivial_error);
    for (size_t i = 0; i < model->held_out_count && ksv_has_several_errors(model); i++)
        ksv_say("%s", ksv_held_out_text(scope, model, i));
    if (model->trivial_log_loss > 0)
        ksv_say("Log loss: %.4g, where the shares of the classes give %.4g", model->log_loss,
                model->trivial_log_loss);
    if (model->trivial_log_loss > 0 && !isnan(model->auc))
        ksv_say("AUC: %.4g, where any constant gives 0.5", model->auc);
    else if (model->trivial_log_loss > 0 && model->classes == 2)
        ksv_say("AUC: unknown, since the held-out rows are all of one class");
    for (size_t k = 0; k < model->outputs && model->output_errors; k++)
        ksv_say("  %.40s: %.6g, and its mean %.6g", model->output_names[k], model->output_errors[k],
                model->trivial_output_errors[k]);
    if (model->is_checked_by_folds)
        ksv_say("That error comes from cross-validation, which repeats the whole fit "
                "without the held-out rows");
}

static void fit(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *output = ksv_option_text(arguments, "output"),
               *limit = ksv_option_text(arguments, "max-time");
    size_t threads = ksv_option_count(scope, arguments, "threads");
    double deadline = limit ? ksv_now() + ksv_seconds_parse(scope, "--max-time", limit, 1) : 0;
    ksv_estimator *estimator = ksv_estimator_of_options(scope, arguments, (const char *[]){NULL});
    ksv_require_saving(scope, ksv_describe(estimator)->learner);
    ksv_reading reading = ksv_reading_for(scope, arguments, estimator, false);
    ksv_reader *reader = ksv_reader_of_operand(scope, arguments->operands[0], &reading, KSV_WHOLE);
    const ksv_table *table = ksv_reader_all(reader);
    ksv_say_read(table);
    if (table->sample_weight)
        ksv_say("Weights: those in braces, or else 1");
    if (ksv_reader_has_decimal_commas(reader)) /* so that the model doubts 1.498 in later files */
        estimator = ksv_estimator_of_options(
            scope, arguments,
            (const char *[]){ksv_table_default(scope, estimator, "decimal", "comma"), NULL});
    ksv_model_check_target(scope, output); /* before the work, not after it */

    ksv_progress progress = ksv_progress_start();
    ksv_on_progress(estimator, show_progress, &progress);
    ksv_use_threads(estimator, threads);
    if (limit)
        ksv_limit_time(estimator, fmax(deadline - ksv_now(), DBL_MIN));
    ksv_error error;
    ksv_status status = ksv_fit_table(estimator, table, &error);
    ksv_progress_clear(&progress);
    ksv_require_ok(scope, status, &error);
    ksv_require_ok(scope, ksv_save(estimator, output, &error), &error);
    report(scope, ksv_describe(estimator), output);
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
         .help =
             "learner (default: auto), seed, tune, or a parameter of the learner or of `table`"},
        {.name = "max-time",
         .value = "TIME",
         .help = "save the best model so far after about this long, such as 90s or 30m"},
        KSV_THREADS_OPTION),
    .run = fit};
