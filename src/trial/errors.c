#include "trial/errors.h"

static void merge(ksv_errors *into, const ksv_errors *from) {
    into->squares += from->squares;
    into->largest = from->largest > into->largest ? from->largest : into->largest;
    into->wrong += from->wrong;
}

ksv_errors ksv_errors_of(const double *predictions, const double *targets, size_t count) {
    ksv_errors even = {0}, odd = {0}; /* two chains run at twice the speed */
    for (size_t i = 0; i + 1 < count; i += 2) {
        ksv_errors_add(&even, predictions[i], targets[i]);
        ksv_errors_add(&odd, predictions[i + 1], targets[i + 1]);
    }
    if (count % 2)
        ksv_errors_add(&even, predictions[count - 1], targets[count - 1]);
    merge(&even, &odd);
    return even;
}

void ksv_errors_total(ksv_team *team, ksv_errors *parts, size_t tiles, size_t sums) {
    ksv_team_gather(team, &parts->squares, tiles * sums * (sizeof *parts / sizeof(double)));
    for (size_t tile = 1; tile < tiles; tile++)
        for (size_t i = 0; i < sums; i++)
            merge(&parts[i], &parts[tile * sums + i]);
}
