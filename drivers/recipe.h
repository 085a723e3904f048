/* The settings of `fit` and `stream`: one list of keys for the learner, the table and the seed. */
#ifndef KSV_RECIPE_H
#define KSV_RECIPE_H

#include "io/model_file.h"
#include "io/yaml.h"
#include "problems/problem.h"

typedef struct {
    ksv_settings learner, table;
    ksv_seed seed;
    const char *const *labels; /* of a stream's two classes; NULL if not given */
} ksv_recipe;

/* Adds a key to the user's settings, unless they have it. */
void ksv_recipe_default(ksv_scope *scope, ksv_node *given, const char *key, const char *text);
/* `given` names a learner. `table` is NULL for a stream. */
ksv_recipe ksv_recipe_read(ksv_scope *scope, const char *table, ksv_node given);

/* Prints one line of CSV: the value in the table's units, or its class. NaN stands for none. */
void ksv_print_prediction(ksv_scope *scope, const ksv_encoding *encoding, double value);

#endif
