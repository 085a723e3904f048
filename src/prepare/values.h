/* A cell's value: a number, a time in seconds, the index of a level, or that of a class. */
#pragma once

#include "prepare/faults.h"
#include "prepare/schema.h"

/* The inputs, or the target, that come from one raw value. */
typedef struct {
    const ksv_input *inputs;
    size_t count;
    ksv_levels levels;
    bool is_target; /* or a past value of one */
    size_t place;   /* the table's column; KSV_ABSENT if a sparse table leaves it out */
    ksv_level_hints hints;
} ksv_source_cell;

/* NaN for a gap, which is a missing cell or an unknown level, and for a fault, which is noted. A
 * gap is a fault unless `allows_gap`. */
double ksv_cell_value(ksv_faults *faults, const ksv_schema *schema, const ksv_source_cell *source,
                      size_t row, bool allows_gap);
ksv_functional ksv_cell_functional(ksv_faults *faults, const ksv_schema *schema, size_t row,
                                   size_t column);
