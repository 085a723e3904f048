/* A Cholesky factor A = L·Lᵀ that gains and loses rows in O(n²). For a new column (a, α) of
 * A, append the row L⁻¹a with the diagonal √(α − |L⁻¹a|²). */
#pragma once

#include "numeric/loops.h"
#include "numeric/triangle.h"

#include <stdbool.h>

/* x ← L⁻¹x */
void ksv_cholesky_forward(const ksv_triangle *factor, double *x);
/* x ← L⁻ᵀx */
void ksv_cholesky_backward(const ksv_triangle *factor, double *x);
/* x ← A⁻¹x */
void ksv_cholesky_solve(const ksv_triangle *factor, double *x);
/* For each of `count` rows x of a matrix, whose columns lie `step` apart: x ← L⁻¹x. */
void ksv_cholesky_forward_rows(const ksv_triangle *factor, double *rows, size_t count, size_t step);
/* x ← L⁻¹x, and x ← L⁻ᵀx, for each of `count` columns that lie `step` apart. */
void ksv_cholesky_forward_columns(const ksv_triangle *factor, double *columns, size_t count,
                                  size_t step);
void ksv_cholesky_backward_columns(const ksv_triangle *factor, double *columns, size_t count,
                                   size_t step);
/* As ksv_cholesky_forward_columns, but `count` changes no result. The columns are padded with
 * zeros, and the factor has never lost a row. Their first `solved` values, which fill whole panels,
 * are done already. */
void ksv_cholesky_forward_each(const ksv_loops *loops, ksv_triangle *factor, double *columns,
                               size_t count, size_t step, size_t solved);
/* Turns the factor into the symmetric matrix A⁻¹. */
void ksv_cholesky_invert(ksv_triangle *factor);
double ksv_cholesky_log_determinant(const ksv_triangle *factor);
/* Removes a row and column of A. If `solved` is not NULL it holds L⁻¹b, and is kept so. */
void ksv_cholesky_remove(ksv_triangle *factor, size_t index, double *solved);
/* Takes in `count` more rows of A, whose lower triangle the caller has written in place. False if
 * A is then not positive definite; the factor keeps its size, and the new rows are spoilt. */
bool ksv_cholesky_extend(ksv_triangle *factor, size_t count);
