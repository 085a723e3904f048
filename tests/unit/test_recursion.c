#include "check.h"
#include "numeric/cholesky.h"
#include "solvers/recursion.h"

enum { ROWS = 200 };

/* The mean after all rows, of which at most `most` are foreseen at once. */
static double *mean_by_blocks(ksv_scope *scope, const ksv_loops *loops, const ksv_samples *rows,
                              double kept, size_t most) {
    ksv_recursion belief = ksv_recursion_new(scope, loops, rows->inputs);
    for (size_t first = 0, count; first < ROWS; first += count) {
        count = ksv_min(ksv_min(most, ROWS - first), ksv_recursion_horizon(&belief));
        for (size_t i = 0; i < count; i++)
            memcpy(ksv_recursion_row(&belief, i), ksv_row(rows, first + i),
                   rows->inputs * sizeof(double));
        ksv_recursion_foresee(&belief, 0, count, 0);
        for (size_t i = 0; i < count; i++) {
            ksv_recursion_forget(&belief, kept);
            double error =
                rows->y[first + i] - ksv_dot(belief.mean, ksv_row(rows, first + i), rows->inputs);
            ksv_recursion_condition(&belief, error, 1 + ksv_recursion_variance(&belief, i));
        }
    }
    return belief.mean;
}

/* Zᵀ(y − Zw) = w */
static void the_mean_solves_the_normal_equations(ksv_scope *scope) {
    for (size_t size = 1; size < 300; size = 2 * size + 1) {
        ksv_samples rows = wavy_samples(scope, size, ROWS, size);
        const double *mean = mean_by_blocks(scope, ksv_loops_select(scope), &rows, 1, ROWS);
        for (size_t k = 0; k < size; k++) {
            double moment = 0;
            for (size_t i = 0; i < ROWS; i++)
                moment +=
                    ksv_row(&rows, i)[k] * (rows.y[i] - ksv_dot(mean, ksv_row(&rows, i), size));
            assert_near(moment, mean[k], 1e-10);
        }
    }
}

static void blocks_and_instructions_change_no_bit(ksv_scope *scope) {
    ksv_samples rows = wavy_samples(scope, 1, ROWS, 141);
    const double *expected = mean_by_blocks(scope, &ksv_loops_portable, &rows, 0.99, 1);
    for (const ksv_loops *const *loops = ksv_loops_supported(); *loops; loops++)
        for (size_t most = 1; most < 40; most += 4)
            assert_memory_equal(mean_by_blocks(scope, *loops, &rows, 0.99, most), expected,
                                rows.inputs * sizeof(double));
}

static void columns_are_solved_as_by_blas_and_alike_in_any_company(ksv_scope *scope) {
    const size_t count = 9, step = 128;
    const ksv_loops *loops = ksv_loops_select(scope);
    ksv_triangle factor = {.scope = scope};
    for (size_t size = 1; size < 100; size++) {
        ksv_triangle_append(&factor, uniform_values(scope, size, size, -0.1, 0.1),
                            1 + 1 / (double)size);
        double *together = ksv_alloc(scope, 3 * count * step, sizeof(double)),
               *apart = together + count * step, *expected = apart + count * step;
        for (size_t c = 0; c < 3 * count; c++)
            memcpy(together + c * step, uniform_values(scope, c % count, size, -1, 1),
                   size * sizeof(double));
        ksv_cholesky_forward_each(loops, &factor, together, count, step, 0);
        ksv_cholesky_forward_columns(&factor, expected, count, step);
        for (size_t c = 0; c < count; c++) {
            size_t solved = c * KSV_PANEL % ksv_padded(size);
            memcpy(apart + c * step, together + c * step, solved * sizeof(double));
            ksv_cholesky_forward_each(loops, &factor, apart + c * step, 1, step, solved);
        }
        assert_memory_equal(together, apart, count * step * sizeof(double));
        for (size_t i = 0; i < count * step; i++)
            assert_near(together[i], expected[i], 1e-14);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCOPED(the_mean_solves_the_normal_equations), SCOPED(blocks_and_instructions_change_no_bit),
        SCOPED(columns_are_solved_as_by_blas_and_alike_in_any_company)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
