/* Times a learner on the first rows of a problem, which double until the time is up, and carries
 * the result to the whole run. This serves where the operation counts are weakest: for searches,
 * for plug-ins, and for stream learners, whose work on a row lies largely outside the counted
 * loops. */
#pragma once

#include "study/estimate.h"

#define KSV_PILOT_PATIENCE 4.0 /* wall time over processor time, on a busy machine */

/* One training, in processor time. */
typedef struct {
    double rows, terms;
    double seconds, prediction_seconds; /* the second for one row */
} ksv_timing;

typedef struct {
    const ksv_config *config; /* that was timed; NULL if none was */
    ksv_timing earlier, last;
} ksv_pilot;

/* `data` is of the configuration's problem, and stays as it is. The allowance is processor time. */
ksv_pilot ksv_pilot_run(ksv_scope *scope, const ksv_config *config, const ksv_data *data,
                        ksv_seed seed, double allowance);
/* The learner's part of a run. The pilot may have been of the same learner on another problem. */
double ksv_pilot_seconds(const ksv_pilot *pilot, const ksv_config *config);

typedef struct {
    ksv_status status; /* KSV_STOPPED at the deadline */
    ksv_error error;
    double done; /* the fraction last reported */
    ksv_run run; /* if it has ended */
} ksv_attempt;

/* A trial on one rank, until the deadline. */
ksv_attempt ksv_trial_until(ksv_scope *scope, const ksv_config *config, ksv_seed seed,
                            double deadline);
