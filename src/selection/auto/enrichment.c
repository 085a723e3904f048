#include "selection/auto/enrichment.h"

#include "selection/auto/warps.h"

enum {
    MANY_FOR_VALIDATION = 400, /* rows, whose slight evidence can be trusted */
    MOST_ROUNDS = 3,
    RICH_EVALUATIONS = 25
};

static void try_richer(ksv_auto_search *self, ksv_candidate richer, const ksv_sample *sample,
                       size_t evaluations, double least_t) {
    if (!ksv_is_late(&self->optimiser))
        ksv_optimise(&self->optimiser, &richer, sample, evaluations);
    if (!ksv_is_late(&self->optimiser) && isfinite(richer.value) &&
        ksv_paired_t(&self->comparison, &richer, &self->best) > least_t)
        self->best = richer;
}

static ksv_candidate copy_of_best(const ksv_auto_search *self) {
    ksv_candidate copy =
        ksv_candidate_copy(self->optimiser.scope, &self->optimiser.tuning, &self->best);
    copy.form = KSV_LENGTH_SCALES;
    return copy;
}

/* On a grid, a map along a diagonal would give each held point an exact twin. Among a few
 * groups, it would learn their offsets. */
static bool may_map(const ksv_auto_search *self) {
    size_t inputs = self->optimiser.tuning.train->inputs;
    return inputs > 1 && inputs <= KSV_MOST_MAPPED && !self->optimiser.tuning.grid &&
           !self->optimiser.tuning.is_shared;
}

static bool may_warp(const ksv_auto_search *self) {
    return self->optimiser.tuning.train->inputs <= KSV_MOST_WARPED;
}

/* One bias correction could not serve both the whole rows and far noisier ones with gaps. */
ksv_candidate ksv_with_target_warp(const ksv_auto_search *self) {
    const ksv_tuning *tuning = &self->optimiser.tuning;
    const ksv_split *split = self->comparison.split;
    ksv_candidate next = copy_of_best(self);
    next.form = self->best.form;
    if (!tuning->series && ksv_outputs(tuning->train) == 1 && tuning->least_ridge == 0)
        next.loss.target_warp = ksv_target_warp_of(tuning->train, split->rows, split->training);
    return next;
}

ksv_candidate ksv_candidate_by_errors(ksv_auto_search *self, ksv_form form) {
    ksv_candidate candidate = ksv_first_candidate(&self->optimiser, form, KSV_MATERN32);
    candidate.goes_by_errors = true;
    return candidate;
}

/* The thresholds are in standard errors: a target warp costs nothing, and a map the most. */
void ksv_enrich_by_validation(ksv_auto_search *self) {
    ksv_optimiser *optimiser = &self->optimiser;
    bool is_large = self->comparison.split->validation >= MANY_FOR_VALIDATION;
    const double for_errors = 0, for_target_warp = -0.5, for_bases = is_large ? -1 : 1,
                 for_map = is_large ? 0.5 : 2;
    if (is_large)
        try_richer(self, ksv_candidate_by_errors(self, KSV_LENGTH_SCALES), &optimiser->pilot,
                   KSV_EVALUATIONS, for_errors);
    ksv_candidate next = ksv_with_target_warp(self);
    if (next.loss.target_warp.softness != 0)
        try_richer(self, next, &optimiser->pilot, KSV_EVALUATIONS, for_target_warp);
    next = copy_of_best(self);
    if ((next.has_bases = may_warp(self)))
        try_richer(self, next, &optimiser->full, RICH_EVALUATIONS, for_bases);
    next = copy_of_best(self);
    if ((next.has_map = may_map(self)))
        try_richer(self, next, &optimiser->full, RICH_EVALUATIONS, for_map);
}

static size_t free_numbers(const ksv_tuning *tuning, const ksv_candidate *candidate) {
    size_t count = 0;
    for (size_t place = 0; place < ksv_layout_of(tuning).end; place++)
        count += ksv_candidate_is_free(tuning, candidate, place);
    return count;
}

/* It must gain so much log-likelihood for each further number, and the leave-one-out errors must
 * agree. */
static void try_likelier(ksv_auto_search *self, ksv_candidate richer, double each, double least_t) {
    ksv_optimiser *optimiser = &self->optimiser;
    const ksv_tuning *tuning = &optimiser->tuning;
    if (ksv_is_late(optimiser))
        return;
    ksv_optimise(optimiser, &richer, &optimiser->full, RICH_EVALUATIONS);
    double more = (double)free_numbers(tuning, &richer) - (double)free_numbers(tuning, &self->best);
    if (self->best.value - richer.value > each * more &&
        ksv_paired_t(&self->comparison, &richer, &self->best) > least_t)
        self->best = richer;
}

/* After a large gain, the optimum may still be far. A ridge near 0 has no gradient in its
 * logarithm, so it first starts higher. */
static void go_on_while_gaining(ksv_auto_search *self, double before) {
    const double large = 0.1 * (double)self->optimiser.full.rows.count, least_ridge = -6,
                 objection = 1.5;
    for (size_t round = 0; round < MOST_ROUNDS && before - self->best.value > large; round++) {
        ksv_candidate next = copy_of_best(self);
        next.form = self->best.form;
        if (round == 0 && next.numbers[KSV_RIDGE] < least_ridge)
            next.numbers[KSV_RIDGE] = least_ridge;
        else
            before = self->best.value;
        try_likelier(self, next, 0, -objection);
    }
}

void ksv_enrich_by_evidence(ksv_auto_search *self) {
    const double for_a_map = 1.5, for_bases = 0.6, slight = 0.5, objection = 1.5;
    ksv_optimiser *optimiser = &self->optimiser;
    ksv_optimise(optimiser, &self->best, &optimiser->full, KSV_LAST_EVALUATIONS);
    double before = self->best.value;
    ksv_candidate next = ksv_with_target_warp(self);
    if (next.loss.target_warp.softness != 0)
        try_likelier(self, next, 0, -objection);
    next = copy_of_best(self); /* a warped target may want warped inputs, as in a power law */
    if (next.loss.target_warp.softness != 0 && optimiser->softened &&
        next.warps != optimiser->softened) {
        next.warps = optimiser->softened;
        try_likelier(self, next, 0, -objection);
    }
    next = copy_of_best(self);
    if ((next.has_bases = may_warp(self)))
        try_likelier(self, next, for_bases, slight);
    next = copy_of_best(self);
    if ((next.has_map = may_map(self)))
        try_likelier(self, next, for_a_map, slight);
    next = copy_of_best(self);
    if (next.has_map && !next.has_bases && (next.has_bases = may_warp(self)))
        try_likelier(self, next, for_bases, slight);
    go_on_while_gaining(self, before);
}
