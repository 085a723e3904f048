#include "selection/auto/steps.h"

#include "numeric/blas.h"
#include "pipeline/sum.h"
#include "selection/auto/comparison.h"
#include "selection/auto/logits.h"
#include "selection/auto/validation_fit.h"
#include "solvers/softmax.h"
#include "training/training.h"

enum { MOST_RAMPS = 320, MOST_EACH = 16, LEAST_EACH = 4, SEARCHED_ROWS = 1024, EVALUATIONS = 25 };

/* The ramps of an input share its length scale. */
static ksv_tuning on_ramps(ksv_scope *scope, const ksv_tuning *tuning, const ksv_ramps *ramps) {
    ksv_tuning own = *tuning;
    ksv_samples rows = ksv_ramps_transform.apply(scope, ramps, tuning->train);
    size_t *groups = ksv_alloc(scope, ramps->count, sizeof *groups);
    for (size_t j = 0; j < ramps->count; j++)
        groups[j] = tuning->groups[(size_t)ramps->ramps[j].input];
    own.train = ksv_duplicate(scope, &rows, 1, sizeof rows);
    own.groups = groups;
    own.is_rigid = own.is_idle = own.is_linear = own.is_shared = NULL;
    own.levels = NULL;
    own.share = 0; /* it may be stopped, but shows no progress */
    return own;
}

/* As many as are affordable; NULL if that is too few. */
static ksv_ramps *ramps_for(ksv_scope *scope, const ksv_samples *sample) {
    for (size_t each = MOST_EACH; each >= LEAST_EACH && sample->inputs < MOST_RAMPS; each /= 2) {
        ksv_ramps *ramps = ksv_ramps_of(scope, sample, each);
        if (ramps->count <= MOST_RAMPS)
            return ramps;
    }
    return NULL;
}

/* Where many rows are repeats, new rows will be too, and leave-one-out errors say nothing of those.
 */
static bool has_even_weights(const ksv_samples *rows) {
    const double least = 0.9; /* of Kish's effective size, over the count */
    double total = ksv_total_weight(rows);
    return total * total >=
           least * (double)rows->count * ksv_dot(rows->weights, rows->weights, rows->count);
}

/* By least squares. */
static double share_of(const ksv_samples *rows, const double *first, const double *second) {
    double along = 0, squares = 0;
    for (size_t i = 0; i < rows->count * rows->outputs; i++) {
        double change = second[i] - first[i], weight = ksv_weight_of(rows, i / rows->outputs);
        along += weight * change * (rows->y[i] - first[i]);
        squares += weight * change * change;
    }
    return squares > 0 ? fmax(0, fmin(along / squares, 1)) : 0;
}

static double absolute_error(const ksv_samples *rows, const double *values) {
    double total = 0;
    for (size_t i = 0; i < rows->count * rows->outputs; i++)
        total += ksv_weight_of(rows, i / rows->outputs) * fabs(values[i] - rows->y[i]);
    return total;
}

static void blend(double *first, const double *second, size_t count, double share) {
    for (size_t i = 0; i < count; i++)
        first[i] += share * (second[i] - first[i]);
}

const ksv_steps *ksv_consider_steps(ksv_scope *owner, const ksv_optimiser *optimiser,
                                    const ksv_split *split, ksv_candidate *best) {
    const double least_share = 0.1, clear = 1.5; /* the second in standard errors */
    const ksv_samples *rows = &optimiser->full.rows;
    if (!optimiser->tuning.may_blend || !ksv_has_centres(best->form) || best->loss.ridge_factors ||
        !has_even_weights(rows) || ksv_is_late(optimiser))
        return NULL;
    ksv_steps self = {.ramps = ramps_for(owner, rows)};
    if (!self.ramps)
        return NULL;
    ksv_scope *scope = optimiser->scope;
    ksv_optimiser second = *optimiser;
    second.tuning = on_ramps(scope, &optimiser->tuning, self.ramps);
    second.pilot = second.full = ksv_sample_for(&second, split, 0, split->training, rows->count);
    ksv_candidate candidate =
        ksv_candidate_new(scope, &second.tuning, KSV_LENGTH_SCALES, KSV_GAUSSIAN, NULL);
    candidate.loss.target_warp = best->loss.target_warp;
    candidate.numbers[KSV_SCALE] = -1;
    second.pilot.rows.count = ksv_min(rows->count, SEARCHED_ROWS);
    ksv_optimise(&second, &candidate, &second.pilot, EVALUATIONS);
    const double *first = ksv_leave_out(optimiser, best, &optimiser->full),
                 *own = ksv_leave_out(&second, &candidate, &second.full);
    size_t size = rows->count * rows->outputs;
    double *both = ksv_duplicate(scope, first, size, sizeof *both);
    blend(both, own, size, self.share = share_of(rows, first, own));
    /* A few rows can decide the squared error, at the cost of all others, unless they are classes.
     */
    if (!(self.share >= least_share &&
          (second.tuning.has_logits || absolute_error(rows, both) < absolute_error(rows, first)) &&
          ksv_t_of(scope, rows, both, first, 0, rows->outputs) > clear) ||
        ksv_is_late(optimiser))
        return NULL;
    candidate.dispersion = best->dispersion;
    if (second.tuning.has_logits)
        ksv_fit_logits(scope, &second.tuning, &second.full, candidate.dispersion, &candidate);
    self.choice = ksv_candidate_choice(owner, &second.tuning, &candidate);
    candidate = ksv_candidate_copy(owner, &second.tuning, &candidate);
    self.choice.candidate = ksv_duplicate(owner, &candidate, 1, sizeof candidate);
    return ksv_duplicate(owner, &self, 1, sizeof self);
}

const ksv_steps *ksv_steps_with_trend_of(ksv_scope *scope, const ksv_tuning *tuning,
                                         const ksv_steps *self, const ksv_split *split) {
    ksv_tuning own = on_ramps(scope, tuning, self->ramps);
    ksv_steps *refitted = ksv_duplicate(scope, self, 1, sizeof *self);
    refitted->choice = ksv_with_trend_of(scope, &own, &self->choice, split);
    ksv_release(own.train->x);
    return refitted;
}

void ksv_blend_held(ksv_scope *parent, const ksv_tuning *tuning, const ksv_steps *self,
                    ksv_split split, ksv_held held) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_tuning own = on_ramps(scope, tuning, self->ramps);
    ksv_held other = ksv_validation_fit(scope, &own, &self->choice, split, SIZE_MAX, SIZE_MAX);
    size_t outputs = ksv_outputs(tuning->train), size = (split.validation + split.test) * outputs;
    for (size_t i = 0; i < size; i++) {
        held.spreads[i] *= held.signals[i % outputs];
        other.spreads[i] *= other.signals[i % outputs];
    }
    for (size_t k = 0; k < outputs; k++)
        held.signals[k] = 1;
    for (size_t i = 0; i < size && tuning->has_logits; i += outputs) {
        ksv_logits_of(held.values + i, outputs);
        ksv_logits_of(other.values + i, outputs);
    }
    blend(held.values, other.values, size, self->share);
    for (size_t i = 0; i < size && tuning->has_logits; i += outputs)
        ksv_softmax(held.values + i, outputs);
    blend(held.errors, other.errors, size, self->share);
    blend(held.spreads, other.spreads, size, self->share);
    ksv_scope_free(scope);
}

ksv_predictor ksv_blend_with_steps(ksv_scope *owner, ksv_scope *brief, const ksv_tuning *tuning,
                                   const ksv_steps *self, ksv_split split, ksv_pipeline first) {
    ksv_scope *scope = ksv_scope_child(brief);
    ksv_tuning own = on_ramps(scope, tuning, self->ramps);
    own.observer.checkpoint = NULL; /* a run that resumes trains it again */
    ksv_samples rows = *own.train;
    ksv_auto_options options = {.split = split,
                                .most_centres = ksv_most_centres(&own, &self->choice),
                                .held = ksv_held_new(scope, &own, &split)};
    ksv_learner *learner = ksv_learner_of_choice(scope, &own, &self->choice, &rows, options);
    ksv_train(learner, &rows, options.most_centres, &own.observer);
    ksv_require_model(scope, learner, NULL);
    ksv_pipeline second = ksv_pipeline_of(ksv_learner_copy_model(owner, learner));
    ksv_scope_free(scope);
    ksv_pipeline_add(&second, &ksv_ramps_transform, self->ramps);
    ksv_pipeline_add(&second, &ksv_warping_transform, self->choice.warping);
    ksv_pipeline *terms[] = {ksv_duplicate(owner, &first, 1, sizeof first),
                             ksv_duplicate(owner, &second, 1, sizeof second)};
    return ksv_sum_of(
        owner, ksv_duplicate(owner, terms, 2, sizeof(ksv_pipeline *)),
        ksv_duplicate(owner, (double[]){1 - self->share, self->share}, 2, sizeof(double)), 2);
}
