#include "io/labels.h"

#include "io/yaml.h"

/* A bit for each parameter in which two settings differ, other than through the rest. */
static unsigned differences(const ksv_settings *a, const ksv_settings *b) {
    unsigned differing = 0;
    for (size_t i = 0; a->component->params[i]; i++)
        if (a->values[i].is_derived != b->values[i].is_derived ||
            (!a->values[i].is_derived && !ksv_equal(a->values[i].text, b->values[i].text)))
            differing |= KSV_BIT(i);
    return differing;
}

static void print_settings(ksv_buffer *label, const char *prefix, const ksv_settings *settings,
                           unsigned shown) {
    for (size_t i = 0; settings->component->params[i]; i++)
        if (shown & KSV_BIT(i))
            ksv_buffer_print(label, " %s%s=%s", prefix, settings->component->params[i]->name,
                             ksv_yaml_scalar(label->scope, settings->values[i].text));
}

const char **ksv_labels(ksv_scope *scope, const ksv_config *configs, size_t count) {
    const char **labels = ksv_alloc(scope, count, sizeof *labels);
    unsigned of_problem = 0;
    for (size_t i = 0; i < count; i++)
        of_problem |= differences(&configs[i].problem->settings, &configs[0].problem->settings);
    for (size_t first = 0; first < count; first++) {
        if (labels[first])
            continue;
        const ksv_component *learner = configs[first].learner.component;
        unsigned of_learner = 0;
        for (size_t i = first; i < count; i++)
            if (configs[i].learner.component == learner)
                of_learner |= differences(&configs[i].learner, &configs[first].learner);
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
