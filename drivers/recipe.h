/* The settings of `fit` and `stream`: one list of keys for the learner, the table and the seed. */
#ifndef KSV_RECIPE_H
#define KSV_RECIPE_H

#include "io/model_file.h"
#include "problems/problem.h"

typedef struct {
    ksv_settings learner, table;
    ksv_seed seed;
    const char *const *labels; /* of a stream's two classes; NULL if not given */
} ksv_recipe;

/* `overrides` holds KEY=VALUE texts. `defaults`, likewise, apply only if they name no learner. */
ksv_recipe ksv_recipe_read(ksv_scope *scope, const char *table, const char *const *defaults,
                           const char *const *overrides);

/* Prints one line of CSV: the value in the table's units, or its class. NaN stands for none. */
void ksv_print_prediction(ksv_scope *scope, const ksv_encoding *encoding, double value);

#endif
