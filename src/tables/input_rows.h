/* Rows of delimited text from standard input, each as soon as it has arrived. */
#ifndef KSV_INPUT_ROWS_H
#define KSV_INPUT_ROWS_H

#include "tables/dialect.h"

typedef struct {
    ksv_scope *scope;
    ksv_buffer held;
    size_t taken, lines; /* bytes of `held`, and lines of the input, that are done with */
    bool has_ended;
    size_t columns;        /* that a model expects; 0 if there is none */
    ksv_dialect dialect;   /* its body holds the first rows of data */
    const ksv_table *head; /* the columns, and no rows; NULL before the first row */
} ksv_input_rows;

/* From now on SIGINT, SIGTERM and SIGUSR1 end the input with KSV_STOPPED. */
ksv_input_rows ksv_input_rows_new(ksv_scope *scope, size_t columns);
/* A table of one row, in `scope` and until the next call; NULL at the end. Standard output is
 * flushed before any wait. */
ksv_table *ksv_input_rows_next(ksv_input_rows *input, ksv_scope *scope);

#endif
