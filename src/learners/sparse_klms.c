/* Pokharel, Liu and Principe, Kernel least mean square algorithm with constrained growth, 2009.
 *
 * `klms`, but a sample with P² ≤ `threshold` is skipped, since the centres nearly span it. It
 * learns nothing from such a sample, so it stops improving once its centres cover the inputs.
 * `krls_tracker` does not have that weakness.
 *
 * A step costs m². */
#include "learners/learner.h"
#include "learners/step.h"
#include "solvers/dictionary.h"

typedef struct {
    ksv_dictionary dictionary;
    ksv_step step;
    double threshold;
} sparse;

/* Only the centres teach anything, and the fewer the inputs, the sooner P² is small everywhere. */
static void check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    ksv_setting_fill(scope, settings, "threshold",
                     ksv_number_text(scope, ldexp(1, -(int)ksv_max(1, 120 / shape->inputs))));
}

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings, (void)steps;
    return ksv_stream_cost(
        shape, (ksv_row_work){.terms = ksv_guess_centres(shape), .sweeps = 1, .triangles = 1});
}

static void start(ksv_learner *learner) {
    *(sparse *)learner->state =
        (sparse){.dictionary = ksv_dictionary_new(&learner->model, 0, false),
                 .step = ksv_step_of(&learner->settings),
                 .threshold = ksv_number(&learner->settings, "threshold")};
    learner->model.is_append_only = true;
    learner->squared_norm = 0;
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    sparse *self = learner->state;
    ksv_projection seen = ksv_dictionary_project(&self->dictionary, sample, 0);
    if (seen.power > self->threshold) {
        double weight = ksv_step_after(self->step, learner->steps) * ksv_weight_of(sample, 0) *
                        (sample->y[0] - seen.value);
        ksv_dictionary_add(&self->dictionary, &seen, sample, 0, learner->steps);
        learner->model.weights[learner->model.count - 1] = weight;
        learner->squared_norm +=
            weight *
            (2 * seen.value + weight * ksv_kernel_diagonal(&learner->model.kernel, sample, 0));
        learner->updates += weight != 0;
    }
    return seen.value;
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    ksv_dictionary_serialise(&((sparse *)learner->state)->dictionary, archive);
}

static const ksv_param threshold = {
    .name = "threshold",
    .type = KSV_REAL,
    KSV_AUTO_BY_DEFAULT,
    .help = "a sample is skipped unless its power function P^2 is above "
            "this; auto is 2^(-120/inputs), rounded",
    .max = 1,
    .below_max = true,
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-12, .to = 0.9}};

const ksv_learner_type ksv_sparse_klms_learner = {
    .about = {.name = "sparse_klms",
              .summary = "KLMS that skips samples which the centres nearly span",
              .paper = "Pokharel, Liu and Principe, Kernel least mean square algorithm with "
                       "constrained growth, 2009",
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_step_size_param, &threshold,
                                   &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(sparse),
    .check = check,
    .serialise = serialise,
    .arithmetic = {.squares = 1},
    .cost = cost,
    .start = start,
    .learn_one = learn_one};
