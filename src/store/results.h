/* The result file, laid out as hdf5_schemas/results-3.json says. It is first written with no runs;
 * a copy of that is filled in and published. */
#pragma once

#include "study/study.h"
#include "system/hdf5.h"

#define KSV_RESULTS_FORMAT "kernsieve results"
enum { KSV_RESULTS_VERSION = 3 };

typedef struct ksv_results ksv_results;

/* Writes the study's axes and settings, with every run missing. */
void ksv_results_create(ksv_scope *scope, const char *path, const ksv_study *study);

/* With `to_fill`, the file must have no runs yet. */
ksv_results *ksv_results_open(ksv_scope *scope, const char *path, bool to_fill);
/* Of a file whose format has been checked. Without its descriptions, the catalog has no title,
 * study, folder, labels or learners. */
ksv_results *ksv_results_of(ksv_h5 file, bool with_descriptions);

typedef struct {
    ksv_results *results;   /* NULL if nothing can be read; without descriptions if it is damaged */
    const int8_t *outcomes; /* of every run; missing for one that cannot be read */
    const char *damage;     /* in words; NULL if none was found */
} ksv_examination;

/* Opens as much as damage allows, and with `thoroughly` checks the whole file. Still refuses one
 * that is foreign, newer or not ours to read. */
ksv_examination ksv_results_examine(ksv_scope *scope, const char *path, bool thoroughly);

/* Lives as long as the scope. A file being filled stores its provenance when it is closed. */
ksv_catalog *ksv_results_catalog(ksv_results *results);
/* The outcome of every run. */
const int8_t *ksv_results_outcomes(ksv_results *results);
/* A numeric parameter of every configuration; NULL if none has it. */
const double *ksv_results_parameter(ksv_results *results, const char *name);
/* Quickest in the order of the runs' numbers. */
ksv_run ksv_results_get(ksv_results *results, ksv_scope *scope, size_t config, size_t trial);
const int64_t *ksv_results_steps(const ksv_results *results, size_t *count);
/* A metric of one run at every step of the axis, until the next call; NULL if the file lacks it. */
const double *ksv_results_row(ksv_results *results, size_t config, size_t trial, size_t metric);
/* What that row holds for `run`: its records, its last values from its last step on, else NaN. */
void ksv_results_spread(const ksv_results *results, size_t config, const ksv_run *run,
                        size_t metric, double *row);
/* Only in the order of the runs' numbers. */
void ksv_results_put(ksv_results *results, size_t config, size_t trial, const ksv_run *run);
void ksv_results_close(ksv_results *results);

/* The configurations, trials and steps in a chunk of a metric, which is read and written whole. */
void ksv_results_chunk(const ksv_catalog *catalog, size_t steps, size_t chunk[3]);
