/* The size of tune's search, for estimates. */
#pragma once

#include "learners/learner.h"

/* In trainings: so many on a sample of the rows, and then so many on all. 0 if nothing is tuned. */
typedef struct {
    size_t sample_rows;
    double on_sample, on_all;
} ksv_search_size;

ksv_search_size ksv_search_size_of(const ksv_settings *settings, size_t rows);
/* The size that a search is expected to leave a model, under `max_size`; else infinite. */
double ksv_tuned_terms(const ksv_settings *settings);
/* Of a stream learner whose model stays at so many terms, or as near as its settings allow. */
ksv_cost ksv_cost_at_size(const ksv_settings *settings, ksv_shape shape, double terms);
