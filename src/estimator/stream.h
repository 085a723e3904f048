/* The rows that one call gives a stream learner, and the start of a stream from its first rows. */
#pragma once

#include "estimator/call.h"

typedef struct {
    const ksv_dataset *matrix;
    const ksv_table *table; /* one of these two is set */
    ksv_encoded rows;       /* with a target of NaN in those that are only predicted */
    double *series;         /* the history, and then the table's rows; NULL unless it is a series */
} ksv_stream_rows;

static inline size_t ksv_given_count(const ksv_stream_rows *self) {
    return self->table ? self->table->rows : self->matrix ? self->matrix->count : 0;
}

void ksv_require_stream(ksv_scope *scope, const ksv_estimator *estimator);
/* Sets `rows` and `series`. */
void ksv_encode_stream(ksv_scope *scope, ksv_stream_rows *self, const ksv_estimator *estimator,
                       const ksv_schema *schema);
/* For ksv_renew, with such rows as its context. They give the scaling and sigma, or one row begins
 * a stream that adapts. They are learnt afterwards, like any others. */
void ksv_start_stream(ksv_estimator *fresh, ksv_scope *brief, void *context);
