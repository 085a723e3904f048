#include "selection/auto/output_ridges.h"

#include "selection/auto/comparison.h"

#define GREATEST_RIDGE 1e8
#define STEP 8.0
#define CLEAR 2.0 /* standard errors */
enum { STEPS_DOWN = 4 };

/* A candidate with one ridge for all its outputs. */
typedef struct {
    double factor;
    ksv_candidate candidate;
    const double *values;
} rung;

static double squared_error(const ksv_samples *rows, const rung *own, size_t output) {
    double squares = 0;
    for (size_t i = 0, at = output; i < rows->count; i++, at += rows->outputs)
        squares +=
            rows->weights[i] * (own->values[at] - rows->y[at]) * (own->values[at] - rows->y[at]);
    return squares;
}

static rung rung_of(const ksv_optimiser *optimiser, const ksv_sample *sample,
                    const ksv_candidate *candidate, double factor) {
    rung self = {.factor = factor,
                 .candidate = ksv_candidate_copy(optimiser->scope, &optimiser->tuning, candidate)};
    if (ksv_has_centres(candidate->form))
        self.candidate.numbers[KSV_RIDGE] += ksv_log(factor);
    else
        self.candidate.numbers[KSV_TREND_VARIANCE] -= ksv_log(factor);
    self.values = ksv_leave_out(optimiser, &self.candidate, sample);
    return self;
}

const bool *ksv_adjust_ridges(ksv_scope *scope, const ksv_optimiser *optimiser,
                              const ksv_sample *sample, ksv_candidate *candidate) {
    const ksv_samples *rows = &sample->rows;
    const double ridge =
        ksv_candidate_choice(optimiser->scope, &optimiser->tuning, candidate).ridge;
    size_t outputs = rows->outputs,
           terms = ksv_trend_inputs(&optimiser->tuning, candidate->form) + 1;
    const rung shared = rung_of(optimiser, sample, candidate, 1),
               mean = rung_of(optimiser, sample, candidate, GREATEST_RIDGE / ridge);
    rung *best = ksv_alloc(optimiser->scope, outputs, sizeof *best);
    for (size_t k = 0; k < outputs; k++)
        best[k] = shared;
    for (size_t way = 0; way < 2; way++) {
        double factor = 1;
        for (size_t step = 0, gains = 1;
             gains > 0 && (way ? factor * ridge < GREATEST_RIDGE : step < STEPS_DOWN); step++) {
            rung next = rung_of(optimiser, sample, candidate, factor *= way ? STEP : 1 / STEP);
            gains = 0;
            for (size_t k = 0; k < outputs; k++)
                if (squared_error(rows, &next, k) < squared_error(rows, &best[k], k)) {
                    best[k] = next;
                    gains++;
                }
        }
    }
    double *factors = ksv_alloc(scope, outputs, sizeof *factors);
    bool *is_noise = ksv_alloc(optimiser->scope, outputs, sizeof *is_noise);
    for (size_t k = 0; k < outputs; k++) {
        const rung *own =
            ksv_t_of(optimiser->scope, rows, best[k].values, shared.values, k, k + 1) > CLEAR
                ? &best[k]
                : &shared;
        own = ksv_t_of(optimiser->scope, rows, own->values, mean.values, k, k + 1) > CLEAR / 2
                  ? own
                  : &mean;
        factors[k] = own->factor;
        is_noise[k] = own == &mean;
        if (own == &shared)
            continue;
        memcpy(candidate->beta + k * terms, own->candidate.beta + k * terms,
               terms * sizeof(double));
        candidate->loss.ridge_factors = ksv_has_centres(candidate->form) ? factors : NULL;
    }
    return is_noise;
}
