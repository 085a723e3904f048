/* Van Vaerenbergh, Lazaro-Gredilla and Santamaria, Kernel recursive least-squares tracker, 2012.
 *
 * A Gaussian belief about the function's values at the centres. At each sample, it forgets towards
 * the prior, extends the belief to x, and conditions on y with the noise variance `ridge`. With
 * more than `budget` centres, it marginalises the one of least |αᵢ| / K⁻¹ᵢᵢ.
 *
 * A step costs m². */
#include "learners/learner.h"
#include "numeric/blas.h"
#include "solvers/belief.h"
#include "solvers/dictionary.h"

typedef struct {
    ksv_dictionary dictionary; /* whose ridge is the jitter */
    ksv_belief belief;
    double forgetting, ridge;
    size_t budget;
} tracker;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    return ksv_stream_cost(shape, (ksv_row_work){.terms = (double)ksv_min(
                                                     ksv_integer(settings, "budget"), shape->train),
                                                 .sweeps = 5,
                                                 .triangles = 3});
}

static void start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    *(tracker *)learner->state = (tracker){
        .dictionary = ksv_dictionary_new(&learner->model, ksv_number(settings, "jitter"), true),
        .belief = ksv_belief_new(learner->scope),
        .forgetting = ksv_number(settings, "forgetting"),
        .ridge = ksv_number(settings, "ridge"),
        .budget = ksv_integer(settings, "budget")};
}

static void finalise(ksv_learner *learner) {
    tracker *self = learner->state;
    learner->squared_norm = ksv_dictionary_interpolate(&self->dictionary, self->belief.mean, NULL);
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample, const ksv_samples *next) {
    tracker *self = learner->state;
    size_t size = learner->model.count;
    ksv_samples point = *sample;
    point.weights = NULL; /* which bear on the noise, and not on the jitter */
    ksv_projection seen = ksv_dictionary_project(&self->dictionary, &point, 0);
    double value = ksv_dot(seen.shares, self->belief.mean, size);

    ksv_belief_forget(&self->belief, self->forgetting);
    double mean = ksv_dot(seen.shares, self->belief.mean, size);
    if (seen.power > 0)
        ksv_dictionary_add(&self->dictionary, &seen, sample, 0, learner->steps);
    double *k = ksv_model_column(&learner->model, sample, 0);
    double variance = seen.power + ksv_belief_variance(&self->belief, seen.shares, k);
    if (seen.power > 0) {
        k[size] += self->dictionary.ridge;
        ksv_belief_extend(&self->belief, mean, variance, k);
    }
    ksv_belief_condition(&self->belief, sample->y[0] - mean,
                         variance + self->ridge / ksv_weight_of(sample, 0));
    if (learner->model.count > self->budget) {
        ksv_dictionary_interpolate(&self->dictionary, self->belief.mean, next);
        ksv_belief_marginalise(&self->belief, ksv_dictionary_prune(&self->dictionary));
    }
    learner->updates++;
    return value;
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    for (size_t i = 0; i < block->count; i++, learner->steps++) {
        bool is_last = i + 1 == block->count;
        ksv_samples sample = ksv_slice(block, i, 1), next = ksv_slice(block, i + !is_last, 1);
        predictions[i] = learn_one(learner, &sample, is_last ? NULL : &next);
    }
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    tracker *self = learner->state;
    ksv_dictionary_serialise(&self->dictionary, archive);
    ksv_belief_serialise(&self->belief, archive, learner->model.count);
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
    .numerics_version = 2,
    .takes_weights = true,
    .state_size = sizeof(tracker),
    .serialise = serialise,
    /* Four solves, a product and an update make 7. An old centre's removal, at some rows, adds
       about 3. */
    .arithmetic = {.columns = 1, .squares = 8},
    .cost = cost,
    .forgets = ksv_has_forgetting,
    .start = start,
    .learn = learn,
    .finalise = finalise};
