#include "prepare/cells.h"

#include "kernsieve/kernsieve.h"

#include <strings.h>

const char *ksv_row_place(ksv_scope *scope, const ksv_table *table, size_t row) {
    return ksv_format(scope, "%s, %s %zu", table->source, table->lines ? "line" : "row",
                      ksv_line_of(table, row));
}

const char **ksv_column_names(ksv_scope *scope, const ksv_table *table) {
    const char **names = ksv_alloc(scope, table->columns + 1, sizeof *names);
    for (size_t i = 0; i < table->columns; i++)
        names[i] =
            table->names ? ksv_copy(scope, table->names[i]) : ksv_format(scope, "%zu", i + 1);
    return names;
}

void ksv_refuse_repeated_names(ksv_scope *scope, const ksv_table *table) {
    const char *repeated =
        table->names ? ksv_repeated_name(scope, table->names, table->columns) : NULL;
    if (repeated)
        ksv_fail(scope, KSV_BAD_INPUT, "%s has two columns named '%.80s'; rename one",
                 table->source, repeated);
}

int ksv_cell_compare(const void *a, const void *b) {
    const ksv_cell *first = a, *second = b;
    if (!isnan(first->number) != !isnan(second->number))
        return isnan(first->number) ? 1 : -1;
    if (first->number < second->number || first->number > second->number)
        return first->number < second->number ? -1 : 1;
    return strcmp(first->text ? first->text : "", second->text ? second->text : "");
}

const char *ksv_cell_text(ksv_scope *scope, ksv_cell cell) {
    return cell.text ? cell.text : ksv_number_text(scope, cell.number);
}

ksv_cell ksv_cell_copy(ksv_scope *scope, ksv_cell cell) {
    return (ksv_cell){cell.number, cell.text ? ksv_copy(scope, cell.text) : NULL};
}

ksv_cell ksv_cell_parse(ksv_scope *scope, const char *text, char mark) {
    double number;
    return ksv_parse_number(text, mark, &number) ? (ksv_cell){number, NULL}
                                                 : (ksv_cell){NAN, ksv_copy(scope, text)};
}

unsigned ksv_marker_bit(const char *text, size_t length) {
    static const char *const markers[] = {"NA", "?", "N/A", "#N/A", "<NA>", "NaN", "-NaN", "null"};
    bool may_be_one = length > 0 && length <= strlen("null") && strchr("Nn?#<-", *text);
    for (size_t i = 0; may_be_one && i < KSV_COUNT_OF(markers); i++)
        if (strlen(markers[i]) == length && strncasecmp(text, markers[i], length) == 0)
            return 1u << i;
    return 0;
}

ksv_cell ksv_cell_of_text(const char *text) {
    double number;
    if (ksv_parse_number(text, '.', &number))
        return (ksv_cell){number, NULL};
    return (ksv_cell){NAN, ksv_spells_gap(text, strlen(text)) ? NULL : text};
}
