/* With aᵢ = rᵢ/(noiseᵢ·Pᵢᵢ) and v = Pa, the sum's derivative by D is 2·P·diag(a∘r)·P − vαᵀ − αvᵀ.
 */
#include "selection/auto/left_out.h"

#include "numeric/blas.h"
#include "numeric/elementary.h"
#include "numeric/inverse.h"

/* Returns the block's sum, and leaves minus that derivative in its matrix. */
static double sum_block(ksv_scope *scope, ksv_block *block, const ksv_hypothesis *hypothesis,
                        const double *beta, double *room) {
    const ksv_samples *terms = &hypothesis->terms;
    ksv_triangle *matrix = &block->matrix;
    size_t count = block->count, outputs = ksv_outputs(terms), size = count * outputs;
    double sum = 0, *a = room, *alpha = a + size, *v = alpha + size, *roots = v + size,
           *columns = roots + count;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < outputs; k++)
            v[i * outputs + k] =
                ksv_targets(terms, block->first + i)[k] -
                ksv_dot(ksv_row(terms, block->first + i), beta + k * terms->inputs, terms->inputs);
    ksv_invert_by_panels(scope, hypothesis->kernel->loops, matrix);
    ksv_symmetric_times_rows(matrix, v, outputs, alpha);
    for (size_t i = 0; i < count; i++) {
        double diagonal = *ksv_triangle_at(matrix, i, i), own = 0;
        for (size_t k = i * outputs; k < (i + 1) * outputs; k++) {
            a[k] = alpha[k] / diagonal / hypothesis->noise[block->first + i] / diagonal;
            own += a[k] * alpha[k];
        }
        roots[i] = sqrt(2 * own / diagonal);
        sum += own;
    }
    ksv_symmetric_times_rows(matrix, a, outputs, v);
    for (size_t j = 0; j < count; j++)
        for (size_t i = j; i < count; i++) {
            double *entry = ksv_triangle_at(matrix, i, j);
            columns[j * count + i] = *entry * roots[j];
            columns[i * count + j] = *entry * roots[i];
            *entry = 0;
        }
    ksv_symmetric_add_pairs(matrix, v, alpha, outputs);
    ksv_symmetric_subtract_outers(matrix, columns, count);
    return sum;
}

typedef struct {
    const ksv_hypothesis *hypothesis;
    const double *beta;
    double *sums, *by_ridge, *by_inputs;
} summing;

static void sum_blocks(ksv_scope *scope, void *context, size_t first, size_t end) {
    const summing *self = context;
    const ksv_hypothesis *hypothesis = self->hypothesis;
    const size_t vectors = 3 * ksv_outputs(&hypothesis->terms) + 1;
    size_t largest = ksv_ceil_div(hypothesis->rows.count, hypothesis->blocks);
    double *room = ksv_alloc(scope, largest * (largest + vectors), sizeof *room);
    ksv_block block = ksv_block_new(scope);
    for (size_t own = first; own < end; own++) {
        size_t b = ksv_own_block(hypothesis, own);
        ksv_block_place(&block, hypothesis, b);
        self->sums[b] = ksv_block_factor(scope, &block, hypothesis)
                            ? sum_block(scope, &block, hypothesis, self->beta, room)
                            : INFINITY;
        if (isfinite(self->sums[b]))
            self->by_ridge[b] = ksv_block_differentiate(scope, &block, hypothesis, self->by_inputs);
    }
}

double ksv_left_out_error(ksv_scope *scope, const ksv_hypothesis *hypothesis, const double *beta,
                          ksv_kernel_gradient *gradient) {
    size_t rows = hypothesis->rows.count, size = rows * hypothesis->rows.inputs;
    double *sums = ksv_alloc(scope, hypothesis->blocks, sizeof *sums),
           *by_ridge = ksv_alloc(scope, hypothesis->blocks, sizeof *by_ridge);
    ksv_for_own_blocks(
        scope, hypothesis, sum_blocks,
        &(summing){.hypothesis = hypothesis,
                   .beta = beta,
                   .sums = sums,
                   .by_ridge = by_ridge,
                   .by_inputs = memset(gradient->by_inputs, 0, size * sizeof(double))});
    double sum = ksv_sum_over_blocks(hypothesis, sums), factor = -(double)rows / sum;
    ksv_team_gather(hypothesis->team, gradient->by_inputs, size);
    for (size_t i = 0; i < size; i++)
        gradient->by_inputs[i] *= factor;
    gradient->by_ridge = factor * ksv_sum_over_blocks(hypothesis, by_ridge);
    return isfinite(sum) && sum > 0 ? (double)rows / 2 * ksv_log(sum) : INFINITY;
}
