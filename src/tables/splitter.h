/* Splits text into rows of cells, passing over comments. */
#pragma once

#include "prepare/cells.h"

typedef struct {
    char *start, *end;
    char quote; /* 0 if the cell had none */
    bool has_escapes;
} ksv_span;

typedef struct {
    ksv_scope *scope;
    const char *path;
    char *at;
    size_t next_line;
    char delimiter; /* a space stands for any run of spaces and tabs */
    bool is_arff; /* apostrophes quote too, a backslash escapes, and % begins a comment anywhere */
    bool is_lenient; /* an unclosed quote is text, not an error */
    bool goes_on;    /* more text follows, so a row with an open quote waits for it */
    size_t width; /* of the table, once known. Rows with no content then count, and in one column so
                     do blank lines */
    bool has_no_comments;
    bool pads_cells;          /* its rows have a space after each delimiter */
    bool has_marked_rows;     /* such as #2,1.5,3, which are then not comments */
    const char *spaced_marks; /* that begin such rows even with a space after them; may be NULL */
    size_t most_texts;        /* in such a row, if it has no number or is split at spaces */
                              /* The latest row: */
    ksv_span *cells;
    /* Unless NULL, room for `width` numbers, which are read with `mark` on the way. NaN where the
     * cell is not simply a number. */
    double *numbers;
    char mark;
    size_t count, filled; /* `filled` leaves out empty cells at the end */
    size_t line;
    bool follows_gap;
    char *comment;                /* the text of the comment line just before it, or NULL */
    size_t comments, marked_rows; /* so far */
} ksv_splitter;

ksv_splitter ksv_splitter_new(ksv_scope *scope, const char *path, char *text, char delimiter);
/* False at the end of the text. Changes no text. */
bool ksv_split_row(ksv_splitter *splitter);
void ksv_skip_line(ksv_splitter *splitter);
/* Ends the cell with a NUL, in place, and undoes escapes and the doubling of quotes. */
char *ksv_span_text(ksv_span span);
/* The same text, with no change to the span. */
char *ksv_span_copy(ksv_scope *scope, ksv_span span);
ksv_span ksv_span_trimmed(ksv_span span);
bool ksv_span_number(ksv_span span, char mark, double *number);
/* Empty, or one of the usual markers such as NA. */
bool ksv_span_is_missing(ksv_span span);

/* Of the latest row. */
static inline bool ksv_is_padded(const ksv_splitter *row) {
    return row->count > 1 && row->cells[1].start[row->cells[1].quote ? -2 : -1] == ' ';
}

static inline bool ksv_span_spells(ksv_span cell, const char *text, size_t length) {
    return (size_t)(cell.end - cell.start) == length && memcmp(cell.start, text, length) == 0;
}
