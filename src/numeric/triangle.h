/* A lower triangle that can grow: a Cholesky factor, or half of a symmetric matrix. */
#pragma once

#include "base/scope.h"

typedef struct {
    ksv_scope *scope;
    size_t size, step;
    double *lower; /* column by column; the upper triangle is never touched, so it costs nothing */
} ksv_triangle;

static inline double *ksv_triangle_at(const ksv_triangle *triangle, size_t row, size_t column) {
    return triangle->lower + column * triangle->step + row;
}

void ksv_triangle_reserve(ksv_triangle *triangle, size_t size);
void ksv_triangle_copy(ksv_triangle *to, const ksv_triangle *from);
void ksv_triangle_append(ksv_triangle *triangle, const double *row, double diagonal);

/* The rest treat it as a symmetric matrix S. */

/* Removes a row and its column, whose places the last ones take. */
void ksv_symmetric_replace_by_last(ksv_triangle *matrix, size_t index);
/* out = S·x */
void ksv_symmetric_times(const ksv_triangle *matrix, const double *x, double *out);
/* S ← factor·S */
void ksv_symmetric_scale(ksv_triangle *matrix, double factor);
/* S += factor·x·xᵀ */
void ksv_symmetric_add_outer(ksv_triangle *matrix, double factor, const double *x);
/* S −= Σ x·xᵀ over `count` columns x that follow each other. */
void ksv_symmetric_subtract_outers(ksv_triangle *matrix, const double *columns, size_t count);
/* S −= A·Aᵀ, where the rows of A have `width` values, and lie `step` apart. */
void ksv_symmetric_subtract_rows(ksv_triangle *matrix, const double *a, size_t width, size_t step);
/* S += A·Bᵀ + B·Aᵀ, where both are stored row by row, and have `width` columns. */
void ksv_symmetric_add_pairs(ksv_triangle *matrix, const double *a, const double *b, size_t width);
/* out = S·X, where both are stored row by row, and have `width` columns. */
void ksv_symmetric_times_rows(const ksv_triangle *matrix, const double *x, size_t width,
                              double *out);
/* S ← share·S + (1 − share)·other */
void ksv_symmetric_blend(ksv_triangle *matrix, double share, const ksv_triangle *other);
