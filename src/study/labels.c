#include "study/labels.h"

#include "base/tuned.h"
#include "system/yaml.h"

enum { BY_VALUE = 1, BY_LIMIT = 2 };

/* Marks each parameter in which two settings differ, other than through the rest. */
static void mark_differences(unsigned *marks, const ksv_settings *a, const ksv_settings *b) {
    for (size_t i = 0; a->component->params[i]; i++) {
        const ksv_value *x = &a->values[i], *y = &b->values[i];
        if (x->is_derived != y->is_derived || (!x->is_derived && !ksv_equal(x->text, y->text)))
            marks[i] |= BY_VALUE;
        if (x->most_terms != y->most_terms)
            marks[i] |= BY_LIMIT;
    }
}

static void print_settings(ksv_buffer *label, const char *prefix, const ksv_settings *settings,
                           const unsigned *marks) {
    double limit = 0;
    for (size_t i = 0; settings->component->params[i]; i++) {
        const ksv_value *value = &settings->values[i];
        limit = marks[i] & BY_LIMIT ? fmax(limit, value->most_terms) : limit;
        if (marks[i] & BY_VALUE)
            ksv_buffer_print(label, " %s%s=%s", prefix, settings->component->params[i]->name,
                             ksv_yaml_scalar(label->scope, value->text));
    }
    if (limit > 0)
        ksv_buffer_print(label, " %s=%.0f", ksv_max_size_param.name, limit);
}

/* A learner's or a problem's settings, and then the parameters that tell it from its like: those
 * with its label or, if it has none, the other unlabelled ones of its name. */
typedef struct {
    const ksv_settings *settings;
    const char *label;
    unsigned *marks;
} member;

static void tell_apart(ksv_scope *scope, member *members, size_t count) {
    for (member *first = members; first < members + count; first++) {
        if (first->marks)
            continue;
        unsigned *differs =
            ksv_alloc(scope, ksv_param_count(first->settings->component), sizeof *differs);
        for (member *other = first;
             other < members + count && (!first->label || other->label == first->label); other++)
            if (other->label == first->label &&
                other->settings->component == first->settings->component)
                mark_differences(other->marks = differs, other->settings, first->settings);
    }
}

const char **ksv_labels(ksv_scope *scope, const ksv_config *configs, size_t problem_count,
                        size_t learner_count, bool names_problems) {
    size_t count = problem_count * learner_count;
    member *problems = ksv_alloc(scope, problem_count, sizeof *problems),
           *learners = ksv_alloc(scope, learner_count, sizeof *learners);
    for (size_t i = 0; i < problem_count; i++) {
        const ksv_problem *problem = configs[i * learner_count].problem;
        problems[i] = (member){.settings = &problem->settings, .label = problem->label};
    }
    for (size_t i = 0; i < learner_count; i++)
        learners[i] = (member){.settings = &configs[i].learner, .label = configs[i].label};
    tell_apart(scope, problems, problem_count);
    tell_apart(scope, learners, learner_count);
    const char **labels = ksv_alloc(scope, count, sizeof *labels);
    for (size_t i = 0; i < count; i++) {
        const ksv_config *config = &configs[i];
        ksv_buffer label = ksv_buffer_new(scope);
        ksv_buffer_print(&label, "%s", ksv_learner_label(config));
        print_settings(&label, "", &config->learner, learners[i % learner_count].marks);
        if (names_problems)
            ksv_buffer_print(&label, " problem=%s", ksv_problem_label(config));
        print_settings(&label, "problem.", &config->problem->settings,
                       problems[i / learner_count].marks);
        labels[i] = label.data;
    }
    return labels;
}
