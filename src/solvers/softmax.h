/* The logistic and softmax losses. Two classes have one logit, and more have one each. A class's
 * value or target is 2p − 1, as for least squares. */
#pragma once

#include "base/deadline.h"
#include "base/samples.h"
#include "numeric/cholesky.h"

/* Σ exp(logit) = total·exp(shift) */
typedef struct {
    double shift, total;
} ksv_exponentials;

/* shares = exp(logits)/Σ exp(logit). The two may be one array. */
ksv_exponentials ksv_share_out(const double *logits, size_t count, double *shares);
/* From one row's logits to its values, in place. */
void ksv_softmax(double *logits, size_t outputs);
/* The way back, up to a constant. */
void ksv_logits_of(double *values, size_t outputs);
/* Σ weight·loss, from such values. */
double ksv_log_loss(const ksv_samples *rows, const double *values);
/* Returns Σ weight·loss over these rows, whose logits are their trend plus Φa, and sets its
 * gradient by a. Φ is stored column by column, and a output by output. `curvatures`, unless it is
 * NULL, gets each row's weight times the mean of the loss's second derivatives. */
double ksv_softmax_loss(ksv_scope *scope, const ksv_samples *rows, const double *features,
                        size_t step, size_t columns, const double *a, double *gradient,
                        double *curvatures);

/* Minimises a loss plus ½·Σ precision·c² by L-BFGS. */
typedef struct {
    /* Sets the gradient by c. Both are laid out output by output. */
    double (*loss)(ksv_scope *scope, void *context, const double *c, double *gradient);
    void *context;
    size_t outputs;
    const double *precisions;   /* for each column */
    const ksv_triangle *factor; /* of about one output's Hessian, over `curvature` */
    double curvature;
    size_t most_evaluations;
    ksv_deadline deadline;
} ksv_penalised;

/* From c, and in place. Returns the least value. */
double ksv_minimise_penalised(ksv_scope *scope, const ksv_penalised *task, double *c);

/* Where every row is a centre: minimises Σ weight·loss(trend + Kα) + ½·curvature·ridge·αᵀKα.
 * `factor` is that of K + ridge/weight. Leaves the *working targets* (K + ridge/weight)α, to which
 * least squares fits that α, in `out`, output by output and ksv_padded(count) apart. */
void ksv_working_targets(ksv_scope *scope, const ksv_samples *rows, const ksv_triangle *factor,
                         double ridge, double curvature, double *out);
