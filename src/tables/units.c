/* Tells a row of units from a first row of data. */
#include "tables/clues.h"

#include <ctype.h>

typedef ksv_sample_row row;

/* What laboratories and spreadsheets write in place of a number: n.d., <LOD, #DIV/0! and the like.
 */
static bool stands_for_a_number(ksv_scope *scope, ksv_span cell) {
    static const char *const words[] = {"nd",      "na",      "bdl", "none",  "nil",
                                        "missing", "unknown", "err", "error", NULL};
    char *letters = ksv_span_copy(scope, cell), *out = letters;
    if (strchr("#<>", *letters) && letters[1])
        return true;
    for (const char *in = letters; *in; in++)
        if (*in != '.' && *in != '/')
            *out++ = (char)tolower((unsigned char)*in);
    *out = '\0';
    return ksv_is_listed(words, letters);
}

/* Of text in a column that is not numeric: a category, or an id such as S1. */
static bool is_value(const ksv_sample *self, const row *r, size_t column) {
    const char *text = ksv_span_copy(r->split.scope, r->split.cells[column]);
    const ksv_description *model = self->reading->model;
    return ksv_recurs_below(self, r, column, 1) || (model && ksv_is_known_value(model, text)) ||
           (strpbrk(text, "0123456789") && !ksv_has_numbers_below(self, r, column) &&
            !strpbrk(text, "+/( "));
}

static bool is_numeric_column(const ksv_sample *self, const row *header, const row *r,
                              size_t column) {
    const ksv_description *model = self->reading->model;
    ksv_scope *scope = r->split.scope;
    return ksv_has_numbers_below(self, r, column) &&
           (!model || !model->column_names || header->split.count != r->split.count ||
            ksv_kind_of_column(scope, model, ksv_span_copy(scope, header->split.cells[column])) ==
                KSV_NUMBER_COLUMN);
}

/* Units stand above several numeric columns, or alone above the last; else they are stray words.
 * Dashes alone, and a word that comes again among numbers, mark gaps. */
bool ksv_is_units(const ksv_sample *self, const row *header, const row *r) {
    size_t units = 0, above_numbers = 0, last = 0;
    for (size_t i = 0; r->numbers == 0 && i < r->split.count; i++) {
        ksv_span cell = r->split.cells[i];
        if (!ksv_is_text(cell) || ksv_is_marker(self->reading, cell))
            continue;
        bool is_numeric = is_numeric_column(self, header, r, i);
        if (is_numeric
                ? ksv_recurs_below(self, r, i, 1) || stands_for_a_number(r->split.scope, cell)
                : is_value(self, r, i))
            return false;
        if (!is_numeric)
            continue;
        above_numbers++;
        units += ksv_is_word(cell) || strchr("$%", *cell.start);
        last = i;
    }
    return units > 0 && (above_numbers > 1 || (r->texts == 1 && last + 1 >= header->split.filled));
}
