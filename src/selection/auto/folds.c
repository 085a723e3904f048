#include "selection/auto/folds.h"

#include "selection/auto/comparison.h"
#include "selection/auto/steps.h"
#include "selection/auto/validation_fit.h"
#include "selection/calibrate.h"

enum {
    QUICK_ROWS = 1200, /* to learn, in a fold that only shows the noise */
    ENOUGH_ROWS = 1500,
    ENOUGH_UNITS = 100,
    ALL_CENTRES = 4000, /* rows */
    SAMPLED_ROWS = 6144,
    SAMPLED_CENTRES = 768,
    SAMPLED_CELLS = 1 << 18, /* for patches */
    SAMPLED_UNITS = 256,
    MOST_HELD = 3000,
    CONTROLS = 500,
    ROWS_TO_CHOOSE = 256
};
#define TIME_FOR_FOLDS 0.3

ksv_held ksv_predict_held(ksv_scope *scope, const ksv_tuning *tuning, const ksv_choice *choice,
                          ksv_split split, size_t centres) {
    ksv_held held = ksv_validation_fit(scope, tuning, choice, split, centres, SIZE_MAX);
    if (choice->steps)
        ksv_blend_held(scope, tuning, choice->steps, split, held);
    return held;
}

/* Rows with gaps count in full here. */
ksv_fold *ksv_add_auto_fold(ksv_fitting *fit, const ksv_samples *learnt, const ksv_split *split,
                            ksv_held held) {
    ksv_samples rows = *learnt;
    rows.weights = fit->shuffle->weights;
    const ksv_split seen = {.rows = split->rows, .training = split->training + split->validation};
    return ksv_add_fold(
        fit,
        (ksv_fold){.rows = ksv_pick_rows(fit->brief, &rows, split->rows + split->training,
                                         split->validation + split->test),
                   .first_test = split->validation,
                   .held = held,
                   .means = ksv_mean_targets(fit->brief, fit->pipeline->scaling, &rows, &seen)});
}

static ksv_tuning for_folds(const ksv_fitting *fit, const ksv_tuning *tuning) {
    ksv_tuning own = *tuning;
    own.observer = *fit->held_out;
    own.observer.deadline = ksv_share_of_time(own.observer.deadline, TIME_FOR_FOLDS);
    return own;
}

static ksv_fold *add_fold(ksv_fitting *fit, const ksv_tuning *tuning, const ksv_choice *choice,
                          const ksv_split *split, size_t centres) {
    ksv_choice own = ksv_with_trend_of(fit->brief, tuning, choice, split);
    return ksv_add_auto_fold(fit, tuning->train, split,
                             ksv_predict_held(fit->brief, tuning, &own, *split, centres));
}

void ksv_add_random_folds(ksv_fitting *fit, const ksv_tuning *tuning, const ksv_choice *choice,
                          const ksv_split *split) {
    ksv_tuning own = for_folds(fit, tuning);
    ksv_grouped_shuffle order = *fit->shuffle;
    order.rows = (size_t *)split->rows;
    size_t test = ksv_max(ksv_max(1, order.count / KSV_FOLDS),
                          order.count - ksv_min(order.count, QUICK_ROWS));
    for (size_t turn = 0; turn < ksv_min(KSV_FOLDS, order.count / test) &&
                          turn * test < ENOUGH_ROWS && !ksv_has_passed(own.observer.deadline);
         turn++) {
        ksv_split part = ksv_hold_out(fit->brief, &order, test, turn, false);
        if (part.test == 0)
            continue;
        ksv_fold *fold = add_fold(fit, &own, choice, &part, SIZE_MAX);
        fold->first_test = part.test;
        fold->is_rough = test > order.count / KSV_FOLDS;
    }
}

/* The units that are next in turn after the held ones, which in time are the latest. Their rows
 * stay whole, unless they are too many even so. */
static size_t keep_next_units(ksv_scope *scope, const ksv_structure *structure,
                              const ksv_split *split, size_t most, size_t *rows) {
    size_t *sizes = ksv_alloc(scope, structure->count, sizeof *sizes), units = 0, count = 0,
           first = structure->units[split->rows[split->training]];
    for (size_t i = 0; i < split->training; i++)
        sizes[structure->units[split->rows[i]]]++;
    for (size_t taken = 0, used = 0;
         units < structure->count && (taken < most || used < SAMPLED_UNITS); units++) {
        taken += sizes[(first + units) % structure->count];
        used += sizes[(first + units) % structure->count] > 0;
    }
    for (size_t i = 0; i < split->training; i++)
        if (structure->units[split->rows[i]] - first < units ||
            structure->units[split->rows[i]] + structure->count - first < units)
            rows[count++] = split->rows[i];
    ksv_release(sizes);
    return count;
}

/* A model of a sample is worse everywhere. So some random rows, the *controls*, are held out too,
 * before the others. */
static ksv_split sample_of(ksv_scope *scope, const ksv_structure *structure, const ksv_split *split,
                           size_t most, size_t controls) {
    size_t *rows = ksv_duplicate(scope, split->rows, ksv_split_size(split), sizeof *rows),
           count = structure->kind == KSV_GROUPS || structure->kind == KSV_LATEST
                       ? keep_next_units(scope, structure, split, most, rows)
                       : split->training,
           test = ksv_min(split->test, MOST_HELD);
    count = ksv_min(count, most + controls);
    memcpy(rows + count, split->rows + split->training, test * sizeof *rows);
    controls = ksv_min(controls, count / KSV_FOLDS);
    return (ksv_split){rows, count - controls, .test = controls + test, .digests = split->digests};
}

/* That are independent. The errors at near dates go together, as do those of a level. */
static size_t count_units(ksv_scope *scope, const ksv_structure *structure, const size_t *rows,
                          size_t count) {
    if (structure->kind == KSV_LATEST || structure->kind == KSV_LEVELS)
        return 1;
    bool *is_seen = ksv_alloc(scope, structure->count, sizeof *is_seen);
    size_t units = 0;
    for (size_t i = 0; i < count; i++) {
        units += !is_seen[structure->units[rows[i]]];
        is_seen[structure->units[rows[i]]] = true;
    }
    ksv_release(is_seen);
    return units;
}

static const double *greatest_inputs(ksv_scope *scope, const ksv_samples *rows,
                                     const ksv_split *split) {
    ksv_samples learnt = ksv_pick_rows(scope, rows, split->rows, split->training);
    double *greatest = ksv_duplicate(scope, learnt.x, rows->inputs, sizeof *greatest);
    for (size_t i = 0; i < learnt.count * learnt.inputs; i++)
        greatest[i % learnt.inputs] = fmax(greatest[i % learnt.inputs], learnt.x[i]);
    ksv_release(learnt.x);
    return greatest;
}

/* Its folds begin at `first`, and are judged by their own controls. */
static bool matters(ksv_fitting fit, size_t first) {
    fit.folds += first;
    fit.fold_count -= first;
    return ksv_structure_matters(&fit, KSV_GROUPS);
}

/* By how much other predictions raise the mean squared error of some of a fold's rows. */
static double excess_of(const ksv_fold *fold, const double *values, size_t first, size_t end) {
    ksv_samples rows = ksv_slice(&fold->rows, first, end - first);
    size_t at = first * ksv_outputs(&rows);
    return (ksv_squared_error(&rows, values + at) -
            ksv_squared_error(&rows, fold->held.values + at)) /
           ksv_total_weight(&rows);
}

typedef struct {
    ksv_tuning tuning;
    ksv_split split;
    size_t centres;
} fold_plan;

/* The final hyperparameters have learnt something of each of a few groups, which flatters their
 * fold. So a choice from a sample of the other groups gives its predictions, unless the controls
 * show that it is merely a poorer choice. The error bars stay in the terms of the final one, and
 * the errors in those terms grow as the predictions' do. */
static void choose_without(ksv_scope *scope, fold_plan plan, ksv_fold *fold) {
    const ksv_split sample = {.rows = plan.split.rows,
                              .training = ksv_min(plan.split.training, ROWS_TO_CHOOSE),
                              .digests = plan.split.digests};
    plan.tuning.share = 0;
    ksv_choice choice = ksv_choose(scope, &plan.tuning, &sample);
    choice = ksv_with_trend_of(scope, &plan.tuning, &choice, &plan.split);
    double *values =
               ksv_predict_held(scope, &plan.tuning, &choice, plan.split, plan.centres).values,
           before = ksv_squared_error(&fold->rows, fold->held.values),
           growth = before > 0 ? sqrt(ksv_squared_error(&fold->rows, values) / before) : 1;
    if (ksv_has_passed(plan.tuning.observer.deadline) ||
        !(2 * fmax(0, excess_of(fold, values, 0, fold->first_test)) <
          excess_of(fold, values, fold->first_test, fold->rows.count)))
        return;
    for (size_t i = 0; i < fold->rows.count * ksv_outputs(&fold->rows) && fold->held.errors; i++)
        fold->held.errors[i] *= growth;
    fold->held.values = values;
}

static void try_structure(ksv_fitting *fit, const ksv_tuning *tuning, const ksv_choice *choice,
                          const ksv_split *all, ksv_rows_for *rows_for,
                          const ksv_structure *structure) {
    ksv_tuning own = for_folds(fit, tuning);
    size_t count = ksv_split_size(all), first = fit->fold_count, units = 0, held = 0,
           most = choice->has_patches || !ksv_has_centres(choice->form)
                      ? ksv_max(SAMPLED_ROWS, SAMPLED_CELLS / tuning->train->inputs)
                      : SAMPLED_ROWS;
    bool is_rough = count > (most > SAMPLED_ROWS ? most : ALL_CENTRES),
         are_few =
             structure->kind == KSV_GROUPS && structure->count < KSV_FEW_GROUPS && fit->order == 0;
    fold_plan plans[KSV_FOLDS];
    for (size_t turn = 0; turn < KSV_FOLDS && (units < ENOUGH_UNITS || held < ENOUGH_ROWS / 3);
         turn++) {
        if (ksv_has_passed(own.observer.deadline))
            break;
        ksv_split whole = ksv_structured_fold(fit->brief, structure, all, turn);
        if (whole.test == 0 || whole.training < 2)
            break;
        own.train = rows_for(fit, tuning, &whole);
        ksv_split split = sample_of(fit->brief, structure, &whole, is_rough ? most : count,
                                    is_rough || are_few ? CONTROLS : 0);
        size_t centres = is_rough ? SAMPLED_CENTRES : SIZE_MAX;
        ksv_fold *fold = add_fold(fit, &own, choice, &split, centres);
        plans[turn] = (fold_plan){own, split, centres};
        fold->structure = structure;
        fold->is_rough = is_rough;
        fold->learnt_to =
            structure->kind == KSV_LATEST ? greatest_inputs(fit->brief, own.train, &split) : NULL;
        fold->first_test = split.test - ksv_min(whole.test, MOST_HELD);
        fold->units =
            count_units(fit->brief, structure, split.rows + split.training + fold->first_test,
                        split.test - fold->first_test);
        units += fold->units;
        held += split.test - fold->first_test;
        ksv_release((void *)whole.rows);
    }
    if (are_few && matters(*fit, first))
        for (size_t i = first; i < fit->fold_count && !ksv_has_passed(own.observer.deadline); i++)
            choose_without(fit->brief, plans[i - first], &fit->folds[i]);
}

/* Of several dates, it keeps the one with the greatest error. */
static void try_each(ksv_fitting *fit, const ksv_tuning *tuning, const ksv_choice *choice,
                     const ksv_split *split, ksv_rows_for *rows_for, size_t kind) {
    size_t first = fit->fold_count;
    double greatest = -1;
    for (const ksv_structure *own = fit->proposals[kind]; own; own = own->other) {
        size_t start = fit->fold_count;
        double squares = 0, weight = 0;
        try_structure(fit, tuning, choice, split, rows_for, own);
        for (const ksv_fold *fold = fit->folds + start; fold < fit->folds + fit->fold_count;
             fold++) {
            squares += ksv_squared_error(&fold->rows, fold->held.values);
            weight += ksv_total_weight(&fold->rows);
        }
        size_t count = fit->fold_count - start;
        fit->fold_count = start;
        if (squares / weight > greatest) {
            greatest = squares / weight;
            memmove(fit->folds + first, fit->folds + start, count * sizeof *fit->folds);
            fit->fold_count = first + count;
            fit->proposals[kind] = own;
        }
    }
}

void ksv_add_structured_folds(ksv_fitting *fit, const ksv_tuning *tuning, const ksv_choice *choice,
                              const ksv_split *split, ksv_rows_for *rows_for) {
    for (size_t kind = KSV_GROUPS; kind < KSV_STRUCTURES; kind++)
        try_each(fit, tuning, choice, split, rows_for, kind);
}
