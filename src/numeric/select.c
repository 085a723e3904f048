#include "numeric/select.h"

#include <stdint.h>

/* Hoare's selection. The pivots are scattered, by Knuth's congruential generator, because a fixed
 * place is the worst one on the peaked scores of a grid. */
double ksv_select(double *values, size_t count, size_t position) {
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1, wanted = (ptrdiff_t)position;
    uint64_t state = 0;
    while (low < high) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        double pivot = values[low + (ptrdiff_t)(state >> 16) % (high - low + 1)];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (pivot < values[j])
                j--;
            if (i <= j) {
                double swapped = values[i];
                values[i++] = values[j];
                values[j--] = swapped;
            }
        }
        low = j < wanted ? i : low;
        high = wanted < i ? j : high;
    }
    return values[position];
}
