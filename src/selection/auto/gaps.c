#include "selection/auto/gaps.h"

#include "base/sharding.h"
#include "selection/auto/optimiser.h"

enum { ROWS = 768, EVALUATIONS = 15, MOST_STEPS = 3, FEW_ROWS = 8, MATCHED_ROWS = 4096 };
#define CLEAR 3.0 /* standard errors */
#define STEP 0.01
#define LEAST_NOISE 1e-3 /* with a gap. The whole rows would else outvote it */

static bool *rows_with_gaps(ksv_scope *scope, const ksv_samples *rows, const bool *marks_gaps) {
    bool *flags = ksv_alloc(scope, rows->count, sizeof *flags);
    for (size_t k = 0; k < rows->inputs; k++) {
        if (!marks_gaps[k])
            continue;
        ksv_column_view column = ksv_view_column(scope, rows, k);
        for (size_t i = 0; i < rows->count; i++)
            flags[i] |= ksv_cell_of(column, i) > 0;
        ksv_release(column.copy);
    }
    return flags;
}

/* The indicators, of so many rows at most, that do not clearly go with another mean of a target. */
static bool *idle_indicators(ksv_scope *scope, const ksv_samples *rows, const ksv_split *split,
                             const bool *marks_gaps, double most) {
    bool *is_idle = ksv_duplicate(scope, marks_gaps, rows->inputs, sizeof *is_idle);
    for (size_t k = 0; k < rows->inputs; k++) {
        if (!marks_gaps[k])
            continue;
        ksv_column_view column = ksv_view_column(scope, rows, k);
        for (size_t output = 0; output < ksv_outputs(rows); output++) {
            ksv_moments all = {0}, own = {0};
            for (const size_t *row = split->rows; row < split->rows + split->training; row++) {
                ksv_moments_add(&all, ksv_targets(rows, *row)[output], 1);
                if (ksv_cell_of(column, *row) > 0)
                    ksv_moments_add(&own, ksv_targets(rows, *row)[output], 1);
            }
            is_idle[k] &= own.weight <= most && fabs(own.mean - all.mean) * sqrt(own.weight) <=
                                                    CLEAR * sqrt(all.squares / all.weight);
        }
        ksv_release(column.copy);
    }
    return is_idle;
}

/* The nearest row without the gap that input k marks, by the inputs other than it and the one
 * before it, which was filled. The row itself if there is none. */
static size_t match_of(const ksv_samples *rows, size_t row, size_t k) {
    size_t match = row;
    double least = INFINITY;
    for (size_t other = 0; other < rows->count; other++) {
        const double *a = ksv_row(rows, row), *b = ksv_row(rows, other);
        double square = b[k] > 0 ? INFINITY : 0;
        for (size_t j = 0; j < rows->inputs && square < least; j++)
            square += j == k || j + 1 == k ? 0 : (a[j] - b[j]) * (a[j] - b[j]);
        match = square < least ? other : match;
        least = fmin(least, square);
    }
    return match;
}

/* Whether rows with that gap have clearly other targets than their matches. If not, the other
 * inputs tell all that the gap does. */
static bool differs_from_matches(ksv_scope *scope, const ksv_samples *rows, size_t k) {
    size_t outputs = ksv_outputs(rows);
    ksv_moments *changes = ksv_alloc(scope, outputs, sizeof *changes);
    for (size_t row = 0; row < rows->count; row++) {
        if (!(ksv_row(rows, row)[k] > 0))
            continue;
        const double *own = ksv_targets(rows, row),
                     *other = ksv_targets(rows, match_of(rows, row, k));
        for (size_t i = 0; i < outputs; i++)
            ksv_moments_add(&changes[i], own[i] - other[i], 1);
    }
    bool differs = false;
    for (const ksv_moments *own = changes; own < changes + outputs; own++)
        differs |= fabs(own->mean) * own->weight > CLEAR * sqrt(own->squares);
    return differs;
}

/* It goes on by steps while each gains clearly. */
static double likeliest_factor(ksv_scope *scope, const ksv_tuning *tuning, const ksv_split *split,
                               const bool *marks_gaps) {
    const double clear = 10; /* in log-likelihood */
    ksv_split first = *split;
    first.training = ksv_min(split->training, ROWS);
    ksv_optimiser optimiser = ksv_optimiser_new(scope, tuning, &first);
    const ksv_sample *sample = &optimiser.full;
    const bool *has_gap = rows_with_gaps(scope, &sample->rows, marks_gaps);
    ksv_candidate candidate = ksv_first_candidate(&optimiser, KSV_LENGTH_SCALES, KSV_MATERN52);
    double best = INFINITY, factor = 1;
    for (size_t step = 0; step <= MOST_STEPS && !ksv_is_late(&optimiser); step++) {
        ksv_optimise(&optimiser, &candidate, sample, EVALUATIONS);
        if (!(candidate.value + clear < best))
            break;
        best = candidate.value;
        factor *= step > 0 ? STEP : 1;
        candidate.numbers[KSV_RIDGE] = ksv_log(factor * STEP); /* the usual noise, with a gap */
        for (size_t i = 0; i < sample->rows.count; i++)
            sample->noise[i] /= has_gap[i] ? STEP : 1;
    }
    return factor;
}

double *ksv_weights_for_gaps(ksv_scope *parent, ksv_tuning *tuning, const ksv_split *split,
                             const bool *marks_gaps) {
    const ksv_samples *train = tuning->train;
    ksv_scope *scope = ksv_scope_child(parent);
    /* Rows whose gap tells of the target count in full, or their mean would be lost. */
    bool *is_idle = idle_indicators(parent, train, split, marks_gaps, INFINITY);
    ksv_samples sample = {0};
    for (size_t k = 0; k < train->inputs; k++) {
        if (is_idle[k] || !marks_gaps[k])
            continue;
        if (sample.count == 0)
            sample =
                ksv_pick_rows(scope, train, split->rows, ksv_min(split->training, MATCHED_ROWS));
        is_idle[k] = !differs_from_matches(scope, &sample, k);
    }
    tuning->is_idle = is_idle;
    const bool *has_gap = rows_with_gaps(scope, train, tuning->is_idle);
    size_t count = 0;
    for (size_t i = 0; i < split->training; i++)
        count += has_gap[split->rows[i]];
    double factor = count > 0 && 2 * count < split->training
                        ? likeliest_factor(scope, tuning, split, tuning->is_idle)
                        : 1,
           *weights =
               factor < 1 ? ksv_alloc(parent, train->count, sizeof *weights) : train->weights;
    for (size_t i = 0; i < train->count && factor < 1; i++)
        weights[i] = ksv_weight_of(train, i) * (has_gap[i] ? factor : 1);
    tuning->is_linear = factor < 1 ? is_idle : NULL;
    tuning->is_idle = idle_indicators(parent, train, split, marks_gaps, FEW_ROWS);
    tuning->least_ridge = factor < 1 ? LEAST_NOISE * factor : 0;
    ksv_scope_free(scope);
    return weights;
}
