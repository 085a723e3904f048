/* Kernel recursive least squares. A sample becomes a centre if P² > threshold, and every sample
 * counts in the fit with the coordinates that it had on arrival.
 *
 * In the Newton basis those are z = L⁻¹k, followed by P for a new centre and by zeros for later
 * ones. So this is plain recursive least squares on z, and α is needed only to settle. */
#include "learners/learner.h"
#include "numeric/blas.h"
#include "solvers/belief.h"
#include "solvers/dictionary.h"

typedef struct {
    ksv_dictionary dictionary;
    ksv_belief belief;
    double threshold;
} krls;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings, (void)steps;
    return ksv_stream_cost(
        shape, (ksv_row_work){.terms = ksv_guess_centres(shape), .sweeps = 3, .triangles = 2});
}

static void start(ksv_learner *learner) {
    *(krls *)learner->state = (krls){.dictionary = ksv_dictionary_new(&learner->model, 0, false),
                                     .belief = ksv_belief_new(learner->scope, 0),
                                     .threshold = ksv_number(&learner->settings, "threshold")};
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    krls *self = learner->state;
    size_t size = learner->model.count;
    ksv_projection seen = ksv_dictionary_project(&self->dictionary, sample, 0);
    double value = ksv_dot(seen.coordinates, self->belief.mean, size), error = sample->y[0] - value;
    double variance = 1 + ksv_belief_variance(&self->belief, seen.coordinates);
    if (seen.power > self->threshold) {
        /* No other sample has the new coordinate, so it absorbs this one's whole error. */
        double pivot = sqrt(seen.power);
        for (size_t i = 0; i < size; i++)
            self->belief.gain[i] /= -pivot;
        ksv_belief_extend(&self->belief, error / pivot, variance / seen.power);
        ksv_dictionary_add(&self->dictionary, &seen, sample, 0, learner->steps);
    } else {
        ksv_belief_condition(&self->belief, error, variance);
    }
    learner->updates += error != 0;
    return value;
}

static void settle(ksv_learner *learner) {
    const krls *self = learner->state;
    learner->squared_norm = ksv_dictionary_weigh(&self->dictionary, self->belief.mean);
}

static void keep(ksv_learner *learner, ksv_archive *archive) {
    krls *self = learner->state;
    ksv_dictionary_keep(&self->dictionary, archive);
    ksv_belief_keep(&self->belief, archive, learner->model.count);
}

static const ksv_param threshold = {
    .name = "threshold",
    .type = KSV_REAL,
    .fallback = "0.05",
    .help = "a sample becomes a centre if its power function P^2 is above this",
    .max = 1,
    .below_max = true,
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-9, .to = 0.9}};

const ksv_learner_type ksv_krls_learner = {
    .about = {.name = "krls",
              .summary = "Kernel recursive least squares on centres that are nearly independent",
              .paper = "Engel, Mannor and Meir, The kernel recursive least-squares algorithm, 2004",
              .params = KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &threshold)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .state_size = sizeof(krls),
    .keep = keep,
    .cost = cost,
    .start = start,
    .learn_one = learn_one,
    .settle = settle};
