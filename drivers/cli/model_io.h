/* What `fit`, `predict` and `stream` share. They use an estimator through its public calls. */
#ifndef KSV_MODEL_IO_H
#define KSV_MODEL_IO_H

#include "cli/options.h"
#include "kernsieve/kernsieve.h"

/* Fails as a public call has. */
void ksv_require_ok(ksv_scope *scope, ksv_status status, const ksv_error *error);

/* The scope owns both of these. */

/* From the values of --set. `defaults` holds KEY=VALUE texts, and ends with NULL. */
ksv_estimator *ksv_estimator_of_options(ksv_scope *scope, const ksv_arguments *arguments,
                                        const char *const *defaults);
/* Also pins the BLAS core that trained the model, if this processor can run it. */
ksv_estimator *ksv_estimator_of_file(ksv_scope *scope, const char *path);

/* Finds and reads a table that the user has named, and says how it was read. */
const ksv_table *ksv_table_of_operand(ksv_scope *scope, const char *name);

/* Prints one line of CSV: a value, or a class's label. */
void ksv_print_prediction(ksv_scope *scope, const ksv_description *model, double value);

#endif
