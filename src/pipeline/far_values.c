#include "pipeline/far_values.h"

#include "base/sharding.h"
#include "numeric/select.h"

enum { SAMPLE = 2048 };

void ksv_gather_entry(const ksv_screen *self, size_t entry, double *values) {
    const ksv_samples *train = self->train;
    ksv_column_view column = entry < train->inputs
                                 ? ksv_view_column(self->scope, train, entry)
                                 : (ksv_column_view){.cells = train->y + entry - train->inputs,
                                                     .step = ksv_outputs(train)};
    for (size_t i = 0; i < self->count; i++)
        values[i] = ksv_cell_of(column, ksv_listed_row(self->list, i));
    ksv_release(column.copy);
}

/* Long tails have long gaps, and few values tell little of their tail. */
static double longest_gap(const ksv_bulk *self) {
    const double few = 100, least_spans = 2;
    double spans = fmax(ksv_bulk_span(self) / self->middle, 2) * (1 + few / self->distinct) / 3;
    return self->middle > 0 ? ksv_bulk_span(self) * fmax(spans, least_spans) : INFINITY;
}

void ksv_grow_bulk(const ksv_screen *self, ksv_bulk *inliers) {
    for (double before = -1; ksv_bulk_span(inliers) > before;) {
        before = ksv_bulk_span(inliers);
        double gap = longest_gap(inliers), low = -inliers->edges[0], high = inliers->edges[1];
        const double least = low - gap, greatest = high + gap;
        for (const double *value = self->values; value < self->values + self->count; value++) {
            low = *value < low && *value >= least ? *value : low;
            high = *value > high && *value <= greatest ? *value : high;
        }
        inliers->edges[0] = -low;
        inliers->edges[1] = high;
    }
}

ksv_bulk ksv_bulk_of(const ksv_screen *self) {
    double *sorted = self->others;
    size_t count = 0, distinct = 0, first = 0;
    for (size_t i = 0, step = ksv_ceil_div(self->count, SAMPLE); i < self->count; i += step)
        if (!isnan(self->values[i]))
            sorted[count++] = self->values[i];
    ksv_sort(sorted, count);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || sorted[i] != sorted[distinct - 1])
            sorted[distinct++] = sorted[i];
    size_t half = distinct / 2;
    for (size_t i = 0; i + half < distinct; i++)
        first = sorted[i + half] - sorted[i] < sorted[first + half] - sorted[first] ? i : first;
    ksv_bulk inliers = {.edges = {-sorted[first], sorted[first + half]},
                        .distinct = (double)distinct};
    inliers.middle = ksv_bulk_span(&inliers);
    ksv_grow_bulk(self, &inliers);
    return inliers;
}

ksv_cluster ksv_next_cluster(const ksv_screen *self, const ksv_bulk *inliers, size_t side) {
    ksv_cluster far = {.sign = side ? 1 : -1, .edge = inliers->edges[side], .end = INFINITY};
    double nearest = INFINITY, farthest = -INFINITY, total = 0;
    for (size_t i = 0; i < self->count; i++)
        if (ksv_is_in_cluster(&far, self->values[i]))
            nearest = fmin(nearest, far.sign * self->values[i]);
    far.end = nearest + longest_gap(inliers) + (nearest - far.edge);
    for (size_t i = 0; i < self->count && nearest < INFINITY; i++) {
        total += ksv_screened_weight(self, i);
        if (!ksv_is_in_cluster(&far, self->values[i]))
            continue;
        far.rows++;
        far.share += ksv_screened_weight(self, i);
        farthest = fmax(farthest, far.sign * self->values[i]);
        size_t place = 0;
        while (place < far.values && far.seen[place] != self->values[i])
            place++;
        if (place == far.values && place <= KSV_MOST_MARKERS)
            far.seen[far.values++] = self->values[i];
    }
    far.share /= total;
    far.end = farthest;
    return far;
}
