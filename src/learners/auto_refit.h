/* The coefficients of the centres that `auto` has picked so far, and what they predict. */
#pragma once

#include "learners/auto_options.h"
#include "learners/learner.h"
#include "solvers/least_squares.h"

enum { KSV_TRAINING, KSV_VALIDATION, KSV_TEST, KSV_PARTS };

typedef struct {
    ksv_auto_options options;
    ksv_samples basis_rows; /* the rows of the basis, less their trend */
    size_t *origins, ends[KSV_PARTS];
    size_t outer;   /* training rows beyond the basis */
    size_t part;    /* the last that may be picked from */
    size_t centres; /* that it aims at */
    size_t size;    /* of all the coefficients */
    ksv_newton *newton;
    ksv_least_squares *squares; /* NULL if it never refits */
    double ridge, refit_ridge, tolerance;
    bool chooses_refit, is_offer_whole, is_in_outer_rows, has_outer_rows;
    size_t next_review; /* 0 if the number of centres is not to be chosen */
    double reviewed_errors[2];
    ksv_deadline last_pick_time;
    double *coefficients;
    double *start; /* the coefficients of the latest held-out predictions, from which a logistic
                      refit starts */
} ksv_auto_solver;

static inline bool ksv_has_logits(const ksv_auto_solver *self) {
    return self->options.loss->curvature > 0;
}

/* Of a part that is still held out. Returns the place of its values among the options'. Predictions
 * that are not final only compare with each other, so they get no bias correction. */
const double *ksv_auto_predict_part(ksv_learner *learner, size_t part, bool is_final);
/* The squared error, or the log loss. */
double ksv_auto_validation_error(ksv_learner *learner);
void ksv_auto_finalise(ksv_learner *learner);
