/* Raw rows, before any column is given a role. */
#ifndef KERNSIEVE_TABLE_H
#define KERNSIEVE_TABLE_H

#include <stddef.h>

/* A text or a number. It is missing if it has neither: a NULL text and NaN. A category or a label
 * has both if it is a number that was not written in its shortest form, such as 07 or 3.10. */
typedef struct {
    double number;
    const char *text;
} ksv_cell;

/* Borrowed only during a call. Only the first three fields are required. */
typedef struct {
    size_t rows, columns;
    const double *numbers;      /* rows × columns, row by row; NaN where a cell is missing */
    const char *const *texts;   /* likewise; NULL where a cell is a number */
    const char *const *names;   /* of the columns; without them, they are "1", "2", ... */
    int is_sparse;              /* the names are indices, and a column that it lacks is all zeros */
    const char *is_categorical; /* for each column, not 0 if even its numbers are categories */
    /* For messages: */
    const char *source;  /* such as a file's path */
    const char *form;    /* how it was read, in words */
    const size_t *lines; /* where each row is in the source */
    /* If not 0, a cell with a text may have a number too, which that text spells. Categories and
     * classes then go by their spelling. Otherwise the number of such a cell is not read. */
    int has_spellings;
    const double *sample_weight; /* how many times each row counts in training; NULL for once */
} ksv_table;

#endif
