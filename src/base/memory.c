#include "base/memory.h"

#include "base/control_group.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

double ksv_node_memory(void) {
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(physical, ksv_group_memory());
}

double ksv_process_memory(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? (double)limit.rlim_cur : INFINITY;
}

double ksv_spare_memory(void) {
    char line[200], *rest;
    ksv_read_line("/proc/self/statm", "", line, sizeof line);
    double page = (double)sysconf(_SC_PAGESIZE), mapped = page * (double)strtoull(line, &rest, 10),
           resident = page * (double)strtoull(rest, NULL, 10);
    return fmin(ksv_node_memory() - resident, ksv_process_memory() - mapped);
}
