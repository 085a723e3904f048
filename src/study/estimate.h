/* Time and memory, from a run's operation counts. */
#pragma once

#include "study/study.h"

/* A rank saves its finished runs once they take this many bytes. */
#define KSV_LARGEST_BATCH ((size_t)16 << 20)

/* Times are for a typical core, not this one, so that all ranks and array tasks make the same
 * schedule. */
double ksv_evaluation_seconds(size_t inputs);
double ksv_run_seconds(const ksv_cost *cost, size_t team_size);
/* A rank's peak while it takes part in the run, the program and its tables included. */
double ksv_run_bytes(const ksv_study *study, const ksv_cost *cost, size_t team_size);
/* The peak while the runs are gathered. */
double ksv_merge_bytes(ksv_scope *scope, const ksv_catalog *catalog);
/* The team size that the run gets in a job whose batch learners have teams of `team_size`. */
size_t ksv_team_size_of(const ksv_config *config, size_t team_size);
