/* A study as it is written. */
#pragma once

#include "study/recording.h"
#include "study/sweep.h"

#include <stdint.h>

#define KSV_MOST_STUDY_RUNS ((size_t)20000000)

typedef struct {
    ksv_sweep *items;
    size_t count;
    size_t size; /* the settings of them all */
} ksv_sweeps;

typedef struct {
    const char *title;
    uint64_t seed;
    size_t trials;
    ksv_settings record;
    ksv_named_metrics metrics;
    ksv_sweeps problems, learners;
    const ksv_component **from_plugins; /* one of each plug-in that it uses; ends with NULL */
} ksv_study_file;

/* Loads its plug-ins from `folder`. `overrides` is a mapping from keys such as problem.samples. */
ksv_study_file ksv_study_file_read(ksv_scope *scope, ksv_node root, const char *folder,
                                   const ksv_node *overrides);
/* As ASCII YAML, with every default written out. */
const char *ksv_study_file_text(ksv_scope *scope, const ksv_study_file *file);
