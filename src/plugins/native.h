/* Plug-ins in C. */
#pragma once

#include "kernsieve/plugin.h"
#include "plugins/contents.h"

/* Of a source file or a shared object. */
ksv_plugin_contents ksv_native_open(ksv_scope *scope, ksv_plugin_file *file);

typedef struct {
    double *values;
    size_t count;
} ksv_native_array;

/* Our side of a ksv_context, for one call or a block of them. */
typedef struct {
    ksv_context shown; /* first */
    ksv_scope *scope;
    const ksv_component *about;
    ksv_scope *owner; /* owns the arrays */
    ksv_native_array *arrays;
    ksv_random random;
    ksv_learner *learner; /* NULL in a problem or a metric */
    ksv_data *data;       /* that a problem is making; else NULL */
    ksv_model *model;     /* NULL if there is no kernel */
    bool is_predicting, has_changed;
    ksv_samples rows; /* that the plug-in is given */
    size_t first_row; /* their place among the training rows */
    /* The terms and squared distances of the latest x, which is `known` if it is one of `rows`: */
    const double *known, *terms;
    double *squares, *features;
    double **points; /* a copy of each centre that has been asked for */
    size_t point_count;
    ksv_points train, single; /* for `column` and `kernel`, once they are needed */
    double *column;
    /* In a model that only appends: its value at the row, and its shrinking within the block. */
    double value, shrinkage;
} ksv_native_call;

extern const ksv_functions ksv_native_functions;

/* Ours, and then the plug-in's. */
const ksv_param *const *ksv_native_params(ksv_scope *scope, const ksv_param *const *ours,
                                          const ksv_param *theirs);
/* The values of `theirs`, which may be NULL. */
const double *ksv_native_values(ksv_scope *scope, const ksv_settings *settings,
                                const ksv_param *theirs);
ksv_learner_type *ksv_native_learner(ksv_scope *scope, const ksv_plugin_learner *rule);
ksv_kernel_type *ksv_native_kernel(ksv_scope *scope, const ksv_plugin_kernel *rule);
