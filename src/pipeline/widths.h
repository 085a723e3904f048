/* What makes the error bars of `auto` follow the place. The model expects the variance s² of a new
 * row. Up to `near`², that is as usual among the rows, and the *local factor* m says how large the
 * errors really are there. The rest comes from the distance to the rows, and has the factor `far`:
 *
 *     variance = m²·min(s², near²) + max(m, far)²·max(s² − near², 0) + base
 *
 * A later date, a place between the levels of a grid, and a missing input each add to that, and a
 * new group has a floor. All of it is in the terms of any target warp. */
#pragma once

#include "pipeline/scaling.h"

enum { KSV_MOST_KNOTS = 12 };

/* A part of log m, which is linear between its knots and constant beyond them. */
typedef struct {
    double output;
    double input; /* encoded; their count stands for the prediction */
    double count, knots[KSV_MOST_KNOTS], values[KSV_MOST_KNOTS];
} ksv_noise_term;

typedef struct {
    double near, far;
    double date, drift; /* an encoded input from 1, and a variance for each unit beyond its range */
    double unseen;      /* the least variance in a group that it has not learnt */
    double between;     /* a variance, on average between the levels of a grid */
    double base;        /* a variance for every row, but for those next to a run without noise */
} ksv_output_widths;

/* On a grid `far` can be below 1, since the errors at its missing points say little of those
 * between its levels. */
static inline double ksv_far_factor(const ksv_output_widths *self, double local) {
    return self->far < 1 ? self->far * local : fmax(local, self->far);
}

typedef struct {
    size_t term_count;
    ksv_noise_term *terms;
    ksv_output_widths *outputs;
    size_t group_count;
    double *is_shared,
        *groups; /* 1 for each encoded input that a group shares; their keys, in order */
    size_t level_count;
    double *levels; /* of a grid: pairs of an encoded input and its value, in order */
    double *gaps;   /* [encoded input][output]: at the last input from each raw value, the
                     * variance that comes of not knowing that */
} ksv_widths;

/* Of the shared inputs of an encoded row. */
double ksv_group_key(const ksv_widths *self, size_t inputs, const double *x);
/* With m = far = 1. */
ksv_widths *ksv_widths_new(ksv_scope *scope, const ksv_schema *schema);
/* An archive may have none. */
void ksv_widths_serialise(ksv_widths **self, const ksv_schema *schema, const ksv_archive *archive);

double ksv_noise_term_at(const ksv_noise_term *term, double value);

/* m at an encoded row, whose scaled prediction is `value`. */
double ksv_local_factor(const ksv_widths *self, const ksv_scaling *scaling, const double *x,
                        size_t output, double value);
/* The variance that comes of the missing inputs of an encoded row. It needs no calibration. */
double ksv_gap_variance(const ksv_widths *self, const ksv_schema *schema, const double *x,
                        size_t output);
/* The rest: the deviation of the function and that of a new row, from those of the function and the
 * noise. */
void ksv_widen(const ksv_widths *self, const ksv_scaling *scaling, const double *x, size_t output,
               double value, double noise, double *deviation, double *total);
