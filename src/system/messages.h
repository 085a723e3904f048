/* Progress and messages, on standard error. */
#pragma once

#include "base/units.h"
#include "prepare/cells.h"

/* One line, in one write. Control characters in users' text are shown as '?'. */
void ksv_say(const char *format, ...) KSV_PRINTF(1);

/* The same, but on standard output. */
void ksv_print_line(const char *format, ...) KSV_PRINTF(1);

/* The list ends with NULL, or is NULL. */
void ksv_say_lines(const char *const *lines);
/* How a table was read. */
void ksv_say_read(const ksv_table *table);

/* A bar on a terminal; in a log, a plain line at lengthening intervals. */
typedef struct {
    bool is_terminal;
    double start, next;
} ksv_progress;

ksv_progress ksv_progress_start(void);
void ksv_progress_show(ksv_progress *progress, double done);
void ksv_progress_clear(ksv_progress *progress);
