#include "selection/auto/density.h"

#include "selection/auto/comparison.h"
#include "selection/auto/long_range.h"
#include "selection/auto/validation_fit.h"
#include "solvers/cells.h"
#include "solvers/softmax.h"

enum {
    CELL_ROWS = 256,
    SAMPLED_CELLS = 24, /* for the hyperparameters */
    FEW_REGIONS = 4,    /* in which patches are tried ... */
    MANY_REGIONS = 40, /* ... which may be smaller with few inputs, where few rows lie at an edge */
    HELD_PART = 10,
    MOST_HELD = 2000,
    FURTHER_EVALUATIONS = 15
};

typedef struct {
    ksv_scope *scope;
    ksv_optimiser *optimiser;
    ksv_split all;
    size_t *starts; /* for each of those rows, its cell's first place in the tree's order */
    ksv_split near; /* on which models are compared */
    ksv_samples held;
} table;

static size_t *cell_starts(const table *self, const ksv_choice *choice) {
    const ksv_tuning *tuning = &self->optimiser->tuning;
    size_t count = self->all.training, *starts = ksv_alloc(self->scope, count, sizeof *starts);
    ksv_scope *scope = ksv_scope_child(self->scope);
    ksv_samples rows = ksv_warping_apply(scope, choice->warping, tuning->train);
    rows = ksv_pick_rows(scope, &rows, self->all.rows, count);
    size_t *order = ksv_alloc(scope, count, sizeof *order);
    ksv_cells cells = ksv_cells_new(scope, tuning->team, &rows, CELL_ROWS, order);
    for (size_t cell = 0; cell < cells.count; cell++) {
        const ksv_node *leaf = &cells.nodes[cells.leaves[cell]];
        for (size_t i = leaf->first; i < leaf->end; i++)
            starts[order[i]] = leaf->first;
    }
    ksv_scope_free(scope);
    return starts;
}

/* Whole cells, from so many evenly spaced stretches of the tree. The rows keep their order. */
static ksv_split rows_of_regions(const table *self, size_t regions, size_t each) {
    size_t count = 0, period = self->all.training / regions,
           *rows = ksv_alloc(self->scope, self->all.training, sizeof *rows);
    if (!self->starts || period <= each)
        return self->all;
    for (size_t i = 0; i < self->all.training; i++)
        if ((self->starts[i] + period / 2) % period < each)
            rows[count++] = self->all.rows[i];
    return count > CELL_ROWS ? (ksv_split){rows, count, .digests = self->all.digests} : self->all;
}

static void hold_rows_out(table *self) {
    ksv_split *near = &self->near;
    size_t regions =
               self->optimiser->tuning.train->inputs > KSV_FEW_INPUTS ? FEW_REGIONS : MANY_REGIONS,
           count = (*near = rows_of_regions(self, regions, KSV_TRIED_ROWS / regions)).training;
    near->training = ksv_group_end(near->digests, near->rows,
                                   count - 1 - ksv_min(count / HELD_PART, MOST_HELD), count);
    near->test = count - near->training;
    self->held = ksv_pick_rows(self->scope, self->optimiser->tuning.train,
                               near->rows + near->training, near->test);
}

/* The first of all the rows that are not held, and then those that are. */
static ksv_split split_for_greedy(const table *self) {
    const ksv_split *near = &self->near;
    size_t *rows = ksv_alloc(self->scope, KSV_RIVAL_ROWS + near->test, sizeof *rows), count = 0;
    bool *is_held = ksv_alloc(self->scope, self->optimiser->tuning.train->count, sizeof *is_held);
    for (size_t i = 0; i < near->test; i++)
        is_held[near->rows[near->training + i]] = true;
    for (size_t i = 0; i < self->all.training && count < KSV_RIVAL_ROWS; i++)
        if (!is_held[self->all.rows[i]] || (self->all.rows == near->rows && i < near->training))
            rows[count++] = self->all.rows[i];
    memcpy(rows + count, near->rows + near->training, near->test * sizeof *rows);
    return (ksv_split){.rows = rows, .training = count, .test = near->test};
}

typedef struct {
    ksv_choice choice;
    const double *values; /* of the held rows */
    double error, seconds;
} attempt;

static double error_of(const table *self, const double *values) {
    return self->optimiser->tuning.has_logits ? ksv_log_loss(&self->held, values)
                                              : ksv_squared_error(&self->held, values);
}

static attempt try_patches(const table *self, ksv_choice choice) {
    double start = ksv_now();
    choice.has_patches = true;
    choice.loss.ridge_factors = NULL;
    choice.ridge = choice.loss.curvature > 0 ? choice.loss.logit_ridge : choice.ridge;
    const double *values = ksv_validation_fit(self->scope, &self->optimiser->tuning, &choice,
                                              self->near, SIZE_MAX, SIZE_MAX)
                               .values;
    return (attempt){choice, values, error_of(self, values), ksv_now() - start};
}

static attempt better_of(attempt old, attempt fresh) {
    return old.error < fresh.error ? old : fresh;
}

/* The search's sample is too thin to tell what varies between near rows from noise, so it goes on
 * with whole cells. The trend stays that of the whole table, and the learnt steps must earn their
 * place again. */
static attempt try_dense_choices(ksv_scope *owner, const table *self, const ksv_candidate *best) {
    const double slightly_more = 1.04; /* error near rows, for less in gaps */
    ksv_optimiser *optimiser = self->optimiser;
    const ksv_tuning *tuning = &optimiser->tuning;
    ksv_split cells = rows_of_regions(self, SAMPLED_CELLS, CELL_ROWS);
    const ksv_sample samples[] = {
        ksv_sample_for(optimiser, &cells, 0, cells.training, (size_t)2 * SAMPLED_CELLS * CELL_ROWS),
        optimiser->full};
    ksv_candidate dense = ksv_candidate_copy(optimiser->scope, tuning, best);
    dense.goes_by_errors = dense.has_bases = false;
    attempt found = {ksv_candidate_choice(owner, tuning, best), .error = INFINITY};
    if (ksv_has_centres(best->form))
        found = try_patches(self, found.choice);
    else
        dense = ksv_first_candidate(optimiser, KSV_LENGTH_SCALES, KSV_MATERN52);
    if (best->has_bases)
        found = better_of(found, try_patches(self, ksv_candidate_choice(owner, tuning, &dense)));
    ksv_optimise_kernel(optimiser, &dense, samples);
    ksv_choice choice = ksv_candidate_choice(owner, tuning, &dense);
    const ksv_warping *whole = found.choice.warping;
    memcpy(choice.warping->constants, whole->constants, whole->outputs * sizeof(double));
    for (size_t i = 0; i < whole->outputs * whole->inputs; i++) /* a fine start drops any asinh */
        choice.warping->slopes[i] = dense.warps == best->warps ? whole->slopes[i] : 0;
    found = better_of(found, try_patches(self, choice));
    ksv_choice wider = found.choice;
    if (tuning->train->inputs > KSV_FEW_INPUTS || tuning->has_logits ||
        !ksv_add_long_range(self->scope, tuning, samples, &wider))
        return found;
    attempt other = try_patches(self, wider);
    return other.error < slightly_more * found.error ? other : found;
}

/* The kernel was chosen before the map, and on few rows. With little noise, matern52 may suit
 * all of them far better, and further evaluations pay. */
static attempt try_sparse_choices(ksv_scope *owner, const table *self, const ksv_candidate *best,
                                  const ksv_choice *choice) {
    const double little_noise = 1e-3, risk = 1.3; /* of the Gaussian's rare overshoots */
    ksv_optimiser *optimiser = self->optimiser;
    attempt found = try_patches(self, *choice);
    if (!best->has_map || best->kind == KSV_MATERN12 || choice->ridge > little_noise ||
        ksv_is_fixed(&optimiser->tuning, "kernel") || ksv_is_late(optimiser))
        return found;
    found.error *= best->kind == KSV_GAUSSIAN ? risk : 1;
    ksv_candidate other = ksv_with_kernel(optimiser, best, KSV_MATERN52);
    ksv_optimise(optimiser, &other, &optimiser->full, FURTHER_EVALUATIONS);
    return better_of(found,
                     try_patches(self, ksv_candidate_choice(owner, &optimiser->tuning, &other)));
}

/* Least squares chose the length scale, and a few hundred centres the ridge. Each goes on by
 * factors while the log loss falls. */
static attempt adjust_to_logits(const table *self, attempt found) {
    const double factors[] = {0.25, 2}, least_gain = 1; /* in log-likelihood */
    const size_t most_moves = 4, most_turns = 4;
    for (size_t turn = 0, moves = 0; turn < 2 || (turn < most_turns && moves > 0); turn++) {
        moves = 0;
        for (size_t way = 0; way < 2 && moves == 0; way++)
            for (; moves < most_moves && !ksv_is_late(self->optimiser); moves++) {
                ksv_choice choice = found.choice;
                *(turn % 2 ? &choice.kernel.sigma : &choice.loss.logit_ridge) *=
                    way ? 1 / factors[turn % 2] : factors[turn % 2];
                attempt other = try_patches(self, choice);
                if (!(other.error < found.error - least_gain))
                    break;
                found = other;
            }
    }
    return found;
}

/* Where a small greedy model does as well, the table has little more to teach. Elsewhere a large
 * one takes longer than the patches, and is no better. Classes gain more from a large one. */
static bool beats_greedy(const table *self, const attempt *patches, const ksv_choice *greedy) {
    const double clear = ksv_has_centres(greedy->form) && !self->optimiser->tuning.has_logits
                             ? 1
                             : 3; /* standard errors */
    const double *values = ksv_validation_fit(self->scope, &self->optimiser->tuning, greedy,
                                              split_for_greedy(self), KSV_RIVAL_CENTRES, SIZE_MAX)
                               .values;
    return error_of(self, patches->values) < error_of(self, values) &&
           ksv_t_of(self->scope, &self->held, patches->values, values, 0,
                    ksv_outputs(&self->held)) > clear;
}

/* Patches have one ridge for all outputs, with which they would learn its noise. */
static bool has_output_of_noise(const ksv_choice *choice) {
    for (size_t k = 0; choice->loss.ridge_factors && k < choice->warping->outputs; k++)
        if (choice->loss.ridge_factors[k] > 1 && choice->loss.ridge_factors[k] * choice->ridge > 1)
            return true;
    return false;
}

/* Half of the patches would be no model at all. */
static bool has_time_for(const table *self, const attempt *patches) {
    double times = (double)self->all.training / (double)ksv_split_size(&self->near);
    return !ksv_lacks_time(self->optimiser->tuning.observer.deadline, times * patches->seconds);
}

void ksv_consider_patches(ksv_scope *owner, ksv_optimiser *optimiser, const ksv_split *split,
                          const ksv_candidate *best, ksv_choice *choice) {
    const ksv_tuning *tuning = &optimiser->tuning;
    if (!tuning->may_patch ||
        !(ksv_has_centres(best->form) || tuning->train->inputs <= KSV_FEW_INPUTS) ||
        has_output_of_noise(choice) ||
        !ksv_has_rows_for_patches(tuning->rows, tuning->has_logits) || ksv_is_late(optimiser))
        return;
    table self = {
        .scope = ksv_scope_child(optimiser->scope),
        .optimiser = optimiser,
        .all = {split->rows, split->training + split->validation, .digests = split->digests}};
    bool is_dense = self.all.training > KSV_TRIED_ROWS || tuning->train->inputs <= KSV_FEW_INPUTS;
    self.starts = is_dense ? cell_starts(&self, choice) : NULL;
    hold_rows_out(&self);
    attempt patches = is_dense ? try_dense_choices(owner, &self, best)
                               : try_sparse_choices(owner, &self, best, choice);
    if (has_time_for(&self, &patches) && beats_greedy(&self, &patches, choice))
        *choice = (tuning->has_logits ? adjust_to_logits(&self, patches) : patches).choice;
    ksv_scope_free(self.scope);
}
