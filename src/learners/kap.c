/* Richard, Bermudez and Honeine, Online prediction of time series data with kernels, 2009.
 *
 * Kernel affine projection. A sample becomes a centre as in `knlms`. H has a row kⱼᵀ for each of
 * the q = `memory` newest samples, whose errors e are all taken afresh:
 *
 *     α += μ·Hᵀ(HHᵀ + ridge·I)⁻¹e
 *
 * A step costs q²·m. */
#include "learners/recent.h"

typedef struct {
    ksv_recent recent;
    ksv_step step;
    double coherence, ridge;
} kap;

static void start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    *(kap *)learner->state = (kap){.recent = ksv_recent_new(learner),
                                   .step = ksv_step_of(settings),
                                   .coherence = ksv_number(settings, "coherence"),
                                   .ridge = ksv_number(settings, "ridge")};
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    const ksv_loops *loops = learner->model.kernel.loops;
    kap *self = learner->state;
    ksv_recent *recent = &self->recent;
    ksv_admit_if_novel(learner, sample, self->coherence);
    double value = ksv_recent_take(recent, learner, sample);
    for (size_t j = 0; j < recent->count; j++)
        for (size_t i = j; i < recent->count; i++)
            *ksv_triangle_at(&recent->system, i, j) =
                loops->dot(ksv_recent_column(recent, i), ksv_recent_column(recent, j),
                           recent->step) +
                (i == j ? self->ridge : 0);
    if (ksv_solve_in_place(&recent->system, recent->count, recent->errors))
        for (size_t j = 0; j < recent->count; j++)
            loops->add_scaled(learner->model.weights, ksv_recent_column(recent, j), recent->step,
                              ksv_step_after(self->step, learner->steps) * recent->errors[j]);
    return value;
}

static double operations(const ksv_learner *learner) {
    double q = (double)((const ksv_recent *)learner->state)->rows.samples.count;
    return ksv_recent_operations(learner) + q * q * ((double)learner->model.count + q / 3);
}

static const ksv_param ridge = {.name = "ridge",
                                .type = KSV_REAL,
                                .fallback = "0.1",
                                .help = "added to the diagonal of the step's system",
                                .above_min = true,
                                .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-4, .to = 100}};

const ksv_learner_type ksv_kap_learner = {
    .about = {.name = "kap",
              .summary = "Kernel affine projection: knlms on the newest few samples at once",
              .paper = "Richard, Bermudez and Honeine, Online prediction of time series data with "
                       "kernels, 2009",
              .params =
                  KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_small_step_param, &ksv_coherence_param,
                             &ridge, &ksv_memory_param, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .state_size = sizeof(kap),
    .arithmetic = {.other = operations},
    .cost = ksv_dictionary_cost,
    .start = start,
    .learn_one = learn_one,
    .serialise = ksv_recent_serialise};
