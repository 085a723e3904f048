/* libkernsieve: online and greedy kernel learners. It needs neither MPI nor HDF5, never prints or
 * exits, and keeps no global state. One estimator must not be used by two threads at once. */
#ifndef KERNSIEVE_H
#define KERNSIEVE_H

#include <kernsieve/functional.h>
#include <kernsieve/status.h>

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KSV_API __attribute__((visibility("default")))

typedef struct ksv_estimator ksv_estimator;

/* Borrowed only during a call. The inputs are used as they are: scale them first, and centre the
 * targets, since no learner has a bias term. Classes are the targets −1 and +1. */
typedef struct {
    size_t count;
    const double *x;                   /* count × inputs, row by row */
    const double *y;                   /* may be NULL for ksv_predict */
    const ksv_functional *functionals; /* NULL if every row is a value */
} ksv_dataset;

/* In every call `error` may be NULL, and KSV_BAD_INPUT leaves the estimator as it was. */

/* `learner` and its `settings` are those of `kernsieve list`. The settings are "key=value" texts,
 * may include "seed=N", and end with NULL; the list itself may be NULL. */
KSV_API ksv_status ksv_estimator_new(ksv_estimator **estimator, const char *learner, size_t inputs,
                                     const char *const *settings, ksv_error *error);
/* Accepts NULL. */
KSV_API void ksv_estimator_free(ksv_estimator *estimator);

/* Trains any learner afresh. On a failure the earlier model stays. It is a failure if a stream
 * learner must stop before the last row, or if rounding leaves a model worse than the mean. */
KSV_API ksv_status ksv_fit(ksv_estimator *estimator, const ksv_dataset *rows, ksv_error *error);
/* A stream learner predicts and then learns each row in turn; `predictions` may be NULL. A sigma of
 * auto comes from the first call's rows. A row that contradicts a stored one gives KSV_FAILED, and
 * the rows before it stay learnt; after any other KSV_FAILED, only ksv_fit starts again. */
KSV_API ksv_status ksv_learn(ksv_estimator *estimator, const ksv_dataset *rows, double *predictions,
                             ksv_error *error);
/* An estimator that has learnt nothing predicts 0. */
KSV_API ksv_status ksv_predict(ksv_estimator *estimator, const ksv_dataset *rows,
                               double *predictions, ksv_error *error);

typedef struct {
    ksv_outcome outcome; /* KSV_LIVE while a stream learner can go on */
    size_t steps, support_vectors;
    double sigma;
} ksv_summary;

KSV_API ksv_summary ksv_summarise(const ksv_estimator *estimator);

#ifdef __cplusplus
}
#endif

#endif
