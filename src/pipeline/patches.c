/* A blend of sums of kernels, each on its own patch of the rows. */
#include "solvers/patches.h"

#include "pipeline/centres.h"

#define MOST_EXPORTED 2e6 /* numbers */

static void add(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                double *sums) {
    const ksv_model *model = &self->learner->model;
    ksv_patches_add(scope, model->patches, &model->kernel, rows, sums);
}

/* Each patch answers all its rows at once. A share gets fₖ for each output, and then the gradients.
 * The shares lie in the order of their visits. It also adds the blend to any `sums`. */
static double *differentiate_patches(ksv_scope *parent, const ksv_model *model,
                                     const ksv_samples *rows, double *sums) {
    const ksv_kernel *kernel = &model->kernel;
    ksv_cover cover = ksv_cover_of(parent, model->patches, rows);
    size_t outputs = model->outputs, size = outputs * rows->inputs;
    double *parts = ksv_alloc(parent, cover.count, (outputs + size) * sizeof *parts),
           *all_values = ksv_alloc(parent, cover.count, outputs * sizeof *all_values),
           *values = all_values;
    for (const ksv_share *share = cover.shares; share < cover.shares + cover.count;) {
        ksv_scope *scope = ksv_scope_child(parent);
        ksv_model patch = ksv_patch_model(scope, model->patches, kernel, share->cell);
        ksv_samples own = ksv_covered_rows(scope, &cover, rows, share->cell);
        double *near = ksv_alloc(scope, own.count, 2 * size * sizeof *near),
               *far = near + own.count * size;
        ksv_model_accumulate(&patch, 0, patch.count, &own, values);
        for (size_t is_long = 0; is_long <= (kernel->long_share > 0); is_long++) {
            patch.kernel = ksv_kernel_part(kernel, is_long);
            ksv_centres_gradient(scope, &patch, &own, is_long ? far : near);
        }
        for (size_t i = 0; i < own.count; i++, share++, values += outputs) {
            double *part = parts + share->visit * (outputs + size);
            memcpy(part, values, outputs * sizeof *part);
            for (size_t k = 0; k < size; k++)
                part[outputs + k] =
                    (1 - kernel->long_share) * *near++ + kernel->long_share * *far++;
        }
        ksv_scope_free(scope);
    }
    if (sums)
        ksv_blend(parent, &cover, all_values, outputs, sums);
    return parts;
}

typedef struct {
    ksv_walk walk;
    size_t inputs, outputs;
    const double *part; /* of the next patch to be visited */
    /* Sums over the patches, where the weight is an output of its own: wₖ·fₖ, and its gradient. */
    double *values, *gradients;
} differentiator;

static void add_patch(ksv_walk *walk, const ksv_node *leaf, double square) {
    differentiator *self = (differentiator *)walk;
    size_t inputs = self->inputs, outputs = self->outputs;
    const double *values = self->part, *gradients = values + outputs;
    double weight = ksv_patch_weight(square, leaf->reach), rest = 1 - square / leaf->reach,
           slope = square > 0 ? -6 * rest * rest / leaf->reach : 0;
    for (size_t j = 0; j < outputs; j++) {
        self->values[j] += weight * values[j];
        for (size_t k = 0; k < inputs; k++)
            self->gradients[j * inputs + k] +=
                weight * gradients[j * inputs + k] + slope * walk->offsets[k] * values[j];
    }
    self->values[outputs] += weight;
    for (size_t k = 0; k < inputs; k++)
        self->gradients[outputs * inputs + k] += slope * walk->offsets[k];
    self->part = gradients + outputs * inputs;
}

/* By the quotient rule. */
static void add_both(ksv_scope *scope, const ksv_predictor *predictor, const ksv_samples *rows,
                     double *sums, double *out) {
    const ksv_model *model = &predictor->learner->model;
    size_t inputs = rows->inputs, outputs = model->outputs, size = (outputs + 1) * (inputs + 1);
    double *totals = ksv_alloc(scope, size, sizeof *totals);
    differentiator self = {.walk = {.bound = INFINITY,
                                    .offsets = ksv_alloc(scope, inputs, sizeof(double)),
                                    .visit = add_patch},
                           .inputs = inputs,
                           .outputs = outputs,
                           .part = differentiate_patches(scope, model, rows, sums),
                           .values = totals,
                           .gradients = totals + outputs + 1};
    for (size_t row = 0; row < rows->count; row++) {
        memset(totals, 0, size * sizeof *totals);
        self.walk.low = self.walk.high = ksv_row(rows, row);
        ksv_cells_walk(&model->patches->cells, &self.walk);
        const double total = totals[outputs], *by_total = self.gradients + outputs * inputs;
        for (size_t j = 0; j < outputs; j++)
            for (size_t k = 0; k < inputs; k++)
                *out++ +=
                    (self.gradients[j * inputs + k] - totals[j] / total * by_total[k]) / total;
    }
}

static void gradient(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                     double *out) {
    add_both(scope, self, rows, NULL, out);
}

static void spread(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                   double *deviations, double *noise) {
    const ksv_model *model = &self->learner->model;
    ksv_patches_add_deviations(
        scope, model->patches, &model->kernel, rows,
        memset(deviations, 0, rows->count * model->outputs * sizeof(double)));
    memcpy(noise, model->patches->noise, model->outputs * sizeof *noise);
}

static void export(const ksv_predictor *predictor, ksv_code *source) {
    const ksv_model *model = &predictor->learner->model;
    const ksv_patches *self = model->patches;
    ksv_scope *scope = source->body.scope;
    size_t cells = self->cells.count, inputs = self->points.inputs, step = ksv_padded(self->size),
           slots = cells * step;
    if ((double)(self->points.count * inputs + slots * (1 + model->outputs)) > MOST_EXPORTED)
        ksv_fail(
            scope, KSV_BAD_INPUT,
            "the model has %zu centres in patches, which is too large for C source; fit a "
            "smaller one with learner=auto and max_steps=2000, or load this one with the library",
            self->points.count);
    double *boxes = ksv_alloc(scope, cells, 2 * inputs * sizeof *boxes),
           *members = ksv_alloc(scope, slots, sizeof *members);
    for (size_t cell = 0; cell < cells; cell++)
        ksv_cell_box(&self->cells, cell, boxes + 2 * cell * inputs,
                     boxes + (2 * cell + 1) * inputs);
    for (size_t i = 0; i < slots; i++)
        members[i] = self->members[i];
    ksv_code_array(source, "sigma", &model->kernel.sigma, 1);
    ksv_code_array(source, "long_share", &model->kernel.long_share, 1);
    ksv_code_array(source, "long_range", &model->kernel.long_range, 1);
    ksv_code_array(source, "points", self->points.x, self->points.count * inputs);
    ksv_code_array(source, "boxes", boxes, 2 * cells * inputs);
    ksv_code_array(source, "reaches", self->reaches, cells);
    ksv_code_array(source, "members", members, slots);
    ksv_code_array(source, "coefficients", self->coefficients, slots * model->outputs);
    ksv_buffer_print(
        &source->body,
        "    enum { CELLS = %zu, SIZE = %zu, STEP = %zu };\n"
        "    double total = 0;\n"
        "    memset(y, 0, OUTPUTS * sizeof *y);\n"
        "    for (long cell = 0; cell < CELLS; cell++) {\n"
        "        const double *low = boxes + 2 * cell * INPUTS, *high = low + INPUTS;\n"
        "        double square = 0;\n"
        "        for (int k = 0; k < INPUTS; k++) {\n"
        "            double gap = x[k] < low[k] ? low[k] - x[k] : x[k] > high[k] ? x[k] - high[k] "
        ": 0;\n"
        "            square += gap * gap;\n"
        "        }\n"
        "        double rest = square > 0 ? 1 - square / reaches[cell] : 1, weight = rest * rest * "
        "rest;\n"
        "        if (weight <= 0)\n"
        "            continue;\n"
        "        total += weight;\n"
        "        for (long j = 0; j < SIZE; j++) {\n"
        "            const double *centre = points + (long)members[cell * STEP + j] * INPUTS;\n"
        "            double narrowing = 1;\n%s"
        "            double far = *long_share > 0 ? exp(-sqrt(s) * *sigma / *long_range) : 0;\n"
        "            (void)first, (void)second;\n"
        "            value += *long_share * (far - value);\n"
        "            for (int k = 0; k < OUTPUTS; k++)\n"
        "                y[k] += weight * value * coefficients[(cell * OUTPUTS + k) * STEP + j];\n"
        "        }\n"
        "    }\n"
        "    for (int k = 0; k < OUTPUTS; k++)\n"
        "        y[k] /= total;\n",
        cells, self->size, step, ksv_kernel_code(scope, &model->kernel));
}

const ksv_predictor_type ksv_patches_predictor = {.name = "patches",
                                                  .add = add,
                                                  .gradient = gradient,
                                                  .add_both = add_both,
                                                  .spread = spread,
                                                  .save = ksv_save_learner,
                                                  .load = ksv_load_learner,
                                                  .export = export};
