/* What a datum tells of the function at its point. */
#ifndef KERNSIEVE_FUNCTIONAL_H
#define KERNSIEVE_FUNCTIONAL_H

#include <stdint.h>

typedef int32_t ksv_functional;

#define KSV_VALUE ((ksv_functional)0)
#define KSV_LAPLACIAN ((ksv_functional)-1)
/* The first derivative along an input, counted from 0. */
#define KSV_DERIVATIVE(input) ((ksv_functional)(input) + 1)

#endif
