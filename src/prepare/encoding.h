/* How the cells of a table become a learner's inputs and target. */
#ifndef KSV_ENCODING_H
#define KSV_ENCODING_H

#include "base/archive.h"
#include "base/samples.h"
#include "kernels/kernel.h"
#include "prepare/cells.h"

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
    /* Only until the scaling is learnt: */
    bool standardises;
    bool keeps_targets; /* they are classes, or may be, so they are not centred */
} ksv_encoding;

#define KSV_LAPLACIAN_NEEDS                                                                        \
    "a Laplacian needs a model whose training rows had one, so that all its inputs share one "     \
    "scale"

/* Encoded rows. A row that `missing` drops has none. */
typedef struct {
    ksv_samples samples;
    size_t *rows; /* the table's row that holds each one's target; NULL if they are all, in order */
} ksv_encoded;

/* Gives each column its role, from the settled keys of a table. The two `labels` come from the
 * table if they are NULL. The encoding borrows only them. */
ksv_encoding *ksv_encoding_new(ksv_scope *scope, const ksv_settings *settings,
                               const ksv_table *table, const ksv_cell *labels);
/* The same for a matrix, whose inputs are named by their numbers from 1. */
ksv_encoding *ksv_encoding_of_matrix(ksv_scope *scope, const ksv_settings *settings,
                                     const ksv_samples *raw);
void ksv_encoding_save(const ksv_encoding *encoding, const ksv_archive *archive);
ksv_encoding *ksv_encoding_load(const ksv_archive *archive);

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
/* Each row's own target; NaN where the cell or its column is missing. */
double *ksv_encode_targets(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table);
/* Inputs alone, from a table in which input k is the column places[k] of the row itself. */
ksv_encoded ksv_encode_placed(ksv_scope *scope, const ksv_encoding *encoding,
                              const ksv_table *table, const size_t *places);
/* The names of the raw values that a row's inputs come from. */
const char *const *ksv_raw_input_names(ksv_scope *scope, const ksv_encoding *encoding);
/* Rows of those values, with or without targets. The result may borrow them. */
ksv_encoded ksv_encode_matrix(ksv_scope *scope, const ksv_encoding *encoding,
                              const ksv_samples *raw);
/* The inputs for `count` values of an encoded series, which target.offset earlier ones precede. */
ksv_encoded ksv_embed(ksv_scope *scope, const ksv_encoding *encoding, const double *series,
                      size_t count);
/* Moves each sample's answer to its row's place among `count`, and makes the others NaN. */
void ksv_spread_answers(const ksv_encoded *rows, double *answers, size_t count);
/* In a classifier, replaces each answer by the index of its label. */
void ksv_choose_labels(const ksv_encoding *encoding, double *answers, size_t count);
/* The number of inputs after scaling. */
size_t ksv_encoding_width(const ksv_encoding *encoding);

/* Learns the means, and any scaling, from unscaled rows. */
void ksv_scaling_fit(ksv_scope *scope, ksv_encoding *encoding, const ksv_samples *train);
bool ksv_scaling_is_identity(const ksv_encoding *encoding);
/* In place, but writes nothing if it would change nothing. The rows may lose inputs. */
void ksv_scaling_apply(const ksv_encoding *encoding, ksv_samples *rows);
/* Undoes the scaling of one row's inputs, in place. */
void ksv_scaling_undo(const ksv_encoding *encoding, double *x);

/* Takes values of the rows' normalised functionals back to the table's units, in place. Without an
 * encoding, it undoes the normalising alone. */
void ksv_restore_targets(const ksv_encoding *encoding, const ksv_kernel *kernel,
                         const ksv_samples *rows, double *values);

/* The cell, or a missing one if it holds the marker. */
ksv_cell ksv_encoding_cell(const ksv_encoding *encoding, const ksv_table *table, size_t row,
                           size_t column);

#endif
