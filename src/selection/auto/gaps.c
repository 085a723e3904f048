#include "selection/auto/gaps.h"

#include "base/sharding.h"
#include "selection/auto/optimiser.h"

enum { ROWS = 768, EVALUATIONS = 15, MOST_STEPS = 3, FEW_ROWS = 8 };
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
static const bool *idle_indicators(ksv_scope *scope, const ksv_samples *rows,
                                   const ksv_split *split, const bool *marks_gaps, double most) {
    const double clear = 3; /* standard errors */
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
                                                    clear * sqrt(all.squares / all.weight);
        }
        ksv_release(column.copy);
    }
    return is_idle;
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
    tuning->is_idle = idle_indicators(parent, train, split, marks_gaps, INFINITY);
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
    if (factor == 1)
        tuning->is_idle = idle_indicators(parent, train, split, marks_gaps, FEW_ROWS);
    tuning->least_ridge = factor < 1 ? LEAST_NOISE * factor : 0;
    ksv_scope_free(scope);
    return weights;
}
