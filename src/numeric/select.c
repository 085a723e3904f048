#include "numeric/select.h"

#include "base/scope.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* Moves the values below the pivot, or with `or_equal` those not above it, to the front, and counts
 * them. It has no branch, because a branch here is unpredictable. */
static inline size_t partition(double *values, size_t count, double pivot, bool or_equal) {
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[moved];
        values[moved] = value;
        moved += or_equal ? !(value > pivot) : value < pivot;
    }
    return moved;
}

/* Hoare's selection. The pivots are scattered, by Knuth's congruential generator, because a fixed
 * place is the worst one on the peaked scores of a grid. */
double ksv_select(double *values, size_t count, size_t position) {
    for (uint64_t state = 0;;) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        double pivot = values[(state >> 16) % count];
        size_t passed = partition(values, count, pivot, false);
        if (position < passed) {
            count = passed;
            continue;
        }
        if (passed <= count / 8) { /* the rest may be mostly ties */
            passed += partition(values + passed, count - passed, pivot, true);
            if (position < passed)
                return pivot;
        }
        values += passed;
        count -= passed;
        position -= passed;
    }
}

int ksv_ascending(const void *a, const void *b) {
    return KSV_ORDER(*(const double *)a, *(const double *)b);
}

void ksv_sort(double *values, size_t count) {
    qsort(values, count, sizeof *values, ksv_ascending);
}
