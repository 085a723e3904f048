#include "learners/learner.h"

/* A stream learner has diverged once it predicts this many times the largest target so far. */
#define BLOW_UP 1e6

const ksv_param ksv_step_size_param = {
    "step_size",
    KSV_REAL,
    "0.2",
    "the share of each error that is corrected; from 2 on, errors grow",
    .above_min = true,
    .max = 2,
    .below_max = true};
const ksv_param ksv_max_steps_param = {"max_steps", KSV_INTEGER, "1000", "the most steps to take",
                                       .min = 1,    .max = 1e9};

const ksv_param ksv_ridge_param = {"ridge", KSV_REAL, "0",
                                   "added to the diagonal of the kernel matrix"};

const ksv_param ksv_noise_ridge_param = {
    "ridge", KSV_REAL, "0.1", "the weight of the squared norm against the squared errors",
    .above_min = true};
const ksv_param ksv_forgetting_param = {
    "forgetting",      KSV_REAL, "1", "the share of what is known that each step keeps",
    .above_min = true, .max = 1};

bool ksv_has_forgetting(const ksv_settings *settings) {
    return ksv_number(settings, "forgetting") < 1;
}

const ksv_learner_type *ksv_learner_type_named(ksv_scope *scope, const char *name) {
    const char *names[64] = {NULL};
    for (size_t i = 0; ksv_learner_types[i]; i++)
        names[i] = ksv_learner_types[i]->about.name;
    return ksv_learner_types[ksv_name_require(scope, names, name, "learner")];
}

const char *ksv_versioned_name(ksv_scope *scope, const ksv_component *learner) {
    return ksv_format(scope, "%s=%u", learner->name,
                      ((const ksv_learner_type *)learner)->numerics_version);
}

void ksv_learner_check_order(ksv_scope *scope, const ksv_settings *settings, size_t order) {
    const char *what = order > 1 ? "Laplacians" : "derivatives";
    if (order == 0)
        return;
    if (!ksv_learner_type_of(settings)->takes_functionals)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s takes only values, and the rows hold %s; use greedy, interpolation or a "
                 "relaxed learner",
                 settings->component->name, what);
    if (order > ksv_kernel_smoothness((ksv_kernel_kind)ksv_integer(settings, "kernel")))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the kernel %s is too rough for %s; set kernel to %s or gaussian",
                 ksv_setting(settings, "kernel")->text, what, order > 1 ? "matern52" : "matern32");
}

void ksv_learner_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    ksv_learner_check_order(scope, settings, shape->order);
    if (ksv_learner_type_of(settings)->check)
        ksv_learner_type_of(settings)->check(scope, settings, shape);
}

size_t ksv_learner_planned_steps(const ksv_settings *settings, size_t rows) {
    const ksv_learner_type *type = ksv_learner_type_of(settings);
    if (ksv_is_stream(type))
        return rows;
    size_t most = ksv_has(settings, "max_steps") ? ksv_integer(settings, "max_steps") : 1;
    return type->takes_rows_once ? ksv_min(most, rows) : most;
}

ksv_kernel ksv_learner_kernel(ksv_scope *scope, const ksv_settings *settings,
                              const ksv_samples *train, ksv_seed seed) {
    if (ksv_has(settings, "kernel"))
        return ksv_kernel_from(scope, settings, train, seed);
    return (ksv_kernel){.sigma = NAN, .loops = ksv_loops_select(scope)};
}

ksv_learner *ksv_learner_new(ksv_scope *scope, const ksv_settings *settings,
                             const ksv_kernel *kernel, const ksv_samples *train, ksv_seed seed,
                             ksv_team *team) {
    const ksv_learner_type *type = ksv_learner_type_of(settings);
    ksv_learner *learner = ksv_alloc(scope, 1, sizeof *learner);
    *learner = (ksv_learner){
        type, scope, *settings,           seed,
        team, train, .squared_norm = NAN, .state = ksv_alloc(scope, 1, type->state_size)};
    if (!ksv_has(settings, "kernel"))
        learner->model =
            ksv_model_of_features(scope, kernel, ksv_features_linear(scope, train->inputs));
    else if (ksv_has(settings, "features"))
        learner->model = ksv_model_of_features(
            scope, kernel, ksv_features_new(scope, settings, kernel, train->inputs, seed));
    else
        learner->model = ksv_model_of_centres(scope, kernel, train->inputs);
    if (type->start && (ksv_is_stream(type) || train->count > 0))
        type->start(learner);
    return learner;
}

ksv_learner *ksv_learner_bare(ksv_scope *scope, const ksv_settings *settings,
                              const ksv_kernel *kernel, size_t inputs, ksv_seed seed) {
    ksv_team *team = ksv_alloc(scope, 1, sizeof *team);
    ksv_samples *nothing = ksv_alloc(scope, 1, sizeof *nothing);
    *team = ksv_team_of_one();
    nothing->inputs = inputs;
    return ksv_learner_new(scope, settings, kernel, nothing, seed, team);
}

void ksv_learner_copy_model(ksv_learner *into, const ksv_learner *from) {
    const ksv_model *model = &from->model;
    if (model->features) {
        memcpy(into->model.weights, model->weights, model->count * sizeof(double));
    } else {
        ksv_samples centres = ksv_points_rows(from->scope, &model->centres);
        for (size_t j = 0; j < model->count; j++)
            ksv_model_add(&into->model, &centres, j, model->rows[j], model->weights[j]);
    }
    into->steps = from->steps;
    into->outcome = from->outcome;
}

void ksv_learner_keep(ksv_learner *learner, ksv_archive *archive) {
    size_t is_singular = learner->outcome == KSV_SINGULAR;
    ksv_keep_count(archive, "steps", &learner->steps);
    ksv_keep_count(archive, "updates", &learner->updates);
    ksv_keep_count(archive, "is_singular", &is_singular);
    ksv_keep_number(archive, "squared_norm", &learner->squared_norm);
    ksv_keep_number(archive, "largest_target", &learner->largest_target);
    learner->outcome = is_singular ? KSV_SINGULAR : learner->outcome;
    if (learner->type->keep && !is_singular)
        learner->type->keep(learner, archive);
}

void ksv_learner_learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    size_t first = learner->steps;
    if (learner->type->learn)
        learner->type->learn(learner, block, predictions);
    for (size_t i = learner->steps - first; i < block->count && learner->outcome == KSV_LIVE;
         i++, learner->steps++) {
        ksv_samples sample = ksv_slice(block, i, 1);
        predictions[i] = learner->type->learn_one(learner, &sample);
    }
    for (size_t i = 0; first + i < learner->steps; i++) {
        if (fabs(block->y[i]) > learner->largest_target)
            learner->largest_target = fabs(block->y[i]);
        if (!(fabs(predictions[i]) <=
              (learner->has_bounded_steps ? KSV_LARGEST : BLOW_UP * learner->largest_target))) {
            learner->outcome = KSV_DIVERGED;
            learner->steps = first + i + 1;
        }
    }
}

void ksv_learner_settle(ksv_learner *learner) {
    if (learner->type->settle)
        learner->type->settle(learner);
}

double ksv_learner_norm(const ksv_learner *learner) {
    double square = isnan(learner->squared_norm) ? ksv_model_squared_norm(&learner->model)
                                                 : learner->squared_norm;
    return square < 0 ? 0 : sqrt(square);
}

ksv_cost ksv_stream_cost(const ksv_shape *shape, double terms, double sweeps, double triangles) {
    double n = (double)shape->train, triangle = 4 * terms * terms;
    return (ksv_cost){.evaluations = n * terms,
                      .traffic = n * sweeps * triangle,
                      .serial_seconds = n * (3e-8 + sweeps * (1e-7 + 4e-9 * terms)),
                      .bytes = 1.5 * triangles * triangle + 8 * terms * (double)(shape->inputs + 6),
                      .terms = terms};
}
