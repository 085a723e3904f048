/* Schaback and Werner, Greedy kernel techniques with applications to machine learning, 2003. See
 * "Second Optimality Property".
 *
 * One step, in which every row is a centre:
 *
 *     (K + ridge·I)α = y
 *
 * A row with a weight has the ridge divided by that weight. At a ridge of 0, identical rows count
 * once. If the direct solve fails, or cannot meet the data to 1e-7, a pivoted factor takes as many
 * rows as rounding allows. The run is then `singular`, unless that model meets the data.
 *
 * It needs 4·N² bytes, and cannot share its rows among ranks. */
#include "learners/greedy.h"
#include "numeric/blas.h"
#include "solvers/gram.h"
#include "solvers/rows.h"

#include <float.h>

/* An interpolant must meet its data to this share of the largest target. */
#define ACCURACY 1e-7
enum { ROWS_BETWEEN_REPORTS = 1024 };

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings, (void)steps;
    const double passes = 1.5;      /* half the matrix, and a prediction of every row */
    const double factoring = 0.6;   /* n³/3, at the slower rate of LAPACK */
    const double page_bytes = 4096; /* that each column of the triangle rounds up to */
    double n = (double)shape->train;
    return (ksv_cost){.evaluations = passes * n * n,
                      .flops = factoring * n * n * n,
                      .bytes =
                          n * (KSV_VALUE_BYTES * (n / 2 + 2 * (double)shape->inputs) + page_bytes),
                      .terms = n};
}

/* Whether rounding, which grows with the weights, leaves every output within its tolerance. */
static bool is_accurate(const ksv_model *model, const ksv_samples *rows, double residual) {
    bool is_within = residual <= ACCURACY * ksv_largest_target(rows);
    for (size_t k = 0; k < model->outputs; k++) {
        const double *alpha = ksv_model_weights(model, k);
        ksv_samples one = ksv_one_output(model->scope, rows, k);
        is_within &= DBL_EPSILON * sqrt(ksv_dot(alpha, alpha, model->count)) <=
                     ACCURACY * ksv_largest_target(&one);
        ksv_release(one.y);
    }
    return is_within;
}

static void serialise_factor(void *factor, ksv_archive *archive) {
    ksv_serialise_factor(archive, "factor", factor, true);
}

static bool solve_directly(ksv_learner *learner, const ksv_rows *rows, double ridge) {
    ksv_model *model = &learner->model;
    ksv_triangle factor = {.scope = learner->scope};
    size_t count = rows->samples.count, outputs = model->outputs;
    for (size_t i = 0; i < count; i++)
        ksv_model_add(model, &rows->samples, i, rows->origins[i], 0);
    ksv_triangle_reserve(&factor, count);
    void *loop = ksv_checkpoint_loop(learner->observer.checkpoint, learner->scope, "direct",
                                     serialise_factor, &factor);
    bool is_sound = true;
    while (is_sound && factor.size < count) {
        ksv_learner_report(learner, pow((double)factor.size / (double)count, 3));
        is_sound = ksv_gram_extend(&factor, model, &rows->samples,
                                   ksv_min(count, factor.size + ROWS_BETWEEN_REPORTS), ridge);
    }
    ksv_release(loop);
    if (is_sound) {
        double *coefficients = ksv_alloc(learner->scope, count, outputs * sizeof(double));
        for (size_t i = 0; i < count * outputs; i++)
            coefficients[i % outputs * count + i / outputs] = rows->samples.y[i];
        ksv_cholesky_forward_columns(&factor, coefficients, outputs, count);
        ksv_finalise_coefficients(learner, &factor, coefficients, count, ridge);
    }
    ksv_release(factor.lower);
    return is_sound && is_accurate(model, &rows->samples, 0);
}

typedef struct {
    ksv_model *model;
    ksv_newton *newton;
} pivoting;

static void serialise_pivots(void *context, ksv_archive *archive) {
    const pivoting *self = context;
    ksv_model_serialise(self->model, archive);
    ksv_newton_serialise(self->newton, archive);
}

/* The pivoted factor stops where rounding begins, and still gives a sound model. */
static bool solve_with_pivots(ksv_learner *learner, const ksv_rows *rows, double ridge) {
    ksv_model *model = &learner->model;
    size_t count = rows->samples.count;
    *model = ksv_model_of_centres(learner->scope, &model->kernel, rows->samples.inputs);
    model->outputs = ksv_outputs(&rows->samples);
    ksv_newton *newton =
        ksv_newton_new(learner->scope, learner->team, &model->kernel, &rows->samples, KSV_RULE_P,
                       ridge, count, &ksv_usual_budgets);
    pivoting self = {model, newton};
    void *loop = ksv_checkpoint_loop(learner->observer.checkpoint, learner->scope, "pivots",
                                     serialise_pivots, &self);
    while (newton->next.score >= 0) {
        ksv_learner_report(learner, (double)model->count / (double)count);
        ksv_model_add(model, &rows->samples, newton->next.row, rows->origins[newton->next.row], 0);
        ksv_newton_step(newton);
    }
    ksv_release(loop);
    ksv_finalise_coefficients(learner, &newton->factor, newton->coefficients, count, ridge);
    return is_accurate(model, &rows->samples, newton->next.largest);
}

static void step(ksv_learner *learner) {
    const ksv_samples *train = learner->train;
    double ridge = ksv_number(&learner->settings, "ridge");
    bool *is_repeat = ksv_alloc(learner->scope, train->count, sizeof(bool));
    if (ridge == 0 && ksv_find_duplicates(learner->scope, train, 0, learner->conflict, is_repeat)) {
        learner->steps = 1;
        learner->outcome = KSV_INFEASIBLE;
        return;
    }
    ksv_rows rows = ksv_rows_new(learner->scope, train->inputs);
    for (size_t i = 0; i < train->count; i++)
        if (!is_repeat[i])
            ksv_rows_add(&rows, train, i, i);
    bool is_solved = (!ksv_is_waiting_for(learner->observer.checkpoint, "pivots") &&
                      solve_directly(learner, &rows, ridge)) ||
                     solve_with_pivots(learner, &rows, ridge);
    learner->outcome = is_solved ? KSV_FINISHED : KSV_SINGULAR;
    learner->updates = learner->steps = 1;
}

const ksv_learner_type ksv_interpolation_learner = {
    .about = {.name = "interpolation",
              .summary = "The full sum over all rows; with a ridge, kernel ridge regression",
              .paper = KSV_SCHABACK,
              .params = KSV_PARAMS(KSV_ROUGH_KERNEL_PARAMS, &ksv_ridge_param)},
    .model = KSV_CENTRES,
    .pace = KSV_ONE_STEP,
    .numerics_version = 1,
    .takes_weights = true,
    .takes_functionals = true,
    .shares_centres = true,
    .has_power = true,
    .cost = cost,
    .step = step};
