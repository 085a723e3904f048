#include "cluster/scripts.h"

#include "cluster/queue.h"
#include "cluster/site.h"
#include "plugins/plugins.h"
#include "system/files.h"

#include <stdlib.h>

extern const char ksv_worker_template[], ksv_merge_template[];

/* Slurm's warning signal may come a minute early, which only a longer job can spare. */
enum { SIGNAL_FROM_MINUTES = 20, SIGNAL_LEAD = 60 };

static double limit_minutes(ksv_scope *scope, const ksv_settings *site) {
    return ceil(ksv_seconds_parse(scope, "time", ksv_setting(site, "time")->text, 60) / 60);
}

double ksv_working_seconds(ksv_scope *scope, const ksv_settings *site) {
    double limit = 60 * limit_minutes(scope, site);
    return limit - fmin(2 * SIGNAL_LEAD, limit / 4);
}

/* A backslash anywhere turns Slurm's patterns off, so the tasks then share one log. */
const char *ksv_log_option(ksv_scope *scope, const ksv_script *script, const char *folder) {
    ksv_buffer option = ksv_buffer_new(scope);
    ksv_buffer_print(&option, "--output=");
    for (const char *c = folder; c && *c; c++)
        ksv_buffer_print(&option, *c == (strchr(folder, '\\') ? '\\' : '%') ? "%c%c" : "%c", *c,
                         *c);
    ksv_buffer_print(&option, "%sslurm/logs/%s-%s.log", folder ? "/" : "", script->name,
                     script->runs ? "%A_%a" : "%j");
    return option.data;
}

/* Whether the site's own options have one that begins so. */
static bool has_option(const ksv_settings *site, const char *start) {
    const char *const *option = ksv_setting(site, "sbatch_options")->items;
    while (*option && !ksv_starts_with(*option, start))
        option++;
    return *option != NULL;
}

static const char *size_option(ksv_scope *scope, const char *name, double bytes) {
    double megabytes = ceil(bytes / KSV_SLURM_MEGABYTE);
    return megabytes > 0 && fmod(megabytes, 1024) == 0
               ? ksv_format(scope, "--%s=%.0fG", name, megabytes / 1024)
               : ksv_format(scope, "--%s=%.0fM", name, megabytes);
}

/* NULL if there is none to make, or the site's own options make it. --exclusive brings no memory
 * with it, and 0 asks for all. */
static const char *memory_request(ksv_scope *scope, const ksv_script *script,
                                  const ksv_settings *site) {
    const ksv_value *memory = ksv_setting(site, "memory");
    if (ksv_equal(memory->text, "none") || has_option(site, "--mem=") ||
        has_option(site, "--mem-per-"))
        return NULL;
    if (script->nodes)
        return size_option(scope, "mem", ksv_site_bytes(scope, site, "memory_per_node"));
    double each = memory->is_set ? ksv_site_bytes(scope, site, "memory")
                                 : fmax(500 * KSV_SLURM_MEGABYTE, 2 * script->bytes);
    if (ksv_integer(site, "memory_option") == 0 && ksv_integer(site, "cores_per_node") == 0)
        return size_option(scope, "mem-per-cpu", each / (double)script->threads);
    return size_option(scope, "mem", each * (double)script->ranks);
}

/* Ranks that are too few for a node's cores are spread over them, and so over its caches. */
static size_t cores_a_rank(const ksv_script *script, const ksv_settings *site) {
    return script->nodes ? ksv_integer(site, "cores_per_node") * script->nodes / script->ranks
                         : script->threads;
}

/* A team is consecutive ranks, which blocks keep on one node and socket. */
static void add_placement(ksv_scope *scope, ksv_names *options, const ksv_script *script,
                          const ksv_settings *site) {
    ksv_names_add(options, ksv_format(scope, "--ntasks=%zu", script->ranks));
    if (cores_a_rank(script, site) > 1)
        ksv_names_add(options,
                      ksv_format(scope, "--cpus-per-task=%zu", cores_a_rank(script, site)));
    if (!script->nodes)
        return;
    ksv_names_add(options, ksv_format(scope, "--nodes=%zu", script->nodes));
    ksv_names_add(options,
                  ksv_format(scope, "--ntasks-per-node=%zu", script->ranks / script->nodes));
    ksv_names_add(options, "--exclusive");
    ksv_names_add(options, "--distribution=block:block");
    if (!has_option(site, "--hint")) /* with which it cannot go */
        ksv_names_add(options, "--threads-per-core=1");
}

ksv_names ksv_script_options(ksv_scope *scope, const ksv_script *script, const ksv_settings *site,
                             const char *folder) {
    ksv_names options = ksv_names_new(scope);
    ksv_names_add(&options, ksv_format(scope, "--job-name=%s", ksv_job_name(scope, folder)));
    for (const char *const *name =
             (const char *[]){"partition", "account", "qos", "constraint", NULL};
         *name; name++)
        if (ksv_setting(site, *name)->is_set)
            ksv_names_add(&options,
                          ksv_format(scope, "--%s=%s", *name, ksv_setting(site, *name)->text));
    ksv_names_add(&options, ksv_format(scope, "--time=%.0f", limit_minutes(scope, site)));
    add_placement(scope, &options, script, site);
    const char *memory = memory_request(scope, script, site);
    if (memory)
        ksv_names_add(&options, memory);
    if (script->runs)
        ksv_names_add(&options, ksv_format(scope, "--array=0-%zu", script->tasks - 1));
    if (script->runs && limit_minutes(scope, site) >= SIGNAL_FROM_MINUTES)
        ksv_names_add(&options, ksv_format(scope, "--signal=B:USR1@%d", SIGNAL_LEAD));
    ksv_names_add(&options, ksv_log_option(scope, script, NULL));
    ksv_names_add(&options, "--open-mode=append");
    ksv_names_add(&options, "--requeue");
    for (const char *const *option = ksv_setting(site, "sbatch_options")->items; *option; option++)
        ksv_names_add(&options, *option);
    return options;
}

static const char *directives(ksv_scope *scope, const ksv_script *script, const ksv_settings *site,
                              const char *folder) {
    return ksv_format(
        scope, "#SBATCH %s",
        ksv_join(scope, ksv_script_options(scope, script, site, folder).items, "\n#SBATCH "));
}

static void add_worker_settings(ksv_buffer *out, const ksv_script *script,
                                const ksv_settings *site) {
    ksv_scope *scope = out->scope;
    /* One rank needs no MPI, but as a job step it hears of pre-emption in time. */
    ksv_names launcher = ksv_pieces(
        scope, script->ranks > 1 ? ksv_setting(site, "launcher")->text : "srun --mpi=none", " ");
    ksv_buffer_print(out, "\nlauncher=(");
    for (size_t i = 0; i < launcher.count; i++)
        ksv_buffer_print(out, "%s%s", i ? " " : "", ksv_shell_word(scope, launcher.items[i]));
    ksv_buffer_print(out, ")\noptions=(--runs %s --max-time %.0f", script->runs,
                     ksv_working_seconds(scope, site));
    if (script->threads > 1)
        ksv_buffer_print(out, " --threads %zu", script->threads);
    if (script->ranks > 1 && ksv_integer(site, "ranks_per_trial") &&
        !ksv_equal(script->runs, "single"))
        ksv_buffer_print(out, " --ranks-per-trial %zu", ksv_integer(site, "ranks_per_trial"));
    ksv_buffer_print(out, ")\ntasks=%zu\nmax_requeues=%zu", script->tasks,
                     ksv_integer(site, "max_requeues"));
    if (cores_a_rank(script, site) > 1) /* from Slurm 22.05, srun does not inherit the job's */
        ksv_buffer_print(out, "\nexport SRUN_CPUS_PER_TASK=%zu", cores_a_rank(script, site));
    const char *data = getenv("KERNSIEVE_DATA");
    if (data && ksv_exists(data))
        ksv_buffer_print(out, "\nexport KERNSIEVE_DATA=%s",
                         ksv_shell_word(scope, ksv_absolute(scope, data)));
}

static const char *settings(ksv_scope *scope, const ksv_script *script, const ksv_settings *site,
                            const char *folder, const char *title) {
    ksv_buffer out = ksv_buffer_new(scope);
    ksv_buffer_print(&out, "printf 'Study: %%s\\n' %s\n", ksv_shell_word(scope, title));
    for (const char *const *module = ksv_setting(site, "modules")->items; *module; module++)
        ksv_buffer_print(&out, "module load %s || exit\n", ksv_shell_word(scope, *module));
    ksv_buffer_print(&out, "kernsieve=%s\nfolder=%s",
                     ksv_shell_word(scope, ksv_absolute(scope, "/proc/self/exe")),
                     ksv_shell_word(scope, ksv_absolute(scope, folder)));
    ksv_buffer_print(&out, "\nplugins=(");
    const char *python = NULL;
    for (const ksv_plugin_file *file = ksv_plugin_files; file; file = file->next) {
        ksv_buffer_print(&out, "--plugin %s%s", ksv_shell_word(scope, file->path),
                         file->next ? " " : "");
        python = file->python ? file->python : python;
    }
    ksv_buffer_print(&out, ")");
    if (python)
        ksv_buffer_print(&out, "\nexport KERNSIEVE_PYTHON=%s", ksv_shell_word(scope, python));
    if (script->runs)
        add_worker_settings(&out, script, site);
    return out.data;
}

const char *ksv_script_text(ksv_scope *scope, const ksv_script *script, const ksv_settings *site,
                            const char *folder, const char *title) {
    const char *const slots[][2] = {{"@DIRECTIVES@", directives(scope, script, site, folder)},
                                    {"@SETTINGS@", settings(scope, script, site, folder, title)}};
    const char *rest = script->runs ? ksv_worker_template : ksv_merge_template;
    ksv_buffer out = ksv_buffer_new(scope);
    for (size_t i = 0; i < KSV_COUNT_OF(slots); i++) {
        const char *slot = strstr(rest, slots[i][0]);
        ksv_buffer_print(&out, "%.*s%s", (int)(slot - rest), rest, slots[i][1]);
        rest = slot + strlen(slots[i][0]);
    }
    ksv_buffer_print(&out, "%s", rest);
    return out.data;
}
