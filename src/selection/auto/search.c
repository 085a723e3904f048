/* Goes from the simplest model to the richest, and keeps each step that earns its place. */
#include "selection/auto/comparison.h"
#include "selection/auto/optimiser.h"
#include "selection/auto/validation_fit.h"
#include "selection/auto/warps.h"

enum {
    MANY_FOR_VALIDATION = 400, /* rows, whose slight evidence can be trusted */
    FEW_FOR_SCALES = 1000,     /* rows, with which one length scale may be the better candidate */
    EVALUATIONS = 15,
    RICH_EVALUATIONS = 25,
    LAST_EVALUATIONS = 10
};
/* A gain in log-likelihood that needs no validation. */
#define DECISIVE 30.0

typedef struct {
    ksv_optimiser optimiser;
    ksv_comparison comparison;
    ksv_candidate best;
} search;

/* In log-likelihood: about what its numbers would gain on pure noise. A few rows can gain little.
 */
static double penalty_of(const search *self, ksv_form form) {
    const double few = 20, rows = (double)self->optimiser.full.rows.count,
                 further = (double)ksv_group_count(&self->optimiser.tuning) - 1;
    const double penalties[] = {[KSV_LINEAR] = 3 + 0.2 * further,
                                [KSV_ONE_LENGTH_SCALE] = 6,
                                [KSV_LENGTH_SCALES] = 6 + 0.5 * further};
    return penalties[form] * rows / (rows + few);
}

/* The evidence decides unless the validation rows clearly object. A series may leave the range that
 * the evidence knows, so there they decide. */
static bool is_better(search *self, ksv_candidate *fresh) {
    const double objection = 1.5, clear = 2, slight = 0.5; /* standard errors */
    ksv_candidate *old = &self->best;
    double gain =
        old->value + penalty_of(self, old->form) - fresh->value - penalty_of(self, fresh->form);
    if (!isfinite(fresh->value) || !isfinite(old->value))
        return isfinite(fresh->value);
    if (ksv_is_late(&self->optimiser) || self->comparison.split->validation == 0)
        return gain > 0;
    if (self->optimiser.tuning.series)
        return ksv_paired_t(&self->comparison, fresh, old) >
               (gain > 0 || !ksv_has_centres(fresh->form) ? slight : clear);
    return fabs(gain) > DECISIVE
               ? gain > 0
               : ksv_paired_t(&self->comparison, fresh, old) > (gain > 0 ? -objection : clear);
}

static bool is_allowed(const ksv_optimiser *optimiser, ksv_form form) {
    const ksv_tuning *tuning = &optimiser->tuning;
    if (form == KSV_LENGTH_SCALES)
        return optimiser->plain && ksv_group_count(tuning) > 1;
    if (form == KSV_ONE_LENGTH_SCALE)
        return !is_allowed(optimiser, KSV_LENGTH_SCALES) ||
               optimiser->full.rows.count <= FEW_FOR_SCALES;
    if (tuning->interpolates || ksv_is_fixed(tuning, "max_steps") ||
        ksv_is_fixed(tuning, "ridge") || ksv_is_fixed(tuning, "refit_ridge"))
        return false;
    return form == KSV_LAST_VALUE ? tuning->series != NULL
                                  : form == KSV_MEAN || ksv_trend_inputs(tuning, form) > 0;
}

static void choose_form(search *self, const ksv_sample *sample) {
    bool varies = false;
    for (size_t i = 0, outputs = sample->rows.outputs; i < sample->rows.count * outputs; i++)
        varies |= sample->rows.y[i] != sample->rows.y[i % outputs];
    self->best = (ksv_candidate){.value = INFINITY};
    for (ksv_form form = 0; form <= KSV_LENGTH_SCALES && (varies || !self->best.numbers); form++)
        if (is_allowed(&self->optimiser, form)) {
            ksv_candidate fresh = ksv_likeliest(&self->optimiser, form, sample);
            if (!self->best.numbers || is_better(self, &fresh))
                self->best = fresh;
        }
}

static void try_richer(search *self, ksv_candidate richer, const ksv_sample *sample,
                       size_t evaluations, double least_t) {
    if (!ksv_is_late(&self->optimiser))
        ksv_optimise(&self->optimiser, &richer, sample, evaluations);
    if (!ksv_is_late(&self->optimiser) && isfinite(richer.value) &&
        ksv_paired_t(&self->comparison, &richer, &self->best) > least_t)
        self->best = richer;
}

static ksv_candidate copy_of_best(const search *self) {
    ksv_candidate copy =
        ksv_candidate_copy(self->optimiser.scope, &self->optimiser.tuning, &self->best);
    copy.form = KSV_LENGTH_SCALES;
    return copy;
}

/* These have too many numbers for the evidence to judge. The thresholds are in standard errors: a
 * target warp costs nothing, and a map the most. */
static void enrich(search *self) {
    ksv_optimiser *optimiser = &self->optimiser;
    const ksv_split *split = self->comparison.split;
    size_t inputs = optimiser->tuning.train->inputs;
    bool is_large = split->validation >= MANY_FOR_VALIDATION;
    const double for_errors = 0, for_target_warp = -0.5, for_bases = is_large ? 0 : 1,
                 for_map = is_large ? 0.5 : 2;

    ksv_candidate next = ksv_first_candidate(optimiser, KSV_LENGTH_SCALES, KSV_MATERN32);
    next.goes_by_errors = true;
    if (is_large)
        try_richer(self, next, &optimiser->pilot, EVALUATIONS, for_errors);
    next = copy_of_best(self);
    if (!optimiser->tuning.series && ksv_outputs(optimiser->tuning.train) == 1)
        next.target_warp =
            ksv_target_warp_of(optimiser->tuning.train, split->rows, split->training);
    if (next.target_warp.softness != 0)
        try_richer(self, next, &optimiser->pilot, EVALUATIONS, for_target_warp);
    next = copy_of_best(self);
    next.has_bases = true;
    if (inputs <= KSV_MOST_WARPED)
        try_richer(self, next, &optimiser->full, RICH_EVALUATIONS, for_bases);
    next = copy_of_best(self);
    next.has_map = true;
    if (inputs > 1 && inputs <= KSV_MOST_MAPPED)
        try_richer(self, next, &optimiser->full, RICH_EVALUATIONS, for_map);
}

/* With the validation rows too, unless it has had as many rows as it may. */
static void refine_at_last(search *self) {
    ksv_optimiser *optimiser = &self->optimiser;
    const ksv_split *split = self->comparison.split;
    size_t most = ksv_sample_limit(&optimiser->tuning, self->best.form),
           rows = split->training + split->validation;
    if (ksv_is_late(optimiser) ||
        (optimiser->full.rows.count == most && (self->best.has_bases || self->best.has_map)))
        return;
    ksv_sample all = ksv_sample_new(optimiser->scope, optimiser->tuning.train, split->rows, rows,
                                    most, split->digests);
    ksv_candidate last = ksv_candidate_copy(optimiser->scope, &optimiser->tuning, &self->best);
    ksv_optimise(optimiser, &last, &all, LAST_EVALUATIONS);
    self->best = isfinite(last.value) ? last : self->best;
}

/* If they are too many, it takes the last rows, which in a series hold the latest. */
static ksv_warping *trend_of_all_rows(ksv_scope *scope, search *self) {
    ksv_optimiser *optimiser = &self->optimiser;
    const ksv_split *split = self->comparison.split;
    size_t all = ksv_split_size(split),
           rows = ksv_min(all, ksv_sample_limit(&optimiser->tuning, self->best.form));
    ksv_sample sample = ksv_sample_new(optimiser->scope, optimiser->tuning.train,
                                       split->rows + all - rows, rows, rows, split->digests);
    ksv_candidate candidate = ksv_candidate_copy(optimiser->scope, &optimiser->tuning, &self->best);
    ksv_optimise(optimiser, &candidate, &sample, LAST_EVALUATIONS);
    return ksv_candidate_choice(scope, &optimiser->tuning, &candidate).warping;
}

static void keep_tolerance_in_reach(search *self) {
    ksv_optimiser *optimiser = &self->optimiser;
    while (self->best.kind != KSV_MATERN12 && !ksv_is_fixed(&optimiser->tuning, "kernel") &&
           !ksv_is_late(optimiser)) {
        ksv_choice choice = ksv_candidate_choice(optimiser->scope, &optimiser->tuning, &self->best);
        if (!ksv_is_too_smooth(optimiser->scope, &optimiser->tuning, &choice,
                               self->comparison.split))
            return;
        self->best = ksv_rougher(optimiser, &self->best);
        ksv_optimise(optimiser, &self->best, &optimiser->pilot, EVALUATIONS);
    }
}

ksv_choice ksv_choose(ksv_scope *parent, const ksv_tuning *tuning, const ksv_split *split) {
    ksv_scope *scope = ksv_scope_child(parent);
    search self = {.optimiser = ksv_optimiser_new(scope, tuning, split)};
    ksv_optimiser *optimiser = &self.optimiser;
    self.comparison =
        (ksv_comparison){.scope = scope, .tuning = &optimiser->tuning, .split = split};
    choose_form(&self, &optimiser->pilot);
    if (!ksv_has_centres(self.best.form) &&
        optimiser->pilot.rows.count < optimiser->full.rows.count && !ksv_is_late(optimiser))
        choose_form(&self, &optimiser->full);
    if (optimiser->plain && ksv_has_centres(self.best.form) && split->validation > 0)
        enrich(&self);
    double bias =
        self.best.target_warp.softness != 0 ? ksv_bias_correction(&self.comparison, &self.best) : 0;
    refine_at_last(&self);
    if (tuning->interpolates)
        keep_tolerance_in_reach(&self);
    ksv_choice choice = ksv_candidate_choice(parent, tuning, &self.best);
    choice.target_warp.bias = bias;
    if (!ksv_has_centres(choice.form) && split->test > 0)
        choice.after_test = trend_of_all_rows(parent, &self);
    choice.has_timed_out = ksv_is_late(optimiser);
    ksv_scope_free(scope);
    return choice;
}
