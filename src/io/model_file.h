/* A trained learner with its encoding, laid out as hdf5_schemas/model-1.json says. */
#ifndef KSV_MODEL_FILE_H
#define KSV_MODEL_FILE_H

#include "learners/learner.h"
#include "problems/encoding.h"

typedef struct {
    ksv_learner *learner; /* settled; a loaded pool learner can only predict */
    ksv_encoding *encoding;
    double *history; /* of a series: its latest target.offset values, encoded; NaN where unknown */
} ksv_saved_model;

/* Refuses a path that cannot be written, or that holds anything but a model. */
void ksv_model_check_target(ksv_scope *scope, const char *path);
/* Published by rename. */
void ksv_model_save(ksv_scope *scope, const char *path, const ksv_saved_model *model);
/* Also pins the BLAS core that the model was trained with, if this processor can run it. */
ksv_saved_model ksv_model_load(ksv_scope *scope, const char *path);

#endif
