#include "check.h"
#include "numeric/cholesky.h"
#include "numeric/inverse.h"

#include <string.h>

/* Whatever lies outside the triangle must not matter. */
static ksv_triangle random_factor(ksv_scope *scope, size_t size) {
    ksv_triangle factor = {.scope = scope};
    ksv_triangle_reserve(&factor, ksv_padded(size));
    size_t room = factor.step * factor.step;
    memcpy(factor.lower, uniform_values(scope, size, room, -0.2, 0.2), room * sizeof(double));
    for (; factor.size < size; factor.size++)
        *ksv_triangle_at(&factor, factor.size, factor.size) += 2;
    return factor;
}

static void it_agrees_with_lapack_at_every_size(ksv_scope *scope) {
    for (size_t size = 1; size < 140; size++)
        for (const ksv_loops *const *loops = ksv_loops_supported(); *loops; loops++) {
            ksv_scope *brief = ksv_scope_child(scope);
            ksv_triangle ours = random_factor(brief, size), theirs = random_factor(brief, size);
            ksv_invert_by_panels(brief, *loops, &ours);
            ksv_cholesky_invert(&theirs);
            for (size_t j = 0; j < size; j++)
                for (size_t i = j; i < size; i++)
                    assert_near(*ksv_triangle_at(&ours, i, j), *ksv_triangle_at(&theirs, i, j),
                                1e-14);
            ksv_scope_free(brief);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(it_agrees_with_lapack_at_every_size)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
