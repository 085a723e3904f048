/* A mixture of experts, by the fixed-share rule of Herbster and Warmuth.
 *
 * The *forecasters* are the mean, a linear NLMS, and the filters of solvers/kalman.h. Each gives
 * four experts: itself, and itself plus an offset. That is its latest error, a running mean of its
 * errors, or their mean since the last surprising one. So the last value is an expert too. At row
 * t, a share 0.1/t of the weight is spread evenly, and then each weight is multiplied by
 * exp(−error²/v), where v follows the mixture's own squared error. That is Bayes' rule for normal
 * errors. So over T rows, the log loss of the K experts' mixture exceeds that of any sequence of
 * them with m switches by at most about (m + 1)·log(10KT), until the share reaches its floor; from
 * then on each row adds that floor. Some experts also bear a small penalty at each row. A series
 * has no offsets, and its horizon divides the share and multiplies v.
 *
 * Outside a series, a surprising row may begin a new law. So the quicker linear filter restarts
 * from its prior covariance, and takes a share p of the weight: the share of earlier surprises that
 * lasted. That adds at most −log(1 − p) to the bound.
 *
 * At regular times, a new filter replaces the worst one on random features, as in Hazan and
 * Seshadhri's following of the leading history. It takes its scaling from the rows that come next.
 */
#pragma once

#include "solvers/baselines.h"
#include "solvers/kalman.h"

enum {
    KSV_FILTERS = 5,
    KSV_FORECASTERS = KSV_FILTERS + 2,
    KSV_OFFSETS = 4,
    KSV_EXPERTS = KSV_FORECASTERS * KSV_OFFSETS
};

/* A series' last value is intercept + slope·x[input]. It takes the place of the latest target, and
 * the filters learn the change from it. */
typedef struct {
    size_t horizon; /* the rows from that value to the target; 0 if the rows are no series */
    size_t input;
    double intercept, slope;
} ksv_last_input;

typedef struct ksv_experts {
    ksv_scope *scope;
    ksv_seed seed;
    ksv_last_input last;
    ksv_baselines baselines;
    ksv_kalman filters[KSV_FILTERS];
    size_t rows;
    double variance, last_values_losses, recent_losses[KSV_FILTERS], calm_rows[KSV_FORECASTERS];
    double restarts, lasting; /* their count, and the share of the latest that proved right */
    double weights[KSV_EXPERTS], offsets[KSV_EXPERTS]; /* [forecaster][offset] */
} ksv_experts;

ksv_experts ksv_experts_new(ksv_scope *scope, size_t inputs, ksv_seed seed);
/* Random features in all; and entries of covariances. */
size_t ksv_experts_features(void);
size_t ksv_experts_entries(size_t inputs);

/* Working room for the next call, which may then run in several threads. */
double *ksv_experts_room(ksv_scope *scope, const ksv_experts *self);
/* Leaves each expert's value in `values`. With no `room` it uses the filters' own. */
double ksv_experts_predict(const ksv_experts *self, const double *x, double *room,
                           double values[KSV_EXPERTS]);
/* Reweighs the experts by the values that they gave for a row with this target. */
void ksv_experts_judge(ksv_experts *self, const double values[KSV_EXPERTS], double target,
                       double weight);
/* After x has been predicted in their own room, with these values. */
void ksv_experts_learn(ksv_experts *self, const double *x, const double values[KSV_EXPERTS],
                       double target, double weight);

/* The mixture is constant + slopes·x + the sum of each filter times its share. */
typedef struct {
    double constant, *slopes, shares[KSV_FILTERS];
} ksv_expert_terms;

ksv_expert_terms ksv_experts_terms(ksv_scope *scope, const ksv_experts *self);
void ksv_experts_serialise(ksv_experts *self, const ksv_archive *archive);
