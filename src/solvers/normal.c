#include "solvers/normal.h"

/* The scale is a power of two that takes the column's norm to at most 2³¹. */
void ksv_normal_bound(ksv_normal *self, size_t column, double square) {
    int exponent;
    (void)frexp(sqrt(square), &exponent);
    self->scales[column] = ldexp(1, 31 - exponent);
}

ksv_normal *ksv_normal_new(ksv_scope *scope, ksv_team *team, size_t most, double column_square,
                           size_t outputs, const double *target_squares) {
    ksv_normal *self = ksv_alloc(scope, 1, sizeof *self);
    *self = (ksv_normal){.team = team,
                         .most = most,
                         .outputs = outputs,
                         .scales = ksv_alloc(scope, most + outputs, sizeof(double)),
                         .moments = ksv_alloc(scope, most, outputs * sizeof(double)),
                         .factor = {.scope = scope}};
    for (size_t k = 0; k < most + outputs; k++)
        ksv_normal_bound(self, k,
                         k < most ? column_square : fmax(target_squares[k - most], 1e-290));
    for (size_t i = 0; i < KSV_NORMAL_LOCKS; i++)
        pthread_mutex_init(&self->locks[i], NULL);
    return self;
}

ksv_normal_block ksv_normal_block_new(const ksv_normal *self, size_t first, size_t end,
                                      size_t step) {
    size_t size = (end + self->outputs) * step;
    return (ksv_normal_block){first, end, step, size,
                              ksv_alloc(self->factor.scope, size, sizeof(int64_t))};
}

double *ksv_weigh_tile(ksv_scope *scope, const ksv_samples *rows, double *tile, size_t columns,
                       size_t row_step, size_t column_step) {
    size_t outputs = ksv_outputs(rows);
    double roots[KSV_TILE], *y = ksv_alloc(scope, rows->count, outputs * sizeof *y);
    for (size_t i = 0; i < rows->count; i++) {
        roots[i] = sqrt(rows->weights[i]);
        for (size_t k = i * outputs; k < (i + 1) * outputs; k++)
            y[k] = roots[i] * rows->y[k];
    }
    for (size_t k = 0; k < columns; k++)
        for (size_t i = 0; i < rows->count; i++)
            tile[i * row_step + k * column_step] *= roots[i];
    return y;
}

/* Each panel of sums has a lock, so that threads follow each other through the block. */
void ksv_normal_add(ksv_normal *self, const ksv_normal_block *block, const double *products) {
    const size_t first = block->first, end = block->end, step = block->step,
                 rows = end + self->outputs;
    const double *scales = self->scales + first;
    for (size_t top = 0; top < rows; top += KSV_PANEL) {
        pthread_mutex_t *lock = &self->locks[top / KSV_PANEL % KSV_NORMAL_LOCKS];
        pthread_mutex_lock(lock);
        for (size_t k = top; k < ksv_min(top + KSV_PANEL, rows); k++) {
            double scale = self->scales[k < end ? k : self->most + k - end];
            int64_t *sums = block->sums + k * step;
            for (size_t i = k > first && k < end ? k - first : 0; i < end - first; i++)
                sums[i] += (int64_t)(products[k * step + i] * scales[i] * scale);
        }
        pthread_mutex_unlock(lock);
    }
}

/* AᵀA is positive semi-definite, so only rounding can defeat the factorisation. The diagonal is
 * then raised by the least relative amount that mends it. */
void ksv_normal_extend(ksv_normal *self, const ksv_normal_block *block, double ridge) {
    size_t first = block->first, end = block->end;
    const double *scales = self->scales;
    ksv_team_add(self->team, block->sums, block->size);
    for (size_t k = 0; k < self->outputs; k++)
        for (size_t i = first; i < end; i++)
            self->moments[k * self->most + i] =
                (double)block->sums[(end + k) * block->step + i - first] / scales[i] /
                scales[self->most + k];
    ksv_triangle_reserve(&self->factor, end);
    double jitter = 0;
    do {
        for (size_t k = 0; k < end; k++)
            for (size_t i = ksv_max(k, first); i < end; i++) {
                double entry =
                    (double)block->sums[k * block->step + i - first] / scales[i] / scales[k];
                if (k == i)
                    entry += ridge + jitter * 0x1p62 / scales[k] / scales[k];
                *ksv_triangle_at(&self->factor, i, k) = entry;
            }
        jitter = fmax(4 * jitter, 1e-16);
    } while (!ksv_cholesky_extend(&self->factor, end - first));
}

void ksv_normal_solve(const ksv_normal *self, double *coefficients) {
    for (size_t k = 0; k < self->outputs; k++)
        memcpy(coefficients + k * self->most, self->moments + k * self->most,
               self->factor.size * sizeof(double));
    ksv_cholesky_forward_columns(&self->factor, coefficients, self->outputs, self->most);
    ksv_cholesky_backward_columns(&self->factor, coefficients, self->outputs, self->most);
}
