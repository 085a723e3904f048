/* Kernel least mean square based on the Nystrom method, Circuits, Systems, and Signal Processing,
 * 2019.
 *
 * Least mean squares on Nyström features. The landmarks are the first `budget` samples with P² >
 * `threshold`. With LLᵀ = K + 10⁻⁸·I on them, the features are z = L⁻¹k, and
 *
 *     β += μ·e·z.
 *
 * It is `klms` for as long as every sample becomes a landmark. The landmarks never move, so it
 * cannot follow inputs that drift away from them.
 *
 * A step costs m². The rule was not checked against the paper's full text. */

/* In the model's weights, a step is α += μ·e·L⁻ᵀz. Each landmark adds a feature without changing
 * the others. */
#include "learners/learner.h"
#include "learners/step.h"
#include "solvers/dictionary.h"

/* Rows that come in order along a curve make K singular, even if no pivot is small. */
#define JITTER 1e-8

typedef struct {
    ksv_dictionary landmarks;
    ksv_step step;
    double threshold;
    size_t budget;
} nystrom;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    double terms = fmin(ksv_number(settings, "budget"), (double)shape->train);
    return ksv_stream_cost(shape, (ksv_row_work){.terms = terms, .sweeps = 2, .triangles = 1});
}

static void start(ksv_learner *learner) {
    *(nystrom *)learner->state =
        (nystrom){.landmarks = ksv_dictionary_new(&learner->model, JITTER, false),
                  .step = ksv_step_of(&learner->settings),
                  .threshold = ksv_number(&learner->settings, "threshold"),
                  .budget = ksv_integer(&learner->settings, "budget")};
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    nystrom *self = learner->state;
    ksv_samples row = *sample;
    row.weights = NULL; /* which would divide the jitter */
    ksv_projection seen = ksv_dictionary_project(&self->landmarks, &row, 0);
    double *z = seen.coordinates;
    if (model->count < self->budget && seen.power > self->threshold + JITTER) {
        ksv_dictionary_add(&self->landmarks, &seen, &row, 0, learner->steps);
        z = ksv_dictionary_project(&self->landmarks, &row, 0).coordinates;
    }
    double change = ksv_step_after(self->step, learner->steps) * ksv_weight_of(sample, 0) *
                    (sample->y[0] - seen.value);
    ksv_cholesky_backward(&self->landmarks.factor, z);
    model->kernel.loops->add_scaled(model->weights, z, ksv_padded(model->count), change);
    learner->updates += change != 0;
    return seen.value;
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    ksv_dictionary_serialise(&((nystrom *)learner->state)->landmarks, archive);
}

static const ksv_param budget = KSV_SIZE_PARAM("budget", "100", "the most landmarks to take");
static const ksv_param threshold = {
    .name = "threshold",
    .type = KSV_REAL,
    .fallback = "0.0001",
    .help = "a sample is distinct from the landmarks if its power function P^2 is above this",
    .min = 10 * JITTER,
    .max = 1,
    .below_max = true,
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-6, .to = 0.9}};

const ksv_learner_type ksv_nystrom_klms_learner = {
    .about = {.name = "nystrom_klms",
              .summary = "Least mean squares on the Nystrom features of the first distinct samples",
              .paper = "Kernel least mean square based on the Nystrom method, Circuits, Systems, "
                       "and Signal Processing, 2019",
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_step_size_param, &budget,
                                   &threshold, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(nystrom),
    .arithmetic = {.squares = 2},
    .cost = cost,
    .start = start,
    .learn_one = learn_one,
    .serialise = serialise};
