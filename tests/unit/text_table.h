/* Tables from text in memory. */
#pragma once

#include "check.h"
#include "prepare/keys.h"
#include "tables/reader.h"

typedef struct {
    const char *rest;
    size_t piece; /* the bytes that each fetch gives */
} text_source;

static inline bool fetch_text(void *context, ksv_buffer *text) {
    text_source *self = context;
    size_t count = ksv_min(self->piece, strlen(self->rest));
    ksv_buffer_add(text, self->rest, count);
    self->rest += count;
    return count > 0;
}

/* From keys and their values in turn, which end with NULL. */
static inline ksv_settings *keys_of(ksv_scope *scope, const char *const *pairs) {
    ksv_names all = ksv_names_new(scope);
    ksv_names_add(&all, "file");
    ksv_names_add(&all, "-");
    for (; pairs && *pairs; pairs++)
        ksv_names_add(&all, *pairs);
    ksv_settings *settings = ksv_alloc(scope, 1, sizeof *settings);
    *settings = ksv_settings_new(scope, ksv_table_keys(), all.items);
    ksv_table_resolve(scope, settings, "1.0");
    return settings;
}

static inline ksv_reader *reader_of(ksv_scope *scope, const char *text, const ksv_settings *keys,
                                    ksv_reading_pace pace, size_t piece) {
    text_source *source = ksv_alloc(scope, 1, sizeof *source);
    *source = (text_source){text, piece};
    ksv_reading reading = ksv_reading_of(scope, keys);
    return ksv_reader_of_text(scope, "text", fetch_text, source, &reading, pace);
}

static inline const ksv_table *table_of(ksv_scope *scope, const char *text,
                                        const ksv_settings *keys) {
    return ksv_reader_all(
        reader_of(scope, text, keys ? keys : keys_of(scope, NULL), KSV_WHOLE, SIZE_MAX));
}
