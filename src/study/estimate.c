#include "study/estimate.h"

#include "io/part.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define PROGRAM_BYTES 24e6

const ksv_rates ksv_typical_rates = {0.8e-9, 0.03e-9, 1.2e-11, 2e-11, 3e-6};

size_t ksv_team_size_of(const ksv_config *config, size_t team_size) {
    return ksv_learner_type_of(&config->learner)->is_sharded ? team_size : 1;
}

double ksv_run_seconds(const ksv_config *config, const ksv_rates *rates, size_t team_size) {
    const ksv_shape *shape = &config->problem->shape;
    ksv_cost cost = ksv_trial_cost(config);
    double divisible =
        cost.evaluations * (rates->evaluation + rates->input * (double)shape->inputs) +
        cost.flops * rates->flop + cost.traffic * rates->byte;
    size_t tiles = ksv_ceil_div(shape->train, KSV_TILE), stages = 0;
    while ((size_t)1 << stages < team_size)
        stages++;
    return cost.serial_seconds +
           divisible * (double)ksv_ceil_div(tiles, team_size) / (double)tiles +
           cost.collectives * (double)stages * rates->latency;
}

double ksv_run_bytes(const ksv_study *study, const ksv_config *config, size_t team_size) {
    ksv_cost cost = ksv_trial_cost(config);
    double unsaved =
        8 * KSV_METRICS *
        (double)(ksv_record_count(&config->recording) * ksv_run_count(&study->catalog));
    double bytes = PROGRAM_BYTES + fmin(unsaved, KSV_LARGEST_BATCH) + cost.bytes +
                   cost.sharded_bytes / (double)team_size;
    for (const ksv_source *source = study->sources; source < study->sources + study->source_count;
         source++)
        bytes += 8 * (double)source->table->rows * (double)(source->table->columns + 1);
    return bytes;
}

double ksv_merge_bytes(ksv_scope *scope, const ksv_catalog *catalog) {
    double runs = (double)ksv_run_count(catalog), size = ksv_catalog_bytes(scope, catalog);
    return PROGRAM_BYTES + 20 * runs + 2700 * (double)catalog->configs + fmin(size, 18e6) +
           4 * size / runs;
}

static bool read_line(const char *path, const char *containing, char *line, int size) {
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, size, file))
        found = strstr(line, containing) != NULL;
    if (file)
        (void)fclose(file);
    line[found ? strcspn(line, "\n") : 0] = '\0';
    return found;
}

/* The least limit of the control group, which Slurm and containers set, and of those above it. */
static double group_limit(const char *controller, const char *root, const char *name) {
    char line[PATH_MAX], path[2 * PATH_MAX], text[64];
    double least = INFINITY, limit;
    if (!read_line("/proc/self/cgroup", controller, line, sizeof line))
        return least;
    char *group = strstr(line, controller) + strlen(controller);
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        (void)snprintf(path, sizeof path, "%s%s/%s", root, group, name);
        if (read_line(path, "", text, sizeof text) && ksv_parse_number(text, '.', &limit))
            least = fmin(least, limit);
    }
    return least;
}

double ksv_node_memory(void) {
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(physical,
                fmin(group_limit("0::", "/sys/fs/cgroup", "memory.max"),
                     group_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes")));
}

double ksv_process_memory(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? (double)limit.rlim_cur : INFINITY;
}

double ksv_spare_memory(void) {
    char line[200], *rest;
    read_line("/proc/self/statm", "", line, sizeof line);
    double page = (double)sysconf(_SC_PAGESIZE), mapped = page * (double)strtoull(line, &rest, 10),
           resident = page * (double)strtoull(rest, NULL, 10);
    return fmin(ksv_node_memory() - resident, ksv_process_memory() - mapped);
}
