#include "check.h"
#include "kernels/choice.h"
#include "numeric/cholesky.h"

enum { MOST_INPUTS = 4 };

typedef struct {
    double x[MOST_INPUTS];
    ksv_functional functional;
} datum;

typedef struct {
    ksv_scope *scope;
    ksv_kernel kernel;
    size_t inputs;
} space;

/* Without the normalising. */
static double product(const space *in, datum a, datum b) {
    ksv_samples first = {.count = 1,
                         .inputs = in->inputs,
                         .x = a.x,
                         .y = NULL,
                         .functionals = &a.functional},
                second = {.count = 1,
                          .inputs = in->inputs,
                          .x = b.x,
                          .y = NULL,
                          .functionals = &b.functional};
    ksv_scope *brief = ksv_scope_child(in->scope);
    ksv_points points = ksv_points_new(brief, &second, 0, 1);
    double out[KSV_PANEL];
    ksv_kernel_column(&in->kernel, &first, 0, &points, 0, 1, out);
    ksv_scope_free(brief);
    return out[0] * ksv_functional_norm(&in->kernel, &first, 0) *
           ksv_functional_norm(&in->kernel, &second, 0);
}

/* The first functional by central differences, the second exactly. With the values as a start, and
 * symmetry, that covers every pair. */
static double differenced(const space *in, datum a, datum b, double h) {
    double sum = 0;
    for (size_t k = 0; k < in->inputs; k++) {
        datum centre = a;
        centre.functional = KSV_VALUE;
        datum ahead = centre, behind = centre;
        ahead.x[k] += h;
        behind.x[k] -= h;
        if (a.functional == KSV_DERIVATIVE(k))
            return (product(in, ahead, b) - product(in, behind, b)) / (2 * h);
        sum +=
            (product(in, ahead, b) - 2 * product(in, centre, b) + product(in, behind, b)) / (h * h);
    }
    return sum;
}

static void check_pairs(const space *in, double distance) {
    const double *direction = uniform_values(in->scope, in->inputs, MOST_INPUTS, -1, 1);
    datum a = {.x = {0.3, -0.2, 0.1, 0.5}}, b = a;
    for (size_t k = 0; k < in->inputs; k++)
        b.x[k] += distance * direction[k];
    ksv_functional least =
        ksv_kernel_type_of(&in->kernel)->smoothness > 1 ? KSV_LAPLACIAN : KSV_VALUE;
    for (a.functional = least; a.functional <= (ksv_functional)in->inputs; a.functional++)
        for (b.functional = least; b.functional <= (ksv_functional)in->inputs; b.functional++) {
            double exact = product(in, a, b), size = sqrt(product(in, a, a) * product(in, b, b));
            assert_near(exact, product(in, b, a), 1e-14 * size);
            /* At r = 0 a Matérn kernel's differences are only of first order in h. */
            if (a.functional != KSV_VALUE)
                assert_near(exact, differenced(in, a, b, 2e-5),
                            (distance < 1e-3 ? 1e-4 : 5e-6) * size);
        }
}

static void derivatives_agree_with_finite_differences(ksv_scope *scope) {
    static const double distances[] = {0, 1e-170, 1e-12, 1e-6, 1e-2, 0.4, 1.5, 1e4};
    for (size_t kind = 0; ksv_kernel_names[kind]; kind++)
        for (size_t inputs = 1; inputs <= MOST_INPUTS && ksv_kernel_types[kind]->smoothness;
             inputs++)
            for (size_t i = 0; i < KSV_COUNT_OF(distances); i++)
                check_pairs(
                    &(space){
                        .scope = scope,
                        .kernel = {.kind = kind,
                                   .sigma = ksv_kernel_has(kind, KSV_HAS_FEATURES)
                                                ? 0.7
                                                : 2.8, /* a support is some four length scales */

                                   .inputs = inputs,
                                   .loops = ksv_loops_select(scope)},
                        .inputs = inputs},
                    distances[i]);
}

static void gram_matrices_are_positive_semi_definite_with_a_unit_diagonal(ksv_scope *scope) {
    enum { COUNT = 200 };
    for (size_t kind = 0; ksv_kernel_names[kind]; kind++) {
        ksv_kernel kernel = {
            .kind = kind, .sigma = 1.1, .inputs = 2, .loops = ksv_loops_select(scope)};
        if (!ksv_is_radial(&kernel))
            continue;
        size_t kinds = (size_t[]){1, 3, 4}[ksv_kernel_types[kind]->smoothness];
        ksv_samples rows = wavy_samples(scope, kind, COUNT, 2);
        for (size_t i = 0; i < COUNT; i++) { /* every kind at each point */
            memmove(ksv_row(&rows, i), ksv_row(&rows, i - i % kinds), 2 * sizeof(double));
            ksv_set_functional(scope, &rows.functionals, COUNT, i,
                               i % kinds == 3 ? KSV_LAPLACIAN : (ksv_functional)(i % kinds));
        }
        ksv_points points = ksv_points_new(scope, &rows, 0, COUNT);
        ksv_triangle factor = {.scope = scope};
        double *column = ksv_alloc(scope, ksv_padded(COUNT), sizeof *column);
        for (size_t i = 0; i < COUNT; i++) {
            ksv_kernel_column(&kernel, &rows, i, &points, 0, COUNT, column);
            assert_near(column[i], 1, 1e-15);
            ksv_triangle_append(&factor, column, column[i] + 1e-12);
        }
        factor.size = 0;
        assert_true(ksv_cholesky_extend(&factor, COUNT));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCOPED(derivatives_agree_with_finite_differences),
        SCOPED(gram_matrices_are_positive_semi_definite_with_a_unit_diagonal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
