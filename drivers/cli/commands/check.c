#include "cli/options.h"
#include "plugins/conformance.h"
#include "plugins/plugins.h"
#include "study/sweep.h"
#include "trial/metrics.h"

#include <stdio.h>

typedef struct {
    const ksv_conformance_test *test;
    const ksv_settings *learner;
    const ksv_problem *problem;
    const ksv_metric_type *metric;
    ksv_kernel_kind kernel; /* if none of those is set */
    const char *remark;
} attempt;

static void run_test(ksv_scope *scope, void *context) {
    attempt *self = context;
    self->remark = self->learner   ? self->test->of_learner(scope, self->learner)
                   : self->problem ? self->test->of_problem(scope, self->problem)
                   : self->metric  ? self->test->of_metric(scope, self->metric)
                                   : self->test->of_kernel(scope, self->kernel);
}

/* The later tests build on the first, so it stops at a failure. */
static bool conforms(ksv_scope *scope, const char *name, attempt self) {
    ksv_print_line("%s", name);
    for (self.test = ksv_conformance_tests; self.test->rule; self.test++) {
        if (self.learner   ? !self.test->of_learner
            : self.problem ? !self.test->of_problem
            : self.metric  ? !self.test->of_metric
                           : !self.test->of_kernel)
            continue;
        ksv_scope *brief = ksv_scope_child(scope);
        ksv_error error;
        bool has_passed = ksv_try(brief, run_test, &self, &error) == KSV_OK;
        const char *remark = has_passed ? self.remark : error.message;
        ksv_print_line("  %-6s  %s%s%s", has_passed ? "ok" : "FAILED", self.test->rule,
                       remark ? ": " : "", remark ? remark : "");
        (void)fflush(stdout); /* the next test may crash */
        ksv_scope_free(brief);
        if (!has_passed)
            return false;
    }
    return true;
}

/* With those of the overrides that it has. Adds its keys to `known`. */
static ksv_settings settings_of(ksv_scope *scope, const ksv_component *about,
                                const ksv_node *overrides, ksv_names *known) {
    ksv_node own = {.kind = KSV_MAPPING, .place = about->plugin};
    for (const ksv_param *const *param = about->params; *param; param++) {
        const ksv_node *given = ksv_node_find(overrides, (*param)->name);
        ksv_names_add_new(known, (*param)->name);
        if (given)
            ksv_node_put(scope, &own, given->key, *given);
        else if (*param == &ksv_max_steps_param) /* each test repeats them all */
            ksv_node_put(scope, &own, (*param)->name, (ksv_node){.text = "60", .place = own.place});
        else if (!(*param)->fallback)
            ksv_fail(scope, KSV_BAD_INPUT, "%s has no default for %s; give one with --set %s=VALUE",
                     about->name, (*param)->name, (*param)->name);
    }
    return ksv_settings_read(scope, about, &own);
}

static void check(ksv_scope *scope, const ksv_arguments *arguments) {
    const ksv_plugin_file *file = ksv_plugin_load(scope, arguments->operands[0]);
    ksv_node overrides = ksv_option_overrides(scope, arguments);
    ksv_names known = ksv_names_new(scope);
    size_t failures = 0;
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++) {
        if ((*type)->about.checksum != file->checksum)
            continue;
        ksv_settings settings = settings_of(scope, &(*type)->about, &overrides, &known);
        ksv_learner_check(scope, &settings, &ksv_conformance_shape);
        failures += !conforms(scope, (*type)->about.name, (attempt){.learner = &settings});
    }
    for (const ksv_problem_type *const *type = ksv_problem_types; *type; type++) {
        if ((*type)->about.checksum != file->checksum)
            continue;
        ksv_problem problem = {.settings = settings_of(scope, &(*type)->about, &overrides, &known)};
        (*type)->prepare(scope, &problem);
        failures += !conforms(scope, (*type)->about.name, (attempt){.problem = &problem});
    }
    for (ksv_kernel_kind kind = 0; ksv_kernel_types[kind]; kind++)
        if (ksv_kernel_types[kind]->about.checksum == file->checksum)
            failures += !conforms(scope, ksv_kernel_names[kind], (attempt){.kernel = kind});
    for (const ksv_metric_type *const *type = ksv_plugin_metrics; *type; type++)
        if ((*type)->about.checksum == file->checksum)
            failures += !conforms(scope, (*type)->about.name, (attempt){.metric = *type});
    for (size_t i = 0; i < overrides.count; i++)
        ksv_name_require(scope, known.items, overrides.items[i].key, "key");
    if (failures > 0)
        ksv_fail(scope, KSV_FAILED, "%s fails %zu test%s", file->name, failures,
                 failures > 1 ? "s" : "");
}

const ksv_command ksv_check_command = {
    .name = "check",
    .operands = "PLUGIN",
    .summary = "Run the conformance tests on all that a plug-in defines",
    .least_operands = 1,
    .most_operands = 1,
    .options = KSV_OPTIONS(
        {.name = "set", .value = "KEY=VALUE", .help = "a parameter, of each that has it"}),
    .run = check};
