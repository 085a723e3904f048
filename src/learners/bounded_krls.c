/* Van Vaerenbergh, Via and Santamaria, A sliding-window kernel RLS algorithm, 2006. Van
 * Vaerenbergh, Santamaria, Liu and Principe, Fixed-budget kernel recursive least-squares, 2010.
 *
 * Kernel ridge regression, (K + `ridge`·I)α = y, on a bounded number of samples. When there is one
 * too many, `window_krls` drops the oldest, and `budget_krls` the one of least |αᵢ| / (K +
 * `ridge`·I)⁻¹ᵢᵢ.
 *
 * So `budget_krls` keeps the samples that the others explain worst, and on noisy data a small
 * budget fills with outliers. `krls_tracker` does not have that weakness.
 *
 * A step costs m². */
#include "learners/filter.h"
#include "numeric/blas.h"
#include "solvers/dictionary.h"

typedef struct {
    const char *bound; /* the parameter */
    bool drops_weakest;
    double sweeps; /* of the factor, at each row */
} variant;

typedef struct {
    ksv_dictionary dictionary; /* first, so that the state is one */
    size_t bound;
} bounded;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    const variant *rule = ksv_learner_type_of(settings)->rule;
    return ksv_stream_cost(
        shape, (ksv_row_work){.terms = (double)ksv_min(ksv_integer(settings, rule->bound), steps),
                              .sweeps = rule->sweeps,
                              .triangles = 1});
}

static void start(ksv_learner *learner) {
    const variant *rule = learner->type->rule;
    *(bounded *)learner->state = (bounded){
        .dictionary = ksv_dictionary_new(&learner->model, ksv_number(&learner->settings, "ridge"),
                                         rule->drops_weakest),
        .bound = ksv_integer(&learner->settings, rule->bound)};
}

static void finalise(ksv_learner *learner) {
    const bounded *self = learner->state;
    double square = ksv_dictionary_weigh(&self->dictionary, self->dictionary.solved);
    learner->squared_norm = learner->model.row_weights ? NAN : square;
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
    if (size == ((bounded *)learner->state)->bound) {
        if (dictionary->prunes) {
            finalise(learner);
            dropped = ksv_dictionary_prune(dictionary);
        } else
            ksv_dictionary_remove(dictionary, dropped = 0);
    }
    learner->updates += dropped != size;
    return value;
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    ksv_dictionary_serialise(learner->state, archive);
}

static const ksv_param window =
    KSV_SIZE_PARAM("window", "300", "the number of newest samples to fit");
static const ksv_param budget = KSV_SIZE_PARAM(
    "budget", "1000", "the most samples to keep; on noisy data a small budget fills with outliers");
static const ksv_param ridge = {.name = "ridge",
                                .type = KSV_REAL,
                                .fallback = "0.1",
                                .help = "added to the diagonal of the kernel matrix",
                                .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-10, .to = 10}};

const ksv_learner_type ksv_window_krls_learner = {
    .about =
        {.name = "window_krls",
         .summary = "Kernel ridge regression on a sliding window",
         .paper =
             "Van Vaerenbergh, Via and Santamaria, A sliding-window kernel RLS algorithm, 2006",
         .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &window, &ridge)},
    .rule = &(const variant){.bound = "window", .drops_weakest = false, .sweeps = 4},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .has_power = true,
    .forgets = ksv_always_forgets,
    .state_size = sizeof(bounded),
    .serialise = serialise,
    .arithmetic = {.squares = 4},
    .cost = cost,
    .start = start,
    .learn_one = learn_one,
    .finalise = finalise};

const ksv_learner_type ksv_budget_krls_learner = {
    .about = {.name = "budget_krls",
              .summary = "Kernel ridge regression on the samples that matter most",
              .paper = "Van Vaerenbergh, Santamaria, Liu and Principe, Fixed-budget kernel "
                       "recursive least-squares, "
                       "2010",
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &budget, &ridge)},
    .rule = &(const variant){.bound = "budget", .drops_weakest = true, .sweeps = 3},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 2,
    .takes_weights = true,
    .has_power = true,
    .state_size = sizeof(bounded),
    .serialise = serialise,
    /* Three solves. An old centre's removal, at some rows, adds about 3. */
    .arithmetic = {.squares = 4},
    .cost = cost,
    .start = start,
    .learn_one = learn_one,
    .finalise = finalise};
