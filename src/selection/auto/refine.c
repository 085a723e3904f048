#include "selection/auto/refine.h"

#include "numeric/minimise.h"

/* Gains in log-likelihood that are not worth going on for. */
#define TOLERANCE 0.05
#define TOLERANCE_A_ROW 2e-4

typedef struct {
    ksv_scope *scope;
    const ksv_tuning *tuning;
    ksv_blocking blocking;
    ksv_criterion *criterion; /* NULL until it is needed */
    ksv_candidate first, *best, trying;
    size_t *places, count; /* of the numbers that move */
    double *units, *gradient;
    size_t evaluations, most_evaluations;
} refiner;

static void weigh(ksv_scope *scope, refiner *self) {
    ksv_checkpoint *checkpoint = self->tuning->observer.checkpoint;
    size_t size = ksv_layout_of(self->tuning).end, beta_size = ksv_beta_size(self->tuning);
    if (ksv_recall(checkpoint, &self->trying.value, 1)) {
        ksv_recall(checkpoint, self->gradient, size);
        ksv_recall(checkpoint, self->trying.beta, beta_size);
        return;
    }
    if (!self->criterion)
        self->criterion =
            ksv_criterion_new(self->scope, self->tuning, &self->blocking, &self->first);
    ksv_criterion_weigh(scope, self->criterion, &self->trying, self->gradient);
    ksv_note(checkpoint, &self->trying.value, 1);
    ksv_note(checkpoint, self->gradient, size);
    ksv_note(checkpoint, self->trying.beta, beta_size);
}

static double evaluate(ksv_scope *scope, void *context, const double *x, double *gradient) {
    refiner *self = context;
    const ksv_tuning *tuning = self->tuning;
    ksv_report_progress(&tuning->observer, scope,
                        tuning->done_before + tuning->share * (double)self->evaluations++ /
                                                  (double)self->most_evaluations);
    for (size_t i = 0; i < self->count; i++)
        self->trying.numbers[self->places[i]] = x[i] * self->units[i];
    weigh(scope, self);
    for (size_t i = 0; i < self->count; i++)
        gradient[i] = self->gradient[self->places[i]] * self->units[i];
    if (self->trying.value < self->best->value) {
        self->best->value = self->trying.value;
        memcpy(self->best->numbers, self->trying.numbers,
               ksv_layout_of(tuning).end * sizeof(double));
        memcpy(self->best->beta, self->trying.beta, ksv_beta_size(tuning) * sizeof(double));
    }
    return self->trying.value;
}

void ksv_refine(ksv_scope *parent, const ksv_tuning *tuning, const ksv_blocking *blocking,
                size_t evaluations, ksv_candidate *candidate) {
    ksv_scope *scope = ksv_scope_child(parent);
    size_t size = ksv_layout_of(tuning).end;
    const ksv_candidate neighbours = ksv_candidate_copy(scope, tuning, blocking->candidate);
    refiner self = {
        .scope = scope,
        .tuning = tuning,
        .blocking = {.sample = blocking->sample, .rows = blocking->rows, .candidate = &neighbours},
        .first = ksv_candidate_copy(scope, tuning, candidate),
        .best = candidate,
        .trying = ksv_candidate_copy(scope, tuning, candidate),
        .places = ksv_alloc(scope, size, sizeof(size_t)),
        .units = ksv_alloc(scope, size, sizeof(double)),
        .gradient = ksv_alloc(scope, size, sizeof(double)),
        .most_evaluations = evaluations};
    double *x = ksv_alloc(scope, size, sizeof *x);
    for (size_t place = 0; place < size; place++)
        if (ksv_candidate_is_free(tuning, candidate, place)) {
            self.units[self.count] = ksv_candidate_unit(tuning, place);
            x[self.count] = candidate->numbers[place] / self.units[self.count];
            self.places[self.count++] = place;
        }
    candidate->value = INFINITY;
    candidate->predictions = NULL;
    if (self.count == 0)
        evaluate(scope, &self, x, x);
    else
        ksv_minimise(
            scope,
            &(ksv_minimisation){.evaluate = evaluate,
                                .context = &self,
                                .count = self.count,
                                .most_evaluations = evaluations,
                                .tolerance = TOLERANCE +
                                             TOLERANCE_A_ROW * (double)blocking->sample->rows.count,
                                .deadline = tuning->observer.deadline},
            x);
    ksv_scope_free(scope);
}
