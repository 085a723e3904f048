/* A sum of complex Gaussian kernels. See solvers/complex_sum.h. */
#include "solvers/complex_sum.h"

#include "pipeline/stage.h"

/* ∂f/∂zₖ = Σα·κ·(c̄ₖ − zₖ)/σ² is such a sum with other weights. As f is holomorphic, that is its
 * derivative by the real part, and i times that by the imaginary part. */
static void add_gradient(const ksv_model *model, const ksv_model *slopes, const ksv_samples *row,
                         double *out) {
    for (size_t k = 0, inputs = row->inputs; k < inputs; k += 2) {
        for (size_t j = 0; j < model->count; j++) {
            double complex gap = *ksv_points_at(&model->centres, j, k) - row->x[k] -
                                 (*ksv_points_at(&model->centres, j, k + 1) + row->x[k + 1]) * I,
                           weight = (ksv_model_weights(model, 0)[j] +
                                     ksv_model_weights(model, 1)[j] * I) *
                                    gap / (model->kernel.sigma * model->kernel.sigma);
            ksv_model_weights(slopes, 0)[j] = creal(weight);
            ksv_model_weights(slopes, 1)[j] = cimag(weight);
        }
        double slope[2] = {0};
        ksv_complex_answer(slopes, row, slope);
        out[k] += slope[0];
        out[k + 1] -= slope[1];
        out[inputs + k] += slope[1];
        out[inputs + k + 1] += slope[0];
    }
}

static void gradient(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                     double *out) {
    const ksv_model *model = &self->learner->model;
    ksv_model slopes = ksv_model_borrow(scope, model, 1);
    slopes.shared = ksv_alloc(scope, 2 * ksv_padded(model->count), sizeof(double));
    for (size_t i = 0; i < rows->count; i++) {
        ksv_samples row = ksv_slice(rows, i, 1);
        add_gradient(model, &slopes, &row, out + 2 * i * rows->inputs);
    }
}

static void export(const ksv_predictor *self, ksv_code *source) {
    const ksv_model *model = &self->learner->model;
    ksv_samples centres = ksv_points_rows(source->body.scope, &model->centres);
    ksv_code_array(source, "sigma", &model->kernel.sigma, 1);
    ksv_code_array(source, "centres", centres.x, model->count * centres.inputs);
    ksv_code_array(source, "real", ksv_model_weights(model, 0), model->count);
    ksv_code_array(source, "imag", ksv_model_weights(model, 1), model->count);
    ksv_buffer_print(&source->body,
                     "    y[0] = y[1] = 0;\n"
                     "    for (long j = 0; j < %zu; j++) {\n"
                     "        const double *c = centres + j * INPUTS;\n"
                     "        double size = 0, angle = 0;\n"
                     "        for (int k = 0; k < INPUTS; k += 2) {\n"
                     "            double a = x[k] - c[k], b = x[k + 1] - c[k + 1];\n"
                     "            size += x[k + 1] * x[k + 1] - (a * a + b * b) / 2;\n"
                     "            angle -= a * x[k + 1] + x[k] * c[k + 1];\n"
                     "        }\n"
                     "        size = exp(size / *sigma / *sigma);\n"
                     "        angle /= *sigma * *sigma;\n"
                     "        y[0] += size * (real[j] * cos(angle) - imag[j] * sin(angle));\n"
                     "        y[1] += size * (real[j] * sin(angle) + imag[j] * cos(angle));\n"
                     "    }\n",
                     model->count);
}

const ksv_predictor_type ksv_complex_sum_predictor = {.name = "complex_sum",
                                                      .add = ksv_add_terms,
                                                      .gradient = gradient,
                                                      .save = ksv_save_learner,
                                                      .load = ksv_load_learner,
                                                      .export = export};
