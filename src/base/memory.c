#include "base/memory.h"

#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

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
