#include "check.h"
#include "solvers/softmax.h"

enum { COUNT = 70, MOST_CLASSES = 3 };

static double kernel_at(size_t i, size_t j) {
    return exp(-fabs((double)i - (double)j) / 4);
}

/* Output by output, as α. */
static void predict(const ksv_samples *rows, const double *alpha, size_t row, double *p) {
    double total = rows->outputs == 1;
    for (size_t k = 0; k < rows->outputs; k++) {
        p[k] = ksv_trend_of(rows, row, k);
        for (size_t j = 0; j < COUNT; j++)
            p[k] += kernel_at(row, j) * alpha[k * ksv_padded(COUNT) + j];
        total += p[k] = exp(p[k]);
    }
    for (size_t k = 0; k < rows->outputs; k++)
        p[k] /= total;
}

/* The targets are made for a known α to meet weight·(p − y) + curvature·ridge·α = 0. */
static void working_targets_give_the_least_loss(ksv_scope *scope) {
    const double ridge = 0.2, curvature = 0.1;
    for (size_t outputs = 1, step = ksv_padded(COUNT); outputs <= MOST_CLASSES; outputs += 2) {
        ksv_samples rows = ksv_samples_of(scope, COUNT, 0, outputs);
        rows.trend = uniform_values(scope, 1, COUNT * outputs, -1, 1);
        rows.weights = uniform_values(scope, 2, COUNT, 0.5, 4);
        double *best = uniform_values(scope, 3, outputs * step, -2, 2),
               *found = ksv_alloc(scope, outputs * step, sizeof *found), p[MOST_CLASSES] = {0},
               q[MOST_CLASSES] = {0};
        for (size_t i = 0; i < COUNT && outputs > 1; i++)
            best[i] = -best[step + i] - best[2 * step + i];
        ksv_triangle factor = {.scope = scope};
        ksv_triangle_reserve(&factor, COUNT);
        for (size_t i = 0; i < COUNT; i++) {
            predict(&rows, best, i, p);
            for (size_t k = 0; k < outputs; k++)
                ksv_targets(&rows, i)[k] =
                    2 * (p[k] + curvature * ridge * best[k * step + i] / rows.weights[i]) - 1;
            for (size_t j = 0; j <= i; j++)
                *ksv_triangle_at(&factor, i, j) =
                    kernel_at(i, j) + (i == j ? ridge / rows.weights[i] : 0);
        }
        assert_true(ksv_cholesky_extend(&factor, COUNT));
        ksv_working_targets(scope, &rows, &factor, ridge, curvature, found);
        for (size_t k = 0; k < outputs; k++)
            ksv_cholesky_solve(&factor, found + k * step);
        for (size_t i = 0; i < COUNT; i++) {
            predict(&rows, best, i, p);
            predict(&rows, found, i, q);
            for (size_t k = 0; k < outputs; k++)
                assert_near(q[k], p[k], 0.01);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(working_targets_give_the_least_loss)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
