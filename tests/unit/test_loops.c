#include "check.h"
#include "numeric/blas.h"
#include "numeric/elementary.h"
#include "numeric/loops.h"
#include "numeric/select.h"

#include <sleef.h>
#include <stdlib.h>
#include <string.h>

#define COUNT ((size_t)32768)

static double *copy_of(ksv_scope *scope, const double *values) {
    return memcpy(ksv_alloc(scope, COUNT, sizeof *values), values, COUNT * sizeof *values);
}

static void exponential_is_within_an_ulp_of_sleef(ksv_scope *scope) {
    for (int range = 1; range <= 700; range *= 26) {
        double *x = uniform_values(scope, 1, COUNT, 0, range), *y = copy_of(scope, x);
        ksv_loops_portable.gaussian(y, COUNT, 1);
        for (size_t i = 0; i < COUNT; i++) {
            double expected = Sleef_exp_u10(-x[i]);
            assert_near(y[i], expected, nextafter(expected, 2) - expected);
        }
    }
    double edges[KSV_PANEL] = {0, 708, 1e300, INFINITY};
    ksv_loops_portable.gaussian(edges, KSV_PANEL, 1);
    assert_memory_equal(edges, ((double[]){1, 0, 0, 0}), 4 * sizeof(double));
}

static void cosine_agrees_with_sleef(ksv_scope *scope) {
    for (int decade = 0; decade <= 12; decade += 3) {
        double *x = uniform_values(scope, 2, COUNT, -pow(10, decade), pow(10, decade)),
               *y = copy_of(scope, x);
        ksv_loops_portable.cosine(y, COUNT, 1);
        for (size_t i = 0; i < COUNT; i++)
            assert_near(y[i], Sleef_cos_u10(x[i]), 4e-16);
    }
    double *huge = uniform_values(scope, 3, COUNT, 1e17, 1e200);
    ksv_loops_portable.cosine(huge, COUNT, 1);
    for (size_t i = 0; i < COUNT; i++)
        assert_near(huge[i], 0, 1);
}

/* The angles of a vector differ in size, since SLEEF reduces each size in its own way. */
static void sine_has_the_bits_of_the_scalar_one(ksv_scope *scope) {
    double *x = uniform_values(scope, 14, COUNT, -1, 1);
    for (size_t i = 0; i < COUNT; i++)
        x[i] *= pow(10, (double)(i % (1 + i / 1024)));
    for (const ksv_loops *const *loops = ksv_loops_supported(); *loops; loops++) {
        double *y = copy_of(scope, x);
        (*loops)->sine(y, COUNT);
        for (size_t i = 0; i < COUNT; i++)
            assert_near(y[i], ksv_sin(x[i]), 0);
    }
}

static void moments_have_the_bits_of_a_scalar_dot(ksv_scope *scope) {
    enum { MOST_ROWS = 70, MOST_INPUTS = 9 };
    const double *in = uniform_values(scope, 15, COUNT, -3, 3), *factors = in + 2000,
                 *weights = in + 3000;
    for (const ksv_loops *const *loops = ksv_loops_supported(); *loops; loops++)
        for (size_t shape = 0; shape < (size_t)MOST_ROWS * MOST_INPUTS; shape++) {
            size_t count = shape / MOST_INPUTS, inputs = 1 + shape % MOST_INPUTS;
            const double *origin = shape % 7 ? in + 1000 : NULL;
            double out[MOST_INPUTS], terms[MOST_ROWS];
            (*loops)->moments(out, in, count, inputs, origin, factors, weights);
            for (size_t k = 0; k < inputs; k++) {
                for (size_t i = 0; i < count; i++)
                    terms[i] =
                        factors[i] * (in[(i / KSV_PANEL * inputs + k) * KSV_PANEL + i % KSV_PANEL] -
                                      (origin ? origin[k] : 0));
                assert_near(out[k], ksv_dot(terms, weights, count), 0);
            }
        }
}

static void the_score_of_any_beta_is_its_logarithm(ksv_scope *scope) {
    const double beta = 3, total = 4;
    double *r = uniform_values(scope, 8, COUNT, -600, 600),
           *p = uniform_values(scope, 9, COUNT, -30, 3),
           *floors = ksv_alloc(scope, COUNT, sizeof *floors), *scores = copy_of(scope, r),
           largest = 0;
    for (size_t i = 0; i < COUNT; i++) {
        r[i] = (i % 2 ? 1 : -1) * exp(r[i]);
        p[i] = exp(p[i]);
    }
    ksv_loops_portable.score(scores, r, p, floors, COUNT, beta, &largest);
    for (size_t i = 0; i < COUNT; i++)
        assert_near(scores[i] - 710, (beta * log(fabs(r[i])) + (1 - beta) * log(p[i]) / 2) / total,
                    5e-13);
}

/* Every loop in turn, each on its own stretch of the result. */
static double *exercise(ksv_scope *scope, const ksv_loops *loops) {
    const size_t n = 96;
    double *in = uniform_values(scope, 4, COUNT, -3, 3),
           *out = uniform_values(scope, 5, COUNT, 0, 900);
    loops->distances(out, in, n, 7, in + 1000);
    loops->gaussian(out + n, n, 0.9);
    loops->matern(out + 2 * n, n, 0.3, 1, 1.0 / 3);
    loops->inverse_root(out + 3 * n, n, 0.3);
    loops->cosine(out + 4 * n, n, 0.7);
    loops->add_scaled(out + 5 * n, in, n, 0.1);
    loops->eliminate(out + 6 * n, out + 7 * n, out + 8 * n, in, 0.3, 1.7);
    loops->eliminate(out + 6 * n, out + 7 * n, out + 8 * n, NULL, 0.3, -0.4);
    loops->substitute(out + 40 * n, 3, 40, in, 48, 29);
    loops->deflate(out + 14 * n, in, in + n, in + 2 * n, 2, out + 15 * n, out + 16 * n);
    for (size_t rule = 0; rule < 4; rule++)
        out[9 * n + rule] = loops->score(out + (10 + rule) * n, in, in + n, out + n, n,
                                         (ksv_rule[]){0, 0.5, 1, INFINITY}[rule], out + 9 * n + 4);
    out[9 * n + 9] = loops->score(out + 43 * n, in, in + n, out + n, n, 1.7, out + 9 * n + 4);
    loops->products(out + 44 * n, in, n, 7, in + 1000);
    loops->truncated_power(out + 45 * n, n, 0.002, 6, 6, 35.0 / 3);
    loops->moments(out + 47 * n, in, n - 5, 7, in + 1000, in + 2000, in + 3000);
    loops->times(out + 48 * n, in, in + n, n, 0.3);
    double *vectors[11];
    for (size_t j = 0; j < 11; j++)
        vectors[j] = in + 100 * j;
    loops->add_combination(out + 49 * n, vectors, n, in + 2000, 11);
    loops->power(out + 46 * n, n, 0.01, 5);
    loops->errors(in, in + 5000, 4096, out + 9 * n + 6);
    out[9 * n + 5] = loops->dot(in, in + 5000, 4096);
    loops->multiply(&(ksv_product){.out = out + 20 * n,
                                   .terms = in,
                                   .factors = in + 9000,
                                   .depth = 50,
                                   .columns = 17,
                                   .out_step = 40,
                                   .term_step = 64,
                                   .factor_step = 1,
                                   .column_step = 51});
    return out;
}

static void every_instruction_set_gives_the_same_bits(ksv_scope *scope) {
    const double *expected = exercise(scope, &ksv_loops_portable);
    for (const ksv_loops *const *loops = ksv_loops_supported(); *loops; loops++)
        assert_memory_equal(exercise(scope, *loops), expected, COUNT * sizeof(double));
}

/* Every mix of strips and groups, with the factors side by side and apart. */
static void products_are_one_chain_in_any_shape(ksv_scope *scope) {
    const size_t depth = 5, most = 15;
    const double *in = uniform_values(scope, 6, COUNT, -3, 3), *start = in + 3000;
    double *out = ksv_alloc(scope, 2 * most * KSV_PANEL, sizeof *out),
           *rounded = out + most * KSV_PANEL;
    for (const ksv_loops *const *loops = ksv_loops_supported(); *loops; loops++)
        for (size_t shape = 0; shape < most * KSV_PANEL; shape++) {
            size_t rows = 1 + shape % KSV_PANEL, columns = 1 + shape / KSV_PANEL;
            ksv_product p = {.out = memcpy(out, start, most * KSV_PANEL * sizeof *out),
                             .terms = in,
                             .factors = in + 1000,
                             .depth = depth,
                             .columns = columns,
                             .out_step = KSV_PANEL,
                             .term_step = 40,
                             .factor_step = columns % 2 ? 1 : most,
                             .column_step = columns % 2 ? depth : 1,
                             .spare_rows = KSV_PANEL - rows};
            (*loops)->multiply(&p);
            p.out = memcpy(rounded, start, most * KSV_PANEL * sizeof *out);
            (*loops)->multiply_unfused(&p);
            for (size_t c = 0; c < most; c++)
                for (size_t i = 0; i < rows; i++) {
                    double sum = start[c * KSV_PANEL + i], unfused = sum;
                    for (size_t k = 0; k < depth && c < columns; k++) {
                        double term = p.terms[k * p.term_step + i],
                               factor = p.factors[k * p.factor_step + c * p.column_step];
                        sum = fma(term, factor, sum);
                        unfused += term * factor;
                    }
                    assert_near(out[c * KSV_PANEL + i], sum, 0);
                    assert_near(rounded[c * KSV_PANEL + i], unfused, 0);
                }
        }
}

/* Rows and columns beyond the size hold what a larger factor left there. */
static void solves_undo_products_at_any_size(ksv_scope *scope) {
    enum { STEP = 40, ROOM = 64 };
    double *lower = uniform_values(scope, 10, (size_t)STEP * STEP, -0.3, 0.3);
    const double *truth = uniform_values(scope, 11, STEP, -1, 1);
    for (size_t j = 0; j < STEP; j++) {
        memset(lower + j * STEP, 0, j * sizeof *lower);
        lower[j * STEP + j] += 2;
    }
    for (size_t size = 0; size <= STEP; size++) {
        size_t first = size * 7 % (size + 1) / 2;
        double given[2][ROOM] = {0}, plain[2][ROOM], found[2][ROOM], other[2][ROOM];
        for (size_t j = 0; j < size; j++)
            for (size_t i = j; i < size; i++) {
                given[0][i] += j < first ? 0 : lower[j * STEP + i] * truth[j];
                given[1][j] += lower[j * STEP + i] * truth[i];
            }
        memcpy(plain, given, sizeof given);
        ksv_loops_portable.forward(plain[0], NULL, lower, STEP, size, first);
        ksv_loops_portable.backward(plain[1], NULL, lower, STEP, size);
        for (size_t i = 0; i < ROOM; i++) {
            assert_near(plain[0][i], i >= first && i < size ? truth[i] : 0, i < size ? 1e-14 : 0);
            assert_near(plain[1][i], i < size ? truth[i] : 0, i < size ? 1e-14 : 0);
        }
        for (const ksv_loops *const *loops = ksv_loops_supported(); *loops; loops++) {
            for (size_t sides = 1; sides <= 2; sides++) {
                memcpy(found, given, sizeof given);
                memcpy(other, given, sizeof given);
                (*loops)->forward(found[0], sides == 2 ? other[0] : NULL, lower, STEP, size, first);
                (*loops)->backward(found[1], sides == 2 ? other[1] : NULL, lower, STEP, size);
                assert_memory_equal(found, plain, sizeof plain);
                assert_memory_equal(other, sides == 2 ? plain : given, sizeof plain);
            }
        }
    }
}

static void waves_are_the_cosines_of_a_product(ksv_scope *scope) {
    const size_t most = 50, size = most * KSV_PANEL;
    const double *in = uniform_values(scope, 12, COUNT, -3, 3);
    for (const ksv_loops *const *loops = ksv_loops_supported(); *loops; loops++)
        for (size_t columns = 1; columns <= most; columns++) {
            double *expected = ksv_alloc(scope, size, sizeof *expected);
            ksv_product p = {.out = expected,
                             .terms = in,
                             .factors = in + 9000,
                             .depth = KSV_SHALLOW / columns,
                             .columns = columns,
                             .out_step = KSV_PANEL,
                             .term_step = 40,
                             .factor_step = 1,
                             .column_step = 130};
            ksv_loops_portable.multiply(&p);
            ksv_loops_portable.cosine(expected, columns * KSV_PANEL, 0.3);
            p.out = uniform_values(scope, 13, size, 1, 2);
            (*loops)->waves(&p, 0.3);
            assert_memory_equal(p.out, expected, columns * KSV_PANEL * sizeof *expected);
        }
}

static void a_square_is_transposed(ksv_scope *scope) {
    const size_t size = KSV_PANEL * KSV_PANEL;
    const double *from = uniform_values(scope, 7, size, -1, 1);
    for (const ksv_loops *const *loops = ksv_loops_supported(); *loops; loops++) {
        double *to = ksv_alloc(scope, size, sizeof *to);
        (*loops)->transpose(to, from);
        for (size_t i = 0; i < size; i++)
            assert_near(to[i], from[i % KSV_PANEL * KSV_PANEL + i / KSV_PANEL], 0);
    }
}

static void selection_splits_the_values(ksv_scope *scope) {
    for (size_t count = 1; count < 60; count++)
        for (size_t position = 0; position < count; position++) {
            double *values = uniform_values(scope, count, count, 0, 9);
            for (size_t i = 0; i < count; i++)
                values[i] = floor(values[i]);
            double found = ksv_select(values, count, position);
            size_t below = 0, not_above = 0;
            for (size_t i = 0; i < count; i++) {
                below += values[i] < found;
                not_above += values[i] <= found;
            }
            assert_true(below <= position && position < not_above);
        }
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void selection_agrees_with_sorting(ksv_scope *scope) {
    for (size_t seed = 0; seed < 300; seed++) {
        size_t count = 1 + seed * 7 % 200, position = seed * 13 % count;
        double *values = uniform_values(scope, seed, count, 0, 1 + (double)(seed % 5 * seed));
        for (size_t i = 0; i < count; i++)
            values[i] = floor(values[i]);
        double found = ksv_select(values, count, position);
        qsort(values, count, sizeof *values, ascending);
        assert_near(found, values[position], 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(selection_agrees_with_sorting),
                                       SCOPED(exponential_is_within_an_ulp_of_sleef),
                                       SCOPED(cosine_agrees_with_sleef),
                                       SCOPED(sine_has_the_bits_of_the_scalar_one),
                                       SCOPED(moments_have_the_bits_of_a_scalar_dot),
                                       SCOPED(every_instruction_set_gives_the_same_bits),
                                       SCOPED(selection_splits_the_values),
                                       SCOPED(products_are_one_chain_in_any_shape),
                                       SCOPED(solves_undo_products_at_any_size),
                                       SCOPED(waves_are_the_cosines_of_a_product),
                                       SCOPED(a_square_is_transposed),
                                       SCOPED(the_score_of_any_beta_is_its_logarithm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
