/* Raw rows, before any column is given a role. */
#ifndef KERNSIEVE_TABLE_H
#define KERNSIEVE_TABLE_H

#include <stddef.h>

/** A text or a number. It is missing if it has neither. A category or a label has both if it is a
 * number that was not written in its shortest form, such as 07 or 3.10. */
typedef struct {
    /** NaN if it has no number. */
    double number;
    /** NULL if it has no text. */
    const char *text;
} ksv_cell;

/** Raw rows, which are borrowed only during a call. Only the first three fields are required. */
typedef struct {
    /** The number of rows. */
    size_t rows;
    /** The number of columns. */
    size_t columns;
    /** rows × columns, row by row, with NaN where a cell is missing. */
    const double *numbers;
    /** rows × columns, with NULL where a cell is a number. */
    const char *const *texts;
    /** The columns' names. Without them, they are "1", "2" and so on. */
    const char *const *names;
    /** If not 0, the names are indices, and a column that the table lacks is all zeros. */
    int is_sparse;
    /** For each column, not 0 if even its numbers are categories. */
    const char *is_categorical;
    /** For messages: where the rows come from, such as a file's path. */
    const char *source;
    /** For messages: how they were read, in words. */
    const char *form;
    /** For messages: where each row is in the source. */
    const size_t *lines;
    /** If not 0, a cell with a text may have a number too, which that text spells. Categories and
     * classes then go by their spelling, so 3.1 and 3.10 stay apart. Otherwise the number of such a
     * cell is not read. */
    int has_spellings;
    /** How many times each row counts in training, or NULL for once. */
    const double *sample_weight;
} ksv_table;

#endif
