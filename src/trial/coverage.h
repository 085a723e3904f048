/* How well a model's centres cover the domain, for which the training and test rows stand. With a
 * learner for each output, it is the worst of them. */
#pragma once

#include "trial/metric_type.h"

/* The largest P(x), where P²(x) = κ(x, x) − k(x)ᵀK⁻¹k(x). */
double ksv_max_power(const ksv_run_state *at);
/* The largest distance to the nearest centre. */
double ksv_fill_distance(const ksv_run_state *at);
void ksv_add_power_cost(ksv_cost *cost, const ksv_learner_type *learner, const ksv_shape *shape);
void ksv_add_fill_cost(ksv_cost *cost, const ksv_learner_type *learner, const ksv_shape *shape);
