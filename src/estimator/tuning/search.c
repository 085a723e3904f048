/* Goes from the simplest model to the richest, and keeps each step that earns its place. */
#include "estimator/tuning/climb.h"
#include "estimator/tuning/judging.h"
#include "estimator/tuning/teaching.h"
#include "estimator/tuning/warps.h"

enum {
    MANY_JUDGING = 400,    /* rows, whose slight preference can be trusted */
    FEW_FOR_WIDTHS = 1000, /* rows, with which one width may be the better guess */
    EVALUATIONS = 15,
    RICH_EVALUATIONS = 25,
    LAST_EVALUATIONS = 10
};
/* A gain in log-likelihood that needs no judging. */
#define DECISIVE 30.0

typedef struct {
    ksv_climb climb;
    ksv_judge judge;
    ksv_guess best;
} search;

/* In log-likelihood: about what its numbers would gain on pure noise. A few rows can gain little.
 */
static double price_of(const search *self, ksv_form form) {
    const double few = 20, rows = (double)self->climb.full.rows.count,
                 further = (double)ksv_group_count(&self->climb.tuning) - 1;
    const double prices[] = {
        [KSV_LINEAR] = 3 + 0.2 * further, [KSV_ONE_WIDTH] = 6, [KSV_WIDTHS] = 6 + 0.5 * further};
    return prices[form] * rows / (rows + few);
}

/* The evidence decides unless the judging rows clearly object. A series may leave the range that
 * the evidence knows, so there they decide. */
static bool is_better(search *self, ksv_guess *fresh) {
    const double objection = 1.5, clear = 2, slight = 0.5; /* standard errors */
    ksv_guess *old = &self->best;
    double gain =
        old->value + price_of(self, old->form) - fresh->value - price_of(self, fresh->form);
    if (!isfinite(fresh->value) || !isfinite(old->value))
        return isfinite(fresh->value);
    if (ksv_is_late(&self->climb) || self->judge.syllabus->judging == 0)
        return gain > 0;
    if (self->climb.tuning.series)
        return ksv_preference(&self->judge, fresh, old) >
               (gain > 0 || !ksv_has_centres(fresh->form) ? slight : clear);
    return fabs(gain) > DECISIVE
               ? gain > 0
               : ksv_preference(&self->judge, fresh, old) > (gain > 0 ? -objection : clear);
}

static bool is_allowed(const ksv_climb *climb, ksv_form form) {
    const ksv_tuning *tuning = &climb->tuning;
    if (form == KSV_WIDTHS)
        return climb->plain && ksv_group_count(tuning) > 1;
    if (form == KSV_ONE_WIDTH)
        return !is_allowed(climb, KSV_WIDTHS) || climb->full.rows.count <= FEW_FOR_WIDTHS;
    if (ksv_interpolates(tuning) || ksv_is_fixed(tuning, "max_steps") ||
        ksv_is_fixed(tuning, "ridge") || ksv_is_fixed(tuning, "refit_ridge"))
        return false;
    return form == KSV_LAST_VALUE ? tuning->series != NULL
                                  : form == KSV_MEAN || ksv_trend_inputs(tuning, form) > 0;
}

static void choose_form(search *self, const ksv_sample *sample) {
    bool varies = false;
    for (size_t i = 0, outputs = sample->rows.outputs; i < sample->rows.count * outputs; i++)
        varies |= sample->rows.y[i] != sample->rows.y[i % outputs];
    self->best = (ksv_guess){.value = INFINITY};
    for (ksv_form form = 0; form <= KSV_WIDTHS && (varies || !self->best.numbers); form++)
        if (is_allowed(&self->climb, form)) {
            ksv_guess fresh = ksv_likeliest(&self->climb, form, sample);
            if (!self->best.numbers || is_better(self, &fresh))
                self->best = fresh;
        }
}

static void try_richer(search *self, ksv_guess richer, const ksv_sample *sample, size_t evaluations,
                       double least_preference) {
    if (!ksv_is_late(&self->climb))
        ksv_climb_on(&self->climb, &richer, sample, evaluations);
    if (!ksv_is_late(&self->climb) && isfinite(richer.value) &&
        ksv_preference(&self->judge, &richer, &self->best) > least_preference)
        self->best = richer;
}

static ksv_guess copy_of_best(const search *self) {
    ksv_guess copy = ksv_guess_copy(self->climb.scope, &self->climb.tuning, &self->best);
    copy.form = KSV_WIDTHS;
    return copy;
}

/* These have too many numbers for the evidence to judge. The thresholds are in standard errors: a
 * link costs nothing, and a map the most. */
static void enrich(search *self) {
    ksv_climb *climb = &self->climb;
    const ksv_syllabus *syllabus = self->judge.syllabus;
    size_t inputs = climb->tuning.train->inputs;
    bool is_large = syllabus->judging >= MANY_JUDGING;
    const double for_errors = 0, for_link = -0.5, for_bends = is_large ? 0 : 1,
                 for_map = is_large ? 0.5 : 2;

    ksv_guess next = ksv_climb_start(climb, KSV_WIDTHS, KSV_MATERN32);
    next.goes_by_errors = true;
    if (is_large)
        try_richer(self, next, &climb->scout, EVALUATIONS, for_errors);
    next = copy_of_best(self);
    if (!climb->tuning.series && ksv_outputs(climb->tuning.train) == 1)
        next.link = ksv_link_of(climb->tuning.train, syllabus->rows, syllabus->learning);
    if (next.link.softness != 0)
        try_richer(self, next, &climb->scout, EVALUATIONS, for_link);
    next = copy_of_best(self);
    next.has_bends = true;
    if (inputs <= KSV_MOST_BENT)
        try_richer(self, next, &climb->full, RICH_EVALUATIONS, for_bends);
    next = copy_of_best(self);
    next.has_map = true;
    if (inputs > 1 && inputs <= KSV_MOST_MAPPED)
        try_richer(self, next, &climb->full, RICH_EVALUATIONS, for_map);
}

/* With the judging rows too, unless it has had as many rows as it may. */
static void refine_at_last(search *self) {
    ksv_climb *climb = &self->climb;
    const ksv_syllabus *syllabus = self->judge.syllabus;
    size_t most = ksv_sample_limit(&climb->tuning, self->best.form),
           rows = syllabus->learning + syllabus->judging;
    if (ksv_is_late(climb) ||
        (climb->full.rows.count == most && (self->best.has_bends || self->best.has_map)))
        return;
    ksv_sample all = ksv_sample_new(climb->scope, climb->tuning.train, syllabus->rows, rows, most,
                                    syllabus->digests);
    ksv_guess last = ksv_guess_copy(climb->scope, &climb->tuning, &self->best);
    ksv_climb_on(climb, &last, &all, LAST_EVALUATIONS);
    self->best = isfinite(last.value) ? last : self->best;
}

/* If they are too many, it takes the last rows, which in a series hold the latest. */
static ksv_geometry *trend_of_all_rows(ksv_scope *scope, search *self) {
    ksv_climb *climb = &self->climb;
    const ksv_syllabus *syllabus = self->judge.syllabus;
    size_t all = ksv_syllabus_size(syllabus),
           rows = ksv_min(all, ksv_sample_limit(&climb->tuning, self->best.form));
    ksv_sample sample = ksv_sample_new(climb->scope, climb->tuning.train,
                                       syllabus->rows + all - rows, rows, rows, syllabus->digests);
    ksv_guess guess = ksv_guess_copy(climb->scope, &climb->tuning, &self->best);
    ksv_climb_on(climb, &guess, &sample, LAST_EVALUATIONS);
    return ksv_guess_choice(scope, &climb->tuning, &guess).geometry;
}

static void keep_tolerance_in_reach(search *self) {
    ksv_climb *climb = &self->climb;
    while (self->best.kind != KSV_MATERN12 && !ksv_is_fixed(&climb->tuning, "kernel") &&
           !ksv_is_late(climb)) {
        ksv_choice choice = ksv_guess_choice(climb->scope, &climb->tuning, &self->best);
        if (!ksv_is_too_smooth(climb->scope, &climb->tuning, &choice, self->judge.syllabus))
            return;
        self->best = ksv_rougher(climb, &self->best);
        ksv_climb_on(climb, &self->best, &climb->scout, EVALUATIONS);
    }
}

ksv_choice ksv_choose(ksv_scope *parent, const ksv_tuning *tuning, const ksv_syllabus *syllabus) {
    ksv_scope *scope = ksv_scope_child(parent);
    search self = {.climb = ksv_climb_new(scope, tuning, syllabus)};
    ksv_climb *climb = &self.climb;
    self.judge = (ksv_judge){.scope = scope, .tuning = &climb->tuning, .syllabus = syllabus};
    choose_form(&self, &climb->scout);
    if (!ksv_has_centres(self.best.form) && climb->scout.rows.count < climb->full.rows.count &&
        !ksv_is_late(climb))
        choose_form(&self, &climb->full);
    if (climb->plain && ksv_has_centres(self.best.form) && syllabus->judging > 0)
        enrich(&self);
    double lift = self.best.link.softness != 0 ? ksv_judged_lift(&self.judge, &self.best) : 0;
    refine_at_last(&self);
    if (ksv_interpolates(tuning))
        keep_tolerance_in_reach(&self);
    ksv_choice choice = ksv_guess_choice(parent, tuning, &self.best);
    choice.link.lift = lift;
    if (!ksv_has_centres(choice.form) && syllabus->checking > 0)
        choice.after_check = trend_of_all_rows(parent, &self);
    choice.is_hurried = ksv_is_late(climb);
    ksv_scope_free(scope);
    return choice;
}
