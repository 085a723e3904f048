#include "cli/options.h"
#include "cluster/queue.h"
#include "store/folder.h"

#include <stdio.h>

typedef struct {
    size_t runs, stored, outcomes[KSV_INFEASIBLE + 1], parts, damaged;
    bool has_damaged_results;
    const char *state, *jobs, *trouble;
} report;

static void print_json(const report *self) {
    printf("{\"state\": \"%s\", \"runs\": %zu, \"stored\": %zu", self->state, self->runs,
           self->stored);
    for (size_t i = 0; ksv_outcome_names[i]; i++)
        printf(", \"%s\": %zu", ksv_outcome_names[i], self->outcomes[i]);
    printf(", \"parts\": %zu, \"damaged_parts\": %zu, \"damaged_results\": %s, \"jobs\": %s",
           self->parts, self->damaged, self->has_damaged_results ? "true" : "false",
           self->jobs ? "[" : "null");
    char id[200], state[40];
    int used = 0;
    for (const char *line = self->jobs;
         line && sscanf(line, " %199[]0-9_[,%-] %39[A-Z_]%n", id, state, &used) == 2; line += used)
        printf("%s{\"id\": \"%s\", \"state\": \"%s\"}", line == self->jobs ? "" : ", ", id, state);
    printf("%s}\n", self->jobs ? "]" : "");
}

static void print_text(const report *self) {
    printf("%s: %zu of %zu runs are stored (%.0f%%)", self->state, self->stored, self->runs,
           floor(100 * (double)self->stored / (double)self->runs));
    for (size_t i = KSV_FINISHED; ksv_outcome_names[i]; i++)
        if (self->outcomes[i])
            printf(", %zu %s", self->outcomes[i], ksv_outcome_names[i]);
    printf("\n");
    if (!self->jobs)
        printf("The jobs are unknown: %s.\n", self->trouble);
    else if (*self->jobs)
        printf("Jobs:\n%s", self->jobs);
    else if (ksv_equal(self->state, "stopped"))
        printf("No job is at work; `kernsieve run` or `kernsieve submit` resumes.\n");
    else if (ksv_equal(self->state, "unmerged"))
        printf("`kernsieve merge` writes " KSV_RESULTS_NAME ".\n");
}

static void status(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *folder = arguments->operands[0];
    ksv_catalog plan = ksv_folder_catalog(scope, folder);
    const ksv_inventory *inventory =
        ksv_inventory_take(scope, folder, &plan, (ksv_survey){.depth = KSV_WHOLE_RESULTS});
    if (inventory->damage)
        ksv_say("kernsieve: %s; its unreadable runs count as missing", inventory->damage);
    report self = {.runs = ksv_run_count(&plan),
                   .stored = inventory->stored,
                   .parts = inventory->store_count - 1,
                   .damaged = inventory->damaged_parts,
                   .has_damaged_results = inventory->damage != NULL};
    for (size_t run = 0; run < self.runs; run++)
        self.outcomes[inventory->outcomes[run]]++;
    bool is_merged = ksv_is_merged(inventory);
    self.jobs = is_merged ? "" : ksv_queued_jobs(scope, folder, &self.trouble);
    if (is_merged)
        self.state = "complete";
    else if (ksv_folder_is_active(scope, folder) || (self.jobs && *self.jobs))
        self.state = "running";
    else
        self.state = self.stored == self.runs ? "unmerged" : "stopped";
    (ksv_option_text(arguments, "json") ? print_json : print_text)(&self);
}

const ksv_command ksv_status_command = {
    .name = "status",
    .operands = "DIR",
    .summary = "Count a study's stored runs, and show its jobs",
    .least_operands = 1,
    .most_operands = 1,
    .options = KSV_OPTIONS({.name = "json", .help = "print one JSON object"}),
    .run = status};
