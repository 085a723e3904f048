/* Which structures matter. */
#include "selection/calibrate.h"

#include "training/errors.h"

/* The mean loss of some held rows, and its standard error. */
typedef struct {
    double mean, error;
} estimate;

/* The *controls* are the rows before the test rows of each fold. */
static estimate loss_of(const ksv_fitting *fit, ksv_structure_kind kind, bool of_controls) {
    ksv_moments moments = {0};
    double squared_weights = 0;
    for (const ksv_fold *fold = fit->folds; fold < fit->folds + fit->fold_count; fold++)
        for (size_t i = of_controls ? 0 : fold->first_test;
             i < (of_controls ? fold->first_test : fold->rows.count) && ksv_kind_of(fold) == kind &&
             !(kind == KSV_RANDOM && fold->is_rough);
             i++) {
            double weight = ksv_weight_of(&fold->rows, i);
            ksv_errors own = {0};
            ksv_errors_add_row(&own, NULL, fit->pipeline->scaling,
                               fold->held.values + i * ksv_outputs(&fold->rows),
                               ksv_targets(&fold->rows, i), 1);
            if (ksv_functional_of(&fold->rows, i) != KSV_VALUE || weight == 0)
                continue;
            ksv_moments_add(&moments,
                            fit->pipeline->calibration.is_classification ? own.wrong : own.squares,
                            weight);
            squared_weights += weight * weight;
        }
    return (estimate){moments.mean, sqrt(moments.squares / moments.weight) *
                                        (sqrt(squared_weights) / moments.weight)};
}

/* Anything is above the loss of no rows. */
static bool is_clearly_above(estimate own, estimate other) {
    const double least_factor = 1.3, clear = 2; /* the second in standard errors */
    return own.mean > fmax(least_factor * other.mean, other.mean + clear * other.error);
}

/* The levels of a grid always do if they have chosen the kernel. */
bool ksv_structure_matters(const ksv_fitting *fit, ksv_structure_kind kind) {
    estimate own = loss_of(fit, kind, false);
    return (kind == KSV_LEVELS && !fit->pipeline->calibration.is_classification &&
            ksv_learner_size(ksv_learner_of(fit->pipeline)) > 0) ||
           (is_clearly_above(own, loss_of(fit, KSV_RANDOM, false)) &&
            is_clearly_above(own, loss_of(fit, KSV_RANDOM, true)) &&
            is_clearly_above(own, loss_of(fit, kind, true)));
}

void ksv_judge_structures(ksv_fitting *fit) {
    /* With derivatives the random folds are of whole runs, and so they would be a second `group`.
     */
    fit->is_reported[KSV_RANDOM] =
        !(fit->train.functionals && fit->structure && fit->structure->kind == KSV_GROUPS);
    for (ksv_structure_kind kind = KSV_GROUPS; kind < KSV_STRUCTURES; kind++)
        fit->is_reported[kind] = (fit->structure && fit->structure->kind == kind) ||
                                 (fit->proposals[kind] && ksv_structure_matters(fit, kind));
}
