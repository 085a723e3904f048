/* The chain rule, from the model back to the table's own units. */
#include "estimator/answers.h"

/* From the gradient by a row's scaled inputs. NaN for what is not a number, or is missing. */
static void to_raw_inputs(const ksv_encoding *encoding, const double *encoded,
                          const double *by_scaled, double factor, double *out) {
    for (size_t k = 0; k < encoding->count; k++) {
        const ksv_input *input = &encoding->inputs[k];
        double slope = input->scale != 0 ? *by_scaled++ / input->scale : 0, value = encoded[k];
        if (!ksv_begins_source(encoding, k))
            continue;
        if (input->low < input->high && (value < input->low || value > input->high))
            slope = 0;
        *out++ = input->kind != KSV_NUMBER || isnan(value)
                     ? NAN
                     : factor * slope * (input->is_logged ? ksv_exp(-value) : 1) + 0.0;
    }
}

void ksv_gradients_of(ksv_scope *scope, const ksv_estimator *self, const ksv_asked *rows,
                      double *gradients) {
    const ksv_model *model = &self->learner->model;
    size_t inputs = rows->prepared.inputs;
    double *by_mapped = ksv_alloc(scope, model->outputs + 1, inputs * sizeof(double)),
           *by_scaled = by_mapped + model->outputs * inputs;
    for (size_t i = 0; i < rows->prepared.count; i++) {
        ksv_model_gradient(scope, model, ksv_row(&rows->prepared, i), by_mapped);
        for (size_t k = 0, at = i * model->outputs; k < model->outputs; k++, at++) {
            if (self->geometry)
                ksv_geometry_pass_back(self->geometry, ksv_row(&rows->scaled, i), k,
                                       by_mapped + k * inputs, by_scaled);
            double factor = ksv_link_slope(&model->link, rows->sums[at]) *
                            (self->encoding->targets[k].is_logged ? rows->values[at] : 1);
            to_raw_inputs(self->encoding, ksv_row(&rows->encoded, i),
                          self->geometry ? by_scaled : by_mapped + k * inputs, factor,
                          gradients + at * self->description.inputs);
        }
    }
}
