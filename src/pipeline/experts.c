/* The mixture of solvers/experts.h, as it stands. */
#include "solvers/experts.h"
#include "pipeline/stage.h"

static void gradient(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                     double *out) {
    const ksv_experts *experts = self->learner->model.experts;
    ksv_expert_terms terms = ksv_experts_terms(scope, experts);
    double *room = ksv_experts_room(scope, experts);
    for (size_t row = 0; row < rows->count; row++, out += rows->inputs) {
        for (size_t k = 0; k < rows->inputs; k++)
            out[k] += terms.slopes[k];
        for (size_t i = 0; i < KSV_FILTERS; i++)
            ksv_kalman_gradient(&experts->filters[i], ksv_row(rows, row), room, terms.shares[i],
                                out);
    }
}

static const char *export_filter(const ksv_kalman *filter, const ksv_code *parent) {
    ksv_code source = ksv_code_begin(parent, "filter");
    size_t count = filter->features, inputs = filter->input_count;
    double *fields = ksv_alloc(source.body.scope, inputs, 4 * sizeof *fields);
    for (size_t k = 0; k < inputs; k++) {
        const ksv_kalman_input *own = &filter->inputs[k];
        memcpy(fields + 4 * k,
               (double[]){own->moments.mean, own->precision, own->slope, own->stretch},
               4 * sizeof *fields);
    }
    ksv_code_array(&source, "inputs", fields, 4 * inputs);
    ksv_code_array(&source, "level", &filter->level, 1);
    ksv_code_array(&source, "softness", &filter->design.softness, 1);
    ksv_code_array(&source, "frequencies", filter->frequencies, (inputs + 1) * count);
    ksv_code_array(&source, "weights", filter->weights, count);
    ksv_buffer_print(
        &source.body,
        "    const int count = %zu;\n"
        "    double u[INPUTS];\n"
        "    *y = *level;\n"
        "    for (int k = 0; k < INPUTS; k++) {\n"
        "        const double *own = inputs + 4 * k; /* mean, precision, slope, stretch */\n"
        "        double z = (x[k] - own[0]) * own[1], t = count ? z / *softness : 0;\n"
        "        u[k] = z * pow(1 + t * t, -0.375);\n"
        "        *y += own[2] * %s;\n"
        "        u[k] *= own[3];\n"
        "    }\n"
        "    for (int j = 0; j < count; j++) {\n"
        "        double angle = frequencies[INPUTS * count + j]; /* the phase */\n"
        "        for (int k = 0; k < INPUTS; k++)\n"
        "            angle += frequencies[k * count + j] * u[k];\n"
        "        *y += sqrt(2.0 / count) * weights[j] * cos(angle);\n"
        "    }\n",
        count, filter->design.damps_slopes != 0 ? "u[k]" : "z");
    return ksv_code_end(&source);
}

static void export(const ksv_predictor *self, ksv_code *source) {
    const ksv_experts *experts = self->learner->model.experts;
    ksv_expert_terms terms = ksv_experts_terms(source->body.scope, experts);
    ksv_code_array(source, "constant", &terms.constant, 1);
    ksv_code_array(source, "slopes", terms.slopes, source->inputs);
    ksv_code_array(source, "shares", terms.shares, KSV_FILTERS);
    ksv_code_text(source, "    double part;\n"
                          "    *y = *constant;\n"
                          "    for (int k = 0; k < INPUTS; k++)\n"
                          "        *y += slopes[k] * x[k];\n");
    for (size_t i = 0; i < KSV_FILTERS; i++)
        ksv_buffer_print(&source->body, "    %s(x, &part);\n    *y += shares[%zu] * part;\n",
                         export_filter(&experts->filters[i], source), i);
}

const ksv_predictor_type ksv_experts_predictor = {.name = "experts",
                                                  .add = ksv_add_terms,
                                                  .gradient = gradient,
                                                  .save = ksv_save_learner,
                                                  .load = ksv_load_learner,
                                                  .export = export};
