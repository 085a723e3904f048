/* A category or class is its text, even if that looks like a number or like a gap. Readers keep
 * such cells as they were written, but only in the columns that may need it. */
#pragma once

#include "tables/reading.h"
#include "tables/splitter.h"

/* Of one column. */
typedef struct ksv_verbatim {
    bool numbers;          /* keep their spelling */
    unsigned bare, quoted; /* the markers that are text; see ksv_marker_bit */
} ksv_verbatim;

/* As far as the settings, the model and the head of the file tell. */
ksv_verbatim *ksv_verbatim_of(ksv_scope *scope, const ksv_reading *reading, const ksv_table *head);

/* The cells of one column, so far. */
typedef struct {
    size_t numbers, texts, bare_texts, bare_cells;
    size_t bare_na, quoted_na, quoted_markers;
    bool has_lost_spellings;
} ksv_cell_counts;

/* Whether the double alone says how the number was written, as it does for 7 and -12. */
bool ksv_is_plain_number(ksv_span cell);
void ksv_count_cell(ksv_cell_counts *counts, ksv_span cell, double number);
/* Adds what the whole file shows, and says whether it must be read again. Fails if NA may be a
 * class or a gap, and many rows have it. */
bool ksv_review_verbatim(ksv_scope *scope, const ksv_reading *reading, const ksv_table *head,
                         const ksv_cell_counts *counts, ksv_verbatim *columns);
