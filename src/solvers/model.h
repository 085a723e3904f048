/* What every learner produces: a weighted sum of kernel centres, or of features. */
#pragma once

#include "base/archive.h"
#include "base/team.h"
#include "kernels/features.h"

typedef struct ksv_model ksv_model;

/* Adds its predictions to `out`, and fails on the model's scope. */
typedef void ksv_answerer(const ksv_model *model, const ksv_samples *rows, double *out);

struct ksv_model {
    ksv_scope *scope;
    ksv_kernel kernel;
    size_t count;
    double *weights;        /* padded with zeros to whole panels */
    ksv_features *features; /* NULL in a sum of centres */
    ksv_points centres;
    size_t *rows;        /* the training row that each centre came from */
    double *row_weights; /* of those rows; NULL if all are 1 */
    bool is_append_only; /* no centre leaves, and the weights change only by shrinking */
    double shrinkage;    /* the product of those factors since a scorer last looked */
    double *scratch, *column, *point;
    /* Multiples of sigma, or NULL. A centre is one term, with one of them, or a term for each. */
    double *widths;
    size_t width_count;
    bool has_every_width;
    /* Several outputs share the centres, or each has a model of its own and this one is empty. */
    size_t outputs;
    double *shared; /* once finalised, [output][padded centre]; `weights` are then unused */
    struct ksv_patches *patches; /* in place of the centres; see solvers/patches.h */
    struct ksv_experts *experts; /* likewise; see solvers/experts.h */
    /* With a belief of covariance S, a sum of features ψ is divided by 1 + ψᵀSψ/noise. */
    const struct ksv_recursion *belief;
    double noise;
    /* The experts, or a plug-in, may answer in place of the sum, and hold terms of its own. */
    ksv_answerer *answer;
    void *owner;
    size_t hidden_terms;
};

ksv_model ksv_model_of_centres(ksv_scope *scope, const ksv_kernel *kernel, size_t inputs);
ksv_model ksv_model_of_features(ksv_scope *scope, const ksv_kernel *kernel, ksv_features *features);

/* Makes room for the weights of every output on the present centres, and returns the first's. */
double *ksv_model_all_weights(ksv_model *model);

static inline double *ksv_model_weights(const ksv_model *model, size_t output) {
    return model->shared ? model->shared + output * ksv_padded(model->count) : model->weights;
}

static inline size_t ksv_terms_a_centre(const ksv_model *model) {
    return model->has_every_width ? model->width_count : 1;
}

/* The same model with working room of its own, in which to predict so many rows. */
ksv_model ksv_model_borrow(ksv_scope *scope, const ksv_model *model, size_t rows);

/* With the weights of their rows. */
ksv_samples ksv_model_centres(ksv_scope *scope, const ksv_model *model);

/* One of them, valid until the next call. */
ksv_samples ksv_model_centre(ksv_model *model, size_t centre);

/* Saves, or loads into a new model of the same kind. */
void ksv_model_serialise(ksv_model *model, const ksv_archive *archive);

/* Adds row `row` of `samples`, which is training row `origin`. */
void ksv_model_add(ksv_model *model, const ksv_samples *samples, size_t row, size_t origin,
                   double weight);
void ksv_model_remove(ksv_model *model, size_t index);
/* Multiplies every weight by 1 − loss. */
void ksv_model_shrink(ksv_model *model, double loss);
/* The kernel values of one row at every centre, valid until the next call. Padded, with room for
 * one more. */
double *ksv_model_column(ksv_model *model, const ksv_samples *samples, size_t row);
/* The same, at one of its own centres. */
double *ksv_model_column_at(ksv_model *model, size_t centre);
/* The same, with squared distances. */
double *ksv_model_distances(ksv_model *model, const ksv_samples *samples, size_t row);
/* The row's kernel values, from those distances if that is possible. The padding is not 0. */
double *ksv_model_column_after_distances(ksv_model *model, const ksv_samples *samples, size_t row);
/* The model's value, given such a column or such features. */
double ksv_model_value(const ksv_model *model, const double *column);
/* Adds the terms of centres first, ..., end − 1 to `out`. `first` starts a tile. */
void ksv_model_accumulate(const ksv_model *model, size_t first, size_t end, const ksv_samples *rows,
                          double *out);
/* The features of each row of a block in turn, from row 0, valid until the next call. */
const double *ksv_model_features(const ksv_model *model, const ksv_samples *block, size_t row);
/* Adds its value for every output, row by row, unless it has patches. */
void ksv_model_add_terms(const ksv_model *model, const ksv_samples *rows, double *out);
/* Those values, with the rows' trend. */
void ksv_model_predict(const ksv_model *model, const ksv_samples *rows, double *out);
/* The same for all the rows, of which each rank of the team takes its share. */
double *ksv_model_sums_of_all(ksv_scope *scope, const ksv_model *model, ksv_team *team,
                              const ksv_samples *rows);
/* Of a single output: |w|², or αᵀKα from m² kernel values, summed over the widths. */
double ksv_model_squared_norm(const ksv_model *model);
/* Whether a term is the first of a centre that has a weight other than 0. */
bool ksv_model_supports(const ksv_model *model, size_t term);
