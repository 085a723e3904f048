/* A learner with the preparation of its inputs. Trials and the public calls both train this.
 *
 * Rows pass through three forms. Encoded rows are numbers, in the data's own units. Prepared rows
 * are scaled, and their targets divided by the norms of their functionals. Learners see only those.
 */
#ifndef KSV_ESTIMATOR_H
#define KSV_ESTIMATOR_H

#include "estimator/setup.h"
#include "estimator/training.h"
#include "kernsieve/kernsieve.h"
#include "prepare/encoding.h"

/* What the caller of the library has asked for. A fresh fit keeps this, and replaces the rest. */
typedef struct {
    ksv_scope *root;          /* owns the estimator */
    const char *const *given; /* its settings; NULL if it was loaded from a file without them */
    size_t inputs;            /* of a matrix; 0 in an estimator for tables */
    ksv_callback *callback;
    void *context;
} ksv_request;

struct ksv_estimator {
    ksv_request request; /* all 0 in a trial */
    ksv_scope *scope;    /* owns what follows */
    ksv_setup setup;
    ksv_encoding *encoding; /* NULL before any rows, and for a generated problem */
    ksv_learner *learner;   /* NULL before any rows */
    double *history; /* of a series: its latest target.offset values, encoded; NaN where unknown */
    ksv_description description;
};

/* The steps of a fit, in order. */

/* Takes the encoding, learns its scaling from `train`, and scales those rows. */
void ksv_estimator_scale(ksv_estimator *estimator, ksv_encoding *encoding, ksv_samples *train);
/* Starts the learner in `scope`, with checked settings, and finishes preparing `train`, which must
 * outlive a pool learner. Their new targets go to `row_scope`. `team` may be NULL. */
void ksv_estimator_start(ksv_estimator *estimator, ksv_scope *scope, ksv_scope *row_scope,
                         ksv_samples *train, ksv_team *team);
/* Prepares further encoded rows, in place. */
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

enum { KSV_MODEL_VERSION = 2 };

/* An estimator that has seen rows, and has not failed. */
void ksv_estimator_save(ksv_estimator *estimator, const ksv_archive *archive);
/* Into an estimator that has only its scopes. The archive keeps to the estimator's scope. */
void ksv_estimator_load(ksv_estimator *estimator, const ksv_archive *archive);

#endif
