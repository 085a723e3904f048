/* Outliers: one or two values on a side of a column, beyond a gap that dwarfs it. A value that
 * looks like a marker, as −9999 does, may come often. Any other that comes again is real, but
 * might be a marker, so the user is told of that suspect. */
#include "base/sharding.h"
#include "numeric/select.h"
#include "pipeline/scaling.h"

enum { LEAST_ROWS = 20, OUTERMOST = 2, RARE = 100 /* one row in so many */ };
/* A gap is too wide at this many spans, times the span over that of the middle half: long tails
 * have long gaps. */
#define GAP_OF_MARKER 1.5
#define GAP_OF_OTHERS 15.0
/* In spans. A trend is followed this far beyond the rows, but much less where they had outliers.
 */
#define REACH 4.0
#define REACH_OF_OUTLIERS 0.25

/* Each side counts outwards, so the first edge is minus the least value that is no outlier. */
typedef struct {
    double edges[2];
    double beyond[2]; /* the next values; infinite if there are none */
    double suspect;   /* 0 if there is none, since many zeros are no marker */
} extent;

/* Such as −99, 9999 or −999.9; or a fill value, such as 1e36. */
static bool looks_like_a_marker(double value) {
    const double huge = 1e20;
    double size = fabs(value), power = 100;
    while (power < size && power < huge)
        power *= 10;
    return size >= huge || (power - size <= 1 && size < power);
}

/* The least value above `floor`, times the sign; infinite if there is none. */
static double next_above(const double *values, size_t count, double sign, double floor) {
    double least = INFINITY;
    for (size_t i = 0; i < count; i++)
        least = sign * values[i] > floor && sign * values[i] < least ? sign * values[i] : least;
    return least;
}

static size_t times_of(const double *values, size_t count, double value) {
    size_t times = 0;
    for (size_t i = 0; i < count; i++)
        times += values[i] == value;
    return times;
}

static bool is_far(const double *values, size_t count, double value, double gap) {
    return looks_like_a_marker(value)
               ? gap > GAP_OF_MARKER
               : gap > GAP_OF_OTHERS && count >= LEAST_ROWS && times_of(values, count, value) == 1;
}

/* Grows from the bulk, to the nearer of the next values first. */
static extent extent_of(double *values, size_t count) {
    const double signs[] = {-1, 1}, least_length = 2, length_of_sparse = 4;
    extent self = {.edges = {-ksv_select(values, count, count / 4),
                             ksv_select(values, count, count - 1 - count / 4)}};
    double *edges = self.edges, middle = edges[0] + edges[1];
    for (size_t side = 0; side < 2; side++) {
        double inwards = -INFINITY;
        for (size_t i = 0; i <= OUTERMOST; i++)
            inwards = next_above(values, count, -signs[side], inwards);
        edges[side] = fmax(edges[side], -inwards);
    }
    for (bool grows = true; grows;) {
        double span = edges[0] + edges[1],
               length = middle > 0 ? fmax(span / middle, least_length) : length_of_sparse, gaps[2];
        for (size_t side = 0; side < 2; side++) {
            self.beyond[side] = next_above(values, count, signs[side], edges[side]);
            gaps[side] = self.beyond[side] - edges[side];
        }
        grows = false;
        for (size_t turn = 0, side = gaps[1] < gaps[0]; turn < 2 && !grows; turn++, side = !side) {
            double value = signs[side] * self.beyond[side],
                   gap = span > 0 ? gaps[side] / span / length : 0;
            grows = isfinite(value) && !is_far(values, count, value, gap);
            if (grows && gap > GAP_OF_MARKER && times_of(values, count, value) > 1)
                self.suspect = value;
            edges[side] = grows ? self.beyond[side] : edges[side];
        }
    }
    return self;
}

static void add_marker(ksv_scope *scope, ksv_schema *schema, double value) {
    ksv_cell *markers = ksv_alloc(scope, schema->marker_count + 1, sizeof *markers);
    for (size_t i = 0; i < schema->marker_count; i++)
        markers[i] = schema->markers[i];
    markers[schema->marker_count++] = (ksv_cell){value, NULL};
    schema->markers = markers;
}

/* Flags the rows of its outliers. With `may_keep`, only if they are rare. */
static extent flag_rows(ksv_scope *scope, ksv_column_view own, bool may_keep, bool *flags) {
    double *values = ksv_alloc(scope, own.rows, sizeof *values);
    size_t count = 0, outliers = 0;
    for (size_t i = 0; i < own.rows; i++)
        if (!isnan(ksv_cell_of(own, i)))
            values[count++] = ksv_cell_of(own, i);
    extent inliers =
        count > 0 ? extent_of(values, count) : (extent){.beyond = {INFINITY, INFINITY}};
    for (size_t i = 0; i < count; i++)
        outliers += -values[i] > inliers.edges[0] || values[i] > inliers.edges[1];
    ksv_release(values);
    for (size_t i = 0; i < own.rows && (!may_keep || outliers <= 1 + count / RARE); i++)
        flags[i] |=
            -ksv_cell_of(own, i) > inliers.edges[0] || ksv_cell_of(own, i) > inliers.edges[1];
    return inliers;
}

static void set_limits(ksv_scope *scope, ksv_scaling *self, size_t entry, ksv_column_view own,
                       bool *flags) {
    ksv_schema *schema = self->schema;
    const ksv_input *input =
        entry < schema->count ? &schema->inputs[entry] : &schema->targets[entry - schema->count];
    bool is_target = ksv_is_target(schema, input->column);
    extent inliers = flag_rows(scope, own, !is_target, flags);
    double span = inliers.edges[0] + inliers.edges[1], limits[2];
    if (!input->is_logged && input->kind == KSV_NUMBER)
        self->suspects[input->column] = inliers.suspect;
    for (size_t side = 0; side < 2; side++) {
        bool has_outlier = isfinite(inliers.beyond[side]);
        self->has_outliers[input->column] |= has_outlier;
        limits[side] = inliers.edges[side] + span * (has_outlier ? REACH_OF_OUTLIERS : REACH);
        /* Later values of a series become its inputs, so there they must be gaps. */
        if (has_outlier && input == schema->targets && input->offset > 0 && !input->is_logged)
            add_marker(scope, schema, side ? inliers.beyond[side] : -inliers.beyond[side]);
    }
    if (!is_target && input->kind == KSV_NUMBER && own.rows >= LEAST_ROWS) {
        self->low[entry] = -limits[0];
        self->high[entry] = limits[1];
    }
}

static bool singles_out(ksv_scope *scope, const ksv_samples *train, size_t input, const bool *flags,
                        size_t example) {
    ksv_column_view own = ksv_view_column(scope, train, input);
    size_t i = 0;
    while (i < own.rows && (ksv_cell_of(own, i) == ksv_cell_of(own, example)) == flags[i])
        i++;
    ksv_release(own.copy);
    return i == own.rows;
}

/* 99 or 999 may be a price. It is real if its rows, and no others, share a value of some input. */
static bool is_explained(ksv_scope *scope, const ksv_samples *train, ksv_column_view target) {
    const size_t least_rows = 3;
    const double greatest = 1000;
    bool *flags = ksv_alloc(scope, train->count, sizeof *flags), are_modest = true,
         is_found = false;
    flag_rows(scope, target, false, flags);
    size_t count = 0, example = 0;
    for (size_t i = 0; i < train->count; i++)
        if (flags[i]) {
            double value = ksv_cell_of(target, i);
            are_modest &= value > 0 && value < greatest;
            example = i;
            count++;
        }
    for (size_t k = 0; k < train->inputs && are_modest && count >= least_rows && !is_found; k++)
        is_found = singles_out(scope, train, k, flags, example);
    ksv_release(flags);
    return is_found;
}

const bool *ksv_find_outliers(ksv_scope *scope, ksv_scaling *self, const ksv_samples *train) {
    const ksv_schema *schema = self->schema;
    bool *flags = ksv_alloc(scope, train->count, sizeof *flags);
    self->outlier_rows = 0;
    self->has_outliers = ksv_alloc(scope, ksv_name_count(schema->columns), sizeof(bool));
    self->suspects = ksv_alloc(scope, ksv_name_count(schema->columns), sizeof(double));
    for (size_t k = 0; k < schema->count; k++)
        if (schema->inputs[k].kind == KSV_NUMBER || schema->inputs[k].kind == KSV_TIME) {
            ksv_column_view own = ksv_view_column(scope, train, k);
            set_limits(scope, self, k, own, flags);
            ksv_release(own.copy);
        }
    for (size_t k = 0; k < schema->outputs && !schema->is_classification; k++) {
        ksv_column_view target = {
            .cells = train->y + k, .rows = train->count, .step = schema->outputs};
        if (!is_explained(scope, train, target))
            set_limits(scope, self, schema->count + k, target, flags);
    }
    for (size_t i = 0; i < train->count; i++)
        self->outlier_rows += flags[i];
    if (self->outlier_rows + 2 > train->count) /* then they are the rule */
        self->outlier_rows = 0;
    if (self->outlier_rows == 0)
        ksv_release(flags);
    return self->outlier_rows ? flags : NULL;
}
