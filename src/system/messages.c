#include "system/messages.h"

#include "base/clock.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };
#define CLEAR_LINE "\r\033[K"

static void put_line(FILE *to, const char *format, va_list arguments) {
    char line[2048];
    (void)vsnprintf(line, sizeof line, format, arguments);
    for (unsigned char *c = (unsigned char *)line; *c; c++)
        *c = *c < ' ' || *c == 127 ? '?' : *c;
    (void)fprintf(to, "%s\n", line);
}

void ksv_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_line(stderr, format, arguments);
    va_end(arguments);
}

void ksv_print_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_line(stdout, format, arguments);
    va_end(arguments);
}

void ksv_say_lines(const char *const *lines) {
    for (; lines && *lines; lines++)
        ksv_say("%s", *lines);
}

void ksv_say_read(const ksv_table *table) {
    ksv_say("Read %s: %zu rows, %zu columns; %s", table->source, table->rows, table->columns,
            table->form);
}

/* mpirun gives its ranks a pipe, and copies it to its own standard error. */
static bool launcher_has_terminal(void) {
    char link[64], target[64] = "";
    (void)snprintf(link, sizeof link, "/proc/%d/fd/2", (int)getppid());
    return getenv("OMPI_COMM_WORLD_SIZE") && readlink(link, target, sizeof target - 1) > 0 &&
           ksv_starts_with(target, "/dev/pts/");
}

ksv_progress ksv_progress_start(void) {
    bool is_terminal = isatty(STDERR_FILENO) || launcher_has_terminal();
    double now = ksv_now();
    return (ksv_progress){
        .is_terminal = is_terminal, .start = now, .next = now + (is_terminal ? 0.2 : 5)};
}

void ksv_progress_show(ksv_progress *progress, double done) {
    double now = ksv_now(), elapsed = now - progress->start;
    if (now < progress->next || done <= 0)
        return;
    done = fmin(done, 1);
    ksv_words left = ksv_duration(fmax(1, elapsed * (1 - done) / done));
    progress->next = now + (progress->is_terminal ? 0.1 : fmin(elapsed, 600));
    if (!progress->is_terminal) {
        ksv_say("%.0f%% done after %s, about %s left", floor(100 * done),
                ksv_duration(elapsed).text, left.text);
        return;
    }
    char bar[BAR_WIDTH + 1] = "";
    for (size_t i = 0; i < BAR_WIDTH; i++)
        bar[i] = (double)i < done * BAR_WIDTH ? '#' : '-';
    (void)fprintf(stderr, CLEAR_LINE "[%s] %3.0f%%  %s left\r", bar, floor(100 * done), left.text);
}

void ksv_progress_clear(ksv_progress *progress) {
    if (progress->is_terminal)
        (void)fputs(CLEAR_LINE, stderr);
}
