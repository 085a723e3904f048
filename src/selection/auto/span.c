#include "selection/auto/span.h"

#include "numeric/blas.h"

ksv_term_span ksv_term_span_new(ksv_scope *scope, const ksv_samples *terms,
                                const ksv_trend *trend) {
    size_t rows = terms->count, count = terms->inputs, width = rows;
    for (size_t k = 0; k < count; k++)
        width += trend->precisions[k] == 0;
    ksv_term_span self = {
        .terms = *terms,
        .trend = {.precisions = ksv_alloc(scope, width, sizeof(double)),
                  .beta = ksv_alloc(scope, width, ksv_outputs(terms) * sizeof(double)),
                  .by_log_variances = ksv_alloc(scope, width, sizeof(double)),
                  .errors = trend->errors},
        .former_count = count,
        .basis = ksv_alloc(scope, rows, count * sizeof(double))};
    self.terms.inputs = width;
    self.terms.x = ksv_alloc(scope, rows, width * sizeof(double));
    for (size_t k = 0, flat = rows; k < count; flat += trend->precisions[k++] == 0) {
        double root = sqrt(trend->precisions[k]);
        for (size_t i = 0; i < rows; i++)
            if (root == 0)
                ksv_row(&self.terms, i)[flat] = ksv_row(terms, i)[k];
            else
                self.basis[i * count + k] = ksv_row(terms, i)[k] / root;
    }
    ksv_orthogonalise(scope, self.basis, count, rows, self.terms.x, width);
    for (size_t i = 0; i < rows; i++)
        self.trend.precisions[i] = 1;
    return self;
}

/* β is Λ^(−½)Q times that of the span. Outside the span it keeps its prior, so with q a row of Q
 * and M the moments, the derivative by a log variance is ½qᵀ(I − M)q. */
void ksv_leave_span(ksv_scope *scope, const ksv_term_span *self, ksv_triangle moments,
                    const ksv_trend *trend) {
    size_t rows = self->terms.count, count = self->former_count,
           outputs = ksv_outputs(&self->terms), width = self->terms.inputs;
    double *product = ksv_alloc(scope, rows, count * sizeof *product);
    moments.size = rows;
    ksv_symmetric_times_rows(&moments, self->basis, count, product);
    ksv_matrix_product(scope, trend->beta, count, count, outputs, rows,
                       (ksv_operand){.values = self->basis, .step = count},
                       (ksv_operand){.values = self->trend.beta, .step = width});
    for (size_t k = 0, flat = rows; k < count; flat += trend->precisions[k++] == 0) {
        double root = sqrt(trend->precisions[k]), slope = 0;
        for (size_t i = k; i < rows * count && root != 0; i += count)
            slope += self->basis[i] * (self->basis[i] - product[i]);
        trend->by_log_variances[k] = slope / 2;
        for (size_t output = 0; output < outputs; output++) {
            double *beta = trend->beta + output * count + k;
            *beta = root == 0 ? self->trend.beta[output * width + flat] : *beta / root;
        }
    }
}
