#include "base/samples.h"

ksv_samples ksv_pick_rows(ksv_scope *scope, const ksv_samples *from, const size_t *rows,
                          size_t count) {
    ksv_samples picked = ksv_samples_new(scope, count, from->inputs);
    for (size_t i = 0; i < count; i++) {
        memcpy(ksv_row(&picked, i), ksv_row(from, rows[i]), from->inputs * sizeof(double));
        picked.y[i] = from->y[rows[i]];
        ksv_set_functional(scope, &picked.functionals, count, i, ksv_functional_of(from, rows[i]));
    }
    return picked;
}
