#include "prepare/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

static void free_text(void *text) {
    free(*(void **)text);
}

static const char *mapped(ksv_scope *scope, const char *text, utf8proc_option_t options) {
    utf8proc_uint8_t **result = ksv_resource(scope, sizeof *result, free_text);
    utf8proc_map((const utf8proc_uint8_t *)text, 0, result,
                 UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE | options);
    const char *copy = ksv_copy(scope, *result ? (const char *)*result : text);
    ksv_release(result);
    return copy;
}

bool ksv_is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 128)
        text++;
    return !*text;
}

const char *ksv_composed(ksv_scope *scope, const char *text) {
    return mapped(scope, text, 0);
}

const char *ksv_loose_name(ksv_scope *scope, const char *name) {
    const char *bare = *name == '#' || *name == '%' ? name + 1 + strspn(name + 1, " ") : name;
    return mapped(scope, *bare ? bare : name, UTF8PROC_CASEFOLD);
}

size_t ksv_find_respelt(ksv_scope *scope, const char *const *names, size_t count,
                        const char *name) {
    size_t found = ksv_first_spelling(scope, names, count, name);
    if (found == count)
        return count;
    size_t rest = found + 1,
           second = rest + ksv_first_spelling(scope, names + rest, count - rest, name);
    if (second < count)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the column '%.80s' is ambiguous: it could be '%.80s' or '%.80s'", name,
                 names[found], names[second]);
    return found;
}

size_t ksv_first_spelling(ksv_scope *scope, const char *const *names, size_t count,
                          const char *name) {
    ksv_scope *brief = ksv_scope_child(scope);
    const char *wanted = ksv_loose_name(brief, name);
    size_t i = 0;
    while (i < count && !ksv_equal(ksv_loose_name(brief, names[i]), wanted))
        i++;
    ksv_scope_free(brief);
    return i;
}

bool ksv_name_matches(ksv_scope *scope, const char *pattern, const char *name) {
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_buffer escaped = ksv_buffer_new(brief);
    for (const char *c = mapped(brief, pattern, UTF8PROC_CASEFOLD); *c; c++)
        ksv_buffer_print(&escaped, strchr("?[\\", *c) ? "\\%c" : "%c", *c);
    bool matches = fnmatch(escaped.data, mapped(brief, name, UTF8PROC_CASEFOLD), 0) == 0;
    ksv_scope_free(brief);
    return matches;
}

bool ksv_is_identifier_name(const char *name) {
    static const char *const words[] = {"id", "index", "row", "rowid", "record"};
    for (size_t i = 0; i < KSV_COUNT_OF(words); i++)
        if (strcasecmp(name, words[i]) == 0)
            return true;
    size_t length = strlen(name);
    if (length == 0 || ksv_starts_with(name, "Unnamed: 0")) /* a data frame's saved index */
        return true;
    if (length < 3)
        return false;
    const char *end = name + length - 2;
    bool ends_in_id = strcasecmp(end, "id") == 0 &&
                      (strchr(" _-.", end[-1]) || (*end == 'I' && islower((unsigned char)end[-1])));
    return ends_in_id || (strncasecmp(name, "id", 2) == 0 && strchr(" _-.", name[2]));
}
