/* With aᵢ = rᵢ/(noiseᵢ·Pᵢᵢ) and v = Pa, the sum's derivative by D is 2·P·diag(a∘r)·P − vαᵀ − αvᵀ.
 */
#include "estimator/tuning/left_out.h"

#include "numeric/blas.h"
#include "numeric/elementary.h"

/* Returns the block's sum, and leaves minus that derivative in its matrix. */
static double sum_block(ksv_block *block, const ksv_hypothesis *hypothesis, const double *beta,
                        double *room) {
    const ksv_samples *terms = &hypothesis->terms;
    ksv_triangle *matrix = &block->matrix;
    size_t count = block->count;
    double sum = 0, *a = room, *alpha = a + count, *v = alpha + count, *roots = v + count,
           *columns = roots + count;
    for (size_t i = 0; i < count; i++)
        v[i] = terms->y[block->first + i] -
               ksv_dot(ksv_row(terms, block->first + i), beta, terms->inputs);
    ksv_cholesky_invert(matrix);
    ksv_symmetric_times(matrix, v, alpha);
    for (size_t i = 0; i < count; i++) {
        double diagonal = *ksv_triangle_at(matrix, i, i), error = alpha[i] / diagonal;
        a[i] = error / hypothesis->noise[block->first + i] / diagonal;
        roots[i] = sqrt(2 * a[i] * error);
        sum += a[i] * alpha[i];
    }
    ksv_symmetric_times(matrix, a, v);
    for (size_t j = 0; j < count; j++)
        for (size_t i = j; i < count; i++) {
            double *entry = ksv_triangle_at(matrix, i, j);
            columns[j * count + i] = *entry * roots[j];
            columns[i * count + j] = *entry * roots[i];
            *entry = v[i] * alpha[j] + v[j] * alpha[i];
        }
    ksv_symmetric_subtract_outers(matrix, columns, count);
    return sum;
}

double ksv_left_out_error(ksv_scope *scope, const ksv_hypothesis *hypothesis, const double *beta,
                          ksv_kernel_gradient *gradient) {
    const size_t vectors = 4;
    size_t rows = hypothesis->rows.count, size = rows * hypothesis->rows.inputs,
           largest = ksv_ceil_div(rows, hypothesis->blocks);
    double *sums = ksv_alloc(scope, hypothesis->blocks, sizeof *sums),
           *by_ridge = ksv_alloc(scope, hypothesis->blocks, sizeof *by_ridge);
    double *room = ksv_alloc(scope, largest * (largest + vectors), sizeof *room);
    ksv_block block = ksv_block_new(scope);
    memset(gradient->by_inputs, 0, size * sizeof(double));
    for (size_t b = hypothesis->team->rank; b < hypothesis->blocks; b += hypothesis->team->size) {
        ksv_block_place(&block, hypothesis, b);
        sums[b] = ksv_block_factor(&block, hypothesis) ? sum_block(&block, hypothesis, beta, room)
                                                       : INFINITY;
        if (isfinite(sums[b]))
            by_ridge[b] = ksv_block_differentiate(&block, hypothesis, gradient->by_inputs);
    }
    double sum = ksv_sum_over_blocks(hypothesis, sums), factor = -(double)rows / sum;
    ksv_team_gather(hypothesis->team, gradient->by_inputs, size);
    for (size_t i = 0; i < size; i++)
        gradient->by_inputs[i] *= factor;
    gradient->by_ridge = factor * ksv_sum_over_blocks(hypothesis, by_ridge);
    return isfinite(sum) && sum > 0 ? (double)rows / 2 * ksv_log(sum) : INFINITY;
}
