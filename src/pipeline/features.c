/* A weighted sum of D random features √(2/D)·cos(ω·x + b), or of the inputs themselves. */
#include "numeric/elementary.h"
#include "pipeline/stage.h"

static void gradient(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *row,
                     double *out) {
    (void)scope;
    const ksv_model *model = &self->learner->model;
    const double *frequencies = model->features->frequencies;
    size_t step = ksv_padded(model->count), inputs = row->inputs;
    for (size_t k = 0; k < inputs && !frequencies; k++)
        out[k] += model->weights[k];
    for (size_t j = 0; j < model->count && frequencies; j++) {
        const double *omega = frequencies + j;
        double angle = omega[inputs * step];
        for (size_t k = 0; k < inputs; k++)
            angle += omega[k * step] * row->x[k];
        double slope = -sqrt(2 / (double)model->count) * model->weights[j] * ksv_sin(angle);
        for (size_t k = 0; k < inputs; k++)
            out[k] += slope * omega[k * step];
    }
}

static void export(const ksv_predictor *self, ksv_code *source) {
    const ksv_model *model = &self->learner->model;
    const ksv_features *features = model->features;
    size_t count = model->count, width = features->inputs + 1;
    ksv_code_array(source, "weights", model->weights, count);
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
    ksv_buffer_print(&source->body,
                     "    *y = 0;\n"
                     "    for (long j = 0; j < %zu; j++) {\n"
                     "        const double *omega = frequencies + j * (INPUTS + 1);\n"
                     "        double angle = omega[INPUTS]; /* the phase */\n"
                     "        for (int k = 0; k < INPUTS; k++)\n"
                     "            angle += omega[k] * x[k];\n"
                     "        *y += weights[j] * cos(angle);\n"
                     "    }\n"
                     "    *y *= sqrt(2.0 / %zu);\n",
                     count, count);
}

const ksv_predictor_type ksv_features_predictor = {.name = "features",
                                                   .add = ksv_add_terms,
                                                   .gradient = gradient,
                                                   .save = ksv_save_learner,
                                                   .load = ksv_load_learner,
                                                   .export = export};
