/* The moves of the search: each starts or changes a candidate, and refines it within a budget. */
#pragma once

#include "selection/auto/candidate.h"

typedef struct {
    ksv_scope *scope;
    ksv_tuning tuning;      /* whose done_before moves on */
    ksv_sample full, pilot; /* the second is the first rows of the first */
    const ksv_warp *plain,
        *softened;        /* both NULL with a given sigma; the second also if no input is skewed */
    const size_t *levels; /* from screening.h; NULL unless they suggest another start */
    /* The rows are equally noisy, so their weights say how much they matter, and not how precise
     * they are. */
    bool has_even_noise;
    double work_left; /* as expected */
} ksv_optimiser;

/* On the split's training rows. */
ksv_optimiser ksv_optimiser_new(ksv_scope *scope, const ksv_tuning *tuning, const ksv_split *split);
/* Of so many of the split's rows, from `first`, with the noise that the search assumes. */
ksv_sample ksv_sample_for(const ksv_optimiser *optimiser, const ksv_split *split, size_t first,
                          size_t count, size_t most);
/* The most rows that a sample is to have for this form. */
size_t ksv_sample_limit(const ksv_tuning *tuning, ksv_form form);
bool ksv_is_late(const ksv_optimiser *optimiser);

/* At the usual starting point, with the given kernel or else this one. */
ksv_candidate ksv_first_candidate(const ksv_optimiser *optimiser, ksv_form form,
                                  ksv_kernel_kind usual);
/* In blocks of its own neighbours. Small samples get more evaluations than these. */
void ksv_optimise(ksv_optimiser *optimiser, ksv_candidate *candidate, const ksv_sample *sample,
                  size_t evaluations);
/* Predicts each row of the sample from the others. Sets the candidate's beta. */
double *ksv_leave_out(const ksv_optimiser *optimiser, ksv_candidate *candidate,
                      const ksv_sample *sample);
/* The likeliest candidate of a form, with the likeliest kernel and warps. */
ksv_candidate ksv_likeliest(ksv_optimiser *optimiser, ksv_form form, const ksv_sample *sample);
/* These two are not yet refined. In the second, the kernel must not be the roughest. */
ksv_candidate ksv_with_kernel(const ksv_optimiser *optimiser, const ksv_candidate *candidate,
                              ksv_kernel_kind kind);
ksv_candidate ksv_rougher(const ksv_optimiser *optimiser, const ksv_candidate *candidate);
/* An input with a very long scale has no gradient, so one that matters a little can be lost while
 * the main ones are found. If most inputs have such a scale, they start again from a shorter one.
 */
void ksv_reconsider_inputs(ksv_optimiser *self, ksv_candidate *best, const ksv_sample *sample);
/* On whole neighbourhoods. It also tries a fine scale, and rougher and smoother kernels. */
void ksv_optimise_kernel(ksv_optimiser *self, ksv_candidate *candidate, const ksv_sample *sample);
