/* Stochastic gradient descent on a loss l plus ½·ridge·‖f‖², in a sum of centres or of features:
 *
 *     f ← (1 − μ·ridge)·f − μ·weight·l′(f(x), y)·κ(x, ·)
 *
 * Singh, Ahuja and Moulin, equation 9. Each learner of the family states its rule as a function of
 * its settings. */
#pragma once

#include "learners/learner.h"
#include "learners/step.h"

typedef enum { KSV_SQUARED, KSV_HINGE, KSV_LOGISTIC, KSV_HUBER, KSV_EPSILON_INSENSITIVE } ksv_loss;

typedef struct {
    ksv_loss loss;
    bool has_falling_steps; /* μ = 1/(ridge·t), in place of step_size */
    ksv_step step;
    double ridge, width, correntropy;
    size_t window; /* 0 for none */
    bool is_normalized;
} ksv_descent;

typedef struct {
    ksv_descent (*read)(const ksv_settings *settings);
} ksv_descent_variant;

/* The rules that a sum of centres and a sum of features share. */
ksv_descent ksv_lms_rule(const ksv_settings *settings);
ksv_descent ksv_norma_rule(const ksv_settings *settings);
ksv_descent ksv_pegasos_rule(const ksv_settings *settings);

extern const ksv_param ksv_any_step_size_param, ksv_decay_param, ksv_pegasos_ridge_param,
    ksv_loss_param, ksv_loss_width_param, ksv_correntropy_param;

/* e·exp(−e²/(2·width²)) if the width is above 0, and else e. */
double ksv_tempered(double error, double width);

void ksv_descent_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape);
ksv_cost ksv_descent_cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps);
void ksv_descent_start(ksv_learner *learner);
void ksv_descent_learn(ksv_learner *learner, const ksv_samples *block, double *predictions);

/* The rest of a type table. */
#define KSV_BY_DESCENT(rule_of)                                                                    \
    .rule = &(const ksv_descent_variant){rule_of}, .state_size = sizeof(ksv_descent),              \
    .takes_weights = true, .check = ksv_descent_check, .cost = ksv_descent_cost,                   \
    .start = ksv_descent_start, .learn = ksv_descent_learn
