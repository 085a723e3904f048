/* A predictor for each output. */
#include "pipeline/stage.h"

static ksv_predictor part_of(const ksv_predictor *self, size_t output) {
    return ksv_predictor_of(self->learner->per_output[output]);
}

/* Of sums or of gradients, which have `width` values for each row and output. */
static void add_parts(ksv_scope *parent, const ksv_predictor *self, const ksv_samples *rows,
                      bool are_gradients, double *out) {
    size_t width = are_gradients ? rows->inputs : 1;
    for (size_t k = 0, outputs = self->learner->model.outputs; k < outputs; k++) {
        ksv_scope *scope = ksv_scope_child(parent);
        ksv_predictor part = part_of(self, k);
        double *values = ksv_alloc(scope, rows->count, width * sizeof *values);
        (are_gradients ? part.type->gradient : part.type->add)(scope, &part, rows, values);
        for (size_t i = 0; i < rows->count; i++)
            for (size_t j = 0; j < width; j++)
                out[(i * outputs + k) * width + j] += *values++;
        ksv_scope_free(scope);
    }
}

static void add(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                double *sums) {
    add_parts(scope, self, rows, false, sums);
}

static void gradient(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                     double *out) {
    add_parts(scope, self, rows, true, out);
}

static void spread(ksv_scope *parent, const ksv_predictor *self, const ksv_samples *rows,
                   double *deviations, double *noise) {
    for (size_t k = 0, outputs = self->learner->model.outputs; k < outputs; k++) {
        ksv_scope *scope = ksv_scope_child(parent);
        ksv_predictor part = part_of(self, k);
        double *values = ksv_alloc(scope, rows->count, sizeof *values);
        part.type->spread(scope, &part, rows, values, noise + k);
        for (size_t i = 0; i < rows->count; i++)
            deviations[i * outputs + k] = values[i];
        ksv_scope_free(scope);
    }
}

static void export(const ksv_predictor *self, ksv_code *source) {
    source->outputs = 1; /* for the parts */
    for (size_t k = 0; k < self->learner->model.outputs; k++) {
        ksv_predictor part = part_of(self, k);
        ksv_buffer_print(&source->body, "    %s(x, y + %zu);\n",
                         ksv_export_predictor(&part, source), k);
    }
}

const ksv_predictor_type ksv_per_output_predictor = {.name = "per_output",
                                                     .add = add,
                                                     .gradient = gradient,
                                                     .spread = spread,
                                                     .save = ksv_save_learner,
                                                     .load = ksv_load_learner,
                                                     .export = export};
