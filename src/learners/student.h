/* What Schaback and Werner's relaxed learners share: an active-set solver as their state. */
#ifndef KSV_STUDENT_H
#define KSV_STUDENT_H

#include "learners/learner.h"
#include "solvers/active.h"

extern const ksv_param ksv_epsilon_param, ksv_delta_param, ksv_forget_param;

void ksv_student_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape);
/* These take a learner whose state begins with a ksv_active. */
void ksv_student_start(ksv_learner *learner);
bool ksv_student_is_wrong(const ksv_learner *learner, double residual);
/* Learns by a blunder: stores the row, solves, and forgets if the settings say so. */
void ksv_student_correct(ksv_learner *learner, const ksv_samples *samples, size_t row,
                         size_t origin);
void ksv_student_settle(ksv_learner *learner);

#endif
