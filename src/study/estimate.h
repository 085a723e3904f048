/* Time and memory, from a run's operation counts. */
#ifndef KSV_ESTIMATE_H
#define KSV_ESTIMATE_H

#include "io/study.h"

/* Seconds for each unit of work on one core. */
typedef struct {
    double evaluation, input, flop, byte;
    double latency; /* of one stage of a collective */
} ksv_rates;

/* The same on every machine, so that all ranks and array tasks make the same schedule. */
extern const ksv_rates ksv_typical_rates;

double ksv_run_seconds(const ksv_config *config, const ksv_rates *rates, size_t team_size);
/* A rank's peak while it takes part in the run, the program and its tables included. */
double ksv_run_bytes(const ksv_study *study, const ksv_config *config, size_t team_size);
/* The peak while the runs are gathered. */
double ksv_merge_bytes(ksv_scope *scope, const ksv_catalog *catalog);
/* The team size that the run gets in a job whose pool learners have teams of `team_size`. */
size_t ksv_team_size_of(const ksv_config *config, size_t team_size);

/* The memory that the ranks of this node may use together, and that each may address. */
double ksv_node_memory(void);
double ksv_process_memory(void);
/* What this process, alone on its node, may still take under both limits. */
double ksv_spare_memory(void);

#endif
