/* A table as it was read, before any column is given a role. */
#ifndef KSV_CELLS_H
#define KSV_CELLS_H

#include "base/params.h"

#define KSV_MOST_COLUMNS ((size_t)100000)

typedef struct {
    const char *path;
    const char *form; /* how it was read, in words */
    size_t rows, columns;
    const char **names; /* ends with NULL; without a header, "1", "2", ... */
    bool has_header;
    bool is_sparse;     /* its columns are named by index, and one that it lacks is all zeros */
    double *numbers;    /* row by row; NaN for text and for missing cells */
    const char **texts; /* NULL if no cell is text; else NULL for each cell that is not */
    size_t *lines;      /* where each row is in the file */
} ksv_table;

typedef struct {
    double number;
    const char *text;
} ksv_cell;

static inline ksv_cell ksv_cell_at(const ksv_table *table, size_t row, size_t column) {
    size_t at = row * table->columns + column;
    return (ksv_cell){table->numbers[at], table->texts ? table->texts[at] : NULL};
}

static inline bool ksv_cell_is_missing(ksv_cell cell) {
    return !cell.text && isnan(cell.number);
}

#endif
