#include "tables/reading.h"

#include "prepare/keys.h"

#include <ctype.h>

const char *const ksv_reading_keys[] = {"header", "delimiter", "decimal", "skip", "dataset", NULL};

const char *const ksv_cell_keys[] = {"missing_value", "missing_values", "ignore", NULL};

static const char delimiters[] = ",;\t| ";
static const char *const delimiter_words[] = {"comma", "semicolon", "tab", "bar", "space", NULL};

static const char *given(const ksv_settings *table, const char *key) {
    return ksv_setting(table, key)->is_set ? ksv_setting(table, key)->text : NULL;
}

static char read_delimiter(ksv_scope *scope, const char *text) {
    size_t index = ksv_name_index(delimiter_words, ksv_equal(text, "\\t") ? "tab" : text);
    if (delimiter_words[index])
        return delimiters[index];
    if (strlen(text) != 1 || isalnum((unsigned char)*text) || strchr("\"\r\n.+-", *text))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "delimiter must be %s, or one character that no number holds, not '%.40s'",
                 ksv_join(scope, delimiter_words, ", "), text);
    return *text;
}

static char read_mark(ksv_scope *scope, const char *text) {
    static const char *const words[] = {"point", "comma", ".", ",", NULL};
    return ".,"[ksv_name_require(scope, words, text, "decimal mark") % 2];
}

ksv_reading ksv_reading_of(ksv_scope *scope, const ksv_settings *table) {
    ksv_reading reading = {.has_skip = given(table, "skip") != NULL,
                           .skip = ksv_integer(table, "skip"),
                           .dataset = given(table, "dataset")};
    if (given(table, "header"))
        reading.header = ksv_integer(table, "header") ? KSV_HAS_HEADER : KSV_NO_HEADER;
    if (given(table, "delimiter"))
        reading.delimiter = read_delimiter(scope, given(table, "delimiter"));
    if (given(table, "decimal"))
        reading.mark = read_mark(scope, given(table, "decimal"));
    reading.ignored = ksv_setting(table, "ignore")->items;
    reading.markers = ksv_table_markers(scope, table, &reading.marker_count);
    return reading;
}

const char *ksv_reading_text(ksv_scope *scope, const ksv_settings *table) {
    ksv_buffer text = ksv_buffer_new(scope);
    for (const char *const *const *list =
             (const char *const *const[]){ksv_reading_keys, ksv_cell_keys, NULL};
         *list; list++)
        for (const char *const *key = *list; *key; key++)
            ksv_buffer_print(&text, "%s\n", ksv_setting(table, *key)->text);
    return text.data;
}

const char *ksv_delimiter_text(ksv_scope *scope, char delimiter) {
    const char *usual = strchr(delimiters, delimiter);
    return usual ? ksv_format(scope, "%s-separated", delimiter_words[usual - delimiters])
                 : ksv_format(scope, "separated by %c", delimiter);
}
