#include "arrivals.h"
#include "command.h"
#include "recipe.h"
#include "trial/run.h"
#include "trial/teach.h"

typedef struct {
    ksv_arrivals arrivals;
    ksv_recipe recipe;
    ksv_saved_model model; /* without --model, empty until the first row */
    bool is_mid_update;
} pipeline;

/* The first of the table's settings that would need rows which have not arrived; else NULL. */
static const char *looks_ahead(const ksv_settings *table) {
    if (ksv_setting(table, "categorical")->is_set)
        return "categorical";
    if (ksv_integer(table, "missing") == KSV_MISSING_MEAN)
        return "missing";
    if (!ksv_equal(ksv_setting(table, "scale")->text, "none"))
        return "scale";
    if (ksv_integer(table, "shuffle"))
        return "shuffle";
    return ksv_setting(table, "train")->is_set ? "train" : NULL;
}

static ksv_recipe read_recipe(ksv_scope *scope, ksv_node given) {
    ksv_recipe_default(scope, &given, "learner", "rff_klms");
    ksv_recipe_default(scope, &given, "scale", "none");
    ksv_recipe recipe = ksv_recipe_read(scope, NULL, given);
    const char *way_on =
        "; or `kernsieve fit` on earlier rows with shuffle=false, and give that --model";
    if (ksv_has(&recipe.learner, "sigma") && !ksv_setting(&recipe.learner, "sigma")->is_set)
        ksv_fail(
            scope, KSV_BAD_INPUT,
            "stream cannot look ahead to choose sigma, so give a number, as in --set sigma=1%s",
            way_on);
    const char *key = looks_ahead(&recipe.table);
    if (key)
        ksv_fail(scope, KSV_BAD_INPUT, "stream cannot look ahead, so leave out %s=%s%s", key,
                 ksv_setting(&recipe.table, key)->text, way_on);
    if (recipe.labels && !ksv_integer(&recipe.table, "task"))
        ksv_fail(scope, KSV_BAD_INPUT, "labels name two classes, so they need task=classification");
    ksv_table_check_series(scope, &recipe.table);
    return recipe;
}

/* The encoding finds the classes in a table, so it is shown one row of each. */
static ksv_table *table_of_labels(ksv_scope *scope, const ksv_table *head,
                                  const char *const *labels) {
    ksv_table *table = ksv_alloc(scope, 1, sizeof *table);
    *table = *head;
    for (size_t i = 0; i < 2; i++) {
        char *label = ksv_format(scope, "%s", labels[i]);
        ksv_table_add_row(scope, table, 0);
        for (size_t column = 0; column < table->columns; column++)
            ksv_table_set(scope, table, column, (ksv_span){label, label + strlen(label)}, '.');
    }
    return table;
}

static void start_model(ksv_scope *scope, pipeline *self) {
    const char *const *labels =
        self->recipe.labels ? self->recipe.labels : (const char *[]){"-1", "1"};
    ksv_encoding *encoding = ksv_encoding_new(scope, &self->recipe.table,
                                              table_of_labels(scope, self->arrivals.head, labels));
    encoding->is_isotropic = true; /* nothing is scaled */
    ksv_learner_check(
        scope, &self->recipe.learner,
        &(ksv_shape){.inputs = encoding->count, .is_classification = encoding->is_classification});
    double *history = ksv_alloc(scope, encoding->target.offset, sizeof *history);
    ksv_fill_nan(history, encoding->target.offset);
    self->model = (ksv_saved_model){ksv_learner_alone(scope, &self->recipe.learner,
                                                      &(ksv_samples){.inputs = encoding->count},
                                                      self->recipe.seed, NULL),
                                    encoding, history};
}

/* A series takes its inputs from the history. The result has no row if they have a gap. */
static ksv_samples inputs_of(ksv_scope *scope, const ksv_saved_model *model, const ksv_table *row) {
    const ksv_encoding *encoding = model->encoding;
    if (encoding->target.offset == 0)
        return ksv_encode_inputs(scope, encoding, row).samples;
    ksv_samples sample = ksv_samples_new(scope, 1, encoding->count);
    for (size_t k = 0; k < encoding->count; k++) {
        sample.x[k] = model->history[encoding->inputs[k].offset];
        if (isnan(sample.x[k]) && encoding->missing != KSV_MISSING_MEAN)
            sample.count = 0;
    }
    return sample;
}

/* A row without a target is only predicted. */
static void answer(ksv_scope *scope, pipeline *self, const ksv_table *row) {
    ksv_learner *learner = self->model.learner;
    const ksv_encoding *encoding = self->model.encoding;
    ksv_samples sample = inputs_of(scope, &self->model, row);
    double value = NAN, target = sample.y[0] = ksv_encode_target(scope, encoding, row, 0);
    ksv_learner_check_order(scope, &learner->settings, ksv_highest_order(&sample));
    ksv_scaling_apply(encoding, &sample);
    self->is_mid_update = true;
    if (isnan(target))
        ksv_model_predict(&learner->model, &sample, &value);
    else
        ksv_teach_stream(learner, &sample, &value);
    self->is_mid_update = false;
    ksv_scope_place(scope, learner->outcome == KSV_LIVE
                               ? NULL
                               : ksv_format(scope, "%s, line %zu", row->path, row->lines[0]));
    ksv_require_model(scope, learner, NULL);
    if (!isnan(target))
        ksv_require_all_learnt(scope, learner);
    ksv_restore_targets(encoding, &learner->model.kernel, &sample, &value);
    ksv_print_prediction(scope, encoding, value);
    if (encoding->target.offset) {
        ksv_remove_item(self->model.history, encoding->target.offset, 0, sizeof(double));
        self->model.history[encoding->target.offset - 1] = target;
    }
}

static void answer_all(ksv_scope *scope, void *context) {
    pipeline *self = context;
    for (bool is_first = true;; is_first = false) {
        ksv_scope *brief = ksv_scope_child(scope);
        const ksv_table *row = ksv_arrivals_next(&self->arrivals, brief);
        if (!row)
            return;
        if (!self->model.learner)
            start_model(scope, self);
        const ksv_encoding *encoding = self->model.encoding;
        if (is_first)
            ksv_say("Reading %s: %zu columns; %s. Learning the column '%s'", row->path,
                    row->columns, row->form, encoding->columns[encoding->target.column]);
        answer(brief, self, row);
        ksv_scope_free(brief);
    }
}

static void stream(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *input = ksv_option_text(arguments, "model"),
               *output = ksv_option_text(arguments, "output");
    pipeline self = {0};
    if (input && ksv_option_text(arguments, "set"))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "a model keeps its own settings, so --set cannot go with --model");
    if (input)
        self.model = ksv_model_load(scope, input);
    else
        self.recipe = read_recipe(scope, ksv_option_overrides(scope, arguments));
    const ksv_settings *settings = input ? &self.model.learner->settings : &self.recipe.learner;
    if (!ksv_is_stream(ksv_learner_type_of(settings)))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s needs all its rows at once, so it cannot stream; use `kernsieve fit` and "
                 "`kernsieve predict`",
                 settings->component->name);
    if (output)
        ksv_model_check_target(scope, output);

    self.arrivals =
        ksv_arrivals_new(scope, input ? ksv_name_count(self.model.encoding->columns) : 0);
    ksv_error error;
    ksv_status status = ksv_try(scope, answer_all, &self, &error);
    ksv_learner *learner = self.model.learner;
    if (learner)
        ksv_pass_over_conflict(learner);
    bool is_sound = learner && learner->outcome != KSV_DIVERGED && !self.is_mid_update;
    if (output && is_sound) {
        ksv_model_save(scope, output, &self.model);
        ksv_say("Wrote %s, which has learnt from %zu rows", output, learner->steps);
    }
    if (status != KSV_OK)
        ksv_fail(scope, status, "%s", error.message);
    if (output && !learner)
        ksv_fail(scope, KSV_BAD_INPUT, "standard input had no rows, so there is no model to save");
}

const ksv_command ksv_stream_command = {
    "stream",
    "",
    "Predict each row of standard input as it arrives, and then learn from it",
    0,
    0,
    KSV_OPTIONS(
        {"model", 0, "IN", "go on from this model"},
        {"output", 'o', "OUT", "save the model at the end, at a bad row or at a signal"},
        {"set", 0, "KEY=VALUE",
         "learner (default: rff_klms), seed, labels, or a parameter of the learner or of `table`"}),
    stream};
