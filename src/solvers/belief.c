#include "solvers/belief.h"

#include "numeric/blas.h"

#include <math.h>

ksv_belief ksv_belief_new(ksv_scope *scope) {
    return (ksv_belief){.covariance = {.scope = scope},
                        .mean = ksv_alloc(scope, 0, sizeof(double)),
                        .gain = ksv_alloc(scope, 0, sizeof(double))};
}

double ksv_belief_variance(ksv_belief *belief, const double *z) {
    ksv_symmetric_times(&belief->covariance, z, belief->gain);
    return fmax(0, ksv_dot(z, belief->gain, belief->covariance.size));
}

void ksv_belief_condition(ksv_belief *belief, double error, double variance) {
    for (size_t i = 0; i < belief->covariance.size; i++)
        belief->mean[i] += belief->gain[i] * (error / variance);
    ksv_symmetric_add_outer(&belief->covariance, -1 / variance, belief->gain);
}

void ksv_belief_extend(ksv_belief *belief, double mean, double variance) {
    size_t last = belief->covariance.size;
    belief->mean = ksv_grow(belief->covariance.scope, belief->mean, last + 1, sizeof(double));
    belief->gain = ksv_grow(belief->covariance.scope, belief->gain, last + 1, sizeof(double));
    belief->mean[last] = mean;
    belief->gain[last] = variance;
    ksv_triangle_append(&belief->covariance, belief->gain, variance);
}

void ksv_belief_marginalise(ksv_belief *belief, size_t index) {
    ksv_remove_item(belief->mean, belief->covariance.size, index, sizeof(double));
    ksv_symmetric_remove(&belief->covariance, index);
}

void ksv_belief_forget(ksv_belief *belief, double kept, const ksv_triangle *prior) {
    if (kept == 1)
        return;
    for (size_t i = 0; i < belief->covariance.size; i++)
        belief->mean[i] *= sqrt(kept);
    ksv_symmetric_blend(&belief->covariance, kept, prior);
}

void ksv_belief_serialise(ksv_belief *belief, ksv_archive *archive, size_t size) {
    ksv_serialise_triangle(archive, "covariance", &belief->covariance, size);
    ksv_serialise_vector(archive, "mean", &belief->mean, size);
    belief->gain = ksv_grow(belief->covariance.scope, belief->gain, size, sizeof(double));
}
