#include "solvers/rows.h"

#include "base/order.h"

#include <math.h>
#include <stdlib.h>

ksv_rows ksv_rows_new(ksv_scope *scope, size_t inputs) {
    return (ksv_rows){.scope = scope, .samples = ksv_samples_new(scope, 0, inputs)};
}

void ksv_rows_add(ksv_rows *rows, const ksv_samples *from, size_t row, size_t origin) {
    ksv_samples *to = &rows->samples;
    size_t last = to->count++;
    to->x = ksv_grow(rows->scope, to->x, to->count * to->inputs, sizeof(double));
    to->outputs = ksv_outputs(from);
    to->y = ksv_grow(rows->scope, to->y, to->count * to->outputs, sizeof(double));
    rows->origins = ksv_grow(rows->scope, rows->origins, to->count, sizeof(size_t));
    memcpy(ksv_row(to, last), ksv_row(from, row), to->inputs * sizeof(double));
    memcpy(ksv_targets(to, last), ksv_targets(from, row), to->outputs * sizeof(double));
    rows->origins[last] = origin;
    to->weights = ksv_append_weight(rows->scope, to->weights, last, ksv_weight_of(from, row));
    ksv_set_functional(rows->scope, &to->functionals, to->count, last,
                       ksv_functional_of(from, row));
}

void ksv_rows_remove(ksv_rows *rows, size_t index) {
    ksv_samples *samples = &rows->samples;
    if (samples->functionals)
        ksv_remove_item(samples->functionals, samples->count, index, sizeof(ksv_functional));
    if (samples->weights)
        ksv_remove_item(samples->weights, samples->count, index, sizeof(double));
    ksv_remove_item(samples->x, samples->count, index, samples->inputs * sizeof(double));
    ksv_remove_item(samples->y, samples->count, index, ksv_outputs(samples) * sizeof(double));
    ksv_remove_item(rows->origins, samples->count--, index, sizeof(size_t));
}

int ksv_compare_inputs(const ksv_samples *a, size_t i, const ksv_samples *b, size_t j) {
    const double *x = ksv_row(a, i), *z = ksv_row(b, j);
    for (size_t k = 0; k < a->inputs; k++)
        if (x[k] != z[k])
            return x[k] < z[k] ? -1 : 1;
    return ksv_functional_of(a, i) - ksv_functional_of(b, j);
}

static int by_inputs_then_target(const void *a, const void *b, void *context) {
    const ksv_samples *samples = context;
    size_t i = *(const size_t *)a, j = *(const size_t *)b;
    int order = ksv_compare_inputs(samples, i, samples, j);
    if (order == 0 && samples->y[i] != samples->y[j])
        return samples->y[i] < samples->y[j] ? -1 : 1;
    return order ? order : KSV_ORDER(i, j);
}

static bool find_duplicates_of_one(ksv_scope *scope, const ksv_samples *samples, double gap,
                                   size_t conflict[2], bool *is_repeat) {
    size_t *order = ksv_indices(scope, samples->count);
    qsort_r(order, samples->count, sizeof *order, by_inputs_then_target, (void *)samples);
    bool has_conflict = false;
    for (size_t i = 1, first = 0; i < samples->count && !has_conflict; i++) {
        if (ksv_compare_inputs(samples, order[first], samples, order[i]) != 0)
            first = i;
        else if (is_repeat)
            is_repeat[order[i]] = true;
        conflict[0] = order[first];
        conflict[1] = order[i];
        has_conflict = samples->y[order[i]] - samples->y[order[first]] > gap;
    }
    ksv_release(order);
    return has_conflict;
}

static int by_digest(const void *a, const void *b, void *digests) {
    uint64_t x = ((const uint64_t *)digests)[*(const size_t *)a],
             y = ((const uint64_t *)digests)[*(const size_t *)b];
    return KSV_ORDER(x, y);
}

/* Only rows of one digest whose targets are so far apart are brought together. */
static bool find_sharded_duplicates(ksv_scope *parent, const ksv_samples *samples, double gap,
                                    size_t conflict[2]) {
    ksv_scope *scope = ksv_scope_child(parent);
    uint64_t *digests = ksv_digests_of(scope, samples);
    size_t *order = ksv_indices(scope, samples->count), count = 0;
    bool *is_suspect = ksv_alloc(scope, samples->count, sizeof *is_suspect);
    qsort_r(order, samples->count, sizeof *order, by_digest, digests);
    for (size_t first = 0, end; first < samples->count; first = end) {
        double least = INFINITY, greatest = -INFINITY;
        for (end = first; end < samples->count && digests[order[end]] == digests[order[first]];
             end++) {
            least = fmin(least, samples->y[order[end]]);
            greatest = fmax(greatest, samples->y[order[end]]);
        }
        for (size_t i = first; i < end; i++)
            is_suspect[order[i]] = greatest - least > gap;
    }
    for (size_t i = 0; i < samples->count; i++)
        if (is_suspect[i])
            order[count++] = i;
    ksv_samples suspects = ksv_pick_rows(scope, samples, order, count);
    bool has_conflict = find_duplicates_of_one(scope, &suspects, gap, conflict, NULL);
    for (size_t i = 0; i < 2 && has_conflict; i++)
        conflict[i] = order[conflict[i]];
    ksv_scope_free(scope);
    return has_conflict;
}

bool ksv_find_duplicates(ksv_scope *scope, const ksv_samples *samples, double gap,
                         size_t conflict[2], bool *is_repeat) {
    bool has_conflict = false;
    for (size_t k = 0; k < ksv_outputs(samples) && !has_conflict; k++) {
        ksv_samples one = ksv_one_output(scope, samples, k);
        has_conflict = one.team ? find_sharded_duplicates(scope, &one, gap, conflict)
                                : find_duplicates_of_one(scope, &one, gap, conflict,
                                                         k == 0 ? is_repeat : NULL);
        ksv_release(one.y);
    }
    return has_conflict;
}

double ksv_largest_target(const ksv_samples *samples) {
    double largest = 0;
    for (size_t i = 0; i < samples->count * ksv_outputs(samples); i++)
        largest = fabs(samples->y[i]) > largest ? fabs(samples->y[i]) : largest;
    return largest;
}
