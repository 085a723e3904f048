/* How many times each row counts: the product of its weight in the table's `weight` column, its
 * `sample_weight`, and the weight of its class. */
#pragma once

#include "prepare/schema.h"

/* Gives encoded rows the first two of those. `place` is the table's column of weights, or
 * KSV_ABSENT. A row of weight 0 is dropped or, if it is to be answered, loses its target. */
void ksv_weigh_rows(ksv_scope *scope, const ksv_table *table, size_t place, bool answers,
                    ksv_encoded *rows);
/* For each class, from the key class_weight; NULL if that is not set. `train` gives the weights
 * that balance the classes; it is NULL in a stream. */
const double *ksv_class_weights(ksv_scope *scope, const ksv_settings *settings,
                                const ksv_schema *schema, const ksv_samples *train);
/* `class_weights` may be NULL. */
void ksv_weigh_classes(ksv_scope *scope, const double *class_weights, ksv_samples *rows);
