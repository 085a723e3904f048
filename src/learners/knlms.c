/* Kernel normalised LMS. A sample whose largest kernel value is at most the coherence becomes a
 * centre; then α += μ·e·k / (ridge + kᵀk). */
#include "learners/learner.h"

typedef struct {
    double step_size, coherence, ridge;
} knlms;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings, (void)steps;
    return ksv_stream_cost(shape, (ksv_row_work){.terms = ksv_guess_centres(shape)});
}

static void start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    *(knlms *)learner->state = (knlms){.step_size = ksv_number(settings, "step_size"),
                                       .coherence = ksv_number(settings, "coherence"),
                                       .ridge = ksv_number(settings, "ridge")};
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    const knlms *self = learner->state;
    double *k = ksv_model_column(model, sample, 0), value = ksv_model_value(model, k);
    size_t close = 0;
    while (close < model->count && k[close] <= self->coherence)
        close++;
    if (close == model->count) {
        k[model->count] = ksv_kernel_diagonal(&model->kernel, sample, 0);
        ksv_model_add(model, sample, 0, learner->steps, 0);
    }
    size_t length = ksv_padded(model->count);
    double square = self->ridge + model->kernel.loops->dot(k, k, length);
    if (square > 0)
        model->kernel.loops->add_scaled(model->weights, k, length,
                                        self->step_size * (sample->y[0] - value) / square);
    learner->updates += sample->y[0] != value;
    return value;
}

static const ksv_param step_size = {.name = "step_size",
                                    .type = KSV_REAL,
                                    .fallback = "0.05",
                                    .help = "the share of each error that is corrected",
                                    .above_min = true,
                                    .max = 2,
                                    .below_max = true,
                                    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-3, .to = 1.8}};
static const ksv_param coherence = {
    .name = "coherence",
    .type = KSV_REAL,
    .fallback = "0.9",
    .help = "a sample becomes a centre if no kernel value is above this",
    .max = 1,
    .search = {.kind = KSV_RANGE_BELOW_ONE, .from = 1e-3, .to = 0.9}};
static const ksv_param ridge = {.name = "ridge",
                                .type = KSV_REAL,
                                .fallback = "0.01",
                                .help = "added to the step's divisor",
                                .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-4, .to = 100}};

const ksv_learner_type ksv_knlms_learner = {
    .about = {.name = "knlms",
              .summary = "Kernel normalised LMS with a coherence test for new centres",
              .paper = "Richard, Bermudez and Honeine, Online prediction of time series data with "
                       "kernels, 2009",
              .params = KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &step_size,
                                   &coherence, &ridge)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .state_size = sizeof(knlms),
    .cost = cost,
    .start = start,
    .learn_one = learn_one};
