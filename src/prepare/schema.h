/* How the cells of a table become a learner's inputs and target. */
#pragma once

#include "base/archive.h"
#include "base/samples.h"
#include "kernels/kernel.h"
#include "numeric/elementary.h"
#include "prepare/levels.h"
#include "prepare/times.h"

/* The values of the next three are stored in model files: add to the end only. */
typedef enum {
    KSV_MISSING_ERROR,
    KSV_MISSING_DROP,
    KSV_MISSING_MEAN,
    KSV_MISSING_FILL
} ksv_missing;

typedef enum {
    KSV_NUMBER,
    KSV_LEVEL, /* 1 where the column has one value, else 0 */
    KSV_GAP,   /* 1 where the value is missing, else 0 */
    KSV_TIME,  /* in days */
    KSV_SINE,  /* of the phase of a time, or of a periodic number, in its cycle */
    KSV_COSINE,
    KSV_CODE,     /* the index of one of many levels, which pipeline/target_encoding.h replaces */
    KSV_SPHERE_X, /* the longitude's two inputs, cos lat·cos lon and cos lat·sin lon */
    KSV_SPHERE_Y,
    KSV_SPHERE_Z, /* the latitude's, sin lat */
    KSV_HASH_BIT  /* of a category's text, where its levels cannot be known beforehand */
} ksv_input_kind;

enum { KSV_HASH_BITS = 24 };
enum { KSV_MOST_CODES = 16 }; /* for one column; further outputs share them */

/* What the texts of a column were like in the training table. */
typedef enum {
    KSV_ANY_FORM,
    KSV_NAIVE_TIMES,
    KSV_ZONED_TIMES,
    KSV_DURATIONS,
    KSV_WORDS /* in one row, and by a guess */
} ksv_text_form;

typedef enum {
    KSV_UNDECIDED,
    KSV_WANTED, /* undecided too, but never left out */
    KSV_TARGET,
    KSV_FUNCTIONAL,
    KSV_WEIGHT,
    KSV_GROUPING,
    KSV_GRADIENT,
    KSV_NUMERIC,
    KSV_CATEGORICAL,
    KSV_DATED,
    KSV_LOGGED,
    KSV_PERIODIC,
    KSV_LONGITUDE,
    KSV_LATITUDE,
    KSV_IGNORED,
    KSV_IDENTIFIER,
    KSV_EMPTY,
    KSV_BESIDE_SERIES,
    KSV_EXOGENOUS
} ksv_role;

/* The inputs that come from one raw value lie side by side, with levels in order and first. In a
 * series, those of the exogenous columns precede those of the target. */
typedef struct {
    size_t column;
    size_t offset; /* rows further down the table, in an embedded series */
    ksv_input_kind kind;
    ksv_cell level;
    bool is_logged;
    ksv_date_order date_order;
    ksv_text_form form;
    double period;     /* of a cycle, in seconds for a time */
    ksv_levels levels; /* of a column's first code */
} ksv_input;

typedef struct {
    const char *const *columns; /* the table's names */
    bool has_header;
    size_t count;
    ksv_input *inputs;
    /* Two classes are one output, of −1 and +1.
     * With more, each class is an output that is +1 in its own rows. */
    size_t outputs;
    ksv_input *targets;
    bool is_classification;
    size_t classes;
    const ksv_cell *labels;   /* in order */
    size_t functional_column; /* counted from 1; 0 if every row is a value */
    size_t weight_column;     /* likewise; 0 if there is none */
    size_t time_column;       /* likewise, the dates beside a series; else 0 */
    ksv_date_order time_order;
    bool is_isotropic; /* all inputs share one scale, as Laplacians need */
    ksv_missing missing;
    const ksv_cell *markers; /* further signs of a missing cell */
    size_t marker_count;
    /* These are not saved. */
    size_t group_column;      /* counted from 1; 0 if there is none */
    size_t *gradient_columns; /* [input][output], likewise; NULL if there are none */
    ksv_role *roles;          /* of each column */
    const char **faults;      /* likewise, why it cannot be encoded; else NULL */
    double *periods;          /* likewise, if it is periodic */
    size_t most_one_hot;      /* levels; at KSV_MOST_ONE_HOT no category may become a code */
    const char *found_lags;   /* by embed=auto, as a list; else NULL */
    bool standardises, reads_as_format_2, keeps_outliers;
    bool keeps_constants;     /* later rows of a stream may vary where its first ones do not */
    bool keeps_targets;       /* they are classes, or may be, so they are not centred */
    bool has_declared_inputs; /* numbers that are categories only because the table says so */
} ksv_schema;

#define KSV_LAPLACIAN_NEEDS                                                                        \
    "a Laplacian needs a model whose training rows had one, so that all its inputs share one "     \
    "scale"

static inline size_t ksv_most_levels(const ksv_schema *schema) {
    return schema->most_one_hot < KSV_MOST_ONE_HOT ? KSV_MOST_LEVELS : KSV_MOST_ONE_HOT;
}

/* Encoded rows. A row that `missing` drops has none. */
typedef struct {
    ksv_samples samples;
    size_t *rows; /* the table's row that holds each one's target; NULL if they are all, in order */
    size_t left_out; /* rows, other than those with no content */
    bool has_gaps;   /* in any cell that is used */
} ksv_encoded;

typedef enum {
    KSV_TO_LEARN,
    KSV_TO_COUNT,  /* the same rows and refusals, but the inputs are not stored */
    KSV_TO_PREDICT /* the table needs no target, and the targets are left 0 */
} ksv_encoding_purpose;

/* The rows from a series' oldest input to its target; 0 for any other table. */
static inline size_t ksv_span_of(const ksv_schema *schema) {
    return schema->targets->offset;
}

static inline bool ksv_is_series(const ksv_schema *schema) {
    return ksv_span_of(schema) > 0;
}

/* The rows from a series' last value to its target; 0 for any other table. */
static inline size_t ksv_horizon_of(const ksv_schema *schema) {
    return ksv_span_of(schema) - schema->inputs[schema->count - 1].offset;
}

static inline bool ksv_has_derivatives(const ksv_schema *schema) {
    return schema->functional_column || schema->gradient_columns;
}

static inline bool ksv_fills_gaps(const ksv_schema *schema) {
    return schema->missing >= KSV_MISSING_MEAN;
}

static inline bool ksv_has_levels(const ksv_input *input) {
    return input->kind == KSV_LEVEL || input->kind == KSV_CODE;
}

static inline bool ksv_is_categorical(const ksv_input *input) {
    return ksv_has_levels(input) || input->kind == KSV_HASH_BIT;
}

/* The place of the first input of this kind, or their count if there is none. */
static inline size_t ksv_find_kind(const ksv_schema *schema, ksv_input_kind kind) {
    size_t k = 0;
    while (k < schema->count && schema->inputs[k].kind != kind)
        k++;
    return k;
}

/* Whether it is a coordinate on a circle or a sphere that the user has declared, whose shape no
 * scaling may change. */
static inline bool ksv_is_rigid(const ksv_schema *schema, size_t k) {
    ksv_role role = schema->roles ? schema->roles[schema->inputs[k].column] : KSV_UNDECIDED;
    return role >= KSV_PERIODIC && role <= KSV_LATITUDE && schema->inputs[k].kind != KSV_GAP;
}

static inline bool ksv_has_codes(const ksv_schema *schema) {
    return schema && ksv_find_kind(schema, KSV_CODE) < schema->count;
}

#define KSV_DEGREES 360.0

/* Whole seconds lose their whole periods exactly, and much sooner than in fmod. */
static inline double ksv_phase(double time, double period) {
    bool are_whole = time >= period && period >= 1 && time < KSV_LONG_NUMBER &&
                     time == (double)(int64_t)time && period == (double)(int64_t)period;
    return 2 * KSV_PI *
           (are_whole ? (double)((int64_t)time % (int64_t)period) : fmod(time, period)) / period;
}

/* The values in a row's answer: its outputs, or the index of its label. */
static inline size_t ksv_answer_width(const ksv_schema *schema) {
    return schema->is_classification ? 1 : schema->outputs;
}

static inline bool ksv_is_target(const ksv_schema *schema, size_t column) {
    for (size_t k = 0; k < ksv_answer_width(schema); k++)
        if (schema->targets[k].column == column)
            return true;
    return false;
}

/* Of a classifier's outputs for one row. */
static inline size_t ksv_class_of(const double *values, size_t outputs) {
    size_t best = outputs == 1 && values[0] > 0;
    for (size_t k = 1; k < outputs; k++)
        best = values[k] > values[best] ? k : best;
    return best;
}

static inline void ksv_set_class(double *values, size_t outputs, double index) {
    for (size_t k = 0; k < outputs; k++)
        values[k] = isnan(index) ? NAN : index == (double)(outputs == 1 ? 1 : k) ? 1.0 : -1.0;
}

/* Gives each column its role, from the resolved keys of a table. The `labels`, which end with a
 * missing cell, come from the table if they are NULL. The schema borrows only them. */
ksv_schema *ksv_schema_new(ksv_scope *scope, const ksv_settings *settings, const ksv_table *table,
                           const ksv_cell *labels);
/* The roles that the settings give to the columns, whatever their cells. */
const ksv_role *ksv_named_roles(ksv_scope *scope, const ksv_settings *settings,
                                const ksv_table *head);
/* The schema of a matrix, whose inputs are named by their numbers from 1. */
ksv_schema *ksv_schema_of_matrix(ksv_scope *scope, const ksv_settings *settings,
                                 const ksv_samples *raw);
/* Within its group of an archive. */
void ksv_schema_save(const ksv_schema *schema, const ksv_archive *archive);
ksv_schema *ksv_schema_load(const ksv_archive *archive);

#define KSV_ABSENT SIZE_MAX
/* Where each of the schema's columns is in `table`: by name if both have a header, else by
 * position. An input is absent only from a sparse table. */
size_t *ksv_place_columns(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                          bool needs_target);
/* Encodes any table with the same columns, not yet scaled. One refusal lists every column at fault.
 */
ksv_encoded ksv_encode(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                       ksv_encoding_purpose purpose);
/* Each row's own outputs; all NaN where a cell or its column is missing. */
double *ksv_encode_targets(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table);
/* As ksv_count_gaps, or ksv_count_unknown. */
void ksv_add_gaps(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                  bool only_unknown, size_t *counts);
/* To predict, from a table that has a column for each raw value, in order. */
ksv_encoded ksv_encode_raw_inputs(ksv_scope *scope, const ksv_schema *schema,
                                  const ksv_table *table);
/* Of the first input that comes from a raw value; none unless that is a category. */
ksv_levels ksv_levels_of(const ksv_schema *schema, const ksv_input *first);
/* Whether input k is the first that comes from its raw value. */
bool ksv_begins_source(const ksv_schema *schema, size_t k);
/* The input that is number `index` of those from a raw value; see prepare/values.h. For a sine it
 * gives the phase, and for its cosine 0. */
double ksv_input_value(const ksv_input *input, size_t index, double value);
/* From a row of such values, before any logarithm, to its inputs. */
void ksv_encode_raw(const ksv_schema *schema, const double *raw, double *x);
/* The reverse: from an encoded row, the raw value whose first input is k. NaN for a gap. */
double ksv_raw_value(const ksv_schema *schema, size_t k, const double *x);
/* The names of the raw values that a row's inputs come from. */
const char *const *ksv_raw_input_names(ksv_scope *scope, const ksv_schema *schema);
/* Rows of those values, with or without targets. The result may borrow them if they are
 * `only_read`. */
ksv_encoded ksv_encode_matrix(ksv_scope *scope, const ksv_schema *schema, const ksv_samples *raw,
                              bool only_read);
/* The values in a row of a series: the target, and then each exogenous column. */
size_t ksv_channels(const ksv_schema *schema);
/* The values in the rows that precede a prediction; 0 unless it is a series. */
static inline size_t ksv_history_size(const ksv_schema *schema) {
    return schema->targets->offset * ksv_channels(schema);
}
/* Those rows of a table, with NaN for a gap. */
double *ksv_encode_series(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table);
/* The inputs for `count` rows of an encoded series, which target.offset earlier ones precede. */
ksv_encoded ksv_embed(ksv_scope *scope, const ksv_schema *schema, const double *series,
                      size_t count, ksv_encoding_purpose purpose);
/* Moves each sample's answer to its row's place among `count`, and makes the others NaN. */
void ksv_spread_answers(const ksv_encoded *rows, double *answers, size_t count, size_t width);
/* In a classifier, replaces the outputs of each row by the index of its label, closing up. */
void ksv_choose_labels(const ksv_schema *schema, double *answers, size_t count);
/* Between an encoded value of a single output and an answer, which is raw or the index of a label.
 */
static inline double ksv_answer_of(const ksv_schema *schema, double value) {
    if (schema->is_classification)
        return isnan(value) ? NAN : (double)(value > 0);
    return schema->targets->is_logged ? ksv_exp(value) : value;
}

static inline double ksv_encoded_answer(const ksv_schema *schema, double answer) {
    return schema->is_classification    ? 2 * answer - 1
           : schema->targets->is_logged ? ksv_log(answer)
                                        : answer;
}

/* The cell, or a missing one if it holds a marker. */
static inline ksv_cell ksv_schema_cell(const ksv_schema *schema, const ksv_table *table, size_t row,
                                       size_t column) {
    ksv_cell cell = ksv_cell_at(table, row, column);
    for (size_t i = 0; i < schema->marker_count; i++) {
        ksv_cell marker = schema->markers[i];
        if (cell.text ? marker.text && ksv_equal(cell.text, marker.text)
                      : cell.number == marker.number)
            return (ksv_cell){NAN, NULL};
    }
    return cell;
}
/* The inputs of the rows that this rank holds, of those that were counted. `rows` has the
 * table's row of each. */
void ksv_encode_held(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                     const size_t *rows, ksv_samples *samples);
/* Of a series: the inputs that precede a target at `row` + the span. */
void ksv_embed_inputs(const ksv_schema *schema, const double *series, size_t channels, size_t row,
                      double *x);
