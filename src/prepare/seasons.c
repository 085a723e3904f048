#include "prepare/seasons.h"

#include "prepare/backtest.h"

enum {
    MOST_VALUES = 16384, /* the latest */
    MOST_SEASONS = 3,
    MOST_CYCLES = 4, /* that the lags reach back */
    MOST_RECENT = 3, /* lags beside those of a season */
    LEAST_STEPS = 8, /* of a forecast */
    LAGS_AT_ONCE = 8
};

#define SHALLOWEST_DIP 0.9

/* v(s), the variance of y[t] − y[t − s]: the error of repeating a season s, apart from a drift. It
 * takes several lags at once, since each one's sums must wait for their last terms. `known` is 1
 * for a value, and 0 for a gap and past the end. */
static void variogram(const double *y, const double *known, size_t count, size_t lag, double *v) {
    double pairs[LAGS_AT_ONCE] = {0}, sums[LAGS_AT_ONCE] = {0}, squares[LAGS_AT_ONCE] = {0};
    for (size_t t = 0; t + lag < count; t++)
#pragma GCC unroll 4
        for (size_t k = 0; k < LAGS_AT_ONCE; k++) {
            double both = known[t + lag + k] * known[t], change = both * (y[t + lag + k] - y[t]);
            pairs[k] += both;
            sums[k] += change;
            squares[k] += change * change;
        }
    for (size_t k = 0; k < LAGS_AT_ONCE; k++)
        v[k] = pairs[k] > 1 ? fmax(0, squares[k] - sums[k] * sums[k] / pairs[k]) / (pairs[k] - 1)
                            : NAN;
}

/* A season is a dip of v among the multiples of a step. Its depth is v(s) over the mean of v at the
 * multiples so far, as in the pitch detector YIN. Returns the deepest, or 0. */
static size_t deepest_dip(const double *v, size_t count, size_t step, size_t longest) {
    size_t season = 0;
    double deepest = SHALLOWEST_DIP, sum = 0, multiples = 0;
    for (size_t s = step; s <= longest; s += step) {
        sum += isnan(v[s]) ? 0 : v[s];
        /* A long season rests on fewer pairs. */
        double depth = v[s] * ++multiples / sum * (double)count / (double)(count - s);
        if (s > step && v[s] < v[s - step] && v[s] <= v[s + step] && depth < deepest) {
            deepest = depth;
            season = s;
        }
    }
    return season;
}

/* The deepest dip, after any among its multiples, as a week is among days. Each further one is at
 * most half as long. Ends with 0. */
static const size_t *find_seasons(ksv_scope *scope, const double *y, size_t count) {
    size_t longest = count / KSV_LEAST_CYCLES, found = 0,
           *seasons = ksv_alloc(scope, MOST_SEASONS + 1, sizeof *seasons);
    double *filled = ksv_alloc(scope, count + LAGS_AT_ONCE, sizeof *y),
           *known = ksv_alloc(scope, count + LAGS_AT_ONCE, sizeof *y),
           *v = ksv_alloc(scope, 2 * longest + 1 + LAGS_AT_ONCE, sizeof *v);
    for (size_t t = 0; t < count; t++) {
        known[t] = isnan(y[t]) ? 0 : 1;
        filled[t] = isnan(y[t]) ? 0 : y[t];
    }
    for (size_t s = 1; s <= longest + 1; s += LAGS_AT_ONCE)
        variogram(filled, known, count, s, v + s);
    size_t season = deepest_dip(v, count, 1, longest);
    if (season > 0) {
        size_t beyond = longest / season * season + season;
        variogram(filled, known, count, beyond, v + beyond);
        *seasons = deepest_dip(v, count, season, longest);
        found = *seasons > 0;
    }
    for (; found < MOST_SEASONS; season = deepest_dip(v, count, 1, (season + 1) / 2))
        seasons[found++] = season;
    return seasons;
}

/* The lags of a product of two autoregressions: those of each, and every sum of one from each. */
static ksv_lags product(ksv_scope *scope, ksv_lags a, ksv_lags b) {
    ksv_lags all = {0, ksv_alloc(scope, (a.count + 1) * (b.count + 1), sizeof(size_t))};
    for (size_t i = 0; i <= a.count; i++)
        for (size_t j = i == 0; j <= b.count; j++)
            all.steps[all.count++] = (i ? a.steps[i - 1] : 0) + (j ? b.steps[j - 1] : 0);
    return ksv_sorted_lags(all);
}

/* The first multiples of a season that are not below the horizon. */
static ksv_lags cycles_of(ksv_scope *scope, size_t season, size_t count, size_t horizon) {
    ksv_lags lags = ksv_lags_in_turn(scope, ksv_ceil_div(horizon, season), count);
    for (size_t i = 0; i < count; i++)
        lags.steps[i] *= season;
    return lags;
}

typedef struct {
    ksv_lags lags;
    double error;
} candidate;

/* Of equal ones, the first stays. */
static void offer(candidate *best, const ksv_backtest *test, ksv_lags lags, bool only_repeats) {
    double error = ksv_backtest_run(test, lags, only_repeats);
    if (error < best->error)
        *best = (candidate){lags, error};
}

/* One season's cycles, times a shorter season or none, times some recent values. */
static void offer_season(ksv_scope *scope, candidate *best, const ksv_backtest *test,
                         const size_t *season, size_t horizon) {
    for (size_t cycles = 1;
         cycles <= MOST_CYCLES && cycles * *season <= test->count / KSV_LEAST_CYCLES; cycles++)
        for (const size_t *shorter = season; *shorter; shorter++) {
            ksv_lags seasonal = product(scope, cycles_of(scope, *season, cycles, horizon),
                                        cycles_of(scope, *shorter, shorter > season, horizon));
            for (size_t recent = 0; recent <= MOST_RECENT; recent++)
                offer(best, test,
                      product(scope, seasonal, ksv_lags_in_turn(scope, horizon, recent)), false);
        }
}

size_t ksv_steps_to_judge(size_t season, size_t count) {
    return ksv_min(ksv_max(season, LEAST_STEPS), count / 4);
}

static ksv_backtest backtest_of(ksv_scope *scope, const double *values, size_t count, size_t step,
                                const size_t **seasons) {
    size_t used = ksv_min(count, MOST_VALUES);
    const double *y = ksv_standardised_series(scope, values + (count - used) * step, used, step);
    *seasons = find_seasons(scope, y, used);
    return ksv_backtest_new(scope, y, used, ksv_max(**seasons, 1),
                            ksv_steps_to_judge(**seasons, used));
}

ksv_lags ksv_choose_lags(ksv_scope *scope, const double *values, size_t count, size_t step,
                         size_t horizon) {
    static const size_t orders[] = {1, 2, 3, 4, 6, 8, 12, 16, 24};
    const size_t *seasons;
    const ksv_backtest test = backtest_of(scope, values, count, step, &seasons);
    candidate best = {ksv_lags_in_turn(scope, horizon, 1), INFINITY};
    for (size_t i = 0; i < KSV_COUNT_OF(orders); i++)
        offer(&best, &test, ksv_lags_in_turn(scope, horizon, orders[i]), false);
    for (const size_t *season = seasons; *season; season++) {
        offer_season(scope, &best, &test, season, horizon);
        offer(&best, &test, cycles_of(scope, *season, 1, horizon), true);
    }
    return best.lags;
}

size_t ksv_season_among(ksv_scope *scope, const double *values, size_t count, size_t step,
                        ksv_lags lags) {
    const size_t *seasons;
    const ksv_backtest test = backtest_of(scope, values, count, step, &seasons);
    candidate best = {.error = INFINITY};
    for (size_t k = 0; k < lags.count; k++)
        for (const size_t *season = seasons; *season; season++)
            if (lags.steps[k] % *season == 0)
                offer(&best, &test, (ksv_lags){1, lags.steps + k}, true);
    return best.lags.count ? *best.lags.steps : 0;
}
