/* The loops in plain C, one value at a time. This file defines what the wider ones must match. */
#include <math.h>
#include <stdint.h>

#define ISA_NAME "portable"
#define ISA_TABLE ksv_loops_portable
#define WIDTH ((size_t)1)
#define PRODUCT_STRIP ((size_t)4)

typedef double lanes;
typedef uint64_t words;

static inline lanes spread(double value) {
    return value;
}

static inline lanes fused(lanes a, lanes b, lanes c) {
    return fma(a, b, c);
}

static inline lanes root(lanes a) {
    return sqrt(a);
}

/* These two give b if either is NaN. */
static inline lanes smaller(lanes a, lanes b) {
    return a < b ? a : b;
}

static inline lanes larger(lanes a, lanes b) {
    return a > b ? a : b;
}

static inline lanes if_less(lanes a, lanes b, lanes then, lanes otherwise) {
    return a < b ? then : otherwise;
}

#include "numeric/loops_body.h"
