#include "base/samples.h"

ksv_samples ksv_one_output(ksv_scope *scope, const ksv_samples *from, size_t output) {
    ksv_samples one = {.count = from->count,
                       .inputs = from->inputs,
                       .team = from->team,
                       .first_held = from->first_held,
                       .x = from->x,
                       .y = ksv_alloc(scope, from->count, sizeof(double)),
                       .functionals = from->functionals,
                       .weights = from->weights};
    for (size_t i = 0; i < from->count; i++)
        one.y[i] = ksv_targets(from, i)[output];
    return one;
}

double *ksv_append_weight(ksv_scope *scope, double *weights, size_t count, double weight) {
    if (!weights && weight == 1)
        return NULL;
    size_t known = weights ? count : 0;
    weights = ksv_grow(scope, weights, count + 1, sizeof *weights);
    for (size_t i = known; i <= count; i++)
        weights[i] = i < count ? 1 : weight;
    return weights;
}

double ksv_total_weight(const ksv_samples *rows) {
    double total = rows->weights ? 0 : (double)rows->count;
    for (size_t i = 0; rows->weights && i < rows->count; i++)
        total += rows->weights[i];
    return total;
}

double ksv_target_square(const ksv_samples *rows, size_t output) {
    double square = 0;
    for (size_t i = 0; i < rows->count; i++)
        square +=
            ksv_weight_of(rows, i) * ksv_targets(rows, i)[output] * ksv_targets(rows, i)[output];
    return square;
}

const double *ksv_output_weights(ksv_scope *scope, const ksv_samples *rows, const ksv_split *list) {
    if (ksv_outputs(rows) == 1)
        return NULL;
    double *weights = ksv_alloc(scope, rows->outputs, sizeof *weights);
    for (size_t k = 0; k < rows->outputs; k++) {
        ksv_moments moments = {0};
        bool has_only_signs = true;
        for (size_t i = 0; i < ksv_listed_count(rows, list); i++) {
            size_t row = ksv_listed_row(list, i);
            ksv_moments_add(&moments, ksv_targets(rows, row)[k], ksv_weight_of(rows, row));
            has_only_signs &= fabs(ksv_targets(rows, row)[k]) == 1;
        }
        double size =
            moments.squares > 0 ? sqrt(moments.squares / moments.weight) : fabs(moments.mean);
        weights[k] = has_only_signs || size == 0 ? 1 : 1 / size;
    }
    return weights;
}
