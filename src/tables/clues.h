/* What a cell and its column show of the row that it is in. */
#pragma once

#include "tables/sample.h"

/* Text that could name a column: not a mark such as "-", and not an infinity. */
bool ksv_is_word(ksv_span cell);
/* One of the user's markers of missing cells. */
bool ksv_is_marker(const ksv_reading *reading, ksv_span cell);
bool ksv_has_numbers_below(const ksv_sample *sample, const ksv_sample_row *row, size_t column);
/* Whether the cell comes again, in a row with at least so many numbers. */
bool ksv_recurs_below(const ksv_sample *sample, const ksv_sample_row *row, size_t column,
                      size_t least_numbers);
