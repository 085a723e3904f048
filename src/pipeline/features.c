/* A weighted sum of D random features √(2/D)·cos(ω·x + b), or of the inputs themselves. A
 * model with a belief divides it by q = 1 + ψᵀSψ/noise. */
#include "pipeline/stage.h"
#include "solvers/recursion.h"

/* The derivatives of f = wᵀψ/q by the features: (w − 2f·Sψ/noise)/q. They are left in `room`. */
static const double *weights_at(const ksv_model *model, ksv_samples row, size_t output,
                                double *room) {
    if (!model->belief)
        return ksv_model_weights(model, output);
    const double *psi = ksv_model_features(model, &row, 0);
    double divisor = 1 + ksv_recursion_variance_at(model->belief, psi, room) / model->noise,
           value = ksv_model_value(model, psi) / divisor;
    for (size_t j = 0; j < model->count; j++)
        room[j] = (model->weights[j] - 2 * value * room[j] / model->noise) / divisor;
    return room;
}

/* sin(ω·x + b), as out[row][feature]. */
static void find_sines(const ksv_model *model, const ksv_samples *rows, double *out) {
    const double *frequencies = model->features->frequencies;
    size_t step = ksv_padded(model->count);
    for (size_t i = 0; i < rows->count; i++)
        memcpy(out + i * step, frequencies + rows->inputs * step, step * sizeof *out);
    for (size_t first = 0; first < step; first += KSV_PANEL)
        model->kernel.loops->multiply_unfused(&(ksv_product){.out = out + first,
                                                             .terms = frequencies + first,
                                                             .factors = ksv_row(rows, 0),
                                                             .depth = rows->inputs,
                                                             .columns = rows->count,
                                                             .out_step = step,
                                                             .term_step = step,
                                                             .factor_step = 1,
                                                             .column_step = rows->inputs});
    model->kernel.loops->sine(out, rows->count * step);
}

/* For each row, adds Σⱼ slopes[row][j]·omegas[j][k] to out[row][output 0][k]. */
static void add_frequencies(const ksv_model *model, const double *omegas, const double *slopes,
                            const ksv_samples *rows, double *out) {
    for (size_t first = 0, inputs = rows->inputs; first < inputs; first += KSV_PANEL) {
        _Alignas(64) double sums[KSV_GROUP][KSV_PANEL] = {0};
        size_t width = ksv_min(KSV_PANEL, inputs - first);
        model->kernel.loops->multiply_unfused(
            &(ksv_product){.out = *sums,
                           .terms = omegas + first,
                           .factors = slopes,
                           .depth = model->count,
                           .columns = rows->count,
                           .out_step = KSV_PANEL,
                           .term_step = inputs,
                           .factor_step = 1,
                           .column_step = ksv_padded(model->count),
                           .spare_rows = KSV_PANEL - width});
        for (size_t i = 0; i < rows->count; i++)
            for (size_t k = 0; k < width; k++)
                out[i * model->outputs * inputs + first + k] += sums[i][k];
    }
}

/* −√(2/D)·Σ w·sin(ω·x + b)·ω, for a group of rows at a time. */
static void gradient(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                     double *out) {
    const ksv_model model = ksv_model_borrow(scope, &self->learner->model, 1);
    const double *frequencies = model.features->frequencies, scale = -sqrt(2 / (double)model.count);
    size_t step = ksv_padded(model.count), inputs = rows->inputs,
           group = ksv_min(KSV_GROUP, rows->count);
    double *room = ksv_alloc(scope, 1 + 2 * group, step * sizeof *room), *sines = room + step,
           *slopes = sines + group * step;
    if (!frequencies) {
        for (size_t i = 0; i < rows->count; i++, out += model.outputs * inputs) {
            const double *weights = weights_at(&model, ksv_slice(rows, i, 1), 0, room);
            for (size_t k = 0; k < inputs; k++)
                out[k] += weights[k];
        }
        return;
    }
    double *omegas = ksv_alloc(scope, model.count * inputs + KSV_PANEL, sizeof *omegas);
    for (size_t j = 0; j < model.count; j++)
        for (size_t k = 0; k < inputs; k++)
            omegas[j * inputs + k] = frequencies[k * step + j];
    for (size_t first = 0; first < rows->count; first += group) {
        ksv_samples few = ksv_slice(rows, first, ksv_min(group, rows->count - first));
        find_sines(&model, &few, sines);
        for (size_t output = 0; output < model.outputs; output++) {
            for (size_t i = 0; i < few.count; i++)
                model.kernel.loops->times(slopes + i * step,
                                          weights_at(&model, ksv_slice(&few, i, 1), output, room),
                                          sines + i * step, step, scale);
            add_frequencies(&model, omegas, slopes, &few,
                            out + (first * model.outputs + output) * inputs);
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
