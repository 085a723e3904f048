/* The two kinds of stage in a pipeline. A stage is one file that defines one type table. */
#pragma once

#include "learners/learner.h"
#include "pipeline/code.h"

/* A transform changes rows on their way to the predictor, or values on their way back, or both.
 * The name and the last three functions are required. `apply` needs `gradient`, and `restore` needs
 * `slope`. A pipeline has at most one mean function, and no `restore` may follow that. */
typedef struct {
    const char *name; /* in model files */
    /* The inputs that it passes on, if they are not as many as it takes. */
    size_t (*width)(const void *self);
    /* It may set a mean function as the rows' `trend`. */
    ksv_samples (*apply)(ksv_scope *scope, const void *self, const ksv_samples *rows);
    /* The chain rule at the row x: from an output's gradient by the inputs that it passes on. */
    void (*gradient)(const void *self, const double *x, size_t output, const double *by_next,
                     double *by_own);
    /* The variance of its mean function at x, over that of the mean of the training targets. */
    double (*leverage)(const void *self, const double *x);
    /* What it multiplies the value of a derivative by; NaN if that derivative cannot pass. Without
     * this, none can. */
    double (*derivative_factor)(const void *self, ksv_functional functional);

    /* `side` is 0 for a prediction, and −1 or +1 for an end of its interval. */
    double (*restore)(const void *self, size_t output, double value, int side);
    double (*slope)(const void *self, size_t output, double value); /* of `restore` */
    void (*restore_row)(double *values, size_t outputs); /* in its place, for a classifier */

    void (*save)(const void *self, const ksv_archive *archive);
    /* NULL if the archive has none. */
    void *(*load)(const ksv_archive *archive, size_t inputs, size_t outputs);
    /* Its code calls next(z, y) for the rest of the pipeline. */
    void (*export)(const void *self, ksv_code *source);
} ksv_transform_type;

typedef struct ksv_predictor ksv_predictor;

/* A predictor gives each output's sum for prepared rows. `add_both`, `spread` and `detach` are
 * optional. Only one that a plug-in computes has no gradient or export. */
typedef struct {
    const char *name;
    /* Adds to sums[row][output]. */
    void (*add)(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows, double *sums);
    /* Adds to out[row][output][input]. */
    void (*gradient)(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                     double *out);
    /* Both, where that saves work. A row's sums must not depend on the other rows. */
    void (*add_both)(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                     double *sums, double *gradients);
    /* Before any calibration: deviations[row][output] of the function, and each output's noise. */
    void (*spread)(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                   double *deviations, double *noise);
    /* For a state that holds learners: see ksv_predictor_detach. */
    void (*detach)(ksv_scope *scope, ksv_predictor *self);
    void (*save)(const ksv_predictor *self, const ksv_archive *archive);
    ksv_predictor (*load)(const ksv_archive *archive, size_t inputs, size_t outputs);
    void (*export)(const ksv_predictor *self, ksv_code *source);
} ksv_predictor_type;

struct ksv_predictor {
    const ksv_predictor_type *type;
    ksv_learner *learner; /* that made it, or the first of those that did */
    void *state;          /* NULL if the learner's model is all of it */
};

/* The build lists every type table in src/pipeline. Both end with NULL. */
extern const ksv_transform_type *const *ksv_transform_types;
extern const ksv_predictor_type *const *ksv_predictor_types;

extern const ksv_predictor_type ksv_centres_predictor, ksv_features_predictor,
    ksv_patches_predictor, ksv_experts_predictor, ksv_per_output_predictor,
    ksv_complex_sum_predictor;

/* It follows the learner's model as that learns. */
ksv_predictor ksv_predictor_of(ksv_learner *learner);
/* Lets it outlive the training rows: a learner that `scope` does not own gives way to a copy of its
 * model. */
void ksv_predictor_detach(ksv_scope *scope, ksv_predictor *self);
/* For the type tables of such predictors. The load gives the type that ksv_predictor_of does. */
void ksv_add_terms(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                   double *sums);
void ksv_save_learner(const ksv_predictor *self, const ksv_archive *archive);
ksv_predictor ksv_load_learner(const ksv_archive *archive, size_t inputs, size_t outputs);
/* Writes a function of its own, and returns its name. */
const char *ksv_export_predictor(const ksv_predictor *self, const ksv_code *parent);
