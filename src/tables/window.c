#include "tables/window.h"

#include "tables/other_formats.h"

#define LONGEST_LINE ((size_t)8 << 20)
#define BLANKS " \r\n"

/* A run of blank lines counts as one line, since it is held until something follows. */
static void check_new_bytes(ksv_window *self, const char *bytes, size_t count) {
    if (memchr(bytes, 0, count))
        ksv_refuse_other_format(self->held.scope, self->path, self->held.data, self->held.length);
    size_t tail = strspn(bytes, BLANKS) == count ? count : 0;
    while (tail < count && !strchr("\r\n", bytes[count - 1 - tail]))
        tail++;
    self->open_line = (tail == count ? self->open_line : 0) + tail;
    if (self->open_line > LONGEST_LINE)
        ksv_fail(self->held.scope, KSV_BAD_INPUT, "%s has a line longer than the limit of %zu MB",
                 self->path, LONGEST_LINE >> 20);
}

/* False if the source has paused. */
static bool fetch_more(ksv_window *self) {
    ksv_buffer *held = &self->held;
    if (self->start > 0) {
        held->length -= self->start;
        memmove(held->data, held->data + self->start, held->length + 1);
        self->end -= self->start;
        self->start = 0;
    }
    size_t before = held->length;
    self->has_ended = !self->fetch(self->source, held);
    check_new_bytes(self, held->data + before, held->length - before);
    return held->length > before;
}

/* NULL if the line's end has not arrived. */
static const char *after_line(const char *at) {
    at += strcspn(at, "\r\n");
    at += strspn(at, "\r");
    return *at ? at + (*at == '\n') : NULL;
}

static size_t find_end(ksv_window *self, size_t bytes) {
    ksv_buffer *held = &self->held;
    for (bool is_paused = false;; is_paused = !fetch_more(self)) {
        const char *at = held->data + ksv_min(self->end + bytes, held->length),
                   *content = at + strspn(at, BLANKS),
                   *after = after_line(!*content && is_paused && !self->has_ended ? at : content);
        if (after)
            return (size_t)(after - held->data);
        if (self->has_ended)
            break;
    }
    while (held->length > self->end && strchr(BLANKS, held->data[held->length - 1]))
        held->length--;
    return held->length;
}

char *ksv_window_slide(ksv_window *self, const char *kept, size_t bytes) {
    self->start = (size_t)(kept - self->held.data);
    self->held.data[self->end] = self->covered;
    self->end = find_end(self, bytes);
    self->covered = self->held.data[self->end];
    self->held.data[self->end] = '\0';
    if (!self->has_begun && ksv_starts_with(self->held.data, "\xEF\xBB\xBF"))
        self->start = 3; /* a byte-order mark */
    self->has_begun = true;
    return ksv_window_text(self);
}
