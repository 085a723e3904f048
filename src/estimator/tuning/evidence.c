/* With D = LLᵀ in each block, and S = L⁻¹[T y], factor ΣSᵀS + precisions = RRᵀ. The square of R's
 * last entry is yᵀC⁻¹y. With E = L⁻ᵀSR⁻ᵀ, its last column times √N, a block of W is D⁻¹ − EEᵀ. */
#include "estimator/tuning/evidence.h"

#include "numeric/blas.h"
#include "numeric/elementary.h"

struct ksv_evidence {
    ksv_scope *scope;
    const ksv_hypothesis *hypothesis;
    size_t width;      /* of S */
    ksv_block *blocks; /* this member's own are in use */
    double *solved;    /* for each block S and then E, column by column */
    double *products;  /* for each block SᵀS */
    double *parts;     /* a number for each block */
    ksv_triangle joint;
};

ksv_evidence *ksv_evidence_new(ksv_scope *scope, const ksv_hypothesis *hypothesis) {
    size_t width = hypothesis->terms.inputs + 1, blocks = hypothesis->blocks;
    ksv_evidence *self = ksv_alloc(scope, 1, sizeof *self);
    *self =
        (ksv_evidence){.scope = scope,
                       .hypothesis = hypothesis,
                       .width = width,
                       .blocks = ksv_alloc(scope, blocks, sizeof(ksv_block)),
                       .solved = ksv_alloc(scope, hypothesis->terms.count, width * sizeof(double)),
                       .products = ksv_alloc(scope, blocks, width * width * sizeof(double)),
                       .parts = ksv_alloc(scope, blocks, sizeof(double)),
                       .joint = {.scope = scope}};
    ksv_triangle_reserve(&self->joint, width);
    for (size_t b = 0; b < blocks; b++) {
        self->blocks[b] = ksv_block_new(scope);
        ksv_block_place(&self->blocks[b], hypothesis, b);
    }
    return self;
}

/* Forms SᵀS, and returns log|D|. */
static double sum_block(const ksv_evidence *self, size_t index) {
    const ksv_hypothesis *hypothesis = self->hypothesis;
    const ksv_samples *terms = &hypothesis->terms;
    ksv_block *block = &self->blocks[index];
    size_t width = self->width;
    double log_determinant = 0, *solved = self->solved + block->first * width;
    for (size_t i = 0, row = block->first; i < block->count; i++, row++) {
        double weight = hypothesis->kernel ? 1 : 1 / sqrt(hypothesis->noise[row]);
        for (size_t k = 0; k < width; k++)
            solved[k * block->count + i] =
                weight * (k < terms->inputs ? ksv_row(terms, row)[k] : terms->y[row]);
        log_determinant -= weight == 1 ? 0 : 2 * ksv_log(weight);
    }
    if (hypothesis->kernel && !ksv_block_factor(block, hypothesis))
        return INFINITY;
    if (hypothesis->kernel) {
        ksv_cholesky_forward_columns(&block->matrix, solved, width);
        log_determinant = ksv_cholesky_log_determinant(&block->matrix);
    }
    ksv_matrix_product(self->scope, self->products + index * width * width, width, width, width,
                       block->count,
                       (ksv_operand){.values = solved, .step = block->count, .is_transposed = true},
                       (ksv_operand){.values = solved, .step = block->count});
    return log_determinant;
}

/* A perfect fit is held off singularity. */
static bool factor_joint(ksv_evidence *self, const double *precisions) {
    const double rounding = 1e-14, least = 1e-280;
    size_t width = self->width, blocks = self->hypothesis->blocks;
    ksv_team_gather(self->hypothesis->team, self->products, blocks * width * width);
    for (size_t k = 0; k < width; k++) {
        double *column = memset(ksv_triangle_at(&self->joint, 0, k), 0, width * sizeof *column);
        for (size_t b = 0; b < blocks; b++)
            for (size_t i = k; i < width; i++)
                column[i] += self->products[(b * width + k) * width + i];
        column[k] += (k + 1 < width ? precisions[k] : 0) + rounding * column[k] + least;
    }
    self->joint.size = 0;
    return ksv_cholesky_extend(&self->joint, width);
}

static void differentiate_kernel(ksv_evidence *self, double freedom,
                                 ksv_kernel_gradient *gradient) {
    const ksv_hypothesis *hypothesis = self->hypothesis;
    size_t size = hypothesis->rows.count * hypothesis->rows.inputs;
    memset(gradient->by_inputs, 0, size * sizeof(double));
    memset(self->parts, 0, hypothesis->blocks * sizeof(double));
    for (size_t b = hypothesis->team->rank; b < hypothesis->blocks; b += hypothesis->team->size) {
        ksv_block *block = &self->blocks[b];
        double *solved = self->solved + block->first * self->width;
        ksv_cholesky_forward_rows(&self->joint, solved, block->count, block->count);
        for (size_t i = 0; i < block->count; i++)
            solved[(self->width - 1) * block->count + i] *= sqrt(freedom);
        ksv_cholesky_backward_columns(&block->matrix, solved, self->width);
        ksv_cholesky_invert(&block->matrix);
        ksv_symmetric_subtract_outers(&block->matrix, solved, self->width);
        self->parts[b] = ksv_block_differentiate(block, hypothesis, gradient->by_inputs);
    }
    ksv_team_gather(hypothesis->team, gradient->by_inputs, size);
    gradient->by_ridge = ksv_sum_over_blocks(hypothesis, self->parts);
}

/* With M = TᵀD⁻¹T + precisions and q = yᵀC⁻¹y, the inverse of RRᵀ holds M⁻¹ + ββᵀ/q and −β/q. */
static void differentiate_trend(ksv_evidence *self, double square, double freedom,
                                const ksv_trend *trend) {
    ksv_cholesky_invert(&self->joint);
    for (size_t k = 0; k + 1 < self->width; k++) {
        double beta = trend->beta[k] = -square * *ksv_triangle_at(&self->joint, self->width - 1, k);
        double spread = *ksv_triangle_at(&self->joint, k, k) + (freedom - 1) * beta * beta / square;
        trend->by_log_variances[k] =
            trend->precisions[k] > 0 ? (1 - trend->precisions[k] * spread) / 2 : 0;
    }
}

double ksv_evidence_of(ksv_evidence *self, const ksv_trend *trend, ksv_kernel_gradient *gradient) {
    const ksv_hypothesis *hypothesis = self->hypothesis;
    size_t last = self->width - 1;
    memset(self->products, 0, hypothesis->blocks * self->width * self->width * sizeof(double));
    memset(self->parts, 0, hypothesis->blocks * sizeof(double));
    for (size_t b = hypothesis->team->rank; b < hypothesis->blocks; b += hypothesis->team->size)
        self->parts[b] = sum_block(self, b);
    double log_determinant = ksv_sum_over_blocks(hypothesis, self->parts),
           freedom = (double)hypothesis->terms.count;
    if (!isfinite(log_determinant) || !factor_joint(self, trend->precisions))
        return INFINITY;
    for (size_t k = 0; k < last; k++) {
        freedom -= trend->precisions[k] == 0 && freedom > 0;
        log_determinant -= trend->precisions[k] > 0 ? ksv_log(trend->precisions[k]) : 0;
    }
    double root = *ksv_triangle_at(&self->joint, last, last);
    log_determinant += ksv_cholesky_log_determinant(&self->joint) - 2 * ksv_log(root);
    if (hypothesis->kernel && gradient)
        differentiate_kernel(self, freedom, gradient);
    differentiate_trend(self, root * root, freedom, trend);
    return freedom * ksv_log(root) + log_determinant / 2;
}
