/* Weka's ARFF: declarations of the attributes, then comma-separated rows. */
#pragma once

#include "tables/dialect.h"

/* False, and no change, if the lines are not ARFF. */
bool ksv_arff_dialect(ksv_splitter lines, const ksv_reading *reading, ksv_dialect *dialect);
/* Takes any weight, such as {2.5}, off the end of a row; 1 if it has none. Refuses a sparse row. */
double ksv_take_arff_weight(ksv_splitter *row);
/* Sets a cell of the last row to the ISO form of the date that the split row has there. */
void ksv_set_arff_date(ksv_builder *builder, const ksv_splitter *row, size_t column,
                       const char *format);
