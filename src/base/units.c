#include "base/units.h"

#include "base/scope.h"

#include <stdio.h>

ksv_words ksv_duration(double seconds) {
    static const struct {
        double from, unit;
        const char *name;
    } units[] = {{.from = 172800, .unit = 86400, .name = "days"},
                 {.from = 5400, .unit = 3600, .name = "h"},
                 {.from = 100, .unit = 60, .name = "min"},
                 {.from = 1, .unit = 1, .name = "s"},
                 {.from = 0, .unit = 1e-3, .name = "ms"}};
    size_t i = 0;
    while (i + 1 < KSV_COUNT_OF(units) && seconds < units[i].from)
        i++;
    ksv_words words;
    double value = seconds / units[i].unit;
    (void)snprintf(words.text, sizeof words.text, "%.*f %s", value < 10, value, units[i].name);
    return words;
}

ksv_words ksv_size(double bytes) {
    static const char *const units[] = {"kB", "MB", "GB", "TB", "PB"};
    size_t i = 0;
    for (bytes /= 1e3; bytes >= 1e3 && i + 1 < KSV_COUNT_OF(units); i++)
        bytes /= 1e3;
    ksv_words words;
    (void)snprintf(words.text, sizeof words.text, "%.*f %s", bytes < 10, bytes, units[i]);
    return words;
}
