/* Kernel columns of rows that may soon be added to a basis, with its columns taken out.
 *
 * That takes one sweep of the whole basis, which is bound by memory, so several are prepared at
 * once and wait in slots. The invariant: a sweep never evicts a slot that it wants itself, because
 * it wants no more slots than are usable, and evicts the one unwanted longest. */
#pragma once

#include "solvers/plan.h"

typedef struct {
    size_t row;
    size_t depth; /* columns taken out; at 0, the next sweep makes it afresh */
    size_t sweep; /* the last that wanted it; 0 if the slot is free */
    double *column, *entries, *point;
} ksv_slot;

typedef struct {
    const ksv_basis *basis;
    const ksv_kernel *kernel;
    const ksv_samples *train;
    ksv_slot *all, **wanted;
    size_t count, wanted_count;
    size_t sweep;    /* the coming one */
    double *factors; /* the wanted slots' entries, as one matrix */
} ksv_slots;

ksv_slots ksv_slots_new(const ksv_basis *basis, const ksv_kernel *kernel, const ksv_samples *train,
                        size_t count);
void ksv_slots_clear(ksv_slots *slots);
/* NULL if the row has none. */
ksv_slot *ksv_slots_find(const ksv_slots *slots, size_t row);
/* The row's slot, or else one of the first `usable`, for the coming sweep. The caller then fills
 * its entries, at least as far as the basis goes. */
ksv_slot *ksv_slots_want(ksv_slots *slots, size_t usable, size_t row, const double *point);
/* Brings the wanted slots up to date. Each tile then plays `plan`, unless that is NULL. */
void ksv_slots_sweep(ksv_slots *slots, ksv_plan *plan);

/* A training row whose inputs are at `point`, since another rank may hold it. */
static inline ksv_samples ksv_row_at(const ksv_samples *train, size_t row, double *point) {
    return (ksv_samples){.count = 1,
                         .inputs = train->inputs,
                         .x = point,
                         .weights = train->weights ? train->weights + row : NULL,
                         .functionals = train->functionals ? train->functionals + row : NULL};
}
