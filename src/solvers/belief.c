#include "solvers/belief.h"

#include "numeric/blas.h"

#include <float.h>
#include <math.h>

#define DELAY ((size_t)32) /* gains in a fold */

static void reserve(ksv_belief *self, size_t size) {
    ksv_scope *scope = self->base.scope;
    self->gains = ksv_grow(scope, self->gains, size * DELAY, sizeof(double));
    self->slots = ksv_grow(scope, self->slots, size, sizeof(size_t));
    self->mean = ksv_grow(scope, self->mean, size, sizeof(double));
    self->gain = ksv_grow(scope, self->gain, size, sizeof(double));
    self->work = ksv_grow(scope, self->work, size, sizeof(double));
}

ksv_belief ksv_belief_new(ksv_scope *scope) {
    ksv_belief self = {.base = {.scope = scope}, .prior = {.scope = scope}, .kept = 1};
    reserve(&self, 1);
    return self;
}

/* Valid until the next call. */
static double *by_slot(const ksv_belief *self, const double *values) {
    for (size_t i = 0; i < self->base.size; i++)
        self->work[self->slots[i]] = values[i];
    return self->work;
}

static void fold(ksv_belief *self) {
    ksv_symmetric_subtract_rows(&self->base, self->gains, self->pending, DELAY);
    if (self->kept != 1)
        ksv_symmetric_blend(&self->base, self->kept, &self->prior);
    self->kept = 1;
    self->pending = 0;
}

double ksv_belief_variance(ksv_belief *self, const double *z, const double *k) {
    size_t size = self->base.size;
    double along[DELAY], variance = 0;
    ksv_symmetric_times(&self->base, by_slot(self, z), self->gain);
    if (self->pending > 0 && size > 0) {
        ksv_operand gains = {.values = self->gains, .step = DELAY};
        ksv_times_columns(self->base.scope, along, self->pending, 1, size, gains, self->work);
        gains.is_transposed = true;
        ksv_times_columns(self->base.scope, self->work, size, 1, self->pending, gains, along);
        for (size_t slot = 0; slot < size; slot++)
            self->gain[slot] -= self->work[slot];
    }
    for (size_t i = 0; i < size; i++) {
        double *gain = self->gain + self->slots[i];
        *gain = self->kept * *gain + (1 - self->kept) * k[i];
        variance += z[i] * *gain;
    }
    return fmax(0, variance);
}

void ksv_belief_condition(ksv_belief *self, double error, double variance) {
    double scale = 1 / sqrt(self->kept * variance);
    for (size_t i = 0; i < self->base.size; i++) {
        self->mean[i] += self->gain[self->slots[i]] * (error / variance);
        self->gains[i * DELAY + self->pending] = scale * self->gain[i];
    }
    if (++self->pending == DELAY)
        fold(self);
}

/* The pending gains have no such component, so its row of S₀ follows from those of S and K. */
void ksv_belief_extend(ksv_belief *self, double mean, double variance, const double *k) {
    size_t last = self->base.size;
    reserve(self, last + 1);
    memset(self->gains + last * DELAY, 0, DELAY * sizeof *self->gains);
    self->slots[last] = last;
    self->mean[last] = mean;
    self->gain[last] = variance;
    double *row = by_slot(self, k);
    row[last] = k[last];
    ksv_triangle_append(&self->prior, row, row[last]);
    for (size_t slot = 0; slot <= last; slot++)
        row[slot] = (self->gain[slot] - (1 - self->kept) * row[slot]) / self->kept;
    ksv_triangle_append(&self->base, row, row[last]);
}

void ksv_belief_marginalise(ksv_belief *self, size_t index) {
    size_t last = self->base.size - 1, freed = self->slots[index];
    ksv_symmetric_replace_by_last(&self->base, freed);
    ksv_symmetric_replace_by_last(&self->prior, freed);
    memmove(self->gains + freed * DELAY, self->gains + last * DELAY, DELAY * sizeof *self->gains);
    ksv_remove_item(self->mean, last + 1, index, sizeof *self->mean);
    ksv_remove_item(self->slots, last + 1, index, sizeof *self->slots);
    for (size_t i = 0; i < last; i++)
        self->slots[i] = self->slots[i] == last ? freed : self->slots[i];
}

void ksv_belief_forget(ksv_belief *self, double kept) {
    for (size_t i = 0; i < self->base.size && kept != 1; i++)
        self->mean[i] *= sqrt(kept);
    self->kept *= kept;
    if (self->kept < DBL_EPSILON) /* it is a divisor */
        fold(self);
}

static void serialise_slots(ksv_belief *self, ksv_archive *archive) {
    size_t size = self->base.size;
    for (size_t i = 0; i < size; i++)
        self->work[i] = (double)self->slots[i];
    ksv_serialise_vector(archive, "slots", &self->work, size);
    bool *is_taken = ksv_alloc(archive->scope, size, sizeof *is_taken);
    for (size_t i = 0; i < size; i++) {
        size_t slot = ksv_as_count(archive, "slots", self->work[i], (double)size - 1);
        if (is_taken[slot])
            ksv_archive_damaged(archive, "slots");
        is_taken[self->slots[i] = slot] = true;
    }
    ksv_release(is_taken);
}

/* In files of formats 1 and 2 nothing is pending, and the slots are in order. */
void ksv_belief_serialise(ksv_belief *self, ksv_archive *archive, size_t size) {
    ksv_serialise_triangle(archive, "covariance", &self->base, size);
    ksv_serialise_triangle(archive, "prior", &self->prior, size);
    ksv_serialise_vector(archive, "mean", &self->mean, size);
    reserve(self, size);
    for (size_t i = 0; i < size && archive->get; i++)
        self->slots[i] = i;
    if (archive->get && !ksv_is_stored(archive, "pending"))
        return;
    ksv_serialise_count(archive, "pending", &self->pending);
    ksv_as_count(archive, "pending", (double)self->pending, DELAY - 1);
    ksv_serialise_number(archive, "kept", &self->kept);
    ksv_serialise_vector(archive, "gains", &self->gains, size * DELAY);
    serialise_slots(self, archive);
}
