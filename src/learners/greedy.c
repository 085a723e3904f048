/* Schaback and Werner, Greedy kernel techniques with applications to machine learning, 2003. See
 * "Implementation".
 *
 * Each step adds the unchosen row of highest score as a centre, and interpolates. It stops when
 * every |r| is at most `epsilon`. Ties go to the lowest row. `rule` sets the score:
 *
 *     f           |r|
 *     p           P
 *     f_times_p   |r|·P
 *     f_over_p    |r|/P
 *     beta        |r|^β·P^(1 − β)
 *
 * So β = 0 is `p`, 0.5 is `f_times_p`, 1 is `f`, and a large β nears `f_over_p`. That rule seeks
 * small pivots, so with a smooth kernel it can lose all accuracy before it ends as `singular`.
 * `ridge` is added to the diagonal of K everywhere, in P too.
 *
 * With `refit_ridge`, the same rows are chosen, and the run stops at the same step. But the model
 * minimises, over all rows,
 *
 *     Σ(y − f)² + refit_ridge·αᵀ(K + ridge·I)α.
 *
 * The refit is brought up to date at each record, so fewer records make it cheaper.
 *
 * With `prune: true`, a run that has met its `epsilon` ends by removing centres, while every row
 * stays within `epsilon`. It first removes the one that leaves the smallest largest residual, and
 * checks each removal by a solve. That doubles its memory, and a removal costs N·m kernel values.
 * It needs a `ridge` of 0 and no refit.
 *
 * It needs 8·N·m bytes. */
#include "learners/greedy.h"

#include "learners/prune.h"
#include "numeric/blas.h"
#include "solvers/refit.h"

typedef struct {
    ksv_newton *newton;
    ksv_refit *refit;
    double tolerance, ridge;
    bool is_pruned; /* or being so */
} greedy;

ksv_cost ksv_greedy_cost(const ksv_shape *shape, size_t steps, bool refits) {
    /* Columns that are prepared and never used add to the kernel values and to the products. */
    const double evaluations_a_use = 1.5, products_a_use = 1.3;
    const double least_refit_width = 3200; /* a panel of 32 columns at each of 100 records */
    const double sweeps = 150;             /* of the basis, by the steps and again by a refit */
    const double a_pair = 2e-8;            /* seconds for each entry of the centres' factor */
    const double collectives_a_step = 1.5, refit_solves = 3;
    const double factor_share = 0.75, refit_share = 0.5; /* of m² values, with room to grow */
    const double shortlist_and_slots = 1000, vectors = 7;
    double n = (double)shape->train, m = fmin(n, (double)steps);
    double slots = (double)ksv_usable_slots(&ksv_usual_budgets, shape->train, (size_t)m);
    return (ksv_cost){.evaluations = evaluations_a_use * n * m,
                      .flops = n * m * (products_a_use * m + refits * fmax(m, least_refit_width)),
                      .traffic = KSV_VALUE_BYTES * n * m * sweeps * (1 + refits),
                      .serial_seconds = a_pair * m * m * (1 + refit_solves * refits),
                      .collectives = collectives_a_step * m,
                      .bytes = KSV_VALUE_BYTES * m *
                               (m * (factor_share + refit_share * refits) + shortlist_and_slots),
                      .sharded_bytes =
                          KSV_VALUE_BYTES * n * (m + slots + (double)shape->inputs + vectors),
                      .terms = m};
}

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    const double removed = 0.25, sweeps = 4; /* of the centres; of U, at each removal */
    ksv_cost cost = ksv_greedy_cost(shape, steps, ksv_setting(settings, "refit_ridge")->is_set);
    double values = (double)(ksv_integer(settings, "prune") * shape->train) * cost.terms;
    cost.evaluations += removed * cost.terms * values;
    cost.traffic += sweeps * removed * cost.terms * KSV_VALUE_BYTES * values;
    cost.sharded_bytes += KSV_VALUE_BYTES * values;
    return cost;
}

enum { NAMED_RULES = 4 };

ksv_rule ksv_rule_of(const ksv_settings *settings) {
    static const ksv_rule named[] = {KSV_RULE_F, KSV_RULE_P, KSV_RULE_F_TIMES_P, KSV_RULE_F_OVER_P};
    size_t choice = ksv_integer(settings, "rule");
    const ksv_value *beta = ksv_setting(settings, "beta");
    return choice < NAMED_RULES ? named[choice] : beta->is_set ? beta->number : KSV_RULE_F_TIMES_P;
}

void ksv_check_rule(ksv_scope *scope, const ksv_settings *settings) {
    if (ksv_setting(settings, "beta")->is_set && ksv_integer(settings, "rule") != NAMED_RULES)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the parameter beta needs the rule beta; set both, as in rule=beta beta=0.75");
}

static void check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    (void)shape;
    ksv_check_rule(scope, settings);
    if (!ksv_integer(settings, "prune"))
        return;
    if (ksv_number(settings, "epsilon") == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "prune needs an epsilon above 0, within which the rows stay");
    if (ksv_number(settings, "ridge") > 0 || ksv_setting(settings, "refit_ridge")->is_set)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "prune thins an interpolant, so it does not go with ridge or refit_ridge");
}

ksv_outcome ksv_greedy_outcome(const ksv_pick *next, bool has_every_row, double ridge,
                               double tolerance) {
    if (has_every_row)
        return ridge > 0 ? KSV_FINISHED : KSV_CONVERGED;
    if (next->largest <= tolerance)
        return KSV_CONVERGED;
    if (isinf(next->largest))
        return KSV_DIVERGED;
    return next->score < 0 ? KSV_SINGULAR : KSV_LIVE;
}

static void find_outcome(ksv_learner *learner) {
    const greedy *self = learner->state;
    learner->outcome = ksv_greedy_outcome(
        &self->newton->next, learner->steps == learner->train->count, self->ridge, self->tolerance);
}

static void start(ksv_learner *learner) {
    greedy *self = learner->state;
    const ksv_settings *settings = &learner->settings;
    self->ridge = ksv_number(settings, "ridge");
    self->newton = ksv_newton_new(learner->scope, learner->team, &learner->model.kernel,
                                  learner->train, ksv_rule_of(settings), self->ridge,
                                  ksv_learner_planned_steps(settings, learner->train->count),
                                  &ksv_usual_budgets);
    self->tolerance =
        fmax(ksv_number(settings, "epsilon"), KSV_RESIDUAL_FLOOR * self->newton->next.largest);
    if (ksv_setting(settings, "refit_ridge")->is_set)
        self->refit = ksv_refit_new(self->newton, ksv_number(settings, "refit_ridge"));
    find_outcome(learner);
}

static void step(ksv_learner *learner) {
    greedy *self = learner->state;
    ksv_newton *newton = self->newton;
    if (!self->is_pruned) {
        ksv_samples centre = ksv_newton_next_row(newton);
        ksv_model_add(&learner->model, &centre, 0, newton->next.row, 0);
        ksv_newton_step(newton);
        learner->updates = ++learner->steps;
        find_outcome(learner);
        self->is_pruned =
            learner->outcome == KSV_CONVERGED && ksv_integer(&learner->settings, "prune");
    }
    if (self->is_pruned) {
        learner->outcome = KSV_LIVE;
        ksv_prune(learner, &newton->factor, self->tolerance);
        learner->outcome = KSV_CONVERGED;
    }
}

static void serialise_work(ksv_learner *learner, ksv_archive *archive) {
    greedy *self = learner->state;
    KSV_SERIALISE(archive, self->is_pruned);
    if (!self->is_pruned)
        ksv_newton_serialise(self->newton, archive);
    if (self->refit)
        ksv_refit_serialise(self->refit, archive);
}

/* α = L⁻ᵀc, and without weights αᵀKα = |c|² − ridge·|α|². */
void ksv_finalise_coefficients(ksv_learner *learner, const ksv_triangle *factor,
                               const double *coefficients, size_t step, double ridge) {
    ksv_model *model = &learner->model;
    size_t m = model->count;
    double *weights = ksv_model_all_weights(model);
    for (size_t k = 0; k < model->outputs; k++)
        memcpy(ksv_model_weights(model, k), coefficients + k * step, m * sizeof *weights);
    ksv_cholesky_backward_columns(factor, weights, model->outputs, ksv_padded(m));
    learner->squared_norm = learner->train->weights ? NAN : 0;
    for (size_t k = 0; k < model->outputs; k++) {
        const double *c = coefficients + k * step, *alpha = ksv_model_weights(model, k);
        learner->squared_norm += ksv_dot(c, c, m) - ridge * ksv_dot(alpha, alpha, m);
    }
}

static void finalise(ksv_learner *learner) {
    const greedy *self = learner->state;
    if (self->is_pruned)
        return;
    if (self->refit && !ksv_refit_update(self->refit))
        learner->outcome = KSV_DIVERGED;
    ksv_finalise_coefficients(learner, &self->newton->factor,
                              self->refit ? self->refit->coefficients : self->newton->coefficients,
                              self->newton->basis.most_columns, self->ridge);
}

static void fitted(ksv_learner *learner, double *out) {
    const greedy *self = learner->state;
    const ksv_basis *basis = &self->newton->basis;
    if (self->is_pruned) {
        ksv_shard shard = ksv_team_shard(learner->team, learner->train->count);
        ksv_samples rows = ksv_slice(learner->train, shard.first, shard.count);
        ksv_model_predict(&learner->model, &rows, out);
    } else if (self->refit) {
        memset(out, 0, basis->padded * sizeof *out);
        for (size_t row = 0; row < basis->count; row += KSV_TILE)
            ksv_basis_combine(basis, row, 0, self->refit->coefficients, 0, 1, out + row);
    } else {
        ksv_newton_catch_up(self->newton);
        for (size_t i = 0; i < basis->count; i++)
            out[i] = learner->train->y[basis->rows[i]] - basis->residual[i];
    }
}

const char *ksv_greedy_smoothing(bool refits, double ridge) {
    if (refits)
        return "refit_ridge makes it a least-squares fit";
    return ridge > 0 ? "ridge keeps it from interpolating" : NULL;
}

static const char *smoothing(const ksv_learner *learner) {
    const greedy *self = learner->state;
    return ksv_greedy_smoothing(self->refit, self->ridge);
}

static const ksv_param epsilon = {
    .name = "epsilon",
    .type = KSV_REAL,
    .fallback = "0",
    .help = "stop when no unchosen row has a larger residual; 0 means rounding level",
    .search = {.kind = KSV_SIZE}};
const ksv_param ksv_rule_param = {.name = "rule",
                                  .type = KSV_CHOICE,
                                  .fallback = "f",
                                  .help = "the score: the residual f, the power function p, their "
                                          "product or quotient, or f^beta p^(1 - beta)",
                                  KSV_CHOICES("f", "p", "f_times_p", "f_over_p", "beta"),
                                  .search = {.kind = KSV_EVERY_VALUE, .to = NAMED_RULES}};
const ksv_param ksv_beta_param = {
    .name = "beta",
    .type = KSV_REAL,
    KSV_AUTO_BY_DEFAULT,
    .help = "for the rule beta: 0 is p, 1 is f, and a large one nears f_over_p; auto is 0.5",
    .max = 1e6,
    .search = {.kind = KSV_PLAIN_RANGE, .from = 0.05, .to = 20, .limit = "0"},
    .needs_naming = true};
static const ksv_param refit_ridge = {
    .name = "refit_ridge",
    .type = KSV_REAL,
    KSV_NONE_BY_DEFAULT,
    .help =
        "fit the chosen centres to all rows by least squares, with this weight on the squared norm",
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-14, .to = 10, .limit = "none"}};
static const ksv_param prune = {
    .name = "prune",
    .type = KSV_FLAG,
    .fallback = "false",
    .help = "once epsilon is met, remove centres while every row stays within it",
    .unset = "false"};

const ksv_learner_type ksv_greedy_learner = {
    .about = {.name = "greedy",
              .summary = "Greedy interpolation: always learn the worst row",
              .paper = KSV_SCHABACK,
              .params = KSV_PARAMS(KSV_ROUGH_KERNEL_PARAMS, &epsilon, &ksv_max_steps_param,
                                   &ksv_rule_param, &ksv_beta_param, &ksv_ridge_param, &refit_ridge,
                                   &prune)},
    .model = KSV_CENTRES,
    .pace = KSV_MANY_STEPS,
    .numerics_version = 1,
    .takes_weights = true,
    .is_sharded = true,
    .shares_centres = true,
    .has_power = true,
    .takes_rows_once = true,
    .state_size = sizeof(greedy),
    .takes_functionals = true,
    .check = check,
    .cost = cost,
    .start = start,
    .step = step,
    .finalise = finalise,
    .fitted = fitted,
    .smoothing = smoothing,
    .serialise_work = serialise_work};
