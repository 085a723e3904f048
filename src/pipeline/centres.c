/* A weighted sum of kernels, on centres that all outputs share. */
#include "pipeline/centres.h"

/* Centres that are derivatives need the kernel's higher ones. */
static void differentiate_functionals(ksv_scope *scope, const ksv_model *model, ksv_samples row,
                                      double *out) {
    double *values = ksv_alloc(scope, model->outputs, sizeof *values);
    for (size_t k = 0; k < row.inputs; k++) {
        row.functionals = &(ksv_functional){KSV_DERIVATIVE(k)};
        ksv_model_accumulate(model, 0, model->count, &row,
                             memset(values, 0, model->outputs * sizeof *values));
        for (size_t output = 0; output < model->outputs; output++)
            out[output * row.inputs + k] +=
                values[output] * ksv_functional_norm(&model->kernel, &row, 0);
    }
}

/* Where the kernel has a cusp, at a centre, that centre adds nothing, which is the mean of the
 * slopes on either side. */
void ksv_centres_gradient(ksv_scope *scope, const ksv_model *model, const ksv_samples *rows,
                          double *out) {
    size_t inputs = rows->inputs, count = model->count, padded = ksv_padded(count);
    if (model->centres.functionals) {
        for (size_t i = 0; i < rows->count; i++, out += model->outputs * inputs)
            differentiate_functionals(scope, model, ksv_slice(rows, i, 1), out);
        return;
    }
    const ksv_kernel *kernel = &model->kernel;
    ksv_kernel_require(scope, kernel->kind, KSV_HAS_GRADIENT);
    const ksv_kernel_type *type = ksv_kernel_type_of(kernel);
    size_t group = ksv_min(KSV_FEW_ROWS, rows->count);
    double *values = ksv_alloc(scope, (1 + group) * padded + inputs, sizeof *values),
           *arguments = values + padded, *sums = arguments + group * padded;
    for (size_t i = 0; i < rows->count; i++) {
        if (i % KSV_FEW_ROWS == 0) {
            ksv_samples few = ksv_slice(rows, i, ksv_min(group, rows->count - i));
            ksv_kernel_arguments_of_rows(kernel, &few, &model->centres, 0, count, arguments);
        }
        double *slopes = arguments + i % KSV_FEW_ROWS * padded;
        if (type->slopes_need_values)
            ksv_kernel_apply(kernel, memcpy(values, slopes, padded * sizeof *values), padded);
        double factor =
            type->slopes(kernel, slopes, values, padded) / kernel->sigma / kernel->sigma;
        ksv_points_narrow(&model->centres, 0, count, slopes);
        for (size_t output = 0; output < model->outputs; output++) {
            kernel->loops->moments(sums, model->centres.panels, count, inputs,
                                   ksv_is_radial(kernel) ? ksv_row(rows, i) : NULL, slopes,
                                   ksv_model_weights(model, output));
            for (size_t k = 0; k < inputs; k++)
                *out++ += factor * sums[k];
        }
    }
}

static void gradient(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                     double *out) {
    ksv_centres_gradient(scope, &self->learner->model, rows, out);
}

/* That of the Gaussian process whose mean it is. */
static void spread(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                   double *deviations, double *noise) {
    const ksv_model *model = &self->learner->model;
    const ksv_kept_posterior *kept =
        ksv_keep_posterior(scope, self->learner->posterior, model, ksv_noise_ridge(self->learner),
                           self->learner->steps);
    double *powers = ksv_alloc(scope, rows->count, sizeof *powers);
    if (rows->count == 1)
        *powers = ksv_posterior_power(scope, &kept->posterior, rows);
    else
        ksv_posterior_powers(scope, &kept->posterior, rows, powers);
    for (size_t k = 0; k < model->outputs; k++) {
        noise[k] = kept->signals[k] *
                   sqrt(fmax(kept->posterior.ridge, KSV_POWER_FLOOR * kept->posterior.diagonal));
        for (size_t i = 0; i < rows->count; i++)
            deviations[i * model->outputs + k] = kept->signals[k] * sqrt(powers[i]);
    }
}

const char *ksv_kernel_code(ksv_scope *scope, const ksv_kernel *kernel) {
    ksv_kernel_require(scope, kernel->kind, KSV_HAS_SOURCE);
    return ksv_format(scope,
                      "        double s = 0;\n"
                      "        for (int k = 0; k < INPUTS; k++)\n"
                      "            s += %s;\n"
                      "        s = s * narrowing / *sigma / *sigma;\n"
                      "        double %s;\n",
                      ksv_is_radial(kernel) ? "(x[k] - centre[k]) * (x[k] - centre[k])"
                                            : "x[k] * centre[k]",
                      ksv_kernel_type_of(kernel)->code(scope, kernel));
}

static void export(const ksv_predictor *self, ksv_code *source) {
    const ksv_model *model = &self->learner->model;
    ksv_scope *scope = source->body.scope;
    ksv_samples centres = ksv_points_rows(scope, &model->centres);
    size_t count = model->count, width = model->outputs + 2;
    double *terms = ksv_alloc(scope, count, width * sizeof *terms);
    ksv_kernel unit = model->kernel;
    unit.sigma = 1;
    for (size_t j = 0; j < count; j++) {
        double norm = ksv_functional_norm(&unit, &centres, j);
        terms[j * width] = ksv_functional_of(&centres, j);
        terms[j * width + 1] = model->widths ? model->centres.narrowings[j] : 1;
        for (size_t k = 0; k < model->outputs; k++)
            terms[j * width + 2 + k] = ksv_model_weights(model, k)[j] / norm;
    }
    ksv_code_array(source, "sigma", &model->kernel.sigma, 1);
    ksv_code_array(source, "centres", centres.x, count * centres.inputs);
    ksv_code_array(source, "terms", terms, count * width);
    ksv_buffer_print(
        &source->body,
        "    /* A term is its kind, a factor on s, and its weights. The kind is 0 for a value, -1\n"
        "     * for a Laplacian, and k for the derivative along input k - 1. */\n"
        "    memset(y, 0, OUTPUTS * sizeof *y);\n"
        "    for (long j = 0; j < %zu; j++) {\n"
        "        const double *centre = centres + j * INPUTS, *term = terms + j * (OUTPUTS + 2);\n"
        "        int kind = (int)term[0];\n"
        "        double narrowing = term[1];\n%s"
        "        if (kind != 0)\n"
        "            value = kind > 0 ? first * (centre[kind - 1] - x[kind - 1]) / *sigma\n"
        "                             : INPUTS * first + s * second;\n"
        "        for (int k = 0; k < OUTPUTS; k++)\n"
        "            y[k] += value * term[2 + k];\n"
        "    }\n",
        count, ksv_kernel_code(scope, &model->kernel));
}

const ksv_predictor_type ksv_centres_predictor = {.name = "centres",
                                                  .add = ksv_add_terms,
                                                  .gradient = gradient,
                                                  .spread = spread,
                                                  .save = ksv_save_learner,
                                                  .load = ksv_load_learner,
                                                  .export = export};
