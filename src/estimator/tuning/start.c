#include "estimator/tuning/start.h"

#include "base/clock.h"
#include "estimator/quality.h"
#include "estimator/tuning/guess.h"
#include "estimator/tuning/teaching.h"
#include "numeric/blas.h"

enum {
    SMALL_TABLE = 1000, /* rows, below which the final choice needs them all */
    ENOUGH_IN_FOLDS = 100,
    CHECKING_PART = 10,
    LEAST_CHECKING = 200,
    MOST_CHECKING = 4000,
    ROWS_AS_LONG_AS_CHOOSING = 30000 /* to teach */
};

static ksv_choice choose(ksv_scope *scope, ksv_tuning tuning, const ksv_syllabus *syllabus) {
    const double time_to_choose = 0.5;
    tuning.observer.deadline = ksv_share_of_time(tuning.observer.deadline, time_to_choose);
    return tuning.order > 0 ? ksv_choose_for_functionals(scope, &tuning, syllabus)
                            : ksv_choose(scope, &tuning, syllabus);
}

/* Adds the syllabus's held-out rows to the check. `held` need be whole only when that is read. */
static void add_to_check(ksv_scope *scope, const ksv_estimator *estimator, const ksv_tuning *tuning,
                         const ksv_syllabus *syllabus, ksv_held held, ksv_check *check) {
    const ksv_samples *train = tuning->train;
    bool *is_unseen = memset(ksv_alloc(scope, train->count, sizeof(bool)), true, train->count);
    for (size_t i = 0; i < syllabus->learning + syllabus->judging; i++)
        is_unseen[syllabus->rows[i]] = false;
    check->folds[check->count++] = (ksv_fold){
        .rows = ksv_pick_rows(scope, train, syllabus->rows + syllabus->learning,
                              syllabus->judging + syllabus->checking),
        .judging = syllabus->judging,
        .held = held,
        /* Of even classes, a fold's own larger one is the rarer in the rest. */
        .means = ksv_mean_targets(scope, estimator->encoding, train,
                                  estimator->encoding->is_classification ? NULL : is_unseen)};
    ksv_release(is_unseen);
}

/* The whole choice is made again without one fold. */
static void check_by_fold(ksv_scope *scope, const ksv_estimator *estimator, ksv_tuning tuning,
                          const ksv_lineup *lineup, size_t fold, ksv_check *check) {
    ksv_syllabus syllabus =
        ksv_lineup_divide(scope, &tuning, lineup, ksv_max(1, lineup->count / KSV_FOLDS), fold);
    ksv_choice choice = choose(scope, tuning, &syllabus);
    tuning.done_before += tuning.share;
    add_to_check(scope, estimator, &tuning, &syllabus,
                 ksv_rehearse(scope, &tuning, &choice, syllabus, SIZE_MAX, SIZE_MAX), check);
}

static size_t folds_for(const ksv_tuning *tuning, size_t rows) {
    if (rows < 2 || rows >= SMALL_TABLE)
        return 0;
    return tuning->series ? 1
                          : ksv_min(ksv_min(rows, KSV_FOLDS),
                                    ksv_ceil_div(ENOUGH_IN_FOLDS, ksv_max(1, rows / KSV_FOLDS)));
}

void ksv_start_with_choice(ksv_estimator *self, ksv_scope *scope, ksv_samples *train,
                           const ksv_start *how) {
    ksv_blas_reserve(scope);
    const ksv_samples scaled = *train;
    const ksv_team alone = ksv_team_of_one();
    ksv_tuning tuning = {
        .settings = &self->setup.learner,
        .train = &scaled,
        .is_wild = how->is_wild,
        .groups = ksv_input_groups(scope, self->encoding, train->inputs),
        .series = how->series,
        .order = how->order,
        .seed = self->setup.seed,
        .team =
            how->team ? how->team : memcpy(ksv_alloc(scope, 1, sizeof alone), &alone, sizeof alone),
        .observer = how->observer};
    ksv_lineup lineup = ksv_lineup_new(scope, &tuning);
    size_t folds = how->check ? folds_for(&tuning, lineup.count) : 0;
    const double least_share = 0.1, arranging = 0.01; /* of the work */
    double choosing = fmax(
        least_share, 1 / (1 + fmax(least_share, (double)lineup.count / ROWS_AS_LONG_AS_CHOOSING)));
    tuning.done_before = arranging;
    tuning.share = (choosing - arranging) / (double)(folds + 1);
    for (size_t fold = 0; fold < folds; fold++, tuning.done_before += tuning.share) {
        ksv_tuning own = tuning;
        own.observer.deadline =
            ksv_share_of_time(tuning.observer.deadline, 1 / (double)(folds + 1 - fold));
        check_by_fold(scope, self, own, &lineup, fold, how->check);
    }

    size_t checking =
        lineup.count < SMALL_TABLE
            ? 0
            : ksv_min(ksv_max(lineup.count / CHECKING_PART, LEAST_CHECKING), MOST_CHECKING);
    ksv_syllabus syllabus = ksv_lineup_divide(scope, &tuning, &lineup, checking, 0);
    ksv_release(lineup.rows);
    ksv_choice choice = choose(self->scope, tuning, &syllabus);
    self->description.choice = ksv_choice_text(self->scope, &tuning, &choice);
    self->description.is_checked_by_folds = folds > 0;

    tuning.done_before += tuning.share;
    tuning.share = 1 - tuning.done_before;
    ksv_held held = choice.after_check
                        ? ksv_rehearse(scope, &tuning, &choice, syllabus, 0, MOST_CHECKING)
                        : ksv_held_new(scope, &tuning, &syllabus);
    if (how->check && syllabus.checking > 0)
        add_to_check(scope, self, &tuning, &syllabus, held, how->check);
    if (choice.after_check) {
        choice.geometry = choice.after_check;
        syllabus = (ksv_syllabus){.rows = syllabus.rows, .learning = ksv_syllabus_size(&syllabus)};
    }
    self->geometry = choice.geometry;
    self->learner =
        ksv_learner_of_choice(scope, &tuning, &choice, train,
                              (ksv_course){.syllabus = syllabus,
                                           .most_centres = ksv_most_centres(&tuning, &choice),
                                           .held = held});
    if (how->gives_inputs_up)
        ksv_release(scaled.x);
}
