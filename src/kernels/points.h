/* A growing set of inputs, stored in panels for the vector loops. */
#pragma once

#include "base/sharding.h"

typedef struct {
    ksv_scope *scope;
    size_t count, inputs;
    double *panels;              /* [panel][input][row] */
    ksv_functional *functionals; /* NULL if all are values */
    double *narrowings; /* 1/w², where a point's kernel is w times as wide; NULL if all are 1 */
} ksv_points;

/* The rows first, ..., first + count − 1 of `samples`. */
ksv_points ksv_points_new(ksv_scope *scope, const ksv_samples *samples, size_t first, size_t count);
/* Replaces the point at `index`, or adds one if that is the count. */
void ksv_points_set(ksv_points *points, size_t index, const ksv_samples *samples, size_t row);
/* Every point of the set needs one, if any has. */
void ksv_points_set_width(ksv_points *points, size_t index, double width);

/* Multiplies a value for each point from `first` on by its narrowing. */
static inline void ksv_points_narrow(const ksv_points *points, size_t first, size_t count,
                                     double *values) {
    for (size_t i = 0; points->narrowings && i < count; i++)
        values[i] *= points->narrowings[first + i];
}

/* A copy as rows, with targets of 0. It borrows the functionals. */
ksv_samples ksv_points_rows(ksv_scope *scope, const ksv_points *points);
/* One of them as a row, in `room`. It borrows the functional. */
ksv_samples ksv_points_row(const ksv_points *points, size_t index, double *room);
/* The later points move down. */
void ksv_points_remove(ksv_points *points, size_t index);

static inline double *ksv_points_at(const ksv_points *points, size_t index, size_t input) {
    return points->panels + (index / KSV_PANEL * points->inputs + input) * KSV_PANEL +
           index % KSV_PANEL;
}
