/* A learner of several outputs that holds an ordinary one, a member, for each. */
#ifndef KSV_MEMBERS_H
#define KSV_MEMBERS_H

#include "learners/learner.h"

/* For a learner whose model is empty. */
void ksv_members_start(ksv_learner *learner);
void ksv_members_learn(ksv_learner *learner, const ksv_samples *block, double *predictions);
void ksv_members_step(ksv_learner *learner);
/* Sets its outcome and counts from theirs. */
void ksv_members_sum_up(ksv_learner *learner);

#endif
