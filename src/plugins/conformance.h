/* What every learner, problem, kernel and metric must do, for studies to be reproducible. */
#pragma once

#include "learners/learner.h"
#include "trial/metric_type.h"

/* Each fails if the rule is broken, and else returns a remark, or NULL. */
typedef struct {
    const char *rule;
    const char *(*of_learner)(ksv_scope *scope, const ksv_settings *settings);
    const char *(*of_problem)(ksv_scope *scope, const ksv_problem *problem);
    const char *(*of_kernel)(ksv_scope *scope, ksv_kernel_kind kind);
    const char *(*of_metric)(ksv_scope *scope, const ksv_metric_type *metric);
} ksv_conformance_test;

/* Ends with a NULL rule. */
extern const ksv_conformance_test ksv_conformance_tests[];

/* Of the rows that learners are tested on. Their targets are two classes, which suit any. */
extern const ksv_shape ksv_conformance_shape;
