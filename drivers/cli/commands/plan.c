#include "base/memory.h"
#include "base/tuned.h"
#include "cli/options.h"
#include "store/stored_study.h"
#include "study/forecast.h"

#include <stdio.h>

/* "" if nothing is tuned. */
static const char *search_text(ksv_scope *scope, const ksv_settings *learner) {
    ksv_buffer text = ksv_buffer_new(scope);
    for (size_t i = 0; ksv_tuned_count(learner) > 0 && learner->component->params[i]; i++) {
        const ksv_param *param = learner->component->params[i];
        const ksv_value *value = &learner->values[i];
        if (value->is_tuned)
            ksv_buffer_print(&text, "  %s: %s\n", param->name,
                             *value->items             ? ksv_join(scope, value->items, ", ")
                             : param->type == KSV_FLAG ? ksv_param_range(scope, param)
                                                       : ksv_search_text(scope, param));
        else if (param->needs_naming && !value->is_set)
            ksv_buffer_print(&text, "  %s: not searched, unless tune names it\n", param->name);
    }
    return text.data;
}

/* Configurations of one learner that search alike are shown once. */
static void print_searches(ksv_scope *scope, const ksv_study *study) {
    ksv_names shown = ksv_names_new(scope);
    for (size_t i = 0; i < study->catalog.configs; i++) {
        const ksv_config *config = &study->configs[i];
        const char *search = search_text(scope, &config->learner),
                   *name = config->label ? config->label : config->learner.component->name;
        if (*search &&
            ksv_names_add_new(&shown, ksv_format(scope, "Tuning %s searches:\n%s", name, search)))
            printf("\n%s", shown.items[shown.count - 1]);
    }
}

static void plan(ksv_scope *scope, const ksv_arguments *arguments) {
    size_t team_size = ksv_max(1, ksv_option_count(scope, arguments, "ranks-per-trial"));
    ksv_node overrides = ksv_option_overrides(scope, arguments);
    const ksv_study *study = ksv_study_load(scope, arguments->operands[0], &overrides, NULL);
    const ksv_catalog *catalog = &study->catalog;
    double size = ksv_catalog_bytes(scope, catalog), seconds = 0, most = 0,
           bytes = ksv_merge_bytes(scope, catalog);
    const ksv_forecast *forecasts = ksv_forecast_study(scope, study);
    int width = ksv_label_width(catalog);
    printf("%-*s  %10s  %5s  %10s  %13s\n", width, "configuration", "steps", "ranks", "time a run",
           "memory a rank");
    for (size_t i = 0; i < catalog->configs; i++) {
        const ksv_config *config = &study->configs[i];
        size_t team = ksv_team_size_of(config, team_size);
        double each = ksv_forecast_seconds(&forecasts[i], team),
               peak = ksv_run_bytes(study, &forecasts[i].expected, team);
        most = fmax(most, ksv_run_bytes(study, &config->cost, team));
        printf("%-*s  %10zu  %5zu  %10s  %13s\n", width, catalog->labels[i],
               config->recording.planned, team, ksv_duration(each).text, ksv_size(peak).text);
        seconds += each * (double)(team * catalog->trials);
        bytes = fmax(bytes, peak);
    }
    print_searches(scope, study);
    printf("\nconfigurations: %zu\ntrials: %zu\nruns: %zu\nmemory per rank: %s\nresult size: "
           "%s\nestimated core time: %s\n",
           catalog->configs, catalog->trials, ksv_run_count(catalog), ksv_size(bytes).text,
           ksv_size(size).text, ksv_duration(seconds + size / KSV_SAVED_BYTES_A_SECOND).text);
    if (most > 1.2 * bytes)
        printf("If no tolerance ends a run early, a rank needs %s.\n", ksv_size(most).text);
    if (most > ksv_node_memory())
        ksv_say("kernsieve: warning: this machine has only %s of memory",
                ksv_size(ksv_node_memory()).text);
}

const ksv_command ksv_plan_command = {
    .name = "plan",
    .operands = "STUDY",
    .summary = "Check a study, and estimate its time, memory and result size",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        KSV_OPTIONS(KSV_STUDY_SET_OPTION,
                    {.name = "ranks-per-trial",
                     .value = "N",
                     .help = "estimate for batch learners sharded over N ranks (default 1)"}),
    .run = plan};
