/* The first rows of a delimited text, split at the delimiter that suits them best. */
#pragma once

#include "tables/hints.h"
#include "tables/numbers.h"

typedef struct {
    ksv_splitter before; /* about to split this row */
    ksv_splitter split;  /* with cells of its own */
    size_t numbers, texts;
} ksv_sample_row;

typedef struct {
    ksv_sample_row *rows; /* and one more, which has only `before` */
    size_t count;
    size_t usual, filled; /* the commonest cell count; the most that such a row fills */
    const ksv_reading *reading;
} ksv_sample;

ksv_sample ksv_sample_take(ksv_splitter lines, const ksv_reading *reading);
/* Whether a quote opens one of its cells and does not close at its end. */
bool ksv_has_open_quote(const ksv_sample_row *row);
bool ksv_sample_row_take(ksv_splitter *splitter, ksv_sample_row *row);

/* The number of titles and headers before the first row of data. */
size_t ksv_rows_above_data(const ksv_sample *sample);
/* The one among those rows that names the columns; NULL if none does. */
const ksv_sample_row *ksv_find_header(const ksv_sample *sample, size_t rows_above);

/* The comment just above the data, split into `out`, if it names the columns; else NULL. */
const ksv_sample_row *ksv_find_commented_header(const ksv_sample *sample,
                                                const ksv_sample_row *data, ksv_sample_row *out);
/* Whether the row, which follows the header, holds units. */
bool ksv_is_units(const ksv_sample *sample, const ksv_sample_row *header,
                  const ksv_sample_row *row);

static inline ksv_hint ksv_row_hint(const ksv_sample *sample, const ksv_sample_row *row) {
    return ksv_hint_on(sample->reading->model, &row->split);
}
