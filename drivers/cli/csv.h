/* CSV on standard output, a cell at a time. */
#pragma once

#include "base/text.h"
#include "kernsieve/kernsieve.h"

typedef struct {
    ksv_scope *scope;
    size_t cells; /* in the line so far */
} ksv_csv;

/* Text that a spreadsheet would run as a formula gets a leading apostrophe. */
void ksv_csv_text(ksv_csv *csv, const char *text);
void ksv_csv_numbers(ksv_csv *csv, const double *numbers, size_t count);
/* A number in its shortest form; nothing if it is missing. */
void ksv_csv_cell(ksv_csv *csv, ksv_cell cell);
/* A value, or a class's label. */
void ksv_csv_prediction(ksv_csv *csv, const ksv_description *model, double value);
void ksv_csv_end_line(ksv_csv *csv);
