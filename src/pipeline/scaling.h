/* The first stage of a table's pipeline: clipping, mean imputation and standard scaling, learnt
 * from the training rows alone. A regression's targets are centred, and never scaled. A
 * derivative's target is scaled with its input, so the equation that is solved stays the same. */
#pragma once

#include "numeric/elementary.h"
#include "pipeline/stage.h"
#include "prepare/schema.h"

enum { KSV_SCALING_FIELDS = 7 };

/* The last of some far values of an input, where others lie far beyond them. */
typedef struct {
    size_t input;
    double value;
} ksv_break;

typedef struct {
    ksv_schema *schema;
    /* One block of arrays. Each has an entry for every input of the schema, and then every output.
     */
    double *mean;          /* stands in for a missing cell */
    double *shift, *scale; /* (value − shift) / scale goes on; a scale of 0 leaves the input out */
    double *low, *high;    /* a value beyond is clipped to these, if low < high */
    double *least, *greatest; /* of the values that were learnt; NaN if that is not known */
    /* These are not saved. */
    bool lacks_target_ranges; /* both ends are then 0, as in format 2 */
    bool *has_outliers; /* for each column, a far input too; NULL unless they were looked for */
    double
        *suspects; /* likewise: a far value that repeats, as a missing-value marker would; or NaN */
    size_t outlier_rows; /* that are left out */
    ksv_break *breaks;   /* each side of an input from the nearest */
    size_t break_count;
} ksv_scaling;

/* It works in place, and writes nothing if it would change nothing. It also saves the schema. */
extern const ksv_transform_type ksv_scaling_transform;

/* It changes nothing yet. */
ksv_scaling *ksv_scaling_new(ksv_scope *scope, ksv_schema *schema);
/* Of the same schema. */
void ksv_scaling_copy(ksv_scaling *to, const ksv_scaling *from);

/* A flag for each row. */
typedef struct {
    bool *is_left_out, *has_far_input;
} ksv_outliers;

/* In these two, the rows are not yet scaled, and `list` may be NULL. */

/* Also sets the limits of the inputs. `owner` owns the scaling. */
ksv_outliers ksv_find_outliers(ksv_scope *owner, ksv_scope *scope, ksv_scaling *self,
                               const ksv_samples *train, const ksv_split *list);
void ksv_scaling_fit(ksv_scope *scope, ksv_scaling *self, const ksv_samples *train,
                     const ksv_split *list);
/* Widens the ranges to take in these unscaled rows. */
void ksv_widen_ranges(ksv_scope *scope, ksv_scaling *self, const ksv_samples *rows);
/* Fills the gaps of an unscaled row with running means. These and the ranges take the row in if it
 * is the stream's row to learn of this number, from 1; 0 is for a row that is only predicted. */
void ksv_follow_row(ksv_scope *scope, ksv_scaling *self, const ksv_samples *row, size_t number);
bool ksv_scaling_is_identity(const ksv_scaling *self);
ksv_samples ksv_scaling_apply(ksv_scope *scope, const void *scaling, const ksv_samples *rows);
/* Of one row's inputs, in place. */
void ksv_scaling_undo(const ksv_scaling *self, double *x);
/* From a scaled row to an encoded one, with every input of the schema. */
void ksv_unscale(const ksv_scaling *self, const double *scaled, double *x);
/* For each of the inputs after scaling, its group, rising from 0. The levels of a category are one,
 * and so are the sine and cosine of a cycle. `self` may be NULL. */
size_t *ksv_input_groups(ksv_scope *scope, const ksv_scaling *self, size_t inputs);
/* Lines that say what the schema and the scaling did with which columns. Ends with NULL. */
const char *const *ksv_scaling_notes(ksv_scope *scope, const ksv_scaling *self,
                                     size_t rows_left_out);

static inline double ksv_target_shift(const ksv_scaling *self, size_t output) {
    return self->shift[self->schema->count + output];
}

/* Between a scaled target, or a prediction of one, and the table's units. */
static inline double ksv_raw_target(const ksv_scaling *self, size_t output, double value) {
    value += ksv_target_shift(self, output);
    return self->schema->targets[output].is_logged ? ksv_exp(value) : value;
}

static inline double ksv_scaled_target(const ksv_scaling *self, size_t output, double raw) {
    return (self->schema->targets[output].is_logged ? ksv_log(raw) : raw) -
           ksv_target_shift(self, output);
}
