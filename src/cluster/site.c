#include "cluster/site.h"

#include "numeric/threads.h"
#include "study/study_file.h"
#include "system/text_file.h"

#include <ctype.h>
#include <strings.h>

static const ksv_param partition = KSV_OPTIONAL_PARAM("partition", KSV_TEXT, "Slurm's --partition");
static const ksv_param account = KSV_OPTIONAL_PARAM("account", KSV_TEXT, "Slurm's --account");
static const ksv_param qos = KSV_OPTIONAL_PARAM("qos", KSV_TEXT, "Slurm's --qos");
static const ksv_param constraint =
    KSV_OPTIONAL_PARAM("constraint", KSV_TEXT, "Slurm's --constraint");
static const ksv_param time_limit = {
    .name = "time",
    .type = KSV_TEXT,
    .fallback = "1:00:00",
    .help = "each job's time limit, as Slurm writes it or as 30m or 2h"};
static const ksv_param memory =
    KSV_AUTO_PARAM("memory", KSV_TEXT,
                   "for each rank, such as 4G; auto is twice the estimate, "
                   "and at least 500M; none asks for nothing");
static const ksv_param memory_option = {
    .name = "memory_option",
    .type = KSV_CHOICE,
    .fallback = "mem-per-cpu",
    .help = "how to ask for it; mem asks each node for the memory of all the job's ranks",
    KSV_CHOICES("mem-per-cpu", "mem")};
static const ksv_param tasks = {
    .name = "tasks",
    .type = KSV_INTEGER,
    KSV_AUTO_BY_DEFAULT,
    .help = "tasks in the array of independent runs; auto gives each about five minutes of work",
    .min = 1,
    .max = 1e6};
static const ksv_param max_tasks = {.name = "max_tasks",
                                    .type = KSV_INTEGER,
                                    .fallback = "100",
                                    .help = "the most cores that an automatic array takes",
                                    .min = 1,
                                    .max = 1e6};
static const ksv_param ranks = {.name = "ranks",
                                .type = KSV_INTEGER,
                                .fallback = "4",
                                .help = "ranks in each job of batch learners",
                                .min = 1,
                                .max = 1e6};
static const ksv_param ranks_per_trial = {.name = "ranks_per_trial",
                                          .type = KSV_INTEGER,
                                          KSV_AUTO_BY_DEFAULT,
                                          .help = "the team size within such a job",
                                          .min = 1,
                                          .max = 1e6};
static const ksv_param threads = {.name = "threads",
                                  .type = KSV_INTEGER,
                                  .fallback = "1",
                                  .help = "threads in each rank of such a job",
                                  .min = 1,
                                  .max = KSV_MOST_THREADS};
static const ksv_param cores_per_node = {
    .name = "cores_per_node",
    .type = KSV_INTEGER,
    KSV_NONE_BY_DEFAULT,
    .help = "asks for whole nodes of so many cores, and fills them with runs",
    .min = 1,
    .max = 1e4};
static const ksv_param memory_per_node = KSV_OPTIONAL_PARAM(
    "memory_per_node", KSV_TEXT,
    "that a job may have of a whole node, such as 240G; it limits the runs at once");
static const ksv_param max_nodes = {
    .name = "max_nodes",
    .type = KSV_INTEGER,
    .fallback = "4",
    .help = "the most whole nodes that an automatic array takes, in place of max_tasks",
    .min = 1,
    .max = 1e6};
static const ksv_param nodes = {.name = "nodes",
                                .type = KSV_INTEGER,
                                .fallback = "1",
                                .help =
                                    "whole nodes in each job of batch learners, in place of ranks",
                                .min = 1,
                                .max = 1e4};
static const ksv_param max_requeues = {
    .name = "max_requeues",
    .type = KSV_INTEGER,
    .fallback = "10",
    .help = "how often a task may requeue itself after a time-out or pre-emption",
    .max = 1e4};
static const ksv_param modules =
    KSV_OPTIONAL_PARAM("modules", KSV_LIST, "environment modules to load");
static const ksv_param launcher = {.name = "launcher",
                                   .type = KSV_TEXT,
                                   .fallback = "srun --mpi=pmix",
                                   .help =
                                       "the command that starts several ranks, split at spaces"};
static const ksv_param blas_core = KSV_OPTIONAL_PARAM(
    "blas_core", KSV_TEXT,
    "the OpenBLAS core of a new study, such as Haswell, on a cluster of mixed nodes");
static const ksv_param options = KSV_OPTIONAL_PARAM(
    "sbatch_options", KSV_LIST, "further options, each one word, such as --mail-type=FAIL");

const ksv_component ksv_site_keys = {
    .name = "site",
    .summary = "A cluster's settings, for `kernsieve submit --site`",
    .paper = NULL,
    .params = KSV_PARAMS(&partition, &account, &qos, &constraint, &time_limit, &memory,
                         &memory_option, &tasks, &max_tasks, &ranks, &ranks_per_trial, &threads,
                         &cores_per_node, &memory_per_node, &max_nodes, &nodes, &max_requeues,
                         &modules, &launcher, &blas_core, &options)};

double ksv_seconds_parse(ksv_scope *scope, const char *name, const char *text,
                         double bare_seconds) {
    static const struct {
        const char *marks;
        double units[4];
    } forms[] = {{"", {0}},
                 {"s", {1}},
                 {"m", {60}},
                 {"h", {3600}},
                 {"d", {86400}},
                 {":", {60, 1}},
                 {"::", {3600, 60, 1}},
                 {"-", {86400, 3600}},
                 {"-:", {86400, 3600, 60}},
                 {"-::", {86400, 3600, 60, 1}}};
    double numbers[4] = {0};
    char marks[5] = "";
    const char *at = text;
    size_t count = 0;
    for (size_t length;
         count < 4 && (length = strspn(at, "0123456789.")) > 0 &&
         ksv_parse_number(ksv_format(scope, "%.*s", (int)length, at), '.', &numbers[count]);
         count++) {
        marks[count] = at[length];
        at += length + (at[length] != '\0');
    }
    for (size_t i = 0; i < KSV_COUNT_OF(forms) && !*at; i++) {
        double seconds = i == 0 ? numbers[0] * bare_seconds : 0;
        for (size_t k = 0; k < count; k++)
            seconds += numbers[k] * forms[i].units[k];
        if (ksv_equal(marks, forms[i].marks) && (count == 4 || forms[i].units[count] == 0) &&
            seconds > 0 && seconds < 1e9)
            return seconds;
    }
    ksv_fail(scope, KSV_BAD_INPUT,
             "%s is '%.80s', but must be a time above 0, such as 90s, 30m, 2h or 1:30:00", name,
             text);
}

double ksv_site_bytes(ksv_scope *scope, const ksv_settings *site, const char *name) {
    static const char units[] = "KMGT";
    const ksv_value *value = ksv_setting(site, name);
    if (!value->is_set || ksv_equal(value->text, "none"))
        return 0;
    size_t length = strspn(value->text, "0123456789.");
    const char *rest = value->text + length,
               *unit = strchr(units, *rest ? toupper((unsigned char)*rest) : 'M');
    double amount;
    if (!unit || (*rest && rest[1] && strcasecmp(rest + 1, "B") != 0) ||
        !ksv_parse_number(ksv_format(scope, "%.*s", (int)length, value->text), '.', &amount))
        ksv_fail(scope, KSV_BAD_INPUT, "%s is '%.80s', but must be a size such as 500M or 4G", name,
                 value->text);
    return ldexp(amount, 10 * (int)(unit - units + 1));
}

static void check_ranks(ksv_scope *scope, const ksv_settings *site) {
    size_t cores = ksv_integer(site, "cores_per_node"),
           each = ksv_max(1, ksv_integer(site, "threads")),
           team = ksv_integer(site, "ranks_per_trial");
    bool has_node_memory = ksv_site_bytes(scope, site, "memory_per_node") > 0;
    if (cores == 0 && (has_node_memory || ksv_integer(site, "nodes") > 1))
        ksv_fail(scope, KSV_BAD_INPUT, "%s needs cores_per_node, which asks for whole nodes",
                 has_node_memory ? "memory_per_node" : "nodes");
    if (cores == 0 && team > ksv_integer(site, "ranks"))
        ksv_fail(scope, KSV_BAD_INPUT, "ranks_per_trial is above ranks");
    if (cores > 0 && each > cores)
        ksv_fail(scope, KSV_BAD_INPUT, "threads is above cores_per_node");
    if (cores > 0 && team > ksv_integer(site, "nodes") * (cores / each))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "ranks_per_trial is above the %zu ranks of a job; raise nodes",
                 ksv_integer(site, "nodes") * (cores / each));
}

static void require_word(ksv_scope *scope, const char *name, const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c <= ' ' || *c == 127 || strchr("\"'\\#", *c))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "%s is '%.80s', but must be one word, without quotes, # or backslashes", name,
                     text);
}

ksv_settings ksv_site_read(ksv_scope *scope, const char *path) {
    if (!path)
        return ksv_settings_new(scope, &ksv_site_keys, NULL);
    ksv_buffer text = ksv_read_all(scope, path, 1 << 20);
    ksv_node root = ksv_yaml_parse(scope, path, text.data, text.length);
    ksv_settings site = ksv_settings_read(scope, &ksv_site_keys, &root);
    ksv_scope_place(scope, path);
    for (const char *const *name =
             (const char *[]){"partition", "account", "qos", "constraint", NULL};
         *name; name++)
        require_word(scope, *name, ksv_setting(&site, *name)->text);
    for (const char *const *option = ksv_setting(&site, "sbatch_options")->items; *option;
         option++) {
        require_word(scope, "an item of sbatch_options", *option);
        if (!ksv_starts_with(*option, "--"))
            ksv_fail(scope, KSV_BAD_INPUT, "'%.80s' in sbatch_options must begin with --", *option);
    }
    ksv_seconds_parse(scope, "time", ksv_setting(&site, "time")->text, 60);
    ksv_site_bytes(scope, &site, "memory");
    check_ranks(scope, &site);
    ksv_scope_place(scope, NULL);
    return site;
}
