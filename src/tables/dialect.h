/* Works out how a delimited table is written, from its first rows. */
#pragma once

#include "tables/builder.h"
#include "tables/numbers.h"
#include "tables/verbatim.h"

typedef struct {
    size_t width;         /* cells in a row, without empty columns at the end */
    size_t indices;       /* cells at the start of a row that are its name or number, not data */
    const char **names;   /* of the data columns; NULL without a header */
    char *is_categorical; /* likewise, if the file declares such things */
    unsigned *declared_markers; /* likewise, those among a column's declared values */
    const char **date_formats;  /* likewise, for strptime; NULL for any other column */
    ksv_verbatim *verbatim;
    ksv_cell_counts *counts; /* of each column, if the verbatim cells are still to be reviewed */
    size_t titles, units;    /* rows above the header, and below it */
    ksv_notation notation;
    bool doubts_points;
    bool quotes_texts;    /* in its first rows, and not their numbers, as R does */
    bool watches_mark;    /* since rows are answered before the later ones are seen */
    char doubtful_mark;   /* under which a cell such as 1.498 has been read; else 0 */
    unsigned char *kinds; /* for each column, the kinds of number that bear on 1.498 */
    ksv_splitter body;    /* about to split the next row of data */
} ksv_dialect;

/* `is_live` if the lines end with the first row of data. */
ksv_dialect ksv_dialect_of(ksv_splitter lines, const ksv_reading *reading, bool is_live);
/* Whether the lines reach past the titles, the header and its units. `is_final` if no more follow.
 */
bool ksv_has_data(ksv_splitter lines, const ksv_reading *reading, bool is_final);
/* A table with names and a description, and no rows yet. */
ksv_table ksv_dialect_head(ksv_scope *scope, const ksv_dialect *dialect);
/* Adds the body's latest row to the table, and refuses a ragged or ambiguous one. */
void ksv_dialect_add_row(ksv_dialect *dialect, ksv_builder *builder);
