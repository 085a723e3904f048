#include "tables/reading.h"

#include "prepare/keys.h"

#include <ctype.h>

const char *const ksv_reading_keys[] = {"header",  "delimiter", "decimal", "skip",
                                        "dataset", "comments",  NULL};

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
                           .dataset = given(table, "dataset"),
                           .as_format_2 = ksv_reads_as_format_2(table),
                           .is_series = ksv_series_key(table) && !ksv_reads_as_format_2(table),
                           .settings = table,
                           .has_classes = ksv_integer(table, "task")};
    if (given(table, "comments"))
        reading.comments = ksv_integer(table, "comments") ? KSV_ALL_COMMENTS : KSV_NO_COMMENTS;
    if (given(table, "na"))
        reading.na = ksv_integer(table, "na") ? KSV_NA_IS_TEXT : KSV_NA_IS_GAP;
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

static const char *values_of(ksv_scope *scope, const ksv_settings *table, const char *const *keys) {
    ksv_buffer text = ksv_buffer_new(scope);
    for (; *keys; keys++)
        ksv_buffer_print(&text, "%s\n", ksv_setting(table, *keys)->text);
    return text.data;
}

const char *ksv_reading_text(ksv_scope *scope, const ksv_settings *table) {
    static const char *const of_cells[] = {"missing_value", "missing_values", "ignore",  "na",
                                           "categorical",   "task",           "read_as", NULL};
    return ksv_format(scope, "%s%s", values_of(scope, table, ksv_reading_keys),
                      values_of(scope, table, of_cells));
}

const char *ksv_target_text(ksv_scope *scope, const ksv_settings *table) {
    return values_of(scope, table,
                     (const char *[]){"target", "targets", "functional", "exogenous", NULL});
}

const char *ksv_delimiter_text(ksv_scope *scope, char delimiter) {
    const char *usual = strchr(delimiters, delimiter);
    return usual ? ksv_format(scope, "%s-separated", delimiter_words[usual - delimiters])
                 : ksv_format(scope, "separated by %c", delimiter);
}
