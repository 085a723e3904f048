/* A stream learner's regret after t rows: Σ (yₛ − ŷₛ)² − Σ (yₛ − f(xₛ))², where f minimises
 * Σ (yₛ − f(xₛ))² + λ‖f‖² over the learner's own space. That is the span of its features, or else
 * its kernel's native space. No function there with a norm of at most ‖f‖ has a smaller loss. */
#pragma once

#include "trial/metric_type.h"

double ksv_regret(const ksv_run_state *at);
void ksv_add_regret_cost(ksv_cost *cost, const ksv_learner_type *learner, const ksv_shape *shape);
