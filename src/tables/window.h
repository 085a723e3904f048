/* Whole lines of a text that arrives in pieces. */
#pragma once

#include "base/text.h"

/* Adds the next bytes, or none if a live source has paused. False at the end. */
typedef bool ksv_fetch(void *source, ksv_buffer *text);

typedef struct {
    const char *path;
    ksv_fetch *fetch;
    void *source;
    ksv_buffer held;
    size_t start, end; /* of the window in `held` */
    char covered;      /* by the NUL at its end */
    size_t open_line;  /* bytes since the last line ended */
    bool has_begun, has_ended;
} ksv_window;

static inline char *ksv_window_text(const ksv_window *window) {
    return window->held.data + window->start;
}

/* Nothing follows the window. */
static inline bool ksv_window_is_last(const ksv_window *window) {
    return window->has_ended && window->end == window->held.length;
}

/* Drops the text before `kept`, and adds at least one line and so many bytes, as far as there are
 * any. Blank lines at the very end are never added. Returns the text, which may have moved. */
char *ksv_window_slide(ksv_window *window, const char *kept, size_t bytes);
