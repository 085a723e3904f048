/* The error of some settings on training rows that the learner has not yet seen. */
#pragma once

#include "pipeline/pipeline.h"
#include "prepare/structure.h"

typedef struct {
    ksv_samples rows;               /* scaled */
    const ksv_scaling *scaling;     /* may be NULL */
    const ksv_structure *structure; /* of those rows, to hold them out by; may be NULL */
    ksv_shape shape;
    bool is_in_time_order;
    bool caps_size;    /* a model far larger than its cost allows for loses */
    double most_terms; /* likewise, if it is not 0 */
    bool has_outgrown; /* some candidate has lost so */
    ksv_extent extent; /* of all the training rows */
    ksv_seed seed;
    ksv_team *team;
    ksv_observer observer;
    double done; /* the fraction that the observer is told */
} ksv_validation;

/* The sum of squared errors. It is infinite if the settings are refused, if the learner fails, or
 * as soon as it passes `bound`. */
double ksv_validation_error(ksv_scope *scope, ksv_validation *validation,
                            const ksv_settings *candidate, double bound);
/* The work of that, in runs on all the rows. */
double ksv_validation_runs(size_t rows);
