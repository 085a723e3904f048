/* Classes get the logistic or softmax loss. The kernel and the warping stay as least squares chose
 * them. The trend and both regularisations are found anew, with a few hundred centres, by Laplace's
 * approximation of the evidence and the updates of MacKay (1992). */
#pragma once

#include "selection/auto/candidate.h"

/* Sets the candidate's beta, its loss and its value, which compares only with others from here. */
void ksv_fit_logits(ksv_scope *scope, const ksv_tuning *tuning, const ksv_sample *sample,
                    ksv_candidate *candidate);
