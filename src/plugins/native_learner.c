/* Makes a learner type of a plug-in's learner in C. The state is the plug-in's arrays. */
#include "learners/filter.h"
#include "plugins/native.h"
#include "plugins/steps.h"

/* The indices of random streams, beside one for each step. */
#define AT_THE_START UINT64_MAX
#define IN_PREDICTION (UINT64_MAX - 1)

static const ksv_plugin_learner *rule_of(const ksv_learner *learner) {
    return learner->type->rule;
}

static void check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    (void)shape;
    const ksv_plugin_learner *rule = ksv_learner_type_of(settings)->rule;
    const char *objection =
        rule->check ? rule->check(ksv_native_values(scope, settings, rule->params)) : NULL;
    if (objection)
        ksv_fail(scope, KSV_BAD_INPUT, "%s: %s", rule->name, objection);
}

/* Only a guess, which the pilot runs of `plan` and `submit` correct. */
static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    const ksv_plugin_learner *rule = ksv_learner_type_of(settings)->rule;
    return ksv_stream_cost(shape, (ksv_row_work){.terms = rule->model == KSV_SUM_OF_FEATURES
                                                              ? ksv_number(settings, "features")
                                                          : rule->only_appends
                                                              ? (double)shape->train
                                                              : ksv_guess_centres(shape)});
}

/* The caller frees the call's scope. */
static ksv_native_call call_on(ksv_learner *learner, ksv_scope *parent) {
    ksv_scope *scope = ksv_scope_child(parent);
    return (ksv_native_call){
        .shown = {.params = ksv_native_values(scope, &learner->settings, rule_of(learner)->params),
                  .inputs = learner->train->inputs,
                  .step = learner->steps,
                  .sigma = learner->model.kernel.sigma},
        .scope = scope,
        .about = &learner->type->about,
        .owner = learner->scope,
        .arrays = learner->state,
        .random = ksv_random_stream(learner->seed, KSV_FOR_PLUGIN_LEARNER, AT_THE_START),
        .learner = learner,
        .model = learner->type->model == KSV_OPAQUE ? NULL : &learner->model,
        .shrinkage = 1};
}

static void start(ksv_learner *learner) {
    const ksv_plugin_learner *rule = rule_of(learner);
    learner->model.is_append_only =
        rule->only_appends && rule->learn && !rule->predict && !learner->model.features;
    learner->squared_norm = learner->model.is_append_only ? 0 : NAN;
    ksv_native_call call = call_on(learner, learner->scope);
    if (rule->start)
        rule->start(&call.shown);
    ksv_scope_free(call.scope);
}

static double own_prediction(ksv_native_call *call, const double *x) {
    call->is_predicting = true;
    call->random = ksv_random_stream(call->learner->seed, KSV_FOR_PLUGIN_LEARNER, IN_PREDICTION);
    double value = rule_of(call->learner)->predict(&call->shown, x);
    call->is_predicting = false;
    return value;
}

static void answer(const ksv_model *model, const ksv_samples *rows, double *out) {
    ksv_native_call call = call_on(model->owner, model->scope);
    ksv_model borrowed = ksv_model_borrow(call.scope, model, 1);
    call.model = call.model ? &borrowed : NULL;
    call.rows = *rows;
    for (size_t i = 0; i < rows->count; i++)
        out[i] += own_prediction(&call, ksv_row(rows, i));
    ksv_scope_free(call.scope);
}

static double operations(const ksv_learner *learner) {
    ksv_native_call call = call_on((ksv_learner *)learner, learner->scope);
    call.is_predicting = true;
    double count = rule_of(learner)->operations(&call.shown);
    ksv_scope_free(call.scope);
    return count;
}

/* As in KLMS, the whole tiles of centres that only shrink are summed for all the rows at once. */
static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    const ksv_plugin_learner *rule = rule_of(learner);
    ksv_model *model = &learner->model;
    ksv_native_call call = call_on(learner, learner->scope);
    size_t early = model->is_append_only ? model->count / KSV_TILE * KSV_TILE : 0;
    memset(predictions, 0, block->count * sizeof *predictions);
    ksv_model_accumulate(model, 0, early, block, predictions);
    for (size_t i = 0; i < block->count; i++, learner->steps++) {
        call.rows = ksv_slice(block, i, 1);
        call.shown.step = call.first_row = learner->steps;
        call.known = model->features ? call.rows.x : NULL;
        call.terms = model->features ? ksv_model_features(model, block, i) : NULL;
        if (model->is_append_only) {
            predictions[i] *= call.shrinkage;
            ksv_model_accumulate(model, early, model->count, &call.rows, &predictions[i]);
        } else {
            predictions[i] = rule->predict ? own_prediction(&call, call.rows.x)
                                           : ksv_native_functions.value(&call.shown, call.rows.x);
        }
        call.value = predictions[i];
        call.has_changed = false;
        call.random = ksv_random_stream(learner->seed, KSV_FOR_PLUGIN_LEARNER, learner->steps);
        rule->learn(&call.shown, call.rows.x, block->y[i], predictions[i]);
        learner->updates += call.has_changed;
    }
    ksv_scope_free(call.scope);
}

/* Calls `fit` or `step`. */
static bool work_on_all_rows(ksv_learner *learner) {
    const ksv_plugin_learner *rule = rule_of(learner);
    ksv_native_call call = call_on(learner, learner->scope);
    call.rows = *learner->train;
    call.random = ksv_random_stream(learner->seed, KSV_FOR_PLUGIN_LEARNER, learner->steps);
    bool has_worked = true;
    if (rule->step)
        has_worked = rule->step(&call.shown, call.rows.x, call.rows.y, call.rows.count);
    else
        rule->fit(&call.shown, call.rows.x, call.rows.y, call.rows.count);
    learner->updates += has_worked && call.has_changed;
    ksv_scope_free(call.scope);
    return has_worked;
}

static void step(ksv_learner *learner) {
    if (rule_of(learner)->step)
        ksv_plugin_step(learner, work_on_all_rows);
    else
        learner->steps = work_on_all_rows(learner);
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    ksv_native_array *arrays = learner->state;
    for (size_t i = 0; i < KSV_PLUGIN_ARRAYS; i++) {
        const char *name = ksv_format(archive->scope, "array_%zu", i);
        if (archive->get) {
            ksv_release(arrays[i].values);
            arrays[i] = (ksv_native_array){
                .count = ksv_find(archive, (ksv_entry){.name = name, .type = KSV_DOUBLES}).count};
        }
        if (arrays[i].count > 0)
            ksv_serialise_vector(archive, name, &arrays[i].values, arrays[i].count);
    }
}

ksv_learner_type *ksv_native_learner(ksv_scope *scope, const ksv_plugin_learner *rule) {
    static const ksv_model_kind kinds[] = {[KSV_SUM_OF_CENTRES] = KSV_CENTRES,
                                           [KSV_SUM_OF_FEATURES] = KSV_RANDOM_FEATURES,
                                           [KSV_OWN_MODEL] = KSV_OPAQUE};
    if (!!rule->learn + !!rule->fit + !!rule->step != 1)
        ksv_fail(scope, KSV_BAD_INPUT, "%s needs either `learn` or `fit` or `step`", rule->name);
    if (rule->takes_functionals && (rule->learn || rule->model != KSV_SUM_OF_CENTRES))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s takes functionals, so it must be a sum of centres with `fit` or `step`",
                 rule->name);
    if (rule->model > KSV_OWN_MODEL || (rule->model == KSV_OWN_MODEL && !rule->predict))
        ksv_fail(scope, KSV_BAD_INPUT, "%s has a model of its own, so it needs `predict`",
                 rule->name);
    const ksv_param *const *ours[] = {[KSV_SUM_OF_CENTRES] = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS),
                                      [KSV_SUM_OF_FEATURES] =
                                          KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param,
                                                     &ksv_features_param, &ksv_map_param),
                                      [KSV_OWN_MODEL] = KSV_PARAMS(NULL)};
    for (const ksv_param *own = rule->params; own && own->name; own++)
        if (ksv_equal(own->name, "features") &&
            (rule->model != KSV_OWN_MODEL || own->type != KSV_INTEGER))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "%s has a parameter 'features', which reports take for its size; choose "
                     "another name",
                     rule->name);
    ksv_learner_type *type = ksv_alloc(scope, 1, sizeof *type);
    *type = (ksv_learner_type){
        .about = {.name = rule->name,
                  .summary = rule->summary,
                  .paper = rule->paper,
                  .params = ksv_native_params(
                      scope, rule->step ? ksv_step_params(kinds[rule->model]) : ours[rule->model],
                      rule->params)},
        .model = kinds[rule->model],
        .pace = rule->learn  ? KSV_STREAM
                : rule->step ? KSV_MANY_STEPS
                             : KSV_ONE_STEP,
        .takes_functionals = rule->takes_functionals,
        .rule = rule,
        .hides_size = rule->model == KSV_OWN_MODEL,
        .state_size = KSV_PLUGIN_ARRAYS * sizeof(ksv_native_array),
        .check = check,
        .cost = rule->step ? ksv_steps_cost : cost,
        .arithmetic = {.other = rule->operations ? operations : NULL},
        .forgets = rule->forgets ? ksv_always_forgets : NULL,
        .start = start,
        .learn = learn,
        .step = step,
        .answer = rule->predict ? answer : NULL,
        /* The arrays of steps can be large, and only `predict` needs them afterwards. */
        .serialise = rule->step && !rule->predict ? NULL : serialise,
        .serialise_work = rule->step ? serialise : NULL};
    return type;
}
