/* A learner that is an object in the plug-in's Python process. The state is that object's name. */
#include "plugins/python.h"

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
    (void)steps;
    const double a_row = 1e-4, a_cell = 1e-5, a_fit = 0.01; /* seconds */
    const double interpreter = 2e8, copies = 4;             /* bytes; of the rows */
    double rows = (double)shape->train;
    return (ksv_cost){.serial_seconds = ksv_is_stream(ksv_learner_type_of(settings))
                                            ? a_row * rows
                                            : a_fit + a_cell * rows * (double)shape->inputs,
                      .bytes = interpreter + copies * ksv_rows_bytes(shape),
                      .terms = rows};
}

static void start(ksv_learner *learner) {
    const ksv_callable *callable = callable_of(&learner->settings);
    const char *name = *(const char **)learner->state =
        ksv_host_name(callable->host, learner->scope);
    ksv_scope *scope = ksv_scope_child(learner->scope);
    const char *const *words =
        ksv_python_call(scope, callable, "make", name, &learner->settings,
                        ksv_random_stream(learner->seed, KSV_FOR_PLUGIN_LEARNER, 0));
    ksv_host_ask(callable->host, scope,
                 (ksv_request_to_host){.words = words, .on_error = KSV_FAILED});
    ksv_scope_free(scope);
}

static ksv_buffer ask(const ksv_learner *learner, ksv_scope *scope, const char *what,
                      ksv_bytes first, ksv_bytes second) {
    const char *words[] = {what, *(const char **)learner->state,
                           ksv_format(scope, "%zu", learner->train->inputs), NULL};
    return ksv_host_ask(callable_of(&learner->settings)->host, scope,
                        (ksv_request_to_host){.words = words,
                                              .blocks = {first, second},
                                              .on_error = KSV_FAILED,
                                              .reporter = ksv_equal(what, "fit") ? learner : NULL});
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

static void step(ksv_learner *learner) {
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
    if (!*(const char **)learner->state)
        start(learner);
    take_size(learner, ask(learner, archive->scope, "restore", (ksv_bytes){words + 1, *words},
                           (ksv_bytes){0}));
}

static double outside_seconds(const void *callable) {
    return ksv_host_seconds(((const ksv_callable *)callable)->host);
}

void ksv_python_learner(ksv_learner_type *type) {
    type->state_size = sizeof(const char *);
    type->check = check;
    type->cost = cost;
    type->start = start;
    type->learn = learn;
    type->step = step;
    type->answer = answer;
    type->serialise = serialise;
    type->outside_seconds = outside_seconds;
}
