/* Text that a spreadsheet would run is written with an apostrophe before it, and read without. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline bool ksv_is_formula(const char *text) {
    if (!*text || !text[1] || !strchr("=+-@\t\r", *text))
        return false;
    char *end;
    (void)strtod(text, &end);
    return *end || !strchr("+-", *text) || !strchr("0123456789.", text[1]);
}

static inline const char *ksv_unguarded(const char *text) {
    return text + (*text == '\'' && ksv_is_formula(text + 1));
}
