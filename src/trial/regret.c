/* With ŷₛ predicted before its row was learnt, the regret after t rows is
 *
 *     Σ (yₛ − ŷₛ)² − Σ (yₛ − f(xₛ))²   over s ≤ t.
 *
 * The function f minimises Σ (yₛ − f(xₛ))² + λ‖f‖² over those same rows, where λ is `regret_ridge`.
 * So no function with a norm of at most ‖f‖ has a smaller loss. The class is the learner's own: the
 * span of its features or inputs with ‖f‖ = |w|, or else the native space of its kernel at `sigma`.
 * Two learners' regrets therefore compare their losses only if they share that class.
 *
 * A learner that tracks a change can have a negative regret. Several outputs give their mean, and a
 * logged target gives NaN. With a kernel, it takes N³/3 operations and N² values of memory. */
#include "trial/regret.h"

#include "numeric/blas.h"
#include "numeric/cholesky.h"

/* Of the rows so far. They are taken singly or in whole tiles, wherever the records fall. */
typedef struct {
    ksv_triangle matrix; /* the factor of K + λI, or else ΦᵀΦ */
    ksv_points points;
    size_t rows;
    double *moments, squares; /* Φᵀy of each output, and |y|² of all */
} hindsight;

/* With (K + λI)α = y, the residuals are λα. */
static double kernel_loss(ksv_scope *scope, hindsight *self, const ksv_run_state *at) {
    const ksv_samples *rows = &at->data->train;
    double ridge = at->recording->regret_ridge, loss = 0,
           *column = ksv_alloc(scope, ksv_padded(rows->count), sizeof *column);
    if (self->points.count == 0) {
        self->points = ksv_points_new(at->scope, rows, 0, rows->count);
        ksv_triangle_reserve(&self->matrix, rows->count);
    }
    while (self->rows < at->rows_seen) {
        size_t count = ksv_min(KSV_TILE, rows->count - self->rows);
        for (size_t i = self->rows; i < self->rows + count; i++) {
            ksv_kernel_column(&at->learner->model.kernel, rows, i, &self->points, 0, i + 1, column);
            column[i] += ridge;
            for (size_t j = 0; j <= i; j++)
                *ksv_triangle_at(&self->matrix, i, j) = column[j];
        }
        if (!ksv_cholesky_extend(&self->matrix, count))
            ksv_fail(scope, KSV_FAILED, "rounding spoils the regret; raise record.regret_ridge");
        self->rows += count;
    }
    ksv_triangle leading = self->matrix;
    leading.size = at->rows_seen;
    for (size_t k = 0; k < ksv_outputs(rows); k++) {
        for (size_t i = 0; i < leading.size; i++)
            column[i] = ksv_targets(rows, i)[k];
        ksv_cholesky_solve(&leading, column);
        loss += ridge * ridge * ksv_dot(column, column, leading.size);
    }
    return loss;
}

/* With (ΦᵀΦ + λI)w = Φᵀy, the loss is |y|² − wᵀΦᵀy − λ|w|². */
static double feature_loss(ksv_scope *scope, hindsight *self, const ksv_run_state *at,
                           const ksv_features *features) {
    const ksv_samples *rows = &at->data->train;
    size_t count = features->count, step = ksv_padded(count), outputs = ksv_outputs(rows);
    double ridge = at->recording->regret_ridge, *w = ksv_alloc(scope, step, sizeof *w);
    if (!self->moments) {
        self->moments = ksv_alloc(at->scope, outputs * step, sizeof(double));
        ksv_triangle_reserve(&self->matrix, count);
        self->matrix.size = count;
    }
    for (; self->rows < at->rows_seen; self->rows++) {
        ksv_samples row = ksv_slice(rows, self->rows, 1);
        ksv_features_by_row(features, &row, w);
        ksv_symmetric_add_outer(&self->matrix, 1, w);
        for (size_t k = 0; k < outputs; k++) {
            at->learner->model.kernel.loops->add_scaled(self->moments + k * step, w, step,
                                                        row.y[k]);
            self->squares += row.y[k] * row.y[k];
        }
    }
    ksv_triangle factor = {.scope = scope};
    ksv_triangle_copy(&factor, &self->matrix);
    for (size_t i = 0; i < count; i++)
        *ksv_triangle_at(&factor, i, i) += ridge;
    factor.size = 0;
    if (!ksv_cholesky_extend(&factor, count))
        ksv_fail(scope, KSV_FAILED, "rounding spoils the regret; raise record.regret_ridge");
    double loss = self->squares;
    for (const double *own = self->moments; own < self->moments + outputs * step; own += step) {
        ksv_cholesky_solve(&factor, memcpy(w, own, count * sizeof *w));
        loss -= ksv_dot(w, own, count) + ridge * ksv_dot(w, w, count);
    }
    return loss;
}

double ksv_regret(const ksv_run_state *at) {
    const ksv_features *features = ksv_output_learner(at->learner, 0)->model.features;
    size_t outputs = ksv_outputs(&at->data->train);
    for (size_t k = 0; k < outputs && at->data->schema; k++)
        if (at->data->schema->targets[k].is_logged) /* its errors are not those that it learns */
            return NAN;
    if (!*at->cache)
        *at->cache =
            ksv_duplicate(at->scope, &(hindsight){.matrix.scope = at->scope}, 1, sizeof(hindsight));
    ksv_scope *scope = ksv_scope_child(at->scope);
    double best = features ? feature_loss(scope, *at->cache, at, features)
                           : kernel_loss(scope, *at->cache, at);
    ksv_scope_free(scope);
    return at->train.squares - best / (double)outputs;
}

void ksv_add_regret_cost(ksv_cost *cost, const ksv_learner_type *learner, const ksv_shape *shape) {
    bool has_centres = learner->model == KSV_CENTRES;
    double rows = (double)shape->train, records = (double)cost->records,
           size = has_centres ? rows : cost->terms, square = size * size;
    cost->evaluations += rows * size;
    cost->flops += square * size / 3 * (has_centres ? 1 : records);
    cost->traffic += KSV_VALUE_BYTES * square * (has_centres ? records : rows);
    cost->bytes += KSV_VALUE_BYTES * square;
}
