/* Liu, Park, Wang and Principe, Extended kernel recursive least squares algorithm, 2009.
 *
 * A Kalman filter for a function that follows f ← a·f + noise, where a is `transition` and the
 * noise has the variance `drift`. Old samples fade by λ = `forgetting`. Every sample is a centre,
 * with no limit. With z = Qk, v = (−z, 1), r = s + κ(x, x) − kᵀz and c = a² + `drift`·s:
 *
 *     α ← a·(α + e·v/r),   Q ← (a²/c)·(Q + vvᵀ/r),   s ← λs/c
 *
 * `forgetting` fades the ridge too, so without some `drift` it ends by interpolating the noise.
 *
 * A step costs m². Unlike in KAFBOX, the first step follows the general recursion. */
#include "learners/filter.h"
#include "numeric/blas.h"

typedef struct {
    ksv_triangle inverse; /* Q */
    double *change, noise, forgetting, transition, drift;
} extended;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings; /* three sweeps of a triangle that is a third of its last size, on average */
    return ksv_stream_cost(shape,
                           (ksv_row_work){.terms = (double)steps, .sweeps = 1, .triangles = 1});
}

static void start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    double forgetting = ksv_number(settings, "forgetting");
    *(extended *)learner->state = (extended){.inverse = {.scope = learner->scope},
                                             .noise = forgetting * ksv_number(settings, "ridge"),
                                             .forgetting = forgetting,
                                             .transition = ksv_number(settings, "transition"),
                                             .drift = ksv_number(settings, "drift")};
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    extended *self = learner->state;
    size_t known = model->count;
    const double *k = ksv_model_column(model, sample, 0);
    double *v = self->change = ksv_grow(learner->scope, self->change, known + 1, sizeof *v);
    ksv_triangle_append(&self->inverse, memset(v, 0, known * sizeof *v), 0);
    ksv_symmetric_times(&self->inverse, k, v);
    double value = ksv_model_value(model, k), a = self->transition,
           divisor = self->noise / ksv_weight_of(sample, 0) +
                     ksv_kernel_diagonal(&model->kernel, sample, 0) - ksv_dot(k, v, known),
           growth = a * a + self->drift * self->noise;
    v[known] = -1; /* so this is −v */
    ksv_admit(learner, sample);
    for (size_t j = 0; j <= known; j++)
        model->weights[j] = a * (model->weights[j] - (sample->y[0] - value) / divisor * v[j]);
    ksv_symmetric_add_outer(&self->inverse, 1 / divisor, v);
    ksv_symmetric_scale(&self->inverse, a * a / growth);
    self->noise *= self->forgetting / growth;
    learner->updates++;
    return value;
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    extended *self = learner->state;
    ksv_serialise_triangle(archive, "inverse", &self->inverse, learner->model.count);
    ksv_serialise_number(archive, "noise", &self->noise);
}

static bool forgets(const ksv_settings *settings) {
    return ksv_has_forgetting(settings) || ksv_number(settings, "transition") < 1 ||
           ksv_number(settings, "drift") > 0;
}

static const ksv_param transition = {
    .name = "transition",
    .type = KSV_REAL,
    .fallback = "1",
    .help = "the factor by which the function is thought to shrink at each step",
    .above_min = true,
    .max = 1,
    .search = {.kind = KSV_RANGE_BELOW_ONE, .from = 1e-6, .to = 0.1, .limit = "1"}};
static const ksv_param drift = {
    .name = "drift",
    .type = KSV_REAL,
    .fallback = "0",
    .help = "the variance of the function's change at each step, relative to the noise",
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-6, .to = 10, .limit = "0"}};

const ksv_learner_type ksv_extended_krls_learner = {
    .about =
        {.name = "extended_krls",
         .summary =
             "Kernel recursive least squares for a function that drifts; every sample is a centre",
         .paper = "Liu, Park, Wang and Principe, Extended kernel recursive least squares "
                  "algorithm, 2009",
         .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_noise_ridge_param,
                              &ksv_forgetting_param, &transition, &drift)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(extended),
    .arithmetic = {.squares = 3.5},
    .cost = cost,
    .forgets = forgets,
    .start = start,
    .learn_one = learn_one,
    .serialise = serialise};
