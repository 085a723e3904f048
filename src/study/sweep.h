/* One entry of a study file: settings whose values may be lists to sweep, or be tuned. */
#pragma once

#include "base/params.h"
#include "system/yaml.h"

#define KSV_MOST_CONFIGS ((size_t)100000)

typedef struct {
    size_t param, count;
    ksv_value *values;
} ksv_axis;

/* Every parameter has an axis: those given first, in their order. */
typedef struct {
    const ksv_component *component;
    const char *place;
    const char *label; /* NULL if it has none */
    ksv_axis *axes;
    ksv_axis limits; /* the values of max_size, if it is given, which vary fastest */
    size_t size;     /* of the product of the axes */
} ksv_sweep;

/* `own_keys` are those of name, label, tune and max_size that the mapping may have. */
ksv_sweep ksv_sweep_read(ksv_scope *scope, const ksv_component *component, const ksv_node *mapping,
                         const char *const *own_keys);
/* The first axis varies slowest. */
ksv_settings ksv_sweep_at(ksv_scope *scope, const ksv_sweep *sweep, size_t index);
/* A line of ASCII YAML, with every default written out. */
void ksv_sweep_print(ksv_buffer *out, const char *lead, const ksv_sweep *sweep);

/* A mapping with one value for each key. */
ksv_settings ksv_settings_read(ksv_scope *scope, const ksv_component *component,
                               const ksv_node *mapping);
const char *ksv_settings_text(ksv_scope *scope, const ksv_settings *settings);

/* In these, `name` and `what` are for messages. */
const char *ksv_scalar_of(ksv_scope *scope, const ksv_node *node, const char *name);
ksv_value ksv_value_of(ksv_scope *scope, const ksv_param *param, const ksv_node *node);
void ksv_require_mapping(ksv_scope *scope, const ksv_node *node, const char *what);
/* Of one entry of `tune`. None if it is `true`, which means the parameter's range. */
const char *const *ksv_candidates_of(ksv_scope *scope, const ksv_node *entry);
