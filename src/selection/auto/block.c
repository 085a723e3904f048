#include "selection/auto/block.h"

void ksv_for_own_blocks(ksv_scope *scope, const ksv_hypothesis *hypothesis, ksv_task *task,
                        void *context) {
    double rows = (double)hypothesis->terms.count / (double)hypothesis->blocks,
           width = hypothesis->kernel ? rows : (double)hypothesis->terms.inputs;
    ksv_parallel_for(scope, (ksv_loop){.task = task,
                                       .context = context,
                                       .items = ksv_own_blocks(hypothesis),
                                       .flops = rows * width * width});
}

ksv_block ksv_block_new(ksv_scope *scope) {
    return (ksv_block){.matrix = {.scope = scope}, .slopes = {.scope = scope}};
}

void ksv_block_place(ksv_block *block, const ksv_hypothesis *hypothesis, size_t index) {
    block->first = ksv_block_start(index, hypothesis->blocks, hypothesis->terms.count);
    block->count =
        ksv_block_start(index + 1, hypothesis->blocks, hypothesis->terms.count) - block->first;
    block->matrix.size = 0;
    if (hypothesis->kernel) {
        ksv_triangle_reserve(&block->matrix, ksv_padded(block->count));
        ksv_triangle_reserve(&block->slopes, ksv_padded(block->count));
    }
}

/* Whole panels reach a little above the diagonal, where nothing reads. */
bool ksv_block_factor(ksv_scope *scope, ksv_block *block, const ksv_hypothesis *hypothesis) {
    const ksv_kernel *kernel = hypothesis->kernel;
    ksv_points points = ksv_points_new(scope, &hypothesis->rows, block->first, block->count);
    size_t padded = ksv_padded(block->count);
    block->matrix.size = 0;
    for (size_t j = 0; j < block->count; j++) {
        size_t top = j / KSV_PANEL * KSV_PANEL, length = padded - top;
        double *values = ksv_triangle_at(&block->matrix, top, j),
               *slopes = ksv_triangle_at(&block->slopes, top, j);
        kernel->loops->distances(slopes, ksv_points_at(&points, top, 0), length, points.inputs,
                                 ksv_row(&hypothesis->rows, block->first + j));
        ksv_kernel_apply(kernel, memcpy(values, slopes, length * sizeof *values), length);
        block->slope_factor = ksv_kernel_type_of(kernel)->slopes(kernel, slopes, values, length);
        values[j - top] += hypothesis->ridge * hypothesis->noise[block->first + j];
    }
    ksv_release(points.panels);
    return ksv_cholesky_extend(&block->matrix, block->count);
}

/* With W that matrix, the derivative by row zᵢ is Σⱼ Wᵢⱼ·∂κ/∂r²·2(zᵢ − zⱼ)/σ². */
double ksv_block_differentiate(ksv_scope *scope, ksv_block *block, const ksv_hypothesis *hypothesis,
                               double *by_inputs) {
    size_t count = block->count, inputs = hypothesis->rows.inputs;
    double by_ridge = 0, *ones = ksv_alloc(scope, 2 * count, sizeof *ones), *totals = ones + count;
    for (size_t j = 0; j < count; j++) {
        double *restrict column = ksv_triangle_at(&block->matrix, 0, j);
        const double *restrict slopes = ksv_triangle_at(&block->slopes, 0, j);
        by_ridge += column[j] * hypothesis->noise[block->first + j] / 2;
        column[j] = 0;
        for (size_t i = j + 1; i < count; i++)
            column[i] *= slopes[i];
        ones[j] = 1;
    }
    const double *z = ksv_row(&hypothesis->rows, block->first);
    double *out = by_inputs + block->first * inputs,
           factor = block->slope_factor / hypothesis->kernel->sigma / hypothesis->kernel->sigma;
    ksv_symmetric_times(&block->matrix, ones, totals);
    ksv_symmetric_times_rows(&block->matrix, z, inputs, out);
    for (size_t i = 0; i < count; i++)
        for (size_t k = i * inputs; k < (i + 1) * inputs; k++)
            out[k] = factor * (out[k] - totals[i] * z[k]);
    ksv_release(ones);
    return by_ridge;
}

double ksv_sum_over_blocks(const ksv_hypothesis *hypothesis, double *values) {
    ksv_team_gather(hypothesis->team, values, hypothesis->blocks);
    double sum = 0;
    for (size_t b = 0; b < hypothesis->blocks; b++)
        sum += values[b];
    return sum;
}
