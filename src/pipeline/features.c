/* A weighted sum of D random features √(2/D)·cos(ω·x + b), or of the inputs themselves. A
 * model with a belief divides it by q = 1 + ψᵀSψ/noise. */
#include "numeric/elementary.h"
#include "pipeline/stage.h"
#include "solvers/recursion.h"

/* The derivatives of f = wᵀψ/q by the features: (w − 2f·Sψ/noise)/q. */
static const double *divided_weights(ksv_scope *scope, const ksv_model *model,
                                     const ksv_samples *row) {
    ksv_model own = ksv_model_borrow(scope, model, 1);
    const double *psi = ksv_model_features(&own, row, 0);
    double *out = ksv_alloc(scope, ksv_padded(model->count), sizeof *out),
           divisor = 1 + ksv_recursion_variance_at(model->belief, psi, out) / model->noise,
           value = ksv_model_value(model, psi) / divisor;
    for (size_t j = 0; j < model->count; j++)
        out[j] = (model->weights[j] - 2 * value * out[j] / model->noise) / divisor;
    return out;
}

static void gradient(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *row,
                     double *out) {
    const ksv_model *model = &self->learner->model;
    const double *frequencies = model->features->frequencies;
    const double *weights =
        model->belief ? divided_weights(scope, model, row) : ksv_model_weights(model, 0);
    size_t step = ksv_padded(model->count), inputs = row->inputs;
    for (size_t k = 0; k < inputs && !frequencies; k++)
        out[k] += weights[k];
    for (size_t j = 0; j < model->count && frequencies; j++) {
        const double *omega = frequencies + j;
        double angle = omega[inputs * step];
        for (size_t k = 0; k < inputs; k++)
            angle += omega[k * step] * row->x[k];
        double sine = ksv_sin(angle);
        for (size_t output = 0; output < model->outputs; output++) {
            double slope = -sqrt(2 / (double)model->count) * weights[output * step + j] * sine;
            for (size_t k = 0; k < inputs; k++)
                out[output * inputs + k] += slope * omega[k * step];
        }
    }
}

/* q − 1 as a quadratic form in the cosines, by the rows of its lower triangle. */
static void export_form(const ksv_model *model, ksv_code *source) {
    size_t count = model->count, at = 0;
    ksv_scope *scope = source->body.scope;
    double *form = ksv_alloc(scope, count * (count + 1) / 2, sizeof *form),
           *unit = ksv_alloc(scope, ksv_padded(count), sizeof *unit),
           *column = ksv_alloc(scope, ksv_padded(count), sizeof *column);
    for (size_t j = 0; j < count; j++) {
        unit[j] = 1;
        ksv_recursion_variance_at(model->belief, unit, column);
        unit[j] = 0;
        for (size_t i = 0; i <= j; i++)
            form[at++] = (i < j ? 4 : 2) * column[i] / ((double)count * model->noise);
    }
    ksv_code_array(source, "form", form, at);
    ksv_buffer_print(&source->body, "    double cosines[%zu], divisor = 1;\n", count);
}

static void export(const ksv_predictor *self, ksv_code *source) {
    const ksv_model *model = &self->learner->model;
    const ksv_features *features = model->features;
    size_t count = model->count, width = features->inputs + 1;
    double *weights = ksv_alloc(source->body.scope, count, model->outputs * sizeof *weights);
    for (size_t i = 0; i < count * model->outputs; i++)
        weights[i] = ksv_model_weights(model, i % model->outputs)[i / model->outputs];
    ksv_code_array(source, "weights", weights, count * model->outputs);
    if (!features->frequencies) {
        ksv_code_text(source, "    *y = 0;\n"
                              "    for (int k = 0; k < INPUTS; k++)\n"
                              "        *y += weights[k] * x[k];\n");
        return;
    }
    double *terms = ksv_alloc(source->body.scope, count, width * sizeof *terms);
    for (size_t i = 0; i < count * width; i++)
        terms[i] = features->frequencies[i % width * ksv_padded(count) + i / width];
    ksv_code_array(source, "frequencies", terms, count * width);
    if (model->belief)
        export_form(model, source);
    ksv_buffer_print(
        &source->body,
        "    memset(y, 0, OUTPUTS * sizeof *y);\n"
        "    for (long j = 0; j < %zu; j++) {\n"
        "        const double *omega = frequencies + j * (INPUTS + 1);\n"
        "        double angle = omega[INPUTS]; /* the phase */\n"
        "        for (int k = 0; k < INPUTS; k++)\n"
        "            angle += omega[k] * x[k];\n"
        "        for (int k = 0; k < OUTPUTS; k++)\n"
        "            y[k] += weights[j * OUTPUTS + k] * cos(angle);\n"
        "%s"
        "    }\n"
        "    for (int k = 0; k < OUTPUTS; k++)\n"
        "        y[k] *= sqrt(2.0 / %zu)%s;\n",
        count,
        model->belief
            ? "        cosines[j] = cos(angle);\n"
              "        for (long i = 0; i <= j; i++)\n"
              "            divisor += form[j * (j + 1) / 2 + i] * cosines[i] * cosines[j];\n"
            : "",
        count, model->belief ? " / divisor" : "");
}

const ksv_predictor_type ksv_features_predictor = {.name = "features",
                                                   .add = ksv_add_terms,
                                                   .gradient = gradient,
                                                   .save = ksv_save_learner,
                                                   .load = ksv_load_learner,
                                                   .export = export};
