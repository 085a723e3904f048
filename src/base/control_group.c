#include "base/control_group.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool ksv_read_line(const char *path, const char *containing, char *line, int size) {
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, size, file))
        found = strstr(line, containing) != NULL;
    if (file)
        (void)fclose(file);
    line[found ? strcspn(line, "\n") : 0] = '\0';
    return found;
}

/* The first number of a group's file, over any second one. `max` and −1 are no limit. */
static double limit_in(const char *group, const char *name) {
    char path[3 * PATH_MAX], text[64], *rest;
    (void)snprintf(path, sizeof path, "%s/%s", group, name);
    ksv_read_line(path, "", text, sizeof text);
    double limit = (double)strtoll(text, &rest, 10), period = (double)strtoll(rest, NULL, 10);
    return limit > 0 ? limit / fmax(period, 1) : INFINITY;
}

/* `period` names a file to divide by, or is NULL. */
static double least_limit(const char *controller, const char *root, const char *name,
                          const char *period) {
    char line[PATH_MAX], folder[2 * PATH_MAX];
    double least = INFINITY;
    if (!ksv_read_line("/proc/self/cgroup", controller, line, sizeof line))
        return least;
    char *group = strstr(line, controller) + strlen(controller);
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        (void)snprintf(folder, sizeof folder, "/sys/fs/cgroup%s%s", root, group);
        least = fmin(least, limit_in(folder, name) / (period ? limit_in(folder, period) : 1));
    }
    return least;
}

double ksv_group_memory(void) {
    return fmin(least_limit("0::", "", "memory.max", NULL),
                least_limit(":memory:", "/memory", "memory.limit_in_bytes", NULL));
}

double ksv_group_processors(void) {
    static const char *const first_version[] = {":cpu:", ":cpu,cpuacct:", ":cpuacct,cpu:", NULL};
    double least = least_limit("0::", "", "cpu.max", NULL);
    for (const char *const *old = first_version; *old; old++)
        least = fmin(least, least_limit(*old, "/cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"));
    return least;
}
