/* Shen, Chen and Giannakis, Random feature-based online multi-kernel learning in environments with
 * unknown dynamics, 2019.
 *
 * A mixture of instances of `raker`, on intervals of every length. At each row t that is a multiple
 * of n = 1, 2, 4, …, a new instance g begins, and lasts for n rows. Its step is η = min(½, μ/√n).
 * The model is the mean of the instances by weights h, which start at η and change at each row:
 *
 *     h ← h·exp(η·(e² − (y − g)²)/2)
 *
 * All intervals begin together when t is a power of 2. So a new instance starts from the mean of
 * the present filters, by the weights h, with equal shares for its length scales. With `inherit:
 * false` it starts from 0, and the model is then 0 after 1, 3, 7, 15, … rows. That is worse on a
 * steady function, but can be quicker after a complete change. What `raker` says of `features` and
 * of the target's units holds here too.
 *
 * A step costs D·log t. The rule was not checked against the paper's full text. */
#include "learners/raker.h"
#include "numeric/elementary.h"
#include "solvers/softmax.h"

enum { MOST_LEVELS = 64, FLOPS_A_WEIGHT = 9 /* of each instance, at each row */ };

typedef struct {
    ksv_raker rule;
    bool inherits;
    double step_size;          /* μ, at the next row */
    double *instances, *gates; /* for each level: its instance, and log h */
    double *newcomer;
} adaraker;

/* That take part in the next row. */
static size_t level_count(const ksv_learner *learner) {
    size_t levels = 0;
    for (size_t row = learner->steps + 1; row > 0; row /= 2)
        levels++;
    return levels;
}

static double step_of(const adaraker *self, size_t level) {
    return fmin(0.5, self->step_size / sqrt((double)((size_t)1 << level)));
}

static double *instance_of(const adaraker *self, size_t level) {
    return self->instances + level * ksv_raker_length(&self->rule);
}

/* Begins the intervals of the next row. A warm start takes each length scale's mean filter over the
 * `known` levels, but not the length scales' shares, which could then never recover. */
static void renew(ksv_learner *learner, size_t known) {
    adaraker *self = learner->state;
    size_t levels = level_count(learner), length = ksv_raker_length(&self->rule);
    self->step_size = ksv_step_after(self->rule.step, learner->steps);
    if (self->inherits && known > 0) {
        double shares[MOST_LEVELS];
        ksv_share_out(self->gates, known, shares);
        memset(self->newcomer, 0, length * sizeof(double));
        for (size_t level = 0; level < known; level++)
            for (size_t j = 0; j < self->rule.features; j++)
                self->newcomer[j] += shares[level] * instance_of(self, level)[j];
    }
    self->instances = ksv_grow(learner->scope, self->instances, levels * length, sizeof(double));
    self->gates = ksv_grow(learner->scope, self->gates, levels, sizeof(double));
    for (size_t level = 0; level < levels && (learner->steps + 1) % ((size_t)1 << level) == 0;
         level++) {
        memcpy(instance_of(self, level), self->newcomer, length * sizeof(double));
        self->gates[level] = ksv_log(step_of(self, level));
    }
}

static void start(ksv_learner *learner) {
    adaraker *self = learner->state;
    self->rule = ksv_raker_new(learner);
    self->inherits = ksv_integer(&learner->settings, "inherit");
    self->newcomer = ksv_alloc(learner->scope, ksv_raker_length(&self->rule), sizeof(double));
    renew(learner, 0);
}

static double learn_row(ksv_learner *learner, const double *psi, double target, double weight) {
    adaraker *self = learner->state;
    size_t levels = level_count(learner);
    double shares[MOST_LEVELS], errors[MOST_LEVELS], value = 0;
    ksv_share_out(self->gates, levels, shares);
    for (size_t level = 0; level < levels; level++) {
        double own = ksv_raker_step(&self->rule, instance_of(self, level), psi, target,
                                    weight * step_of(self, level));
        value += shares[level] * own;
        errors[level] = target - own;
    }
    double error = target - value;
    for (size_t level = 0; level < levels; level++)
        self->gates[level] +=
            weight * step_of(self, level) * (error * error - errors[level] * errors[level]) / 2;
    learner->updates = ++learner->steps;
    renew(learner, levels);
    return value;
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    ksv_model *model = &learner->model;
    const adaraker *self = learner->state;
    for (size_t i = 0; i < block->count; i++)
        predictions[i] = learn_row(learner, ksv_model_features(model, block, i), block->y[i],
                                   ksv_weight_of(block, i));
    size_t levels = level_count(learner);
    double shares[MOST_LEVELS];
    ksv_share_out(self->gates, levels, shares);
    memset(model->weights, 0, model->count * sizeof(double));
    for (size_t level = 0; level < levels; level++)
        ksv_raker_add(&self->rule, instance_of(self, level), shares[level], model->weights);
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    adaraker *self = learner->state;
    size_t levels = level_count(learner);
    ksv_serialise_vector(archive, "instances", &self->instances,
                         levels * ksv_raker_length(&self->rule));
    ksv_serialise_vector(archive, "gates", &self->gates, levels);
    self->step_size = ksv_step_after(self->rule.step, learner->steps);
}

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    double terms = ksv_number(settings, "features"), levels = log2((double)steps + 2);
    ksv_cost total = ksv_stream_cost(shape, (ksv_row_work){.terms = terms});
    total.flops += FLOPS_A_WEIGHT * levels * total.evaluations;
    total.bytes += KSV_VALUE_BYTES * levels * terms;
    return total;
}

static double operations(const ksv_learner *learner) {
    return FLOPS_A_WEIGHT * (double)(level_count(learner) * learner->model.count);
}

static const ksv_param step_size = {
    .name = "step_size",
    .type = KSV_REAL,
    .fallback = "10",
    .help = "an interval of n rows has the step min(1/2, step_size / sqrt(n))",
    .above_min = true,
    .search = {.kind = KSV_PLAIN_RANGE, .from = 0.01, .to = 100}};
static const ksv_param inherit =
    KSV_FLAG_PARAM("inherit", "true",
                   "a new interval starts from the present filters; if false, all is forgotten "
                   "whenever the count of rows doubles");

const ksv_learner_type ksv_adaraker_learner = {
    .about = {.name = "adaraker",
              .summary = "A mixture of raker on intervals of every length, which follows changes",
              .paper = KSV_SHEN,
              .params = KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_widths_param,
                                   &step_size, &ksv_raker_ridge_param, &inherit,
                                   &ksv_features_param, &ksv_map_param, &ksv_step_decay_param)},
    .model = KSV_RANDOM_FEATURES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(adaraker),
    .check = ksv_raker_check,
    .arithmetic = {.other = operations},
    .cost = cost,
    .forgets = ksv_always_forgets,
    .start = start,
    .learn = learn,
    .serialise = serialise};
