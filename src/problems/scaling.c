/* Standard scaling and mean imputation, learnt from the training rows alone. */
#include "problems/encoding.h"

/* Sums run over differences from the first value, so a constant column has a deviation of exactly
 * 0 and a large offset costs no accuracy. */
static void fit_input(ksv_input *input, const double *values, size_t count, size_t step,
                      bool standardise) {
    double origin = NAN, sum = 0, squares = 0, present = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i * step])) {
            origin = present++ > 0 ? origin : values[i * step];
            sum += values[i * step] - origin;
        }
    input->mean = present > 0 ? origin + sum / present : 0;
    if (!standardise)
        return;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i * step]))
            squares += (values[i * step] - input->mean) * (values[i * step] - input->mean);
    input->shift = input->mean;
    input->scale = sqrt(squares / (double)count);
}

void ksv_scaling_fit(ksv_encoding *encoding, const ksv_samples *train, bool standardise) {
    bool has_varying_input = false;
    for (size_t k = 0; k < encoding->count; k++) {
        fit_input(&encoding->inputs[k], train->x + k, train->count, train->inputs, standardise);
        has_varying_input |= encoding->inputs[k].scale != 0;
    }
    if (!has_varying_input)
        encoding->inputs[0].scale = 1; /* a learner needs one input */
    fit_input(&encoding->target, train->y, train->count, 1,
              standardise && !encoding->is_classification);
    encoding->target.scale = 1;
}

void ksv_scaling_apply(const ksv_encoding *encoding, ksv_samples *rows) {
    double *out = rows->x;
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t k = 0; k < encoding->count; k++) {
            const ksv_input *input = &encoding->inputs[k];
            double value = ksv_row(rows, i)[k];
            if (input->scale != 0)
                *out++ = ((isnan(value) ? input->mean : value) - input->shift) / input->scale;
        }
        rows->y[i] -= encoding->target.shift;
    }
    rows->inputs = 0;
    for (size_t k = 0; k < encoding->count; k++)
        rows->inputs += encoding->inputs[k].scale != 0;
}

void ksv_scaling_undo(const ksv_encoding *encoding, double *x) {
    for (const ksv_input *input = encoding->inputs; input < encoding->inputs + encoding->count;
         input++)
        if (input->scale != 0) {
            *x = *x * input->scale + input->shift;
            x++;
        }
}
