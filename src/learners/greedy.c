/* Snape teaching with δ = 0: add the row of highest score, and interpolate.
 * Schaback and Werner, "Implementation". */
#include "learners/learner.h"
#include "numeric/blas.h"
#include "solvers/refit.h"

/* Residuals below this share of the largest target are rounding error. */
#define RESIDUAL_FLOOR 1e-13

typedef struct {
    ksv_newton *newton;
    ksv_refit *refit;
    double tolerance, ridge;
} greedy;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape) {
    double n = (double)shape->train, m = fmin(n, ksv_number(settings, "max_steps"));
    double refits = ksv_setting(settings, "refit_ridge")->is_set;
    return (ksv_cost){
        .evaluations = 1.5 * n * m,
        .flops = n * m * (1.3 * m + refits * fmax(m, 3200)) /* a panel of columns at 100 records */,
        .traffic = 8 * n * m * (150 + 150 * refits),
        .serial_seconds = 2e-8 * m * m * (1 + 3 * refits),
        .collectives = 3 * m,
        .bytes = 8 * m * (m * (0.75 + 0.5 * refits) + 900),
        .sharded_bytes = 8 * n * (m + fmin(96, 4e6 / n + m / 8) + (double)shape->inputs + 7),
        .terms = m};
}

static void judge(ksv_learner *learner) {
    const greedy *self = learner->state;
    const ksv_pick *next = &self->newton->next;
    if (learner->steps == learner->train->count)
        learner->outcome = self->ridge > 0 ? KSV_FINISHED : KSV_CONVERGED;
    else if (next->largest <= self->tolerance)
        learner->outcome = KSV_CONVERGED;
    else if (isinf(next->largest))
        learner->outcome = KSV_DIVERGED;
    else if (next->score < 0)
        learner->outcome = KSV_SINGULAR;
}

static void start(ksv_learner *learner) {
    greedy *self = learner->state;
    const ksv_settings *settings = &learner->settings;
    self->ridge = ksv_number(settings, "ridge");
    self->newton = ksv_newton_new(
        learner->scope, learner->team, &learner->model.kernel, learner->train,
        (ksv_rule)ksv_integer(settings, "rule"), self->ridge,
        ksv_learner_planned_steps(settings, learner->train->count), &ksv_usual_budgets);
    self->tolerance =
        fmax(ksv_number(settings, "epsilon"), RESIDUAL_FLOOR * self->newton->next.largest);
    if (ksv_setting(settings, "refit_ridge")->is_set)
        self->refit = ksv_refit_new(self->newton, ksv_number(settings, "refit_ridge"));
    judge(learner);
}

static void step(ksv_learner *learner) {
    ksv_newton *newton = ((greedy *)learner->state)->newton;
    ksv_model_add(&learner->model, learner->train, newton->next.row, newton->next.row, 0);
    ksv_newton_step(newton);
    learner->updates = ++learner->steps;
    judge(learner);
}

/* α = L⁻ᵀc, and αᵀKα = |c|² − ridge·|α|². */
static void settle(ksv_learner *learner) {
    const greedy *self = learner->state;
    if (self->refit && !ksv_refit_update(self->refit))
        learner->outcome = KSV_DIVERGED;
    const double *c = self->refit ? self->refit->coefficients : self->newton->coefficients;
    double *alpha = learner->model.weights;
    size_t m = learner->model.count;
    memcpy(alpha, c, m * sizeof *alpha);
    ksv_cholesky_backward(&self->newton->factor, alpha);
    learner->squared_norm = ksv_dot(c, c, m) - self->ridge * ksv_dot(alpha, alpha, m);
}

static void fitted(ksv_learner *learner, double *out) {
    const greedy *self = learner->state;
    const ksv_basis *basis = &self->newton->basis;
    if (self->refit) {
        memset(out, 0, basis->padded * sizeof *out);
        for (size_t row = 0; row < basis->count; row += KSV_TILE)
            ksv_basis_combine(basis, row, 0, self->refit->coefficients, 0, 1, out + row);
    } else {
        for (size_t i = 0; i < basis->count; i++)
            out[i] = learner->train->y[basis->rows[i]] - basis->residual[i];
    }
}

static const ksv_param epsilon = {
    "epsilon", KSV_REAL, "0",
    "stop when no unchosen row has a larger residual; 0 means rounding level"};
static const ksv_param rule = {
    "rule", KSV_CHOICE, "f",
    "the score: the residual f, the power function p, their product or quotient",
    KSV_CHOICES("f", "p", "f_times_p", "f_over_p")};
static const ksv_param refit_ridge = {
    "refit_ridge", KSV_REAL, "none",
    "fit the chosen centres to all rows by least squares, with this weight on the squared norm",
    .unset = "none"};

const ksv_learner_type ksv_greedy_learner = {
    {"greedy", "Greedy interpolation (Snape teaching): always learn the worst row", KSV_SCHABACK,
     KSV_PARAMS(&ksv_rough_kernel_param, &ksv_sigma_param, &epsilon, &ksv_max_steps_param, &rule,
                &ksv_ridge_param, &refit_ridge)},
    .numerics_version = 1,
    .is_sharded = true,
    .takes_rows_once = true,
    .state_size = sizeof(greedy),
    .takes_functionals = true,
    .cost = cost,
    .start = start,
    .step = step,
    .settle = settle,
    .fitted = fitted};
