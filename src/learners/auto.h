/* The learner auto: greedy interpolation that holds rows out. The estimator chooses its kernel and
 * ridge, prepares its rows, and gives it a syllabus. */
#ifndef KSV_AUTO_H
#define KSV_AUTO_H

#include "learners/learner.h"

/* The rows to learn, in three parts that are taught in turn. The second judges the choices before
 * it is taught. The third only checks the result before it is taught. */
typedef struct {
    const size_t *rows;
    size_t learning, judging, checking;
    /* If rows with equal inputs lie side by side, in one part: the digest of each training row. */
    const uint64_t *digests;
} ksv_syllabus;

/* Each output of the judging and then the checking rows, just before they were taught. */
typedef struct {
    double *values;
    double *scores; /* the size of the error before the link, over the power function */
    /* For each output, what the model at its end expects of the scores. That changes as centres are
     * added, so the scores of earlier steps cannot be set against their own. */
    double *signals;
} ksv_held;

typedef struct {
    ksv_syllabus syllabus;
    bool interpolates;
    size_t most_centres;    /* may be 0 */
    bool ends_at_the_check; /* for a trial run, which leaves no model */
    ksv_held held;
} ksv_course;

static inline size_t ksv_syllabus_size(const ksv_syllabus *syllabus) {
    return syllabus->learning + syllabus->judging + syllabus->checking;
}

/* Before the first step, with the observer set, whose deadline it keeps by itself. The course's
 * arrays must outlive the training. */
void ksv_auto_begin(ksv_learner *learner, const ksv_course *course);

#endif
