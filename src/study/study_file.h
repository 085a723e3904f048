/* A study as it is written: settings whose values may be lists to sweep. */
#ifndef KSV_STUDY_FILE_H
#define KSV_STUDY_FILE_H

#include "base/params.h"
#include "system/yaml.h"

#include <stdint.h>

#define KSV_MOST_CONFIGS ((size_t)100000)
#define KSV_MOST_RUNS ((size_t)20000000)

typedef struct {
    size_t param, count;
    ksv_value *values;
} ksv_axis;

/* One entry of the file. Every parameter has an axis: those given first, in their order. */
typedef struct {
    const ksv_component *component;
    const char *place;
    ksv_axis *axes;
    size_t size; /* of the product of the axes */
} ksv_sweep;

typedef struct {
    const char *title;
    uint64_t seed;
    size_t trials;
    ksv_settings record;
    ksv_sweep problem, *learners;
    size_t learner_count;
} ksv_study_file;

extern const ksv_component ksv_record_keys;

/* `overrides` is a mapping from keys such as trials or problem.samples. */
ksv_study_file ksv_study_file_read(ksv_scope *scope, ksv_node root, const ksv_node *overrides);
/* As ASCII YAML, with every default written out. */
const char *ksv_study_file_text(ksv_scope *scope, const ksv_study_file *file);

/* A mapping with one value for each key. */
ksv_settings ksv_settings_read(ksv_scope *scope, const ksv_component *component,
                               const ksv_node *mapping);
/* The first axis varies slowest. */
ksv_settings ksv_sweep_at(ksv_scope *scope, const ksv_sweep *sweep, size_t index);

#endif
