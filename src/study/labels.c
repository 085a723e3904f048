#include "study/labels.h"

#include "system/yaml.h"

static bool *no_marks(ksv_scope *scope, const ksv_settings *settings) {
    return ksv_alloc(scope, ksv_param_count(settings->component), sizeof(bool));
}

/* Marks each parameter in which two settings differ, other than through the rest. */
static void mark_differences(bool *differs, const ksv_settings *a, const ksv_settings *b) {
    for (size_t i = 0; a->component->params[i]; i++)
        differs[i] |=
            a->values[i].is_derived != b->values[i].is_derived ||
            (!a->values[i].is_derived && !ksv_equal(a->values[i].text, b->values[i].text));
}

static void print_settings(ksv_buffer *label, const char *prefix, const ksv_settings *settings,
                           const bool *is_shown) {
    for (size_t i = 0; settings->component->params[i]; i++)
        if (is_shown[i])
            ksv_buffer_print(label, " %s%s=%s", prefix, settings->component->params[i]->name,
                             ksv_yaml_scalar(label->scope, settings->values[i].text));
}

const char **ksv_labels(ksv_scope *scope, const ksv_config *configs, size_t count) {
    const char **labels = ksv_alloc(scope, count, sizeof *labels);
    bool *of_problem = no_marks(scope, &configs[0].problem->settings);
    for (size_t i = 0; i < count; i++)
        mark_differences(of_problem, &configs[i].problem->settings, &configs[0].problem->settings);
    for (size_t first = 0; first < count; first++) {
        if (labels[first])
            continue;
        const ksv_component *learner = configs[first].learner.component;
        bool *of_learner = no_marks(scope, &configs[first].learner);
        for (size_t i = first; i < count; i++)
            if (configs[i].learner.component == learner)
                mark_differences(of_learner, &configs[i].learner, &configs[first].learner);
        for (size_t i = first; i < count; i++)
            if (configs[i].learner.component == learner) {
                ksv_buffer label = ksv_buffer_new(scope);
                ksv_buffer_print(&label, "%s", learner->name);
                print_settings(&label, "", &configs[i].learner, of_learner);
                print_settings(&label, "problem.", &configs[i].problem->settings, of_problem);
                labels[i] = label.data;
            }
    }
    return labels;
}
