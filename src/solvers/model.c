#include "solvers/model.h"

#include "numeric/blas.h"
#include "solvers/recursion.h"

/* So many rows are mapped to features at once, to stay in the second-level cache. */
static size_t feature_rows(const ksv_model *model) {
    return ksv_max(4, ksv_min(64, 32768 / ksv_max(1, ksv_padded(model->count))));
}

ksv_model ksv_model_of_centres(ksv_scope *scope, const ksv_kernel *kernel, size_t inputs) {
    return (ksv_model){.scope = scope,
                       .kernel = *kernel,
                       .shrinkage = 1,
                       .outputs = 1,
                       .weights = ksv_alloc(scope, KSV_PANEL, sizeof(double)),
                       .centres = ksv_points_new(scope, &(ksv_samples){.inputs = inputs}, 0, 0)};
}

ksv_model ksv_model_of_features(ksv_scope *scope, const ksv_kernel *kernel,
                                ksv_features *features) {
    ksv_model model = {.scope = scope,
                       .kernel = *kernel,
                       .count = features->count,
                       .features = features,
                       .outputs = 1};
    size_t padded = ksv_padded(model.count);
    model.weights = ksv_alloc(scope, padded, sizeof(double));
    model.scratch = ksv_alloc(scope, feature_rows(&model) * padded, sizeof(double));
    return model;
}

double *ksv_model_all_weights(ksv_model *model) {
    if (model->outputs == 1)
        return model->weights;
    ksv_release(model->shared);
    return model->shared =
               ksv_alloc(model->scope, model->outputs * ksv_padded(model->count), sizeof(double));
}

ksv_model ksv_model_borrow(ksv_scope *scope, const ksv_model *model, size_t rows) {
    ksv_model own = *model;
    size_t batch = ksv_min(rows, feature_rows(model));
    own.scope = scope;
    own.column = own.point = NULL;
    if (model->features) {
        own.scratch = ksv_alloc(scope, batch * ksv_padded(model->count), sizeof(double));
        own.features = ksv_alloc(scope, 1, sizeof *own.features);
        *own.features = ksv_features_borrow(scope, model->features, batch);
    }
    return own;
}

void ksv_model_add(ksv_model *model, const ksv_samples *samples, size_t row, size_t origin,
                   double weight) {
    size_t last = model->count;
    ksv_release(model->shared);
    model->shared = NULL;
    if (last % KSV_PANEL == 0) {
        model->weights = ksv_grow(model->scope, model->weights, last + KSV_PANEL, sizeof(double));
        model->rows = ksv_grow(model->scope, model->rows, last + KSV_PANEL, sizeof(size_t));
    }
    ksv_points_set(&model->centres, last, samples, row);
    model->weights[last] = weight;
    model->rows[last] = origin;
    model->count++;
    model->row_weights =
        ksv_append_weight(model->scope, model->row_weights, last, ksv_weight_of(samples, row));
}

ksv_samples ksv_model_centres(ksv_scope *scope, const ksv_model *model) {
    ksv_samples centres = ksv_points_rows(scope, &model->centres);
    centres.weights = model->row_weights;
    return centres;
}

void ksv_model_remove(ksv_model *model, size_t index) {
    ksv_points_remove(&model->centres, index);
    ksv_remove_item(model->weights, model->count, index, sizeof(double));
    if (model->row_weights)
        ksv_remove_item(model->row_weights, model->count, index, sizeof(double));
    ksv_remove_item(model->rows, model->count--, index, sizeof(size_t));
}

void ksv_model_shrink(ksv_model *model, double loss) {
    model->kernel.loops->add_scaled(model->weights, model->weights, ksv_padded(model->count),
                                    -loss);
    model->shrinkage *= 1 - loss;
}

const double *ksv_model_features(const ksv_model *model, const ksv_samples *block, size_t row) {
    size_t batch = feature_rows(model);
    if (row % batch == 0) {
        ksv_samples rows = ksv_slice(block, row, ksv_min(batch, block->count - row));
        ksv_features_by_row(model->features, &rows, model->scratch);
    }
    return model->scratch + row % batch * ksv_padded(model->count);
}

double *ksv_model_column(ksv_model *model, const ksv_samples *samples, size_t row) {
    model->column =
        ksv_grow(model->scope, model->column, ksv_padded(model->count + 1), sizeof(double));
    ksv_kernel_column(&model->kernel, samples, row, &model->centres, 0, model->count,
                      model->column);
    memset(model->column + model->count, 0,
           (ksv_padded(model->count + 1) - model->count) * sizeof(double));
    return model->column;
}

ksv_samples ksv_model_centre(ksv_model *model, size_t centre) {
    size_t inputs = model->centres.inputs;
    model->point = ksv_grow(model->scope, model->point, inputs, sizeof(double));
    return ksv_points_row(&model->centres, centre, model->point);
}

double *ksv_model_column_at(ksv_model *model, size_t centre) {
    ksv_samples row = ksv_model_centre(model, centre);
    return ksv_model_column(model, &row, 0);
}

double *ksv_model_distances(ksv_model *model, const ksv_samples *samples, size_t row) {
    model->column =
        ksv_grow(model->scope, model->column, ksv_padded(model->count + 1), sizeof(double));
    model->kernel.loops->distances(model->column, model->centres.panels, ksv_padded(model->count),
                                   samples->inputs, ksv_row(samples, row));
    return model->column;
}

double *ksv_model_column_after_distances(ksv_model *model, const ksv_samples *samples, size_t row) {
    if (!ksv_is_radial(&model->kernel))
        return ksv_model_column(model, samples, row);
    ksv_kernel_apply(&model->kernel, model->column, ksv_padded(model->count));
    return model->column;
}

double ksv_model_value(const ksv_model *model, const double *column) {
    return model->kernel.loops->dot(model->weights, column, ksv_padded(model->count));
}

/* For a few rows and at most a tile of centres. */
static void accumulate_few(const ksv_model *model, size_t first, size_t count,
                           const ksv_samples *rows, double *out) {
    const ksv_kernel *kernel = &model->kernel;
    size_t step = ksv_padded(count);
    _Alignas(64) double columns[KSV_FEW_ROWS * KSV_TILE];
    if (ksv_kernel_type_of(kernel)->form == KSV_OF_POINTS || rows->functionals ||
        model->centres.functionals) {
        for (size_t i = 0; i < rows->count; i++)
            ksv_kernel_column(kernel, rows, i, &model->centres, first, count, columns + i * step);
    } else { /* one long loop is quicker than many short ones */
        ksv_kernel_arguments_of_rows(kernel, rows, &model->centres, first, count, columns);
        ksv_kernel_apply(kernel, columns, rows->count * step);
    }
    for (size_t i = 0; i < rows->count; i++)
        for (size_t k = 0; k < model->outputs; k++)
            out[i * model->outputs + k] +=
                kernel->loops->dot(columns + i * step, ksv_model_weights(model, k) + first, step);
}

void ksv_model_accumulate(const ksv_model *model, size_t first, size_t end, const ksv_samples *rows,
                          double *out) {
    for (; first < end; first += KSV_TILE)
        for (size_t i = 0; i < rows->count; i += KSV_FEW_ROWS) {
            ksv_samples few = ksv_slice(rows, i, ksv_min(KSV_FEW_ROWS, rows->count - i));
            accumulate_few(model, first, ksv_min(KSV_TILE, end - first), &few,
                           out + i * model->outputs);
        }
}

static void add_features(const ksv_model *model, const double *psi, double *out) {
    double divisor =
        model->belief ? 1 + ksv_recursion_variance_at(model->belief, psi, NULL) / model->noise : 1;
    for (size_t k = 0; k < model->outputs; k++)
        out[k] +=
            model->kernel.loops->dot(ksv_model_weights(model, k), psi, ksv_padded(model->count)) /
            divisor;
}

typedef struct {
    const ksv_model *model;
    const ksv_samples *rows;
    double *out;
    size_t batch; /* rows, which are an item */
} summing;

/* The first items use the model's own working room. */
static void sum_batches(ksv_scope *scope, void *context, size_t first, size_t end) {
    const summing *self = context;
    first *= self->batch;
    ksv_samples rows =
        ksv_slice(self->rows, first, ksv_min(end * self->batch, self->rows->count) - first);
    ksv_model model = first == 0 ? *self->model : ksv_model_borrow(scope, self->model, rows.count);
    double *out = self->out + first * model.outputs;
    for (size_t i = 0; i < rows.count && model.features; i++)
        add_features(&model, ksv_model_features(&model, &rows, i), out + i * model.outputs);
    for (size_t row = 0; row < rows.count && !model.features; row += KSV_TILE) {
        ksv_samples block = ksv_slice(&rows, row, ksv_min(KSV_TILE, rows.count - row));
        ksv_model_accumulate(&model, 0, model.count, &block, out + row * model.outputs);
    }
}

void ksv_model_add_terms(const ksv_model *model, const ksv_samples *rows, double *out) {
    if (model->answer) {
        model->answer(model, rows, out);
        return;
    }
    size_t batch = model->features ? feature_rows(model) : KSV_PANEL;
    ksv_parallel_for(
        model->scope,
        (ksv_loop){.task = sum_batches,
                   .context = &(summing){.model = model, .rows = rows, .out = out, .batch = batch},
                   .items = ksv_ceil_div(rows->count, batch),
                   .flops = (double)(batch * model->count) * ksv_kernel_flops(rows->inputs)});
}

void ksv_model_predict(const ksv_model *model, const ksv_samples *rows, double *out) {
    for (size_t i = 0; i < rows->count * model->outputs; i++)
        out[i] = rows->trend ? rows->trend[i] : 0;
    ksv_model_add_terms(model, rows, out);
}

bool ksv_model_supports(const ksv_model *model, size_t term) {
    size_t terms = ksv_terms_a_centre(model);
    for (size_t k = 0; k < model->outputs && !model->answer && (terms == 1 || term % terms == 0);
         k++)
        for (size_t j = term; j < term + terms; j++)
            if (ksv_model_weights(model, k)[j] != 0)
                return true;
    return false;
}

static double squared_norm_by_width(const ksv_model *model) {
    ksv_scope *scope = ksv_scope_child(model->scope);
    ksv_model own = ksv_model_borrow(scope, model, 1);
    const double *narrowings = model->centres.narrowings;
    double square = 0;
    for (size_t j = 0; j < model->count; j++) {
        double *column = ksv_model_column_at(&own, j);
        for (size_t i = 0; i < model->count; i++)
            column[i] = narrowings[i] == narrowings[j] ? column[i] : 0;
        square += model->weights[j] * ksv_model_value(model, column);
    }
    ksv_scope_free(scope);
    return square;
}

double *ksv_model_sums_of_all(ksv_scope *scope, const ksv_model *model, ksv_team *team,
                              const ksv_samples *rows) {
    ksv_model own = ksv_model_borrow(scope, model, KSV_TILE);
    ksv_shard shard = ksv_team_shard(team, rows->count);
    double *sums = ksv_alloc(scope, rows->count, model->outputs * sizeof *sums);
    for (size_t row = shard.first, end = row + shard.count; row < end; row += KSV_TILE) {
        ksv_samples tile = ksv_slice(rows, row, ksv_min(KSV_TILE, end - row));
        ksv_model_predict(&own, &tile, sums + row * model->outputs);
    }
    ksv_team_gather(team, sums, rows->count * model->outputs);
    return sums;
}

double ksv_model_squared_norm(const ksv_model *model) {
    if (model->features)
        return ksv_model_value(model, model->weights);
    if (model->widths)
        return squared_norm_by_width(model);
    ksv_scope *scope = ksv_scope_child(model->scope);
    ksv_samples centres = ksv_points_rows(scope, &model->centres);
    ksv_model_predict(model, &centres, centres.y);
    double square = ksv_dot(centres.y, model->weights, model->count);
    ksv_scope_free(scope);
    return square;
}
