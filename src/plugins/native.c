/* Opens a plug-in in C, and adapts its problems and metrics. */
#include "plugins/native.h"

#include "plugins/compiler.h"
#include "plugins/metric.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

_Static_assert(sizeof(ksv_param) == 120, "plug-ins hold these, so raise KSV_PLUGIN_VERSION");

static size_t count_of(const ksv_param *params) {
    size_t count = 0;
    while (params && params[count].name)
        count++;
    return count;
}

const ksv_param *const *ksv_native_params(ksv_scope *scope, const ksv_param *const *ours,
                                          const ksv_param *theirs) {
    size_t first = ksv_param_count(&(ksv_component){.params = ours}), count = count_of(theirs);
    const ksv_param **all = ksv_alloc(scope, first + count + 1, sizeof(ksv_param *));
    memcpy(all, ours, first * sizeof(ksv_param *));
    for (size_t i = 0; i < count; i++) /* their own `degree` takes the place of the kernel's */
        if (first > 0 && all[first - 1] == &ksv_degree_param && ksv_equal(theirs[i].name, "degree"))
            all[--first] = NULL;
    ksv_param *copies = ksv_alloc(scope, count, sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        ksv_param_type type = theirs[i].type;
        if ((type != KSV_REAL && type != KSV_INTEGER && type != KSV_FLAG && type != KSV_CHOICE) ||
            (type == KSV_CHOICE) != (theirs[i].choices != NULL) || theirs[i].most_numbers)
            ksv_fail(scope, KSV_BAD_INPUT,
                     "the type of %s must be KSV_REAL, KSV_INTEGER, KSV_FLAG or, if and only if it "
                     "has choices, KSV_CHOICE",
                     theirs[i].name);
        copies[i] = theirs[i];
        copies[i].help = theirs[i].help ? theirs[i].help : theirs[i].name;
        all[first + i] = &copies[i];
    }
    return all;
}

const double *ksv_native_values(ksv_scope *scope, const ksv_settings *settings,
                                const ksv_param *theirs) {
    size_t count = count_of(theirs), first = ksv_param_count(settings->component) - count;
    double *values = ksv_alloc(scope, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = settings->values[first + i].number;
    return values;
}

typedef struct {
    ksv_problem_type type;
    const ksv_plugin_problem *rule;
} native_problem;

static const ksv_plugin_problem *rule_of(const ksv_problem *problem) {
    return ((const native_problem *)ksv_problem_type_of(problem))->rule;
}

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    ksv_prepare_samples(scope, problem);
    ksv_plugin_outputs(scope, problem, rule_of(problem)->outputs);
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    const ksv_plugin_problem *rule = rule_of(problem);
    const ksv_shape *shape = &problem->shape;
    ksv_native_array arrays[KSV_PLUGIN_ARRAYS] = {0};
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_samples all = ksv_samples_of(brief, shape->train + shape->test, shape->inputs,
                                     ksv_max(1, shape->outputs));
    ksv_data given = ksv_plugin_rows(&all, shape->train, rule->is_in_time_order);
    ksv_native_call call = {
        .shown = {.params = ksv_native_values(brief, &problem->settings, rule->params),
                  .inputs = shape->inputs,
                  .sigma = NAN},
        .scope = brief,
        .about = problem->settings.component,
        .owner = brief,
        .arrays = arrays,
        .data = &given,
        .random = ksv_random_stream(seed, KSV_FOR_PLUGIN_PROBLEM, 0)};
    rule->make(&call.shown, all.x, all.y, shape->train, shape->test);
    ksv_data data = ksv_data_of_plugin(scope, problem, &given, team);
    ksv_scope_free(brief);
    return data;
}

static ksv_problem_type *problem_of(ksv_scope *scope, const ksv_plugin_problem *rule) {
    static const ksv_param samples = KSV_SAMPLES_PARAM("1000");
    static const ksv_param tests = {.name = "test_samples",
                                    .type = KSV_INTEGER,
                                    .fallback = "1000",
                                    .help = "test rows",
                                    .max = 1e9};
    static const ksv_param inputs = {.name = "inputs",
                                     .type = KSV_INTEGER,
                                     .fallback = "1",
                                     .help = "of a row",
                                     .min = 1,
                                     .max = 1e5};
    if (!rule->make)
        ksv_fail(scope, KSV_BAD_INPUT, "%s needs `make`", rule->name);
    native_problem *own = ksv_alloc(scope, 1, sizeof *own);
    own->rule = rule;
    own->type = (ksv_problem_type){
        .about = {.name = rule->name,
                  .summary = rule->summary,
                  .paper = rule->paper,
                  .params = ksv_native_params(
                      scope, KSV_PARAMS(&samples, &tests, rule->inputs ? NULL : &inputs),
                      rule->params)},
        .inputs = rule->inputs,
        .inputs_key = "inputs",
        .has_symbols = rule->has_symbols,
        .prepare = prepare,
        .generate = generate};
    return &own->type;
}

static double measure(const ksv_run_state *at) {
    ksv_scope *scope = ksv_scope_child(at->scope);
    ksv_predictions test = ksv_predictions_at(scope, at);
    ksv_native_array arrays[KSV_PLUGIN_ARRAYS] = {0};
    ksv_native_call call = {.shown = {.inputs = at->scaled->test.inputs,
                                      .step = at->learner->steps,
                                      .sigma = at->learner->model.kernel.sigma},
                            .scope = scope,
                            .about = &at->metric->about,
                            .owner = scope,
                            .arrays = arrays,
                            .random = ksv_random_stream(at->learner->seed, KSV_FOR_PLUGIN_PROBLEM,
                                                        1 + at->learner->steps)};
    double value = ((const ksv_plugin_metric *)at->metric->rule)->measure(&call.shown, &test);
    ksv_scope_free(scope);
    return value;
}

static char last_words[512];
static struct sigaction earlier_action;

/* On the return, the fault comes again, to whatever handled it before. */
static void on_crash(int number) {
    (void)!write(STDERR_FILENO, last_words, strlen(last_words));
    sigaction(number, &earlier_action, NULL);
}

static void explain_crashes(const char *name) {
    if (!*last_words)
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_crash}, &earlier_action);
    (void)snprintf(
        last_words, sizeof last_words,
        "kernsieve: a memory fault, probably in %.200s or another plug-in; check its indices, "
        "and that `params` ends with {0}. `gdb --args kernsieve ...` shows the line\n",
        name);
}

/* The object stays loaded, since it may have registered work for the exit. */
static const ksv_plugin *open_object(ksv_scope *scope, const char *path) {
    void *object = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!object)
        ksv_fail(scope, KSV_BAD_INPUT, "cannot load it: %s", dlerror());
    const ksv_plugin *plugin = dlsym(object, "kernsieve_plugin");
    if (!plugin)
        ksv_fail(scope, KSV_BAD_INPUT, "it has no KSV_PLUGIN; `kernsieve new` writes an example");
    if (plugin->version != KSV_PLUGIN_VERSION)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "it is for version %d of the table of functions, and this kernsieve has version "
                 "%d; compile it again with this one's header",
                 plugin->version, KSV_PLUGIN_VERSION);
    if (plugin->table_size > sizeof ksv_native_functions)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "it is for a later version of the table of functions; upgrade kernsieve");
    *plugin->table = &ksv_native_functions;
    return plugin;
}

ksv_plugin_contents ksv_native_open(ksv_scope *scope, ksv_plugin_file *file) {
    const char *path =
        ksv_equal(strrchr(file->name, '.'), ".c") ? ksv_compiled(scope, file) : file->path;
    ksv_scope_place(scope, file->name);
    explain_crashes(file->name);
    const ksv_plugin *plugin = open_object(scope, path);
    ksv_plugin_contents contents = {.scope = scope};
    for (const ksv_plugin_learner *rule = plugin->learners; rule && rule->name; rule++)
        ksv_plugin_offer(&contents, KSV_A_LEARNER, ksv_native_learner(scope, rule));
    for (const ksv_plugin_problem *rule = plugin->problems; rule && rule->name; rule++)
        ksv_plugin_offer(&contents, KSV_A_PROBLEM, problem_of(scope, rule));
    for (const ksv_plugin_kernel *rule = plugin->kernels; rule && rule->name; rule++)
        ksv_plugin_offer(&contents, KSV_A_KERNEL, ksv_native_kernel(scope, rule));
    for (const ksv_plugin_metric *rule = plugin->metrics; rule && rule->name; rule++) {
        if (!rule->measure)
            ksv_fail(scope, KSV_BAD_INPUT, "%s needs `measure`", rule->name);
        ksv_plugin_offer(&contents, KSV_A_METRIC,
                         ksv_plugin_metric_new(scope, rule->name, rule->summary, measure, rule));
    }
    ksv_scope_place(scope, NULL);
    return contents;
}
