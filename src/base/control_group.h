/* The limits that Slurm and containers set on this process's control group, or on one above it. */
#pragma once

#include <stdbool.h>

/* The first line of one of the kernel's files that has `containing`; else false, and no text. */
bool ksv_read_line(const char *path, const char *containing, char *line, int size);
/* In bytes; infinite if there is none. */
double ksv_group_memory(void);
/* Its quota of time, in processors; infinite if there is none. */
double ksv_group_processors(void);
