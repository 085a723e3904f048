#include "learners/auto_refit.h"

#include "learners/greedy.h"
#include "numeric/blas.h"
#include "solvers/logistic_refit.h"
#include "solvers/softmax.h"

enum {
    LOGIT_EVALUATIONS = 80,
    QUICK_EVALUATIONS = 10 /* for a record in the middle of a run */
};

/* From a row's sums, with their trend, to its values. */
static void restore(const ksv_auto_solver *self, double *sums) {
    if (ksv_has_logits(self))
        ksv_softmax(sums, self->basis_rows.outputs);
    else
        *sums = ksv_unwarp(&self->options.loss->target_warp, *sums);
}

/* With their own targets and trend. Rows that have not been learnt get the weight 0. */
static ksv_samples learnt_rows(ksv_scope *scope, const ksv_learner *learner) {
    const ksv_auto_solver *self = learner->state;
    const ksv_samples *train = learner->train;
    size_t outputs = learner->model.outputs, end = self->ends[self->part];
    ksv_samples rows = self->has_outer_rows ? *train : self->basis_rows;
    rows.weights = ksv_alloc(scope, rows.count, sizeof(double));
    if (self->has_outer_rows) {
        for (const size_t *row = self->options.split.rows;
             row < self->options.split.rows + self->outer + end; row++)
            rows.weights[*row] += ksv_weight_of(train, *row);
        return rows;
    }
    rows.y = ksv_alloc(scope, rows.count, outputs * sizeof(double));
    rows.trend = ksv_alloc(scope, rows.count, outputs * sizeof(double));
    for (size_t i = 0; i < end; i++) {
        rows.weights[i] = ksv_weight_of(train, self->origins[i]);
        memcpy(ksv_targets(&rows, i), ksv_targets(train, self->origins[i]),
               outputs * sizeof(double));
        memcpy(rows.trend + i * outputs, train->trend + self->origins[i] * outputs,
               outputs * sizeof(double));
    }
    return rows;
}

static void solve_logits(const ksv_learner *learner, size_t evaluations) {
    const ksv_auto_solver *self = learner->state;
    ksv_scope *scope = ksv_scope_child(learner->scope);
    ksv_refit_logits(
        &(ksv_logistic_refit){.newton = self->newton,
                              .squares = self->squares,
                              .centres = ksv_points_rows(scope, &learner->model.centres),
                              .rows = learnt_rows(scope, learner),
                              .curvature = self->options.loss->curvature,
                              .ridge = self->refit_ridge,
                              .most_evaluations = evaluations,
                              .deadline = learner->observer.deadline},
        memcpy(self->coefficients, self->start, self->size * sizeof(double)));
    ksv_scope_free(scope);
}

/* Where every row is a centre, the interpolant is the exact solution. */
static const double *solve_squares(const ksv_auto_solver *self, double factor, double *room) {
    if (!self->squares || (self->chooses_refit && factor == 1 &&
                           self->newton->basis.columns == self->ends[self->part]))
        return self->newton->coefficients;
    ksv_least_squares_solve(self->squares, factor * self->refit_ridge, room);
    return room;
}

/* One solve serves all the outputs that share a ridge. */
static void solve_each_output(const ksv_auto_solver *self) {
    const double *factors = self->options.loss->ridge_factors;
    size_t outputs = self->basis_rows.outputs, step = self->newton->basis.most_columns;
    double *room = ksv_alloc(self->newton->scope, self->size, sizeof *room);
    for (size_t k = 0; k < outputs; k++) {
        size_t first = 0;
        while (factors[first] != factors[k])
            first++;
        const double *solved = first == k ? solve_squares(self, factors[k], room) : NULL;
        for (size_t j = k; solved && j < outputs; j++)
            if (factors[j] == factors[k])
                memcpy(self->coefficients + j * step, solved + j * step, step * sizeof *solved);
    }
    ksv_release(room);
}

static const double *solve(const ksv_learner *learner, size_t evaluations) {
    const ksv_auto_solver *self = learner->state;
    if (ksv_has_logits(self) && self->newton->basis.columns > 0)
        solve_logits(learner, evaluations);
    else if (self->options.loss->ridge_factors)
        solve_each_output(self);
    else
        return solve_squares(self, 1, self->coefficients);
    return self->coefficients;
}

/* Sets the model's weights, and what follows from its sums on the rows that it has learnt: a target
 * warp's bias correction, and with ridges of their own the noise of the outputs. */
static void adopt(ksv_learner *learner, const double *coefficients, double *noise) {
    const ksv_auto_solver *self = learner->state;
    ksv_auto_loss *loss = self->options.loss;
    ksv_finalise_coefficients(learner, &self->newton->factor, coefficients,
                              self->newton->basis.most_columns, self->ridge);
    bool finds_noise = noise && loss->ridge_factors;
    if (loss->target_warp.softness == 0 && !finds_noise)
        return;
    ksv_scope *scope = ksv_scope_child(learner->scope);
    ksv_samples rows = learnt_rows(scope, learner);
    double *sums = ksv_model_sums_of_all(scope, &learner->model, learner->team, &rows);
    if (loss->target_warp.softness != 0)
        ksv_correct_bias(&loss->target_warp, &rows, sums);
    for (size_t i = 0; finds_noise && i < rows.count * rows.outputs; i++)
        noise[i % rows.outputs] +=
            rows.weights[i / rows.outputs] * (sums[i] - rows.y[i]) * (sums[i] - rows.y[i]);
    for (size_t k = 0; finds_noise && k < rows.outputs; k++)
        noise[k] /= ksv_total_weight(&rows);
    ksv_scope_free(scope);
}

/* What the model expects of an output's errors, for a power function of 1: the root mean square of
 * its coefficients or, without any, of the targets. */
static double signal_of(const ksv_auto_solver *self, const double *coefficients, size_t output) {
    const ksv_basis *basis = &self->newton->basis;
    const double *own = coefficients + output * basis->most_columns;
    double squares = ksv_dot(own, own, basis->columns);
    for (size_t i = 0; i < self->ends[KSV_TRAINING] && basis->columns == 0; i++)
        squares +=
            ksv_targets(&self->basis_rows, i)[output] * ksv_targets(&self->basis_rows, i)[output];
    return sqrt(squares / (double)(basis->columns ? basis->columns : self->ends[KSV_TRAINING]));
}

/* The deviation of a new row's error, for a signal of 1, from the basis's power. */
static double spread_at(const ksv_auto_solver *self, size_t row, double power, double least_noise) {
    double noise = self->ridge / ksv_weight_of(&self->basis_rows, row);
    return self->newton->basis.columns
               ? sqrt(
                     fmax(fmax(power - noise, 0) + fmax(self->ridge, least_noise), KSV_POWER_FLOOR))
               : 1;
}

const double *ksv_auto_predict_part(ksv_learner *learner, size_t part, bool is_final) {
    ksv_auto_solver *self = learner->state;
    const ksv_newton *newton = self->newton;
    const ksv_basis *basis = &newton->basis;
    const double *coefficients = solve(learner, LOGIT_EVALUATIONS);
    size_t first = self->ends[part - 1], end = self->ends[part], outputs = basis->outputs,
           size = (end - first) * outputs;
    size_t before = (first - self->ends[KSV_TRAINING]) * outputs;
    double *values = memset(self->options.held.values + before, 0, size * sizeof(double)),
           *errors = memset(self->options.held.errors + before, 0, size * sizeof(double)),
           *spreads = memset(self->options.held.spreads + before, 0, size * sizeof(double));
    memmove(self->start, coefficients, self->size * sizeof(double));
    double *tile = ksv_alloc(newton->scope, outputs * (KSV_TILE + 1), sizeof *tile),
           *noise = tile + outputs * KSV_TILE;
    self->options.loss->target_warp.bias = 0;
    if (is_final)
        adopt(learner, coefficients, noise);
    ksv_newton_catch_up(newton);
    ksv_shard shard = ksv_team_shard(newton->team, self->basis_rows.count);
    for (size_t row = ksv_max(first / KSV_TILE * KSV_TILE, shard.first);
         row < ksv_min(end, shard.first + shard.count); row += KSV_TILE) {
        ksv_basis_combine(basis, row - shard.first, 0, coefficients, basis->most_columns, outputs,
                          memset(tile, 0, outputs * KSV_TILE * sizeof *tile));
        for (size_t k = 0; k < outputs; k++) {
            double signal = noise[k] > 0 ? signal_of(self, coefficients, k) : 1;
            for (size_t i = ksv_max(row, first); i < ksv_min(row + KSV_TILE, end); i++) {
                double sum = tile[k * KSV_TILE + i - row];
                values[(i - first) * outputs + k] =
                    sum + ksv_trend_of(learner->train, self->origins[i], k);
                errors[(i - first) * outputs + k] = ksv_targets(&self->basis_rows, i)[k] - sum;
                spreads[(i - first) * outputs + k] =
                    signal *
                    spread_at(self, i, basis->power[i - shard.first], noise[k] / signal / signal);
            }
        }
    }
    ksv_release(tile);
    ksv_team_gather(newton->team, values, size);
    ksv_team_gather(newton->team, errors, size);
    ksv_team_gather(newton->team, spreads, size);
    for (size_t i = 0; i < size; i += outputs)
        restore(self, values + i);
    return values;
}

double ksv_auto_validation_error(ksv_learner *learner) {
    const double least_probability = 1e-15;
    const ksv_auto_solver *self = learner->state;
    const double *values = ksv_auto_predict_part(learner, KSV_VALIDATION, false);
    size_t outputs = self->basis_rows.outputs;
    double total = 0;
    for (size_t i = self->ends[KSV_TRAINING]; i < self->ends[KSV_VALIDATION]; i++)
        for (size_t k = 0; k < outputs; k++, values++) {
            double target = ksv_targets(learner->train, self->origins[i])[k],
                   error = (*values - target) * ksv_output_weight(&self->basis_rows, k);
            total += ksv_weight_of(&self->basis_rows, i) *
                     (!ksv_has_logits(self) ? error * error
                      : outputs == 1 || target > 0
                          ? -ksv_log(fmax((1 + target * *values) / 2, least_probability))
                          : 0);
        }
    return total;
}

void ksv_auto_finalise(ksv_learner *learner) {
    ksv_auto_solver *self = learner->state;
    if (self->options.has_patches)
        return;
    const double *coefficients =
        self->options.ends_before_test
            ? self->start
            : solve(learner, learner->outcome == KSV_LIVE ? QUICK_EVALUATIONS : LOGIT_EVALUATIONS);
    for (size_t k = 0; k < self->basis_rows.outputs; k++)
        self->options.held.signals[k] =
            self->options.loss->ridge_factors ? 1 : signal_of(self, coefficients, k);
    if (!self->options.ends_before_test)
        adopt(learner, coefficients, NULL);
}
