/* Classes get the logistic or softmax loss. The kernel and the warping stay as least squares chose
 * them. The trend and both regularisations are found anew, with a few hundred centres, by Laplace's
 * approximation of the evidence and the updates of MacKay (1992). */
#pragma once

#include "selection/auto/candidate.h"

/* Sets the candidate's beta, its loss and its value, which compares only with others from here. */
void ksv_fit_logits(ksv_scope *scope, const ksv_tuning *tuning, const ksv_sample *sample,
                    double dispersion, ksv_candidate *candidate);
/* Copies tell less than their weight says. So the weights are divided by the variance of the
 * points' scores over that which independent rows would give, as in a quasi-likelihood. `values`
 * are leave-one-out predictions of the points' mean targets. */
double ksv_dispersion_of(const ksv_samples *rows, const double *values);
