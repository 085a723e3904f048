/* Shen, Chen and Giannakis, Random feature-based online multi-kernel learning in environments with
 * unknown dynamics, 2019.
 *
 * A filter fₚ = θₚᵀzₚ on random features for each of the `widths`, mixed by π = softmax(v). With
 * the loss Lₚ = ½(y − fₚ)² + ½·`ridge`·|θₚ|²:
 *
 *     θₚ −= μ·∇Lₚ,   vₚ −= μ·Lₚ
 *
 * `features` is the total, which the length scales share evenly, in pairs. For 50 frequencies at
 * each of three, set `features: 300` and `map: pairs`. The losses are in the target's units. So
 * with a target far above 1, the best filter so far takes all the weight, and with one far below 1,
 * the weights hardly move.
 *
 * A step costs D. The rule was not checked against the paper's full text. */
#include "learners/raker.h"

#include "learners/descent.h"
#include "numeric/blas.h"
#include "solvers/softmax.h"

const ksv_param ksv_raker_ridge_param = {
    .name = "ridge",
    .type = KSV_REAL,
    .fallback = "0.0001",
    .help = "the weight of the squared norm in each length scale's loss",
    .max = 0.5, /* so that no step shrinks past 0 */
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-6, .to = 0.3, .limit = "0"}};

/* Where run p begins. A cosine stays with its sine, and an odd feature goes to the last run. */
static size_t run_start(const ksv_raker *self, size_t p) {
    return p == self->kernels ? self->features : self->features / 2 * p / self->kernels * 2;
}

void ksv_raker_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    (void)shape;
    size_t least = 2 * ksv_name_count(ksv_setting(settings, "widths")->items);
    if (ksv_integer(settings, "features") < least)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s needs two features for each of its widths; set features to %zu or more",
                 settings->component->name, least);
}

ksv_raker ksv_raker_new(ksv_learner *learner) {
    const char *const *widths = ksv_setting(&learner->settings, "widths")->items;
    ksv_features *features = learner->model.features;
    ksv_raker self = {.features = features->count,
                      .kernels = ksv_name_count(widths),
                      .step = ksv_step_of(&learner->settings),
                      .ridge = ksv_number(&learner->settings, "ridge")};
    self.shares = ksv_alloc(learner->scope, self.kernels, sizeof(double));
    for (size_t p = 0; p < self.kernels; p++) {
        double width;
        ksv_parse_number(widths[p], '.', &width);
        for (size_t k = 0; k < features->inputs; k++)
            for (size_t j = run_start(&self, p), end = run_start(&self, p + 1); j < end; j++)
                features->frequencies[k * ksv_padded(self.features) + j] /= width;
    }
    return self;
}

double ksv_raker_step(const ksv_raker *self, double *instance, const double *psi, double target,
                      double step) {
    double *gates = instance + self->features, value = 0, kept = 1 - step * self->ridge;
    ksv_share_out(gates, self->kernels, self->shares);
    for (size_t p = 0; p < self->kernels; p++) {
        size_t first = run_start(self, p), count = run_start(self, p + 1) - first;
        double *own = instance + first, gain = (double)self->features / (double)count,
               expert = ksv_dot(own, psi + first, count), error = target - expert;
        value += self->shares[p] * expert;
        gates[p] -= step * (error * error + self->ridge * ksv_dot(own, own, count) / gain) / 2;
        for (size_t j = 0; j < count; j++)
            own[j] = kept * own[j] + step * gain * error * psi[first + j];
    }
    return value;
}

void ksv_raker_add(const ksv_raker *self, const double *instance, double share, double *weights) {
    ksv_share_out(instance + self->features, self->kernels, self->shares);
    for (size_t p = 0; p < self->kernels; p++)
        for (size_t j = run_start(self, p), end = run_start(self, p + 1); j < end; j++)
            weights[j] += share * self->shares[p] * instance[j];
}

typedef struct {
    ksv_raker rule;
    double *instance;
} raker;

static void start(ksv_learner *learner) {
    raker *self = learner->state;
    self->rule = ksv_raker_new(learner);
    self->instance = ksv_alloc(learner->scope, ksv_raker_length(&self->rule), sizeof(double));
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    ksv_model *model = &learner->model;
    raker *self = learner->state;
    for (size_t i = 0; i < block->count; i++) {
        predictions[i] = ksv_raker_step(
            &self->rule, self->instance, ksv_model_features(model, block, i), block->y[i],
            ksv_step_after(self->rule.step, learner->steps) * ksv_weight_of(block, i));
        learner->updates = ++learner->steps;
    }
    memset(model->weights, 0, model->count * sizeof(double));
    ksv_raker_add(&self->rule, self->instance, 1, model->weights);
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    raker *self = learner->state;
    ksv_serialise_vector(archive, "instances", &self->instance, ksv_raker_length(&self->rule));
}

const ksv_learner_type ksv_raker_learner = {
    .about = {.name = "raker",
              .summary =
                  "Random-feature filters of several length scales, with exponential weights",
              .paper = KSV_SHEN,
              .params = KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_widths_param,
                                   &ksv_step_size_param, &ksv_raker_ridge_param,
                                   &ksv_features_param, &ksv_map_param, &ksv_step_decay_param)},
    .model = KSV_RANDOM_FEATURES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(raker),
    .check = ksv_raker_check,
    .cost = ksv_descent_cost,
    .start = start,
    .learn = learn,
    .serialise = serialise};
