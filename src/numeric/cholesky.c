#include "numeric/cholesky.h"

#include "numeric/elementary.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

static void substitute(const ksv_triangle *factor, enum CBLAS_TRANSPOSE transpose, double *x) {
    if (factor->size)
        cblas_dtrsv(CblasColMajor, CblasLower, transpose, CblasNonUnit, (int)factor->size,
                    factor->lower, (int)factor->step, x, 1);
}

void ksv_cholesky_forward(const ksv_triangle *factor, double *x) {
    substitute(factor, CblasNoTrans, x);
}

void ksv_cholesky_backward(const ksv_triangle *factor, double *x) {
    substitute(factor, CblasTrans, x);
}

void ksv_cholesky_solve(const ksv_triangle *factor, double *x) {
    ksv_cholesky_forward(factor, x);
    ksv_cholesky_backward(factor, x);
}

void ksv_cholesky_forward_rows(const ksv_triangle *factor, double *rows, size_t count,
                               size_t step) {
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, (int)count,
                (int)factor->size, 1, factor->lower, (int)factor->step, rows, (int)step);
}

static void substitute_columns(const ksv_triangle *factor, enum CBLAS_TRANSPOSE transpose,
                               double *columns, size_t count, size_t step) {
    if (count == 1 || factor->size == 0)
        substitute(factor, transpose, columns);
    else
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, transpose, CblasNonUnit,
                    (int)factor->size, (int)count, 1, factor->lower, (int)factor->step, columns,
                    (int)step);
}

void ksv_cholesky_forward_columns(const ksv_triangle *factor, double *columns, size_t count,
                                  size_t step) {
    substitute_columns(factor, CblasNoTrans, columns, count, step);
}

void ksv_cholesky_backward_columns(const ksv_triangle *factor, double *columns, size_t count,
                                   size_t step) {
    substitute_columns(factor, CblasTrans, columns, count, step);
}

/* It starts from −x, so that every step is a multiply-add. Outside the triangle the factor is 0. */
void ksv_cholesky_forward_each(const ksv_loops *loops, ksv_triangle *factor, double *columns,
                               size_t count, size_t step, size_t solved) {
    ksv_triangle_reserve(factor, ksv_padded(factor->size));
    for (size_t top = solved; top < factor->size; top += KSV_PANEL) {
        size_t rows = ksv_min(KSV_PANEL, factor->size - top);
        for (double *x = columns + top; x < columns + count * step; x += step)
            for (size_t i = 0; i < KSV_PANEL; i++)
                x[i] = 0 - x[i];
        loops->multiply(&(ksv_product){.out = columns + top,
                                       .terms = ksv_triangle_at(factor, top, 0),
                                       .factors = columns,
                                       .depth = top,
                                       .columns = count,
                                       .out_step = step,
                                       .term_step = factor->step,
                                       .factor_step = 1,
                                       .column_step = step,
                                       .spare_rows = KSV_PANEL - rows});
        loops->substitute(columns + top, count, step, ksv_triangle_at(factor, top, top),
                          factor->step, rows);
    }
}

void ksv_cholesky_invert(ksv_triangle *factor) {
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', (int)factor->size, factor->lower, (int)factor->step);
}

double ksv_cholesky_log_determinant(const ksv_triangle *factor) {
    double sum = 0;
    for (size_t i = 0; i < factor->size; i++)
        sum += ksv_log(*ksv_triangle_at(factor, i, i));
    return 2 * sum;
}

/* Without its row, column `index` is spare. Givens rotations fold it into the later columns, and
 * each of those then moves one place up and left. */
void ksv_cholesky_remove(ksv_triangle *factor, size_t index, double *solved) {
    size_t size = factor->size--;
    double *spare = ksv_alloc(factor->scope, size, sizeof *spare),
           spare_solved = solved ? solved[index] : 0;
    memcpy(spare + index, ksv_triangle_at(factor, index, index), (size - index) * sizeof *spare);
    for (size_t j = 0; j < index && index < size - 1; j++)
        memmove(ksv_triangle_at(factor, index, j), ksv_triangle_at(factor, index + 1, j),
                (size - index - 1) * sizeof *spare);
    for (size_t j = index + 1; j < size; j++) {
        double *column = ksv_triangle_at(factor, j, j);
        double length = sqrt(*column * *column + spare[j] * spare[j]), c = *column / length,
               s = spare[j] / length;
        cblas_drot((int)(size - j), column, 1, spare + j, 1, c, s);
        memcpy(ksv_triangle_at(factor, j - 1, j - 1), column, (size - j) * sizeof *spare);
        if (solved) {
            solved[j - 1] = c * solved[j] + s * spare_solved;
            spare_solved = c * spare_solved - s * solved[j];
        }
    }
    ksv_release(spare);
}

/* L₂₁ = A₂₁·L₁₁⁻ᵀ and L₂₂·L₂₂ᵀ = A₂₂ − L₂₁·L₂₁ᵀ. */
bool ksv_cholesky_extend(ksv_triangle *factor, size_t count) {
    if (count == 0)
        return true;
    int old = (int)factor->size, added = (int)count, step = (int)factor->step;
    double *border = ksv_triangle_at(factor, factor->size, 0);
    double *corner = ksv_triangle_at(factor, factor->size, factor->size);
    if (old) {
        ksv_cholesky_forward_rows(factor, border, count, factor->step);
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, added, old, -1, border, step, 1,
                    corner, step);
    }
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', added, corner, step) != 0)
        return false;
    factor->size += count;
    return true;
}
