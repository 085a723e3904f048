#include "base/tuned.h"
#include "cli/options.h"
#include "cluster/site.h"
#include "learners/learner.h"
#include "problems/problem.h"
#include "study/study_file.h"
#include "tables/datasets.h"
#include "trial/metrics.h"

#include <stdio.h>

static void print_learners(const char *heading, bool of_stream) {
    printf("%s\n", heading);
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++)
        if (ksv_is_stream(*type) == of_stream)
            printf("  %-21s %s\n", (*type)->about.name, (*type)->about.summary);
}

static void print_overview(void) {
    print_learners("Stream learners (a step is one sample)", true);
    print_learners("\nBatch learners (they see all training rows)", false);
    printf("\nKernels, with r = |x - x'| / sigma\n");
    for (size_t i = 0; ksv_kernel_names[i]; i++)
        printf("  %-21s %s\n", ksv_kernel_names[i], ksv_kernel_types[i]->about.summary);
    printf("\nProblems\n");
    for (const ksv_problem_type *const *type = ksv_problem_types; *type; type++)
        printf("  %-21s %s\n", (*type)->about.name, (*type)->about.summary);
    printf("\nMetrics, for a study's `record`\n");
    for (size_t i = 0; i < KSV_METRICS; i++)
        printf("  %-21s %s\n", ksv_metric_at(NULL, i)->about.name,
               ksv_metric_at(NULL, i)->about.summary);
    printf("%s", *ksv_plugin_metrics ? "\nMetrics of plug-ins, for record.metrics\n" : "");
    for (const ksv_metric_type *const *type = ksv_plugin_metrics; *type; type++)
        printf("  %-21s %s\n", (*type)->about.name, (*type)->about.summary);
    printf("\nData sets, for `kernsieve fetch`\n");
    for (const ksv_public_set *set = ksv_public_sets; set->name; set++)
        printf("  %-21s %s: %s\n", set->name, set->file, set->about);
    printf("\n`kernsieve list NAME` shows the parameters of a learner, a kernel, a problem, "
           "`record` or `site`.\n");
}

static void print_component(ksv_scope *scope, const ksv_component *component, bool is_learner) {
    printf("%s: %s\n", component->name, component->summary);
    if (component->plugin)
        printf("Plug-in: %s, with SHA-256 %s\n", component->plugin, component->checksum);
    if (component->paper)
        printf("Paper: %s\n", component->paper);
    for (const ksv_param *const *param = component->params; param && *param; param++) {
        printf("\n  %s (%s%s)\n      %s\n      takes %s\n", (*param)->name,
               (*param)->fallback ? "default " : "required",
               (*param)->fallback ? (*param)->fallback : "", (*param)->help,
               ksv_param_range(scope, *param));
        if (is_learner && ksv_has_range(*param))
            printf("      tune searches %s%s\n", ksv_search_text(scope, *param),
                   (*param)->needs_naming ? ", if it names this parameter" : "");
    }
}

typedef struct {
    ksv_names names;
    ksv_component *components;
} index_of_names;

static void add(index_of_names *all, ksv_component component) {
    all->components =
        ksv_grow(all->names.scope, all->components, all->names.count + 1, sizeof component);
    all->components[all->names.count] = component;
    ksv_names_add(&all->names, component.name);
}

static void list(ksv_scope *scope, const ksv_arguments *arguments) {
    if (!arguments->operands[0]) {
        print_overview();
        return;
    }
    static const ksv_param *const with_degree[] = {&ksv_degree_param, &ksv_sigma_param, NULL};
    index_of_names all = {.names = ksv_names_new(scope)};
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++)
        add(&all, (*type)->about);
    size_t learners = all.names.count;
    for (const ksv_problem_type *const *type = ksv_problem_types; *type; type++)
        add(&all, (*type)->about);
    for (const ksv_kernel_type *const *type = ksv_kernel_types; *type; type++) {
        ksv_component about = (*type)->about;
        about.params = (*type)->takes_degree ? with_degree : with_degree + 1;
        if ((*type)->form == KSV_OF_DISTANCE)
            about.summary = ksv_format(scope, "%s, with r = |x - x'| / sigma", about.summary);
        add(&all, about);
    }
    for (const ksv_metric_type *const *type = ksv_plugin_metrics; *type; type++)
        add(&all, (*type)->about);
    add(&all, ksv_record_keys);
    add(&all, ksv_site_keys);
    size_t index = ksv_name_require(scope, all.names.items, arguments->operands[0], "name");
    print_component(scope, &all.components[index], index < learners);
    if (index < learners && !all.components[index].plugin)
        printf("\nNumerics version: %u\n", ksv_learner_types[index]->numerics_version);
}

const ksv_command ksv_list_command = {
    .name = "list",
    .operands = "[NAME]",
    .summary = "Show the learners, kernels, problems and metrics, or one's parameters",
    .least_operands = 0,
    .most_operands = 1,
    .options = NULL,
    .run = list};
