/* A limit on calls into a library that bad input can send into an endless loop. */
#pragma once

#include "base/text.h"

typedef struct ksv_watchdog ksv_watchdog;

/* If this thread computes for so many seconds before the watchdog is released, the program prints
 * the message and exits as for bad input. Time spent waiting, as for a disk, does not count. */
ksv_watchdog *ksv_watchdog_start(ksv_scope *scope, double seconds, const char *format, ...)
    KSV_PRINTF(3);
