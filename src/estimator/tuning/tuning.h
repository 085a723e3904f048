/* How auto chooses its settings, from the training rows alone. Every member of the team makes the
 * same choice. */
#ifndef KSV_TUNING_H
#define KSV_TUNING_H

#include "learners/auto.h"
#include "prepare/geometry.h"

/* The rows are in time order. Their last value, as a target, is intercept + slope·x[last]. */
typedef struct {
    size_t last;
    double intercept, slope;
} ksv_series;

typedef struct {
    const ksv_settings *settings; /* those that are set are held fixed */
    const ksv_samples *train;     /* scaled */
    const bool *is_wild;          /* the rows to leave out; may be NULL */
    const size_t *groups;         /* for each input, rising from 0; a group shares a width */
    const ksv_series *series;     /* NULL if the order means nothing */
    size_t order;                 /* of the derivatives that the model must be able to take */
    ksv_seed seed;
    ksv_team *team;
    ksv_observer observer;
    double done_before, share; /* of the work that the observer follows */
} ksv_tuning;

/* From the simplest. The first three have no centres. */
typedef enum { KSV_MEAN, KSV_LAST_VALUE, KSV_LINEAR, KSV_ONE_WIDTH, KSV_WIDTHS } ksv_form;

typedef struct {
    ksv_form form;
    ksv_geometry *geometry;
    /* Without centres, nothing else would learn the checking rows: the same with a trend that has
     * seen them. Else NULL. */
    ksv_geometry *after_check;
    ksv_kernel kernel;
    ksv_link link;
    double ridge;
    bool is_hurried; /* the deadline cut the search short */
} ksv_choice;

static inline bool ksv_has_centres(ksv_form form) {
    return form >= KSV_ONE_WIDTH;
}

static inline size_t ksv_group_count(const ksv_tuning *tuning) {
    return tuning->groups[tuning->train->inputs - 1] + 1;
}

static inline bool ksv_is_fixed(const ksv_tuning *tuning, const char *name) {
    return ksv_setting(tuning->settings, name)->is_set;
}

static inline bool ksv_interpolates(const ksv_tuning *tuning) {
    return ksv_is_fixed(tuning, "epsilon") || tuning->order > 0;
}

static inline double ksv_last_value(const ksv_series *series, const ksv_samples *rows, size_t row) {
    return series->intercept + series->slope * ksv_row(rows, row)[series->last];
}

/* For a person to read. */
const char *ksv_choice_text(ksv_scope *scope, const ksv_tuning *tuning, const ksv_choice *choice);
/* `step_size` may be NULL. */
const char *ksv_stream_choice_text(ksv_scope *scope, const ksv_tuning *tuning,
                                   const ksv_choice *choice, const char *step_size);
/* Only `after_check` depends on the targets of the syllabus's checking rows. */
ksv_choice ksv_choose(ksv_scope *scope, const ksv_tuning *tuning, const ksv_syllabus *syllabus);
/* The same where there are derivatives: a kernel and widths, and nothing more. */
ksv_choice ksv_choose_for_functionals(ksv_scope *scope, const ksv_tuning *tuning,
                                      const ksv_syllabus *syllabus);

#endif
