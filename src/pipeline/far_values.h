/* A value is far if a gap much longer than the rest of its column lies between them. */
#pragma once

#include "pipeline/scaling.h"

enum { KSV_MOST_MARKERS = 3 }; /* different values that could all stand for gaps */

typedef struct {
    ksv_scope *scope;
    ksv_scaling *scaling;
    const ksv_samples *train;
    const ksv_split *list;
    size_t count;            /* of its rows */
    double *values, *others; /* of a column each, in the list's order */
} ksv_screen;

/* The values of a column that are not far. Each side counts outwards, so the first edge is minus
 * the least of them. */
typedef struct {
    double edges[2];
    double middle;   /* the length of the shortest half of the distinct values */
    double distinct; /* in the sample */
} ksv_bulk;

/* The values beyond an edge of the bulk, up to `end`. */
typedef struct {
    double sign, edge, end;
    size_t rows, values;
    double seen[KSV_MOST_MARKERS + 1]; /* its first different values; no more are counted */
    double share;                      /* of the column's weight */
} ksv_cluster;

/* An entry is an input of the schema, or after those an output. */
void ksv_gather_entry(const ksv_screen *self, size_t entry, double *values);
/* These four are of the column in `values`. */
ksv_bulk ksv_bulk_of(const ksv_screen *self);
/* Takes in every value that is not far from it. */
void ksv_grow_bulk(const ksv_screen *self, ksv_bulk *inliers);
/* The nearest far value, with any that lie about as far. It has no rows if there is none. */
ksv_cluster ksv_next_cluster(const ksv_screen *self, const ksv_bulk *inliers, size_t side);
/* Whether the inputs tell which rows have these far targets. */
bool ksv_is_related(const ksv_screen *self, const ksv_bulk *inliers, const ksv_cluster *far);

static inline double ksv_screened_weight(const ksv_screen *self, size_t index) {
    return ksv_weight_of(self->train, ksv_listed_row(self->list, index));
}

static inline bool ksv_is_in_cluster(const ksv_cluster *self, double value) {
    return self->sign * value > self->edge && self->sign * value <= self->end;
}

static inline double ksv_bulk_span(const ksv_bulk *self) {
    return self->edges[0] + self->edges[1];
}
