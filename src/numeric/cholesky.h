/* A Cholesky factor A = L·Lᵀ that gains and loses rows in O(n²). */
#ifndef KSV_CHOLESKY_H
#define KSV_CHOLESKY_H

#include "base/scope.h"

#include <stdbool.h>

typedef struct {
    ksv_scope *scope;
    size_t size, step;
    double *lower; /* column by column; the upper triangle is never touched, so it costs nothing */
} ksv_cholesky;

static inline double *ksv_cholesky_at(const ksv_cholesky *factor, size_t row, size_t column) {
    return factor->lower + column * factor->step + row;
}

void ksv_cholesky_reserve(ksv_cholesky *factor, size_t size);
/* x ← L⁻¹x */
void ksv_cholesky_forward(const ksv_cholesky *factor, double *x);
/* x ← L⁻ᵀx */
void ksv_cholesky_backward(const ksv_cholesky *factor, double *x);
/* x ← A⁻¹x */
void ksv_cholesky_solve(const ksv_cholesky *factor, double *x);
/* For a new column (a, α) of A: `row` is L⁻¹a, and `pivot` is √(α − |row|²). */
void ksv_cholesky_append(ksv_cholesky *factor, const double *row, double pivot);
/* Removes a row and column of A. If `solved` is not NULL it holds L⁻¹b, and is kept so. */
void ksv_cholesky_remove(ksv_cholesky *factor, size_t index, double *solved);
/* Takes in `count` more rows of A, whose lower triangle the caller has written in place. False if
 * A is then not positive definite; the factor keeps its size, and the new rows are spoilt. */
bool ksv_cholesky_extend(ksv_cholesky *factor, size_t count);

#endif
