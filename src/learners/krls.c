/* Engel, Mannor and Meir, The kernel recursive least-squares algorithm, 2004.
 *
 * Kernel recursive least squares. A sample becomes a centre if P² > `threshold`. The weights are
 * those of least squares over all samples, each with the coordinates that it had on arrival.
 *
 * A step costs m². */

/* In the Newton basis those coordinates are z = L⁻¹k, followed by P for a new centre and by zeros
 * for later ones. So this is plain recursive least squares on z, and α is needed only to finalise.
 */
#include "learners/learner.h"
#include "solvers/dictionary.h"
#include "solvers/recursion.h"

typedef struct {
    ksv_dictionary dictionary;
    ksv_recursion belief;
    double threshold;
} krls;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings, (void)steps;
    return ksv_stream_cost(
        shape, (ksv_row_work){.terms = ksv_guess_centres(shape), .sweeps = 1.5, .triangles = 3});
}

static void start(ksv_learner *learner) {
    *(krls *)learner->state =
        (krls){.dictionary = ksv_dictionary_new(&learner->model, 0, false),
               .belief = ksv_recursion_new(learner->scope, learner->model.kernel.loops, 0),
               .threshold = ksv_number(&learner->settings, "threshold")};
}

/* The coordinates of the rows from `first` on, which were last found with `known` centres. */
static void foresee(ksv_learner *learner, const ksv_samples *rows, size_t first, size_t known) {
    krls *self = learner->state;
    const ksv_model *model = &learner->model;
    ksv_recursion *belief = &self->belief;
    size_t size = model->count, top = known - known % KSV_PANEL;
    for (size_t i = first; i < rows->count; i++) {
        double *z = ksv_recursion_row(belief, i);
        ksv_kernel_column(&model->kernel, rows, i, &model->centres, top, size - top, z + top);
        memset(z + size, 0, (ksv_padded(size) - size) * sizeof *z);
    }
    ksv_cholesky_forward_each(belief->loops, &self->dictionary.factor,
                              ksv_recursion_row(belief, first), rows->count - first, belief->room,
                              top);
    ksv_recursion_foresee(belief, first, rows->count, known);
}

/* Returns what it predicted. */
static double learn_row(ksv_learner *learner, const ksv_samples *block, size_t row) {
    krls *self = learner->state;
    ksv_recursion *belief = &self->belief;
    size_t padded = ksv_padded(belief->size);
    double diagonal = ksv_kernel_diagonal(&learner->model.kernel, block, row);
    double *z = ksv_recursion_row(belief, row), power = diagonal - belief->loops->dot(z, z, padded);
    double value = belief->loops->dot(z, belief->mean, padded), error = block->y[row] - value;
    double variance = 1 / ksv_weight_of(block, row) + ksv_recursion_variance(belief, row);
    if (power > fmax(self->threshold, KSV_POWER_FLOOR * diagonal)) {
        /* No other sample has the new coordinate, so it absorbs this one's whole error. */
        ksv_dictionary_add(&self->dictionary, &(ksv_projection){.coordinates = z, .power = power},
                           block, row, learner->steps);
        ksv_recursion_extend(belief, -1 / sqrt(power), error / sqrt(power), variance / power);
    } else {
        ksv_recursion_condition(belief, error, variance);
    }
    learner->updates += error != 0;
    learner->steps++;
    return value;
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    const krls *self = learner->state;
    for (size_t first = 0; first < block->count;) {
        ksv_samples rows = ksv_slice(
            block, first, ksv_min(block->count - first, ksv_recursion_horizon(&self->belief)));
        for (size_t i = 0, known = 0; i < rows.count; i++, first++) {
            if (known < learner->model.count)
                foresee(learner, &rows, i, known);
            known = learner->model.count;
            predictions[first] = learn_row(learner, &rows, i);
        }
    }
}

static void finalise(ksv_learner *learner) {
    const krls *self = learner->state;
    learner->squared_norm = ksv_dictionary_weigh(&self->dictionary, self->belief.mean);
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    krls *self = learner->state;
    ksv_dictionary_serialise(&self->dictionary, archive);
    ksv_recursion_serialise(&self->belief, archive, learner->model.count);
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
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &threshold)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 2,
    .takes_weights = true,
    .state_size = sizeof(krls),
    .serialise = serialise,
    .arithmetic = {.squares = 4},
    .cost = cost,
    .start = start,
    .learn = learn,
    .finalise = finalise};
