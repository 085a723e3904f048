#include "estimator/setup.h"

#include "base/tuned.h"
#include "kernsieve/kernsieve.h"
#include "learners/learner.h"
#include "prepare/keys.h"
#include "prepare/levels.h"

static const char *const matrix_keys[] = {"scale",    "log",          "categorical", "missing",
                                          "outliers", "class_weight", "one_hot",     NULL};

static const ksv_param outputs = {
    .name = "outputs", .type = KSV_INTEGER, .min = 1, .max = KSV_MOST_OUTPUTS};

typedef struct {
    ksv_scope *scope;
    ksv_names keys, values; /* side by side */
} assignments;

static assignments split(ksv_scope *scope, const char *const *given) {
    assignments self = {
        .scope = scope, .keys = ksv_names_new(scope), .values = ksv_names_new(scope)};
    for (; *given; given++) {
        const char *value = strchr(*given, '=');
        if (!value)
            ksv_fail(scope, KSV_BAD_INPUT, "the setting '%.80s' must be key=value", *given);
        ksv_names_add(&self.keys, ksv_format(scope, "%.*s", (int)(value - *given), *given));
        ksv_names_add(&self.values, value + 1);
    }
    return self;
}

static ksv_names values_of(const assignments *self, const char *key) {
    ksv_names found = ksv_names_new(self->scope);
    for (size_t i = 0; i < self->keys.count; i++)
        if (ksv_equal(self->keys.items[i], key))
            ksv_names_add(&found, self->values.items[i]);
    return found;
}

/* NULL if the key is not given. */
static const char *last_value(const assignments *self, const char *key) {
    ksv_names found = values_of(self, key);
    return found.count ? found.items[found.count - 1] : NULL;
}

static void by_default(assignments *self, const char *key, const char *value) {
    if (last_value(self, key))
        return;
    ksv_names_add(&self->keys, key);
    ksv_names_add(&self->values, value);
}

const char *ksv_table_key_in(const ksv_component *learner, const char *key) {
    if (ksv_starts_with(key, "table."))
        return key + strlen("table.");
    return ksv_param_named(learner, key) ? NULL : key;
}

/* Those that are not the learner's. */
static assignments others_of(const assignments *all, const ksv_component *learner) {
    assignments others = split(all->scope, (const char *[]){NULL});
    for (size_t i = 0; i < all->keys.count; i++) {
        const char *key = ksv_table_key_in(learner, all->keys.items[i]);
        if (!key || ksv_starts_with(key, "tune.") || ksv_equal(key, "tune"))
            continue;
        ksv_names_add(&others.keys, key);
        ksv_names_add(&others.values, all->values.items[i]);
    }
    return others;
}

static ksv_value read_value(const assignments *self, const ksv_component *component, size_t index) {
    const ksv_param *param = component->params[index];
    ksv_names given = values_of(self, param->name);
    if (given.count == 0)
        return ksv_value_default(self->scope, component, index);
    ksv_names items = ksv_names_new(self->scope);
    for (size_t i = 0; i < given.count; i++)
        if (*given.items[i])
            ksv_names_add(&items, given.items[i]);
    if (param->type == KSV_LIST && given.count > 1 && items.count > 0)
        return ksv_value_list(self->scope, param, items.items);
    const char *text = given.items[given.count - 1];
    if (!*text && !ksv_allows_none(param))
        ksv_fail(self->scope, KSV_BAD_INPUT, "%s has no value", param->name);
    return ksv_value_parse(self->scope, param, *text ? text : "none");
}

/* "tune=true" takes every parameter that is not given, and "tune=NAME" one, each over its range.
 * "tune.NAME=VALUE" adds a candidate. */
static bool is_tuned(const assignments *self, const ksv_component *component,
                     const ksv_param *param, ksv_names *candidates) {
    ksv_names wishes = values_of(self, "tune");
    *candidates = values_of(self, ksv_format(self->scope, "tune.%s", param->name));
    bool is_named = candidates->count > 0 || ksv_is_listed(wishes.items, param->name),
         is_given = last_value(self, param->name) != NULL;
    if (is_named && is_given)
        ksv_fail(self->scope, KSV_BAD_INPUT, "%s is both given and tuned", param->name);
    return is_named ||
           (ksv_is_listed(wishes.items, "true") && !is_given && ksv_is_searched(component, param));
}

static ksv_settings read_settings(const assignments *self, const ksv_component *component) {
    size_t count = ksv_param_count(component);
    ksv_settings settings = {component, ksv_alloc(self->scope, count, sizeof(ksv_value))};
    ksv_names candidates;
    for (size_t i = 0; i < count; i++)
        settings.values[i] =
            is_tuned(self, component, component->params[i], &candidates)
                ? ksv_value_tuned(self->scope, component->params[i], candidates.items)
                : read_value(self, component, i);
    return settings;
}

static void refuse_unknown_keys(const assignments *self, const ksv_component *learner,
                                bool is_for_tables) {
    ksv_names known = ksv_names_new(self->scope);
    ksv_names_add(&known, "learner");
    ksv_names_add(&known, "seed");
    ksv_names_add(&known, "tune");
    ksv_names_add(&known, ksv_max_size_param.name);
    for (const ksv_param *const *param = learner->params; *param; param++)
        ksv_names_add(&known, (*param)->name);
    for (const ksv_param *const *param = ksv_table_params; *param; param++)
        if (is_for_tables ? (*param)->type != KSV_FILE : ksv_is_listed(matrix_keys, (*param)->name))
            ksv_names_add(&known, ksv_table_key_in(learner, (*param)->name)
                                      ? (*param)->name
                                      : ksv_format(self->scope, "table.%s", (*param)->name));
    ksv_names_add(&known, is_for_tables ? "labels" : outputs.name);
    for (size_t i = 0; i < self->keys.count; i++) {
        const char *key = self->keys.items[i], *value = self->values.items[i];
        if (ksv_starts_with(key, "tune."))
            ksv_param_require(self->scope, learner, key + strlen("tune."));
        else if (ksv_equal(key, "tune") &&
                 !ksv_is_listed((const char *[]){"true", "false", "", NULL}, value))
            ksv_param_require(self->scope, learner, value);
        else
            ksv_name_require(self->scope, known.items, key,
                             ksv_format(self->scope, "key for %s", learner->name));
    }
}

static const ksv_cell *read_labels(const assignments *self, const ksv_settings *table) {
    ksv_names given = values_of(self, "labels");
    if (given.count == 0)
        return NULL;
    if (ksv_equal(ksv_setting(table, "task")->text, "regression"))
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "labels name classes, so they need task=classification");
    ksv_cell *labels = ksv_alloc(self->scope, given.count + 1, sizeof *labels);
    for (size_t i = 0; i < given.count; i++)
        labels[i] = (ksv_cell){ksv_cell_of_text(given.items[i]).number,
                               ksv_copy(self->scope, given.items[i])};
    labels[given.count].number = NAN;
    if (given.count < 2 || ksv_distinct_levels(self->scope, labels, given.count) < given.count)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "labels must be a list of two or more that differ, such as [0,1]");
    return labels;
}

static void limit_size(const assignments *self, ksv_settings *learner) {
    const char *limit = last_value(self, ksv_max_size_param.name);
    if (limit && ksv_tuned_count(learner) == 0)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "max_size limits what tune may choose, and nothing is tuned");
    ksv_value most = ksv_value_parse(self->scope, &ksv_max_size_param, limit ? limit : "none");
    for (size_t i = 0; most.is_set && learner->component->params[i]; i++)
        if (learner->values[i].is_tuned)
            learner->values[i].most_terms = most.number;
}

static bool is_given_and_set(const assignments *self, const ksv_settings *learner,
                             const char *key) {
    return last_value(self, key) && ksv_has_ours(learner, key) && ksv_setting(learner, key)->is_set;
}

ksv_setup ksv_setup_read(ksv_scope *scope, const char *const *given, bool is_for_tables) {
    assignments self = split(scope, given);
    by_default(&self, "learner", "auto");
    const ksv_learner_type *type = ksv_learner_type_named(scope, last_value(&self, "learner"));
    refuse_unknown_keys(&self, &type->about, is_for_tables);
    if (ksv_is_listed(values_of(&self, "tune").items, "true"))
        ksv_require_ranges(scope, &type->about);
    assignments others = others_of(&self, &type->about);
    by_default(&others, "seed", "0");
    by_default(&others, "file", "-");
    by_default(&others, outputs.name, "1");
    if (!is_for_tables) {
        by_default(&others, "scale", "none");
        by_default(&others, "missing", "error");
    }
    ksv_setup setup = {
        .learner = read_settings(&self, &type->about),
        .table = read_settings(&others, ksv_table_keys()),
        .seed = {.study = ksv_seed_parse(scope, last_value(&others, "seed"))},
        .outputs =
            (size_t)ksv_value_parse(scope, &outputs, last_value(&others, outputs.name)).number,
        .has_step_size = last_value(&self, "step_size") != NULL,
        .has_train = last_value(&others, "train") != NULL};
    setup.has_tolerance = is_given_and_set(&self, &setup.learner, "epsilon");
    setup.has_step_limit = is_given_and_set(&self, &setup.learner, "max_steps");
    setup.has_class_weights = ksv_setting(&setup.table, "class_weight")->is_set;
    limit_size(&self, &setup.learner);
    setup.labels = read_labels(&others, &setup.table);
    return setup;
}

void ksv_setup_resolve(ksv_scope *scope, ksv_setup *self) {
    const ksv_learner_type *type = ksv_learner_type_of(&self->learner);
    if (type->forgets && type->forgets(&self->learner))
        ksv_setting_fill(scope, &self->table, "shuffle", "false");
    ksv_table_resolve(scope, &self->table, self->has_train ? "0.75" : "1.0");
}
