/* Reads a table in whatever form it was saved: whole, or some rows at a time. */
#pragma once

#include "tables/verbatim.h"
#include "tables/window.h"

typedef struct ksv_reader ksv_reader;

typedef enum {
    KSV_WHOLE,     /* for one call, which leaves out empty rows at either end */
    KSV_IN_BLOCKS, /* in flat memory */
    KSV_FOR_PAGES, /* likewise, but with the cells of KSV_WHOLE, and any empty rows at the end */
    KSV_LIVE_ROWS  /* delimited text, with no look ahead past the first row of data */
} ksv_reading_pace;

ksv_reader *ksv_reader_open(ksv_scope *scope, const char *path, const ksv_reading *reading,
                            ksv_reading_pace pace);
/* The same for a text that comes from elsewhere than a file. */
ksv_reader *ksv_reader_of_text(ksv_scope *scope, const char *name, ksv_fetch *fetch, void *source,
                               const ksv_reading *reading, ksv_reading_pace pace);

/* The next rows, in `scope`: as many as make `cells` if each counts for at least `width`, or one.
 * There may be none at the end. */
ksv_table *ksv_reader_next(ksv_reader *reader, ksv_scope *scope, size_t cells, size_t width);
bool ksv_reader_has_ended(const ksv_reader *reader);
/* The columns, the form and the count of rows so far; no cells. */
ksv_table ksv_reader_summary(const ksv_reader *reader);
/* Of the rows so far, those up to the last that is not empty. */
size_t ksv_reader_filled_rows(const ksv_reader *reader);
bool ksv_reader_is_sparse(const ksv_reader *reader);
bool ksv_reader_has_decimal_commas(const ksv_reader *reader);

/* After the last row: what a second pass must keep verbatim, if the first kept too little; else
 * NULL. */
const ksv_verbatim *ksv_reader_review(ksv_reader *reader);
/* Leaves out a last row of totals, and checks the names. For all the rows of a reader. */
void ksv_table_finish(ksv_scope *scope, ksv_table *table, bool is_text);

/* Of a reader whose pace is KSV_WHOLE. */
ksv_table *ksv_reader_all(ksv_reader *reader);
ksv_table *ksv_table_read(ksv_scope *scope, const char *path, const ksv_reading *reading);
