/* The full sum: (K + ridge·I)α = y. Schaback and Werner, "Second Optimality Property". */
#include "learners/learner.h"
#include "numeric/blas.h"
#include "solvers/gram.h"
#include "solvers/newton.h"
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

static bool solve_directly(ksv_learner *learner, const ksv_rows *rows, double ridge,
                           double tolerance) {
    ksv_model *model = &learner->model;
    ksv_triangle factor = {.scope = learner->scope};
    size_t count = rows->samples.count;
    for (size_t i = 0; i < count; i++)
        ksv_model_add(model, &rows->samples, i, rows->origins[i], rows->samples.y[i]);
    ksv_triangle_reserve(&factor, count);
    bool is_sound = true;
    while (is_sound && factor.size < count) {
        ksv_learner_report(learner, pow((double)factor.size / (double)count, 3));
        is_sound = ksv_gram_extend(&factor, model, &rows->samples,
                                   ksv_min(count, factor.size + ROWS_BETWEEN_REPORTS), ridge);
    }
    if (is_sound) {
        ksv_cholesky_forward(&factor, model->weights);
        learner->squared_norm = ksv_dot(model->weights, model->weights, count);
        ksv_cholesky_backward(&factor, model->weights);
    }
    ksv_release(factor.lower);
    return is_sound &&
           DBL_EPSILON * sqrt(ksv_dot(model->weights, model->weights, count)) <= tolerance;
}

/* The pivoted factor stops where rounding begins, and still gives a sound model. */
static bool solve_with_pivots(ksv_learner *learner, const ksv_rows *rows, double ridge,
                              double tolerance) {
    ksv_model *model = &learner->model;
    *model = ksv_model_of_centres(learner->scope, &model->kernel, rows->samples.inputs);
    ksv_newton *newton =
        ksv_newton_new(learner->scope, learner->team, &model->kernel, &rows->samples, KSV_RULE_P,
                       ridge, rows->samples.count, &ksv_usual_budgets);
    while (newton->next.score >= 0) {
        ksv_learner_report(learner, (double)model->count / (double)rows->samples.count);
        ksv_model_add(model, &rows->samples, newton->next.row, rows->origins[newton->next.row], 0);
        ksv_newton_step(newton);
    }
    learner->squared_norm = ksv_dot(newton->coefficients, newton->coefficients, model->count);
    ksv_cholesky_backward(&newton->factor, memcpy(model->weights, newton->coefficients,
                                                  model->count * sizeof(double)));
    return fmax(newton->next.largest, DBL_EPSILON * sqrt(ksv_dot(model->weights, model->weights,
                                                                 model->count))) <= tolerance;
}

static void step(ksv_learner *learner) {
    const ksv_samples *train = learner->train;
    double ridge = ksv_number(&learner->settings, "ridge"),
           tolerance = ACCURACY * ksv_largest_target(train);
    bool *is_repeat = ksv_alloc(learner->scope, train->count, sizeof(bool));
    learner->steps = 1;
    if (ridge == 0 && ksv_find_twins(learner->scope, train, 0, learner->conflict, is_repeat)) {
        learner->outcome = KSV_INFEASIBLE;
        return;
    }
    ksv_rows rows = ksv_rows_new(learner->scope, train->inputs);
    for (size_t i = 0; i < train->count; i++)
        if (!is_repeat[i])
            ksv_rows_add(&rows, train, i, i);
    bool is_solved = solve_directly(learner, &rows, ridge, tolerance) ||
                     solve_with_pivots(learner, &rows, ridge, tolerance);
    learner->outcome = is_solved ? KSV_FINISHED : KSV_SINGULAR;
    learner->updates = 1;
    learner->squared_norm -=
        ridge * ksv_dot(learner->model.weights, learner->model.weights, learner->model.count);
}

const ksv_learner_type ksv_interpolation_learner = {
    .about = {.name = "interpolation",
              .summary = "The full sum over all rows; with a ridge, kernel ridge regression",
              .paper = KSV_SCHABACK,
              .params = KSV_PARAMS(&ksv_rough_kernel_param, &ksv_sigma_param, &ksv_ridge_param)},
    .model = KSV_CENTRES,
    .pace = KSV_ONE_STEP,
    .numerics_version = 1,
    .takes_functionals = true,
    .cost = cost,
    .step = step};
