#include "selection/auto/levels.h"

#include "selection/auto/validation_fit.h"

enum { CENTRES = 512, ROWS = 2048, MOST_HELD = 512, EVALUATIONS = 10 };

static double error_between_levels(const ksv_auto_search *self, const ksv_candidate *candidate,
                                   double bound) {
    const ksv_tuning *tuning = &self->optimiser.tuning;
    const ksv_split *split = self->comparison.split;
    const ksv_split open = {.rows = split->rows, .training = split->training + split->validation};
    ksv_scope *scope = ksv_scope_child(self->optimiser.scope);
    ksv_choice choice = ksv_candidate_choice(scope, tuning, candidate);
    double total = 0;
    for (size_t turn = 0; turn < KSV_FOLDS && total < bound; turn++) {
        ksv_split fold = ksv_structured_fold(scope, tuning->grid, &open, turn);
        if ((fold.test = ksv_min(fold.test, MOST_HELD)) == 0)
            break;
        ksv_samples held =
            ksv_pick_rows(scope, tuning->train, fold.rows + fold.training, fold.test);
        total += ksv_squared_error(
            &held, ksv_validation_fit(scope, tuning, &choice, fold, CENTRES, ROWS).values);
    }
    ksv_scope_free(scope);
    return total;
}

/* Of the likeliest one's squared error. With three levels a fold keeps only two, which can show
 * little, so there the long scales get the benefit of the doubt. */
static double share_to_beat(const ksv_tuning *tuning) {
    size_t most_levels = 0;
    for (size_t k = 0; k < tuning->train->inputs; k++)
        most_levels = ksv_max(most_levels, tuning->levels[k]);
    return most_levels > 3 ? 0.5 : 1.2;
}

void ksv_choose_by_levels(ksv_auto_search *self) {
    static const ksv_kernel_kind kinds[] = {KSV_MATERN52, KSV_GAUSSIAN, KSV_MATERN32, KSV_MATERN12};
    ksv_optimiser *optimiser = &self->optimiser;
    const ksv_candidate likeliest = self->best;
    const ksv_target_warp warps[] = {{0}, ksv_with_target_warp(self).loss.target_warp};
    double least =
        share_to_beat(&optimiser->tuning) * error_between_levels(self, &likeliest, INFINITY);
    for (size_t i = 0; i < KSV_COUNT_OF(kinds) * (warps[1].softness != 0 ? 2 : 1); i++) {
        ksv_kernel_kind kind = kinds[i % KSV_COUNT_OF(kinds)];
        if (ksv_is_late(optimiser) ||
            (kind != likeliest.kind && ksv_is_fixed(&optimiser->tuning, "kernel")))
            continue;
        /* Under another warp, other inputs may need the kernel. */
        ksv_candidate other = i < KSV_COUNT_OF(kinds)
                                  ? ksv_with_kernel(optimiser, &likeliest, kind)
                                  : ksv_first_candidate(optimiser, likeliest.form, kind);
        other.loss.target_warp = warps[i / KSV_COUNT_OF(kinds)];
        other.spans_levels = true;
        ksv_optimise(optimiser, &other, &optimiser->pilot, EVALUATIONS);
        double error = isfinite(other.value) ? error_between_levels(self, &other, least) : INFINITY;
        if (error < least) {
            least = error;
            self->best = other;
        }
    }
}
