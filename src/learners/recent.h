/* The newest samples of a stream, which the affine projection filters learn again at each step. */
#pragma once

#include "learners/filter.h"

typedef struct {
    ksv_rows rows;
    size_t most, count;
    double *values, *errors; /* f(xⱼ) and yⱼ − f(xⱼ), from the oldest */
    double *columns;         /* kⱼ, `step` apart */
    size_t step;
    ksv_triangle system; /* room for one equation a sample */
} ksv_recent;

/* Of as many as the parameter memory says. */
ksv_recent ksv_recent_new(const ksv_learner *learner);
/* Takes in the sample, and looks at all afresh. Returns the model's value at the newest. */
double ksv_recent_take(ksv_recent *recent, ksv_learner *learner, const ksv_samples *sample);
/* For `serialise`, in a state that begins with a ksv_recent. */
void ksv_recent_serialise(ksv_learner *learner, ksv_archive *archive);

static inline const double *ksv_recent_column(const ksv_recent *recent, size_t index) {
    return recent->columns + index * recent->step;
}

extern const ksv_param ksv_memory_param;
/* For `arithmetic`: the columns of the recent samples. */
double ksv_recent_operations(const ksv_learner *learner);
