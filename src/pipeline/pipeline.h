/* A fitted model: a schema, some transforms, a predictor and a calibration.
 *
 * The schema makes *encoded* rows, which are numbers in the table's units. The transforms make
 * *prepared* rows, for which the predictor gives *sums*. On the way back those become *values*,
 * which compare with the prepared targets, and then the scaling restores the table's units. */
#pragma once

#include "pipeline/calibration.h"
#include "pipeline/scaling.h"

enum { KSV_MOST_TRANSFORMS = 8 };

typedef struct {
    const ksv_transform_type *type;
    void *state;
} ksv_transform;

/* Of a series that is averaged with the repeat of a season: see pipeline/repeat.h. */
typedef struct {
    size_t season, step_count;
    double *steps; /* for each step ahead, the repeat's share and the average's RMSE */
} ksv_repeat;

typedef struct {
    /* The scaling is also the first transform. Both are NULL for rows that need neither. */
    ksv_schema *schema;
    ksv_scaling *scaling;
    size_t count;
    ksv_transform transforms[KSV_MOST_TRANSFORMS];
    ksv_predictor predictor;
    ksv_calibration calibration;
    ksv_repeat repeat;
} ksv_pipeline;

extern const ksv_transform_type ksv_target_warp_transform, ksv_softmax_transform;

static inline ksv_learner *ksv_learner_of(const ksv_pipeline *self) {
    return self->predictor.learner;
}

/* The place of the first transform after the scaling. */
static inline size_t ksv_after_scaling(const ksv_pipeline *self) {
    return self->scaling != NULL;
}

/* With no transforms. */
static inline ksv_pipeline ksv_pipeline_of(ksv_learner *learner) {
    return (ksv_pipeline){.predictor = ksv_predictor_of(learner)};
}

/* A scaling goes first, and any other transform last. */
void ksv_pipeline_add(ksv_pipeline *self, const ksv_transform_type *type, void *state);

/* Takes rows through the transforms from `first` on, and divides their targets by the norms of
 * their functionals. `seen`, unless it is NULL, gets the rows as each transform got them. */
ksv_samples ksv_pipeline_prepare(ksv_scope *scope, const ksv_pipeline *self, size_t first,
                                 ksv_samples rows, ksv_samples *seen);
/* The same from the first, but it leaves `rows` as the scaling does. */
ksv_samples ksv_pipeline_prepare_scaled(ksv_scope *scope, const ksv_pipeline *self,
                                        ksv_samples *rows);

/* Of prepared rows, with their trend. */
void ksv_pipeline_sums(ksv_scope *scope, const ksv_pipeline *self, const ksv_samples *rows,
                       double *sums);
/* From the sums of so many rows to their values, in place. `side` is that of `restore`. */
void ksv_pipeline_unwarp(const ksv_pipeline *self, double *sums, size_t count, int side);
/* Both of those, for rows that a team may hold. Such rows go by tiles, on any team. */
void ksv_pipeline_values(ksv_scope *scope, const ksv_pipeline *self, const ksv_samples *rows,
                         double *values);
void ksv_pipeline_values_of_all(ksv_scope *scope, const ksv_pipeline *self, const ksv_samples *rows,
                                double *values);
/* From the values of prepared rows to the table's units, in place. */
void ksv_pipeline_restore(const ksv_pipeline *self, const ksv_samples *rows, double *values);

/* Whether it is a stream that has seen too few rows to be calibrated. */
bool ksv_is_warming_up(const ksv_pipeline *self);
/* Of a classifier: whether its values are 2p − 1 for true probabilities p, or can be calibrated to
 * give some. */
bool ksv_has_probabilities(const ksv_pipeline *self);
/* From the values of so many rows. */
void ksv_pipeline_probabilities(ksv_scope *scope, const ksv_pipeline *self, const double *values,
                                size_t count, double *probabilities);

void ksv_pipeline_save(ksv_pipeline *self, const ksv_archive *archive);
/* The counts are 0 for one with a scaling, which knows them. */
ksv_pipeline *ksv_pipeline_load(const ksv_archive *archive, size_t inputs, size_t outputs);
/* Writes a function for each stage, and returns the name of the first. */
const char *ksv_pipeline_export(const ksv_pipeline *self, const ksv_code *parent);
