/* The one training loop. */
#pragma once

#include "learners/learner.h"

/* Takes `steps` more steps, unless the run gets an outcome or the observer's deadline comes first,
 * and leaves the model finalised unless it has failed. A stream learner takes one of the prepared
 * `rows` at each; a batch learner has its own. `observer` may be NULL. */
void ksv_train(ksv_learner *learner, const ksv_samples *rows, size_t steps,
               const ksv_observer *observer);
