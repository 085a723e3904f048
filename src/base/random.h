/* Counter-based random streams (Philox). A number depends on the seed, the trial, its purpose and
 * its index, never on the rank or on what was drawn before. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t study, trial;
} ksv_seed;

/* The values key the streams: add to the end only. */
typedef enum {
    KSV_FOR_TRAINING,
    KSV_FOR_TESTING,
    KSV_FOR_SHUFFLING,
    KSV_FOR_WIDTH,
    KSV_FOR_FEATURES,
    KSV_FOR_SCRAMBLING,
    KSV_FOR_HISTORY,
    KSV_FOR_HOLDING_OUT,
    KSV_FOR_NOISE,
    KSV_FOR_OFFSET,
    KSV_FOR_PLUGIN_LEARNER,
    KSV_FOR_PLUGIN_PROBLEM
} ksv_purpose;

typedef struct {
    ksv_seed seed;
    uint64_t purpose, index, drawn, block[4];
} ksv_random;

/* `index` is the row or feature that the stream belongs to. */
ksv_random ksv_random_stream(ksv_seed seed, ksv_purpose purpose, uint64_t index);
/* In the open interval (0, 1). */
double ksv_uniform(ksv_random *random);
/* In [0, bound). */
size_t ksv_random_below(ksv_random *random, size_t bound);
