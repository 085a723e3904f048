/* What a datum tells of the function at its point. */
#ifndef KERNSIEVE_FUNCTIONAL_H
#define KERNSIEVE_FUNCTIONAL_H

#include <stdint.h>

/** What a row's target tells of the function at its point. */
typedef int32_t ksv_functional;

/** Its value. */
#define KSV_VALUE ((ksv_functional)0)
/** Its Laplacian. */
#define KSV_LAPLACIAN ((ksv_functional)-1)
/** Its first derivative along an input, counted from 0. */
#define KSV_DERIVATIVE(input) ((ksv_functional)(input) + 1)

#endif
