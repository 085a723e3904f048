/* A Gaussian belief about the function's values at the centres. Each sample: forget towards the
 * prior K, extend the belief to x, condition on y, and over budget marginalise the weakest centre.
 */
#include "learners/learner.h"
#include "numeric/blas.h"
#include "solvers/belief.h"
#include "solvers/dictionary.h"

typedef struct {
    ksv_dictionary dictionary; /* whose ridge is the jitter */
    ksv_belief belief;
    ksv_triangle prior;
    double *shares; /* K⁻¹k */
    double forgetting, ridge;
    size_t budget;
} tracker;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    return ksv_stream_cost(shape, (ksv_row_work){.terms = (double)ksv_min(
                                                     ksv_integer(settings, "budget"), shape->train),
                                                 .sweeps = 12,
                                                 .triangles = 3});
}

static void start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    *(tracker *)learner->state = (tracker){
        .dictionary = ksv_dictionary_new(&learner->model, ksv_number(settings, "jitter"), true),
        .belief = ksv_belief_new(learner->scope),
        .prior = {.scope = learner->scope},
        .forgetting = ksv_number(settings, "forgetting"),
        .ridge = ksv_number(settings, "ridge"),
        .budget = ksv_integer(settings, "budget")};
}

static void finalise(ksv_learner *learner) {
    const tracker *self = learner->state;
    double *weights =
        memcpy(learner->model.weights, self->belief.mean, learner->model.count * sizeof(double));
    ksv_cholesky_forward(&self->dictionary.factor, weights);
    learner->squared_norm = ksv_dictionary_weigh(&self->dictionary, weights);
}

static void prune(ksv_learner *learner) {
    tracker *self = learner->state;
    finalise(learner);
    size_t weakest = ksv_dictionary_weakest(&self->dictionary);
    ksv_dictionary_remove(&self->dictionary, weakest);
    ksv_belief_marginalise(&self->belief, weakest);
    ksv_symmetric_remove(&self->prior, weakest);
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    tracker *self = learner->state;
    size_t size = learner->model.count;
    ksv_samples point = *sample;
    point.weights = NULL; /* which bear on the noise, and not on the jitter */
    ksv_projection seen = ksv_dictionary_project(&self->dictionary, &point, 0);
    self->shares = ksv_grow(learner->scope, self->shares, size, sizeof(double));
    ksv_cholesky_backward(&self->dictionary.factor,
                          memcpy(self->shares, seen.coordinates, size * sizeof(double)));
    double value = ksv_dot(self->shares, self->belief.mean, size);

    ksv_belief_forget(&self->belief, self->forgetting, &self->prior);
    double mean = ksv_dot(self->shares, self->belief.mean, size);
    double variance = seen.power + ksv_belief_variance(&self->belief, self->shares);
    if (seen.power > 0) {
        ksv_belief_extend(&self->belief, mean, variance);
        ksv_dictionary_add(&self->dictionary, &seen, sample, 0, learner->steps);
        const double *k = ksv_model_column(&learner->model, sample, 0);
        ksv_triangle_append(&self->prior, k, k[size] + self->dictionary.ridge);
    }
    ksv_belief_condition(&self->belief, sample->y[0] - mean,
                         variance + self->ridge / ksv_weight_of(sample, 0));
    if (learner->model.count > self->budget)
        prune(learner);
    learner->updates++;
    return value;
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    tracker *self = learner->state;
    ksv_dictionary_serialise(&self->dictionary, archive);
    ksv_belief_serialise(&self->belief, archive, learner->model.count);
    ksv_serialise_triangle(archive, "prior", &self->prior, learner->model.count);
}

static const ksv_param budget = KSV_SIZE_PARAM("budget", "200", "the most centres to keep");
static const ksv_param jitter = {
    .name = "jitter",
    .type = KSV_REAL,
    .fallback = "1e-6",
    .help = "added to the diagonal of the kernel matrix, to keep it invertible"};

const ksv_learner_type ksv_krls_tracker_learner = {
    .about = {.name = "krls_tracker",
              .summary = "A Gaussian process on a budget of centres, which can forget",
              .paper = "Van Vaerenbergh, Lazaro-Gredilla and Santamaria, Kernel recursive "
                       "least-squares tracker, "
                       "2012",
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &budget, &ksv_noise_ridge_param,
                                   &ksv_forgetting_param, &jitter)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(tracker),
    .serialise = serialise,
    .arithmetic = {.columns = 1, .squares = 13},
    .cost = cost,
    .forgets = ksv_has_forgetting,
    .start = start,
    .learn_one = learn_one,
    .finalise = finalise};
