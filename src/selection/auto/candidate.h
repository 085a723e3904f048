/* A candidate at the settings: a form of model, and the numbers that the optimiser moves. */
#pragma once

#include "selection/auto/tuning.h"

/* Of a ridge that is chosen. Rounding sets this limit. */
#define KSV_LEAST_RIDGE 1e-14
enum { KSV_FEW_INPUTS = 4 }; /* among which rows can be dense, and leave gaps */
enum { KSV_MOST_MAPPED = 40, KSV_MOST_WARPED = 400, KSV_MOST_IN_TREND = 1000 }; /* inputs */

/* Where the numbers lie. All are 0 at the usual start. */
enum {
    KSV_SCALE, /* the logarithm of 1/sigma, and of the next two's own values */
    KSV_RIDGE,
    KSV_TREND_VARIANCE,
    KSV_SHARED_NUMBERS
};

typedef struct {
    size_t inverse_scales,
        variances;          /* for each group: logarithms of factors on the shared values */
    size_t heights, mixing; /* of each input's warp bases; M in map = inverse_scales·(I + M) */
    size_t end;
} ksv_layout;

typedef struct ksv_candidate {
    ksv_form form;
    ksv_kernel_kind kind;
    const ksv_warp *warps; /* NULL leaves the inputs as they are */
    bool has_bases, has_map;
    bool spans_levels; /* on a grid: its length scales are at least four spacings */
    ksv_auto_loss loss;
    bool goes_by_errors; /* its criterion is that of left_out.h, and not the evidence */
    double dispersion;   /* of classes, as in logits.h */
    double *numbers;
    double *beta; /* for each weighted output, the trend's slopes and then its constant */
    double value; /* of its criterion and the priors, on the latest sample; less is better */
    const double *predictions; /* of the rows that compare it; NULL until they are needed */
} ksv_candidate;

ksv_layout ksv_layout_of(const ksv_tuning *tuning);
/* At the usual starting point. */
ksv_candidate ksv_candidate_new(ksv_scope *scope, const ksv_tuning *tuning, ksv_form form,
                                ksv_kernel_kind kind, const ksv_warp *warps);
/* With numbers of its own, and no predictions. */
ksv_candidate ksv_candidate_copy(ksv_scope *scope, const ksv_tuning *tuning,
                                 const ksv_candidate *candidate);
ksv_choice ksv_candidate_choice(ksv_scope *scope, const ksv_tuning *tuning,
                                const ksv_candidate *candidate);
/* Whether the number at this place may move. */
bool ksv_candidate_is_free(const ksv_tuning *tuning, const ksv_candidate *candidate, size_t place);
/* In which the optimiser is to see that number. */
double ksv_candidate_unit(const ksv_tuning *tuning, size_t place);
/* Returns minus the logarithm of the prior, and adds its gradient. */
double ksv_candidate_prior(const ksv_tuning *tuning, const ksv_candidate *candidate,
                           double *gradient);
/* Of the trend's slopes and constant, relative to the signal's; 0 where the prior is flat. */
void ksv_candidate_precisions(const ksv_tuning *tuning, const ksv_candidate *candidate,
                              double *precisions);

static inline size_t ksv_beta_size(const ksv_tuning *tuning) {
    return (tuning->train->inputs + 1) * ksv_outputs(tuning->train);
}

/* How many of the inputs its trend has a slope for: all or none. */
static inline size_t ksv_trend_inputs(const ksv_tuning *tuning, ksv_form form) {
    return form < KSV_LINEAR || tuning->train->inputs > KSV_MOST_IN_TREND ? 0
                                                                          : tuning->train->inputs;
}
