/* How a call ends, and how a run ends. The two are different things. */
#ifndef KERNSIEVE_STATUS_H
#define KERNSIEVE_STATUS_H

/** How a call ends. The values are the exit statuses of the kernsieve command. */
typedef enum {
    /** It is done. */
    KSV_OK = 0,
    /** It failed. */
    KSV_FAILED = 1,
    /** A setting or the data cannot be used. */
    KSV_BAD_INPUT = 2,
    /** It was stopped early. */
    KSV_STOPPED = 75
} ksv_status;

/** The caller owns this, and a call that does not return KSV_OK fills it. */
typedef struct {
    /** What went wrong, in words. */
    char message[1024];
} ksv_error;

/** How a run ends. The values are stored in result files. */
typedef enum {
    /** It has not ended. A result file calls this "missing". */
    KSV_LIVE,
    /** The steps or rows are used up. */
    KSV_FINISHED,
    /** The tolerance is met. */
    KSV_CONVERGED,
    /** Its numbers grew without bound. */
    KSV_DIVERGED,
    /** The tolerance is unmet, and rounding allows no more rows. */
    KSV_SINGULAR,
    /** Two rows contradict each other. */
    KSV_INFEASIBLE
} ksv_outcome;

#endif
