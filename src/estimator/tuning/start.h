/* Starts an estimator whose learner chooses its own settings. */
#ifndef KSV_TUNING_START_H
#define KSV_TUNING_START_H

#include "estimator/estimator.h"

/* As ksv_estimator_start. */
void ksv_start_with_choice(ksv_estimator *estimator, ksv_scope *scope, ksv_samples *train,
                           const ksv_start *how);

#endif
