#include "base/clock.h"
#include "cli/csv.h"
#include "cli/model_io.h"
#include "learners/learner.h"
#include "store/model_file.h"
#include "tables/standard_input.h"

/* Seconds between saves, which lengthen as it runs. A slow save is made less often. */
#define FIRST_INTERVAL 1.0
#define LONGEST_INTERVAL 60.0
#define WAIT_A_SAVE 20.0

typedef struct {
    ksv_reading reading;
    ksv_estimator *estimator;
    const char *output; /* may be NULL */
    double level;       /* of the intervals; 0 if there are none */
    bool wants_probabilities;
    double start, next_save;
    bool has_unsaved_rows;
} pipeline;

static bool is_set_to(const ksv_estimator *estimator, const char *key, const char *value) {
    const char *text = ksv_setting_text(estimator, key);
    return text && ksv_equal(text, value);
}

/* The first of the table's keys that would need rows which have not arrived; else NULL. */
static const char *looks_ahead(const ksv_estimator *estimator, bool adapts) {
    if ((!adapts && is_set_to(estimator, "table.missing", "mean")) ||
        is_set_to(estimator, "table.missing", "fill"))
        return "table.missing";
    if (!adapts && !is_set_to(estimator, "table.scale", "none"))
        return "table.scale";
    if (is_set_to(estimator, "table.shuffle", "true"))
        return "table.shuffle";
    return is_set_to(estimator, "table.train", "auto") ? NULL : "table.train";
}

static void try_online_auto(ksv_scope *scope, void *arguments) {
    ksv_estimator_of_options(scope, arguments, (const char *[]){"learner=online_auto", NULL});
}

/* Settings that online_auto refuses are for rff_klms, whose parameters select it. */
static const char *default_learner(ksv_scope *scope, const ksv_arguments *arguments) {
    return ksv_try(scope, try_online_auto, (void *)arguments, &(ksv_error){""}) == KSV_OK
               ? "learner=online_auto"
               : "learner=rff_klms";
}

/* It scales its rows only if it also chooses its length scales. */
static ksv_estimator *new_estimator(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *defaults[] = {default_learner(scope, arguments), NULL, NULL};
    ksv_estimator *estimator = ksv_estimator_of_options(scope, arguments, defaults);
    if (!ksv_describe(estimator)->is_stream)
        return estimator;
    bool adapts = ksv_describe(estimator)->adapts;
    if (adapts && !is_set_to(estimator, "table.functional", "none"))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "stream cannot choose sigma from rows with derivatives, so give a number, as in "
                 "--set sigma=1");
    if (!adapts) {
        defaults[1] = ksv_table_default(scope, estimator, "scale", "none");
        estimator = ksv_estimator_of_options(scope, arguments, defaults);
    }
    const char *key = looks_ahead(estimator, adapts);
    if (key)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "stream cannot look ahead, so leave out %s=%s; or `kernsieve fit` on earlier rows "
                 "with shuffle=false, and give that --model",
                 key + strlen("table."), ksv_setting_text(estimator, key));
    return estimator;
}

/* A failure ends nothing: the last save may still succeed. */
static void save_when_due(void *context) {
    pipeline *self = context;
    double start = ksv_now();
    if (!self->output || !self->has_unsaved_rows || start < self->next_save)
        return;
    ksv_error error;
    if (ksv_save(self->estimator, self->output, &error) != KSV_OK)
        ksv_say("kernsieve: warning: %s", error.message);
    double now = ksv_now();
    self->next_save =
        now + fmax(fmin(now - self->start, LONGEST_INTERVAL), WAIT_A_SAVE * (now - start));
    self->has_unsaved_rows = false;
}

static void report_errors(const ksv_description *model) {
    if (model->choice)
        ksv_say("Chose %s", model->choice);
    if (model->held_out_rows > 0)
        ksv_say(
            "%s on %zu rows, each predicted before it was learnt: %.6g. Predicting %s gives %.6g",
            model->classes ? "Error rate" : "RMSE", model->held_out_rows, model->held_out_error,
            ksv_baseline_name(model), model->trivial_error);
}

static void introduce(ksv_scope *scope, const ksv_table *row, const ksv_description *model) {
    ksv_say("Reading %s: %zu columns; %s%s", row->source, row->columns, row->form,
            model->columns == 0 ? ""
                                : ksv_format(scope, ". Learning %s%s with %s",
                                             model->outputs > 1 ? "" : "the column ",
                                             ksv_outputs_text(scope, model), model->learner->name));
    ksv_say_lines(model->notes);
}

static void answer_all(ksv_scope *scope, void *context) {
    pipeline *self = context;
    ksv_reader *input =
        ksv_read_standard_input(scope, &self->reading, &(ksv_errand){save_when_due, self});
    for (bool is_first = true; !ksv_reader_has_ended(input); is_first = false) {
        ksv_scope *brief = ksv_scope_child(scope);
        ksv_heed_signals(brief);
        const ksv_table *row = ksv_reader_next(input, brief, 0, 0);
        if (row->rows == 0)
            return;
        double values[KSV_MOST_OUTPUTS], ends[2][KSV_MOST_OUTPUTS], probabilities[KSV_MOST_OUTPUTS];
        ksv_answers answers = {.values = values,
                               .level = self->level,
                               .lows = self->level > 0 ? ends[0] : NULL,
                               .highs = self->level > 0 ? ends[1] : NULL,
                               .probabilities = self->wants_probabilities ? probabilities : NULL};
        ksv_error error;
        ksv_status status = ksv_answer_and_learn_table(self->estimator, row, &answers, &error);
        const ksv_description *model = ksv_describe(self->estimator);
        if (is_first)
            introduce(brief, row, model);
        ksv_require_ok(scope, status, &error);
        self->has_unsaved_rows = true;
        ksv_csv out = {.scope = brief};
        for (size_t k = 0; k < model->outputs; k++) {
            ksv_csv_prediction(&out, model, values[k]);
            if (answers.lows)
                ksv_csv_numbers(&out, (double[]){ends[0][k], ends[1][k]}, 2);
        }
        if (answers.probabilities)
            ksv_csv_numbers(&out, probabilities, model->classes);
        ksv_csv_end_line(&out);
        ksv_scope_free(brief);
    }
}

static void stream(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *input = ksv_option_text(arguments, "model"),
               *output = ksv_option_text(arguments, "output");
    ksv_estimator *estimator =
        input ? ksv_estimator_of_file(scope, input) : new_estimator(scope, arguments);
    const ksv_description *model = ksv_describe(estimator);
    if (!model->is_stream)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s needs all its rows at once, so it cannot stream; use `kernsieve fit` and "
                 "`kernsieve predict`",
                 model->learner->name);
    if (output) {
        ksv_require_saving(scope, model->learner);
        ksv_model_check_target(scope, output);
    }

    pipeline self = {.reading = ksv_reading_for(scope, arguments, estimator, input != NULL),
                     .estimator = estimator,
                     .output = output,
                     .level = ksv_interval_level(scope, arguments),
                     .wants_probabilities = ksv_option_text(arguments, "probabilities"),
                     .start = ksv_now(),
                     .next_save = ksv_now() + FIRST_INTERVAL};
    self.reading.keeps_spellings |= model->classes > 0;
    ksv_error error, saving;
    ksv_status status = ksv_try(scope, answer_all, &self, &error);
    bool has_seen_rows = ksv_describe(estimator)->columns > 0;
    ksv_summary summary = ksv_summarise(estimator);
    if (output && has_seen_rows && summary.outcome != KSV_DIVERGED) {
        ksv_require_ok(scope, ksv_save(estimator, output, &saving), &saving);
        ksv_say("Wrote %s, which has learnt from %zu rows", output, summary.steps);
    }
    if (summary.outcome != KSV_DIVERGED)
        report_errors(ksv_describe(estimator));
    ksv_require_ok(scope, status, &error);
    if (output && !has_seen_rows)
        ksv_fail(scope, KSV_BAD_INPUT, "standard input had no rows, so there is no model to save");
}

const ksv_command ksv_stream_command = {
    .name = "stream",
    .operands = "",
    .summary = "Predict each row of standard input as it arrives, and then learn from it",
    .least_operands = 0,
    .most_operands = 0,
    .options = KSV_OPTIONS(
        {.name = "model", .value = "IN", .help = "go on from this model"},
        {.name = "output",
         .letter = 'o',
         .value = "OUT",
         .help = "save the model at intervals, and at the end, at a bad row or at a signal"},
        {.name = "interval",
         .value = "LEVEL",
         .help = "add the ends of an interval that holds this share of the rows, such as 0.9"},
        {.name = "probabilities", .help = "add the probability of each class"},
        {.name = "set",
         .value = "KEY=VALUE",
         .help = "learner (default: online_auto), seed, labels, or a parameter of "
                 "the learner or of `table`; with --model, only how the input is written"}),
    .run = stream};
