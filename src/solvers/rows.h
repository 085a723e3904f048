/* A growing list of copies of training rows. */
#pragma once

#include "base/sharding.h"

typedef struct {
    ksv_scope *scope;
    ksv_samples samples;
    size_t *origins; /* each row's number in the training set */
} ksv_rows;

ksv_rows ksv_rows_new(ksv_scope *scope, size_t inputs);
/* `from` must not be this list's own samples. */
void ksv_rows_add(ksv_rows *rows, const ksv_samples *from, size_t row, size_t origin);
/* The later rows move down. */
void ksv_rows_remove(ksv_rows *rows, size_t index);

/* Orders two rows by their inputs and functionals. */
int ksv_compare_inputs(const ksv_samples *a, size_t i, const ksv_samples *b, size_t j);
/* Looks for rows with equal inputs. True, with their numbers in `conflict`, if two have targets
 * more than `gap` apart. If the rows are whole and `is_repeat` is not NULL, flags all but one row
 * of each such group. */
bool ksv_find_duplicates(ksv_scope *scope, const ksv_samples *samples, double gap,
                         size_t conflict[2], bool *is_repeat);
double ksv_largest_target(const ksv_samples *samples);
