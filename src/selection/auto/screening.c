#include "selection/auto/screening.h"

#include "base/order.h"
#include "numeric/threads.h"

#include <stdlib.h>

enum { LEAST_IN_A_BIN = 8, LEVELS_OF_SIZES = 2 };

typedef struct {
    const ksv_samples *rows;
    double *residuals, *sizes; /* weighted, and each about its mean */
    double least_gain;
    size_t *levels; /* for each input */
} screen;

/* In log-likelihood. Each coefficient's variance comes from its own rows, so it may vary. */
static double gain_at(const ksv_ranked *sorted, size_t count, const double *values, size_t outputs,
                      size_t level) {
    double found = 0, expected = 0, squares = 0;
    for (size_t bins = (size_t)1 << level, bin = 0; bin < bins; bin += 2)
        for (size_t k = 0; k < outputs; k++) {
            double coefficient = 0, variance = 0;
            for (size_t i = bin * count / bins, middle = (bin + 1) * count / bins,
                        end = (bin + 2) * count / bins;
                 i < end; i++) {
                double value = values[sorted[i].index * outputs + k];
                coefficient += i < middle ? value : -value;
                variance += value * value;
            }
            found += coefficient * coefficient;
            expected += variance;
            squares += variance * variance;
        }
    double ratio = found / expected;
    return ratio > 1 ? expected * expected / squares * (ratio - 1 - ksv_log(ratio)) / 2 : 0;
}

static void screen_inputs(ksv_scope *scope, void *context, size_t first, size_t end) {
    const screen *self = context;
    size_t count = self->rows->count;
    ksv_ranked *sorted = ksv_alloc(scope, count, sizeof *sorted);
    for (size_t k = first; k < end; k++) {
        for (size_t i = 0; i < count; i++)
            sorted[i] = (ksv_ranked){ksv_row(self->rows, i)[k], i};
        qsort(sorted, count, sizeof *sorted, ksv_by_value);
        double best = self->least_gain;
        for (size_t level = 1; count >> level >= LEAST_IN_A_BIN; level++) {
            double gain =
                fmax(gain_at(sorted, count, self->residuals, self->rows->outputs, level),
                     level <= LEVELS_OF_SIZES ? gain_at(sorted, count, self->sizes, 1, level) : 0);
            self->levels[k] = gain > best ? level : self->levels[k];
            best = fmax(best, gain);
        }
    }
}

size_t *ksv_screen(ksv_scope *scope, const ksv_tuning *tuning, const ksv_samples *rows) {
    const double margin = 3, a_cell = 300; /* in log-likelihood, and in flops */
    size_t size = rows->count * rows->outputs;
    screen self = {.rows = rows,
                   .residuals = ksv_alloc(scope, size, sizeof(double)),
                   .sizes = ksv_alloc(scope, rows->count, sizeof(double)),
                   .least_gain = margin + ksv_log((double)rows->inputs),
                   .levels = ksv_alloc(scope, rows->inputs, sizeof(size_t))};
    double mean = 0;
    for (size_t i = 0; i < size; i++)
        mean += fabs(rows->y[i]) / (double)rows->count;
    for (size_t i = 0; i < size && mean > 0; i++) {
        self.residuals[i] = sqrt(ksv_weight_of(rows, i / rows->outputs)) * rows->y[i] / mean;
        self.sizes[i / rows->outputs] += fabs(rows->y[i]) / mean - 1 / (double)rows->outputs;
    }
    ksv_parallel_for(scope, (ksv_loop){.task = screen_inputs,
                                       .context = &self,
                                       .items = rows->inputs,
                                       .flops = a_cell * (double)size});
    size_t *levels = ksv_alloc(scope, ksv_group_count(tuning), sizeof *levels);
    for (size_t k = 0; k < rows->inputs; k++)
        levels[tuning->groups[k]] = ksv_max(levels[tuning->groups[k]], self.levels[k]);
    return levels;
}
