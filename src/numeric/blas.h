/* OpenBLAS. A result depends on the shape of the call, so callers use shapes that do not depend on
 * the rank count. Matrices are stored column by column. */
#pragma once

#include "base/scope.h"

#include <stdbool.h>

/* The thread count changes bits. */
void ksv_blas_use_one_thread(void);
/* For a process whose other code may use this OpenBLAS too. Returns the earlier count. */
int ksv_blas_swap_threads(int count);
/* A build on OpenMP has a count for each calling thread instead. This swaps the caller's. */
int ksv_blas_swap_own_threads(int count);
/* A build without threads of its own may have no locks. */
bool ksv_blas_allows_threads(void);
/* Before the first product. OpenBLAS would try for ever to get its buffer. */
void ksv_blas_reserve(ksv_scope *scope);
const char *ksv_blas_version(ksv_scope *scope);

/* BLAS takes 32-bit sizes, and returns silently from a call with a bad one. */
int ksv_blas_size(ksv_scope *scope, size_t size);

typedef struct {
    const double *values;
    size_t step; /* from one stored column to the next */
    bool is_transposed;
} ksv_operand;

/* out = a·b, where a is rows × depth and b is depth × columns. */
void ksv_matrix_product(ksv_scope *scope, double *out, size_t out_step, size_t rows, size_t columns,
                        size_t depth, ksv_operand a, ksv_operand b);
/* Whether each entry of such a product, if it is shallow, is known to be one chain of fused
 * multiply-adds, as in the vector loops. An odd last column is not. */
bool ksv_blas_sums_in_order(void);
/* As ksv_matrix_product, where b and out are packed. One column takes a quicker way. */
void ksv_times_columns(ksv_scope *scope, double *out, size_t rows, size_t columns, size_t depth,
                       ksv_operand a, const double *b);
/* The lower triangle of out = a·aᵀ, where a is size × depth. */
void ksv_outer_product(ksv_scope *scope, double *out, size_t size, size_t depth, const double *a,
                       size_t step);
/* Factors a = Q·R, where a is rows × columns and no wider than tall. Q replaces it, and the upper
 * triangle of R is written to `upper`, whose columns lie `step` apart. */
void ksv_orthogonalise(ksv_scope *scope, double *a, size_t rows, size_t columns, double *upper,
                       size_t step);
/* For any count, unlike the vector loops. */
double ksv_dot(const double *a, const double *b, size_t count);
