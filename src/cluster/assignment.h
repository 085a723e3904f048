/* The runs that the tasks of an array divide. Tasks start at different times, so the first writes
 * down which runs were missing, and the others take its word. */
#pragma once

#include "study/study.h"

typedef struct {
    const char *folder; /* the study's */
    const ksv_catalog *catalog;
    unsigned selection;
    size_t task, tasks;
    const bool *missing; /* of the selected runs */
    bool *assigned;      /* gets those to divide */
} ksv_assignment_request;

/* The missing runs are assigned afresh when the array is started again after most of it had ended.
 * The task counts as at work until the scope ends. */
void ksv_join_assignment(ksv_scope *scope, ksv_assignment_request request);
/* `job` tells apart jobs that share no work, and is 0 for the tasks of an array. */
const char *ksv_claims_path(ksv_scope *scope, const ksv_assignment_request *request, uint64_t job);
