/* Forward selection. The sizes of the errors are taken as exponential, which forgives long tails.
 * Each step bins the rows along every input, and takes the one whose bins' means gain most. */
#include "selection/noise_model.h"

#include "base/order.h"
#include "base/sharding.h"

#include <stdlib.h>

enum { MOST_TERMS = 8, MOST_INPUTS = 256, USUAL_BIN = 80, LEAST_BIN = 8 };
#define PRIOR_ROWS 2.0 /* in each bin, so that no factor is 0 */

/* An input, or the prediction. */
typedef struct {
    ksv_column_view values;
    size_t input, *order; /* of the rows, from its least value */
} column;

static int by_value(const void *a, const void *b, void *values) {
    size_t first = *(const size_t *)a, second = *(const size_t *)b;
    int order = KSV_ORDER(ksv_cell_of(*(ksv_column_view *)values, first),
                          ksv_cell_of(*(ksv_column_view *)values, second));
    return order ? order : KSV_ORDER(first, second);
}

static column column_of(ksv_scope *scope, ksv_column_view values, size_t input) {
    column self = {values, input, ksv_indices(scope, values.rows)};
    qsort_r(self.order, values.rows, sizeof(size_t), by_value, &values);
    return self;
}

static double value_at(const column *self, size_t place) {
    return ksv_cell_of(self->values, self->order[place]);
}

static size_t end_of_ties(const column *self, size_t end) {
    while (end < self->values.rows && value_at(self, end) == value_at(self, end - 1))
        end++;
    return end;
}

/* Equal values share a bin. If they are many they get their own, as do the few rows beside them. */
static size_t end_of_bin(const column *self, size_t first, size_t size) {
    size_t count = self->values.rows, end = end_of_ties(self, first + 1);
    for (size_t next; end - first < size && end < count; end = next) {
        next = end_of_ties(self, end + 1);
        if (next - end >= size && end - first >= LEAST_BIN)
            break;
    }
    bool is_rest_tied = end < count && end_of_ties(self, end + 1) == count;
    return count - end < (is_rest_tied ? LEAST_BIN : size / 2) ? count : end;
}

/* Returns its gain in log-likelihood, less what its knots would gain by chance. The sizes have the
 * mean 1, and this variance. */
static double term_along(const column *self, const double *sizes, double variance,
                         ksv_noise_term *term) {
    const double least_prior = 0.1;
    size_t count = self->values.rows, knots = 0,
           size = ksv_max(ksv_min(USUAL_BIN, count / 3), ksv_ceil_div(count, KSV_MOST_KNOTS));
    double gain = 0;
    *term = (ksv_noise_term){.input = (double)self->input};
    for (size_t first = 0, end; first < count; first = end, knots++) {
        end = knots + 1 < KSV_MOST_KNOTS ? end_of_bin(self, first, size) : count;
        double sum = 0, rows = (double)(end - first);
        for (size_t i = first; i < end; i++)
            sum += sizes[self->order[i]];
        double mean = (sum + fmin(1, sum / rows + least_prior) * PRIOR_ROWS) / (rows + PRIOR_ROWS);
        term->knots[knots] = value_at(self, (first + end) / 2);
        term->values[knots] = ksv_log(mean);
        gain += sum - sum / mean - rows * term->values[knots];
    }
    term->count = (double)knots;
    return gain / variance - term->count;
}

/* To a mean of 1. Returns their variance. */
static double normalise(double *sizes, size_t count) {
    ksv_moments moments = {0};
    for (size_t i = 0; i < count; i++)
        ksv_moments_add(&moments, sizes[i], 1);
    for (size_t i = 0; i < count; i++)
        sizes[i] /= moments.mean;
    return moments.squares / moments.weight / moments.mean / moments.mean;
}

/* Divides the sizes by the best term. Its count is 0 if none gains clearly. */
static ksv_noise_term next_term(const column *columns, size_t count, double *sizes) {
    const double least_gain = 3, least_variance = 0.5; /* about that of normal errors */
    size_t rows = columns->values.rows;
    double variance = normalise(sizes, rows), most = least_gain + ksv_log((double)count);
    ksv_noise_term best = {0}, term;
    const column *along = NULL;
    for (const column *own = columns; own < columns + count && variance > 0; own++) {
        double gain = term_along(own, sizes, fmax(variance, least_variance), &term);
        if (gain > most) {
            most = gain;
            best = term;
            along = own;
        }
    }
    for (size_t i = 0; i < rows && along; i++)
        sizes[i] /= ksv_exp(ksv_noise_term_at(&best, ksv_cell_of(along->values, i)));
    return best;
}

void ksv_learn_noise(ksv_scope *owner, ksv_widths *widths, const ksv_schema *schema,
                     const ksv_samples *rows, const double *predictions) {
    if (rows->count < (size_t)6 * LEAST_BIN)
        return;
    ksv_scope *scope = ksv_scope_child(owner);
    column columns[MOST_INPUTS + 1];
    size_t count = 0;
    for (size_t k = 0; k < schema->count && schema->count <= MOST_INPUTS; k++)
        if (schema->inputs[k].kind != KSV_CODE && schema->inputs[k].kind != KSV_GAP)
            columns[count++] = column_of(scope, ksv_view_column(scope, rows, k), k);
    for (size_t output = 0; output < rows->outputs; output++) {
        ksv_scope *brief = ksv_scope_child(scope);
        double *sizes = ksv_one_output(brief, rows, output).y;
        columns[count] = column_of(
            brief, (ksv_column_view){predictions + output, rows->count, .step = rows->outputs},
            schema->count);
        for (size_t step = 0; step < MOST_TERMS; step++) {
            ksv_noise_term term = next_term(columns, count + 1, sizes);
            if (term.count == 0)
                break;
            term.output = (double)output;
            widths->terms = ksv_grow(owner, widths->terms, widths->term_count + 1, sizeof term);
            widths->terms[widths->term_count++] = term;
        }
        ksv_scope_free(brief);
    }
    ksv_scope_free(scope);
}
