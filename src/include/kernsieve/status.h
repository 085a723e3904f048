/* How a call ends, and how a run ends. The two are different things. */
#ifndef KERNSIEVE_STATUS_H
#define KERNSIEVE_STATUS_H

/* The values are the exit statuses of the kernsieve command. */
typedef enum { KSV_OK = 0, KSV_FAILED = 1, KSV_BAD_INPUT = 2, KSV_STOPPED = 75 } ksv_status;

/* Owned by the caller, and filled by a call that does not return KSV_OK. */
typedef struct {
    char message[1024];
} ksv_error;

/* The values are stored in result files. KSV_LIVE, a run that has not ended, reads "missing". */
typedef enum {
    KSV_LIVE,
    KSV_FINISHED,
    KSV_CONVERGED,
    KSV_DIVERGED,
    KSV_SINGULAR,
    KSV_INFEASIBLE
} ksv_outcome;

#endif
