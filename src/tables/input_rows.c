#include "tables/input_rows.h"

#include "system/files.h"
#include "tables/table.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define SOURCE "standard input"
enum { MOST_LINES_ABOVE = 200 };

static volatile sig_atomic_t is_told_to_stop;

static void note_signal(int number) {
    is_told_to_stop = number;
}

ksv_input_rows ksv_input_rows_new(ksv_scope *scope, size_t columns) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGUSR1, SIGHUP, 0}; *number; number++)
        sigaction(*number, &action, NULL);
    (void)signal(SIGPIPE, SIG_IGN); /* the model is saved even if the reader has gone */
    return (ksv_input_rows){.scope = scope, .held = ksv_buffer_new(scope), .columns = columns};
}

static void wait_for_more(ksv_input_rows *self) {
    char block[65536];
    if (fflush(stdout) != 0)
        ksv_fail_system(self->scope, KSV_FAILED, "write to", "standard output");
    while (!is_told_to_stop &&
           poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 200) <= 0)
        continue;
    ssize_t count = is_told_to_stop ? 0 : read(STDIN_FILENO, block, sizeof block);
    if (count < 0)
        ksv_fail_system(self->scope, KSV_FAILED, "read", SOURCE);
    if (memchr(block, 0, (size_t)count))
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 SOURCE " has NUL bytes; it must be plain UTF-8 text, so unpack it with zcat or "
                        "convert it with iconv");
    self->held.length -= self->taken;
    memmove(self->held.data, self->held.data + self->taken, self->held.length + 1);
    self->taken = 0;
    self->has_ended = count == 0;
    ksv_buffer_add(&self->held, block, (size_t)count);
}

/* NULL at the end. */
static char *next_line(ksv_input_rows *self) {
    for (;; wait_for_more(self)) {
        char *line = self->held.data + self->taken;
        size_t length = strcspn(line, "\n");
        if (is_told_to_stop)
            ksv_fail(self->scope, KSV_STOPPED, "stopped by a signal after line %zu", self->lines);
        if (length > KSV_LONGEST_LINE)
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     SOURCE " has a line longer than the limit of %zu MB", KSV_LONGEST_LINE >> 20);
        if (!line[length] && !self->has_ended)
            continue;
        if (!*line)
            return NULL;
        self->taken += length + (line[length] != '\0');
        line[length] = '\0';
        if (strcspn(line, "\r") + 2 < length)
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     SOURCE
                     " ends its lines with carriage returns alone; pass it through tr '\\r' '\\n'");
        return self->lines++ == 0 ? ksv_skip_byte_order_mark(line) : line;
    }
}

/* An empty last cell in the first row is a target that is not known yet, or a stray delimiter. */
static void settle_width(ksv_input_rows *self) {
    ksv_splitter first = self->dialect.body;
    if (self->dialect.names || !ksv_split_row(&first) || first.count == first.filled)
        return;
    if (self->columns == 0)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 SOURCE ", line %zu is ambiguous: its empty last cell could be the target, or no "
                        "column at all; begin with a header",
                 first.line);
    if (first.count == self->columns)
        self->dialect.width = first.count;
}

/* The dialect comes from the lines up to the first that holds data. False if there is none. */
static bool read_head(ksv_input_rows *self) {
    ksv_buffer above = ksv_buffer_new(self->scope);
    for (char *line; self->lines <= MOST_LINES_ABOVE && (line = next_line(self));) {
        ksv_buffer_print(&above, "%s\n", line);
        if (ksv_has_data(self->scope, SOURCE, above.data)) {
            self->dialect = ksv_dialect_of(self->scope, SOURCE, above.data);
            settle_width(self);
            self->head = ksv_dialect_table(self->scope, &self->dialect);
            return true;
        }
    }
    if (self->lines > 1)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 SOURCE " has no row of delimited data in its first %zu lines", self->lines);
    return false;
}

ksv_table *ksv_input_rows_next(ksv_input_rows *self, ksv_scope *scope) {
    if (!self->head && !read_head(self))
        return NULL;
    ksv_splitter later, *rows = &self->dialect.body;
    for (char *line; !ksv_split_row(rows); rows = &later) {
        line = next_line(self);
        if (!line)
            return NULL;
        later = ksv_splitter_new(scope, SOURCE, line, self->dialect.delimiter);
        later.next_line = self->lines;
        self->dialect.mark =
            ksv_decimal_mark(later, self->dialect.mark); /* the first rows may have shown none */
    }
    ksv_table *table = ksv_alloc(scope, 1, sizeof *table);
    *table = *self->head;
    ksv_dialect_add_row(&self->dialect, rows, scope, table);
    return table;
}
