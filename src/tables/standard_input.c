#include "tables/standard_input.h"

#include "system/files.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define SOURCE "standard input"
enum { PAUSE_MILLISECONDS = 200 };

static volatile sig_atomic_t is_told_to_stop;

static void note_signal(int number) {
    is_told_to_stop = number;
}

void ksv_heed_signals(ksv_scope *scope) {
    if (is_told_to_stop)
        ksv_fail(scope, KSV_STOPPED, "stopped by a signal");
}

static bool fetch(void *context, ksv_buffer *text) {
    const ksv_errand *errand = context;
    char block[65536];
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (fflush(stdout) != 0)
        ksv_fail_system(text->scope, KSV_FAILED, "write to", "standard output");
    errand->run(errand->context);
    bool is_ready = !is_told_to_stop && poll(&input, 1, PAUSE_MILLISECONDS) > 0;
    ksv_heed_signals(text->scope);
    ssize_t count = is_ready ? read(STDIN_FILENO, block, sizeof block) : 0;
    if (count < 0)
        ksv_fail_system(text->scope, KSV_FAILED, "read", SOURCE);
    ksv_buffer_add(text, block, (size_t)count);
    return !is_ready || count > 0;
}

ksv_reader *ksv_read_standard_input(ksv_scope *scope, const ksv_reading *reading,
                                    ksv_errand *errand) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGUSR1, SIGHUP, 0}; *number; number++)
        sigaction(*number, &action, NULL);
    (void)signal(SIGPIPE, SIG_IGN); /* the model is saved even if the reader has gone */
    return ksv_reader_of_text(scope, SOURCE, fetch, errand, reading, KSV_LIVE_ROWS);
}
