#include "solvers/gram.h"

bool ksv_gram_extend(ksv_triangle *factor, const ksv_model *model, const ksv_samples *centres,
                     size_t size, double ridge) {
    size_t old = factor->size;
    double *column = ksv_alloc(factor->scope, ksv_padded(size), sizeof *column);
    ksv_triangle_reserve(factor, size);
    for (size_t j = 0; j < size; j++) {
        size_t top = ksv_max(j, old), first = top / KSV_PANEL * KSV_PANEL;
        ksv_kernel_column(&model->kernel, centres, j, &model->centres, first, size - first,
                          column + first);
        column[j] += j >= old ? ridge / ksv_weight_of(centres, j) : 0;
        memcpy(ksv_triangle_at(factor, top, j), column + top, (size - top) * sizeof *column);
    }
    ksv_release(column);
    bool is_sound = ksv_cholesky_extend(factor, size - old);
    for (size_t j = old; j < size && is_sound; j++)
        is_sound = *ksv_triangle_at(factor, j, j) >
                   sqrt(KSV_POWER_FLOOR * ksv_kernel_diagonal(&model->kernel, centres, j));
    factor->size = is_sound ? size : old;
    return is_sound;
}
