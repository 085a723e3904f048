#include "study/study_file.h"

#include "learners/learner.h"
#include "plugins/plugins.h"
#include "problems/problem.h"
#include "system/files.h"

#include <inttypes.h>

static const char *const study_keys[] = {"title",    "seed",     "trials", "problem",
                                         "problems", "learners", "record", "plugins",
                                         "presets",  "preset",   NULL};

/* A bare name stands for a mapping with only that name. */
static ksv_node as_entry(ksv_scope *scope, const ksv_node *node, const char *what) {
    ksv_node entry = *node;
    if (node->text) {
        entry = (ksv_node){.kind = KSV_MAPPING, .place = node->place};
        ksv_node_put(scope, &entry, "name", *node);
    }
    ksv_require_mapping(scope, &entry, what);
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

static const char *problem_key(const ksv_node *override) {
    return key_in(override, "problem") ? key_in(override, "problem") : key_in(override, "problems");
}

static const char *learner_key(const ksv_node *override) {
    return key_in(override, "learners");
}

/* Overrides that name no section replace a whole entry of the study. */
static void override_study(ksv_scope *scope, ksv_node *root, const ksv_node *overrides) {
    for (const ksv_node *o = overrides->items; o != ksv_node_end(overrides); o++) {
        ksv_scope_place(scope, o->place);
        if (!problem_key(o) && !learner_key(o) && !key_in(o, "record")) {
            if (!ksv_is_listed(study_keys, o->key))
                ksv_fail(
                    scope, KSV_BAD_INPUT,
                    "unknown key; use title, seed, trials, preset, problem.KEY, learners.KEY or "
                    "record.KEY");
            ksv_node_put(scope, root, o->key, *o);
        }
    }
    ksv_scope_place(scope, NULL);
}

/* The overrides that the study's `preset` names, and then the given ones. */
static ksv_node with_preset(ksv_scope *scope, const ksv_node *root, const ksv_node *overrides) {
    const ksv_node *given = ksv_node_find(overrides, "preset"),
                   *name = given ? given : ksv_node_find(root, "preset"),
                   *presets = ksv_node_find(root, "presets");
    if (presets)
        ksv_require_mapping(scope, presets, "presets");
    if (!name)
        return *overrides;
    const char *text = ksv_scalar_of(scope, name, "preset");
    if (!presets)
        ksv_fail(scope, KSV_BAD_INPUT, "the study has no presets");
    ksv_names names = ksv_names_new(scope);
    for (size_t i = 0; i < presets->count; i++)
        ksv_names_add(&names, presets->items[i].key);
    const ksv_node *preset = &presets->items[ksv_name_require(scope, names.items, text, "preset")];
    ksv_scope_place(scope, NULL);
    ksv_require_mapping(scope, preset, "a preset");
    ksv_node all = {.kind = KSV_MAPPING, .place = overrides->place};
    for (const ksv_node *const *each = (const ksv_node *[]){preset, overrides, NULL}; *each; each++)
        for (const ksv_node *o = (*each)->items; o != ksv_node_end(*each); o++)
            ksv_node_put(scope, &all, o->key, *o);
    return all;
}

/* The problems, or the learners. */
typedef struct {
    const char *key, *what;
    const char *const *own_keys;
    const char *(*key_of)(const ksv_node *override);
    const ksv_component *(*named)(ksv_scope *scope, const char *name);
} section;

static const ksv_component *problem_named(ksv_scope *scope, const char *name) {
    return &ksv_problem_type_named(scope, name)->about;
}

static const ksv_component *learner_named(ksv_scope *scope, const char *name) {
    return &ksv_learner_type_named(scope, name)->about;
}

static const section of_problems = {.key = "problems",
                                    .what = "a problem",
                                    .own_keys = (const char *const[]){"name", "label", NULL},
                                    .key_of = problem_key,
                                    .named = problem_named};
static const section of_learners = {
    .key = "learners",
    .what = "a learner",
    .own_keys = (const char *const[]){"name", "label", "tune", "max_size", NULL},
    .key_of = learner_key,
    .named = learner_named};

static bool has_limit(const ksv_node *entry) {
    return entry->kind == KSV_MAPPING && ksv_node_find(entry, "max_size");
}

/* An override acts on every entry that has its key. If none has a max_size, all may take one. */
static ksv_sweep read_entry(ksv_scope *scope, const section *kind, const ksv_node *name,
                            ksv_node entry, const ksv_node *overrides, bool takes_limit) {
    const ksv_component *component = kind->named(scope, ksv_scalar_of(scope, name, "name"));
    for (const ksv_node *o = overrides->items; o != ksv_node_end(overrides); o++) {
        const char *key = kind->key_of(o);
        const ksv_param *param = key ? ksv_param_named(component, key) : NULL;
        ksv_node value = *o;
        /* A file on the command line is where the shell would find it. */
        if (param && param->type == KSV_FILE && o->text && ksv_exists(o->text))
            value.text = ksv_absolute(scope, o->text);
        if (param || (key && ksv_is_listed(kind->own_keys, key) &&
                      (takes_limit || !ksv_equal(key, "max_size"))))
            ksv_node_put(scope, &entry, key, value);
    }
    return ksv_sweep_read(scope, component, &entry, kind->own_keys);
}

static bool is_key_of_any(const char *key) {
    bool is_known = false;
    for (const ksv_problem_type *const *type = ksv_problem_types; *type; type++)
        is_known |= ksv_param_named(&(*type)->about, key) != NULL;
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++)
        is_known |= ksv_param_named(&(*type)->about, key) != NULL;
    return is_known;
}

/* A preset's key need only be spelt right, since the `given` overrides may replace the entries. */
static void require_overrides_used(ksv_scope *scope, const section *kind, const ksv_sweeps *sweeps,
                                   const ksv_node *overrides, const ksv_node *given) {
    ksv_names names = ksv_names_new(scope);
    for (size_t i = 0; i < sweeps->count; i++)
        for (const ksv_param *const *param = sweeps->items[i].component->params; *param; param++)
            ksv_names_add_new(&names, (*param)->name);
    for (const char *const *key = kind->own_keys + (kind == &of_learners); *key; key++)
        ksv_names_add(&names, *key);
    for (const ksv_node *o = overrides->items; o != ksv_node_end(overrides); o++) {
        ksv_scope_place(scope, o->place);
        if (kind->key_of(o) && (ksv_node_find(given, o->key) || !is_key_of_any(kind->key_of(o))))
            ksv_name_require(scope, names.items, kind->key_of(o),
                             ksv_format(scope, "key of this study's %s", kind->key));
    }
    ksv_scope_place(scope, NULL);
}

static void refuse_equal_labels(ksv_scope *scope, const section *kind, const ksv_sweeps *sweeps) {
    ksv_names labels = ksv_names_new(scope);
    for (size_t i = 0; i < sweeps->count; i++)
        if (sweeps->items[i].label)
            ksv_names_add(&labels, sweeps->items[i].label);
    const char *repeated = ksv_repeated_name(scope, labels.items, labels.count);
    if (repeated)
        ksv_fail(scope, KSV_BAD_INPUT, "two %s have the label '%s'; change one", kind->key,
                 repeated);
}

/* Each setting makes `partners` configurations. */
static ksv_sweeps read_section(ksv_scope *scope, const section *kind, const ksv_node *node,
                               const ksv_node *overrides, const ksv_node *given, size_t partners) {
    ksv_sweeps sweeps = {0};
    ksv_node entries = ksv_node_as_list(scope, node);
    const ksv_node *renaming =
        kind == &of_problems ? ksv_node_find(overrides, "problem.name") : NULL;
    bool has_limits = false;
    for (size_t i = 0; i < entries.count; i++)
        has_limits |= has_limit(&entries.items[i]);
    for (size_t i = 0; i < entries.count; i++) {
        ksv_node entry = as_entry(scope, &entries.items[i], kind->what);
        ksv_node names =
            ksv_node_as_list(scope, renaming ? renaming : ksv_node_find(&entry, "name"));
        for (size_t j = 0; j < names.count; j++) {
            sweeps.items = ksv_grow(scope, sweeps.items, sweeps.count + 1, sizeof(ksv_sweep));
            sweeps.items[sweeps.count] = read_entry(scope, kind, &names.items[j], entry, overrides,
                                                    !has_limits || has_limit(&entries.items[i]));
            sweeps.size += sweeps.items[sweeps.count++].size;
            if (sweeps.size * partners > KSV_MOST_CONFIGS)
                ksv_fail(scope, KSV_BAD_INPUT,
                         "%s: the study exceeds the limit of %zu configurations", entry.place,
                         KSV_MOST_CONFIGS);
        }
    }
    if (sweeps.size == 0)
        ksv_fail(scope, KSV_BAD_INPUT, "%s: %s is empty", node->place, node->key);
    require_overrides_used(scope, kind, &sweeps, overrides, given);
    refuse_equal_labels(scope, kind, &sweeps);
    return sweeps;
}

/* Enough to test on every fold once. */
static size_t usual_trials(const ksv_sweeps *problems) {
    double trials = 1;
    for (const ksv_sweep *sweep = problems->items; sweep < problems->items + problems->count;
         sweep++)
        for (size_t i = 0; sweep->component->params[i] && !sweep->component->plugin; i++) {
            const ksv_axis *axis = &sweep->axes[i];
            for (size_t k = 0;
                 k < axis->count && ksv_equal(sweep->component->params[axis->param]->name, "folds");
                 k++)
                trials = fmax(trials, axis->values[k].number);
        }
    return (size_t)trials;
}

static const ksv_node *find_problems(ksv_scope *scope, const ksv_node *root,
                                     const ksv_node *overrides) {
    for (const ksv_node *const *from = (const ksv_node *[]){overrides, root, NULL}; *from; from++) {
        const ksv_node *one = ksv_node_find(*from, "problem"),
                       *several = ksv_node_find(*from, "problems");
        if (one && several)
            ksv_fail(scope, KSV_BAD_INPUT, "%s: give either problem or problems, and not both",
                     several->place);
        if (one || several)
            return one ? one : several;
    }
    return NULL;
}

static void load_plugins(ksv_scope *scope, const ksv_node *node, const char *folder) {
    ksv_node list = ksv_node_as_list(scope, node);
    for (const ksv_node *item = list.items; item != ksv_node_end(&list); item++) {
        const char *name = ksv_scalar_of(scope, item, "an item of plugins");
        const char *path = ksv_path(scope, folder, name);
        if (!ksv_exists(path))
            ksv_fail_system(scope, KSV_BAD_INPUT, "open the plug-in", path);
        ksv_scope_place(scope, NULL);
        ksv_plugin_load(scope, path);
    }
}

static const ksv_component **find_plugins(ksv_scope *scope, const ksv_study_file *file) {
    const ksv_sweeps *problems = &file->problems, *learners = &file->learners;
    const ksv_added_metrics *added = file->metrics.added;
    size_t sweeps = problems->count + learners->count, kernels = sweeps + added->count,
           count = kernels + ksv_name_count(ksv_kernel_names);
    const ksv_component **found = ksv_alloc(scope, count + 1, sizeof(ksv_component *));
    ksv_names checksums = ksv_names_new(scope);
    for (size_t i = 0; i < count; i++) {
        const ksv_component *own = i < problems->count ? problems->items[i].component
                                   : i < sweeps  ? learners->items[i - problems->count].component
                                   : i < kernels ? &added->types[i - sweeps]->about
                                                 : &ksv_kernel_types[i - kernels]->about;
        if (own->plugin && ksv_names_add_new(&checksums, own->checksum))
            found[checksums.count - 1] = own;
    }
    return found;
}

ksv_study_file ksv_study_file_read(ksv_scope *scope, ksv_node root, const char *folder,
                                   const ksv_node *given) {
    static const ksv_param trials = {
        .name = "trials", .type = KSV_INTEGER, .min = 1, .max = KSV_MOST_STUDY_RUNS};
    ksv_require_mapping(scope, &root, "a study");
    const ksv_node all = with_preset(scope, &root, given), *overrides = &all;
    override_study(scope, &root, overrides);

    ksv_study_file file = {.title = ""};
    ksv_node record = {.kind = KSV_MAPPING, .place = root.place};
    for (size_t i = 0; i < root.count; i++) {
        const ksv_node *node = &root.items[i];
        ksv_scope_place(scope, node->place);
        ksv_name_require(scope, study_keys, node->key, "key");
        bool is_null = node->kind == KSV_SCALAR && !node->text;
        if (ksv_equal(node->key, "title") && !is_null)
            file.title = ksv_scalar_of(scope, node, "title");
        else if (ksv_equal(node->key, "seed"))
            file.seed = ksv_seed_parse(scope, ksv_scalar_of(scope, node, "seed"));
        else if (ksv_equal(node->key, "trials"))
            file.trials = (size_t)ksv_value_of(scope, &trials, node).number;
        else if (ksv_equal(node->key, "record") && !is_null)
            record = *node;
        else if (ksv_equal(node->key, "plugins") && !is_null)
            load_plugins(scope, node, folder);
    }
    ksv_scope_place(scope, NULL);
    const ksv_node *problem = find_problems(scope, &root, overrides),
                   *learners = ksv_node_find(&root, "learners");
    if (!problem || !learners)
        ksv_fail(scope, KSV_BAD_INPUT, "%s: the study has no '%s'", root.place,
                 problem ? "learners" : "problem");
    ksv_require_mapping(scope, &record, "record");
    for (const ksv_node *o = overrides->items; o != ksv_node_end(overrides); o++)
        if (key_in(o, "record"))
            ksv_node_put(scope, &record, key_in(o, "record"), *o);
    file.record = ksv_settings_read(scope, &ksv_record_keys, &record);
    file.problems = read_section(scope, &of_problems, problem, overrides, given, 1);
    file.learners =
        read_section(scope, &of_learners, learners, overrides, given, file.problems.size);
    file.metrics = ksv_name_metrics(scope, &file.record);
    file.from_plugins = find_plugins(scope, &file);
    file.trials = file.trials ? file.trials : usual_trials(&file.problems);
    size_t configs = file.problems.size * file.learners.size;
    if (configs * file.trials > KSV_MOST_STUDY_RUNS)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%zu configurations in %zu trials exceed the limit of %zu runs", configs,
                 file.trials, KSV_MOST_STUDY_RUNS);
    return file;
}

const char *ksv_study_file_text(ksv_scope *scope, const ksv_study_file *file) {
    ksv_buffer out = ksv_buffer_new(scope);
    ksv_buffer_print(&out, "title: %s\nseed: %" PRIu64 "\ntrials: %zu\n",
                     ksv_yaml_scalar(scope, file->title), file->seed, file->trials);
    for (const ksv_component *const *each = file->from_plugins; *each; each++)
        ksv_buffer_print(&out, "%s%s%s", each == file->from_plugins ? "plugins: [" : "",
                         ksv_yaml_scalar(scope, (*each)->plugin), each[1] ? ", " : "]\n");
    bool has_several = file->problems.count > 1;
    ksv_buffer_print(&out, "%s", has_several ? "problems:\n" : "");
    for (size_t i = 0; i < file->problems.count; i++)
        ksv_sweep_print(&out, has_several ? "  - " : "problem: ", &file->problems.items[i]);
    ksv_buffer_print(&out, "learners:\n");
    for (size_t i = 0; i < file->learners.count; i++)
        ksv_sweep_print(&out, "  - ", &file->learners.items[i]);
    ksv_buffer_print(&out, "record: %s\n", ksv_settings_text(scope, &file->record));
    return out.data;
}
