/* How the cells of a table become a learner's inputs and target. */
#ifndef KSV_ENCODING_H
#define KSV_ENCODING_H

#include "base/samples.h"
#include "kernels/kernel.h"
#include "problems/cells.h"

typedef enum { KSV_MISSING_ERROR, KSV_MISSING_DROP, KSV_MISSING_MEAN } ksv_missing;

typedef struct {
    size_t column;
    size_t offset;  /* rows further down the table, in an embedded series */
    ksv_cell level; /* missing, unless this input is 1 where the column has that value */
    bool is_logged;
    double mean;         /* stands in for a missing cell */
    double shift, scale; /* the learner sees (value − shift) / scale; a scale of 0 leaves it out */
} ksv_input;

typedef struct {
    const char *const *columns; /* the table's names */
    bool has_header;
    size_t count;
    ksv_input *inputs;
    ksv_input target; /* never scaled, and shifted only in a regression */
    bool is_classification;
    ksv_cell labels[2];       /* of the classes −1 and +1 */
    size_t functional_column; /* counted from 1; 0 if every row is a value */
    bool is_isotropic;        /* all inputs share one scale, as Laplacians need */
    ksv_missing missing;
    ksv_cell marker; /* a further sign of a missing cell */
} ksv_encoding;

/* Encoded rows, and the line of each. */
typedef struct {
    ksv_samples samples;
    size_t *lines;
} ksv_encoded;

/* Gives each column its role, from the settings of the `table` problem. */
ksv_encoding *ksv_encoding_new(ksv_scope *scope, const ksv_settings *settings,
                               const ksv_table *table);
#define KSV_ABSENT SIZE_MAX
/* Where each of the encoding's columns is in `table`: by name if both have a header, else by
 * position. An input is absent only from a sparse table. */
size_t *ksv_place_columns(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table,
                          bool needs_target);
/* Encodes any table with the same columns, not yet scaled. */
ksv_encoded ksv_encode(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table);

/* The same for prediction: the table needs no target, and the targets are left 0. */
ksv_encoded ksv_encode_inputs(ksv_scope *scope, const ksv_encoding *encoding,
                              const ksv_table *table);
/* One row's own target; NaN if the cell or its column is missing. */
double ksv_encode_target(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table,
                         size_t row);
/* The number of inputs after scaling. */
size_t ksv_encoding_width(const ksv_encoding *encoding);

/* Learns the means, and with `standardise` the scaling, from unscaled rows. */
void ksv_scaling_fit(ksv_scope *scope, ksv_encoding *encoding, const ksv_samples *train,
                     bool standardise);
/* In place. The rows may lose inputs. */
void ksv_scaling_apply(const ksv_encoding *encoding, ksv_samples *rows);
/* Undoes the scaling of one row's inputs, in place. */
void ksv_scaling_undo(const ksv_encoding *encoding, double *x);

/* Takes values of the rows' normalised functionals back to the table's units, in place. Without an
 * encoding, it undoes the normalising alone. */
void ksv_restore_targets(const ksv_encoding *encoding, const ksv_kernel *kernel,
                         const ksv_samples *rows, double *values);

/* Orders cells: numbers first, then texts. */
int ksv_cell_compare(const void *a, const void *b);
/* The cell, or a missing one if it holds the marker. */
ksv_cell ksv_encoding_cell(const ksv_encoding *encoding, const ksv_table *table, size_t row,
                           size_t column);
const char *ksv_cell_text(ksv_scope *scope, ksv_cell cell);

#endif
