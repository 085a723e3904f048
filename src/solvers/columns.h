/* A model's values on a shard, from kept kernel columns. For weights that all change at each step
 * while few centres do. */
#pragma once

#include "base/team.h"
#include "solvers/model.h"

typedef struct {
    ksv_scope *scope;
    ksv_shard shard;
    ksv_points points;
    size_t count;
    double **kept; /* in the order of the model's centres */
    size_t *rows;  /* of those centres */
    double *values, *point;
} ksv_columns;

ksv_columns ksv_columns_new(ksv_scope *scope, const ksv_samples *train, ksv_shard shard);
/* Brings `values` up to date. Since the last call, centres may have left or joined at the end. */
void ksv_columns_evaluate(ksv_columns *columns, const ksv_model *model);
