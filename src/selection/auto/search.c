/* Goes from the simplest model to the richest, and keeps each step that earns its place. */
#include "numeric/blas.h"
#include "selection/auto/criterion.h"
#include "selection/auto/density.h"
#include "selection/auto/levels.h"
#include "selection/auto/logits.h"
#include "selection/auto/output_ridges.h"
#include "selection/auto/steps.h"
#include "selection/auto/validation_fit.h"

enum {
    FEW_FOR_SCALES = 250, /* rows, with which one length scale may be the better candidate */
};
/* A gain in log-likelihood that needs no validation. */
#define DECISIVE 30.0

/* In log-likelihood: about what its numbers would gain on pure noise. A few rows can gain little.
 */
static double penalty_of(const ksv_auto_search *self, ksv_form form) {
    const double few = 20, rows = (double)self->optimiser.full.rows.count,
                 further = (double)ksv_group_count(&self->optimiser.tuning) - 1;
    const double penalties[] = {[KSV_LINEAR] = 3 + 0.2 * further,
                                [KSV_ONE_LENGTH_SCALE] = 6,
                                [KSV_LENGTH_SCALES] = 6 + 0.5 * further};
    return penalties[form] * rows / (rows + few);
}

/* The evidence decides unless the validation rows clearly object. A series may leave the range that
 * the evidence knows, so there they decide. */
static bool is_better(ksv_auto_search *self, ksv_candidate *fresh) {
    const double objection = 1.5, clear = 2, slight = 0.5; /* standard errors */
    ksv_candidate *old = &self->best;
    double gain =
        old->value + penalty_of(self, old->form) - fresh->value - penalty_of(self, fresh->form);
    if (!isfinite(fresh->value) || !isfinite(old->value))
        return isfinite(fresh->value);
    if (ksv_is_late(&self->optimiser) || self->optimiser.tuning.interpolates)
        return gain > 0;
    if (self->comparison.split->validation == 0)
        return gain > 0 &&
               (gain > DECISIVE || ksv_paired_t(&self->comparison, fresh, old) > -objection);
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
    /* The last value can be as good as any form one step ahead, and yet forecast no season. */
    return form == KSV_LAST_VALUE ? tuning->series && !tuning->series->has_season
                                  : form == KSV_MEAN || ksv_trend_inputs(tuning, form) > 0;
}

static void choose_form(ksv_auto_search *self, const ksv_sample *sample) {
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

static void try_logits(ksv_auto_search *self, ksv_candidate fresh) {
    const double least_ridge = -4,
                 greatest_ridge = 1; /* logarithms over the usual one; it only steadies the basis */
    ksv_optimiser *optimiser = &self->optimiser;
    fresh.numbers[KSV_RIDGE] = fmax(least_ridge, fmin(fresh.numbers[KSV_RIDGE], greatest_ridge));
    ksv_fit_logits(optimiser->scope, &optimiser->tuning, &optimiser->full, self->dispersion,
                   &fresh);
    if (!self->best.numbers || fresh.value + penalty_of(self, fresh.form) <
                                   self->best.value + penalty_of(self, self->best.form))
        self->best = fresh;
}

/* Least squares learns little of the length scale from a rare class. So until some form is
 * decisively likelier than the mean, a few are tried under the classes' own loss. */
static void try_length_scales(ksv_auto_search *self, double value_of_mean) {
    const double log_scales[] = {0, 1, 2};
    ksv_optimiser *optimiser = &self->optimiser;
    if (self->best.value + DECISIVE < value_of_mean || !optimiser->plain)
        return;
    for (size_t i = 0; i < KSV_COUNT_OF(log_scales) && !ksv_is_late(optimiser); i++) {
        ksv_candidate fresh = ksv_first_candidate(optimiser, KSV_ONE_LENGTH_SCALE, KSV_MATERN52);
        fresh.numbers[KSV_SCALE] = log_scales[i];
        try_logits(self, fresh);
    }
}

/* Classes get their own loss, under which another form may be the likeliest. Their noise varies,
 * which misleads the likelihood of least squares, so length scales from the leave-one-out error
 * compete. */
static void choose_logits(ksv_auto_search *self) {
    ksv_optimiser *optimiser = &self->optimiser;
    ksv_candidate richest = self->best;
    self->dispersion = ksv_dispersion_of(&optimiser->full.rows,
                                         ksv_leave_out(optimiser, &richest, &optimiser->full));
    self->best.numbers = NULL;
    double value_of_mean = INFINITY;
    if (is_allowed(optimiser, KSV_MEAN)) {
        try_logits(self, ksv_likeliest(optimiser, KSV_MEAN, &optimiser->full));
        value_of_mean = self->best.value;
    }
    if (is_allowed(optimiser, KSV_LINEAR))
        try_logits(self, ksv_likeliest(optimiser, KSV_LINEAR, &optimiser->full));
    if (ksv_has_centres(richest.form))
        try_logits(self, richest);
    try_length_scales(self, value_of_mean);
    if (!ksv_has_centres(richest.form) || self->comparison.split->validation > 0 ||
        !optimiser->plain || ksv_is_late(optimiser))
        return;
    ksv_candidate other = ksv_candidate_by_errors(self, richest.form);
    ksv_optimise(optimiser, &other, &optimiser->pilot, KSV_EVALUATIONS);
    try_logits(self, other);
}

/* However likely a model is, it must not predict worse than the mean. A larger ridge may tame it.
 */
static void keep_up_with_the_mean(ksv_auto_search *self) {
    const double objection = 1, least_ridge = -12, rise = 3; /* the last two in logarithms */
    const size_t steps = 4;
    if (self->best.form == KSV_MEAN || !is_allowed(&self->optimiser, KSV_MEAN) ||
        self->optimiser.tuning.series || ksv_is_late(&self->optimiser))
        return;
    ksv_candidate mean = ksv_likeliest(&self->optimiser, KSV_MEAN, &self->optimiser.full);
    for (size_t step = 0; ksv_paired_t(&self->comparison, &self->best, &mean) < -objection;
         step++) {
        if (step == steps || !ksv_has_centres(self->best.form)) {
            self->best = mean;
            return;
        }
        self->best =
            ksv_candidate_copy(self->optimiser.scope, &self->optimiser.tuning, &self->best);
        self->best.numbers[KSV_RIDGE] = fmax(self->best.numbers[KSV_RIDGE], least_ridge) + rise;
    }
}

/* With the validation rows too, unless it has had as many rows as it may. */
static void refine_at_last(ksv_auto_search *self) {
    ksv_optimiser *optimiser = &self->optimiser;
    const ksv_split *split = self->comparison.split;
    size_t most = ksv_sample_limit(&optimiser->tuning, self->best.form),
           rows = split->training + split->validation;
    if (ksv_is_late(optimiser) ||
        (optimiser->full.rows.count == most && (self->best.has_bases || self->best.has_map)))
        return;
    ksv_sample all = ksv_sample_for(optimiser, split, 0, rows, most);
    ksv_candidate last = ksv_candidate_copy(optimiser->scope, &optimiser->tuning, &self->best);
    ksv_optimise(optimiser, &last, &all, KSV_LAST_EVALUATIONS);
    self->best = isfinite(last.value) ? last : self->best;
}

static bool has_own_ridges(const ksv_optimiser *optimiser) {
    return !optimiser->tuning.has_logits && ksv_outputs(optimiser->tuning.train) > 1 &&
           is_allowed(optimiser, KSV_MEAN) && !ksv_is_late(optimiser);
}

static void refit_trend(ksv_auto_search *self, ksv_candidate *candidate, const ksv_sample *sample) {
    ksv_optimiser *optimiser = &self->optimiser;
    ksv_optimise(optimiser, candidate, sample, KSV_LAST_EVALUATIONS);
    if (optimiser->tuning.has_logits)
        ksv_fit_logits(optimiser->scope, &optimiser->tuning, sample, self->dispersion, candidate);
    if (has_own_ridges(optimiser))
        ksv_adjust_ridges(optimiser->scope, optimiser, sample, candidate);
}

/* If they are too many, it takes the last rows, which in a series hold the latest. */
static ksv_warping *trend_of_all_rows(ksv_scope *scope, ksv_auto_search *self) {
    ksv_optimiser *optimiser = &self->optimiser;
    const ksv_split *split = self->comparison.split;
    size_t all = ksv_split_size(split),
           rows = ksv_min(all, ksv_sample_limit(&optimiser->tuning, self->best.form));
    ksv_sample sample = ksv_sample_for(optimiser, split, all - rows, rows, rows);
    ksv_candidate candidate = ksv_candidate_copy(optimiser->scope, &optimiser->tuning, &self->best);
    refit_trend(self, &candidate, &sample);
    return ksv_candidate_choice(scope, &optimiser->tuning, &candidate).warping;
}

/* The fit itself always follows the weights. Where they are no precisions, it has in effect fewer
 * rows, by Kish's factor, and so it needs a larger ridge. */
static void return_to_weights(ksv_auto_search *self) {
    ksv_optimiser *optimiser = &self->optimiser;
    const ksv_samples *rows = &optimiser->full.rows;
    optimiser->has_even_noise = false;
    if (ksv_has_centres(self->best.form)) {
        double *weights =
                   ksv_duplicate(optimiser->scope, rows->weights, rows->count, sizeof *weights),
               total = ksv_cap_weights(weights, rows->count);
        self->best.numbers[KSV_RIDGE] += ksv_log(ksv_dot(weights, weights, rows->count) / total);
        return;
    }
    const ksv_split *split = self->comparison.split;
    ksv_sample all = ksv_sample_for(optimiser, split, 0, split->training + split->validation,
                                    ksv_sample_limit(&optimiser->tuning, self->best.form));
    refit_trend(self, &self->best, &all);
}

static void keep_tolerance_in_reach(ksv_auto_search *self) {
    ksv_optimiser *optimiser = &self->optimiser;
    while (self->best.kind != KSV_MATERN12 && !ksv_is_fixed(&optimiser->tuning, "kernel") &&
           !ksv_is_late(optimiser)) {
        ksv_choice choice = ksv_candidate_choice(optimiser->scope, &optimiser->tuning, &self->best);
        if (!ksv_is_too_smooth(optimiser->scope, &optimiser->tuning, &choice,
                               self->comparison.split))
            return;
        self->best = ksv_rougher(optimiser, &self->best);
        ksv_optimise(optimiser, &self->best, &optimiser->pilot, KSV_EVALUATIONS);
    }
}

static void search_forms(ksv_auto_search *self) {
    ksv_optimiser *optimiser = &self->optimiser;
    const ksv_tuning *tuning = &optimiser->tuning;
    choose_form(self, &optimiser->pilot);
    if (!ksv_has_centres(self->best.form) &&
        optimiser->pilot.rows.count < optimiser->full.rows.count && !ksv_is_late(optimiser))
        choose_form(self, &optimiser->full);
    bool may_enrich = optimiser->plain && ksv_has_centres(self->best.form) && !tuning->interpolates,
         validates = self->comparison.split->validation > 0,
         goes_by_evidence = may_enrich && !validates && !tuning->series && !tuning->has_logits;
    if (may_enrich)
        ksv_reconsider_inputs(optimiser, &self->best, &optimiser->pilot);
    if (goes_by_evidence)
        ksv_enrich_by_evidence(self);
    else if (may_enrich && validates)
        ksv_enrich_by_validation(self);
    if (!tuning->has_logits)
        keep_up_with_the_mean(self);
    if (!goes_by_evidence)
        refine_at_last(self);
    if (may_enrich && tuning->grid && !tuning->has_logits && ksv_has_centres(self->best.form))
        ksv_choose_by_levels(self);
    if (tuning->interpolates)
        keep_tolerance_in_reach(self);
}

/* Outputs that are only noise would blur the length scales of the others. So a second search gives
 * them next to no weight. */
static void search_outputs(ksv_scope *owner, ksv_auto_search *self) {
    const double next_to_none = 1e-3;
    ksv_optimiser *optimiser = &self->optimiser;
    ksv_samples *train = ksv_duplicate(optimiser->scope, optimiser->tuning.train, 1, sizeof *train);
    const bool *is_noise = ksv_adjust_ridges(owner, optimiser, &optimiser->pilot, &self->best);
    double *weights = ksv_alloc(optimiser->scope, train->outputs, sizeof *weights);
    size_t count = 0;
    for (size_t k = 0; k < train->outputs; count += is_noise[k++])
        weights[k] = ksv_output_weight(train, k) * (is_noise[k] ? next_to_none : 1);
    if (count == 0 || count == train->outputs || ksv_is_late(optimiser))
        return;
    ksv_tuning tuning = optimiser->tuning;
    train->output_weights = weights;
    tuning.train = train;
    *optimiser = ksv_optimiser_new(optimiser->scope, &tuning, self->comparison.split);
    search_forms(self);
    ksv_adjust_ridges(owner, optimiser, &optimiser->pilot, &self->best);
}

static const ksv_candidate *kept_candidate(ksv_scope *owner, const ksv_auto_search *self) {
    const ksv_tuning *tuning = &self->optimiser.tuning;
    ksv_candidate kept = ksv_candidate_copy(owner, tuning, &self->best);
    if (kept.warps)
        kept.warps = ksv_duplicate(owner, kept.warps, tuning->train->inputs, sizeof(ksv_warp));
    return ksv_duplicate(owner, &kept, 1, sizeof kept);
}

ksv_choice ksv_with_trend_of(ksv_scope *owner, const ksv_tuning *tuning, const ksv_choice *choice,
                             const ksv_split *split) {
    const size_t block = 256, most_rows = 2048;
    if (!choice->candidate)
        return *choice;
    ksv_scope *scope = ksv_scope_child(owner);
    ksv_candidate own = ksv_candidate_copy(scope, tuning, choice->candidate);
    ksv_sample sample = ksv_sample_new(
        scope, tuning->train, split->rows, split->training,
        ksv_has_centres(own.form) ? most_rows : ksv_sample_limit(tuning, own.form), split->digests);
    own.goes_by_errors = false;
    if (tuning->has_logits)
        ksv_fit_logits(scope, tuning, &sample, own.dispersion, &own);
    else
        ksv_left_out_values(scope, tuning, &(ksv_blocking){&sample, block, &own}, &own);
    ksv_choice refitted = *choice;
    refitted.warping = ksv_candidate_choice(owner, tuning, &own).warping;
    ksv_scope_free(scope);
    if (choice->steps)
        refitted.steps = ksv_steps_with_trend_of(owner, tuning, choice->steps, split);
    return refitted;
}

ksv_choice ksv_choose(ksv_scope *parent, const ksv_tuning *tuning, const ksv_split *split) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_auto_search self = {.optimiser = ksv_optimiser_new(scope, tuning, split)};
    ksv_optimiser *optimiser = &self.optimiser;
    self.comparison = (ksv_comparison){.optimiser = optimiser, .split = split};
    search_forms(&self);
    if (has_own_ridges(optimiser))
        search_outputs(parent, &self);
    if (tuning->has_logits)
        choose_logits(&self);
    else if (optimiser->has_even_noise)
        return_to_weights(&self);

    self.best.dispersion = self.dispersion;
    ksv_choice choice = ksv_candidate_choice(parent, &optimiser->tuning, &self.best);
    choice.steps = ksv_consider_steps(parent, optimiser, split, &self.best);
    ksv_consider_patches(parent, optimiser, split, &self.best, &choice);
    if (!ksv_has_centres(choice.form) && split->test > 0)
        choice.after_test = trend_of_all_rows(parent, &self);
    choice.candidate = choice.has_patches ? NULL : kept_candidate(parent, &self);
    ksv_scope_free(scope);
    return choice;
}

ksv_choice ksv_choose_quickly(ksv_scope *scope, const ksv_tuning *tuning, const ksv_split *split) {
    ksv_optimiser optimiser = ksv_optimiser_new(scope, tuning, split);
    ksv_candidate candidate = ksv_first_candidate(
        &optimiser, optimiser.plain ? KSV_LENGTH_SCALES : KSV_ONE_LENGTH_SCALE, KSV_MATERN52);
    ksv_optimise(&optimiser, &candidate, &optimiser.pilot, KSV_EVALUATIONS);
    return ksv_candidate_choice(scope, tuning, &candidate);
}
