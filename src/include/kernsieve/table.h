/* Raw rows, before any column is given a role. */
#ifndef KERNSIEVE_TABLE_H
#define KERNSIEVE_TABLE_H

#include <stddef.h>

/* A text, or else a number. It is missing if it has neither: a NULL text and NaN. */
typedef struct {
    double number;
    const char *text;
} ksv_cell;

/* Borrowed only during a call. Only the first three fields are required. */
typedef struct {
    size_t rows, columns;
    const double *numbers;      /* rows × columns, row by row; NaN where a cell is missing */
    const char *const *texts;   /* likewise; a cell whose text is not NULL has no number */
    const char *const *names;   /* of the columns; without them, they are "1", "2", ... */
    int is_sparse;              /* the names are indices, and a column that it lacks is all zeros */
    const char *is_categorical; /* for each column, not 0 if even its numbers are categories */
    /* For messages: */
    const char *source;  /* such as a file's path */
    const char *form;    /* how it was read, in words */
    const size_t *lines; /* where each row is in the source */
} ksv_table;

#endif
