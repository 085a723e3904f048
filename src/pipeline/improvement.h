/* The expected improvement of Jones, Schonlau and Welch on the best target that was learnt. In a
 * batch, each pick is believed to give its prediction. */
#pragma once

#include "pipeline/pipeline.h"
#include "solvers/posterior.h"

/* For these prepared rows. */
ksv_acquisition *ksv_expected_improvement(ksv_scope *scope, const ksv_pipeline *pipeline,
                                          const ksv_samples *rows, bool maximises);
