/* The selector `auto`. It chooses a kernel, a warping and a regularisation by the evidence and on
 * validation rows, and tests the result on further rows or, in a small table, by cross-validation.
 */
#include "base/clock.h"
#include "numeric/blas.h"
#include "selection/auto/validation_fit.h"

enum {
    SMALL_TABLE = 1000, /* rows, below which the final choice needs them all */
    ENOUGH_IN_FOLDS = 100,
    TEST_PART = 10,
    LEAST_TEST = 200,
    MOST_TEST = 4000,
    ROWS_AS_LONG_AS_CHOOSING = 30000 /* to train on */
};

static ksv_choice choose(ksv_scope *scope, ksv_tuning tuning, const ksv_split *split) {
    const double time_to_choose = 0.5;
    tuning.observer.deadline = ksv_share_of_time(tuning.observer.deadline, time_to_choose);
    return tuning.order > 0 ? ksv_choose_for_functionals(scope, &tuning, split)
                            : ksv_choose(scope, &tuning, split);
}

static void add_fold(ksv_fitting *fit, const ksv_split *split, ksv_held held) {
    ksv_scope *scope = fit->brief;
    const ksv_samples *train = &fit->train;
    bool *is_unseen = memset(ksv_alloc(scope, train->count, sizeof(bool)), true, train->count),
         has_classes = fit->schema && fit->schema->is_classification;
    for (size_t i = 0; i < split->training + split->validation; i++)
        is_unseen[split->rows[i]] = false;
    fit->folds[fit->fold_count++] =
        (ksv_fold){.rows = ksv_pick_rows(scope, train, split->rows + split->training,
                                         split->validation + split->test),
                   .first_test = split->validation,
                   .held = held,
                   /* Of even classes, a fold's own larger one is the rarer in the rest. */
                   .means = ksv_mean_targets(scope, fit->pipeline->scaling, train,
                                             has_classes ? NULL : is_unseen)};
    ksv_release(is_unseen);
}

static size_t folds_for(const ksv_fitting *fit, size_t rows) {
    if (!fit->held_out || rows < 2 || rows >= SMALL_TABLE)
        return 0;
    return fit->series ? 1
                       : ksv_min(ksv_min(rows, KSV_FOLDS),
                                 ksv_ceil_div(ENOUGH_IN_FOLDS, ksv_max(1, rows / KSV_FOLDS)));
}

/* The whole choice is made again without each fold. */
static void cross_validate(ksv_fitting *fit, ksv_tuning *tuning, const ksv_grouped_shuffle *order,
                           size_t folds) {
    for (size_t fold = 0; fold < folds; fold++) {
        ksv_tuning own = *tuning;
        own.observer = *fit->held_out;
        own.observer.deadline =
            ksv_share_of_time(own.observer.deadline, 1 / (double)(folds + 1 - fold));
        ksv_split split =
            ksv_hold_out(fit->brief, order, ksv_max(1, order->count / KSV_FOLDS), fold);
        ksv_choice choice = choose(fit->brief, own, &split);
        own.done_before = tuning->done_before += tuning->share;
        add_fold(fit, &split,
                 ksv_validation_fit(fit->brief, &own, &choice, split, SIZE_MAX, SIZE_MAX));
    }
    fit->is_cross_validated = folds > 0;
}

static bool interpolates(const ksv_fitting *fit) {
    return ksv_setting(&fit->settings, "epsilon")->is_set || fit->order > 0;
}

static ksv_split first_split(ksv_fitting *fit, ksv_tuning *tuning) {
    ksv_grouped_shuffle order = {.train = &fit->train,
                                 .is_outlier = fit->is_outlier,
                                 .groups = tuning->groups,
                                 .seed = fit->seed,
                                 .is_series = fit->series != NULL,
                                 .interpolates = tuning->interpolates};
    ksv_shuffle_groups(fit->brief, &order);
    size_t rows = order.count, folds = folds_for(fit, rows);
    const double least_share = 0.1, arranging = 0.01; /* of the work */
    double choosing =
        fmax(least_share, 1 / (1 + fmax(least_share, (double)rows / ROWS_AS_LONG_AS_CHOOSING)));
    tuning->done_before = arranging;
    tuning->share = (choosing - arranging) / (double)(folds + 1);
    cross_validate(fit, tuning, &order, folds);
    size_t test =
        rows < SMALL_TABLE ? 0 : ksv_min(ksv_max(rows / TEST_PART, LEAST_TEST), MOST_TEST);
    ksv_split split = ksv_hold_out(fit->brief, &order, test, 0);
    ksv_release(order.rows);
    return split;
}

static void start(ksv_fitting *fit) {
    ksv_scope *scope = fit->brief;
    ksv_blas_reserve(scope);
    const ksv_samples scaled = fit->train;
    const ksv_team alone = ksv_team_of_one();
    ksv_tuning tuning = {
        .settings = &fit->settings,
        .sigma = ksv_number(&fit->settings, "sigma"),
        .ridge = ksv_number(&fit->settings, "ridge"),
        .interpolates = interpolates(fit),
        .train = &scaled,
        .groups = ksv_input_groups(scope, fit->pipeline->scaling, scaled.inputs),
        .series = fit->series,
        .order = fit->order,
        .seed = fit->seed,
        .team =
            fit->team ? fit->team : memcpy(ksv_alloc(scope, 1, sizeof alone), &alone, sizeof alone),
        .observer = fit->observer};
    ksv_split split = first_split(fit, &tuning);
    ksv_choice *choice = ksv_alloc(fit->scope, 1, sizeof *choice);
    *choice = choose(fit->scope, tuning, &split);
    fit->choice = ksv_choice_text(fit->scope, &tuning, choice);

    tuning.done_before += tuning.share;
    tuning.share = 1 - tuning.done_before;
    ksv_held held = choice->after_test
                        ? ksv_validation_fit(scope, &tuning, choice, split, 0, MOST_TEST)
                        : ksv_held_new(scope, &tuning, &split);
    if (fit->held_out && split.test > 0)
        add_fold(fit, &split, held);
    if (choice->after_test) {
        choice->warping = choice->after_test;
        split = (ksv_split){.rows = split.rows, .training = ksv_split_size(&split)};
    }
    if (choice->target_warp.softness != 0)
        ksv_pipeline_add(fit->pipeline, &ksv_target_warp_transform, &choice->target_warp);
    ksv_pipeline_add(fit->pipeline, &ksv_warping_transform, choice->warping);
    ksv_auto_options options = {
        .split = split, .most_centres = ksv_most_centres(&tuning, choice), .held = held};
    fit->pipeline->predictor =
        ksv_predictor_of(ksv_learner_of_choice(scope, &tuning, choice, &fit->train, options));
    if (fit->gives_inputs_up)
        ksv_release(scaled.x);
}

static bool screens_outliers(const ksv_fitting *fit) {
    return !interpolates(fit) && !ksv_setting(&fit->settings, "sigma")->is_set;
}

const ksv_selector ksv_auto_selector = {
    .validates = true, .screens_outliers = screens_outliers, .start = start};
