#include "tables/clues.h"

#include <ctype.h>
#include <strings.h>

typedef ksv_sample_row row;

bool ksv_is_word(ksv_span cell) {
    const char *start = ksv_after_sign(cell.start);
    if (!ksv_is_text(cell) || (cell.end - start <= 8 && cell.end - start >= 3 &&
                               strncasecmp(start, "infinity", (size_t)(cell.end - start)) == 0))
        return false;
    while (start < cell.end && !isalpha((unsigned char)*start) && (unsigned char)*start < 128)
        start++;
    return start < cell.end;
}

bool ksv_has_numbers_below(const ksv_sample *self, const row *r, size_t column) {
    for (r++; r < self->rows + self->count; r++)
        if (column < r->split.count && !isnan(ksv_number_in(r->split.cells[column])))
            return true;
    return false;
}

bool ksv_recurs_below(const ksv_sample *self, const row *r, size_t column, size_t least_numbers) {
    ksv_span cell = r->split.cells[column];
    for (r++; r < self->rows + self->count; r++)
        if (column < r->split.count && r->numbers >= least_numbers &&
            ksv_span_spells(r->split.cells[column], cell.start, (size_t)(cell.end - cell.start)))
            return true;
    return false;
}

bool ksv_is_marker(const ksv_reading *reading, ksv_span cell) {
    for (size_t i = 0; i < reading->marker_count; i++)
        if (reading->markers[i].text &&
            ksv_span_spells(cell, reading->markers[i].text, strlen(reading->markers[i].text)))
            return true;
    return false;
}
