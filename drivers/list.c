#include "command.h"
#include "io/datasets.h"
#include "io/study_file.h"
#include "learners/learner.h"
#include "problems/problem.h"
#include "site.h"

#include <stdio.h>

static void print_learners(const char *heading, bool of_stream) {
    printf("%s\n", heading);
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++)
        if (ksv_is_stream(*type) == of_stream)
            printf("  %-21s %s\n", (*type)->about.name, (*type)->about.summary);
}

static void print_overview(void) {
    print_learners("Stream learners (a step is one sample)", true);
    print_learners("\nPool learners (they see all training rows)", false);
    printf("\nKernels, with r = |x - x'| / sigma\n");
    for (size_t i = 0; ksv_kernel_names[i]; i++)
        printf("  %-21s %s\n", ksv_kernel_names[i], ksv_kernel_formulas[i]);
    printf("\nProblems\n");
    for (const ksv_problem_type *const *type = ksv_problem_types; *type; type++)
        printf("  %-21s %s\n", (*type)->about.name, (*type)->about.summary);
    printf("\nData sets, for `kernsieve fetch`\n");
    for (const ksv_dataset *set = ksv_datasets; set->name; set++)
        printf("  %-21s %s: %s\n", set->name, set->file, set->about);
    printf("\n`kernsieve list NAME` shows the parameters of one of these, of `record` or of "
           "`site`.\n");
}

static void print_component(ksv_scope *scope, const ksv_component *component) {
    printf("%s: %s\n", component->name, component->summary);
    if (component->paper)
        printf("Paper: %s\n", component->paper);
    for (const ksv_param *const *param = component->params; param && *param; param++)
        printf("\n  %s (%s%s)\n      %s\n      takes %s\n", (*param)->name,
               (*param)->fallback ? "default " : "required",
               (*param)->fallback ? (*param)->fallback : "", (*param)->help,
               ksv_param_range(scope, *param));
}

static void list(ksv_scope *scope, const ksv_arguments *arguments) {
    if (!arguments->operands[0]) {
        print_overview();
        return;
    }
    ksv_component all[64] = {ksv_record_keys, ksv_site_keys};
    const char *names[KSV_COUNT_OF(all)] = {NULL};
    static const ksv_param *const width[] = {&ksv_sigma_param, NULL};
    size_t count = 2;
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++)
        all[count++] = (*type)->about;
    for (const ksv_problem_type *const *type = ksv_problem_types; *type; type++)
        all[count++] = (*type)->about;
    for (size_t i = 0; ksv_kernel_names[i]; i++)
        all[count++] = (ksv_component){
            ksv_kernel_names[i],
            ksv_format(scope, "%s, with r = |x - x'| / sigma", ksv_kernel_formulas[i]), NULL,
            width};
    for (size_t i = 0; i < count; i++)
        names[i] = all[i].name;
    print_component(scope, &all[ksv_name_require(scope, names, arguments->operands[0], "name")]);
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++)
        if (ksv_equal((*type)->about.name, arguments->operands[0]))
            printf("\nNumerics version: %u\n", (*type)->numerics_version);
}

const ksv_command ksv_list_command = {
    "list", "[NAME]", "Show the learners, kernels and problems, or one's parameters", 0, 1,
    NULL,   list};
