#include "pipeline/widths.h"

#include "numeric/select.h"
#include "prepare/structure.h"
#include "solvers/state.h"

#include <float.h>
#include <stdlib.h>

enum {
    TERM_FIELDS = sizeof(ksv_noise_term) / sizeof(double),
    OUTPUT_FIELDS = sizeof(ksv_output_widths) / sizeof(double)
};

ksv_widths *ksv_widths_new(ksv_scope *scope, const ksv_schema *schema) {
    ksv_widths self = {.outputs = ksv_alloc(scope, schema->outputs, sizeof(ksv_output_widths)),
                       .gaps = ksv_alloc(scope, schema->count, schema->outputs * sizeof(double))};
    for (size_t k = 0; k < schema->outputs; k++)
        self.outputs[k].far = 1;
    return ksv_duplicate(scope, &self, 1, sizeof self);
}

static void require_within(const ksv_archive *archive, const char *name, const double *values,
                           size_t count, double least, double greatest) {
    for (size_t i = 0; i < count && archive->get; i++)
        if (!(values[i] >= least && values[i] <= greatest))
            ksv_archive_damaged(archive, name);
}

void ksv_widths_serialise(ksv_widths **place, const ksv_schema *schema,
                          const ksv_archive *archive) {
    if (archive->put ? !*place : !schema || !ksv_is_stored(archive, "widths"))
        return;
    const double largest = 1e290, largest_log = 30;
    ksv_widths *self = *place = archive->put ? *place : ksv_widths_new(archive->owner, schema);
    ksv_serialise_array(
        archive, (ksv_entry){"widths", .count = schema->outputs * OUTPUT_FIELDS, self->outputs});
    ksv_serialise_array(archive, (ksv_entry){"gap_variances",
                                             .count = schema->count * schema->outputs, self->gaps});
    ksv_serialise_count(archive, "group_count", &self->group_count);
    ksv_serialise_vector(archive, "group_keys", &self->groups, self->group_count);
    ksv_serialise_vector(archive, "shared_inputs", &self->is_shared,
                         self->group_count ? schema->count : 0);
    ksv_serialise_count(archive, "grid_level_count", &self->level_count);
    ksv_as_count(archive, "grid_level_count", (double)self->level_count, INT32_MAX);
    ksv_serialise_vector(archive, "grid_levels", &self->levels, 2 * self->level_count);
    for (size_t j = 0; j < self->level_count; j++)
        ksv_as_count(archive, "grid_levels", self->levels[2 * j], (double)schema->count - 1);
    ksv_serialise_count(archive, "noise_term_count", &self->term_count);
    ksv_as_count(archive, "noise_term_count", (double)self->term_count, INT32_MAX);
    double *terms = (double *)self->terms;
    ksv_serialise_vector(archive, "noise_terms", &terms, self->term_count * TERM_FIELDS);
    self->terms = (ksv_noise_term *)terms;
    for (size_t j = 0; j < self->term_count; j++) {
        ksv_as_count(archive, "noise_terms", self->terms[j].input, (double)schema->count);
        ksv_as_count(archive, "noise_terms", self->terms[j].count - 1, KSV_MOST_KNOTS - 1);
        require_within(archive, "noise_terms", self->terms[j].knots, KSV_MOST_KNOTS, -DBL_MAX,
                       DBL_MAX);
        require_within(archive, "noise_terms", self->terms[j].values, KSV_MOST_KNOTS, -largest_log,
                       largest_log);
    }
    require_within(archive, "widths", (const double *)self->outputs,
                   schema->outputs * OUTPUT_FIELDS, 0, largest);
    require_within(archive, "gap_variances", self->gaps, schema->count * schema->outputs, 0,
                   largest);
}

double ksv_noise_term_at(const ksv_noise_term *term, double value) {
    size_t j = 0;
    while ((double)j < term->count && term->knots[j] < value)
        j++;
    if (j == 0 || (double)j == term->count)
        return term->values[j ? j - 1 : 0];
    return term->values[j - 1] + (term->values[j] - term->values[j - 1]) *
                                     (value - term->knots[j - 1]) /
                                     (term->knots[j] - term->knots[j - 1]);
}

double ksv_local_factor(const ksv_widths *self, const ksv_scaling *scaling, const double *x,
                        size_t output, double value) {
    double sum = 0;
    for (size_t j = 0; j < self->term_count; j++) {
        size_t k = (size_t)self->terms[j].input;
        if (self->terms[j].output == (double)output)
            sum += ksv_noise_term_at(&self->terms[j], k == scaling->schema->count ? value
                                                      : isnan(x[k])               ? scaling->mean[k]
                                                                                  : x[k]);
    }
    return ksv_exp(sum);
}

/* The mean over the inputs of a grid of (t·(1 − t))², with t the way from one level to the next, as
 * in the error of an interpolant. It is 0 on the grid, and 1 on average. */
static double share_between_levels(const ksv_widths *self, const double *x) {
    double sum = 0, inputs = 1;
    for (size_t j = 1; j < self->level_count; j++) {
        const double *low = self->levels + 2 * (j - 1), *high = low + 2;
        double t = *low == *high ? (x[(size_t)*low] - low[1]) / (high[1] - low[1]) : 0;
        inputs += *low != *high;
        sum += t > 0 && t < 1 ? 30 * t * t * (1 - t) * (1 - t) : 0;
    }
    return sum / inputs;
}

double ksv_group_key(const ksv_widths *self, size_t inputs, const double *x) {
    uint64_t key = 0;
    for (size_t k = 0; k < inputs; k++)
        key += self->is_shared[k] != 0 ? ksv_key_term(k, x[k]) : 0;
    return (double)(key >> (64 - DBL_MANT_DIG));
}

static bool is_in_new_group(const ksv_widths *self, size_t inputs, const double *x) {
    return self->group_count == 0 ||
           !bsearch(&(double){ksv_group_key(self, inputs, x)}, self->groups, self->group_count,
                    sizeof(double), ksv_ascending);
}

double ksv_gap_variance(const ksv_widths *self, const ksv_schema *schema, const double *x,
                        size_t output) {
    double variance = 0;
    for (size_t k = 0; k < schema->count; k++)
        if (schema->inputs[k].kind == KSV_GAP ? x[k] > 0.5 : isnan(x[k]))
            variance += self->gaps[k * schema->outputs + output];
    return variance;
}

/* A trend through a function that is in doubt by d has a slope that is in doubt by about d over the
 * range of the input. So beyond the ranges, the deviation grows with the distance. */
void ksv_widen(const ksv_widths *self, const ksv_scaling *scaling, const double *x, size_t output,
               double value, double noise, double *deviation, double *total) {
    const ksv_schema *schema = scaling->schema;
    const ksv_output_widths *own = &self->outputs[output];
    double growth = 1, square = *deviation * *deviation + noise * noise,
           close = 0.01 * own->near * own->near,
           added = own->base * (square < close ? square / close : 1) +
                   own->between * share_between_levels(self, x);
    for (size_t k = 0; k < schema->count; k++) {
        double range = scaling->greatest[k] - scaling->least[k],
               beyond = fmax(0, fmax(x[k] - scaling->greatest[k], scaling->least[k] - x[k]));
        growth += range > 0 ? beyond / range * (beyond / range) : 0;
        added += (double)(k + 1) == own->date ? own->drift * beyond : 0;
    }
    double local = ksv_local_factor(self, scaling, x, output, value),
           far = ksv_far_factor(own, local), function = *deviation * *deviation * growth,
           usual = fmin(function, fmax(0, own->near * own->near - noise * noise)),
           variance = local * local * usual + far * far * (function - usual) + added;
    if (is_in_new_group(self, schema->count, x))
        variance = fmax(variance, own->unseen);
    *deviation = sqrt(variance);
    *total = sqrt(variance + local * noise * local * noise);
}
