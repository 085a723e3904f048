#include "system/watchdog.h"

#include "system/files.h"

#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

struct ksv_watchdog {
    timer_t timer;
    bool has_timer;
    char message[1024];
};

/* The interrupted library may hold locks, so nothing is unwound. */
static void give_up(int number, siginfo_t *about, void *unused) {
    (void)number, (void)unused;
    if (about->si_code != SI_TIMER)
        return;
    const char *parts[] = {"kernsieve: ", about->si_value.sival_ptr, "\n"};
    for (size_t i = 0; i < KSV_COUNT_OF(parts); i++)
        (void)!write(STDERR_FILENO, parts[i], strlen(parts[i]));
    _exit(KSV_BAD_INPUT);
}

static void stop(void *context) {
    const ksv_watchdog *self = context;
    if (self->has_timer)
        timer_delete(self->timer);
}

ksv_watchdog *ksv_watchdog_start(ksv_scope *scope, double seconds, const char *format, ...) {
    ksv_watchdog *self = ksv_resource(scope, sizeof *self, stop);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(self->message, sizeof self->message, format, arguments);
    va_end(arguments);

    sigaction(SIGVTALRM, &(struct sigaction){.sa_sigaction = give_up, .sa_flags = SA_SIGINFO},
              NULL);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
                             .sigev_signo = SIGVTALRM,
                             .sigev_value.sival_ptr = self->message};
    self->has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &self->timer) == 0;
    struct itimerspec limit = {.it_value.tv_sec = lround(fmin(seconds, 1e9))};
    if (!self->has_timer || timer_settime(self->timer, 0, &limit, NULL) != 0)
        ksv_fail_system(scope, KSV_FAILED, "start", "a timer");
    return self;
}
