/* Compares guesses on the judging rows, which neither has seen, by a quick run of the learner. */
#ifndef KSV_JUDGING_H
#define KSV_JUDGING_H

#include "estimator/tuning/guess.h"

typedef struct {
    ksv_scope *scope;
    const ksv_tuning *tuning;
    const ksv_syllabus *syllabus;
} ksv_judge;

/* By how many standard errors those rows prefer the fresh guess; 0 if there are none. */
double ksv_preference(const ksv_judge *judge, ksv_guess *fresh, ksv_guess *old);
/* The lift of the guess's link, with which the predictions of those rows have their mean. */
double ksv_judged_lift(const ksv_judge *judge, ksv_guess *guess);

#endif
