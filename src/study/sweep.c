#include "study/sweep.h"

#include "base/tuned.h"
#include "learners/learner.h"

#include <ctype.h>

const char *ksv_scalar_of(ksv_scope *scope, const ksv_node *node, const char *name) {
    ksv_scope_place(scope, node->place);
    if (node->kind != KSV_SCALAR)
        ksv_fail(scope, KSV_BAD_INPUT, "%s takes a single value", name);
    if (!node->text)
        ksv_fail(scope, KSV_BAD_INPUT, "%s has no value", name);
    return node->text;
}

ksv_value ksv_value_of(ksv_scope *scope, const ksv_param *param, const ksv_node *node) {
    if (node->kind == KSV_SCALAR && !node->text && ksv_allows_none(param))
        return ksv_value_parse(scope, param, "none");
    if (param->type != KSV_LIST || node->kind != KSV_SEQUENCE)
        return ksv_value_parse(scope, param, ksv_scalar_of(scope, node, param->name));
    const char **items = ksv_alloc(scope, node->count + 1, sizeof *items);
    for (size_t i = 0; i < node->count; i++)
        items[i] = ksv_scalar_of(scope, &node->items[i], param->name);
    return node->count || !param->unset ? ksv_value_list(scope, param, items)
                                        : ksv_value_parse(scope, param, param->unset);
}

static ksv_axis read_axis(ksv_scope *scope, const ksv_param *param, size_t index,
                          const ksv_node *node) {
    bool is_swept = node->kind == KSV_SEQUENCE && param->type != KSV_LIST;
    ksv_axis axis = {.param = index, .count = is_swept ? node->count : 1};
    if (axis.count == 0)
        ksv_fail(scope, KSV_BAD_INPUT, "%s is an empty list", param->name);
    axis.values = ksv_alloc(scope, axis.count, sizeof(ksv_value));
    for (size_t i = 0; i < axis.count; i++)
        axis.values[i] = ksv_value_of(scope, param, is_swept ? &node->items[i] : node);
    return axis;
}

const char *const *ksv_candidates_of(ksv_scope *scope, const ksv_node *entry) {
    ksv_names candidates = ksv_names_new(scope);
    if (entry->text && ksv_equal(entry->text, "true"))
        return candidates.items;
    ksv_node list = ksv_node_as_list(scope, entry);
    for (size_t i = 0; i < list.count; i++)
        ksv_names_add(&candidates, ksv_scalar_of(scope, &list.items[i], entry->key));
    ksv_scope_place(scope, entry->place);
    if (list.count == 0)
        ksv_fail(scope, KSV_BAD_INPUT, "tune lists no value of %s", entry->key);
    return candidates.items;
}

/* Whichever way it is written, as a mapping from names to true or to candidates. */
static ksv_node tuning_of(ksv_scope *scope, const ksv_component *component, const ksv_node *entry) {
    static const ksv_param flag = {.name = "tune", .type = KSV_FLAG};
    const ksv_node *tune = ksv_node_find(entry, "tune");
    if (tune && tune->kind == KSV_MAPPING)
        return *tune;
    ksv_node all = {.kind = KSV_MAPPING},
             range = {.place = tune ? tune->place : NULL, .text = "true"};
    for (size_t i = 0; tune && i < tune->count; i++)
        ksv_node_put(scope, &all, ksv_scalar_of(scope, &tune->items[i], "an item of tune"), range);
    bool takes_all =
        tune && tune->kind == KSV_SCALAR && ksv_value_of(scope, &flag, tune).number > 0;
    if (takes_all)
        ksv_require_ranges(scope, component);
    for (const ksv_param *const *param = component->params; *param && takes_all; param++)
        if (ksv_is_searched(component, *param) && !ksv_node_find(entry, (*param)->name))
            ksv_node_put(scope, &all, (*param)->name, range);
    return all;
}

static ksv_axis single_axis(ksv_scope *scope, size_t param, ksv_value value) {
    ksv_axis axis = {.param = param, .count = 1, .values = ksv_alloc(scope, 1, sizeof value)};
    *axis.values = value;
    return axis;
}

static ksv_axis tuned_axis(ksv_scope *scope, const ksv_component *component, const ksv_node *entry,
                           const ksv_node *tuned) {
    ksv_scope_place(scope, tuned->place);
    size_t index = ksv_param_require(scope, component, tuned->key);
    if (ksv_node_find(entry, tuned->key))
        ksv_fail(scope, KSV_BAD_INPUT, "%s is both given and tuned", tuned->key);
    return single_axis(
        scope, index,
        ksv_value_tuned(scope, component->params[index], ksv_candidates_of(scope, tuned)));
}

static const char *label_of(ksv_scope *scope, const ksv_node *entry) {
    const size_t longest = 200;
    const ksv_node *node = ksv_node_find(entry, "label");
    if (!node)
        return NULL;
    const char *label = ksv_scalar_of(scope, node, "label");
    size_t length = strlen(label);
    bool is_plain = length > 0 && length <= longest && *label != ' ' && label[length - 1] != ' ';
    for (size_t i = 0; i < length; i++)
        is_plain &= !iscntrl((unsigned char)label[i]);
    if (!is_plain)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "a label is one line of 1 to %zu bytes, with no space at either end", longest);
    return label;
}

ksv_sweep ksv_sweep_read(ksv_scope *scope, const ksv_component *component, const ksv_node *mapping,
                         const char *const *own_keys) {
    size_t params = ksv_param_count(component), count = 0;
    ksv_sweep sweep = {.component = component,
                       .place = mapping->place,
                       .axes = ksv_alloc(scope, params, sizeof(ksv_axis)),
                       .size = 1};
    for (size_t i = 0; i < mapping->count; i++) {
        const ksv_node *node = &mapping->items[i];
        ksv_scope_place(scope, node->place);
        ksv_axis axis = {.count = 1};
        if (!ksv_is_listed(own_keys, node->key)) {
            size_t index = ksv_param_require(scope, component, node->key);
            axis = sweep.axes[count++] = read_axis(scope, component->params[index], index, node);
        } else if (ksv_equal(node->key, ksv_max_size_param.name)) {
            axis = sweep.limits = read_axis(scope, &ksv_max_size_param, 0, node);
        }
        sweep.size *= axis.count;
        if (sweep.size > KSV_MOST_CONFIGS)
            ksv_fail(scope, KSV_BAD_INPUT, "the sweep exceeds the limit of %zu configurations",
                     KSV_MOST_CONFIGS);
    }
    sweep.label = label_of(scope, mapping);
    ksv_node tuning = tuning_of(scope, component, mapping);
    const ksv_node *limit = ksv_node_find(mapping, ksv_max_size_param.name);
    ksv_scope_place(scope, NULL);
    if (limit && tuning.count == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s: max_size limits what tune may choose, and nothing is tuned", limit->place);
    for (size_t i = 0; i < tuning.count; i++)
        sweep.axes[count++] = tuned_axis(scope, component, mapping, &tuning.items[i]);
    ksv_scope_place(scope, mapping->place);
    for (size_t i = 0; i < params; i++) {
        const char *name = component->params[i]->name;
        if (!ksv_node_find(mapping, name) && !ksv_node_find(&tuning, name))
            sweep.axes[count++] = single_axis(scope, i, ksv_value_default(scope, component, i));
    }
    ksv_scope_place(scope, NULL);
    return sweep;
}

ksv_settings ksv_sweep_at(ksv_scope *scope, const ksv_sweep *sweep, size_t index) {
    size_t params = ksv_param_count(sweep->component);
    ksv_settings settings = {sweep->component, ksv_alloc(scope, params, sizeof(ksv_value))};
    size_t limits = ksv_max(1, sweep->limits.count), limit = index % limits;
    index /= limits;
    for (const ksv_axis *axis = sweep->axes + params; axis-- > sweep->axes; index /= axis->count) {
        ksv_value *value = &settings.values[axis->param];
        *value = axis->values[index % axis->count];
        if (value->is_tuned && sweep->limits.count > 0 && sweep->limits.values[limit].is_set)
            value->most_terms = sweep->limits.values[limit].number;
    }
    return settings;
}

void ksv_require_mapping(ksv_scope *scope, const ksv_node *node, const char *what) {
    if (node->kind != KSV_MAPPING)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s: %s must hold keys with values, each written as 'key: value'", node->place,
                 what);
}

ksv_settings ksv_settings_read(ksv_scope *scope, const ksv_component *component,
                               const ksv_node *mapping) {
    ksv_require_mapping(scope, mapping, component->name);
    ksv_sweep sweep = ksv_sweep_read(scope, component, mapping, (const char *[]){NULL});
    for (size_t i = 0; i < ksv_param_count(component); i++)
        if (sweep.axes[i].count > 1) {
            const char *name = component->params[sweep.axes[i].param]->name;
            ksv_scalar_of(scope, ksv_node_find(mapping, name), name);
        }
    return ksv_sweep_at(scope, &sweep, 0);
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

static void print_tuning(ksv_buffer *out, const ksv_sweep *sweep) {
    const char *lead = ", tune: {";
    for (size_t i = 0; sweep->component->params[i]; i++) {
        const ksv_axis *axis = &sweep->axes[i];
        if (!axis->values->is_tuned)
            continue;
        const char *const *items = axis->values->items;
        ksv_buffer_print(out, "%s%s: %s", lead, sweep->component->params[axis->param]->name,
                         *items ? "[" : "true");
        for (; *items; items++)
            ksv_buffer_print(out, "%s%s", ksv_yaml_scalar(out->scope, *items),
                             items[1] ? ", " : "]");
        lead = ", ";
    }
    ksv_buffer_print(out, "%s", ksv_equal(lead, ", ") ? "}" : "");
    if (sweep->limits.count == 0)
        return;
    ksv_buffer_print(out, ", ");
    print_axis(out, &ksv_max_size_param, sweep->limits.values, sweep->limits.count);
}

void ksv_sweep_print(ksv_buffer *out, const char *lead, const ksv_sweep *sweep) {
    ksv_buffer_print(out, "%s{name: %s", lead, sweep->component->name);
    if (sweep->label)
        ksv_buffer_print(out, ", label: %s", ksv_yaml_scalar(out->scope, sweep->label));
    for (size_t i = 0; sweep->component->params[i]; i++) {
        const ksv_axis *axis = &sweep->axes[i];
        if (axis->values->is_tuned)
            continue;
        ksv_buffer_print(out, ", ");
        print_axis(out, sweep->component->params[axis->param], axis->values, axis->count);
    }
    print_tuning(out, sweep);
    ksv_buffer_print(out, "}\n");
}

const char *ksv_settings_text(ksv_scope *scope, const ksv_settings *settings) {
    ksv_buffer out = ksv_buffer_new(scope);
    for (size_t i = 0; settings->component->params[i]; i++) {
        ksv_buffer_print(&out, i ? ", " : "{");
        print_axis(&out, settings->component->params[i], &settings->values[i], 1);
    }
    ksv_buffer_print(&out, "}");
    return out.data;
}
