/* (K + ridge·I)α = y on a bounded number of samples. When there is one too many, window_krls drops
 * the oldest, and budget_krls the one of least |αᵢ| / (K + ridge·I)⁻¹ᵢᵢ. */
#include "learners/learner.h"
#include "numeric/blas.h"
#include "solvers/dictionary.h"

static size_t bound_of(const ksv_settings *settings) {
    return ksv_integer(settings, ksv_has(settings, "budget") ? "budget" : "window");
}

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape) {
    return ksv_stream_cost(shape, (double)ksv_min(bound_of(settings), shape->train),
                           ksv_has(settings, "budget") ? 7 : 4, 1);
}

static void start(ksv_learner *learner) {
    *(ksv_dictionary *)learner->state =
        ksv_dictionary_new(&learner->model, ksv_number(&learner->settings, "ridge"),
                           ksv_has(&learner->settings, "budget"));
}

static void settle(ksv_learner *learner) {
    const ksv_dictionary *dictionary = learner->state;
    learner->squared_norm = ksv_dictionary_weigh(dictionary, dictionary->solved);
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_dictionary *dictionary = learner->state;
    size_t size = learner->model.count, dropped = SIZE_MAX;
    ksv_projection seen = ksv_dictionary_project(dictionary, sample, 0);
    double value = ksv_dot(seen.coordinates, dictionary->solved, size);
    if (seen.power == 0) { /* without a ridge: a repeated row is harmless, and any other is fatal */
        if (fabs(sample->y[0] - value) >
            1e-7 * sqrt(ksv_dot(dictionary->solved, dictionary->solved, size)))
            learner->outcome = KSV_SINGULAR;
        return value;
    }
    ksv_dictionary_add(dictionary, &seen, sample, 0, learner->steps);
    if (size == bound_of(&learner->settings)) {
        if (dictionary->prunes)
            settle(learner);
        dropped = dictionary->prunes ? ksv_dictionary_weakest(dictionary) : 0;
        ksv_dictionary_remove(dictionary, dropped);
    }
    learner->updates += dropped != size;
    return value;
}

static void keep(ksv_learner *learner, ksv_archive *archive) {
    ksv_dictionary_keep(learner->state, archive);
}

static bool always(const ksv_settings *settings) {
    (void)settings;
    return true;
}

static const ksv_param window = {
    "window", KSV_INTEGER, "300", "the number of newest samples to fit", .min = 1, .max = 1e9};
static const ksv_param budget = {
    "budget", KSV_INTEGER,
    "1000",   "the most samples to keep; on noisy data a small budget fills with outliers",
    .min = 1, .max = 1e9};
static const ksv_param ridge = {"ridge", KSV_REAL, "0.1",
                                "added to the diagonal of the kernel matrix"};

const ksv_learner_type ksv_window_krls_learner = {
    {"window_krls", "Kernel ridge regression on a sliding window",
     "Van Vaerenbergh, Via and Santamaria, A sliding-window kernel RLS algorithm, 2006",
     KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &window, &ridge)},
    .numerics_version = 1,
    .forgets = always,
    .state_size = sizeof(ksv_dictionary),
    .keep = keep,
    .cost = cost,
    .start = start,
    .learn_one = learn_one,
    .settle = settle};

const ksv_learner_type ksv_budget_krls_learner = {
    {"budget_krls", "Kernel ridge regression on the samples that matter most",
     "Van Vaerenbergh, Santamaria, Liu and Principe, Fixed-budget kernel recursive least-squares, "
     "2010",
     KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &budget, &ridge)},
    .numerics_version = 1,
    .state_size = sizeof(ksv_dictionary),
    .keep = keep,
    .cost = cost,
    .start = start,
    .learn_one = learn_one,
    .settle = settle};
