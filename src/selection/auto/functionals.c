/* Chooses a kernel and length scales for rows with derivatives, by the exact marginal likelihood of
 * some of them. Its gradient comes from differences: there are few numbers to move. */
#include "numeric/blas.h"
#include "numeric/elementary.h"
#include "numeric/minimise.h"
#include "selection/auto/validation_fit.h"
#include "solvers/gram.h"

enum { MOST_ROWS = 400, MOST_SCALES = 20, EVALUATIONS = 25 };
#define JITTER 1e-10
#define USUAL_RIDGE 1e-3  /* of noisy rows */
#define RIDGE_STRETCH 3.0 /* its logarithm is that much less certain */
#define DIFFERENCE 0.01
#define DEVIATION 2.0 /* of the prior of each number */

/* The numbers are the logarithms of 1/sigma, of the inverse length scales, and of any ridge. */
typedef struct {
    const ksv_tuning *tuning;
    ksv_samples rows;
    ksv_kernel_kind kind;
    double usual_sigma;
    size_t scales; /* sigma's too */
    bool is_noisy;
    double jitter;
} fitting;

static size_t count_of(const fitting *self) {
    return self->scales + self->is_noisy;
}

static ksv_choice choice_at(ksv_scope *scope, const fitting *self, const double *x) {
    const ksv_value *ridge = ksv_setting(self->tuning->settings, "ridge");
    ksv_choice choice = {.form = self->scales > 1 ? KSV_LENGTH_SCALES : KSV_ONE_LENGTH_SCALE,
                         .warping = ksv_warping_new(scope, self->rows.inputs, self->rows.outputs),
                         .kernel = {.kind = self->kind,
                                    .sigma = self->usual_sigma * ksv_exp(-x[0]),
                                    .inputs = self->rows.inputs,
                                    .loops = ksv_loops_select(scope)},
                         .ridge = ridge->is_set ? ridge->number
                                  : self->is_noisy
                                      ? USUAL_RIDGE * ksv_exp(RIDGE_STRETCH * x[self->scales])
                                      : 0};
    for (size_t k = 1; k < self->scales; k++)
        choice.warping->inverse_scales[k - 1] = ksv_exp(x[k]);
    return choice;
}

/* No rows show a length scale far below their spacing. Yet where all values are 0, as on a surface,
 * the likelihood rises without end as it shrinks. */
static double cost_of_short_scales(const fitting *self, const double *x) {
    double rows = (double)self->rows.count, inputs = (double)self->rows.inputs,
           excess = x[0] - ksv_log(rows) / inputs;
    for (size_t k = 1; k < self->scales; k++)
        excess += x[k] / inputs;
    return excess > 0 ? rows * excess * excess : 0;
}

/* The targets are scaled with the length scales, which adds the logarithms of those factors. */
static double computed_value(ksv_scope *parent, const fitting *self, const double *x) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_choice choice = choice_at(scope, self, x);
    ksv_samples rows = ksv_warping_apply(scope, choice.warping, &self->rows);
    rows = ksv_normalised(scope, &choice.kernel, &rows);
    ksv_model model = ksv_model_of_centres(scope, &choice.kernel, rows.inputs);
    double value =
        ksv_dot(x, x, count_of(self)) / (2 * DEVIATION * DEVIATION) + cost_of_short_scales(self, x);
    for (size_t i = 0; i < rows.count; i++) {
        ksv_model_add(&model, &rows, i, i, 0);
        value += ksv_log(ksv_functional_norm(&choice.kernel, &rows, i) /
                         ksv_warping_factor(choice.warping, ksv_functional_of(&rows, i)));
    }
    ksv_triangle factor = {.scope = scope};
    if (ksv_gram_extend(&factor, &model, &rows, rows.count, fmax(choice.ridge, self->jitter))) {
        double square = 0;
        for (size_t k = 0; k < rows.outputs; k++) {
            double *solved = ksv_one_output(scope, &rows, k).y;
            ksv_cholesky_forward(&factor, solved);
            square += ksv_dot(solved, solved, rows.count) * ksv_output_weight(&rows, k) *
                      ksv_output_weight(&rows, k);
        }
        value += ((double)rows.count * ksv_log(square) + ksv_cholesky_log_determinant(&factor)) / 2;
    } else {
        value = INFINITY;
    }
    ksv_scope_free(scope);
    return value;
}

static double value_at(ksv_scope *scope, const fitting *self, const double *x) {
    ksv_checkpoint *checkpoint = self->tuning->observer.checkpoint;
    double value;
    if (!ksv_recall(checkpoint, &value, 1)) {
        value = computed_value(scope, self, x);
        ksv_note(checkpoint, &value, 1);
    }
    return value;
}

static double evaluate(ksv_scope *scope, void *context, const double *x, double *gradient) {
    const fitting *self = context;
    double moved[2 + MOST_SCALES], value = value_at(scope, self, x);
    ksv_report_progress(&self->tuning->observer, scope, self->tuning->done_before);
    memcpy(moved, x, count_of(self) * sizeof *x);
    for (size_t k = 0; k < count_of(self) && isfinite(value); k++) {
        moved[k] = x[k] + DIFFERENCE;
        double above = value_at(scope, self, moved);
        moved[k] = x[k] - DIFFERENCE;
        gradient[k] = (above - value_at(scope, self, moved)) / (2 * DIFFERENCE);
        moved[k] = x[k];
        value = isfinite(gradient[k]) ? value : INFINITY;
    }
    return value;
}

typedef struct {
    fitting problem;
    double x[2 + MOST_SCALES], value;
} optimum;

static optimum best_with(ksv_scope *scope, fitting problem, ksv_kernel_kind kind) {
    const double tolerance = 0.1;
    optimum self = {.problem = problem};
    self.problem.kind = kind;
    self.value =
        ksv_is_fixed(problem.tuning, "sigma")
            ? value_at(scope, &self.problem, self.x)
            : ksv_minimise(scope,
                           &(ksv_minimisation){.evaluate = evaluate,
                                               .context = &self.problem,
                                               .count = count_of(&problem),
                                               .most_evaluations = EVALUATIONS,
                                               .tolerance = tolerance,
                                               .deadline = problem.tuning->observer.deadline},
                           self.x);
    return self;
}

static optimum best_kernel(ksv_scope *scope, fitting problem, const ksv_split *split) {
    const ksv_tuning *tuning = problem.tuning;
    if (ksv_is_fixed(tuning, "kernel"))
        return best_with(scope, problem, ksv_integer(tuning->settings, "kernel"));
    optimum rough = best_with(scope, problem, KSV_MATERN52),
            smooth = best_with(scope, problem, KSV_GAUSSIAN);
    ksv_choice choice = choice_at(scope, &smooth.problem, smooth.x);
    return smooth.value < rough.value && !(ksv_is_fixed(tuning, "epsilon") &&
                                           ksv_is_too_smooth(scope, tuning, &choice, split))
               ? smooth
               : rough;
}

/* The rows count as exact unless a ridge is decisively likelier. Those of an equation always do.
 * Beside a very wide kernel the jitter acts as a ridge, and then less of it is clearly worse. */
static optimum exact_or_noisy(ksv_scope *scope, fitting problem, const ksv_split *split) {
    const double decisive = 30, clear = 10, less = 0.01; /* the first two in log-likelihood */
    const ksv_tuning *tuning = problem.tuning;
    optimum exact = best_kernel(scope, problem, split);
    if (ksv_is_fixed(tuning, "ridge") || ksv_is_fixed(tuning, "epsilon") ||
        ksv_is_fixed(tuning, "sigma") || tuning->order >= ksv_functional_order(KSV_LAPLACIAN))
        return exact;
    problem.is_noisy = true;
    optimum noisy = best_kernel(scope, problem, split);
    exact.problem.jitter *= less;
    if (value_at(scope, &exact.problem, exact.x) < exact.value + clear)
        return noisy.value + decisive < exact.value ? noisy : exact;
    exact.problem.is_noisy = true;
    exact.x[problem.scales] = ksv_log(JITTER / USUAL_RIDGE) / RIDGE_STRETCH;
    return noisy.value < exact.value ? noisy : exact;
}

ksv_choice ksv_choose_for_functionals(ksv_scope *scope, const ksv_tuning *tuning,
                                      const ksv_split *split) {
    size_t inputs = tuning->train->inputs;
    bool has_scales = !ksv_is_fixed(tuning, "sigma") &&
                      tuning->order < ksv_functional_order(KSV_LAPLACIAN) && inputs > 1 &&
                      inputs <= MOST_SCALES;
    fitting self = {.tuning = tuning,
                    .rows = ksv_pick_rows(scope, tuning->train, split->rows,
                                          ksv_min(split->training, MOST_ROWS)),
                    .jitter = JITTER,
                    .scales = 1 + (has_scales ? inputs : 0)};
    self.usual_sigma = ksv_kernel_from(scope, tuning->settings, &self.rows, tuning->seed).sigma;
    optimum best = exact_or_noisy(scope, self, split);
    return choice_at(scope, &best.problem, best.x);
}
