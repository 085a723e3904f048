#include "solvers/state.h"

#define LARGEST_COUNT 0x1p53 /* that a double holds exactly */

/* Saves the values and returns them, or returns the loaded ones. */
static const double *transfer(const ksv_archive *archive, const char *name, const double *values,
                              size_t count) {
    if (count == 0)
        return values;
    if (archive->get)
        return ksv_get_doubles(archive, name, count);
    ksv_put(archive,
            (ksv_entry){.name = name, .type = KSV_DOUBLES, .count = count, .values = values});
    return values;
}

void ksv_serialise_number(const ksv_archive *archive, const char *name, double *number) {
    *number = *transfer(archive, name, number, 1);
}

void ksv_serialise_count(const ksv_archive *archive, const char *name, size_t *count) {
    double number = (double)*count;
    ksv_serialise_number(archive, name, &number);
    *count = ksv_as_count(archive, name, number, LARGEST_COUNT);
}

void ksv_serialise_vector(const ksv_archive *archive, const char *name, double **values,
                          size_t count) {
    const double *stored = transfer(archive, name, *values, count);
    if (archive->put)
        return;
    *values = ksv_grow(archive->owner, *values, count, sizeof(double));
    if (count > 0)
        memcpy(*values, stored, count * sizeof(double));
}

void ksv_serialise_in_place(const ksv_archive *archive, const char *name, void *values,
                            size_t bytes) {
    const double *stored = transfer(archive, name, values, bytes / sizeof *stored);
    if (stored != values)
        memcpy(values, stored, bytes);
}

/* Packed column by column. */
void ksv_serialise_triangle(ksv_archive *archive, const char *name, ksv_triangle *triangle,
                            size_t size) {
    size_t count = size * (size + 1) / 2;
    double *packed = ksv_alloc(archive->scope, archive->put ? count : 0, sizeof *packed);
    for (size_t j = 0, at = 0; j < size && archive->put; at += size - j++)
        memcpy(packed + at, ksv_triangle_at(triangle, j, j), (size - j) * sizeof *packed);
    const double *stored = transfer(archive, name, packed, count);
    ksv_triangle_reserve(triangle, size);
    triangle->size = size;
    for (size_t j = 0, at = 0; j < size && archive->get; at += size - j++)
        memcpy(ksv_triangle_at(triangle, j, j), stored + at, (size - j) * sizeof *packed);
    ksv_release(packed);
}

void ksv_serialise_factor(ksv_archive *archive, const char *name, ksv_triangle *factor,
                          bool only_grows) {
    size_t size = factor->size;
    ksv_serialise_count(archive, name, &size);
    ksv_triangle_reserve(factor, size);
    factor->size = size;
    for (size_t first = 0; first < size; first += KSV_TILE) {
        size_t count = ksv_min(KSV_TILE, size - first), end = first + count;
        double *block = ksv_alloc(archive->scope, end, count * sizeof *block);
        ksv_entry entry = {.name = ksv_format(archive->scope, "%s_%zu", name, first),
                           .count = end * count * sizeof *block,
                           .values = block,
                           .is_final = only_grows && count == KSV_TILE};
        if (archive->get)
            ksv_serialise_entry(archive, entry);
        for (size_t j = 0; j < end; j++) {
            size_t top = ksv_max(first, j);
            double *own = ksv_triangle_at(factor, top, j),
                   *packed = block + j * count + top - first;
            memcpy(archive->get ? own : packed, archive->get ? packed : own,
                   (end - top) * sizeof *own);
        }
        if (archive->put)
            ksv_serialise_entry(archive, entry);
        ksv_release(block);
    }
}

/* Each row is its inputs, targets, functional and origin. */
void ksv_serialise_rows(ksv_archive *archive, const char *name, ksv_rows *rows) {
    size_t count = rows->samples.count, inputs = rows->samples.inputs,
           outputs = ksv_outputs(&rows->samples), numbers = inputs + outputs, width = numbers + 2;
    ksv_serialise_count(archive, ksv_format(archive->scope, "%s_count", name), &count);
    double *packed = ksv_alloc(archive->scope, count, width * sizeof *packed);
    for (size_t i = 0; i < rows->samples.count; i++) {
        double *row = memcpy(packed + i * width, ksv_row(&rows->samples, i), inputs * sizeof *row);
        memcpy(row + inputs, ksv_targets(&rows->samples, i), outputs * sizeof *row);
        row[numbers] = ksv_functional_of(&rows->samples, i);
        row[numbers + 1] = (double)rows->origins[i];
    }
    const double *stored = transfer(archive, name, packed, count * width);
    for (size_t i = 0; i < count && archive->get; i++) {
        double *row = (double *)stored + i * width;
        ksv_functional functional =
            (ksv_functional)ksv_as_count(archive, name, row[numbers] + 1, (double)inputs + 1) - 1;
        ksv_samples sample = {.count = 1,
                              .inputs = inputs,
                              .x = row,
                              .y = row + inputs,
                              .functionals = &functional,
                              .outputs = outputs};
        ksv_rows_add(rows, &sample, 0,
                     ksv_as_count(archive, name, row[numbers + 1], LARGEST_COUNT));
    }
    ksv_release(packed);
    const char *weights = ksv_format(archive->scope, "%s_weights", name);
    ksv_archive own = *archive;
    own.owner = rows->scope;
    if (archive->put ? rows->samples.weights != NULL : ksv_is_stored(archive, weights))
        ksv_serialise_vector(&own, weights, &rows->samples.weights, count);
}

void ksv_serialise_list(const ksv_archive *archive, const char *count_name, size_t *count,
                        size_t most, const char *name, double **rows, size_t width) {
    if (archive->put ? *count == 0 : !ksv_is_stored(archive, count_name))
        return;
    ksv_serialise_count(archive, count_name, count);
    ksv_as_count(archive, count_name, (double)*count, (double)most);
    ksv_serialise_vector(archive, name, rows, *count * width);
}
