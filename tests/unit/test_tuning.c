/* The criteria of auto's search against their definitions, and their gradients against differences.
 */
#include "check.h"
#include "numeric/minimise.h"
#include "selection/auto/criterion.h"
#include "selection/auto/evidence.h"
#include "selection/auto/left_out.h"
#include "selection/auto/warps.h"

enum { ROWS = 100, INPUTS = 3, TERMS = 2, BLOCKS = 3 };
#define WIDE_VARIANCE 1e6 /* stands for a flat prior */

typedef struct {
    ksv_team team;
    ksv_kernel kernel;
    ksv_hypothesis hypothesis;
    ksv_evidence *evidence;
    ksv_trend trend;
    ksv_kernel_gradient gradient;
} fixture;

static fixture *fixture_of(ksv_scope *scope, ksv_kernel_kind kind) {
    fixture *self = ksv_alloc(scope, 1, sizeof *self);
    ksv_samples rows = wavy_samples(scope, kind, ROWS, INPUTS),
                terms = ksv_samples_new(scope, ROWS, TERMS);
    terms.y = rows.y;
    for (size_t i = 0; i < ROWS; i++) {
        ksv_row(&terms, i)[0] = ksv_row(&rows, i)[INPUTS - 1];
        ksv_row(&terms, i)[1] = 1;
    }
    self->team = ksv_team_of_one();
    self->kernel = (ksv_kernel){
        .kind = kind, .sigma = 1.3, .inputs = INPUTS, .loops = ksv_loops_select(scope)};
    self->hypothesis = (ksv_hypothesis){.team = &self->team,
                                        .blocks = BLOCKS,
                                        .terms = terms,
                                        .noise = uniform_values(scope, 9, ROWS, 0.2, 1),
                                        .rows = rows,
                                        .kernel = &self->kernel,
                                        .ridge = 0.05};
    self->evidence = ksv_evidence_new(scope, &self->hypothesis);
    self->trend = (ksv_trend){.precisions = uniform_values(scope, 1, TERMS, 2, 3),
                              .beta = uniform_values(scope, 2, TERMS, 0, 1),
                              .by_log_variances = ksv_alloc(scope, TERMS, sizeof(double))};
    self->trend.precisions[1] = 0;
    self->gradient.by_inputs = ksv_alloc(scope, ROWS, INPUTS * sizeof(double));
    return self;
}

static size_t block_of(size_t row) {
    size_t block = 0;
    while (ksv_block_start(block + 1, BLOCKS, ROWS) <= row)
        block++;
    return block;
}

static double entry_of_d(const fixture *self, size_t i, size_t j) {
    const ksv_hypothesis *hypothesis = &self->hypothesis;
    _Alignas(64) double value[KSV_PANEL] = {0};
    for (size_t k = 0; k < INPUTS; k++)
        value[0] += pow(ksv_row(&hypothesis->rows, i)[k] - ksv_row(&hypothesis->rows, j)[k], 2);
    ksv_kernel_apply(&self->kernel, value, KSV_PANEL);
    return block_of(i) != block_of(j)
               ? 0
               : value[0] + (i == j ? hypothesis->ridge * hypothesis->noise[i] : 0);
}

static void the_evidence_is_that_of_the_whole_covariance(ksv_scope *scope) {
    fixture *self = fixture_of(scope, KSV_MATERN32);
    const ksv_samples *terms = &self->hypothesis.terms;
    ksv_triangle whole = {.scope = scope};
    ksv_triangle_reserve(&whole, ROWS);
    for (size_t j = 0; j < ROWS; j++)
        for (size_t i = j; i < ROWS; i++)
            *ksv_triangle_at(&whole, i, j) =
                entry_of_d(self, i, j) + WIDE_VARIANCE +
                ksv_row(terms, i)[0] * ksv_row(terms, j)[0] / self->trend.precisions[0];
    assert_true(ksv_cholesky_extend(&whole, ROWS));
    double alpha[ROWS], slope = 0;
    ksv_cholesky_solve(&whole, memcpy(alpha, terms->y, sizeof alpha));
    for (size_t i = 0; i < ROWS; i++)
        slope += ksv_row(terms, i)[0] * alpha[i] / self->trend.precisions[0];
    double expected = ((ROWS - 1) * log(ksv_dot(alpha, terms->y, ROWS)) +
                       ksv_cholesky_log_determinant(&whole) - log(WIDE_VARIANCE)) /
                      2;
    self->trend.errors = ksv_alloc(scope, ROWS, sizeof(double));
    assert_near(ksv_evidence_of(self->evidence, &self->trend, NULL), expected, 1e-5);
    assert_near(self->trend.beta[0], slope, 1e-6);
    for (size_t i = 0; i < ROWS; i++) { /* a leave-one-out error is αᵢ/(C⁻¹)ᵢᵢ */
        double column[ROWS] = {0};
        column[i] = 1;
        ksv_cholesky_solve(&whole, column);
        assert_near(self->trend.errors[i], alpha[i] / column[i], 1e-6);
    }
}

/* Terms of 0 change nothing, but enough of them lead the work into the span of the rows. */
static void the_span_gives_what_all_the_terms_do(ksv_scope *scope) {
    enum { FEW = 12, OUTPUTS = 2, USED = 2 * FEW, ALL = USED + 1 };
    const double *values = uniform_values(scope, 3, (size_t)FEW * USED, -1, 1);
    for (size_t has_kernel = 0; has_kernel < 2; has_kernel++) {
        fixture *ways[2];
        double found[2];
        for (size_t way = 0; way < 2; way++) {
            fixture *self = ways[way] = fixture_of(scope, KSV_MATERN52);
            ksv_hypothesis *hypothesis = &self->hypothesis;
            hypothesis->kernel = has_kernel ? hypothesis->kernel : NULL;
            hypothesis->rows.count = FEW;
            hypothesis->terms = ksv_samples_of(scope, FEW, way ? ALL : USED, OUTPUTS);
            hypothesis->terms.y = uniform_values(scope, 4, (size_t)FEW * OUTPUTS, -1, 1);
            for (size_t i = 0; i < FEW; i++)
                memcpy(ksv_row(&hypothesis->terms, i), values + i * USED, USED * sizeof *values);
            self->trend = (ksv_trend){.precisions = uniform_values(scope, 5, ALL, 0.1, 30),
                                      .beta = ksv_alloc(scope, ALL, OUTPUTS * sizeof(double)),
                                      .by_log_variances = ksv_alloc(scope, ALL, sizeof(double))};
            self->trend.precisions[3] = self->trend.precisions[USED - 1] = 0;
            self->evidence = ksv_evidence_new(scope, hypothesis);
            found[way] = ksv_evidence_of(self->evidence, &self->trend, &self->gradient);
            self->trend.errors = ksv_alloc(scope, FEW, OUTPUTS * sizeof(double));
            ksv_evidence_of(self->evidence, &self->trend, NULL);
        }
        const fixture *plain = ways[0], *wide = ways[1];
        assert_near(found[1], found[0], 1e-9);
        assert_near(wide->gradient.by_ridge, plain->gradient.by_ridge, 1e-9);
        for (size_t i = 0; i < (size_t)FEW * INPUTS; i++)
            assert_near(wide->gradient.by_inputs[i], plain->gradient.by_inputs[i], 1e-9);
        for (size_t i = 0; i < (size_t)FEW * OUTPUTS; i++)
            assert_near(wide->trend.errors[i], plain->trend.errors[i], 1e-9);
        for (size_t k = 0; k < USED; k++) {
            assert_near(wide->trend.by_log_variances[k], plain->trend.by_log_variances[k], 1e-9);
            for (size_t output = 0; output < OUTPUTS; output++)
                assert_near(wide->trend.beta[output * ALL + k],
                            plain->trend.beta[output * USED + k], 1e-9);
        }
    }
}

static void left_out_errors_are_those_of_refits(ksv_scope *scope) {
    fixture *self = fixture_of(scope, KSV_GAUSSIAN);
    const ksv_samples *terms = &self->hypothesis.terms;
    double sum = 0;
    for (size_t out = 0; out < ROWS; out++) {
        ksv_triangle others = {.scope = scope};
        ksv_triangle_reserve(&others, ROWS);
        double alpha[ROWS], error = 0;
        for (size_t j = 0; j < ROWS; j++) {
            alpha[j] = terms->y[j] - ksv_dot(ksv_row(terms, j), self->trend.beta, TERMS);
            for (size_t i = j; i < ROWS; i++)
                *ksv_triangle_at(&others, i, j) =
                    i == out || j == out ? (double)(i == j) : entry_of_d(self, i, j);
        }
        assert_true(ksv_cholesky_extend(&others, ROWS));
        ksv_cholesky_solve(&others, alpha);
        for (size_t j = 0; j < ROWS; j++)
            error += j == out ? alpha[j] : -entry_of_d(self, out, j) * alpha[j];
        sum += error * error / self->hypothesis.noise[out];
    }
    assert_near(ksv_left_out_error(scope, &self->hypothesis, self->trend.beta, &self->gradient),
                ROWS * log(sum) / 2, 1e-9);
}

static double value_of(ksv_scope *scope, fixture *self, bool by_errors) {
    return by_errors
               ? ksv_left_out_error(scope, &self->hypothesis, self->trend.beta, &self->gradient)
               : ksv_evidence_of(self->evidence, &self->trend, &self->gradient);
}

static void assert_slope(ksv_scope *scope, fixture *self, bool by_errors, double *number,
                         const double *slope, double factor) {
    const double step = 1e-6, before = *number;
    *number = before + step;
    double difference = value_of(scope, self, by_errors);
    *number = before - step;
    difference -= value_of(scope, self, by_errors);
    *number = before;
    value_of(scope, self, by_errors);
    assert_near(factor * *slope, difference / (2 * step), 1e-6 * (1 + fabs(*slope)));
}

static void gradients_agree_with_differences(ksv_scope *scope) {
    for (size_t way = 0; way < 2 * ksv_name_count(ksv_kernel_names); way++) {
        if (!ksv_kernel_has(way / 2, KSV_HAS_RADIAL_GRADIENT))
            continue;
        fixture *self = fixture_of(scope, way / 2);
        bool by_errors = way % 2;
        for (size_t at = 0; at < (size_t)ROWS * INPUTS; at += 17)
            assert_slope(scope, self, by_errors, self->hypothesis.rows.x + at,
                         self->gradient.by_inputs + at, 1);
        assert_slope(scope, self, by_errors, &self->hypothesis.ridge, &self->gradient.by_ridge, 1);
        if (!by_errors)
            assert_slope(scope, self, false, self->trend.precisions, self->trend.by_log_variances,
                         -1 / self->trend.precisions[0]);
    }
}

static void the_chain_rule_reaches_every_number(ksv_scope *scope) {
    const double step = 1e-5;
    ksv_samples rows = wavy_samples(scope, 4, ROWS, INPUTS);
    ksv_tuning tuning = {.sigma = NAN,
                         .ridge = NAN,
                         .train = &rows,
                         .groups = (size_t[]){0, 1, 1},
                         .team = &(ksv_team){.size = 1}};
    ksv_sample sample = {.rows = rows, .noise = uniform_values(scope, 0, ROWS, 0.5, 1)};
    size_t size = ksv_layout_of(&tuning).end, moved = 0;
    double *gradient = ksv_alloc(scope, 2 * size, sizeof *gradient);
    for (size_t way = 0; way < 4; way++) {
        ksv_candidate candidate =
            ksv_candidate_new(scope, &tuning, KSV_LENGTH_SCALES, KSV_MATERN52,
                              ksv_warps_of(scope, &rows, &(ksv_tuning){.train = &rows}, false));
        candidate.numbers = uniform_values(scope, way, size, -0.2, 0.2);
        candidate.has_bases = true;
        candidate.has_map = way % 2;
        candidate.goes_by_errors = way / 2;
        ksv_criterion *criterion = ksv_criterion_new(
            scope, &tuning, &(ksv_blocking){.sample = &sample, .rows = 40, .candidate = &candidate},
            &candidate);
        ksv_criterion_weigh(scope, criterion, &candidate, gradient);
        for (size_t place = 0; place < size; place++) {
            if (!ksv_candidate_is_free(&tuning, &candidate, place))
                continue;
            ksv_candidate above = ksv_candidate_copy(scope, &tuning, &candidate),
                          below = ksv_candidate_copy(scope, &tuning, &candidate);
            above.numbers[place] += step;
            below.numbers[place] -= step;
            ksv_criterion_weigh(scope, criterion, &above, gradient + size);
            ksv_criterion_weigh(scope, criterion, &below, gradient + size);
            assert_near(gradient[place], (above.value - below.value) / (2 * step), 1e-5);
            moved++;
        }
    }
    assert_true(moved > 3 * size);
}

static double fail_soon(ksv_scope *scope, void *calls, const double *x, double *gradient) {
    if (++*(size_t *)calls == 2)
        ksv_fail(scope, KSV_STOPPED, "stopped");
    *gradient = sinh(*x);
    return cosh(*x);
}

static void minimise_until_stopped(ksv_scope *scope, void *calls) {
    ksv_minimise(scope,
                 &(ksv_minimisation){
                     .evaluate = fail_soon, .context = calls, .count = 1, .most_evaluations = 99},
                 &(double){9});
}

static void a_failure_passes_through_the_optimiser(ksv_scope *scope) {
    size_t calls = 0;
    assert_int_equal(ksv_try(scope, minimise_until_stopped, &calls, &(ksv_error){""}), KSV_STOPPED);
    assert_int_equal(calls, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(the_evidence_is_that_of_the_whole_covariance),
                                       SCOPED(the_span_gives_what_all_the_terms_do),
                                       SCOPED(left_out_errors_are_those_of_refits),
                                       SCOPED(gradients_agree_with_differences),
                                       SCOPED(the_chain_rule_reaches_every_number),
                                       SCOPED(a_failure_passes_through_the_optimiser)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
