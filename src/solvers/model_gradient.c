#include "numeric/blas.h"
#include "solvers/model.h"

static void of_features(const ksv_model *model, const double *x, double *out) {
    const ksv_features *features = model->features;
    size_t step = ksv_padded(model->count), inputs = features->inputs;
    if (!features->frequencies) {
        memcpy(out, model->weights, inputs * sizeof *out);
        return;
    }
    for (size_t j = 0; j < model->count; j++) {
        const double *omega = features->frequencies + j;
        double angle = omega[inputs * step];
        for (size_t k = 0; k < inputs; k++)
            angle += omega[k * step] * x[k];
        double slope = -sqrt(2 / (double)model->count) * model->weights[j] * ksv_sin(angle);
        for (size_t k = 0; k < inputs; k++)
            out[k] += slope * omega[k * step];
    }
}

/* Centres that are derivatives need the kernel's higher ones. */
static void of_functionals(ksv_scope *scope, const ksv_model *model, const double *x, double *out) {
    size_t inputs = model->centres.inputs;
    double *values = ksv_alloc(scope, model->outputs, sizeof *values);
    for (size_t k = 0; k < inputs; k++) {
        ksv_samples row = {.count = 1,
                           .inputs = inputs,
                           .x = (double *)x,
                           .functionals = &(ksv_functional){KSV_DERIVATIVE(k)}};
        ksv_model_accumulate(model, 0, model->count, &row,
                             memset(values, 0, model->outputs * sizeof *values));
        for (size_t output = 0; output < model->outputs; output++)
            out[output * inputs + k] =
                values[output] * ksv_functional_norm(&model->kernel, &row, 0);
    }
}

static void of_values(ksv_scope *scope, const ksv_model *model, const double *x, double *out) {
    const ksv_kernel *kernel = &model->kernel;
    size_t inputs = model->centres.inputs, padded = ksv_padded(model->count);
    double *slopes = ksv_alloc(scope, 2 * padded, sizeof *slopes), *terms = slopes + padded;
    kernel->loops->distances(slopes, model->centres.panels, padded, inputs, x);
    ksv_points_narrow(&model->centres, 0, model->count, slopes);
    ksv_kernel_apply(kernel, memcpy(terms, slopes, padded * sizeof *terms), padded);
    double factor =
        ksv_kernel_slopes(kernel, slopes, terms, padded) / kernel->sigma / kernel->sigma;
    ksv_points_narrow(&model->centres, 0, model->count, slopes);
    for (size_t k = 0; k < inputs; k++) {
        for (size_t j = 0; j < model->count; j++)
            terms[j] = slopes[j] * (*ksv_points_at(&model->centres, j, k) - x[k]);
        for (size_t output = 0; output < model->outputs; output++)
            out[output * inputs + k] =
                factor * ksv_dot(terms, ksv_model_weights(model, output), model->count);
    }
}

void ksv_model_gradient(ksv_scope *parent, const ksv_model *model, const double *x, double *out) {
    size_t inputs = model->features ? model->features->inputs : model->centres.inputs;
    ksv_scope *scope = ksv_scope_child(parent);
    memset(out, 0, model->outputs * inputs * sizeof *out);
    for (size_t p = 0; p < ksv_part_count(model); p++, out += inputs) {
        const ksv_model *part = ksv_part_of(model, p);
        if (part->features) {
            of_features(part, x, out);
        } else {
            ksv_model own = ksv_model_borrow(scope, part, 1);
            (part->centres.functionals ? of_functionals : of_values)(scope, &own, x, out);
        }
    }
    ksv_scope_free(scope);
}
