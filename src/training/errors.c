#include "training/errors.h"

void ksv_errors_merge(ksv_errors *into, const ksv_errors *from) {
    into->squares += from->squares;
    into->largest = from->largest > into->largest ? from->largest : into->largest;
    into->wrong += from->wrong;
    into->weight += from->weight;
}

static void add_outputs(ksv_errors *errors, ksv_errors *by_output, const ksv_scaling *scaling,
                        size_t outputs, const double *predictions, const double *targets,
                        double weight) {
    ksv_errors row = {0};
    for (size_t k = 0; k < outputs; k++) {
        double prediction = ksv_scored_value(scaling, k, predictions[k]),
               target = ksv_scored_value(scaling, k, targets[k]);
        ksv_errors_add(&row, prediction, target, weight);
        if (by_output)
            ksv_errors_add(&by_output[k], prediction, target, weight);
    }
    row.squares /= (double)outputs;
    row.weight = weight;
    row.wrong /= (double)outputs;
    if (outputs > 1 && scaling && scaling->schema->is_classification)
        row.wrong =
            ksv_class_of(predictions, outputs) != ksv_class_of(targets, outputs) ? weight : 0;
    ksv_errors_merge(errors, &row);
}

void ksv_errors_add_row(ksv_errors *errors, ksv_errors *by_output, const ksv_scaling *scaling,
                        const double *predictions, const double *targets, double weight) {
    add_outputs(errors, by_output, scaling, scaling ? scaling->schema->outputs : 1, predictions,
                targets, weight);
}

void ksv_errors_add_sample(ksv_errors *errors, ksv_errors *by_output, const ksv_scaling *scaling,
                           const double *predictions, const ksv_samples *rows, size_t row) {
    add_outputs(errors, by_output, scaling, ksv_outputs(rows), predictions, ksv_targets(rows, row),
                ksv_weight_of(rows, row));
}

ksv_errors ksv_errors_in_units(const ksv_scaling *scaling, const ksv_loops *loops,
                               const double *predictions, const ksv_samples *rows) {
    size_t outputs = ksv_outputs(rows);
    bool is_plain =
        outputs == 1 && !rows->weights && !(scaling && scaling->schema->targets->is_logged);
    size_t whole = is_plain ? rows->count / KSV_PANEL * KSV_PANEL : 0;
    double sums[3] = {0};
    loops->errors(predictions, rows->y, whole, sums);
    ksv_errors errors = {
        .squares = sums[0], .largest = sums[1], .wrong = sums[2], .weight = (double)whole};
    for (size_t i = whole; i < rows->count; i++)
        ksv_errors_add_sample(&errors, NULL, scaling, predictions + i * outputs, rows, i);
    return errors;
}

void ksv_errors_total(ksv_team *team, ksv_errors *parts, size_t tiles, size_t sums) {
    ksv_team_gather(team, &parts->squares, tiles * sums * (sizeof *parts / sizeof(double)));
    for (size_t tile = 1; tile < tiles; tile++)
        for (size_t i = 0; i < sums; i++)
            ksv_errors_merge(&parts[i], &parts[tile * sums + i]);
}
