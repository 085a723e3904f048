/* What a training loop tells of its work. Every field may be left 0. */
#pragma once

#include "base/deadline.h"
#include "base/samples.h"

typedef struct {
    /* Gets the fraction that is done, at the same points on every rank of a team. It stops the
     * work by failing with KSV_STOPPED, and must then do so on all of them. */
    void (*progress)(void *context, ksv_scope *scope, double done);
    /* Gets what a stream learner predicted for some rows, each before it learnt that row. */
    void (*predicted)(void *context, const double *predictions, const ksv_samples *rows);
    /* Is called with the model finalised, after each `every` steps and after the last. */
    void (*record)(void *context);
    size_t every;
    ksv_deadline deadline; /* after which the model so far must serve */
    void *context;
    struct ksv_checkpoint *checkpoint; /* which `progress` may save */
} ksv_observer;

/* `observer` may be NULL. */
static inline void ksv_report_progress(const ksv_observer *observer, ksv_scope *scope,
                                       double done) {
    if (observer && observer->progress)
        observer->progress(observer->context, scope, done);
}
