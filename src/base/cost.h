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
