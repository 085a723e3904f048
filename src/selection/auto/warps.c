#include "selection/auto/warps.h"

#include "base/sharding.h"
#include "numeric/elementary.h"
#include "numeric/select.h"

enum { MOST_VALUES = 4096 };
/* In log-likelihood a row, by which an asinh must make an input look more normal. */
#define WORTHWHILE_GAIN 0.15
/* Between the two values of a switch. Standardising would put a rare one far from all else. */
#define SWITCH_GAP 1.5

/* Sets the shift and the scale, and returns the mean log-likelihood of the values if their warps
 * are normal, but for a constant. */
static double standardise(ksv_warp *warp, const double *values, size_t count) {
    double mean = 0, squares = 0, log_slopes = 0;
    warp->shift = 0;
    warp->scale = 1;
    for (size_t i = 0; i < count; i++) {
        double u = ksv_standardised(warp, values[i]), x = values[i] - warp->centre,
               change = u - mean;
        mean += change / (double)(i + 1);
        squares += change * (u - mean);
        if (warp->softness > 0)
            log_slopes -= ksv_log(warp->softness * warp->softness + x * x) / 2;
    }
    warp->shift = mean;
    warp->scale = sqrt(squares / (double)count);
    return log_slopes / (double)count - ksv_log(warp->scale);
}

static ksv_warp likeliest_warp(const double *sorted, size_t count, bool softens) {
    ksv_warp best = {0};
    double to_beat = standardise(&best, sorted, count) + WORTHWHILE_GAIN, deviation = best.scale;
    const double centres[] = {sorted[0], sorted[count / 2], sorted[count - 1]},
                 shares[] = {1, 0.3, 0.1, 0.03, 0.01};
    for (size_t c = 0; c < KSV_COUNT_OF(centres) && softens; c++)
        for (size_t s = 0; s < KSV_COUNT_OF(shares); s++) {
            ksv_warp warp = {.centre = centres[c], .softness = shares[s] * deviation};
            double likelihood = standardise(&warp, sorted, count);
            if (likelihood > to_beat) {
                to_beat = likelihood;
                best = warp;
            }
        }
    return best;
}

static size_t count_distinct(const double *sorted, size_t count) {
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        distinct += sorted[i] != sorted[i - 1];
    return distinct;
}

/* One warp basis for each of some stretches that hold equally many distinct values. */
static void place_bases(ksv_warp *warp, double *sorted, size_t count) {
    const double narrowest = 0.01;
    size_t gaps = 0;
    for (size_t i = 1; i < count; i++)
        if (sorted[i] != sorted[gaps])
            sorted[++gaps] = sorted[i];
    size_t bases = ksv_min(KSV_WARP_BASES, gaps);
    for (size_t j = 0; j < bases; j++) {
        double low = ksv_standardised(warp, sorted[j * gaps / bases]),
               high = ksv_standardised(warp, sorted[(j + 1) * gaps / bases]);
        warp->knots[j] = (low + high) / 2;
        warp->spans[j] = fmax(high - low, narrowest);
    }
}

/* Its second value may be too rare to be in the sample. */
static ksv_warp warp_of_switch(ksv_scope *scope, const ksv_samples *train, size_t input) {
    ksv_column_view column = ksv_view_column(scope, train, input);
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0; i < train->count; i++) {
        least = fmin(least, ksv_cell_of(column, i));
        greatest = fmax(greatest, ksv_cell_of(column, i));
    }
    ksv_release(column.copy);
    return (ksv_warp){.centre = least,
                      .scale = greatest > least ? (greatest - least) / SWITCH_GAP : 1};
}

/* Neither levels nor a few groups can tell where a step lies, so those inputs get none. */
ksv_warp *ksv_warps_of(ksv_scope *scope, const ksv_samples *sample, const ksv_tuning *tuning,
                       bool softens) {
    size_t count = ksv_min(sample->count, MOST_VALUES);
    ksv_warp *warps = ksv_alloc(scope, sample->inputs, sizeof *warps);
    double *values = ksv_alloc(scope, count, sizeof *values);
    for (size_t k = 0; k < sample->inputs; k++) {
        bool is_idle = tuning->is_idle && tuning->is_idle[k];
        if (is_idle || (tuning->is_rigid && tuning->is_rigid[k])) {
            warps[k].scale = is_idle ? KSV_LARGEST : 1;
            continue;
        }
        for (size_t i = 0; i < count; i++)
            values[i] = ksv_row(sample, i)[k];
        ksv_sort(values, count);
        if (count_distinct(values, count) > 2)
            warps[k] = likeliest_warp(values, count, softens);
        if (!(warps[k].scale > 0))
            warps[k] = warp_of_switch(scope, tuning->train, k);
        else if (!(tuning->levels && tuning->levels[k]) &&
                 !(tuning->is_shared && tuning->is_shared[k]))
            place_bases(&warps[k], values, count);
    }
    ksv_release(values);
    return warps;
}

ksv_target_warp ksv_target_warp_of(const ksv_samples *train, const size_t *rows, size_t count) {
    const double least_skew = 0.5;
    double least = INFINITY, greatest = -INFINITY, skew = 0;
    ksv_moments moments = {0};
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, train->y[rows[i]]);
        greatest = fmax(greatest, train->y[rows[i]]);
        ksv_moments_add(&moments, train->y[rows[i]], ksv_weight_of(train, rows[i]));
    }
    bool has_two_values = true;
    double deviation = sqrt(moments.squares / moments.weight);
    for (size_t i = 0; i < count; i++) {
        double y = train->y[rows[i]], score = (y - moments.mean) / deviation;
        has_two_values &= y == least || y == greatest;
        skew += ksv_weight_of(train, rows[i]) * score * score * score / moments.weight;
    }
    if (has_two_values || !(fabs(skew) > least_skew))
        return (ksv_target_warp){0};
    /* New rows go a little beyond these, so the curve goes on by a factor of 2 each way. */
    double half = copysign(deviation / 2, skew);
    return (ksv_target_warp){.anchor = (skew > 0 ? least : greatest) - half,
                             .softness = half,
                             .top = ksv_log(4 * (1 + (greatest - least) / deviation))};
}
