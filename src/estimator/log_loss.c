#include "estimator/scores.h"

#include <stdlib.h>

#define LEAST_PROBABILITY 1e-15

/* A row of two classes. */
typedef struct {
    double probability, weights[2];
} ranked;

static int by_probability(const void *a, const void *b) {
    return KSV_ORDER(((const ranked *)a)->probability, ((const ranked *)b)->probability);
}

/* The chance that a row of the second class is ranked above one of the first. Ties count half. */
static double area_under_curve(ranked *rows, size_t count) {
    double area = 0, below[2] = {0};
    qsort(rows, count, sizeof *rows, by_probability);
    for (size_t i = 0; i < count;) {
        double tied[2] = {0};
        for (size_t first = i; i < count && by_probability(rows + i, rows + first) == 0; i++)
            for (size_t k = 0; k < 2; k++)
                tied[k] += rows[i].weights[k];
        area += tied[1] * (below[0] + tied[0] / 2);
        for (size_t k = 0; k < 2; k++)
            below[k] += tied[k];
    }
    return area / below[0] / below[1];
}

void ksv_score_probabilities(ksv_scope *scope, const ksv_pipeline *pipeline, const ksv_fold *folds,
                             size_t count, ksv_description *about) {
    size_t classes = pipeline->schema->classes, outputs = pipeline->schema->outputs, seen = 0;
    double total = 0, own = 0, baseline = 0;
    ranked *rows = ksv_alloc(scope, 1, sizeof *rows);
    for (const ksv_fold *fold = folds; fold < folds + count; fold++) {
        double *p = ksv_alloc(scope, fold->rows.count, classes * sizeof *p);
        ksv_pipeline_probabilities(scope, pipeline, fold->held.values, fold->rows.count, p);
        rows = ksv_grow(scope, rows, seen + fold->rows.count, sizeof *rows);
        for (size_t i = fold->first_test; i < fold->rows.count; i++, seen++) {
            size_t k = ksv_class_of(ksv_targets(&fold->rows, i), outputs);
            double weight = ksv_weight_of(&fold->rows, i), mean = outputs > 1 ? fold->means[k]
                                                                  : k         ? *fold->means
                                                                              : -*fold->means;
            total += weight;
            own -= weight * ksv_log(fmax(p[i * classes + k], LEAST_PROBABILITY));
            /* A class that was never seen gets the share of one such row. */
            baseline -=
                weight * ksv_log(mean > -1 ? (1 + mean) / 2
                                           : 1 / (double)(pipeline->calibration.training_rows + 1));
            rows[seen].probability = p[i * classes + 1];
            rows[seen].weights[k > 0] = weight;
        }
    }
    about->log_loss = own / total;
    about->trivial_log_loss = baseline / total;
    about->auc = classes == 2 ? area_under_curve(rows, seen) : NAN;
}
