/* A learner with the preparation of its inputs. Trials and the public calls both train this.
 *
 * Rows pass through three forms. Encoded rows are numbers, in the data's own units. Prepared rows
 * are scaled, put through any geometry, and their targets divided by the norms of their
 * functionals. Learners see only those.
 */
#ifndef KSV_ESTIMATOR_H
#define KSV_ESTIMATOR_H

#include "estimator/calibration.h"
#include "estimator/errors.h"
#include "estimator/setup.h"
#include "estimator/training.h"
#include "estimator/tuning/tuning.h"
#include "kernsieve/kernsieve.h"
#include "prepare/date_trend.h"

/* What the caller of the library has asked for. A fresh fit keeps this, and replaces the rest. */
typedef struct {
    ksv_scope *root;          /* owns the estimator */
    const char *const *given; /* its settings; NULL if it was loaded from a file without them */
    size_t inputs;            /* of a matrix; 0 in an estimator for tables */
    ksv_callback *callback;
    void *context;
    _Atomic size_t helpers; /* threads beside the caller's; SIZE_MAX takes what there is */
    double most_seconds;    /* for a fit; 0 means no limit */
} ksv_request;

/* Over rows that were predicted before they were learnt, if at all. */
typedef struct {
    size_t rows;
    ksv_errors own, trivial;
    ksv_errors *by_output;        /* its own; NULL before any rows, or for a single output */
    double *target_sums, targets; /* of a stream, raw */
    double
        *readings; /* of a series: as its history, but with each gap holding the value before it */
} ksv_tally;

/* The squared errors of a stream that adapts, over its latest rows. */
typedef struct {
    double rows, own, trivial;
    /* The trivial one of the stretch before, and the greatest that two stretches in a row reached.
     */
    double previous, sustained;
} ksv_race;

typedef enum { KSV_UNTUNED, KSV_TUNED, KSV_TUNED_IN_HASTE } ksv_tuning_state;

struct ksv_estimator {
    ksv_request request; /* all 0 in a trial */
    ksv_scope *scope;    /* owns what follows */
    ksv_setup setup;
    ksv_tuning_state tuning;
    ksv_encoding *encoding; /* NULL before any rows, and for a generated problem */
    ksv_geometry *geometry; /* NULL unless it was chosen from the rows */

    ksv_learner *learner; /* NULL before any rows */
    double *history; /* of a series: its latest target.offset rows, encoded; NaN where unknown */
    ksv_date_trend dates; /* beside the series, since it was fitted or loaded */
    ksv_rows *first_rows; /* encoded, while a stream still adapts to them; else NULL */
    ksv_scope *adapted;   /* owns the latest such geometry and learner; may be NULL */
    ksv_calibration calibration;
    ksv_race race;
    ksv_tally tally;
    ksv_description description;
};

/* The steps of a fit, in order. */

enum { KSV_FOLDS = 5 };

/* Scaled rows that a model had not learnt when it predicted them. */
typedef struct {
    ksv_samples rows;
    size_t judging;      /* the first of them, which had a say in its settings */
    ksv_held held;       /* whole only after the training */
    const double *means; /* of each output, over the rows that it had learnt */
} ksv_fold;

typedef struct {
    size_t count;
    ksv_fold folds[KSV_FOLDS];
} ksv_check;

/* All may be left 0. */
typedef struct {
    ksv_team *team;
    /* For a learner that is tuned, or chooses its settings: */
    ksv_observer observer;
    size_t order; /* of the derivatives that the model must be able to take */
    bool is_in_time_order;
    const bool *is_wild;
    const ksv_series *series;
    bool gives_inputs_up; /* they are a block of their own, to be freed once a geometry replaces
                             them */
    ksv_check *check;     /* gets the rows that are held out */
} ksv_start;

/* Whether its scaling will guard against wild cells. */
bool ksv_estimator_fences(const ksv_estimator *estimator, size_t order);
/* Of a scaled encoding; NULL if it is not a series that varies. */
const ksv_series *ksv_series_of(ksv_scope *scope, const ksv_encoding *encoding);
void ksv_estimator_take(ksv_estimator *estimator, ksv_encoding *encoding);
/* Takes the encoding, learns its scaling from `train`, and scales those rows. Tells `how` of any
 * wild rows, and of a series. */
void ksv_estimator_scale(ksv_estimator *estimator, ksv_encoding *encoding, ksv_samples *train,
                         ksv_start *how);
/* Starts the learner in `scope`, with checked settings, tuning them if need be, and finishes
 * preparing `train`, which must outlive a pool learner. What is new in those rows goes to
 * `row_scope`. */
void ksv_estimator_start(ksv_estimator *estimator, ksv_scope *scope, ksv_scope *row_scope,
                         ksv_samples *train, const ksv_start *how);
/* Prepares further encoded rows. Their inputs are scaled in place, and may then be replaced. */
void ksv_estimator_prepare(const ksv_estimator *estimator, ksv_scope *scope, ksv_samples *rows);
/* Takes values for prepared rows back to the data's units, in place. */
void ksv_estimator_restore(const ksv_estimator *estimator, const ksv_samples *rows, double *values);
/* The model's values at prepared rows, in the data's units. Writes nothing in the estimator. */
void ksv_estimator_predict(const ksv_estimator *estimator, ksv_scope *scope,
                           const ksv_samples *rows, double *values);

/* Fails if the run has diverged or is infeasible. `lines`, if not NULL, has the lines of the two
 * rows in conflict. */
void ksv_require_model(ksv_scope *scope, const ksv_learner *learner, const size_t *lines);
/* Fails if a stream learner has had to stop. Its model still predicts. */
void ksv_require_all_learnt(ksv_scope *scope, const ksv_learner *learner);

/* Fills the description from the setup and, if there is one, the learner. */
void ksv_estimator_describe(ksv_estimator *estimator);

enum { KSV_MODEL_VERSION = 3 };

/* An estimator that has seen rows, and has not failed. */
void ksv_estimator_save(ksv_estimator *estimator, const ksv_archive *archive);
/* Into an estimator that has only its scopes. The archive keeps to the estimator's scope. */
void ksv_estimator_load(ksv_estimator *estimator, const ksv_archive *archive);

#endif
