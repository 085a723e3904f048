/* Training and predicting without scoring: for saved models and for the C library. Rows come scaled
 * but not normalised. */
#ifndef KSV_TEACH_H
#define KSV_TEACH_H

#include "learners/learner.h"

/* A learner on its own, with a team of one. A pool learner will train on `rows`, which must
 * outlive it; a stream learner only chooses sigma from them. */
ksv_learner *ksv_learner_alone(ksv_scope *scope, const ksv_settings *settings,
                               const ksv_samples *rows, ksv_seed seed, const ksv_team *watcher);
/* Both leave the model settled, unless the run has failed. */
void ksv_teach_pool(ksv_learner *learner);
/* `predictions`, if not NULL, gets each row's normalised value before it was learnt. */
void ksv_teach_stream(ksv_learner *learner, const ksv_samples *rows, double *predictions);
/* Fails if the run has diverged or is infeasible. `lines`, if not NULL, names the training rows. */
void ksv_require_model(ksv_scope *scope, const ksv_learner *learner, const size_t *lines);

/* Fails if a stream learner has had to stop. Its model still predicts. */
void ksv_require_all_learnt(ksv_scope *scope, const ksv_learner *learner);

/* A stream learner does not take in a row that contradicts a stored one, so it can go on. */
void ksv_pass_over_conflict(ksv_learner *learner);

#endif
