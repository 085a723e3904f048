/* An estimator's settings, from one list of "key=value" texts. */
#pragma once

#include "base/params.h"
#include "base/random.h"
#include "prepare/cells.h"

typedef struct {
    ksv_settings learner, table;
    ksv_seed seed;
    const ksv_cell
        *labels;        /* in order, and then a missing cell; NULL if they are left to the rows */
    size_t outputs;     /* of a matrix */
    bool has_tolerance; /* the user gave epsilon */
    bool has_step_limit, has_step_size, has_train; /* and max_steps, step_size and train */
    bool has_class_weights;
} ksv_setup;

/* Repeats of a list add up, and of any other key the last wins. An estimator for tables has the
 * defaults of `kernsieve fit`. Any other prepares nothing unasked, and takes fewer keys. */
ksv_setup ksv_setup_read(ksv_scope *scope, const char *const *given, bool is_for_tables);
/* Fills the table's defaults for a fit. */
void ksv_setup_resolve(ksv_scope *scope, ksv_setup *self);

/* The key as the table knows it. A plug-in's parameter takes the place of a table's key of that
 * name, which is then written table.KEY; NULL for such a parameter. */
const char *ksv_table_key_in(const ksv_component *learner, const char *key);
