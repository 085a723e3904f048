/* A value is far if a gap that dwarfs the rest of its column lies between them. A far input is
 * limited. A far target is an outlier if it is also rare, and no input bears it out. */
#include "base/sharding.h"
#include "numeric/select.h"
#include "pipeline/scaling.h"

enum {
    SAMPLE = 2048,
    LEAST_ROWS = 20, /* that show where an input ends */
    RARE = 100,      /* one row in so many ... */
    RARE_MARKER = 10 /* ... or in so many, if they share one value */
};
/* In spans. A trend is followed this far beyond the rows, but much less towards far values. */
#define REACH 4.0
#define REACH_TO_FAR 0.25
#define SIGNIFICANCE 0.01

typedef struct {
    ksv_scope *scope;
    ksv_scaling *scaling;
    const ksv_samples *train;
    const ksv_split *list;
    size_t count;            /* of its rows */
    double *values, *others; /* of a column each, in the list's order */
} screen;

/* The values of a column that are not far. Each side counts outwards, so the first edge is minus
 * the least of them. */
typedef struct {
    double edges[2];
    double middle;   /* the length of the shortest half of the distinct values */
    double distinct; /* in the sample */
} bulk;

/* The values beyond an edge of the bulk, up to `end`. */
typedef struct {
    double sign, edge, end;
    size_t rows;
    double share; /* of the column's weight */
    bool is_one_value;
} cluster;

static double weight_at(const screen *self, size_t index) {
    return ksv_weight_of(self->train, ksv_listed_row(self->list, index));
}

static void gather(const screen *self, size_t entry, double *values) {
    const ksv_samples *train = self->train;
    ksv_column_view column = entry < train->inputs
                                 ? ksv_view_column(self->scope, train, entry)
                                 : (ksv_column_view){.cells = train->y + entry - train->inputs,
                                                     .step = ksv_outputs(train)};
    for (size_t i = 0; i < self->count; i++)
        values[i] = ksv_cell_of(column, ksv_listed_row(self->list, i));
    ksv_release(column.copy);
}

static double span_of(const bulk *self) {
    return self->edges[0] + self->edges[1];
}

/* Long tails have long gaps, and few values tell little of their tail. */
static double longest_gap(const bulk *self) {
    const double few = 100, least_spans = 2;
    double spans = fmax(span_of(self) / self->middle, 2) * (1 + few / self->distinct) / 3;
    return self->middle > 0 ? span_of(self) * fmax(spans, least_spans) : INFINITY;
}

static void grow(const screen *self, bulk *inliers) {
    for (double before = -1; span_of(inliers) > before;) {
        before = span_of(inliers);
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

static bulk bulk_of(const screen *self) {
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
    bulk inliers = {.edges = {-sorted[first], sorted[first + half]}, .distinct = (double)distinct};
    inliers.middle = span_of(&inliers);
    grow(self, &inliers);
    return inliers;
}

static bool is_in(const cluster *self, double value) {
    return self->sign * value > self->edge && self->sign * value <= self->end;
}

/* The nearest far value, with any that lie about as far. It has no rows if there is none. */
static cluster next_cluster(const screen *self, const bulk *inliers, size_t side) {
    cluster far = {.sign = side ? 1 : -1, .edge = inliers->edges[side], .end = INFINITY};
    double nearest = INFINITY, farthest = -INFINITY, total = 0;
    for (size_t i = 0; i < self->count; i++)
        if (is_in(&far, self->values[i]))
            nearest = fmin(nearest, far.sign * self->values[i]);
    far.end = nearest + longest_gap(inliers) + (nearest - far.edge);
    for (size_t i = 0; i < self->count && nearest < INFINITY; i++) {
        total += weight_at(self, i);
        if (!is_in(&far, self->values[i]))
            continue;
        far.rows++;
        far.share += weight_at(self, i);
        farthest = fmax(farthest, far.sign * self->values[i]);
    }
    far.share /= total;
    far.end = farthest;
    far.is_one_value = farthest == nearest;
    return far;
}

static size_t rank_among(const double *sorted, size_t count, double value) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        *(sorted[middle] < value ? &low : &count) = middle + (sorted[middle] < value);
    }
    return low;
}

/* Whether they bunch along the input in `others`; if so, it marks the rows outside the bunch. If
 * the widest gap between m random rows, round a circle, holds the share g of all rows, the chance
 * of that is about m·(1 − g)^(m − 1). */
static bool bunches(ksv_scope *scope, const screen *self, const cluster *far, bool *is_outside) {
    double *own = ksv_alloc(scope, far->rows, sizeof *own);
    size_t *gaps = ksv_alloc(scope, far->rows + 1, sizeof *gaps),
           *places = ksv_alloc(scope, self->count, sizeof *places), widest = 0;
    for (size_t i = 0, j = 0; i < self->count; i++)
        if (is_in(far, self->values[i]))
            own[j++] = fmin(self->others[i], INFINITY); /* which stands for a missing cell */
    ksv_sort(own, far->rows);
    for (size_t i = 0; i < self->count; i++) {
        double value = fmin(self->others[i], INFINITY);
        size_t rank = rank_among(own, far->rows, value) % far->rows;
        gaps[places[i] = own[rank] != value ? rank : far->rows]++;
        widest = gaps[rank] > gaps[widest] ? rank : widest;
    }
    double m = (double)far->rows, rest = 1 - (double)gaps[widest] / (double)self->count;
    if (m * ksv_exp((m - 1) * ksv_log(rest)) * (double)self->scaling->schema->count >= SIGNIFICANCE)
        return false;
    for (size_t i = 0; i < self->count; i++)
        is_outside[i] |= places[i] == widest;
    return true;
}

/* Whether the line through the bulk, along the input in `others`, goes most of the way to them. */
static bool is_on_line(const screen *self, const bulk *inliers, const cluster *far) {
    ksv_moments x = {0}, y = {0};
    double product = 0, missed = 0, distance = 0;
    for (size_t i = 0; i < self->count; i++)
        if (-self->values[i] <= inliers->edges[0] && self->values[i] <= inliers->edges[1] &&
            !isnan(self->others[i])) {
            double change = weight_at(self, i) * (self->others[i] - x.mean);
            ksv_moments_add(&x, self->others[i], weight_at(self, i));
            ksv_moments_add(&y, self->values[i], weight_at(self, i));
            product += change * (self->values[i] - y.mean);
        }
    for (size_t i = 0; i < self->count; i++)
        if (is_in(far, self->values[i])) {
            missed +=
                fabs(self->values[i] - y.mean - product / x.squares * (self->others[i] - x.mean));
            distance += fabs(self->values[i] - y.mean);
        }
    return missed < distance / 2;
}

/* One value that repeats could mark gaps, and those come in spells and favour some conditions. So
 * it must also fill a good part of its bunch, and a date says nothing of it. The earlier values of
 * a series are no other column. */
static bool is_borne_out(const screen *self, const bulk *inliers, const cluster *far) {
    const size_t part = 3;
    const ksv_schema *schema = self->scaling->schema;
    bool is_bunched = false, is_linear = false,
         *is_outside = ksv_alloc(self->scope, self->count, sizeof *is_outside);
    for (size_t k = 0; k < schema->count && !is_linear; k++) {
        const ksv_input *input = &schema->inputs[k];
        if (ksv_is_target(schema, input->column) ||
            (far->is_one_value && input->kind >= KSV_TIME && input->kind <= KSV_COSINE))
            continue;
        ksv_scope *scope = ksv_scope_child(self->scope);
        gather(self, k, self->others);
        is_linear = is_on_line(self, inliers, far);
        is_bunched |= bunches(scope, self, far, is_outside);
        ksv_scope_free(scope);
    }
    size_t inside = 0;
    for (size_t i = 0; i < self->count; i++)
        inside += !is_outside[i];
    ksv_release(is_outside);
    return is_linear || (is_bunched && (!far->is_one_value || inside <= part * far->rows));
}

static void suspect(const screen *self, const ksv_input *input, const cluster *far) {
    const double most = 0.5;
    if (far->is_one_value && far->rows > 1 && far->share < most && input->kind == KSV_NUMBER &&
        !input->is_logged)
        self->scaling->suspects[input->column] = far->sign * far->end;
}

static void limit_input(const screen *self, size_t k, bool *is_far) {
    gather(self, k, self->values);
    bulk inliers = bulk_of(self);
    double limits[2];
    bool has_any = false;
    for (size_t side = 0; side < 2; side++) {
        cluster far = next_cluster(self, &inliers, side);
        limits[side] = inliers.edges[side] + span_of(&inliers) * (far.rows ? REACH_TO_FAR : REACH);
        suspect(self, &self->scaling->schema->inputs[k], &far);
        has_any |= far.rows > 0;
    }
    self->scaling->has_outliers[self->scaling->schema->inputs[k].column] |= has_any;
    if (!has_any && (self->count < LEAST_ROWS || self->scaling->schema->inputs[k].kind == KSV_TIME))
        return;
    self->scaling->low[k] = -limits[0];
    self->scaling->high[k] = limits[1];
    for (size_t i = 0; i < self->count && has_any; i++)
        is_far[ksv_listed_row(self->list, i)] |=
            -self->values[i] > limits[0] || self->values[i] > limits[1];
}

/* Later values of a series become its inputs, so there an outlier must be a gap. */
static void add_marker(ksv_scope *scope, ksv_schema *schema, double value) {
    ksv_cell *markers = ksv_alloc(scope, schema->marker_count + 1, sizeof *markers);
    for (size_t i = 0; i < schema->marker_count; i++)
        markers[i] = schema->markers[i];
    markers[schema->marker_count++] = (ksv_cell){value, NULL};
    schema->markers = markers;
}

/* Takes in far values, cluster by cluster, until it meets one that is to be left out. */
static bulk inliers_of_target(ksv_scope *owner, const screen *self, size_t output) {
    ksv_schema *schema = self->scaling->schema;
    const ksv_input *target = &schema->targets[output];
    gather(self, schema->count + output, self->values);
    bulk inliers = bulk_of(self);
    for (size_t side = 0; side < 2; side++)
        for (cluster far; (far = next_cluster(self, &inliers, side)).rows > 0;) {
            bool is_real = is_borne_out(self, &inliers, &far),
                 is_rare = far.share * (far.is_one_value ? RARE_MARKER : RARE) < 1 ||
                           (far.rows == 1 && far.share * (double)self->count < 2);
            if (!is_real)
                suspect(self, target, &far);
            if (!is_real && is_rare && !schema->keeps_outliers) {
                self->scaling->has_outliers[target->column] = true;
                if (ksv_is_series(schema) && !target->is_logged)
                    add_marker(owner, schema, far.sign * far.end);
                break;
            }
            inliers.edges[side] = far.end;
        }
    return inliers;
}

/* In the target, or among the earlier values of a series. */
static void flag_outliers(const screen *self, size_t output, const bulk *inliers, bool *flags) {
    const ksv_schema *schema = self->scaling->schema;
    screen all = *self;
    all.list = NULL;
    all.count = self->train->count;
    for (size_t k = 0; k <= schema->count; k++) {
        if (k < schema->count && (schema->inputs[k].column != schema->targets[output].column ||
                                  schema->inputs[k].kind != KSV_NUMBER))
            continue;
        gather(&all, k < schema->count ? k : k + output, all.values);
        for (size_t i = 0; i < all.count; i++)
            flags[i] |= -all.values[i] > inliers->edges[0] || all.values[i] > inliers->edges[1];
    }
}

ksv_outliers ksv_find_outliers(ksv_scope *owner, ksv_scope *scope, ksv_scaling *scaling,
                               const ksv_samples *train, const ksv_split *list) {
    const ksv_schema *schema = scaling->schema;
    size_t count = ksv_listed_count(train, list), room = ksv_max(count, train->count),
           columns = ksv_name_count(schema->columns);
    screen self = {scope,
                   scaling,
                   train,
                   list,
                   count,
                   ksv_alloc(scope, room, sizeof(double)),
                   ksv_alloc(scope, room, sizeof(double))};
    ksv_outliers found = {ksv_alloc(scope, train->count, sizeof(bool)),
                          ksv_alloc(scope, train->count, sizeof(bool))};
    scaling->has_outliers = ksv_alloc(owner, columns, sizeof(bool));
    ksv_fill_nan(scaling->suspects = ksv_alloc(owner, columns, sizeof(double)), columns);
    for (size_t k = 0; k < schema->count; k++) {
        const ksv_input *input = &schema->inputs[k];
        if ((input->kind == KSV_NUMBER || input->kind == KSV_TIME) &&
            !ksv_is_target(schema, input->column))
            limit_input(&self, k, found.has_far_input);
    }
    for (size_t k = 0; k < schema->outputs && !schema->is_classification; k++) {
        bulk inliers = inliers_of_target(owner, &self, k);
        if (scaling->has_outliers[schema->targets[k].column])
            flag_outliers(&self, k, &inliers, found.is_left_out);
    }
    scaling->outlier_rows = 0;
    for (size_t i = 0; i < train->count; i++)
        scaling->outlier_rows += found.is_left_out[i];
    if (scaling->outlier_rows + 2 > train->count) { /* then they are the rule */
        scaling->outlier_rows = 0;
        memset(found.is_left_out, 0, train->count);
    }
    ksv_release(self.values);
    ksv_release(self.others);
    return found;
}
