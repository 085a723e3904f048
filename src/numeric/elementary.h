/* Scalar functions whose bits, unlike the C library's, do not depend on the processor. */
#pragma once

#include "base/random.h"

#define KSV_PI 3.14159265358979323846

/* To [−limit, limit]. */
static inline double ksv_clip(double x, double limit) {
    return x > limit ? limit : x < -limit ? -limit : x;
}

double ksv_log(double x);
double ksv_exp(double x);
double ksv_asinh(double x);
void ksv_asinh_each(double *values, size_t count);
double ksv_erfc(double x);
double ksv_sin(double x);
double ksv_cos(double x);
/* Replaces the first value of each pair by its sine, and the second by the first's cosine. */
void ksv_sines_and_cosines(double *pairs, size_t count, size_t step);
double ksv_atan2(double y, double x);
/* A standard normal draw. */
double ksv_normal(ksv_random *random);
/* The inverse of the standard normal distribution function. */
double ksv_normal_quantile(double p);
const char *ksv_sleef_version(void);
/* Of the data and the scores. */
const char *ksv_numerics_version(void);
