/* Smooth minimisation without constraints, by L-BFGS. */
#pragma once

#include "base/deadline.h"
#include "base/scope.h"

typedef struct {
    /* Returns the value and fills the gradient; or infinity, where there is none. It may fail. */
    double (*evaluate)(ksv_scope *scope, void *context, const double *x, double *gradient);
    void *context;
    size_t count;
    size_t most_evaluations;
    double tolerance;        /* it ends when three iterations together gain less than this */
    ksv_deadline deadline;   /* after which it always evaluates once ... */
    size_t late_evaluations; /* ... and then so many times more */
} ksv_minimisation;

/* Leaves the best point that it met in `x`, and returns the value there. */
double ksv_minimise(ksv_scope *scope, const ksv_minimisation *task, double *x);
