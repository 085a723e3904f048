/* `tune`: chooses any learner's settings by their validation error. */
#ifndef KSV_TUNER_H
#define KSV_TUNER_H

#include "estimator/estimator.h"

/* The part of a tuned run's progress that is the search. */
#define KSV_SEARCH_SHARE 0.95

/* Replaces the estimator's tuned settings by the best that it finds on the scaled rows. */
void ksv_estimator_tune(ksv_estimator *estimator, const ksv_samples *train, const ksv_start *how);
/* Adds the work of that to the cost of a run. */
void ksv_add_search_cost(ksv_cost *cost, const ksv_settings *settings, const ksv_shape *shape);

#endif
