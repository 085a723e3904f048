#include "numeric/triangle.h"

#include "numeric/blas.h"

#include <cblas.h>
#include <string.h>

static void copy_entries(ksv_triangle *to, const ksv_triangle *from) {
    for (size_t j = 0; j < from->size; j++)
        memcpy(ksv_triangle_at(to, j, j), ksv_triangle_at(from, j, j),
               (from->size - j) * sizeof(double));
}

void ksv_triangle_reserve(ksv_triangle *triangle, size_t size) {
    if (size <= triangle->step)
        return;
    ksv_triangle old = *triangle;
    /* An odd number of cache lines a column: aligned, and a row does not crowd one cache set. */
    triangle->step = (ksv_ceil_div(ksv_max(size, old.step + old.step / 2), 8) | 1) * 8;
    ksv_blas_size(triangle->scope, triangle->step);
    triangle->lower = ksv_alloc(triangle->scope, triangle->step, triangle->step * sizeof(double));
    copy_entries(triangle, &old);
    ksv_release(old.lower);
}

void ksv_triangle_copy(ksv_triangle *to, const ksv_triangle *from) {
    ksv_triangle_reserve(to, from->size);
    to->size = from->size;
    copy_entries(to, from);
}

void ksv_triangle_append(ksv_triangle *triangle, const double *row, double diagonal) {
    size_t last = triangle->size;
    ksv_triangle_reserve(triangle, last + 1);
    for (size_t j = 0; j < last; j++)
        *ksv_triangle_at(triangle, last, j) = row[j];
    *ksv_triangle_at(triangle, last, last) = diagonal;
    triangle->size++;
}

void ksv_symmetric_replace_by_last(ksv_triangle *matrix, size_t index) {
    size_t last = --matrix->size;
    for (size_t j = 0; j < last && index < last; j++)
        *ksv_triangle_at(matrix, ksv_max(index, j), ksv_min(index, j)) =
            *ksv_triangle_at(matrix, last, j == index ? last : j);
}

void ksv_symmetric_times(const ksv_triangle *matrix, const double *x, double *out) {
    if (matrix->size)
        cblas_dsymv(CblasColMajor, CblasLower, (int)matrix->size, 1, matrix->lower,
                    (int)matrix->step, x, 1, 0, out, 1);
}

void ksv_symmetric_scale(ksv_triangle *matrix, double factor) {
    for (size_t j = 0; j < matrix->size && factor != 1; j++)
        cblas_dscal((int)(matrix->size - j), factor, ksv_triangle_at(matrix, j, j), 1);
}

void ksv_symmetric_add_outer(ksv_triangle *matrix, double factor, const double *x) {
    if (matrix->size)
        cblas_dsyr(CblasColMajor, CblasLower, (int)matrix->size, factor, x, 1, matrix->lower,
                   (int)matrix->step);
}

void ksv_symmetric_subtract_outers(ksv_triangle *matrix, const double *columns, size_t count) {
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, (int)matrix->size, (int)count, -1, columns,
                (int)matrix->size, 1, matrix->lower, (int)matrix->step);
}

void ksv_symmetric_subtract_rows(ksv_triangle *matrix, const double *a, size_t width, size_t step) {
    if (matrix->size)
        cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, (int)matrix->size, (int)width, -1, a,
                    (int)step, 1, matrix->lower, (int)matrix->step);
}

void ksv_symmetric_add_pairs(ksv_triangle *matrix, const double *a, const double *b, size_t width) {
    cblas_dsyr2k(CblasColMajor, CblasLower, CblasTrans, (int)matrix->size, (int)width, 1, a,
                 (int)width, b, (int)width, 1, matrix->lower, (int)matrix->step);
}

void ksv_symmetric_times_rows(const ksv_triangle *matrix, const double *x, size_t width,
                              double *out) {
    cblas_dsymm(CblasColMajor, CblasRight, CblasLower, (int)width, (int)matrix->size, 1,
                matrix->lower, (int)matrix->step, x, (int)width, 0, out, (int)width);
}

void ksv_symmetric_blend(ksv_triangle *matrix, double share, const ksv_triangle *other) {
    for (size_t j = 0; j < matrix->size; j++) {
        double *column = ksv_triangle_at(matrix, j, j);
        cblas_dscal((int)(matrix->size - j), share, column, 1);
        cblas_daxpy((int)(matrix->size - j), 1 - share, ksv_triangle_at(other, j, j), 1, column, 1);
    }
}
