#include "check.h"
#include "learners/learner.h"

enum { POINTS = 12, INPUTS = 3, DRAWS = 300 };

typedef struct {
    double worst_bias; /* in standard errors */
    double error;      /* root mean square, over pairs and draws */
} quality;

/* ψ(xᵢ)ᵀψ(x₀) against κ(xᵢ, x₀), over many draws of the map. */
static quality measure(ksv_scope *parent, const char *kernel_name, const char *map,
                       const char *features) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_settings settings =
        ksv_settings_new(scope, &ksv_learner_type_named(scope, "rff_klms")->about,
                         (const char *[]){"kernel", kernel_name, "sigma", "1.7", "map", map,
                                          "features", features, NULL});
    ksv_samples rows = wavy_samples(scope, 1, POINTS, INPUTS);
    ksv_kernel kernel = ksv_kernel_from(scope, &settings, &rows, (ksv_seed){0});
    ksv_points points = ksv_points_new(scope, &rows, 0, POINTS);
    double exact[KSV_PANEL], sums[POINTS] = {0}, squares[POINTS] = {0};
    ksv_kernel_column(&kernel, &rows, 0, &points, 0, POINTS, exact);
    size_t length = ksv_padded(ksv_integer(&settings, "features"));
    double *psi = ksv_alloc(scope, POINTS * length, sizeof *psi);
    for (uint64_t draw = 0; draw < DRAWS; draw++) {
        ksv_features_by_row(
            ksv_features_new(scope, &settings, &kernel, INPUTS, (ksv_seed){5, draw}), &rows, psi);
        for (size_t i = 0; i < POINTS; i++) {
            double error = ksv_dot(psi, psi + i * length, length) - exact[i];
            sums[i] += error;
            squares[i] += error * error;
        }
    }
    quality found = {0};
    for (size_t i = 0; i < POINTS; i++) {
        found.worst_bias = fmax(found.worst_bias, fabs(sums[i]) / sqrt(squares[i] + 1e-24));
        found.error += squares[i] / (DRAWS * POINTS);
    }
    found.error = sqrt(found.error);
    ksv_scope_free(scope);
    return found;
}

static void every_map_is_unbiased_and_converges(ksv_scope *scope) {
    for (const char *const *kernel = ksv_kernel_names; *kernel; kernel++)
        for (const char *const *map = ksv_map_param.choices;
             *map && ksv_kernel_has((size_t)(kernel - ksv_kernel_names), KSV_HAS_FEATURES); map++) {
            quality few = measure(scope, *kernel, *map, "25"),
                    many = measure(scope, *kernel, *map, "400");
            assert_near(few.worst_bias, 0, 4.5);
            assert_near(many.worst_bias, 0, 4.5);
            assert_near(many.error, 0, 1.15 * few.error / 4); /* 1/√D, within the sampling error */
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(every_map_is_unbiased_and_converges)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
