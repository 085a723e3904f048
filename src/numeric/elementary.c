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

double ksv_sin(double x) {
    return Sleef_cinz_sind1_u35purec(x);
}

double ksv_cos(double x) {
    return Sleef_cinz_cosd1_u35purec(x);
}

/* Box and Muller. */
double ksv_normal(ksv_random *random) {
    double radius = sqrt(-2 * Sleef_cinz_logd1_u35purec(ksv_uniform(random)));
    return radius * ksv_cos(2 * KSV_PI * ksv_uniform(random));
}

const char *ksv_sleef_version(void) {
    return VERSION(SLEEF_VERSION_MAJOR, SLEEF_VERSION_MINOR, SLEEF_VERSION_PATCHLEVEL);
}
