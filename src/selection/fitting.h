/* The steps of every fit, in order. */
#pragma once

#include "selection/selector.h"

/* The one that the settings ask for, unless the fit names its own. */
const ksv_selector *ksv_selector_of(const ksv_fitting *fit);
/* NULL unless it is a series that varies. */
const ksv_series *ksv_series_of(ksv_scope *scope, const ksv_scaling *scaling);

/* Begins the pipeline. With a schema, it learns a scaling from the rows, and scales them. */
void ksv_fitting_scale(ksv_fitting *fit);
void ksv_fitting_search(ksv_fitting *fit);
/* Returns the learner, for ksv_train. */
ksv_learner *ksv_fitting_start(ksv_fitting *fit);
/* After the training, calibrates the pipeline, unless its learner has failed. */
void ksv_fitting_finish(ksv_fitting *fit);
/* Of the trained model on its own rows. It is measured once. */
const ksv_quality *ksv_fitting_quality(ksv_fitting *fit);
