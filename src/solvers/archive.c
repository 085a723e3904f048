#include "solvers/archive.h"

#include "base/text.h"

#include <math.h>

void ksv_keep_number(ksv_archive *archive, const char *name, double *number) {
    archive->transfer(archive, name, number, 1);
}

static size_t as_count(const ksv_archive *archive, const char *name, double number, double most) {
    if (!(number >= 0 && number <= most))
        ksv_fail(archive->scope, KSV_BAD_INPUT, "the model is damaged: %s is %g", name, number);
    return (size_t)number;
}

void ksv_keep_count(ksv_archive *archive, const char *name, size_t *count) {
    double number = (double)*count;
    ksv_keep_number(archive, name, &number);
    *count = as_count(archive, name, number, 0x1p53);
}

void ksv_keep_vector(ksv_archive *archive, const char *name, double **values, size_t count) {
    if (archive->is_loading)
        *values = ksv_grow(archive->scope, *values, count, sizeof(double));
    if (count > 0)
        archive->transfer(archive, name, *values, count);
}

/* Packed column by column. */
void ksv_keep_triangle(ksv_archive *archive, const char *name, ksv_triangle *triangle,
                       size_t size) {
    ksv_triangle_reserve(triangle, size);
    triangle->size = size;
    double *packed = ksv_alloc(archive->scope, size * (size + 1) / 2, sizeof *packed);
    for (size_t j = 0, at = 0; j < size; at += size - j++)
        memcpy(packed + at, ksv_triangle_at(triangle, j, j), (size - j) * sizeof *packed);
    ksv_keep_vector(archive, name, &packed, size * (size + 1) / 2);
    for (size_t j = 0, at = 0; j < size; at += size - j++)
        memcpy(ksv_triangle_at(triangle, j, j), packed + at, (size - j) * sizeof *packed);
    ksv_release(packed);
}

/* Each row is its inputs, target, functional and origin. */
void ksv_keep_rows(ksv_archive *archive, const char *name, ksv_rows *rows) {
    size_t count = rows->samples.count, inputs = rows->samples.inputs, width = inputs + 3;
    ksv_keep_count(archive, ksv_format(archive->scope, "%s_count", name), &count);
    double *packed = ksv_alloc(archive->scope, count, width * sizeof *packed);
    for (size_t i = 0; i < rows->samples.count; i++) {
        double *row = memcpy(packed + i * width, ksv_row(&rows->samples, i), inputs * sizeof *row);
        row[inputs] = rows->samples.y[i];
        row[inputs + 1] = ksv_functional_of(&rows->samples, i);
        row[inputs + 2] = (double)rows->origins[i];
    }
    ksv_keep_vector(archive, name, &packed, count * width);
    for (size_t i = 0; i < count && archive->is_loading; i++) {
        double *row = packed + i * width;
        ksv_functional functional =
            (ksv_functional)as_count(archive, name, row[inputs + 1] + 1, (double)inputs + 1) - 1;
        ksv_rows_add(rows, &(ksv_samples){1, inputs, row, row + inputs, &functional}, 0,
                     as_count(archive, name, row[inputs + 2], 0x1p53));
    }
    ksv_release(packed);
}
