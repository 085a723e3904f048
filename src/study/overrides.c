#include "study/overrides.h"

#include "learners/learner.h"
#include "problems/problem.h"
#include "study/study_file.h"

static ksv_node read_assignment(ksv_scope *scope, const char *assignment) {
    const char *value = strchr(assignment, '=');
    if (!value)
        ksv_fail(scope, KSV_BAD_INPUT, "--set needs KEY=VALUE, not '%.80s'", assignment);
    const char *key = ksv_format(scope, "%.*s", (int)(value++ - assignment), assignment);
    const char *place = ksv_format(scope, "--set %.80s", key);
    ksv_node node = {.kind = KSV_SCALAR, .text = *value ? value : NULL};
    if (*value && strchr("[{\"'", *value))
        node = ksv_yaml_parse(scope, place, value, strlen(value));
    node.key = key;
    node.place = place;
    return node;
}

static const ksv_param *list_param(const ksv_component *component, const char *name) {
    const ksv_param *param = ksv_param_named(component, name);
    return param && param->type == KSV_LIST ? param : NULL;
}

/* NULL unless the key, with or without its section, names a list that is never swept. */
static const ksv_param *find_list(const char *key) {
    const char *name = strchr(key, '.') ? strchr(key, '.') + 1 : key;
    const ksv_param *param = list_param(&ksv_record_keys, name);
    for (const ksv_problem_type *const *type = ksv_problem_types; *type && !param; type++)
        param = list_param(&(*type)->about, name);
    for (const ksv_learner_type *const *type = ksv_learner_types; *type && !param; type++)
        param = list_param(&(*type)->about, name);
    return param;
}

static void add_items(ksv_scope *scope, ksv_node *list, const ksv_param *param,
                      const ksv_node *more) {
    if (more->kind == KSV_SCALAR &&
        (!more->text || (param->unset && ksv_equal(more->text, param->unset))))
        return;
    ksv_node items = ksv_node_as_list(scope, more);
    for (const ksv_node *item = items.items; item < items.items + items.count; item++) {
        bool is_new = true;
        for (size_t i = 0; i < list->count && item->text; i++)
            is_new &= !list->items[i].text || !ksv_equal(list->items[i].text, item->text);
        if (is_new)
            ksv_node_append(scope, list, *item);
    }
}

static ksv_node joined(ksv_scope *scope, const ksv_param *param, const ksv_node *earlier,
                       const ksv_node *later) {
    for (const ksv_node *const *each = (const ksv_node *[]){earlier, later, NULL}; *each; each++)
        if ((*each)->text && ksv_equal((*each)->text, "all") && ksv_equal(param->unset, "all"))
            return **each;
    ksv_node list = {.kind = KSV_SEQUENCE, .place = later->place};
    add_items(scope, &list, param, earlier);
    add_items(scope, &list, param, later);
    return list;
}

ksv_node ksv_overrides_read(ksv_scope *scope, const char *const *assignments,
                            void (*notice)(const char *format, ...)) {
    ksv_node all = {.kind = KSV_MAPPING, .place = "--set"};
    for (; *assignments; assignments++) {
        ksv_node value = read_assignment(scope, *assignments);
        if (ksv_equal(value.key, "plugins"))
            ksv_fail(scope, KSV_BAD_INPUT, "--set cannot load plug-ins; name each with --plugin");
        const ksv_node *earlier = ksv_node_find(&all, value.key);
        const ksv_param *list = find_list(value.key);
        if (earlier && !list && notice)
            notice("Note: --set %s is repeated, and the last wins: %s", value.key, *assignments);
        ksv_node_put(scope, &all, value.key,
                     earlier && list ? joined(scope, list, earlier, &value) : value);
    }
    return all;
}

bool ksv_is_list_key(const char *key) {
    return find_list(key) != NULL;
}
