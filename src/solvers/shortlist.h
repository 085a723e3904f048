/* A rank's best-scoring rows, as a basis of their own. Its entries are exactly those of the rows
 * that they copy, so the greedy method can run speculatively on it. */
#pragma once

#include "solvers/slots.h"

typedef struct {
    ksv_basis basis;
    const ksv_slots *whole;   /* those of the basis that it copies */
    ksv_slots spares;         /* columns on the listed rows */
    size_t *sources, *copied; /* for each listed row: its index in the whole; its columns so far */
    bool *is_listed;          /* for each index of the whole */
    double *work, *message;
} ksv_shortlist;

/* Of `count` rows, which the whole must have. */
ksv_shortlist *ksv_shortlist_new(const ksv_slots *whole, size_t count);
/* Lists the rows with the best of the whole's latest scores. */
void ksv_shortlist_refresh(ksv_shortlist *list);
/* Adds its latest pick, whose slot of the whole is `slot`. If that takes a sweep of the shortlist,
 * at most `runners_up` of the next best rows get their columns too. */
void ksv_shortlist_add(ksv_shortlist *list, ksv_team *team, const ksv_pick *pick,
                       const ksv_slot *slot, size_t runners_up);
