#include "study/study_file.h"

#include "learners/learner.h"
#include "problems/problem.h"
#include "system/files.h"

#include <inttypes.h>

static const ksv_param every = {.name = "every",
                                .type = KSV_INTEGER,
                                .fallback = "auto",
                                .help =
                                    "record the multiples of this step, and the last; auto is the "
                                    "least of 1, 2, 5, 10, 20, ... that gives at most 100 records",
                                .unset = "auto",
                                .min = 1,
                                .max = 1e10};
static const ksv_param metrics = {.name = "metrics",
                                  .type = KSV_LIST,
                                  .fallback = "all",
                                  .help = "the metrics to store; all means all that apply",
                                  .unset = "all"};
static const ksv_param time_prediction = {
    .name = "time_prediction",
    .type = KSV_FLAG,
    .fallback = "false",
    .help = "time a plain prediction of the test set at each record, as test_seconds"};
static const ksv_param snapshot = {.name = "snapshot",
                                   .type = KSV_FLAG,
                                   .fallback = "false",
                                   .help = "keep trial 0's final test predictions and centres"};
const ksv_component ksv_record_keys = {
    .name = "record",
    .summary = "What a study stores",
    .paper = NULL,
    .params = KSV_PARAMS(&every, &metrics, &time_prediction, &snapshot)};

static const char *const study_keys[] = {"title",    "seed",   "trials", "problem",
                                         "learners", "record", NULL};

static const char *scalar(ksv_scope *scope, const ksv_node *node, const char *name) {
    ksv_scope_place(scope, node->place);
    if (node->kind != KSV_SCALAR)
        ksv_fail(scope, KSV_BAD_INPUT, "%s takes a single value", name);
    if (!node->text)
        ksv_fail(scope, KSV_BAD_INPUT, "%s has no value", name);
    return node->text;
}

static ksv_value read_value(ksv_scope *scope, const ksv_param *param, const ksv_node *node) {
    if (node->kind == KSV_SCALAR && !node->text && ksv_allows_none(param))
        return ksv_value_parse(scope, param, "none");
    if (param->type != KSV_LIST || node->kind != KSV_SEQUENCE)
        return ksv_value_parse(scope, param, scalar(scope, node, param->name));
    const char **items = ksv_alloc(scope, node->count + 1, sizeof *items);
    for (size_t i = 0; i < node->count; i++)
        items[i] = scalar(scope, &node->items[i], param->name);
    return node->count ? ksv_value_list(scope, items) : ksv_value_parse(scope, param, param->unset);
}

static ksv_axis read_axis(ksv_scope *scope, const ksv_component *component, const ksv_node *node) {
    ksv_scope_place(scope, node->place);
    size_t index = ksv_param_require(scope, component, node->key);
    const ksv_param *param = component->params[index];
    bool is_swept = node->kind == KSV_SEQUENCE && param->type != KSV_LIST;
    ksv_axis axis = {.param = index, .count = is_swept ? node->count : 1};
    if (axis.count == 0)
        ksv_fail(scope, KSV_BAD_INPUT, "%s is an empty list", param->name);
    axis.values = ksv_alloc(scope, axis.count, sizeof(ksv_value));
    for (size_t i = 0; i < axis.count; i++)
        axis.values[i] = read_value(scope, param, is_swept ? &node->items[i] : node);
    return axis;
}

static ksv_sweep read_sweep(ksv_scope *scope, const ksv_component *component,
                            const ksv_node *mapping) {
    size_t params = ksv_param_count(component), count = 0;
    ksv_sweep sweep = {.component = component,
                       .place = mapping->place,
                       .axes = ksv_alloc(scope, params, sizeof(ksv_axis)),
                       .size = 1};
    for (size_t i = 0; i < mapping->count; i++) {
        if (ksv_equal(mapping->items[i].key, "name") && component != &ksv_record_keys)
            continue;
        ksv_axis axis = read_axis(scope, component, &mapping->items[i]);
        sweep.axes[count++] = axis;
        sweep.size *= axis.count;
        if (sweep.size > KSV_MOST_CONFIGS)
            ksv_fail(scope, KSV_BAD_INPUT, "the sweep exceeds the limit of %zu configurations",
                     KSV_MOST_CONFIGS);
    }
    ksv_scope_place(scope, mapping->place);
    for (size_t i = 0; i < params; i++)
        if (!ksv_node_find(mapping, component->params[i]->name)) {
            sweep.axes[count] = (ksv_axis){
                .param = i, .count = 1, .values = ksv_alloc(scope, 1, sizeof(ksv_value))};
            sweep.axes[count++].values[0] = ksv_value_default(scope, component, i);
        }
    ksv_scope_place(scope, NULL);
    return sweep;
}

ksv_settings ksv_sweep_at(ksv_scope *scope, const ksv_sweep *sweep, size_t index) {
    size_t params = ksv_param_count(sweep->component);
    ksv_settings settings = {sweep->component, ksv_alloc(scope, params, sizeof(ksv_value))};
    for (const ksv_axis *axis = sweep->axes + params; axis-- > sweep->axes; index /= axis->count)
        settings.values[axis->param] = axis->values[index % axis->count];
    return settings;
}

static void require_mapping(ksv_scope *scope, const ksv_node *node, const char *what) {
    if (node->kind != KSV_MAPPING)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s: %s must hold keys with values, each written as 'key: value'", node->place,
                 what);
}

ksv_settings ksv_settings_read(ksv_scope *scope, const ksv_component *component,
                               const ksv_node *mapping) {
    require_mapping(scope, mapping, component->name);
    ksv_sweep sweep = read_sweep(scope, component, mapping);
    for (size_t i = 0; i < ksv_param_count(component); i++)
        if (sweep.axes[i].count > 1) {
            const char *name = component->params[sweep.axes[i].param]->name;
            scalar(scope, ksv_node_find(mapping, name), name);
        }
    return ksv_sweep_at(scope, &sweep, 0);
}

/* A bare name stands for a mapping with only that name. */
static ksv_node as_entry(ksv_scope *scope, const ksv_node *node, const char *what) {
    ksv_node entry = *node;
    if (node->text) {
        entry = (ksv_node){.kind = KSV_MAPPING, .place = node->place};
        ksv_node_put(scope, &entry, "name", *node);
    }
    require_mapping(scope, &entry, what);
    if (!ksv_node_find(&entry, "name"))
        ksv_fail(scope, KSV_BAD_INPUT, "%s: %s needs a 'name'%s; `kernsieve list` shows them",
                 node->place, what,
                 entry.count ? ksv_format(scope, " (its first key is '%.80s')", entry.items[0].key)
                             : "");
    return entry;
}

/* The part of the key after "section.", or NULL. */
static const char *key_in(const ksv_node *override, const char *section) {
    size_t length = strlen(section);
    return strncmp(override->key, section, length) == 0 && override->key[length] == '.'
               ? override->key + length + 1
               : NULL;
}

/* Overrides that name no section replace a whole entry of the study. */
static void override_study(ksv_scope *scope, ksv_node *root, const ksv_node *overrides) {
    for (const ksv_node *o = overrides->items; o != ksv_node_end(overrides); o++) {
        ksv_scope_place(scope, o->place);
        if (!key_in(o, "problem") && !key_in(o, "learners") && !key_in(o, "record")) {
            if (!ksv_is_listed(study_keys, o->key))
                ksv_fail(scope, KSV_BAD_INPUT,
                         "unknown key; use title, seed, trials, problem.KEY, learners.KEY or "
                         "record.KEY");
            ksv_node_put(scope, root, o->key, *o);
        }
    }
    ksv_scope_place(scope, NULL);
}

static ksv_sweep read_problem(ksv_scope *scope, const ksv_node *node, const ksv_node *overrides) {
    ksv_node entry = as_entry(scope, node, "the problem");
    for (const ksv_node *o = overrides->items; o != ksv_node_end(overrides); o++) {
        const char *key = key_in(o, "problem");
        ksv_node value = *o;
        /* A file on the command line is where the shell would find it. */
        if (key && (ksv_equal(key, "file") || ksv_equal(key, "test_file")) && o->text &&
            ksv_exists(o->text))
            value.text = ksv_absolute(scope, o->text);
        if (key)
            ksv_node_put(scope, &entry, key, value);
    }
    const char *name = scalar(scope, ksv_node_find(&entry, "name"), "the problem's name");
    return read_sweep(scope, &ksv_problem_type_named(scope, name)->about, &entry);
}

static void add_learner(ksv_scope *scope, ksv_study_file *file, const ksv_node *name,
                        ksv_node entry, const ksv_node *overrides) {
    const ksv_component *learner =
        &ksv_learner_type_named(scope, scalar(scope, name, "name"))->about;
    for (const ksv_node *o = overrides->items; o != ksv_node_end(overrides); o++) {
        const char *key = key_in(o, "learners");
        if (key && learner->params[ksv_param_index(learner, key)])
            ksv_node_put(scope, &entry, key, *o);
    }
    file->learners = ksv_grow(scope, file->learners, file->learner_count + 1, sizeof(ksv_sweep));
    file->learners[file->learner_count++] = read_sweep(scope, learner, &entry);
}

static void require_overrides_used(ksv_scope *scope, const ksv_study_file *file,
                                   const ksv_node *overrides) {
    ksv_names names = ksv_names_new(scope);
    for (size_t i = 0; i < file->learner_count; i++)
        for (const ksv_param *const *param = file->learners[i].component->params; *param; param++)
            ksv_names_add_new(&names, (*param)->name);
    for (const ksv_node *o = overrides->items; o != ksv_node_end(overrides); o++) {
        ksv_scope_place(scope, o->place);
        if (key_in(o, "learners"))
            ksv_name_require(scope, names.items, key_in(o, "learners"),
                             "key of this study's learners");
    }
    ksv_scope_place(scope, NULL);
}

static void read_learners(ksv_scope *scope, ksv_study_file *file, const ksv_node *node,
                          const ksv_node *overrides) {
    ksv_node entries = ksv_node_as_list(scope, node);
    size_t settings = 0;
    for (size_t i = 0; i < entries.count; i++) {
        ksv_node entry = as_entry(scope, &entries.items[i], "a learner");
        ksv_node names = ksv_node_as_list(scope, ksv_node_find(&entry, "name"));
        for (size_t j = 0; j < names.count; j++) {
            add_learner(scope, file, &names.items[j], entry, overrides);
            settings += file->learners[file->learner_count - 1].size;
            if (settings * file->problem.size > KSV_MOST_CONFIGS)
                ksv_fail(scope, KSV_BAD_INPUT,
                         "%s: the study exceeds the limit of %zu configurations", entry.place,
                         KSV_MOST_CONFIGS);
        }
    }
    if (settings == 0)
        ksv_fail(scope, KSV_BAD_INPUT, "%s: learners is empty", node->place);
    if (settings * file->problem.size * file->trials > KSV_MOST_RUNS)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%zu configurations in %zu trials exceed the limit of %zu runs",
                 settings * file->problem.size, file->trials, KSV_MOST_RUNS);
    require_overrides_used(scope, file, overrides);
}

ksv_study_file ksv_study_file_read(ksv_scope *scope, ksv_node root, const ksv_node *overrides) {
    static const ksv_param trials = {
        .name = "trials", .type = KSV_INTEGER, .min = 1, .max = KSV_MOST_RUNS};
    require_mapping(scope, &root, "a study");
    override_study(scope, &root, overrides);

    ksv_study_file file = {.title = "", .trials = 1};
    ksv_node record = {.kind = KSV_MAPPING, .place = root.place};
    for (size_t i = 0; i < root.count; i++) {
        const ksv_node *node = &root.items[i];
        ksv_scope_place(scope, node->place);
        ksv_name_require(scope, study_keys, node->key, "key");
        bool is_null = node->kind == KSV_SCALAR && !node->text;
        if (ksv_equal(node->key, "title") && !is_null)
            file.title = scalar(scope, node, "title");
        else if (ksv_equal(node->key, "seed"))
            file.seed = ksv_seed_parse(scope, scalar(scope, node, "seed"));
        else if (ksv_equal(node->key, "trials"))
            file.trials = (size_t)read_value(scope, &trials, node).number;
        else if (ksv_equal(node->key, "record") && !is_null)
            record = *node;
    }
    ksv_scope_place(scope, NULL);
    const ksv_node *problem = ksv_node_find(&root, "problem"),
                   *learners = ksv_node_find(&root, "learners");
    if (!problem || !learners)
        ksv_fail(scope, KSV_BAD_INPUT, "%s: the study has no '%s'", root.place,
                 problem ? "learners" : "problem");
    require_mapping(scope, &record, "record");
    for (const ksv_node *o = overrides->items; o != ksv_node_end(overrides); o++)
        if (key_in(o, "record"))
            ksv_node_put(scope, &record, key_in(o, "record"), *o);
    file.record = ksv_settings_read(scope, &ksv_record_keys, &record);
    file.problem = read_problem(scope, problem, overrides);
    read_learners(scope, &file, learners, overrides);
    return file;
}

static void print_axis(ksv_buffer *out, const ksv_param *param, const ksv_value *values,
                       size_t count) {
    bool is_list = param->type == KSV_LIST && values->is_set;
    size_t items = is_list ? ksv_name_count(values->items) : count;
    ksv_buffer_print(out, "%s: %s", param->name, is_list || count > 1 ? "[" : "");
    for (size_t i = 0; i < items; i++)
        ksv_buffer_print(out, "%s%s", i ? ", " : "",
                         ksv_yaml_scalar(out->scope, is_list ? values->items[i] : values[i].text));
    ksv_buffer_print(out, "%s", is_list || count > 1 ? "]" : "");
}

static void print_sweep(ksv_buffer *out, const char *lead, const ksv_sweep *sweep) {
    ksv_buffer_print(out, "%s{name: %s", lead, sweep->component->name);
    for (const ksv_axis *axis = sweep->axes; axis < sweep->axes + ksv_param_count(sweep->component);
         axis++) {
        ksv_buffer_print(out, ", ");
        print_axis(out, sweep->component->params[axis->param], axis->values, axis->count);
    }
    ksv_buffer_print(out, "}\n");
}

static const char *settings_text(ksv_scope *scope, const ksv_settings *settings) {
    ksv_buffer out = ksv_buffer_new(scope);
    for (size_t i = 0; settings->component->params[i]; i++) {
        ksv_buffer_print(&out, i ? ", " : "{");
        print_axis(&out, settings->component->params[i], &settings->values[i], 1);
    }
    ksv_buffer_print(&out, "}");
    return out.data;
}

const char *ksv_study_file_text(ksv_scope *scope, const ksv_study_file *file) {
    ksv_buffer out = ksv_buffer_new(scope);
    ksv_buffer_print(&out, "title: %s\nseed: %" PRIu64 "\ntrials: %zu\n",
                     ksv_yaml_scalar(scope, file->title), file->seed, file->trials);
    print_sweep(&out, "problem: ", &file->problem);
    ksv_buffer_print(&out, "learners:\n");
    for (size_t i = 0; i < file->learner_count; i++)
        print_sweep(&out, "  - ", &file->learners[i]);
    ksv_buffer_print(&out, "record: %s\n", settings_text(scope, &file->record));
    return out.data;
}
