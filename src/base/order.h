/* Putting items in order by their numbers. */
#pragma once

#include "base/scope.h"

typedef struct {
    double value;
    size_t index;
} ksv_ranked;

/* For qsort on those, or on structs that begin with one. Ties go by the index. */
static inline int ksv_by_value(const void *a, const void *b) {
    const ksv_ranked *x = a, *y = b;
    return x->value != y->value ? KSV_ORDER(x->value, y->value) : KSV_ORDER(x->index, y->index);
}

/* 0, 1, 2 ... */
static inline size_t *ksv_indices(ksv_scope *scope, size_t count) {
    size_t *indices = ksv_alloc(scope, count, sizeof *indices);
    for (size_t i = 0; i < count; i++)
        indices[i] = i;
    return indices;
}
