#include "cluster/layout.h"

#include "cluster/job.h"
#include "cluster/site.h"
#include "system/messages.h"

#define SECONDS_A_TASK 300.0
#define USABLE_MEMORY 0.85 /* of a node's, since a peak may exceed its estimate */

static size_t missing_runs(const ksv_workload *self, size_t config, ksv_selection selection) {
    size_t trials = self->study->catalog.trials, missing = 0;
    for (size_t trial = 0; trial < trials; trial++)
        missing += self->outcomes[config * trials + trial] == KSV_LIVE;
    return ksv_selects(selection, &self->study->configs[config]) ? missing : 0;
}

/* The team of a run, if the job leaves it as large as it can be. */
static size_t team_of(const ksv_workload *self, const ksv_script *script, size_t config) {
    size_t asked = ksv_integer(&self->site, "ranks_per_trial");
    return ksv_team_size_of(&self->study->configs[config],
                            asked ? ksv_min(asked, script->ranks) : script->ranks);
}

static double bytes_of(const ksv_workload *self, const ksv_script *script, size_t config) {
    return ksv_run_bytes(self->study, &self->study->configs[config].cost,
                         team_of(self, script, config));
}

/* A node's memory at the worst: every run that needs more than a rank's share of `memory` is under
 * way at once, and the other ranks have the largest of the rest. */
static double node_bytes(const ksv_workload *self, const ksv_script *script,
                         ksv_selection selection, double memory, size_t *largest) {
    size_t places = script->ranks / script->nodes;
    double ranks = (double)places, given = ksv_site_bytes(self->scope, &self->site, "memory");
    double heavy = 0, most = 0, light = ksv_run_bytes(self->study, &(ksv_cost){0}, 1);
    for (size_t i = 0; i < self->study->catalog.configs; i++) {
        size_t runs = missing_runs(self, i, selection);
        double bytes = runs ? bytes_of(self, script, i) / USABLE_MEMORY : 0;
        if (bytes > memory / ranks)
            heavy += (double)(runs * team_of(self, script, i));
        else
            light = fmax(light, bytes);
        *largest = bytes > most ? i : *largest;
        most = fmax(most, bytes);
    }
    heavy = fmin(heavy, ranks);
    return given > 0 ? given * ranks : heavy * most + (ranks - heavy) * light;
}

/* Teams must divide the ranks. Without a given size, a count of at most 15 times a power of 2
 * leaves a choice. */
static bool suits_teams(const ksv_workload *self, const ksv_script *script) {
    size_t asked = ksv_integer(&self->site, "ranks_per_trial"),
           each = script->ranks / script->nodes;
    return asked ? script->ranks % asked == 0 : each >> __builtin_ctzl(each) < 16;
}

/* Takes ranks off each node until its memory holds their runs. Returns the configuration that needs
 * most, and leaves no ranks if one is too many. */
static size_t fit_in_memory(const ksv_workload *self, ksv_script *script, ksv_selection selection) {
    double memory = ksv_site_bytes(self->scope, &self->site, "memory_per_node");
    size_t largest = 0, most = script->ranks;
    while (memory > 0 && script->ranks > 0 &&
           (node_bytes(self, script, selection, memory, &largest) > memory ||
            (script->ranks < most && selection == KSV_SHARDED_RUNS && !suits_teams(self, script))))
        script->ranks -= script->nodes;
    return largest;
}

static void warn_of_time_limit(const ksv_workload *self, const ksv_script *script,
                               ksv_selection selection) {
    double limit = ksv_working_seconds(self->scope, &self->site), longest = 0, available = 0;
    size_t slowest = 0;
    for (size_t i = 0; i < self->study->catalog.configs; i++) {
        double each = ksv_forecast_seconds(&self->forecasts[i], team_of(self, script, i)) /
                      (double)script->threads,
               allowed = ksv_can_resume(ksv_learner_type_of(&self->study->configs[i].learner))
                             ? limit * (1 + ksv_number(&self->site, "max_requeues"))
                             : limit;
        if (missing_runs(self, i, selection) > 0 && each > allowed && each > longest) {
            slowest = i;
            longest = each;
            available = allowed;
        }
    }
    if (longest > 0)
        ksv_say("kernsieve: warning: a run of '%s' may take %s, and the time limit leaves %s%s",
                self->study->catalog.labels[slowest], ksv_duration(longest).text,
                ksv_duration(available).text,
                ksv_can_resume(ksv_learner_type_of(&self->study->configs[slowest].learner))
                    ? " with every requeue; raise `time` or `max_requeues`, or submit again later"
                    : "; it has no checkpoints and is abandoned at the limit, so raise `time`");
}

/* A task holds its nodes until its last run ends, so it gets work for all its cores until then. */
static void count_tasks(const ksv_workload *self, ksv_script *script, ksv_selection selection) {
    const ksv_settings *site = &self->site;
    size_t runs = 0, places = 0; /* the second: ranks that the runs can occupy at once */
    double seconds = 0, longest = 0, cores = (double)(script->ranks * script->threads);
    for (size_t i = 0; i < self->study->catalog.configs; i++) {
        size_t missing = missing_runs(self, i, selection), team = team_of(self, script, i);
        if (missing == 0)
            continue;
        runs += missing;
        places += missing * team;
        seconds += (double)missing * self->forecasts[i].seconds;
        longest = fmax(longest,
                       ksv_forecast_seconds(&self->forecasts[i], team) / (double)script->threads);
        script->bytes = fmax(script->bytes, bytes_of(self, script, i));
    }
    double automatic =
        script->nodes ? fmin(seconds / cores / fmax(SECONDS_A_TASK, longest),
                             ksv_number(site, "max_nodes") / (double)script->nodes)
                      : ceil(fmin(seconds / SECONDS_A_TASK, ksv_number(site, "max_tasks")) / cores);
    size_t asked = selection == KSV_SHARDED_RUNS ? 0 : ksv_integer(site, "tasks");
    script->tasks = ksv_min(runs, asked ? asked : (size_t)fmax(1, automatic));
    if (script->nodes && 2 * places < script->tasks * script->ranks)
        ksv_say("kernsieve: warning: the runs of %s.sh can occupy only %zu of its %zu ranks",
                script->name, places, script->tasks * script->ranks);
}

static void fill_nodes(const ksv_workload *self, ksv_script *script, ksv_selection selection) {
    size_t most = script->ranks, largest = fit_in_memory(self, script, selection),
           team = selection == KSV_SINGLE_RUNS ? 1 : ksv_integer(&self->site, "ranks_per_trial");
    const ksv_value *memory = ksv_setting(&self->site, "memory_per_node");
    const char *label = self->study->catalog.labels[largest];
    if (script->ranks < ksv_max(1, team))
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "'%s' does not fit in a memory_per_node of %s; make the run smaller, or %s", label,
                 memory->text,
                 selection == KSV_SINGLE_RUNS
                     ? "use larger nodes"
                     : "raise `nodes`, with any `ranks_per_trial`, to shard it further");
    if (script->ranks < most)
        ksv_say("The memory of a node holds %zu of its %zu ranks in %s.sh, where '%s' needs most",
                script->ranks / script->nodes, most / script->nodes, script->name, label);
    const double plenty = 1e9; /* bytes a core, which nearly every node has */
    double room = plenty * ksv_number(&self->site, "cores_per_node"),
           bytes = node_bytes(self, script, selection, room, &largest);
    if (!memory->is_set && bytes > room)
        ksv_say("kernsieve: warning: a node of %s.sh may need %s of memory; set memory_per_node, "
                "so that it takes only as many runs as fit",
                script->name, ksv_size(bytes).text);
}

static bool has_runs(const ksv_workload *self, ksv_selection selection) {
    for (size_t i = 0; i < self->study->catalog.configs; i++)
        if (missing_runs(self, i, selection) > 0)
            return true;
    return false;
}

/* With every core in use. Only the batch learners that shard have work for threads. */
static ksv_script full_script(const ksv_settings *site, ksv_selection selection) {
    static const char *const names[] = {"nodes", "array", "shards"};
    size_t cores = ksv_integer(site, "cores_per_node");
    ksv_script script = {.name = names[selection],
                         .runs = ksv_selection_names[selection],
                         .nodes = cores > 0,
                         .ranks = 1,
                         .threads = 1};
    if (selection != KSV_SINGLE_RUNS) {
        script.nodes *= ksv_integer(site, "nodes");
        script.ranks = ksv_is_built_with_mpi ? ksv_integer(site, "ranks") : 1;
        script.threads = ksv_integer(site, "threads");
    }
    if (cores > 0)
        script.ranks = script.nodes * (cores / ksv_max(1, script.threads));
    return script;
}

/* Where both kinds of run fill a node alike, one array takes them all, and its ranks go on from
 * their teams to independent runs. */
static bool shares_nodes(const ksv_workload *self) {
    ksv_script scripts[3];
    for (ksv_selection kind = KSV_ALL_RUNS; kind <= KSV_SHARDED_RUNS; kind++) {
        scripts[kind] = full_script(&self->site, kind);
        if (scripts[kind].nodes != 1 || scripts[kind].threads > 1 || !has_runs(self, kind))
            return false;
        fit_in_memory(self, &scripts[kind], kind);
        if (scripts[kind].ranks != scripts->ranks)
            return false;
    }
    return true;
}

void ksv_lay_out(const ksv_workload *work, ksv_script arrays[KSV_ARRAYS]) {
    bool is_shared = shares_nodes(work);
    const ksv_selection kinds[] = {is_shared ? KSV_ALL_RUNS : KSV_SINGLE_RUNS, KSV_SHARDED_RUNS};
    for (size_t k = 0; k < KSV_ARRAYS; k++) {
        arrays[k] = full_script(&work->site, kinds[k]);
        if ((k > 0 && is_shared) || !has_runs(work, kinds[k]))
            continue;
        if (arrays[k].nodes)
            fill_nodes(work, &arrays[k], kinds[k]);
        count_tasks(work, &arrays[k], kinds[k]);
        warn_of_time_limit(work, &arrays[k], kinds[k]);
    }
}
