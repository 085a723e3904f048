#include "estimator/tuning/criterion.h"

#include "estimator/tuning/evidence.h"
#include "estimator/tuning/left_out.h"
#include "numeric/blas.h"

struct ksv_criterion {
    const ksv_tuning *tuning;
    ksv_hypothesis hypothesis; /* whose terms are u and 1, and whose rows are z */
    ksv_kernel kernel;
    ksv_samples warped, bent; /* u and w */
    double *bends;    /* for each row and input, the value of each bend; NULL without them */
    double link_cost; /* minus the logarithm of its Jacobian */
    ksv_evidence *evidence;
    ksv_trend trend;
    ksv_kernel_gradient by_kernel;
};

static void warp_rows(ksv_scope *scope, ksv_criterion *self, const ksv_guess *guess) {
    const ksv_warp *warps = ksv_guess_choice(scope, self->tuning, guess).geometry->warps;
    const ksv_link *link = &guess->link;
    size_t count = self->warped.count, inputs = self->warped.inputs,
           sloped = ksv_trend_inputs(self->tuning, guess->form);
    ksv_samples terms = self->hypothesis.terms =
        ksv_samples_of(scope, count, sloped + 1, self->warped.outputs);
    self->bends =
        guess->has_bends ? ksv_alloc(scope, count * inputs, KSV_BENDS * sizeof(double)) : NULL;
    self->bent = self->bends ? ksv_samples_new(scope, count, inputs) : self->warped;
    for (size_t i = 0; i < count; i++) {
        double *u = ksv_row(&self->warped, i);
        for (size_t k = 0; k < inputs; k++) {
            u[k] = ksv_warped(&warps[k], u[k]);
            for (size_t j = 0; j < KSV_BENDS && self->bends && warps[k].spans[j] > 0; j++)
                self->bends[(i * inputs + k) * KSV_BENDS + j] = ksv_bend(&warps[k], j, u[k]);
        }
        memcpy(ksv_row(&terms, i), u, sloped * sizeof *u);
        ksv_row(&terms, i)[sloped] = 1;
        for (size_t k = 0; k < terms.outputs; k++)
            ksv_targets(&terms, i)[k] = ksv_linked(link, ksv_targets(&self->warped, i)[k]);
        self->link_cost += link->softness != 0 ? terms.y[i] + ksv_log(fabs(link->softness)) : 0;
    }
}

/* As ksv_geometry_apply, from what does not change. */
static void map_rows(ksv_scope *scope, ksv_criterion *self, const ksv_geometry *geometry) {
    size_t count = self->warped.count, inputs = geometry->inputs;
    for (size_t i = 0; i < count * inputs && self->bends; i++)
        self->bent.x[i] =
            self->warped.x[i] +
            ksv_dot(self->bends + i * KSV_BENDS, geometry->warps[i % inputs].heights, KSV_BENDS);
    if (geometry->map)
        ksv_matrix_product(
            scope, self->hypothesis.rows.x, inputs, inputs, count, inputs,
            (ksv_operand){.values = geometry->map, .step = inputs, .is_transposed = true},
            (ksv_operand){.values = self->bent.x, .step = inputs});
    for (size_t i = 0; i < count && !geometry->map; i++)
        for (size_t k = 0; k < inputs; k++)
            ksv_row(&self->hypothesis.rows, i)[k] =
                geometry->stretches[k] * ksv_row(&self->bent, i)[k];
}

/* The chain rule, from the mapped rows back to the numbers. */
static void pass_back(ksv_scope *scope, ksv_criterion *self, const ksv_geometry *geometry,
                      double *gradient) {
    size_t count = self->warped.count, inputs = geometry->inputs;
    ksv_layout at = ksv_layout_of(self->tuning);
    double *by_mapped = self->by_kernel.by_inputs, *by_bent = self->hypothesis.rows.x;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < inputs; k++)
            gradient[at.stretches + self->tuning->groups[k]] +=
                by_mapped[i * inputs + k] * ksv_row(&self->hypothesis.rows, i)[k];
    for (size_t place = at.stretches; place < at.variances; place++)
        gradient[KSV_SCALE] += gradient[place];
    if (geometry->map) {
        ksv_operand by_z = {.values = by_mapped, .step = inputs};
        ksv_matrix_product(scope, by_bent, inputs, inputs, count, inputs,
                           (ksv_operand){.values = geometry->map, .step = inputs}, by_z);
        by_z.is_transposed = true;
        ksv_matrix_product(scope, gradient + at.mixing, inputs, inputs, inputs, count,
                           (ksv_operand){.values = self->bent.x, .step = inputs}, by_z);
        for (size_t k = 0; k < inputs * inputs; k++)
            gradient[at.mixing + k] *= geometry->stretches[k / inputs];
    }
    for (size_t i = 0; i < count * inputs && self->bends; i++) {
        size_t k = i % inputs;
        double slope = geometry->map ? by_bent[i] : geometry->stretches[k] * by_mapped[i];
        for (size_t j = 0; j < KSV_BENDS; j++)
            gradient[at.heights + k * KSV_BENDS + j] += slope * self->bends[i * KSV_BENDS + j];
    }
}

static const ksv_geometry *suppose(ksv_scope *scope, ksv_criterion *self, const ksv_guess *guess) {
    ksv_choice choice = ksv_guess_choice(scope, self->tuning, guess);
    self->kernel = choice.kernel;
    self->hypothesis.ridge = fmax(choice.ridge, KSV_LEAST_RIDGE);
    map_rows(scope, self, choice.geometry);
    ksv_guess_precisions(self->tuning, guess, self->trend.precisions);
    return choice.geometry;
}

ksv_criterion *ksv_criterion_new(ksv_scope *scope, const ksv_tuning *tuning,
                                 const ksv_blocking *blocking, const ksv_guess *guess) {
    const ksv_sample *sample = blocking->sample;
    size_t count = sample->rows.count, inputs = sample->rows.inputs,
           blocks = ksv_ceil_div(count, blocking->rows);
    ksv_samples seen = ksv_geometry_apply(
        scope, ksv_guess_choice(scope, tuning, blocking->guess).geometry, &sample->rows);
    const size_t *order = ksv_order_in_blocks(scope, &seen, blocks);
    double *noise = ksv_alloc(scope, count, sizeof *noise);
    for (size_t i = 0; i < count; i++)
        noise[i] = sample->noise[order[i]];
    ksv_criterion *self = ksv_alloc(scope, 1, sizeof *self);
    *self = (ksv_criterion){
        .tuning = tuning,
        .hypothesis = {.team = tuning->team,
                       .blocks = blocks,
                       .noise = noise,
                       .rows = seen,
                       .kernel = ksv_has_centres(guess->form) ? &self->kernel : NULL},
        .warped = ksv_pick_rows(scope, &sample->rows, order, count),
        .trend = {.precisions = ksv_alloc(scope, inputs + 1, sizeof(double)),
                  .beta = ksv_alloc(scope, ksv_beta_size(tuning), sizeof(double)),
                  .by_log_variances = ksv_alloc(scope, inputs + 1, sizeof(double))},
        .by_kernel = {.by_inputs = ksv_alloc(scope, count, inputs * sizeof(double))}};
    warp_rows(scope, self, guess);
    self->evidence = ksv_evidence_new(scope, &self->hypothesis);
    if (guess->goes_by_errors) { /* which holds the trend fixed */
        suppose(scope, self, guess);
        ksv_evidence_of(self->evidence, &self->trend, NULL);
    }
    return self;
}

void ksv_criterion_weigh(ksv_scope *parent, ksv_criterion *self, ksv_guess *guess,
                         double *gradient) {
    const ksv_tuning *tuning = self->tuning;
    ksv_layout at = ksv_layout_of(tuning);
    ksv_scope *scope = ksv_scope_child(parent);
    const ksv_geometry *geometry = suppose(scope, self, guess);
    double value =
        guess->goes_by_errors
            ? ksv_left_out_error(scope, &self->hypothesis, self->trend.beta, &self->by_kernel)
            : ksv_evidence_of(self->evidence, &self->trend, &self->by_kernel);
    memset(gradient, 0, at.end * sizeof *gradient);
    if (self->hypothesis.kernel)
        pass_back(scope, self, geometry, gradient);
    gradient[KSV_RIDGE] = self->by_kernel.by_ridge * (self->hypothesis.ridge - KSV_LEAST_RIDGE);
    for (size_t k = 0; k + 1 < self->hypothesis.terms.inputs; k++) {
        gradient[KSV_TREND_VARIANCE] += self->trend.by_log_variances[k];
        gradient[at.variances + tuning->groups[k]] += self->trend.by_log_variances[k];
    }
    value += self->link_cost + ksv_guess_prior(tuning, guess, gradient);
    guess->value = isfinite(value) ? value : INFINITY;
    memcpy(guess->beta, self->trend.beta, ksv_beta_size(tuning) * sizeof(double));
    ksv_scope_free(scope);
}
