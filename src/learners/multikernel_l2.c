/* Ohnishi and Yukawa, Online learning in L2 space with multiple Gaussian kernels, 2017.
 *
 * Projections in L². Each centre is a normal density N(x − cᵢ, sᵢ²), and their inner products are
 * Gᵢⱼ = N(cᵢ − cⱼ, sᵢ² + sⱼ²). A sample becomes a centre with the first of the `widths` at which
 * its cosine with every other centre is below `coherence`. Any but the first also needs e² >
 * `novelty`·f². The newest `window` centres are kept, and a step projects on the `neighbours`
 * nearest.
 *
 * List the longest length scale first. A density's peak changes as the length scale to the power of
 * the inputs, so the default is three length scales whose peaks are 4 times apart. With tens of
 * inputs, any `jitter` swamps the inner products, and 0 may do better.
 *
 * A step costs m. Unlike in KAFBOX, the first centre is treated like any other. */

/* The model's weight is αᵢ·N(0, sᵢ²), as its kernels peak at 1. */
#include "base/memo.h"
#include "learners/filter.h"
#include "numeric/elementary.h"

typedef struct {
    ksv_step step;
    double coherence, novelty, ridge, jitter, epsilon;
    size_t window, neighbours, *near;
    double *direction, *scores;
    ksv_triangle system;
    ksv_memo logarithms; /* the widths are few */
} l2;

/* A density's peak grows as 1/sᵈ, and far higher ones than the first's would get huge weights. */
static void check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    double ratio = round(1e4 * ksv_exp(-ksv_log(4) / (double)ksv_max(2, shape->inputs))) / 1e4;
    ksv_setting_fill(scope, settings, "widths",
                     ksv_format(scope, "1 %s %s", ksv_number_text(scope, ratio),
                                ksv_number_text(scope, round(1e4 * ratio * ratio) / 1e4)));
}

static void start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    size_t neighbours = ksv_integer(settings, "neighbours");
    l2 *self = learner->state;
    *self = (l2){.step = ksv_step_of(settings),
                 .coherence = ksv_number(settings, "coherence"),
                 .novelty = ksv_number(settings, "novelty"),
                 .ridge = ksv_number(settings, "ridge"),
                 .jitter = ksv_number(settings, "jitter"),
                 .epsilon = ksv_number(settings, "epsilon"),
                 .window = ksv_integer(settings, "window"),
                 .neighbours = neighbours,
                 .near = ksv_alloc(learner->scope, neighbours, sizeof(size_t)),
                 .direction = ksv_alloc(learner->scope, neighbours, sizeof(double)),
                 .system = {.scope = learner->scope}};
    ksv_triangle_reserve(&self->system, neighbours);
    ksv_take_widths(learner, false);
}

static double variance_of(const ksv_model *model, size_t centre) {
    return model->kernel.sigma * model->kernel.sigma / model->centres.narrowings[centre];
}

/* log N(x, variance), where |x|² is `square`. */
static double log_density(l2 *self, const ksv_model *model, double square, double variance) {
    return -((double)model->centres.inputs *
                 ksv_memo_value(&self->logarithms, ksv_log, 2 * M_PI * variance) +
             square / variance) /
           2;
}

/* Whether every Gᵢₙ/√(GᵢᵢGₙₙ) is below the coherence. */
static bool is_novel(l2 *self, const ksv_model *model, const double *squares, double width) {
    double own = model->kernel.sigma * width * model->kernel.sigma * width,
           bound = self->coherence > 0
                       ? ksv_log(self->coherence) + log_density(self, model, 0, 2 * own) / 2
                       : -INFINITY;
    for (size_t j = model->count; j-- > 0;) {
        double other = variance_of(model, j);
        if (log_density(self, model, squares[j], own + other) -
                log_density(self, model, 0, 2 * other) / 2 >=
            bound)
            return false;
    }
    return true;
}

/* Whether the sample became a centre. */
static bool consider(ksv_learner *learner, const ksv_samples *sample, double value) {
    ksv_model *model = &learner->model;
    l2 *self = learner->state;
    double error = sample->y[0] - value;
    const double *squares = ksv_model_distances(model, sample, 0);
    size_t offered = error * error > self->novelty * value * value ? model->width_count : 1, p = 0;
    while (p < offered && !is_novel(self, model, squares, model->widths[p]))
        p++;
    if (p == offered)
        return false;
    ksv_admit(learner, sample);
    ksv_points_set_width(&model->centres, model->count - 1, model->widths[p]);
    if (model->count > self->window)
        ksv_model_remove(model, 0);
    return true;
}

/* On the nearest centres, for a change μ·e: α += μ·e·z/(ridge + kᵀz), with ((1 − jitter)·G +
 * jitter·I)z = k. */
static void project(l2 *self, ksv_model *model, const double *squares, double change) {
    self->scores = ksv_grow(model->scope, self->scores, model->count, sizeof(double));
    for (size_t j = 0; j < model->count; j++)
        self->scores[j] = log_density(self, model, squares[j], variance_of(model, j)) -
                          log_density(self, model, 0, 2 * variance_of(model, j)) / 2;
    size_t count = ksv_pick_greatest(self->scores, model->count, self->neighbours, self->near);
    double *k = self->scores, divisor = self->ridge;
    for (size_t j = 0; j < count; j++) {
        double variance = variance_of(model, self->near[j]),
               *column = ksv_triangle_at(&self->system, 0, j);
        self->direction[j] = k[j] =
            ksv_exp(log_density(self, model, squares[self->near[j]], variance));
        ksv_kernel_arguments_among(&model->kernel, ksv_model_centre(model, self->near[j]).x,
                                   &model->centres, self->near + j, count - j, column + j);
        for (size_t i = j; i < count; i++)
            column[i] = (1 - self->jitter) *
                        ksv_exp(log_density(self, model, column[i],
                                            variance + variance_of(model, self->near[i])));
        column[j] += self->jitter;
    }
    if (!ksv_solve_in_place(&self->system, count, self->direction))
        return;
    for (size_t j = 0; j < count; j++)
        divisor += k[j] * self->direction[j];
    for (size_t j = 0; j < count && divisor != 0; j++)
        model->weights[self->near[j]] +=
            change * self->direction[j] *
            ksv_exp(log_density(self, model, 0, variance_of(model, self->near[j]))) / divisor;
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    l2 *self = learner->state;
    double value = ksv_model_value(model, ksv_model_column(model, sample, 0));
    bool is_admitted = consider(learner, sample, value);
    double now = is_admitted ? ksv_model_value(model, ksv_model_column(model, sample, 0)) : value,
           error = ksv_cut(sample->y[0] - now, self->epsilon);
    project(self, model, ksv_model_distances(model, sample, 0),
            ksv_step_after(self->step, learner->steps) * (ksv_weight_of(sample, 0) * error));
    learner->updates += error != 0;
    return value;
}

static double operations(const ksv_learner *learner) {
    double n = (double)ksv_min(((const l2 *)learner->state)->neighbours, learner->model.count);
    return n * n * (n / 3 + ksv_term_operations(learner));
}

static const ksv_param widths = {
    .name = "widths",
    .type = KSV_LIST,
    KSV_AUTO_BY_DEFAULT,
    .help = "multiples of sigma, the widest first; auto is three, each with 4 times the peak",
    .min = 1e-6,
    .max = 1e6,
    .most_numbers = 100};
static const ksv_param coherence = {
    .name = "coherence",
    .type = KSV_REAL,
    .fallback = "0.9",
    .help = "a sample becomes a centre if its cosine with every other is below this",
    .max = 1,
    .search = {.kind = KSV_RANGE_BELOW_ONE, .from = 1e-3, .to = 0.9}};
static const ksv_param novelty = {
    .name = "novelty",
    .type = KSV_REAL,
    .fallback = "0.1",
    .help =
        "any length scale but the first needs a squared error above this times the squared value",
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-4, .to = 100}};
static const ksv_param ridge = {
    .name = "ridge",
    .type = KSV_REAL,
    .fallback = "0",
    .help = "added to the step's divisor",
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-10, .to = 10, .limit = "0"}};
static const ksv_param jitter = {
    .name = "jitter",
    .type = KSV_REAL,
    .fallback = "0.001",
    .help = "the identity's share in the matrix of inner products",
    .max = 1,
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-12, .to = 1, .limit = "0"}};

const ksv_learner_type ksv_multikernel_l2_learner = {
    .about =
        {.name = "multikernel_l2",
         .summary = "Gaussians of several length scales, learnt by projections in L2",
         .paper =
             "Ohnishi and Yukawa, Online learning in L2 space with multiple Gaussian kernels, 2017",
         .params = KSV_PARAMS(&ksv_sigma_param, &widths, &ksv_step_size_param, &coherence, &novelty,
                              &ksv_window_param, &ksv_neighbours_param, &ridge, &jitter,
                              &ksv_dead_zone_param, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(l2),
    .check = check,
    .arithmetic = {.columns = 3, .other = operations},
    .cost = ksv_dictionary_cost,
    .forgets = ksv_always_forgets,
    .start = start,
    .learn_one = learn_one};
