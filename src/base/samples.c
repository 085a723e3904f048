#include "base/samples.h"

ksv_samples ksv_one_output(ksv_scope *scope, const ksv_samples *from, size_t output) {
    ksv_samples one = {.count = from->count,
                       .inputs = from->inputs,
                       .team = from->team,
                       .first_held = from->first_held,
                       .x = from->x,
                       .y = ksv_alloc(scope, from->count, sizeof(double)),
                       .functionals = from->functionals};
    for (size_t i = 0; i < from->count; i++)
        one.y[i] = ksv_targets(from, i)[output];
    return one;
}

const double *ksv_output_weights(ksv_scope *scope, const ksv_samples *rows,
                                 const bool *is_outlier) {
    if (ksv_outputs(rows) == 1)
        return NULL;
    double *weights = ksv_alloc(scope, rows->outputs, sizeof *weights);
    for (size_t k = 0; k < rows->outputs; k++) {
        double count = 0, mean = 0, squares = 0;
        bool has_only_signs = true;
        for (size_t i = 0; i < rows->count; i++) {
            double y = ksv_targets(rows, i)[k], change = y - mean;
            if (is_outlier && is_outlier[i])
                continue;
            mean += change / ++count;
            squares += change * (y - mean);
            has_only_signs &= fabs(y) == 1;
        }
        double size = squares > 0 ? sqrt(squares / count) : fabs(mean);
        weights[k] = has_only_signs || size == 0 ? 1 : 1 / size;
    }
    return weights;
}
