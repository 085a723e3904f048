/* Works out how a delimited table is written, from its first rows. */
#ifndef KSV_DIALECT_H
#define KSV_DIALECT_H

#include "tables/builder.h"

typedef struct {
    char delimiter, mark; /* between cells; before the decimals */
    size_t width;         /* cells in a row, without empty columns at the end */
    size_t indices;       /* cells at the start of a row that are its name or number, not data */
    const char **names;   /* of the data columns; NULL without a header */
    size_t titles;        /* rows above the table */
    ksv_splitter body;    /* about to split the first row of data */
} ksv_dialect;

ksv_dialect ksv_dialect_of(ksv_scope *scope, const char *path, char *text);
/* Whether the text reaches past the titles and the header. */
bool ksv_has_data(ksv_scope *scope, const char *path, char *text);
/* The mark that the rows from here on use, if they show one. */
char ksv_decimal_mark(ksv_splitter body, char otherwise);
/* Adds the splitter's latest row to the table, and refuses a ragged one. */
void ksv_dialect_add_row(const ksv_dialect *dialect, const ksv_splitter *split, ksv_scope *scope,
                         ksv_table *table);
/* A table with names and a description, and no rows yet. */
ksv_table *ksv_dialect_table(ksv_scope *scope, const ksv_dialect *dialect);

#endif
