/* The selector `auto`. It chooses a kernel, a warping and a regularisation by the evidence and on
 * validation rows, and tests the result on further rows or, in a small table, by cross-validation.
 */
#include "numeric/blas.h"
#include "selection/auto/folds.h"
#include "selection/auto/gaps.h"
#include "selection/auto/steps.h"
#include "selection/auto/validation_fit.h"
#include "selection/calibrate.h"

enum {
    SMALL_TABLE = 4000,      /* rows, up to which the final choice needs them all */
    SMALL_SERIES = 999,      /* the same for a series, and for an interpolant */
    ENOUGH_TO_CHOOSE = 1800, /* validation rows; fewer only tell the learner when to stop */
    FAR_ROWS_FIRST = 8,
    ENOUGH_IN_FOLDS = 100,
    TEST_PART = 10,
    LEAST_TEST = 200,
    MOST_TEST = 4000,
    ROWS_AS_LONG_AS_CHOOSING = 30000 /* to train on */
};

#define TIME_TO_ENCODE 0.1

static ksv_choice choose(ksv_scope *scope, ksv_tuning tuning, const ksv_split *split,
                         bool is_series) {
    const double time_to_choose = 0.5;
    tuning.observer.deadline = ksv_share_of_time(tuning.observer.deadline, time_to_choose);
    ksv_split own = *split;
    if (own.validation < ENOUGH_TO_CHOOSE && !is_series && !tuning.interpolates) {
        own.training += own.validation;
        own.validation = 0;
    }
    return tuning.order > 0 ? ksv_choose_for_functionals(scope, &tuning, split)
                            : ksv_choose(scope, &tuning, &own);
}

static bool interpolates(const ksv_fitting *fit) {
    return ksv_setting(&fit->settings, "epsilon")->is_set || fit->order > 0;
}

static bool has_given_ridge(const ksv_fitting *fit) {
    return ksv_setting(&fit->settings, "ridge")->is_set ||
           ksv_setting(&fit->settings, "refit_ridge")->is_set;
}

/* Rows with a far input are few, so some come first, where the search is sure to see them. */
static void screen_outliers(ksv_fitting *fit) {
    ksv_grouped_shuffle *order = fit->shuffle;
    ksv_samples counted = fit->train;
    counted.weights = order->weights;
    ksv_split all = ksv_all_rows(order);
    ksv_outliers found =
        ksv_find_outliers(fit->scope, fit->brief, fit->pipeline->scaling, &counted, &all);
    if (!order->is_series)
        ksv_put_first(fit->brief, order, found.has_far_input, FAR_ROWS_FIRST);
    if (fit->pipeline->scaling->outlier_rows == 0)
        return;
    order->count = 0;
    for (size_t i = 0; i < all.training; i++)
        if (!found.is_left_out[all.rows[i]])
            order->rows[order->count++] = all.rows[i];
    double *weights = ksv_alloc(fit->brief, counted.count, sizeof *weights);
    for (size_t i = 0; i < counted.count; i++)
        weights[i] = found.is_left_out[i] ? 0 : ksv_weight_of(&fit->train, i);
    fit->train.weights = weights;
}

/* The search expects a point to have a weight of about 1. A given ridge keeps its meaning, though.
 */
static void normalise_weights(const ksv_fitting *fit) {
    ksv_grouped_shuffle *order = fit->shuffle;
    if (!order->weights || has_given_ridge(fit))
        return;
    double *own = ksv_alloc(fit->brief, order->count, sizeof *own);
    for (size_t i = 0; i < order->count; i++)
        own[i] = order->weights[order->rows[i]];
    double factor = (double)ksv_count_points(order) / ksv_cap_weights(own, order->count);
    for (size_t i = 0; i < fit->train.count; i++)
        order->weights[i] *= factor;
    ksv_release(own);
}

/* A grid and shared inputs also shape the choice. The others serve only the printed error and the
 * intervals. */
static void propose_structures(ksv_fitting *fit) {
    const ksv_split all = ksv_all_rows(fit->shuffle);
    const ksv_design design = {fit->brief, fit->schema, &fit->train, &all, .seed = fit->seed};
    const ksv_structure **found = fit->proposals;
    const ksv_structure *asked = fit->structure;
    if (asked)
        found[asked->kind] = asked;
    if ((asked && asked->is_alone) ||
        fit->train.functionals) /* whose runs stay whole in any case */
        return;
    found[KSV_LEVELS] = ksv_find_grid(&design);
    if (!asked && !fit->held_out)
        found[KSV_GROUPS] = ksv_find_shared_inputs(&design);
    for (ksv_structure_kind kind = KSV_GROUPS; kind < KSV_STRUCTURES && fit->held_out; kind++)
        if (!found[kind] && kind != KSV_LEVELS &&
            !(kind == KSV_BLOCKS && (found[KSV_LEVELS] || found[KSV_GROUPS])))
            found[kind] = ksv_find_structure(&design, kind);
}

static void arrange(ksv_fitting *fit) {
    ksv_grouped_shuffle order = {.schema = fit->schema,
                                 .seed = fit->seed,
                                 .is_series =
                                     fit->series || (fit->schema && ksv_is_series(fit->schema)),
                                 .interpolates = interpolates(fit)};
    ksv_shuffle_groups(fit->brief, &order, &fit->train);
    fit->shuffle = ksv_duplicate(fit->brief, &order, 1, sizeof order);
    if (fit->schema && !order.interpolates && !ksv_setting(&fit->settings, "sigma")->is_set)
        screen_outliers(fit);
    normalise_weights(fit);
    if (fit->schema && !order.is_series)
        propose_structures(fit);
    if (fit->schema && fit->held_out && !fit->schema->is_classification) {
        fit->widths = ksv_widths_new(fit->scope, fit->schema);
        ksv_note_groups(fit);
    }
}

static ksv_samples with_tails(const ksv_fitting *fit, ksv_samples rows) {
    return fit->tails ? ksv_tails_transform.apply(fit->brief, fit->tails, &rows) : rows;
}

/* The levels of a category learn what a quick model of the other inputs leaves. */
static ksv_samples encoded_rows(const ksv_fitting *fit, ksv_tuning quiet, const ksv_samples *scaled,
                                const ksv_split *split) {
    ksv_samples without = with_tails(
        fit, ksv_cross_fit(fit->brief, fit->encoding, scaled, scaled->y, &(ksv_split){0}));
    quiet.train = &without;
    quiet.observer =
        (ksv_observer){.deadline = ksv_share_of_time(quiet.observer.deadline, TIME_TO_ENCODE)};
    ksv_scope *scope = ksv_scope_child(fit->brief);
    ksv_choice choice = ksv_choose_quickly(scope, &quiet, split);
    ksv_samples rows = ksv_cross_fit(fit->brief, fit->encoding, scaled,
                                     ksv_residuals_of(scope, &quiet, &choice, split), split);
    ksv_scope_free(scope);
    ksv_release(without.x);
    return rows;
}

/* For each input that the learner gets. */
static const bool *flag_inputs(const ksv_fitting *fit, bool (*test)(const ksv_schema *, size_t)) {
    bool *flags = ksv_alloc(fit->brief, fit->train.inputs + (fit->tails ? fit->tails->count : 0),
                            sizeof *flags);
    for (size_t k = 0, place = 0; fit->schema && k < fit->schema->count; k++)
        if (fit->pipeline->scaling->scale[k] != 0)
            flags[place++] = test(fit->schema, k);
    return flags;
}

static const size_t *levels_of_inputs(const ksv_fitting *fit) {
    const ksv_structure *grid = fit->proposals[KSV_LEVELS];
    size_t *levels = ksv_alloc(fit->brief, fit->train.inputs + (fit->tails ? fit->tails->count : 0),
                               sizeof *levels);
    for (size_t k = 0, place = 0; grid && fit->schema && k < fit->schema->count; k++)
        if (fit->pipeline->scaling->scale[k] != 0)
            levels[place++] = grid->levels[k].count;
    return grid ? levels : NULL;
}

/* Steps along an input with a few values, one for each group, would learn the groups' offsets. */
static const bool *shared_by_few(const ksv_fitting *fit) {
    const ksv_structure *groups = fit->proposals[KSV_GROUPS];
    if (!groups || !groups->is_shared || groups->count >= KSV_FEW_GROUPS || !fit->schema)
        return NULL;
    bool *flags = ksv_alloc(fit->brief, fit->train.inputs + (fit->tails ? fit->tails->count : 0),
                            sizeof *flags),
         has_any = false;
    for (size_t k = 0, place = 0; k < fit->schema->count; k++)
        if (fit->pipeline->scaling->scale[k] != 0)
            has_any |= flags[place++] = groups->is_shared[k];
    return has_any ? flags : NULL;
}

static bool marks_gaps(const ksv_schema *schema, size_t k) {
    return schema->inputs[k].kind == KSV_GAP;
}

/* Takes the scaled rows on through the encoding, as this split may know them, and the tails. */
static const ksv_samples *rows_for(const ksv_fitting *fit, ksv_tuning *tuning,
                                   const ksv_split *split) {
    ksv_samples rows = fit->train;
    rows.weights = fit->shuffle->weights;
    rows = with_tails(fit, fit->encoding ? encoded_rows(fit, *tuning, &rows, split) : rows);
    ksv_tuning quiet = *tuning;
    quiet.train = &rows;
    quiet.share = 0;
    if (tuning->may_patch && !has_given_ridge(fit) && !tuning->has_logits)
        rows.weights =
            ksv_weights_for_gaps(fit->brief, &quiet, split, flag_inputs(fit, marks_gaps));
    tuning->least_ridge = quiet.least_ridge;
    tuning->is_idle = quiet.is_idle;
    tuning->is_linear = quiet.is_linear;
    return ksv_duplicate(fit->brief, &rows, 1, sizeof rows);
}

/* The final encoding stays as it is. */
static const ksv_samples *rows_for_fold(const ksv_fitting *fit, const ksv_tuning *tuning,
                                        const ksv_split *split) {
    if (!fit->encoding)
        return tuning->train;
    ksv_fitting own = *fit;
    own.encoding = ksv_target_encoding_new(fit->brief, fit->pipeline->scaling);
    ksv_samples rows = fit->train;
    rows.weights = tuning->train->weights;
    rows = with_tails(fit, encoded_rows(&own, *tuning, &rows, split));
    return ksv_duplicate(fit->brief, &rows, 1, sizeof rows);
}

/* A series may leave the range of its rows, so only its later rows can judge a choice. */
static bool is_small(const ksv_fitting *fit) {
    return fit->shuffle->count <=
           (fit->shuffle->is_series || interpolates(fit) ? SMALL_SERIES : SMALL_TABLE);
}

static ksv_split split_of(const ksv_fitting *fit, size_t test, size_t turn) {
    return ksv_hold_out(fit->brief, fit->shuffle, test, turn,
                        !interpolates(fit) && (fit->shuffle->is_series || !is_small(fit)));
}

/* Then some fold may hold only the other class. */
static bool has_scarce_class(const ksv_fitting *fit) {
    size_t rows = fit->shuffle->count, second = 0;
    if (!fit->schema || fit->schema->classes != 2)
        return false;
    for (size_t i = 0; i < rows; i++)
        second += ksv_class_of(ksv_targets(&fit->train, fit->shuffle->rows[i]), 1);
    return ksv_min(second, rows - second) < KSV_FOLDS;
}

static size_t folds_for(const ksv_fitting *fit) {
    size_t rows = fit->shuffle->count;
    if (!fit->held_out || fit->shuffle->points < 2 || !is_small(fit))
        return 0;
    return fit->shuffle->is_series
               ? 1
               : ksv_min(ksv_min(rows, KSV_FOLDS),
                         has_scarce_class(fit) || fit->train.functionals
                             ? KSV_FOLDS
                             : ksv_ceil_div(ENOUGH_IN_FOLDS, ksv_max(1, rows / KSV_FOLDS)));
}

/* The whole choice is made again without each fold. */
static void cross_validate(ksv_fitting *fit, ksv_tuning *tuning, size_t folds) {
    for (size_t fold = 0; fold < folds; fold++) {
        ksv_tuning own = *tuning;
        own.observer = *fit->held_out;
        own.observer.deadline =
            ksv_share_of_time(own.observer.deadline, 1 / (double)(folds + 1 - fold));
        ksv_split split = split_of(fit, ksv_max(1, fit->shuffle->count / KSV_FOLDS), fold);
        own.train = rows_for(fit, &own, &split);
        ksv_choice choice = choose(fit->brief, own, &split, fit->shuffle->is_series);
        own.done_before = tuning->done_before += tuning->share;
        ksv_add_auto_fold(fit, own.train, &split,
                          ksv_predict_held(fit->brief, &own, &choice, split, SIZE_MAX))
            ->has_own_choice = true;
    }
    fit->is_cross_validated = folds > 0;
}

/* Each tail is a group of its own. */
static const size_t *groups_of(const ksv_fitting *fit) {
    size_t inputs = fit->train.inputs, all = inputs + (fit->tails ? fit->tails->count : 0),
           *groups =
               ksv_grow(fit->brief, ksv_input_groups(fit->brief, fit->pipeline->scaling, inputs),
                        all, sizeof *groups);
    for (size_t k = inputs; k < all; k++)
        groups[k] = groups[k - 1] + 1;
    return groups;
}

static bool may_patch(const ksv_fitting *fit) {
    return !interpolates(fit) && !fit->shuffle->is_series && ksv_allows_patches(&fit->settings);
}

static ksv_tuning tuning_of(const ksv_fitting *fit, size_t folds) {
    const double least_share = 0.1, arranging = 0.01; /* of the work */
    const ksv_team alone = ksv_team_of_one();
    double choosing =
        fmax(least_share,
             1 / (1 + fmax(least_share, (double)fit->shuffle->count / ROWS_AS_LONG_AS_CHOOSING)));
    return (ksv_tuning){
        .settings = &fit->settings,
        .sigma = ksv_number(&fit->settings, "sigma"),
        .ridge = ksv_number(&fit->settings, "ridge"),
        .interpolates = interpolates(fit),
        .has_logits = fit->schema && fit->schema->is_classification && !interpolates(fit) &&
                      !has_given_ridge(fit),
        .may_patch = may_patch(fit),
        .may_blend = may_patch(fit) && !fit->proposals[KSV_LEVELS] && is_small(fit) &&
                     !has_given_ridge(fit) && !ksv_setting(&fit->settings, "kernel")->is_set,
        .rows = ksv_min(fit->shuffle->distinct, fit->shuffle->count),
        .groups = groups_of(fit),
        .is_rigid = flag_inputs(fit, ksv_is_rigid),
        .grid = fit->proposals[KSV_LEVELS],
        .levels = levels_of_inputs(fit),
        .is_shared = shared_by_few(fit),
        .series = fit->series,
        .order = fit->order,
        .seed = fit->seed,
        .team = fit->team ? fit->team : ksv_duplicate(fit->brief, &alone, 1, sizeof alone),
        .observer = fit->observer,
        .done_before = arranging,
        .share = (choosing - arranging) / (double)(folds + 1)};
}

/* The learner sets the bias of the target warp, so the pipeline shares the choice's loss with it.
 */
static void start_learner(ksv_fitting *fit, const ksv_tuning *tuning, ksv_choice *choice,
                          ksv_split split, ksv_held held) {
    if (choice->loss.target_warp.softness != 0)
        ksv_pipeline_add(fit->pipeline, &ksv_target_warp_transform, &choice->loss.target_warp);
    if (tuning->has_logits)
        ksv_pipeline_add(fit->pipeline, &ksv_softmax_transform, NULL);
    ksv_auto_options options = {.split = split,
                                .loss = &choice->loss,
                                .most_centres = ksv_most_centres(tuning, choice),
                                .held = held};
    const ksv_samples scaled = fit->train;
    ksv_samples warped = *tuning->train;
    ksv_pipeline first = {0}, *own = choice->steps ? &first : fit->pipeline;
    ksv_pipeline_add(own, &ksv_warping_transform, choice->warping);
    own->predictor =
        ksv_predictor_of(ksv_learner_of_choice(fit->brief, tuning, choice, &warped, options));
    fit->train = choice->steps ? *tuning->train : warped;
    fit->train.weights = scaled.weights;
    fit->has_own_ridges = choice->loss.ridge_factors != NULL;
    if (choice->steps) {
        fit->pipeline->predictor =
            ksv_blend_with_steps(fit->scope, fit->brief, tuning, choice->steps, split, first);
        return;
    }
    if (tuning->train->x != scaled.x)
        ksv_release(tuning->train->x);
    if (fit->gives_inputs_up)
        ksv_release(scaled.x);
}

static void start(ksv_fitting *fit) {
    ksv_scope *scope = fit->brief;
    ksv_blas_reserve(scope);
    size_t folds = folds_for(fit), rows = fit->shuffle->count;
    ksv_tuning tuning = tuning_of(fit, folds);
    cross_validate(fit, &tuning, folds);
    ksv_split split = split_of(
        fit, is_small(fit) ? 0 : ksv_min(ksv_max(rows / TEST_PART, LEAST_TEST), MOST_TEST), 0);
    ksv_release(fit->shuffle->rows);
    tuning.train = rows_for(fit, &tuning, &split);
    ksv_choice *choice = ksv_alloc(fit->scope, 1, sizeof *choice);
    *choice = choose(fit->scope, tuning, &split, fit->shuffle->is_series);
    fit->choice = ksv_choice_text(fit->scope, &tuning, choice);

    tuning.done_before += tuning.share;
    tuning.share = 1 - tuning.done_before;
    ksv_held held = choice->after_test
                        ? ksv_validation_fit(scope, &tuning, choice, split, 0, MOST_TEST)
                        : ksv_held_new(scope, &tuning, &split);
    if (fit->held_out && split.test > 0)
        ksv_add_auto_fold(fit, tuning.train, &split, held);
    if (folds > 0 && !fit->shuffle->is_series && !(fit->schema && fit->schema->is_classification))
        ksv_add_random_folds(fit, &tuning, choice, &split);
    if (fit->held_out)
        ksv_add_structured_folds(fit, &tuning, choice, &split, rows_for_fold);
    if (choice->after_test) {
        choice->warping = choice->after_test;
        split = (ksv_split){.rows = split.rows, .training = ksv_split_size(&split)};
    }
    start_learner(fit, &tuning, choice, split, held);
}

const ksv_selector ksv_auto_selector = {.validates = true, .arrange = arrange, .start = start};
