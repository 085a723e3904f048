/* The first fault in each column of a table, so that one message can list them all. */
#pragma once

#include "prepare/cells.h"

typedef struct {
    ksv_scope *scope;
    const ksv_table *table;
    struct ksv_fault *faults; /* NULL until there is one */
} ksv_faults;

/* A row or column of SIZE_MAX stands for the whole column, or for an input that a sparse table
 * leaves out. */

bool ksv_has_fault(const ksv_faults *faults, size_t column);
/* Only a column's first fault counts. */
void ksv_note_fault(ksv_faults *faults, size_t row, size_t column, const char *reason);
/* Fails if there is any. */
void ksv_refuse_faults(const ksv_faults *faults);
