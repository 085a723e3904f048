#include "numeric/elementary.h"

#include <math.h>
#include <sleef.h>

#define QUOTE(text) #text
#define VERSION(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

double ksv_log(double x) {
    return Sleef_cinz_logd1_u10purec(x);
}

double ksv_exp(double x) {
    return Sleef_cinz_expd1_u10purec(x);
}

double ksv_asinh(double x) {
    return Sleef_cinz_asinhd1_u10purec(x);
}

double ksv_sin(double x) {
    return Sleef_cinz_sind1_u35purec(x);
}

double ksv_cos(double x) {
    return Sleef_cinz_cosd1_u35purec(x);
}

double ksv_atan2(double y, double x) {
    return Sleef_cinz_atan2d1_u10purec(y, x);
}

/* Box and Muller. */
double ksv_normal(ksv_random *random) {
    double radius = sqrt(-2 * Sleef_cinz_logd1_u35purec(ksv_uniform(random)));
    return radius * ksv_cos(2 * KSV_PI * ksv_uniform(random));
}

/* Newton's method on log Φ(−x), which is concave, from a start beyond the root. */
double ksv_normal_quantile(double p) {
    double target = ksv_log(fmax(fmin(p, 1 - p), 1e-300)), x = sqrt(-2 * target);
    for (int i = 0; i < 6; i++) {
        double tail = Sleef_cinz_erfcd1_u15purec(x / sqrt(2)) / 2;
        x += (ksv_log(tail) - target) * tail * sqrt(2 * KSV_PI) * ksv_exp(x * x / 2);
    }
    return p < 0.5 ? -x : x;
}

const char *ksv_sleef_version(void) {
    return VERSION(SLEEF_VERSION_MAJOR, SLEEF_VERSION_MINOR, SLEEF_VERSION_PATCHLEVEL);
}
