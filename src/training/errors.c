#include "training/errors.h"

static void merge(ksv_errors *into, const ksv_errors *from) {
    into->squares += from->squares;
    into->largest = from->largest > into->largest ? from->largest : into->largest;
    into->wrong += from->wrong;
}

ksv_errors ksv_errors_of(const ksv_loops *loops, const double *predictions, const double *targets,
                         size_t count) {
    size_t whole = count / KSV_PANEL * KSV_PANEL;
    double sums[3] = {0};
    loops->errors(predictions, targets, whole, sums);
    ksv_errors errors = {.squares = sums[0], .largest = sums[1], .wrong = sums[2]};
    for (size_t i = whole; i < count; i++)
        ksv_errors_add(&errors, predictions[i], targets[i]);
    return errors;
}

void ksv_errors_add_row(ksv_errors *errors, ksv_errors *by_output, const ksv_scaling *scaling,
                        const double *predictions, const double *targets) {
    size_t outputs = scaling ? scaling->schema->outputs : 1;
    ksv_errors row = {0};
    for (size_t k = 0; k < outputs; k++) {
        double prediction = ksv_scored_value(scaling, k, predictions[k]),
               target = ksv_scored_value(scaling, k, targets[k]);
        ksv_errors_add(&row, prediction, target);
        if (by_output)
            ksv_errors_add(&by_output[k], prediction, target);
    }
    row.squares /= (double)outputs;
    if (outputs > 1)
        row.wrong = ksv_class_of(predictions, outputs) != ksv_class_of(targets, outputs);
    merge(errors, &row);
}

ksv_errors ksv_errors_in_units(const ksv_scaling *scaling, const ksv_loops *loops,
                               const double *predictions, const double *targets, size_t count) {
    if (!scaling || (scaling->schema->outputs == 1 && !scaling->schema->targets->is_logged))
        return ksv_errors_of(loops, predictions, targets, count);
    ksv_errors errors = {0};
    for (size_t i = 0; i < count * scaling->schema->outputs; i += scaling->schema->outputs)
        ksv_errors_add_row(&errors, NULL, scaling, predictions + i, targets + i);
    return errors;
}

void ksv_errors_total(ksv_team *team, ksv_errors *parts, size_t tiles, size_t sums) {
    ksv_team_gather(team, &parts->squares, tiles * sums * (sizeof *parts / sizeof(double)));
    for (size_t tile = 1; tile < tiles; tile++)
        for (size_t i = 0; i < sums; i++)
            merge(&parts[i], &parts[tile * sums + i]);
}
