/* How auto chooses its settings, from the training rows alone. Every rank of the team makes the
 * same choice. */
#pragma once

#include "learners/auto.h"
#include "pipeline/warping.h"
#include "selection/selector.h"

typedef struct {
    const ksv_settings
        *settings;       /* auto's, of which those that are set are held fixed; may be NULL */
    double sigma, ridge; /* NaN if they are to be chosen */
    double least_ridge;  /* on top of that which rounding sets */
    bool interpolates, has_logits, may_patch, may_blend;
    bool is_for_filter;        /* which learns the kernel's part slowly */
    const ksv_samples *train;  /* scaled */
    size_t rows;               /* distinct ones, which could be centres */
    const size_t *groups;      /* for each input, rising from 0; a group shares a length scale */
    const bool *is_rigid;      /* for each input: it takes no warp; may be NULL */
    const bool *is_idle;       /* likewise: the model is to ignore it */
    const bool *is_linear;     /* likewise: only the trend may use it */
    const bool *is_shared;     /* likewise: a few groups have one value each */
    const ksv_structure *grid; /* on which the rows lie; else NULL */
    const size_t *levels;      /* then for each input its levels there, or 0 */
    const ksv_series *series;  /* NULL if the order means nothing */
    size_t order;              /* of the derivatives that the model must be able to take */
    ksv_seed seed;
    ksv_team *team;
    ksv_observer observer;
    double done_before, share; /* of the work that the observer follows */
} ksv_tuning;

/* From the simplest. The first three have no centres. */
typedef enum {
    KSV_MEAN,
    KSV_LAST_VALUE,
    KSV_LINEAR,
    KSV_ONE_LENGTH_SCALE,
    KSV_LENGTH_SCALES
} ksv_form;

typedef struct {
    ksv_form form;
    ksv_warping *warping;
    /* Without centres, nothing else would learn the test rows: the same with a trend that has
     * seen them. Else NULL. */
    ksv_warping *after_test;
    ksv_kernel kernel;
    ksv_auto_loss loss;
    double ridge;
    const struct ksv_candidate *candidate; /* that it came from; may be NULL */
    const struct ksv_steps *steps;         /* a second model; may be NULL */
    bool has_patches;                      /* in place of greedy centres */
} ksv_choice;

static inline bool ksv_has_centres(ksv_form form) {
    return form >= KSV_ONE_LENGTH_SCALE;
}

static inline size_t ksv_group_count(const ksv_tuning *tuning) {
    return tuning->groups[tuning->train->inputs - 1] + 1;
}

static inline bool ksv_is_linear(const ksv_tuning *tuning, size_t input) {
    return tuning->is_linear && tuning->is_linear[input];
}

static inline bool ksv_is_fixed(const ksv_tuning *tuning, const char *name) {
    return ksv_setting(tuning->settings, name)->is_set;
}

/* For a person to read. */
const char *ksv_choice_text(ksv_scope *scope, const ksv_tuning *tuning, const ksv_choice *choice);
/* `step_size` may be NULL. */
const char *ksv_stream_choice_text(ksv_scope *scope, const ksv_tuning *tuning,
                                   const ksv_choice *choice, const char *step_size);
/* Without validation rows, it goes by the evidence and by leave-one-out errors. Only `after_test`
 * depends on the targets of the split's test rows. */
ksv_choice ksv_choose(ksv_scope *scope, const ksv_tuning *tuning, const ksv_split *split);
/* The same choice, with a trend that has seen only the training rows of this split. */
ksv_choice ksv_with_trend_of(ksv_scope *scope, const ksv_tuning *tuning, const ksv_choice *choice,
                             const ksv_split *split);
/* A kernel with a length scale for each input, and no other form. */
ksv_choice ksv_choose_quickly(ksv_scope *scope, const ksv_tuning *tuning, const ksv_split *split);
/* Where there are derivatives: a kernel and length scales, and nothing more. */
ksv_choice ksv_choose_for_functionals(ksv_scope *scope, const ksv_tuning *tuning,
                                      const ksv_split *split);
