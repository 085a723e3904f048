/* Elementary functions over `lanes`, for loops_body.h. Inlined, and on several vectors
 * side by side, they are faster than calls into SLEEF, against which the tests hold them. The
 * polynomials are Chebyshev fits. */
#pragma once

#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 12")
#define STRIP ((size_t)4) /* vectors that are worked on side by side */
#define EACH_VECTOR UNROLL for (size_t v = 0; v < STRIP; v++)

/* Adding this rounds a number to an integer, which is then the low bits of the sum. */
#define ROUNDER 0x1.8p52

INLINE words bits_of(lanes value) {
    words bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE lanes lanes_of(words bits) {
    lanes value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* x ← the polynomial at x */
INLINE void horner(lanes *x, const double *coefficients, size_t count) {
    lanes sum[STRIP];
    EACH_VECTOR sum[v] = spread(coefficients[0]);
    UNROLL for (size_t i = 1; i < count; i++) {
        EACH_VECTOR sum[v] = fused(sum[v], x[v], spread(coefficients[i]));
    }
    EACH_VECTOR x[v] = sum[v];
}

/* y ← y·xⁿ, by squaring x. */
INLINE void multiply_by_power(lanes *y, lanes *x, size_t n) {
    for (; n > 0; n /= 2) {
        if (n % 2)
            EACH_VECTOR y[v] *= x[v];
        EACH_VECTOR x[v] *= x[v];
    }
}

/* Of a normal x > 0: with x = 2ᵏ·m and m within √2 of 1, log m = 2·atanh((m − 1)/(m + 1)). */
INLINE lanes logarithm(lanes x) {
    const words least = bits_of(spread(0x1.6a09e667f3bcdp-1)),
                shifted = bits_of(x) + (bits_of(spread(1)) - least);
    lanes k = lanes_of((shifted >> 52) + bits_of(spread(0x1p52))) - (0x1p52 + 1023),
          m = lanes_of((shifted << 12 >> 12) + least), z = (m - 1.0) / (m + 1.0), sum = spread(0);
    UNROLL for (int odd = 19; odd > 0; odd -= 2) sum = fused(sum, z * z, spread(2.0 / odd));
    return fused(k, spread(0x1.62e42fefa39efp-1), z * sum);
}

/* r = x − k·period for the nearest integer k, which is left in the low bits of `rounded`. The
 * period is the sum of two doubles. */
INLINE lanes reduced(lanes x, double period, double period_rest, lanes *rounded) {
    *rounded = fused(x, spread(1 / period), spread(ROUNDER));
    lanes k = *rounded - ROUNDER;
    return fused(k, spread(-period_rest), fused(k, spread(-period), x));
}

/* For x ≤ 0, within 1 ulp: exp(x) = 2ᵏ·exp(r) with |r| ≤ ½·log 2. Below 1e-307 it gives 0, which
 * spares later loops the subnormal numbers. */
INLINE void exponential(lanes *x) {
    static const double series[] = {0x1.af38a9b0ec855p-26,
                                    0x1.289185613a3d6p-22,
                                    0x1.71de0dae63bb3p-19,
                                    0x1.a019b90d2ae7ap-16,
                                    0x1.a01a01a7c41d5p-13,
                                    0x1.6c16c1788bd90p-10,
                                    0x1.11111111109b3p-7,
                                    0x1.5555555553d63p-5,
                                    0x1.5555555555556p-3,
                                    0x1.0000000000001p-1,
                                    1,
                                    1};
    lanes r[STRIP], k[STRIP];
    EACH_VECTOR r[v] = reduced(x[v], 0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56, &k[v]);
    horner(r, series, 12);
    EACH_VECTOR
    x[v] = if_less(x[v], spread(-707), spread(0), lanes_of(bits_of(r[v]) + (bits_of(k[v]) << 52)));
}

/* cos(x) = (−1)ᵏ·cos(r) with |r| ≤ π/2, to an absolute 4e-16 for |x| < 1e12. Far beyond that an
 * angle has no digits left, and the value is merely bounded. */
INLINE void cosine_of(lanes *x) {
    static const double series[] = {
        0x1.a0cf7f2723779p-45,  -0x1.9360a35ef0099p-37, 0x1.1eed1d0f7ec6dp-29,
        -0x1.27e4fa7015a83p-22, 0x1.a01a019d8409cp-16,  -0x1.6c16c16c13906p-10,
        0x1.5555555555525p-5,   -0x1.0000000000000p-1,  1};
    lanes k[STRIP];
    EACH_VECTOR x[v] = reduced(x[v], 0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53, &k[v]);
    EACH_VECTOR x[v] = smaller(x[v] * x[v], spread(4));
    horner(x, series, 9);
    EACH_VECTOR x[v] = lanes_of(bits_of(x[v]) ^ (bits_of(k[v]) << 63));
}
