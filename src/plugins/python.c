/* Opens a plug-in in Python, and adapts its problems. */
#include "plugins/python.h"

#include "learners/filter.h"
#include "system/yaml.h"

static const char *text_of(const ksv_node *entry, const char *key) {
    return ksv_node_find(entry, key)->text;
}

static bool is_true(const ksv_node *entry, const char *key) {
    return ksv_equal(text_of(entry, key), "true");
}

static ksv_param param_of(ksv_scope *scope, const ksv_node *entry, bool of_learner) {
    const char *name = text_of(entry, "name"), *fallback = text_of(entry, "default");
    double number;
    bool has_number = fallback && ksv_parse_number(fallback, '.', &number),
         is_whole = is_true(entry, "is_whole");
    /* Reports take `features` for a model's size. */
    bool is_taken = ksv_is_reserved(name, of_learner) ||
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

static ksv_component component_of(ksv_scope *scope, const ksv_node *entry, bool of_learner,
                                  ksv_callable *callable) {
    const ksv_node *listed = ksv_node_find(entry, "params");
    ksv_param *own = ksv_alloc(scope, listed->count, sizeof *own);
    const ksv_param **params = ksv_alloc(scope, listed->count + 1, sizeof(ksv_param *));
    callable->keywords = ksv_alloc(scope, listed->count, sizeof(char *));
    for (size_t i = 0; i < listed->count; i++) {
        own[i] = param_of(scope, &listed->items[i], of_learner);
        params[i] = &own[i];
        callable->keywords[i] = text_of(&listed->items[i], "name");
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
        if (fallback && ksv_equal(fallback, settings->values[i].text))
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

/* The answer is the counts of training rows, test rows and inputs, then all inputs, then all
 * targets. */
static ksv_samples draw(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                        ksv_status on_error, ksv_shape *shape) {
    const ksv_callable *callable =
        &((const python_problem *)ksv_problem_type_of(problem))->callable;
    const char *const *words = ksv_python_call(scope, callable, "draw", "", &problem->settings,
                                               ksv_random_stream(seed, KSV_FOR_PLUGIN_PROBLEM, 0));
    double *values =
        (double *)ksv_host_ask(callable->host, scope,
                               (ksv_request_to_host){.words = words, .on_error = on_error})
            .data;
    *shape = (ksv_shape){
        .train = (size_t)values[0], .test = (size_t)values[1], .inputs = (size_t)values[2]};
    size_t count = shape->train + shape->test;
    return (ksv_samples){.count = count,
                         .inputs = shape->inputs,
                         .x = values + 3,
                         .y = values + 3 + count * shape->inputs};
}

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    ksv_scope *brief = ksv_scope_child(scope);
    draw(brief, problem, (ksv_seed){0}, KSV_BAD_INPUT, &problem->shape);
    ksv_scope_free(brief);
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    const python_problem *own = (const python_problem *)ksv_problem_type_of(problem);
    const ksv_shape *first = &problem->shape;
    ksv_shape shape;
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_samples all = draw(brief, problem, seed, KSV_FAILED, &shape);
    if (shape.train != first->train || shape.test != first->test || shape.inputs != first->inputs)
        ksv_fail(
            scope, KSV_FAILED,
            "%s, %s: every seed must give the same shapes, but one gave %zu and %zu rows of %zu "
            "inputs, and another %zu and %zu of %zu",
            own->type.about.plugin, own->type.about.name, first->train, first->test, first->inputs,
            shape.train, shape.test, shape.inputs);
    ksv_data data = ksv_data_of_plugin(scope, problem, &all, own->is_in_time_order, team);
    ksv_scope_free(brief);
    return data;
}

static ksv_problem_type *problem_of(ksv_scope *scope, ksv_host *host, const ksv_node *entry) {
    python_problem *own = ksv_alloc(scope, 1, sizeof *own);
    own->callable.host = host;
    own->is_in_time_order = is_true(entry, "is_in_time_order");
    own->type = (ksv_problem_type){.about = component_of(scope, entry, false, &own->callable),
                                   .prepare = prepare,
                                   .generate = generate};
    return &own->type;
}

static ksv_learner_type *learner_of(ksv_scope *scope, ksv_host *host, const ksv_node *entry) {
    ksv_callable *callable = ksv_alloc(scope, 1, sizeof *callable);
    callable->host = host;
    ksv_learner_type *type = ksv_alloc(scope, 1, sizeof *type);
    *type = (ksv_learner_type){.about = component_of(scope, entry, true, callable),
                               .model = KSV_OPAQUE,
                               .pace = is_true(entry, "is_stream") ? KSV_STREAM : KSV_ONE_STEP,
                               .rule = callable,
                               .forgets = is_true(entry, "forgets") ? ksv_always_forgets : NULL,
                               .cannot_save = !is_true(entry, "can_save")};
    type->hides_size = !is_true(entry, "has_size") ||
                       type->about.params[ksv_param_index(&type->about, "features")];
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
                   *problems = ksv_node_find(&about, "problems");
    for (size_t i = 0; i < helpers->count; i++)
        ksv_plugin_cover(scope, file,
                         ksv_path(scope, ksv_folder_of(scope, file->path), helpers->items[i].text));
    ksv_plugin_contents contents = {.scope = scope};
    for (size_t i = 0; i < learners->count; i++)
        ksv_offer_learner(&contents, learner_of(scope, host, &learners->items[i]));
    for (size_t i = 0; i < problems->count; i++)
        ksv_offer_problem(&contents, problem_of(scope, host, &problems->items[i]));
    return contents;
}
