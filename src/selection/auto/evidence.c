/* With D = LLᵀ in each block, and S = L⁻¹[T y], factor the terms' part of ΣSᵀS + precisions as RRᵀ.
 * Go on to the outputs' rows of R, which leaves q = yᵀC⁻¹y, and put √(q/N) on the rest of its
 * diagonal. With E = L⁻ᵀSR⁻ᵀ, a block of W is then D⁻¹ − EEᵀ. */
#include "selection/auto/evidence.h"

#include "numeric/blas.h"
#include "numeric/elementary.h"
#include "numeric/inverse.h"
#include "selection/auto/span.h"

struct ksv_evidence {
    ksv_scope *scope;
    const ksv_hypothesis *hypothesis;
    size_t width;               /* of S */
    ksv_block *blocks;          /* this rank's own are in use */
    double *solved;             /* for each block S and then E, column by column */
    double *products;           /* for each block SᵀS */
    double *parts;              /* a number for each block */
    double *by_inputs, *errors; /* that are being found */
    ksv_triangle joint;
};

static ksv_evidence *with_room(ksv_scope *scope, const ksv_hypothesis *hypothesis) {
    size_t width = hypothesis->terms.inputs + ksv_outputs(&hypothesis->terms),
           blocks = hypothesis->blocks;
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
    for (size_t own = 0; own < ksv_own_blocks(hypothesis); own++) {
        size_t b = ksv_own_block(hypothesis, own);
        self->blocks[b] = ksv_block_new(scope);
        ksv_block_place(&self->blocks[b], hypothesis, b);
    }
    return self;
}

/* From twice as many terms as rows, their span is the quicker way. */
static bool is_wide(const ksv_hypothesis *hypothesis) {
    return hypothesis->terms.inputs > 2 * hypothesis->terms.count;
}

ksv_evidence *ksv_evidence_new(ksv_scope *scope, const ksv_hypothesis *hypothesis) {
    const ksv_evidence bare = {.scope = scope, .hypothesis = hypothesis};
    return is_wide(hypothesis) ? ksv_duplicate(scope, &bare, 1, sizeof bare)
                               : with_room(scope, hypothesis);
}

/* Forms SᵀS, and returns log|D|. */
static double sum_block(ksv_scope *scope, const ksv_evidence *self, size_t index) {
    const ksv_hypothesis *hypothesis = self->hypothesis;
    const ksv_samples *terms = &hypothesis->terms;
    ksv_block *block = &self->blocks[index];
    size_t width = self->width;
    double log_determinant = 0, *solved = self->solved + block->first * width;
    for (size_t i = 0, row = block->first; i < block->count; i++, row++) {
        double weight = hypothesis->kernel ? 1 : 1 / sqrt(hypothesis->noise[row]);
        for (size_t k = 0; k < width; k++)
            solved[k * block->count + i] =
                weight * (k < terms->inputs ? ksv_row(terms, row)[k]
                                            : ksv_targets(terms, row)[k - terms->inputs]);
        log_determinant -= weight == 1 ? 0 : 2 * ksv_log(weight);
    }
    if (hypothesis->kernel && !ksv_block_factor(scope, block, hypothesis))
        return INFINITY;
    if (hypothesis->kernel) {
        ksv_cholesky_forward_columns(&block->matrix, solved, width, block->count);
        log_determinant = ksv_cholesky_log_determinant(&block->matrix);
    }
    ksv_matrix_product(scope, self->products + index * width * width, width, width, width,
                       block->count,
                       (ksv_operand){.values = solved, .step = block->count, .is_transposed = true},
                       (ksv_operand){.values = solved, .step = block->count});
    return log_determinant;
}

static void sum_blocks(ksv_scope *scope, void *context, size_t first, size_t end) {
    const ksv_evidence *self = context;
    for (size_t own = first; own < end; own++) {
        size_t b = ksv_own_block(self->hypothesis, own);
        self->parts[b] = sum_block(scope, self, b);
    }
}

/* Returns q, or infinity. A perfect fit is held off singularity. */
static double factor_joint(ksv_evidence *self, const double *precisions) {
    const double rounding = 1e-14, least = 1e-280;
    size_t width = self->width, terms = self->hypothesis->terms.inputs,
           blocks = self->hypothesis->blocks;
    ksv_triangle *joint = &self->joint;
    ksv_team_gather(self->hypothesis->team, self->products, blocks * width * width);
    double square = 0;
    for (size_t k = 0; k < width; k++) {
        double *column = memset(ksv_triangle_at(joint, 0, k), 0, width * sizeof *column);
        for (size_t b = 0; b < blocks; b++)
            for (size_t i = k; i < (k < terms ? width : k + 1); i++)
                column[i] += self->products[(b * width + k) * width + i];
        column[k] += (k < terms ? precisions[k] : 0) + rounding * column[k] + least;
        square += k < terms ? 0 : column[k];
    }
    joint->size = 0;
    if (!ksv_cholesky_extend(joint, terms))
        return INFINITY;
    ksv_cholesky_forward_rows(joint, ksv_triangle_at(joint, terms, 0), width - terms, joint->step);
    for (size_t k = 0; k < terms; k++)
        square -= ksv_dot(ksv_triangle_at(joint, terms, k), ksv_triangle_at(joint, terms, k),
                          width - terms);
    return square > 0 ? square : INFINITY;
}

static void differentiate_blocks(ksv_scope *scope, void *context, size_t first, size_t end) {
    const ksv_evidence *self = context;
    for (size_t own = first; own < end; own++) {
        size_t b = ksv_own_block(self->hypothesis, own);
        ksv_block *block = &self->blocks[b];
        double *solved = self->solved + block->first * self->width;
        ksv_cholesky_forward_rows(&self->joint, solved, block->count, block->count);
        ksv_cholesky_backward_columns(&block->matrix, solved, self->width, block->count);
        ksv_invert_by_panels(scope, self->hypothesis->kernel->loops, &block->matrix);
        ksv_symmetric_subtract_outers(&block->matrix, solved, self->width);
        self->parts[b] = ksv_block_differentiate(scope, block, self->hypothesis, self->by_inputs);
    }
}

static void differentiate_kernel(ksv_evidence *self, ksv_kernel_gradient *gradient) {
    const ksv_hypothesis *hypothesis = self->hypothesis;
    size_t size = hypothesis->rows.count * hypothesis->rows.inputs;
    self->by_inputs = memset(gradient->by_inputs, 0, size * sizeof(double));
    memset(self->parts, 0, hypothesis->blocks * sizeof(double));
    ksv_for_own_blocks(self->scope, hypothesis, differentiate_blocks, self);
    ksv_team_gather(hypothesis->team, gradient->by_inputs, size);
    gradient->by_ridge = ksv_sum_over_blocks(hypothesis, self->parts);
}

/* E's columns for the outputs are α over the deviation. */
static void leave_out_in_blocks(ksv_scope *scope, void *context, size_t first, size_t end) {
    const ksv_evidence *self = context;
    const ksv_hypothesis *hypothesis = self->hypothesis;
    size_t terms = hypothesis->terms.inputs, outputs = self->width - terms;
    for (size_t own = first; own < end; own++) {
        ksv_block *block = &self->blocks[ksv_own_block(hypothesis, own)];
        double *solved = self->solved + block->first * self->width;
        ksv_cholesky_forward_rows(&self->joint, solved, block->count, block->count);
        if (hypothesis->kernel) {
            ksv_cholesky_backward_columns(&block->matrix, solved, self->width, block->count);
            ksv_invert_by_panels(scope, hypothesis->kernel->loops, &block->matrix);
        }
        for (size_t i = 0, row = block->first; i < block->count; i++, row++) {
            double diagonal = hypothesis->kernel ? *ksv_triangle_at(&block->matrix, i, i) : 1,
                   unit = hypothesis->kernel ? 1 : sqrt(hypothesis->noise[row]);
            for (size_t k = 0; k < terms; k++)
                diagonal -= solved[k * block->count + i] * solved[k * block->count + i];
            for (size_t k = terms; k < self->width; k++)
                self->errors[row * outputs + k - terms] = unit * solved[k * block->count + i] *
                                                          *ksv_triangle_at(&self->joint, k, k) /
                                                          diagonal;
        }
    }
}

static void leave_out(ksv_evidence *self, double *errors) {
    size_t size = self->hypothesis->terms.count * ksv_outputs(&self->hypothesis->terms);
    self->errors = memset(errors, 0, size * sizeof *errors);
    ksv_for_own_blocks(self->scope, self->hypothesis, leave_out_in_blocks, self);
    ksv_team_gather(self->hypothesis->team, errors, size);
}

/* With M = TᵀD⁻¹T + precisions, the inverse of RRᵀ holds M⁻¹ + (N/q)·Σββᵀ and −(N/q)·β. */
static void differentiate_trend(ksv_evidence *self, double variance, const ksv_trend *trend) {
    size_t terms = self->hypothesis->terms.inputs;
    ksv_cholesky_invert(&self->joint);
    for (size_t k = 0; k < terms; k++) {
        for (size_t output = 0; terms + output < self->width; output++)
            trend->beta[output * terms + k] =
                -variance * *ksv_triangle_at(&self->joint, terms + output, k);
        trend->by_log_variances[k] =
            trend->precisions[k] > 0
                ? (1 - trend->precisions[k] * *ksv_triangle_at(&self->joint, k, k)) / 2
                : 0;
    }
}

static double weigh(ksv_evidence *self, const ksv_trend *trend, ksv_kernel_gradient *gradient) {
    const ksv_hypothesis *hypothesis = self->hypothesis;
    memset(self->products, 0, hypothesis->blocks * self->width * self->width * sizeof(double));
    memset(self->parts, 0, hypothesis->blocks * sizeof(double));
    ksv_for_own_blocks(self->scope, hypothesis, sum_blocks, self);
    double log_determinant = ksv_sum_over_blocks(hypothesis, self->parts),
           freedom = (double)hypothesis->terms.count;
    double square = isfinite(log_determinant) ? factor_joint(self, trend->precisions) : INFINITY;
    if (isinf(square))
        return INFINITY;
    log_determinant += ksv_cholesky_log_determinant(&self->joint);
    for (size_t k = 0; k < hypothesis->terms.inputs; k++) {
        freedom -= trend->precisions[k] == 0 && freedom > 1;
        log_determinant -= trend->precisions[k] > 0 ? ksv_log(trend->precisions[k]) : 0;
    }
    for (; self->joint.size < self->width; self->joint.size++)
        *ksv_triangle_at(&self->joint, self->joint.size, self->joint.size) = sqrt(square / freedom);
    if (hypothesis->kernel && gradient)
        differentiate_kernel(self, gradient);
    if (trend->errors)
        leave_out(self, trend->errors);
    differentiate_trend(self, square / freedom, trend);
    return (freedom * ksv_log(square) + log_determinant) / 2;
}

double ksv_evidence_of(ksv_evidence *self, const ksv_trend *trend, ksv_kernel_gradient *gradient) {
    if (!is_wide(self->hypothesis))
        return weigh(self, trend, gradient);
    ksv_scope *scope = ksv_scope_child(self->scope);
    ksv_hypothesis narrow = *self->hypothesis;
    ksv_term_span span = ksv_term_span_new(scope, &narrow.terms, trend);
    narrow.terms = span.terms;
    ksv_evidence *within = with_room(scope, &narrow);
    double value = weigh(within, &span.trend, gradient);
    if (isfinite(value))
        ksv_leave_span(scope, &span, within->joint, trend);
    ksv_scope_free(scope);
    return value;
}
