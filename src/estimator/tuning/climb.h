/* The moves of the search: each starts or changes a guess, and refines it within a budget. */
#ifndef KSV_CLIMB_H
#define KSV_CLIMB_H

#include "estimator/tuning/guess.h"

typedef struct {
    ksv_scope *scope;
    ksv_tuning tuning;      /* whose done_before moves on */
    ksv_sample full, scout; /* the second is the first rows of the first */
    const ksv_warp *plain,
        *softened;    /* both NULL with a given sigma; the second also if no input is skewed */
    double work_left; /* as expected */
} ksv_climb;

/* On the syllabus's learning rows. */
ksv_climb ksv_climb_new(ksv_scope *scope, const ksv_tuning *tuning, const ksv_syllabus *syllabus);
/* The most rows that a sample is to have for this form. */
size_t ksv_sample_limit(const ksv_tuning *tuning, ksv_form form);
bool ksv_is_late(const ksv_climb *climb);

/* At the usual starting point, with the given kernel or else this one. */
ksv_guess ksv_climb_start(const ksv_climb *climb, ksv_form form, ksv_kernel_kind usual);
/* In blocks of its own neighbours. Small samples get more evaluations than these. */
void ksv_climb_on(ksv_climb *climb, ksv_guess *guess, const ksv_sample *sample, size_t evaluations);
/* The likeliest guess of a form, with the likeliest kernel and warps. */
ksv_guess ksv_likeliest(ksv_climb *climb, ksv_form form, const ksv_sample *sample);
/* Not yet refined. The kernel must not be the roughest. */
ksv_guess ksv_rougher(const ksv_climb *climb, const ksv_guess *guess);

#endif
