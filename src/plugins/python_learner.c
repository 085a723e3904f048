/* A learner that is an object in the plug-in's Python process. */
#include "plugins/python.h"
#include "plugins/steps.h"

typedef struct {
    const char *name; /* of that object */
    ksv_points rows;  /* the training rows, if it takes our kernel */
} python_learner;

static python_learner *state_of(const ksv_learner *learner) {
    return learner->state;
}

static const ksv_callable *callable_of(const ksv_settings *settings) {
    return ksv_learner_type_of(settings)->rule;
}

static void check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    (void)shape;
    const ksv_callable *callable = callable_of(settings);
    ksv_host_ask(
        callable->host, scope,
        (ksv_request_to_host){
            .words = ksv_python_call(scope, callable, "check", "", settings,
                                     ksv_random_stream((ksv_seed){0}, KSV_FOR_PLUGIN_LEARNER, 0)),
            .on_error = KSV_BAD_INPUT});
}

/* Only a guess, which the pilot runs of `plan` and `submit` correct. */
static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    const double a_row = 1e-4, a_cell = 1e-5, a_fit = 0.01; /* seconds */
    const double interpreter = 2e8, copies = 4;             /* bytes; of the rows */
    double rows = (double)shape->train;
    if (ksv_learner_type_of(settings)->pace == KSV_MANY_STEPS) {
        ksv_cost own = ksv_steps_cost(settings, shape, steps);
        own.serial_seconds += a_row * (double)steps;
        own.bytes += interpreter;
        return own;
    }
    return (ksv_cost){.serial_seconds = ksv_is_stream(ksv_learner_type_of(settings))
                                            ? a_row * rows
                                            : a_fit + a_cell * rows * (double)shape->inputs,
                      .bytes = interpreter + copies * ksv_rows_bytes(shape),
                      .terms = rows};
}

static void start(ksv_learner *learner) {
    const ksv_callable *callable = callable_of(&learner->settings);
    const char *name = state_of(learner)->name = ksv_host_name(callable->host, learner->scope);
    ksv_scope *scope = ksv_scope_child(learner->scope);
    const char *const *words =
        ksv_python_call(scope, callable, "make", name, &learner->settings,
                        ksv_random_stream(learner->seed, KSV_FOR_PLUGIN_LEARNER, 0));
    ksv_host_ask(callable->host, scope,
                 (ksv_request_to_host){.words = words, .on_error = KSV_FAILED});
    ksv_scope_free(scope);
}

/* The question is the numbers of some training rows, which the other side has checked. */
static ksv_bytes kernel_columns(ksv_scope *scope, const void *context, ksv_bytes question) {
    const ksv_learner *learner = context;
    const ksv_points *rows = &state_of(learner)->rows;
    size_t count = question.length / sizeof(double);
    double *all = ksv_alloc(scope, count, rows->count * sizeof *all),
           *column = ksv_alloc(scope, ksv_padded(rows->count), sizeof *column);
    for (size_t j = 0; j < count; j++) {
        ksv_kernel_column(&learner->model.kernel, learner->train,
                          (size_t)((const double *)question.data)[j], rows, 0, rows->count, column);
        memcpy(all + j * rows->count, column, rows->count * sizeof *all);
    }
    return (ksv_bytes){all, count * rows->count * sizeof *all};
}

static ksv_buffer ask(const ksv_learner *learner, ksv_scope *scope, const char *what,
                      ksv_bytes first, ksv_bytes second) {
    const char *words[] = {what, state_of(learner)->name,
                           ksv_format(scope, "%zu", learner->train->inputs), NULL};
    return ksv_host_ask(
        callable_of(&learner->settings)->host, scope,
        (ksv_request_to_host){
            .words = words,
            .blocks = {first, second},
            .on_error = KSV_FAILED,
            .reporter = ksv_equal(what, "fit") || ksv_equal(what, "step") ? learner : NULL,
            .serve = kernel_columns,
            .context = learner});
}

static ksv_bytes inputs_of(const ksv_samples *rows) {
    return (ksv_bytes){rows->x, rows->count * rows->inputs * sizeof(double)};
}

static ksv_bytes targets_of(const ksv_samples *rows) {
    return (ksv_bytes){rows->y, rows->count * sizeof(double)};
}

/* Every answer to a change of the model begins with its size. Returns the rest. */
static const double *take_size(ksv_learner *learner, ksv_buffer answer) {
    const double *values = (const double *)answer.data;
    learner->model.hidden_terms = learner->type->hides_size ? 0 : (size_t)*values;
    return values + 1;
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    ksv_scope *scope = ksv_scope_child(learner->scope);
    memcpy(predictions,
           take_size(learner, ask(learner, scope, "learn", inputs_of(block), targets_of(block))),
           block->count * sizeof *predictions);
    learner->updates = learner->steps += block->count;
    ksv_scope_free(scope);
}

/* With our kernel, the targets are followed by its diagonal, the functionals and sigma. */
static void begin_steps(ksv_learner *learner, ksv_scope *scope) {
    const ksv_samples *rows = learner->train;
    const ksv_kernel *kernel = &learner->model.kernel;
    size_t count = rows->count;
    ksv_bytes known = targets_of(rows);
    if (learner->type->model == KSV_CENTRES) {
        state_of(learner)->rows = ksv_points_new(learner->scope, rows, 0, count);
        double *values =
            memcpy(ksv_alloc(scope, 3 * count + 1, sizeof *values), known.data, known.length);
        for (size_t i = 0; i < count; i++) {
            values[count + i] = ksv_kernel_diagonal(kernel, rows, i);
            values[2 * count + i] = ksv_functional_of(rows, i);
        }
        values[3 * count] = kernel->sigma;
        known = (ksv_bytes){values, (3 * count + 1) * sizeof *values};
    }
    ask(learner, scope, "begin", inputs_of(rows), known);
}

/* The answer is the count of centres, their rows and their weights. */
static void take_centres(ksv_learner *learner, const double *values) {
    ksv_model *model = &learner->model;
    size_t count = (size_t)*values++, kept = 0;
    while (kept < ksv_min(count, model->count) && model->rows[kept] == (size_t)values[kept])
        kept++;
    while (model->count > kept)
        ksv_model_remove(model, model->count - 1);
    for (size_t j = kept; j < count; j++)
        ksv_model_add(model, learner->train, (size_t)values[j], (size_t)values[j], 0);
    memcpy(model->weights, values + count, count * sizeof *values);
}

static bool take_step(ksv_learner *learner) {
    ksv_scope *scope = ksv_scope_child(learner->scope);
    if (learner->steps == 0)
        begin_steps(learner, scope);
    ksv_buffer taken = ask(learner, scope, "step", (ksv_bytes){0}, (ksv_bytes){0});
    if (taken.length > 0 && learner->type->model == KSV_CENTRES)
        take_centres(learner, (const double *)taken.data);
    else if (taken.length > 0)
        take_size(learner, taken);
    learner->updates += taken.length > 0;
    ksv_scope_free(scope);
    return taken.length > 0;
}

static void step(ksv_learner *learner) {
    if (learner->type->pace == KSV_MANY_STEPS) {
        ksv_plugin_step(learner, take_step);
        return;
    }
    ksv_scope *scope = ksv_scope_child(learner->scope);
    take_size(learner,
              ask(learner, scope, "fit", inputs_of(learner->train), targets_of(learner->train)));
    learner->updates = learner->steps = 1;
    ksv_scope_free(scope);
}

/* Before it has learnt anything, it predicts 0 as our own learners do. */
static void answer(const ksv_model *model, const ksv_samples *rows, double *out) {
    const ksv_learner *learner = model->owner;
    if (learner->steps == 0 || rows->count == 0)
        return;
    ksv_scope *scope = ksv_scope_child(model->scope);
    const double *values =
        (double *)ask(learner, scope, "predict", inputs_of(rows), (ksv_bytes){0}).data;
    for (size_t i = 0; i < rows->count; i++)
        out[i] += values[i];
    ksv_scope_free(scope);
}

/* The arrays are in NumPy's npz format, which is stored in words after its length in bytes. */
static void serialise(ksv_learner *learner, ksv_archive *archive) {
    ksv_entry entry = {
        .name = "npz", .type = KSV_UINT64S, .meaning = "a length in bytes, and then the arrays"};
    if (learner->steps == 0)
        return;
    if (archive->put) {
        ksv_buffer bytes = ask(learner, archive->scope, "save", (ksv_bytes){0}, (ksv_bytes){0});
        entry.count = 1 + ksv_ceil_div(bytes.length, sizeof(uint64_t));
        uint64_t *words = ksv_alloc(archive->scope, entry.count, sizeof *words);
        *words = bytes.length;
        memcpy(words + 1, bytes.data, bytes.length);
        entry.values = words;
        ksv_put(archive, entry);
        return;
    }
    entry = ksv_get(archive, entry);
    const uint64_t *words = entry.values;
    if (*words > (entry.count - 1) * sizeof *words)
        ksv_archive_damaged(archive, entry.name);
    if (!state_of(learner)->name)
        start(learner);
    take_size(learner, ask(learner, archive->scope, "restore", (ksv_bytes){words + 1, *words},
                           (ksv_bytes){0}));
}

double ksv_python_operations(const ksv_learner *learner) {
    ksv_scope *scope = ksv_scope_child(learner->scope);
    double count = *(double *)ask(learner, scope, "count", (ksv_bytes){0}, (ksv_bytes){0}).data;
    ksv_scope_free(scope);
    return count;
}

static double outside_seconds(const void *callable) {
    return ksv_host_seconds(((const ksv_callable *)callable)->host);
}

void ksv_python_learner(ksv_learner_type *type) {
    type->state_size = sizeof(python_learner);
    type->check = check;
    type->cost = cost;
    type->start = start;
    type->learn = learn;
    type->step = step;
    type->answer = type->model == KSV_OPAQUE ? answer : NULL;
    type->serialise = type->model == KSV_OPAQUE ? serialise : NULL;
    type->outside_seconds = outside_seconds;
}
