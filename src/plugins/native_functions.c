/* The table of functions that a plug-in in C gets. */
#include "learners/filter.h"
#include "numeric/elementary.h"
#include "plugins/native.h"

static ksv_native_call *call_of(ksv_context *self) {
    return (ksv_native_call *)self;
}

static void fail(ksv_context *self, const char *message) {
    const ksv_native_call *call = call_of(self);
    ksv_fail(call->scope, KSV_FAILED, "%s, %s: %s", call->about->plugin, call->about->name,
             message);
}

static void require(ksv_context *self, bool condition, const char *message) {
    if (!condition)
        fail(self, message);
}

static ksv_model *model_of(ksv_context *self) {
    require(self, call_of(self)->model,
            "only a sum of centres or of features has a kernel and terms");
    return call_of(self)->model;
}

static ksv_model *centres_of(ksv_context *self) {
    require(self, !model_of(self)->features, "a sum of features has no centres");
    return call_of(self)->model;
}

static void note_change(ksv_context *self, bool keeps_promise) {
    require(self, !call_of(self)->is_predicting, "predict must not change the model");
    require(self, keeps_promise || !model_of(self)->is_append_only,
            "with only_appends, the model may change only by add_centre and shrink");
    call_of(self)->has_changed = true;
}

/* Its number among the given rows, or their count. */
static size_t place_of(const ksv_native_call *call, const double *x) {
    if (x == call->rows.x)
        return 0;
    size_t offset = (uintptr_t)x - (uintptr_t)call->rows.x, bytes = call->rows.inputs * sizeof *x;
    return bytes && offset % bytes == 0 ? ksv_min(offset / bytes, call->rows.count)
                                        : call->rows.count;
}

/* With its functional, if it is a given row or a centre. */
static ksv_samples as_row(ksv_context *self, const double *x) {
    const ksv_native_call *call = call_of(self);
    ksv_samples row = {.count = 1, .inputs = self->inputs, .x = (double *)x};
    if (call->rows.functionals && place_of(call, x) < call->rows.count)
        row.functionals = call->rows.functionals + place_of(call, x);
    ksv_functional *of_centres = call->model ? call->model->centres.functionals : NULL;
    for (size_t j = 0;
         of_centres && !row.functionals && j < ksv_min(call->point_count, call->model->count); j++)
        row.functionals = x == call->points[j] ? of_centres + j : NULL;
    return row;
}

static size_t size(ksv_context *self) {
    return model_of(self)->count;
}

static double *weights(ksv_context *self) {
    if (!call_of(self)->is_predicting)
        note_change(self, false);
    return model_of(self)->weights;
}

static const double *terms(ksv_context *self, const double *x) {
    ksv_native_call *call = call_of(self);
    ksv_model *model = model_of(self);
    if (x == call->known)
        return call->terms;
    ksv_samples row = as_row(self, x);
    size_t length = ksv_padded(model->count);
    call->known = place_of(call, x) < call->rows.count ? x : NULL;
    if (model->features) {
        call->features = ksv_grow(call->scope, call->features, length, sizeof(double));
        ksv_features_by_row(model->features, &row, call->features);
        return call->terms = call->features;
    }
    double *values = ksv_model_distances(model, &row, 0);
    call->squares = ksv_grow(call->scope, call->squares, length, sizeof(double));
    memcpy(call->squares, values, model->count * sizeof *values);
    if (row.functionals || model->centres.functionals)
        return call->terms = ksv_model_column(model, &row, 0);
    values = ksv_model_column_after_distances(model, &row, 0);
    memset(values + model->count, 0, (length - model->count) * sizeof *values);
    return call->terms = values;
}

static double value(ksv_context *self, const double *x) {
    return ksv_model_value(model_of(self), terms(self, x));
}

static void move_weights(ksv_context *self, const double *x, double factor) {
    ksv_model *model = model_of(self);
    note_change(self, false);
    model->kernel.loops->add_scaled(model->weights, terms(self, x), ksv_padded(model->count),
                                    factor);
}

static void shrink(ksv_context *self, double loss) {
    ksv_native_call *call = call_of(self);
    note_change(self, true);
    ksv_model_shrink(model_of(self), loss);
    call->value *= 1 - loss;
    call->shrinkage *= 1 - loss;
    call->learner->squared_norm *= (1 - loss) * (1 - loss);
}

/* Scoring takes a centre from its training row, unless the plug-in predicts by itself. */
static void add_centre(ksv_context *self, const double *x, double weight) {
    ksv_native_call *call = call_of(self);
    ksv_model *model = centres_of(self);
    size_t place = place_of(call, x);
    note_change(self, true);
    require(self, place < call->rows.count || model->answer,
            "add_centre needs the very pointer to a row that this call was given; for any other "
            "point, give the learner a `predict` that returns ksv->value(self, x)");
    require(self, call->rows.count > 0, "start cannot add centres; add them at the first row");
    ksv_samples row = as_row(self, x);
    ksv_functional kind = ksv_functional_of(&row, 0); /* the centres' own list may move */
    row.functionals = &kind;
    double own = weight * ksv_kernel_diagonal(&model->kernel, &row, 0);
    ksv_model_add(model, &row, 0, call->first_row + place, weight);
    call->known = NULL;
    call->learner->squared_norm += weight * (2 * call->value + own);
    call->value += own;
}

static void remove_centre(ksv_context *self, size_t index) {
    require(self, index < centres_of(self)->count,
            "remove_centre was given an index past the last");
    note_change(self, false);
    ksv_model_remove(model_of(self), index);
    call_of(self)->known = NULL;
}

static const double *centre(ksv_context *self, size_t index) {
    ksv_native_call *call = call_of(self);
    require(self, index < centres_of(self)->count, "centre was given an index past the last");
    call->points = ksv_grow(call->scope, call->points, index + 1, sizeof(double *));
    call->point_count = ksv_max(call->point_count, index + 1);
    double *point = call->points[index] =
        ksv_grow(call->scope, call->points[index], self->inputs, sizeof(double));
    return ksv_points_row(&call->model->centres, index, point).x;
}

static size_t nearest(ksv_context *self, const double *x, double *distance) {
    size_t count = centres_of(self)->count, best = 0;
    terms(self, x);
    const double *squares = call_of(self)->squares;
    double least = INFINITY;
    for (size_t j = 0; j < count; j++)
        if (squares[j] < least) {
            least = squares[j];
            best = j;
        }
    *distance = sqrt(least);
    return best;
}

static double kernel(ksv_context *self, const double *a, const double *b) {
    ksv_native_call *call = call_of(self);
    ksv_samples first = as_row(self, a), second = as_row(self, b);
    _Alignas(64) double squares[KSV_PANEL] = {0};
    if (first.functionals || second.functionals) {
        if (!call->single.scope)
            call->single = ksv_points_new(call->scope, &second, 0, 1);
        ksv_points_set(&call->single, 0, &second, 0);
        ksv_kernel_column(&model_of(self)->kernel, &first, 0, &call->single, 0, 1, squares);
        return squares[0];
    }
    return ksv_kernel_between(&model_of(self)->kernel, a, b);
}

static const double *column(ksv_context *self, const double *x) {
    ksv_native_call *call = call_of(self);
    const ksv_kernel *own = &model_of(self)->kernel;
    require(self,
            !ksv_is_stream(call->learner->type) && !call->is_predicting && call->rows.count > 0,
            "only `fit` and `step` can ask for a column");
    if (!call->column) {
        call->train = ksv_points_new(call->scope, &call->rows, 0, call->rows.count);
        call->column = ksv_alloc(call->scope, ksv_padded(call->rows.count), sizeof(double));
    }
    ksv_samples row = as_row(self, x);
    ksv_kernel_column(own, &row, 0, &call->train, 0, call->rows.count, call->column);
    return call->column;
}

static int functional(ksv_context *self, const double *x) {
    ksv_samples row = as_row(self, x);
    return ksv_functional_of(&row, 0);
}

static void change_test(ksv_context *self, size_t step, const double *x, const double *y) {
    const ksv_native_call *call = call_of(self);
    require(self, call->data && x && y, "change_test is for `make`, and needs both x and y");
    ksv_samples *test = ksv_change_test(call->scope, call->data, step);
    test->x = ksv_duplicate(call->scope, x, test->count * test->inputs, sizeof *x);
    memcpy(test->y, y, test->count * ksv_outputs(test) * sizeof *y);
}

static double *array(ksv_context *self, size_t number, size_t count) {
    ksv_native_call *call = call_of(self);
    require(self, number < KSV_PLUGIN_ARRAYS, "an array's number must be below KSV_PLUGIN_ARRAYS");
    ksv_native_array *own = &call->arrays[number];
    own->values = ksv_grow(call->owner, own->values, count, sizeof(double));
    own->count = ksv_max(own->count, count);
    return own->values;
}

static int solve(ksv_context *self, const double *a, size_t order, double *b) {
    if (order == 0)
        return true;
    ksv_triangle matrix = {.scope = ksv_scope_child(call_of(self)->scope)};
    ksv_triangle_reserve(&matrix, order);
    for (size_t j = 0; j < order; j++)
        for (size_t i = j; i < order; i++)
            *ksv_triangle_at(&matrix, i, j) = a[i * order + j];
    bool is_solved = ksv_solve_in_place(&matrix, order, b);
    ksv_scope_free(matrix.scope);
    return is_solved;
}

static double uniform(ksv_context *self) {
    return ksv_uniform(&call_of(self)->random);
}

static double normal(ksv_context *self) {
    return ksv_normal(&call_of(self)->random);
}

/* A checkpoint must not cut a step. */
static void report(ksv_context *self, double done) {
    const ksv_native_call *call = call_of(self);
    if (call->learner && call->learner->type->pace == KSV_ONE_STEP && !call->is_predicting)
        ksv_learner_report(call->learner, done);
}

const ksv_functions ksv_native_functions = {.size = size,
                                            .weights = weights,
                                            .terms = terms,
                                            .value = value,
                                            .move_weights = move_weights,
                                            .shrink = shrink,
                                            .add_centre = add_centre,
                                            .remove_centre = remove_centre,
                                            .centre = centre,
                                            .nearest = nearest,
                                            .kernel = kernel,
                                            .array = array,
                                            .solve = solve,
                                            .uniform = uniform,
                                            .normal = normal,
                                            .exp = ksv_exp,
                                            .log = ksv_log,
                                            .sin = ksv_sin,
                                            .cos = ksv_cos,
                                            .report = report,
                                            .fail = fail,
                                            .column = column,
                                            .functional = functional,
                                            .change_test = change_test};
