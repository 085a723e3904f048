/* Strings owned by a scope, and numbers as text whatever the locale. */
#pragma once

#include "base/scope.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A growing run of bytes, always followed by a NUL. */
typedef struct {
    ksv_scope *scope;
    char *data;
    size_t length;
} ksv_buffer;

ksv_buffer ksv_buffer_new(ksv_scope *scope);
void ksv_buffer_add(ksv_buffer *buffer, const void *bytes, size_t length);
void ksv_buffer_print(ksv_buffer *buffer, const char *format, ...) KSV_PRINTF(2);

char *ksv_format(ksv_scope *scope, const char *format, ...) KSV_PRINTF(2);
char *ksv_copy(ksv_scope *scope, const char *text);

/* FNV-1a, which notices any one changed byte. Stored files rely on its values. */
static inline uint64_t ksv_hash(const void *bytes, size_t length) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const unsigned char *byte = bytes; length > 0; length--)
        hash = (hash ^ *byte++) * 0x100000001b3;
    return hash;
}

/* Writes bytes above 127, the percent sign and those in `also` as %XX. */
char *ksv_percent_escaped(ksv_scope *scope, const char *text, const char *also);
char *ksv_percent_unescaped(ksv_scope *scope, const char *text);

/* The text as one word of a Bash command. */
const char *ksv_shell_word(ksv_scope *scope, const char *text);

/* Lists of names end with NULL. This one grows, and borrows its texts. */
typedef struct {
    ksv_scope *scope;
    const char **items;
    size_t count;
} ksv_names;

ksv_names ksv_names_new(ksv_scope *scope);
void ksv_names_add(ksv_names *names, const char *name);
/* False, and no change, if the list has the name already. */
bool ksv_names_add_new(ksv_names *names, const char *name);
/* With copies of the texts. */
const char **ksv_copy_names(ksv_scope *scope, const char *const *names);
/* Copies of the pieces between any of the separators, but for empty ones. */
ksv_names ksv_pieces(ksv_scope *scope, const char *text, const char *separators);
char *ksv_join(ksv_scope *scope, const char *const *names, const char *separator);
/* Such as "a, b and 3 more", if the names are the first of `total`. */
const char *ksv_join_first(ksv_names first, size_t total);
size_t ksv_name_count(const char *const *names);
/* For qsort on a list of names. */
int ksv_compare_names(const void *a, const void *b);
/* One that comes twice among so many; NULL if none does. */
const char *ksv_repeated_name(ksv_scope *scope, const char *const *names, size_t count);
/* The index of `name`, or the count of names if it is absent. */
size_t ksv_name_index(const char *const *names, const char *name);
/* The same, but an absent name is bad input, reported as an unknown `what` with any that is near.
 */
size_t ksv_name_require(ksv_scope *scope, const char *const *names, const char *name,
                        const char *what);

const char *ksv_after_sign(const char *text);
enum { KSV_NUMBER_BYTES = 400 }; /* a text this long is no number */
/* Accepts plain decimal notation with `mark` before the fraction: no hex, nan or inf. */
bool ksv_parse_number(const char *text, char mark, double *number);
/* The shortest text that reads back as the same number. */
char *ksv_number_text(ksv_scope *scope, double number);

static inline bool ksv_is_listed(const char *const *names, const char *name) {
    return names[ksv_name_index(names, name)] != NULL;
}

/* False if `text` is NULL. */
static inline bool ksv_starts_with(const char *text, const char *start) {
    return text && strncmp(text, start, strlen(start)) == 0;
}

static inline bool ksv_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}
