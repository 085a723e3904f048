#include "kernels/points.h"

static void reserve(ksv_points *points, size_t count) {
    points->panels =
        ksv_grow(points->scope, points->panels, ksv_padded(count) * points->inputs, sizeof(double));
}

ksv_points ksv_points_new(ksv_scope *scope, const ksv_samples *samples, size_t first,
                          size_t count) {
    ksv_points points = {.scope = scope, .inputs = samples->inputs};
    reserve(&points, count);
    for (size_t i = 0; i < count; i++)
        ksv_points_set(&points, i, samples, first + i);
    return points;
}

void ksv_points_set(ksv_points *points, size_t index, const ksv_samples *samples, size_t row) {
    if (index == points->count && points->count++ % KSV_PANEL == 0)
        reserve(points, points->count);
    for (size_t k = 0; k < points->inputs; k++)
        *ksv_points_at(points, index, k) = ksv_row(samples, row)[k];
    ksv_set_functional(points->scope, &points->functionals, points->count, index,
                       ksv_functional_of(samples, row));
}

void ksv_points_set_width(ksv_points *points, size_t index, double width) {
    points->narrowings =
        ksv_grow(points->scope, points->narrowings, ksv_padded(points->count), sizeof(double));
    points->narrowings[index] = 1 / (width * width);
}

void ksv_points_remove(ksv_points *points, size_t index) {
    if (points->narrowings)
        ksv_remove_item(points->narrowings, points->count, index, sizeof(double));
    if (points->functionals)
        ksv_remove_item(points->functionals, points->count, index, sizeof(ksv_functional));
    for (size_t next; index < points->count; index = next) {
        next = (index / KSV_PANEL + 1) * KSV_PANEL;
        for (size_t k = 0; k < points->inputs; k++) {
            double *at = ksv_points_at(points, index, k);
            memmove(at, at + 1, (next - index - 1) * sizeof *at);
            at[next - index - 1] = next < points->count ? *ksv_points_at(points, next, k) : 0;
        }
    }
    points->count--;
}

ksv_samples ksv_points_rows(ksv_scope *scope, const ksv_points *points) {
    ksv_samples rows = ksv_samples_new(scope, points->count, points->inputs);
    for (size_t i = 0; i < points->count; i++)
        for (size_t k = 0; k < points->inputs; k++)
            ksv_row(&rows, i)[k] = *ksv_points_at(points, i, k);
    rows.functionals = points->functionals;
    return rows;
}

ksv_samples ksv_points_row(const ksv_points *points, size_t index, double *room) {
    for (size_t k = 0; k < points->inputs; k++)
        room[k] = *ksv_points_at(points, index, k);
    return (ksv_samples){.count = 1,
                         .inputs = points->inputs,
                         .x = room,
                         .functionals = points->functionals ? points->functionals + index : NULL};
}
