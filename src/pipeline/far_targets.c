/* Whether the inputs tell which rows have a far target. */
#include "numeric/select.h"
#include "pipeline/far_values.h"

#include <float.h>

#define SIGNIFICANCE 0.01

static size_t rank_among(const double *sorted, size_t count, double value) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        *(sorted[middle] < value ? &low : &count) = middle + (sorted[middle] < value);
    }
    return low;
}

/* Where the far rows lie along one input. */
typedef struct {
    double chance; /* that random rows would lie so close together */
    double shift;  /* Wilcoxon's rank sum, in standard errors */
    size_t spells; /* runs with no other row among them */
    bool is_at_end;
} placement;

/* Along the input in `others`. If the widest gap between m random rows, round a circle, holds the
 * share g of all rows, the chance of that is about m·(1 − g)^(m − 1). It flags the rows in that
 * gap. */
static placement placement_of(ksv_scope *scope, const ksv_screen *self, const ksv_cluster *far,
                              bool *is_in_gap) {
    double *own = ksv_alloc(scope, far->rows, sizeof *own), m = (double)far->rows,
           n = (double)self->count, excess = 0;
    size_t *gaps = ksv_alloc(scope, far->rows + 1, sizeof *gaps),
           *places = ksv_alloc(scope, self->count, sizeof *places), widest = 0, before = 0,
           after = 0, spells = 0;
    for (size_t i = 0, j = 0; i < self->count; i++)
        if (ksv_is_in_cluster(far, self->values[i]))
            own[j++] = fmin(self->others[i], DBL_MAX); /* which stands for a missing cell */
    ksv_sort(own, far->rows);
    for (size_t i = 0; i < self->count; i++) {
        double value = fmin(self->others[i], DBL_MAX);
        size_t below = rank_among(own, far->rows, value), gap = below % far->rows,
               up_to = rank_among(own, far->rows, nextafter(value, INFINITY));
        excess += ((double)(below + up_to) - m) / 2;
        before += up_to == 0;
        after += below == far->rows;
        spells += gaps[places[i] = below == up_to ? gap : far->rows]++ == 0 && below == up_to;
        widest = gaps[gap] > gaps[widest] ? gap : widest;
    }
    for (size_t i = 0; i < self->count; i++)
        is_in_gap[i] = places[i] == widest;
    return (placement){m * ksv_exp((m - 1) * ksv_log(1 - (double)gaps[widest] / n)),
                       excess / sqrt(m * (n - m) * (n + 1) / 12), spells,
                       before == 0 || after == 0};
}

/* Whether the line through the bulk, along the input in `others`, goes most of the way to them. */
static bool is_on_line(const ksv_screen *self, const ksv_bulk *inliers, const ksv_cluster *far) {
    ksv_moments x = {0}, y = {0};
    double product = 0, missed = 0, distance = 0;
    for (size_t i = 0; i < self->count; i++)
        if (-self->values[i] <= inliers->edges[0] && self->values[i] <= inliers->edges[1] &&
            !isnan(self->others[i])) {
            double change = ksv_screened_weight(self, i) * (self->others[i] - x.mean);
            ksv_moments_add(&x, self->others[i], ksv_screened_weight(self, i));
            ksv_moments_add(&y, self->values[i], ksv_screened_weight(self, i));
            product += change * (self->values[i] - y.mean);
        }
    for (size_t i = 0; i < self->count; i++)
        if (ksv_is_in_cluster(far, self->values[i])) {
            missed +=
                fabs(self->values[i] - y.mean - product / x.squares * (self->others[i] - x.mean));
            distance += fabs(self->values[i] - y.mean);
        }
    return missed < distance / 2;
}

/* A date, or a counter: in order, most rows are one and the same step apart. Sorts `others`. */
static bool is_clock(const ksv_screen *self, ksv_input_kind kind) {
    const double tolerance = 0.01;
    double *steps = self->others;
    size_t count = 0, usual = 0;
    if (kind != KSV_NUMBER)
        return kind >= KSV_TIME && kind <= KSV_COSINE;
    for (size_t i = 0; i < self->count; i++)
        if (!isnan(self->others[i]))
            steps[count++] = self->others[i];
    ksv_sort(steps, count);
    for (size_t i = 0; i + 1 < count; i++)
        steps[i] = steps[i + 1] - steps[i];
    ksv_sort(steps, count -= count > 0);
    for (size_t i = 0; i < count; i++)
        usual += fabs(steps[i] - steps[count / 2]) < tolerance * steps[count / 2];
    return 2 * usual > self->count;
}

/* A few values could be markers of gaps. Those come in spells, so each spell counts once, and a
 * clock explains only those beyond a threshold of a number. They also favour some conditions, so
 * they must fill much of their bunch. The earlier values of a series do not count as inputs. */
bool ksv_is_related(const ksv_screen *self, const ksv_bulk *inliers, const ksv_cluster *far) {
    const size_t part = 3;
    const ksv_schema *schema = self->scaling->schema;
    const double level = SIGNIFICANCE / (double)schema->count;
    bool may_mark = far->values <= KSV_MOST_MARKERS, is_bunched = false, is_sure = false,
         *is_outside = ksv_alloc(self->scope, 2 * self->count, sizeof *is_outside),
         *is_in_gap = is_outside + self->count;
    size_t spells = far->rows, inside = 0;
    double shift = 0;
    for (size_t k = 0; k < schema->count && !is_sure; k++) {
        ksv_input_kind kind = schema->inputs[k].kind;
        if (ksv_is_target(schema, schema->inputs[k].column))
            continue;
        ksv_scope *scope = ksv_scope_child(self->scope);
        ksv_gather_entry(self, k, self->others);
        placement found = placement_of(scope, self, far, is_in_gap);
        ksv_scope_free(scope);
        is_sure = is_on_line(self, inliers, far);
        if (may_mark && is_clock(self, kind)) {
            is_sure |= kind == KSV_NUMBER && found.is_at_end && found.chance < level;
            spells = kind <= KSV_TIME ? ksv_min(spells, found.spells) : spells;
            continue;
        }
        shift = fmax(shift, fabs(found.shift));
        is_bunched |= found.chance < level;
        for (size_t i = 0; i < self->count && found.chance < level; i++)
            is_outside[i] |= is_in_gap[i];
    }
    for (size_t i = 0; i < self->count; i++)
        inside += !is_outside[i];
    ksv_release(is_outside);
    return is_sure || (is_bunched && (!may_mark || inside <= part * far->rows)) ||
           shift * sqrt((double)spells / (double)far->rows) > -ksv_normal_quantile(level / 2);
}
