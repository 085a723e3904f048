/* Opens a plug-in in Python, and adapts its problems and metrics. */
#include "plugins/python.h"

#include "learners/filter.h"
#include "plugins/metric.h"
#include "plugins/steps.h"
#include "system/yaml.h"

static const char *text_of(const ksv_node *entry, const char *key) {
    return ksv_node_find(entry, key)->text;
}

static bool is_true(const ksv_node *entry, const char *key) {
    return ksv_equal(text_of(entry, key), "true");
}

static ksv_param param_of(ksv_scope *scope, const ksv_node *entry, bool of_learner,
                          const ksv_component *ours) {
    const char *name = text_of(entry, "name"), *fallback = text_of(entry, "default");
    double number;
    bool has_number = fallback && ksv_parse_number(fallback, '.', &number),
         is_whole = is_true(entry, "is_whole");
    /* Reports take `features` for a model's size. */
    bool is_taken = ksv_is_reserved(name, of_learner) || ksv_param_named(ours, name) ||
                    (of_learner && ksv_equal(name, "features") && !is_whole);
    ksv_param param = {.name = is_taken ? ksv_format(scope, "%s_", name) : name,
                       .type = is_whole ? KSV_INTEGER : KSV_ANY,
                       .fallback = fallback,
                       .help = ksv_format(scope, "the keyword argument %s", name),
                       .unset = is_whole && !has_number ? fallback : NULL,
                       .min = -KSV_LARGEST};
    const ksv_node *range = ksv_node_find(entry, "range");
    if (range->count == 2) {
        param.search.kind = KSV_PLAIN_RANGE;
        ksv_parse_number(range->items[0].text, '.', &param.search.from);
        ksv_parse_number(range->items[1].text, '.', &param.search.to);
    }
    if (fallback)
        param.fallback = ksv_value_parse(scope, &param, fallback).text;
    return param;
}

/* With our parameters, which may be NULL, before its own. */
static ksv_component component_of(ksv_scope *scope, const ksv_node *entry, bool of_learner,
                                  const ksv_param *const *first, ksv_callable *callable) {
    const ksv_component ours = {.params = first ? first : (const ksv_param *[]){NULL}};
    const ksv_node *listed = ksv_node_find(entry, "params");
    size_t count = ksv_param_count(&ours);
    ksv_param *own = ksv_alloc(scope, listed->count, sizeof *own);
    const ksv_param **params = ksv_alloc(scope, count + listed->count + 1, sizeof(ksv_param *));
    memcpy(params, ours.params, count * sizeof(ksv_param *));
    callable->keywords = ksv_alloc(scope, count + listed->count, sizeof(char *));
    for (size_t i = 0; i < listed->count; i++) {
        own[i] = param_of(scope, &listed->items[i], of_learner, &ours);
        params[count + i] = &own[i];
        callable->keywords[count + i] = text_of(&listed->items[i], "name");
    }
    return (ksv_component){
        .name = text_of(entry, "name"), .summary = text_of(entry, "summary"), .params = params};
}

const char *const *ksv_python_call(ksv_scope *scope, const ksv_callable *callable, const char *what,
                                   const char *object, const ksv_settings *settings,
                                   ksv_random random) {
    ksv_names words = ksv_names_new(scope);
    ksv_names_add(&words, what);
    ksv_names_add(&words, object);
    ksv_names_add(&words, settings->component->name);
    ksv_names_add(&words, ksv_format(scope, "%zu", ksv_random_below(&random, INT32_MAX)));
    for (size_t i = 0; settings->component->params[i]; i++) {
        const char *fallback = settings->component->params[i]->fallback;
        if (!callable->keywords[i] || (fallback && ksv_equal(fallback, settings->values[i].text)))
            continue;
        ksv_names_add(&words, callable->keywords[i]);
        ksv_names_add(&words, settings->values[i].text);
    }
    return words.items;
}

typedef struct {
    ksv_problem_type type;
    ksv_callable callable;
    bool is_in_time_order;
} python_problem;

/* The answer is the counts of training rows, test rows, inputs, outputs and changes, then all
 * inputs, then all targets, and then each change's step, inputs and targets. */
static ksv_data draw(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                     ksv_status on_error) {
    enum { TRAIN, TEST, INPUTS, OUTPUTS, CHANGES, COUNTS };
    const python_problem *own = (const python_problem *)ksv_problem_type_of(problem);
    const ksv_callable *callable = &own->callable;
    const char *const *words = ksv_python_call(scope, callable, "draw", "", &problem->settings,
                                               ksv_random_stream(seed, KSV_FOR_PLUGIN_PROBLEM, 0));
    double *values =
        (double *)ksv_host_ask(callable->host, scope,
                               (ksv_request_to_host){.words = words, .on_error = on_error})
            .data;
    ksv_samples all = {.count = (size_t)(values[TRAIN] + values[TEST]),
                       .inputs = (size_t)values[INPUTS],
                       .outputs = (size_t)values[OUTPUTS],
                       .x = values + COUNTS};
    all.y = ksv_row(&all, all.count);
    ksv_data data = ksv_plugin_rows(&all, (size_t)values[TRAIN], own->is_in_time_order);
    for (double *next = ksv_targets(&all, all.count);
         data.change_count < (size_t)values[CHANGES];) {
        ksv_samples *test = ksv_change_test(scope, &data, (size_t)*next);
        test->x = next + 1;
        test->y = ksv_row(test, test->count);
        next = ksv_targets(test, test->count);
    }
    return data;
}

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_data data = draw(brief, problem, (ksv_seed){0}, KSV_BAD_INPUT);
    problem->shape = (ksv_shape){
        .train = data.train.count, .test = data.test.count, .inputs = data.train.inputs};
    ksv_plugin_outputs(scope, problem, data.train.outputs);
    ksv_scope_free(brief);
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    const ksv_component *about = problem->settings.component;
    const ksv_shape *first = &problem->shape;
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_data given = draw(brief, problem, seed, KSV_FAILED);
    if (given.train.count != first->train || given.test.count != first->test ||
        given.train.inputs != first->inputs || given.train.outputs != first->outputs)
        ksv_fail(
            scope, KSV_FAILED,
            "%s, %s: every seed must give the same shapes, but one gave %zu and %zu rows of %zu "
            "inputs and %zu outputs, and another %zu and %zu of %zu and %zu",
            about->plugin, about->name, first->train, first->test, first->inputs, first->outputs,
            given.train.count, given.test.count, given.train.inputs, given.train.outputs);
    ksv_data data = ksv_data_of_plugin(scope, problem, &given, team);
    ksv_scope_free(brief);
    return data;
}

/* The second block is the targets, the predictions and any weights. */
static double measure(const ksv_run_state *at) {
    ksv_scope *scope = ksv_scope_child(at->scope);
    ksv_predictions test = ksv_predictions_at(scope, at);
    size_t bytes = test.rows * sizeof(double);
    ksv_buffer rest = ksv_buffer_new(scope);
    ksv_buffer_add(&rest, test.y, bytes * test.outputs);
    ksv_buffer_add(&rest, test.predictions, bytes * test.outputs);
    ksv_buffer_add(&rest, test.weights, test.weights ? bytes : 0);
    const char *words[] = {"measure", at->metric->about.name,
                           ksv_format(scope, "%zu %zu %zu %zu", test.rows, test.outputs,
                                      at->learner->steps, test.size),
                           NULL};
    ksv_request_to_host request = {
        .words = words,
        .blocks = {{test.x, bytes * at->scaled->test.inputs}, {rest.data, rest.length}},
        .on_error = KSV_FAILED};
    double value = *(double *)ksv_host_ask((ksv_host *)at->metric->rule, scope, request).data;
    ksv_scope_free(scope);
    return value;
}

static ksv_problem_type *problem_of(ksv_scope *scope, ksv_host *host, const ksv_node *entry) {
    python_problem *own = ksv_alloc(scope, 1, sizeof *own);
    own->callable.host = host;
    own->is_in_time_order = is_true(entry, "is_in_time_order");
    own->type = (ksv_problem_type){.about = component_of(scope, entry, false, NULL, &own->callable),
                                   .has_symbols = is_true(entry, "has_symbols"),
                                   .prepare = prepare,
                                   .generate = generate};
    return &own->type;
}

static ksv_learner_type *learner_of(ksv_scope *scope, ksv_host *host, const ksv_node *entry) {
    ksv_callable *callable = ksv_alloc(scope, 1, sizeof *callable);
    callable->host = host;
    ksv_learner_type *type = ksv_alloc(scope, 1, sizeof *type);
    ksv_model_kind model = is_true(entry, "takes_kernel") ? KSV_CENTRES : KSV_OPAQUE;
    bool has_steps = is_true(entry, "has_steps");
    *type = (ksv_learner_type){
        .about =
            component_of(scope, entry, true, has_steps ? ksv_step_params(model) : NULL, callable),
        .model = model,
        .takes_functionals = model == KSV_CENTRES,
        .pace = has_steps                     ? KSV_MANY_STEPS
                : is_true(entry, "is_stream") ? KSV_STREAM
                                              : KSV_ONE_STEP,
        .rule = callable,
        .arithmetic = {.other = is_true(entry, "has_operations") ? ksv_python_operations : NULL},
        .forgets = is_true(entry, "forgets") ? ksv_always_forgets : NULL,
        .cannot_save = model == KSV_OPAQUE && !is_true(entry, "can_save")};
    if (model == KSV_OPAQUE)
        type->hides_size = !is_true(entry, "has_size") || ksv_param_named(&type->about, "features");
    ksv_python_learner(type);
    return type;
}

ksv_plugin_contents ksv_python_open(ksv_scope *scope, ksv_plugin_file *file) {
    ksv_host *host = ksv_host_new(scope, file);
    ksv_buffer text =
        ksv_host_ask(host, scope,
                     (ksv_request_to_host){.words = (const char *[]){"describe", NULL},
                                           .on_error = KSV_BAD_INPUT});
    ksv_node about = ksv_yaml_parse(scope, file->name, text.data, text.length);
    file->python = text_of(&about, "python");
    const ksv_node *helpers = ksv_node_find(&about, "helpers"),
                   *learners = ksv_node_find(&about, "learners"),
                   *problems = ksv_node_find(&about, "problems"),
                   *metrics = ksv_node_find(&about, "metrics");
    for (size_t i = 0; i < helpers->count; i++)
        ksv_plugin_cover(scope, file,
                         ksv_path(scope, ksv_folder_of(scope, file->path), helpers->items[i].text));
    ksv_plugin_contents contents = {.scope = scope};
    for (size_t i = 0; i < learners->count; i++)
        ksv_plugin_offer(&contents, KSV_A_LEARNER, learner_of(scope, host, &learners->items[i]));
    for (size_t i = 0; i < problems->count; i++)
        ksv_plugin_offer(&contents, KSV_A_PROBLEM, problem_of(scope, host, &problems->items[i]));
    for (const ksv_node *each = metrics->items; each != ksv_node_end(metrics); each++)
        ksv_plugin_offer(&contents, KSV_A_METRIC,
                         ksv_plugin_metric_new(scope, text_of(each, "name"),
                                               text_of(each, "summary"), measure, host));
    return contents;
}
