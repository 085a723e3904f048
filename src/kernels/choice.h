/* The kernel that some settings choose, and the refusal of one that lacks what they need. */
#pragma once

#include "kernels/kernel.h"

/* `kernel` with the default gaussian, `kernel` with the default matern12, `sigma` and `degree`. */
extern const ksv_param ksv_smooth_kernel_param, ksv_rough_kernel_param, ksv_sigma_param,
    ksv_degree_param;

/* For a learner with centres. One with random features has no use for a degree. */
#define KSV_SMOOTH_KERNEL_PARAMS &ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_degree_param
#define KSV_ROUGH_KERNEL_PARAMS &ksv_rough_kernel_param, &ksv_sigma_param, &ksv_degree_param

/* Gaussian for a learner that offers no choice. */
static inline ksv_kernel_kind ksv_kernel_kind_of(const ksv_settings *settings) {
    return ksv_has(settings, "kernel") ? ksv_integer(settings, "kernel") : KSV_GAUSSIAN;
}

/* Reads `kernel` and `degree`. */
ksv_kernel ksv_kernel_with_sigma(ksv_scope *scope, const ksv_settings *settings, size_t inputs,
                                 double sigma);
/* Also reads `sigma`. One of auto comes from `train`, which may otherwise be empty. */
ksv_kernel ksv_kernel_from(ksv_scope *scope, const ksv_settings *settings, const ksv_samples *train,
                           ksv_seed seed);
double ksv_median_distance(ksv_scope *scope, const ksv_samples *train, ksv_seed seed);

/* With the largest square, which takes a pass over the rows, only if the settings can need it. */
ksv_extent ksv_extent_of(ksv_scope *scope, const ksv_settings *settings, const ksv_samples *train,
                         ksv_seed seed);
/* What a sigma of auto is. */
double ksv_usual_sigma(const ksv_kernel *kernel, ksv_extent extent);

/* Whether the settings have `kernel`, in our sense, and name or would tune among this one. */
bool ksv_may_use_kernel(const ksv_settings *settings, ksv_kernel_kind kind);
bool ksv_may_use_polynomial(const ksv_settings *settings);

typedef enum {
    KSV_HAS_DERIVATIVES = 1, /* these two are the orders of the functionals */
    KSV_HAS_LAPLACIANS,
    KSV_HAS_GRADIENT,
    KSV_HAS_RADIAL_GRADIENT,
    KSV_HAS_FEATURES,
    KSV_HAS_SOURCE
} ksv_kernel_ability;

bool ksv_kernel_has(ksv_kernel_kind kind, ksv_kernel_ability ability);
/* The message names the kernels that have it. */
void ksv_kernel_require(ksv_scope *scope, ksv_kernel_kind kind, ksv_kernel_ability ability);
