/* What the public calls hold: a request, and the pipeline that has been fitted for it. */
#pragma once

#include "estimator/scores.h"
#include "estimator/setup.h"
#include "prepare/date_trend.h"
#include "selection/online.h"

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

struct ksv_estimator {
    ksv_request request; /* all 0 for a study's model */
    ksv_scope *scope;    /* owns what follows */
    ksv_setup setup;
    ksv_pipeline *pipeline; /* NULL before any rows */
    ksv_description description;
    ksv_diagnostics diagnostics;
    /* For further rows of a stream: */
    ksv_online *online; /* NULL unless it adapts */
    ksv_scores *scores;
    double *history;      /* of a series: its latest rows, encoded; NaN where unknown */
    ksv_date_trend dates; /* beside the series, since it was fitted or loaded */
};

enum { KSV_MODEL_VERSION = 3 };

/* A fit with the estimator's scope and settings, and no rows yet. */
ksv_fitting ksv_fitting_for(const ksv_estimator *self, ksv_scope *brief);
/* Takes what a fit has found. */
void ksv_estimator_adopt(ksv_estimator *self, const ksv_fitting *fit);
/* Of a series: keeps the values before the first row that is not learnt, and judges its forecasts
 * of many steps on those that are. `rows` has the table's row of each training sample. */
void ksv_remember_series(ksv_estimator *self, const ksv_fitting *fit, const ksv_table *table,
                         const size_t *rows);
/* Fills the description from the setup and, if there is one, the pipeline. */
void ksv_estimator_describe(ksv_estimator *self);
/* One that has seen rows, and has not failed. */
void ksv_estimator_save(ksv_estimator *self, const ksv_archive *archive);
/* Into an estimator that has only its scopes. The archive's owner is the estimator's scope. */
void ksv_estimator_load(ksv_estimator *self, const ksv_archive *archive);
