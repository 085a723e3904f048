/* cmocka, with a scope for each test. */
#pragma once

#include "base/random.h"
#include "base/samples.h"
#include "numeric/blas.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#define assert_near(found, expected, tolerance)                                                    \
    check_near(found, expected, tolerance, __FILE__, __LINE__)

static inline void check_near(double found, double expected, double tolerance, const char *file,
                              int line) {
    if (!(fabs(found - expected) <= tolerance))
        fail_msg("%s:%d: %.17g is not within %g of %.17g", file, line, found, tolerance, expected);
}

typedef struct {
    void (*body)(ksv_scope *scope);
} scoped_test;

static inline void call_body(ksv_scope *scope, void *test) {
    ((scoped_test *)test)->body(scope);
}

static inline void run_scoped(void **test) {
    ksv_blas_use_one_thread();
    ksv_scope *scope = ksv_scope_new();
    ksv_error error;
    ksv_status status = ksv_try(scope, call_body, *test, &error);
    ksv_scope_free(scope);
    if (status != KSV_OK)
        fail_msg("%s", error.message);
}

#define SCOPED(body)                                                                               \
    {                                                                                              \
#body, run_scoped, NULL, NULL, &(scoped_test) {                                            \
            body                                                                                   \
        }                                                                                          \
    }

static inline double *uniform_values(ksv_scope *scope, uint64_t seed, size_t count, double low,
                                     double high) {
    double *values = ksv_alloc(scope, count, sizeof *values);
    ksv_random random = ksv_random_stream((ksv_seed){.study = seed}, KSV_FOR_TESTING, 0);
    for (size_t i = 0; i < count; i++)
        values[i] = low + (high - low) * ksv_uniform(&random);
    return values;
}

/* A smooth function of uniform inputs, with a little noise. */
static inline ksv_samples wavy_samples(ksv_scope *scope, uint64_t seed, size_t count,
                                       size_t inputs) {
    ksv_samples rows = {.count = count,
                        .inputs = inputs,
                        .x = uniform_values(scope, seed, count * inputs, -1.5, 1.5),
                        .y = uniform_values(scope, ~seed, count, -0.05, 0.05)};
    for (size_t i = 0; i < count; i++)
        rows.y[i] += sin(2 * ksv_row(&rows, i)[0]) + ksv_row(&rows, i)[inputs - 1] / 2;
    return rows;
}
