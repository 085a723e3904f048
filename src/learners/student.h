/* What Schaback and Werner's relaxed learners share: an active-set solver as their state. */
#pragma once

#include "learners/learner.h"
#include "solvers/active.h"

typedef struct {
    ksv_active solver; /* first, so that the state is one */
    bool forgets;
} ksv_student;

extern const ksv_param ksv_epsilon_param, ksv_delta_param, ksv_forget_param;

void ksv_student_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape);
/* These two take a learner whose state begins with a ksv_student. */
void ksv_student_start(ksv_learner *learner);
/* Learns by a blunder: stores the row, solves, and forgets if it is to. */
void ksv_student_correct(ksv_learner *learner, const ksv_samples *samples, size_t row,
                         size_t origin);
/* For these, a ksv_active is enough. */
bool ksv_student_is_wrong(const ksv_learner *learner, double residual);
void ksv_student_finalise(ksv_learner *learner);
