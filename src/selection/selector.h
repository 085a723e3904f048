/* A selector chooses hyperparameters. It takes rows, and gives a pipeline and held-out predictions.
 */
#pragma once

#include "pipeline/tails.h"
#include "pipeline/target_encoding.h"
#include "selection/splits.h"
#include "training/quality.h"

/* The rows are in time order. Their last value, as a target, is intercept + slope·x[last]. */
typedef struct {
    size_t last;
    double intercept, slope;
    bool has_season; /* its lags skip steps */
} ksv_series;

static inline double ksv_last_value(const ksv_series *series, const ksv_samples *rows, size_t row) {
    return series->intercept + series->slope * ksv_row(rows, row)[series->last];
}

/* Scaled rows that a model had not learnt when it predicted them. */
typedef struct {
    const ksv_structure *structure; /* by which they were held out; NULL if at random */
    bool has_own_choice;            /* so the final hyperparameters have not seen them either */
    bool is_rough;           /* that model had far fewer rows or centres than the final one */
    size_t units;            /* of the structure, among its test rows */
    const double *learnt_to; /* the greatest of each scaled input that it learnt; only in time */
    ksv_samples rows;
    size_t first_test;   /* the rows before it serve only the calibration */
    ksv_held held;       /* whole only after the training */
    const double *means; /* of each output, over the rows that it had learnt */
} ksv_fold;

typedef struct ksv_selector ksv_selector;

/* One fit, of a table, a matrix, a stream's first block or a trial. selection/fitting.h has its
 * steps. */
typedef struct {
    /* These are given. */
    ksv_scope *scope;      /* owns the pipeline */
    ksv_scope *brief;      /* owns the rows, and a learner that cannot outlive them */
    ksv_settings settings; /* checked; a search replaces them */
    ksv_seed seed;
    ksv_samples train; /* encoded, then scaled, then prepared; an outlier gets the weight 0 */
    /* These may be left 0. */
    ksv_schema *schema;
    const ksv_selector *selector;
    const ksv_structure *structure; /* that the user has asked to validate by */
    ksv_team *team;
    ksv_observer observer;
    const ksv_observer
        *held_out; /* watches the work that only a calibration needs, if one is wanted */
    size_t order;  /* of the derivatives that the model must be able to take */
    bool is_in_time_order;
    const ksv_series *series;
    bool gives_inputs_up; /* they are a block of their own, to be freed once a warping replaces them
                           */
    bool has_step_size;   /* from the user */

    /* These are found. */
    ksv_pipeline *pipeline;
    ksv_grouped_shuffle *shuffle; /* of the rows that count, if the selector arranges them */
    ksv_tails *tails;             /* these two are stages after the scaling, or NULL */
    ksv_target_encoding *encoding;
    size_t fold_count;
    ksv_fold *folds;
    const ksv_structure *proposals[KSV_STRUCTURES]; /* to try, by kind; each may be NULL */
    ksv_widths *widths; /* begun while the rows were encoded; may be NULL */
    bool is_reported[KSV_STRUCTURES];
    const double *importances; /* may be NULL */
    ksv_samples probes;        /* scaled, for its diagnostics */
    const char *choice;        /* in words; NULL if nothing was chosen */
    bool is_cross_validated;   /* the folds come from other models than the final one */
    bool has_own_ridges; /* for its outputs, so that their noise follows from their residuals */
    double searched;     /* the share of the progress that a search took */
    const ksv_quality *quality;
    struct ksv_online *online; /* that goes on choosing; else NULL */
} ksv_fitting;

struct ksv_selector {
    /* Its folds vouch for the model, and calibrate its intervals. */
    bool validates;
    /* Optional. Before the scaling is learnt, makes the shuffle and looks for outliers. `start`
     * must then take the rows through the encoding and the tails. */
    void (*arrange)(ksv_fitting *fit);
    /* Optional. Replaces the settings, from the scaled rows. */
    void (*search)(ksv_fitting *fit);
    /* Adds any transforms and a predictor that is ready to train, prepares the rows, and adds the
     * folds if they are wanted. */
    void (*start)(ksv_fitting *fit);
};

extern const ksv_selector ksv_fixed_selector, ksv_tune_selector, ksv_auto_selector,
    ksv_online_selector;

/* The place lasts until the next is added. */
static inline ksv_fold *ksv_add_fold(ksv_fitting *fit, ksv_fold fold) {
    fit->folds = ksv_grow(fit->brief, fit->folds, fit->fold_count + 1, sizeof fold);
    return memcpy(fit->folds + fit->fold_count++, &fold, sizeof fold);
}

/* Adds the work of tune's search to the cost of a run. */
void ksv_add_search_cost(ksv_cost *cost, const ksv_settings *settings, const ksv_shape *shape);
/* With the settings as they stand. */
void ksv_start_fixed(ksv_fitting *fit);
