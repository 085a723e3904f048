#include "selection/auto/criterion.h"

#include "numeric/blas.h"
#include "selection/auto/evidence.h"
#include "selection/auto/left_out.h"

struct ksv_criterion {
    const ksv_tuning *tuning;
    ksv_hypothesis hypothesis; /* whose terms are u and 1, and whose rows are z */
    ksv_kernel kernel;
    ksv_samples standardised, warped; /* u and w */
    double *bases;    /* for each row and input, the value of each warp basis; NULL without them */
    double warp_cost; /* minus the logarithm of its Jacobian */
    ksv_evidence *evidence;
    ksv_trend trend;
    ksv_kernel_gradient by_kernel;
    const size_t *order; /* the sample's row at each place */
};

static void warp_rows(ksv_scope *scope, ksv_criterion *self, const ksv_candidate *candidate) {
    const ksv_warp *warps = ksv_candidate_choice(scope, self->tuning, candidate).warping->warps;
    const ksv_target_warp *target_warp = &candidate->loss.target_warp;
    size_t count = self->standardised.count, inputs = self->standardised.inputs,
           sloped = ksv_trend_inputs(self->tuning, candidate->form);
    ksv_samples terms = self->hypothesis.terms =
        ksv_samples_of(scope, count, sloped + 1, self->standardised.outputs);
    self->bases = candidate->has_bases
                      ? ksv_alloc(scope, count * inputs, KSV_WARP_BASES * sizeof(double))
                      : NULL;
    self->warped = self->bases ? ksv_samples_new(scope, count, inputs) : self->standardised;
    for (size_t i = 0; i < count; i++) {
        double *u = ksv_row(&self->standardised, i);
        for (size_t k = 0; k < inputs; k++) {
            u[k] = ksv_standardised(&warps[k], u[k]);
            for (size_t j = 0; j < KSV_WARP_BASES && self->bases && warps[k].spans[j] > 0; j++)
                self->bases[(i * inputs + k) * KSV_WARP_BASES + j] =
                    ksv_warp_basis(&warps[k], j, u[k]);
        }
        memcpy(ksv_row(&terms, i), u, sloped * sizeof *u);
        ksv_row(&terms, i)[sloped] = 1;
        for (size_t k = 0; k < terms.outputs; k++)
            ksv_targets(&terms, i)[k] =
                ksv_warp_target(target_warp, ksv_targets(&self->standardised, i)[k]);
        self->warp_cost +=
            target_warp->softness != 0 ? terms.y[i] + ksv_log(fabs(target_warp->softness)) : 0;
    }
}

/* As ksv_warping_apply, from what does not change. */
static void map_rows(ksv_scope *scope, ksv_criterion *self, const ksv_warping *warping) {
    size_t count = self->standardised.count, inputs = warping->inputs;
    for (size_t i = 0; i < count * inputs && self->bases; i++)
        self->warped.x[i] =
            self->standardised.x[i] + ksv_dot(self->bases + i * KSV_WARP_BASES,
                                              warping->warps[i % inputs].heights, KSV_WARP_BASES);
    if (warping->map)
        ksv_matrix_product(
            scope, self->hypothesis.rows.x, inputs, inputs, count, inputs,
            (ksv_operand){.values = warping->map, .step = inputs, .is_transposed = true},
            (ksv_operand){.values = self->warped.x, .step = inputs});
    for (size_t i = 0; i < count && !warping->map; i++)
        for (size_t k = 0; k < inputs; k++)
            ksv_row(&self->hypothesis.rows, i)[k] =
                warping->inverse_scales[k] * ksv_row(&self->warped, i)[k];
}

/* The chain rule, from the mapped rows back to the numbers. */
static void pass_back(ksv_scope *scope, ksv_criterion *self, const ksv_warping *warping,
                      double *gradient) {
    size_t count = self->standardised.count, inputs = warping->inputs;
    ksv_layout at = ksv_layout_of(self->tuning);
    double *by_mapped = self->by_kernel.by_inputs, *by_warped = self->hypothesis.rows.x;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < inputs; k++)
            gradient[at.inverse_scales + self->tuning->groups[k]] +=
                by_mapped[i * inputs + k] * ksv_row(&self->hypothesis.rows, i)[k];
    for (size_t place = at.inverse_scales; place < at.variances; place++)
        gradient[KSV_SCALE] += gradient[place];
    if (warping->map) {
        ksv_operand by_z = {.values = by_mapped, .step = inputs};
        ksv_matrix_product(scope, by_warped, inputs, inputs, count, inputs,
                           (ksv_operand){.values = warping->map, .step = inputs}, by_z);
        by_z.is_transposed = true;
        ksv_matrix_product(scope, gradient + at.mixing, inputs, inputs, inputs, count,
                           (ksv_operand){.values = self->warped.x, .step = inputs}, by_z);
        for (size_t k = 0; k < inputs * inputs; k++)
            gradient[at.mixing + k] *= warping->inverse_scales[k / inputs];
    }
    for (size_t i = 0; i < count * inputs && self->bases; i++) {
        size_t k = i % inputs;
        double slope = warping->map ? by_warped[i] : warping->inverse_scales[k] * by_mapped[i];
        for (size_t j = 0; j < KSV_WARP_BASES; j++)
            gradient[at.heights + k * KSV_WARP_BASES + j] +=
                slope * self->bases[i * KSV_WARP_BASES + j];
    }
}

static const ksv_warping *suppose(ksv_scope *scope, ksv_criterion *self,
                                  const ksv_candidate *candidate) {
    ksv_choice choice = ksv_candidate_choice(scope, self->tuning, candidate);
    self->kernel = choice.kernel;
    const double jitter = 1e-12; /* with which any block can be factored */
    bool is_chosen = isnan(self->tuning->ridge) && !self->tuning->interpolates;
    self->hypothesis.ridge = fmax(choice.ridge, is_chosen ? 0 : jitter);
    map_rows(scope, self, choice.warping);
    ksv_candidate_precisions(self->tuning, candidate, self->trend.precisions);
    return choice.warping;
}

ksv_criterion *ksv_criterion_new(ksv_scope *scope, const ksv_tuning *tuning,
                                 const ksv_blocking *blocking, const ksv_candidate *candidate) {
    const ksv_sample *sample = blocking->sample;
    size_t count = sample->rows.count, inputs = sample->rows.inputs,
           blocks = ksv_ceil_div(count, blocking->rows);
    ksv_samples seen = ksv_warping_apply(
        scope, ksv_candidate_choice(scope, tuning, blocking->candidate).warping, &sample->rows);
    const size_t *order = ksv_order_in_blocks(scope, &seen, blocks);
    double *noise = ksv_alloc(scope, count, sizeof *noise);
    for (size_t i = 0; i < count; i++)
        noise[i] = sample->noise[order[i]];
    ksv_criterion *self = ksv_alloc(scope, 1, sizeof *self);
    *self = (ksv_criterion){
        .tuning = tuning,
        .order = order,
        .hypothesis = {.team = tuning->team,
                       .blocks = blocks,
                       .noise = noise,
                       .rows = seen,
                       .kernel = ksv_has_centres(candidate->form) ? &self->kernel : NULL},
        .standardised = ksv_pick_rows(scope, &sample->rows, order, count),
        .trend = {.precisions = ksv_alloc(scope, inputs + 1, sizeof(double)),
                  .beta = ksv_alloc(scope, ksv_beta_size(tuning), sizeof(double)),
                  .by_log_variances = ksv_alloc(scope, inputs + 1, sizeof(double))},
        .by_kernel = {.by_inputs = ksv_alloc(scope, count, inputs * sizeof(double))}};
    warp_rows(scope, self, candidate);
    self->evidence = ksv_evidence_new(scope, &self->hypothesis);
    if (candidate->goes_by_errors) { /* which holds the trend fixed */
        suppose(scope, self, candidate);
        ksv_evidence_of(self->evidence, &self->trend, NULL);
    }
    return self;
}

void ksv_criterion_weigh(ksv_scope *parent, ksv_criterion *self, ksv_candidate *candidate,
                         double *gradient) {
    const ksv_tuning *tuning = self->tuning;
    ksv_layout at = ksv_layout_of(tuning);
    ksv_scope *scope = ksv_scope_child(parent);
    const ksv_warping *warping = suppose(scope, self, candidate);
    double value =
        candidate->goes_by_errors
            ? ksv_left_out_error(scope, &self->hypothesis, self->trend.beta, &self->by_kernel)
            : ksv_evidence_of(self->evidence, &self->trend, &self->by_kernel);
    memset(gradient, 0, at.end * sizeof *gradient);
    if (self->hypothesis.kernel)
        pass_back(scope, self, warping, gradient);
    gradient[KSV_RIDGE] =
        self->by_kernel.by_ridge * (self->hypothesis.ridge - KSV_LEAST_RIDGE - tuning->least_ridge);
    for (size_t k = 0; k + 1 < self->hypothesis.terms.inputs; k++) {
        if (ksv_is_linear(tuning, k))
            continue;
        gradient[KSV_TREND_VARIANCE] += self->trend.by_log_variances[k];
        gradient[at.variances + tuning->groups[k]] += self->trend.by_log_variances[k];
    }
    value += self->warp_cost + ksv_candidate_prior(tuning, candidate, gradient);
    candidate->value = isfinite(value) ? value : INFINITY;
    memcpy(candidate->beta, self->trend.beta, ksv_beta_size(tuning) * sizeof(double));
    ksv_scope_free(scope);
}

double *ksv_left_out_values(ksv_scope *parent, const ksv_tuning *tuning,
                            const ksv_blocking *blocking, ksv_candidate *candidate) {
    const ksv_samples *rows = &blocking->sample->rows;
    size_t outputs = rows->outputs, size = rows->count * outputs;
    double *values = ksv_alloc(parent, size, sizeof *values);
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_criterion *self = ksv_criterion_new(scope, tuning, blocking, candidate);
    suppose(scope, self, candidate);
    ksv_fill_nan(self->trend.errors = ksv_alloc(scope, size, sizeof(double)), size);
    if (isfinite(ksv_evidence_of(self->evidence, &self->trend, NULL)))
        memcpy(candidate->beta, self->trend.beta, ksv_beta_size(tuning) * sizeof(double));
    for (size_t i = 0; i < size; i++)
        values[self->order[i / outputs] * outputs + i % outputs] =
            self->hypothesis.terms.y[i] - self->trend.errors[i];
    ksv_scope_free(scope);
    return values;
}
