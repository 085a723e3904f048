#pragma once

#include "prepare/cells.h"

/* Whether the last row holds the sums of the others, as spreadsheets add them. */
bool ksv_ends_with_totals(const ksv_table *table);
