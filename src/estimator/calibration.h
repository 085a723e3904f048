/* What a model made of rows that it had not learnt. Its probabilities and intervals rest on that.
 */
#ifndef KSV_CALIBRATION_H
#define KSV_CALIBRATION_H

#include "prepare/encoding.h"

typedef struct {
    /* In a classifier, each row is its outputs and its true class. In a regression by auto, it is
     * the scores of ksv_held over its signals. */
    size_t count;
    double *rows;
    double *noise; /* each output's root mean square residual on its own rows; may be NULL */
    /* Of auto without centres: prepared rows that it learnt, so that others can be suggested. */
    size_t run_count;
    double *runs;
} ksv_calibration;

#define KSV_MOST_RUNS ((size_t)4000)

/* `targets` matter only in a classifier. When it is full, the older half goes. */
void ksv_calibration_add(ksv_scope *scope, ksv_calibration *self, const ksv_encoding *encoding,
                         const double *values, const double *targets);
void ksv_calibration_keep(ksv_calibration *self, ksv_archive *archive,
                          const ksv_encoding *encoding);

/* Of a regression's output: the factor on the deviation that its rows bear out, and the score that
 * holds this share of them. Without rows, those of a normal distribution. */
double ksv_calibrated_factor(ksv_scope *scope, const ksv_calibration *self, size_t outputs,
                             size_t output);
double ksv_calibrated_quantile(ksv_scope *scope, const ksv_calibration *self, size_t outputs,
                               size_t output, double level);

/* From the outputs of so many rows. A stream learner's earlier rows are passed over. The likeliest
 * class is always that of the outputs. */
void ksv_probabilities_of(ksv_scope *scope, const ksv_calibration *self,
                          const ksv_encoding *encoding, bool is_stream, const double *values,
                          size_t count, double *probabilities);

#endif
