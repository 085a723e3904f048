#include "solvers/softmax.h"

#include "numeric/blas.h"
#include "numeric/elementary.h"
#include "numeric/minimise.h"

enum { LATE_EVALUATIONS = 10 }; /* since it may start from no model at all */

/* Leaves the probabilities, and returns the logarithm of the sum of exponentials. */
static double normalise(double *logits, size_t outputs) {
    double greatest = outputs == 1 ? 0 : -INFINITY;
    for (size_t k = 0; k < outputs; k++)
        greatest = fmax(greatest, logits[k]);
    double total = outputs == 1 ? ksv_exp(-greatest) : 0;
    for (size_t k = 0; k < outputs; k++)
        total += logits[k] = ksv_exp(logits[k] - greatest);
    for (size_t k = 0; k < outputs; k++)
        logits[k] /= total;
    return greatest + ksv_log(total);
}

void ksv_softmax(double *logits, size_t outputs) {
    normalise(logits, outputs);
    for (size_t k = 0; k < outputs; k++)
        logits[k] = 2 * logits[k] - 1;
}

double ksv_softmax_loss(ksv_scope *scope, const ksv_samples *rows, const double *features,
                        size_t step, size_t columns, const double *a, double *gradient,
                        double *curvatures) {
    size_t outputs = ksv_outputs(rows), count = rows->count;
    double loss = 0, *slopes = ksv_alloc(scope, count + 1, outputs * sizeof *slopes),
           *p = slopes + count * outputs;
    ksv_operand phi = {.values = features, .step = step};
    ksv_times_columns(scope, slopes, count, outputs, columns, phi, a);
    for (size_t i = 0; i < count; i++) {
        const double *y = ksv_targets(rows, i), weight = ksv_weight_of(rows, i);
        double own = 0, variances = 0;
        for (size_t k = 0; k < outputs; k++) {
            p[k] = slopes[k * count + i] + ksv_trend_of(rows, i, k);
            own -= (1 + y[k]) / 2 * p[k];
        }
        loss += weight * (own + normalise(p, outputs));
        for (size_t k = 0; k < outputs; k++) {
            slopes[k * count + i] = weight * (p[k] - (1 + y[k]) / 2);
            variances += p[k] * (1 - p[k]);
        }
        if (curvatures)
            curvatures[i] = weight * variances / (double)ksv_max(1, outputs - 1);
    }
    phi.is_transposed = true;
    ksv_times_columns(scope, gradient, columns, outputs, count, phi, slopes);
    ksv_release(slopes);
    return loss;
}

/* It moves θ, with c = start + R⁻ᵀθ/√curvature, in which the Hessian is about the identity. */
typedef struct {
    const ksv_penalised *task;
    const double *start;
    double *c;
} descent;

static void move(const descent *self, const double *theta) {
    const ksv_penalised *task = self->task;
    size_t columns = task->factor->size;
    memcpy(self->c, theta, columns * task->outputs * sizeof *theta);
    for (size_t k = 0; k < task->outputs; k++)
        ksv_cholesky_backward(task->factor, self->c + k * columns);
    for (size_t i = 0; i < columns * task->outputs; i++)
        self->c[i] = self->start[i] + self->c[i] / sqrt(task->curvature);
}

static double evaluate(ksv_scope *scope, void *context, const double *theta, double *gradient) {
    const descent *self = context;
    const ksv_penalised *task = self->task;
    size_t columns = task->factor->size;
    move(self, theta);
    double value = task->loss(scope, task->context, self->c, gradient);
    for (size_t i = 0; i < columns * task->outputs; i++) {
        double pull = task->precisions[i % columns] * self->c[i];
        value += pull * self->c[i] / 2;
        gradient[i] = (gradient[i] + pull) / sqrt(task->curvature);
    }
    for (size_t k = 0; k < task->outputs; k++)
        ksv_cholesky_forward(task->factor, gradient + k * columns);
    return value;
}

double ksv_minimise_penalised(ksv_scope *parent, const ksv_penalised *task, double *c) {
    const double tolerance = 0.01;
    ksv_scope *scope = ksv_scope_child(parent);
    size_t size = task->factor->size * task->outputs;
    descent self = {task, ksv_duplicate(scope, c, size, sizeof *c), c};
    double *theta = ksv_alloc(scope, size, sizeof *theta),
           value = ksv_minimise(scope,
                                &(ksv_minimisation){.evaluate = evaluate,
                                                    .context = &self,
                                                    .count = size,
                                                    .most_evaluations = task->most_evaluations,
                                                    .tolerance = tolerance,
                                                    .deadline = task->deadline,
                                                    .late_evaluations = LATE_EVALUATIONS},
                                theta);
    move(&self, theta);
    ksv_scope_free(scope);
    return value;
}
