/* Operation counts of one run, from which time and memory are estimated. */
#pragma once

#include <stddef.h>

#define KSV_VALUE_BYTES 8.0

typedef struct {
    double evaluations;    /* kernel values or features */
    double flops;          /* in products that are bound by arithmetic */
    double traffic;        /* bytes swept by loops that are bound by the cache or memory */
    double serial_seconds; /* work that sharding does not divide, on a typical core */
    double collectives;
    double bytes;         /* held by every rank of a team */
    double sharded_bytes; /* divided among the ranks */
    double terms;         /* centres or features in the final model */
    /* Of the trial, not the learner: */
    size_t rows, inputs, records;
} ksv_cost;

/* Adds the work of a part that is done so many times, but not its memory. */
static inline void ksv_add_work(ksv_cost *cost, ksv_cost part, double times) {
    cost->evaluations += times * part.evaluations;
    cost->flops += times * part.flops;
    cost->traffic += times * part.traffic;
    cost->serial_seconds += times * part.serial_seconds;
    cost->collectives += times * part.collectives;
}
