#include "numeric/elementary.h"

#include "build_info.h"

#include <math.h>
#include <sleef.h>

#define QUOTE(text) #text
#define VERSION(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

/* SLEEF 4 has only functions with FMA, which give other last bits than those without. */
#if SLEEF_VERSION_MAJOR < 4
#define SCALAR(name, ulp) Sleef_cinz_##name##d1_##ulp##purec
#define FAMILY ""
#else
#define SCALAR(name, ulp) Sleef_##name##d1_##ulp
#define FAMILY "-fma"
#endif

/* SLEEF's code for two lanes gives the same bits, and has fewer unpredictable branches. */
#if SLEEF_VERSION_MAJOR < 4 && defined(__SSE2__)
#define HAS_TWO_LANES 1
#else
#define HAS_TWO_LANES 0
#endif

double ksv_log(double x) {
    return SCALAR(log, u10)(x);
}

double ksv_exp(double x) {
    return SCALAR(exp, u10)(x);
}

double ksv_erfc(double x) {
    return SCALAR(erfc, u15)(x);
}

double ksv_asinh(double x) {
    return SCALAR(asinh, u10)(x);
}

void ksv_asinh_each(double *values, size_t count) {
#if HAS_TWO_LANES
    for (; count >= 2; count -= 2, values += 2)
        _mm_storeu_pd(values, Sleef_cinz_asinhd2_u10sse2(_mm_loadu_pd(values)));
#endif
    for (size_t i = 0; i < count; i++)
        values[i] = ksv_asinh(values[i]);
}

double ksv_sin(double x) {
    return SCALAR(sin, u35)(x);
}

double ksv_cos(double x) {
    return SCALAR(cos, u35)(x);
}

void ksv_sines_and_cosines(double *pairs, size_t count, size_t step) {
#if HAS_TWO_LANES
    for (; count >= 2; count -= 2, pairs += 2 * step) {
        __m128d x = {pairs[0], pairs[step]}, sines = Sleef_cinz_sind2_u35sse2(x),
                cosines = Sleef_cinz_cosd2_u35sse2(x);
        for (size_t i = 0; i < 2; i++) {
            pairs[i * step] = sines[i];
            pairs[i * step + 1] = cosines[i];
        }
    }
#endif
    for (; count > 0; count--, pairs += step) {
        pairs[1] = ksv_cos(pairs[0]);
        pairs[0] = ksv_sin(pairs[0]);
    }
}

double ksv_atan2(double y, double x) {
    return SCALAR(atan2, u10)(y, x);
}

/* Box and Muller. */
double ksv_normal(ksv_random *random) {
    double radius = sqrt(-2 * SCALAR(log, u35)(ksv_uniform(random)));
    return radius * ksv_cos(2 * KSV_PI * ksv_uniform(random));
}

/* Newton's method on log Φ(−x), which is concave, from a start beyond the root. */
double ksv_normal_quantile(double p) {
    double target = ksv_log(fmax(fmin(p, 1 - p), 1e-300)), x = sqrt(-2 * target);
    for (int i = 0; i < 6; i++) {
        double tail = SCALAR(erfc, u15)(x / sqrt(2)) / 2;
        x += (ksv_log(tail) - target) * tail * sqrt(2 * KSV_PI) * ksv_exp(x * x / 2);
    }
    return p < 0.5 ? -x : x;
}

const char *ksv_sleef_version(void) {
    return VERSION(SLEEF_VERSION_MAJOR, SLEEF_VERSION_MINOR, SLEEF_VERSION_PATCHLEVEL);
}

const char *ksv_numerics_version(void) {
    return KSV_NUMERICS_VERSION_TEXT FAMILY;
}
