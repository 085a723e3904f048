/* What the public calls share: failures become statuses, and a new model replaces the old one only
 * once it is whole. */
#pragma once

#include "estimator/estimator.h"

/* Does `work` in a scope that ends with it: within the estimator's, or on its own if that is NULL,
 * as a call on a const estimator must. */
ksv_status ksv_call(ksv_estimator *estimator, ksv_work *work, void *context, ksv_error *error);

typedef void ksv_filling(ksv_estimator *fresh, ksv_scope *brief, void *context);

/* Has `fill` make an estimator from one that has only its scopes. `*out` is NULL on a failure. */
ksv_status ksv_create(ksv_estimator **out, ksv_filling *fill, void *context, ksv_error *error);
/* Has `fill` train a copy that has the settings but has seen no rows, and keeps it on success. */
ksv_status ksv_renew(ksv_estimator *estimator, ksv_filling *fill, void *context, ksv_error *error);

/* For an observer whose context begins with a pointer to the estimator: runs its callback. */
void ksv_call_back(void *context, ksv_scope *scope, double done);

/* The caller's rows, checked. A table gets a source if it has none. */
ksv_table ksv_checked_table(ksv_scope *scope, const ksv_table *table);
ksv_samples ksv_checked_matrix(ksv_scope *scope, const ksv_estimator *estimator,
                               const ksv_dataset *rows, bool with_targets);
/* As ksv_weigh_rows. */
void ksv_weigh_matrix(ksv_scope *scope, const ksv_dataset *given, bool answers, ksv_encoded *rows);
/* Refuses settings that do not suit these encoded rows. Targets of ±1 may be classes. */
ksv_shape ksv_check_learner(ksv_scope *scope, ksv_estimator *estimator, const ksv_schema *schema,
                            const ksv_samples *rows);
