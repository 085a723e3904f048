/* Schaback and Werner, Greedy kernel techniques with applications to machine learning, 2003.
 *
 * The rule of `greedy` with a ridge, and then least squares on the chosen centres, with every
 * setting chosen from the rows. It is the only learner with a bias term.
 *
 * It needs 8·m·min(N, 34,000) bytes. */

/* Rows that are held out lie in the basis from the start, barred from being picked, so predicting
 * them costs nothing. */
#include "learners/auto.h"

#include "learners/auto_patches.h"
#include "learners/auto_refit.h"
#include "learners/greedy.h"
#include "solvers/patch_fit.h"
#include "solvers/softmax.h"
#include "solvers/tile_iterator.h"

enum {
    USUAL_CENTRES = 2000,
    BASIS_ROWS = 25600, /* that the basis holds of the first part; the others come by tiles */
    ALL_CENTRES = 4000, /* rows up to which the exact solve is cheap */
    FIRST_REVIEW = 128,
    OFFERED = 768, /* rows, for a round of picks */
    ROUND = 48,
    TILES_BETWEEN_REPORTS = 4
};
/* Twice the centres must take this share off the validation rows' squared error. */
#define WORTHWHILE_GAIN 0.01

/* The work is rows × centres², and fewer rows may have as much as the largest exact solve. */
static size_t usual_steps(size_t rows) {
    return ksv_max(USUAL_CENTRES,
                   (size_t)(ALL_CENTRES * sqrt(ALL_CENTRES / (double)ksv_max(rows, 1))));
}

bool ksv_allows_patches(const ksv_settings *settings) {
    const char *const names[] = {"sigma", "max_steps", "refit_ridge"};
    bool allows = true;
    for (size_t i = 0; i < KSV_COUNT_OF(names); i++)
        allows &= !ksv_setting(settings, names[i])->is_set;
    return allows;
}

/* For classes, half of the rows as centres do about as well as all. */
bool ksv_has_rows_for_patches(size_t rows, bool has_logits) {
    return rows > (has_logits ? 2 : 1) * usual_steps(rows);
}

static bool never_refits(const ksv_settings *settings, bool interpolates) {
    const ksv_value *given = ksv_setting(settings, "refit_ridge");
    return given->is_set ? isnan(given->number) : interpolates;
}

static size_t rows_in_basis(size_t rows, size_t centres, bool refits) {
    return refits ? ksv_min(rows, ksv_max(BASIS_ROWS, 2 * centres)) : rows;
}

/* What the centres must add up to at a training row. With logits, it only guides the picks. */
static void find_residuals(const ksv_learner *learner, size_t row, double *out) {
    const ksv_auto_solver *self = learner->state;
    size_t outputs = learner->model.outputs;
    memcpy(out, learner->train->trend + row * outputs, outputs * sizeof *out);
    if (ksv_has_logits(self))
        ksv_softmax(out, outputs);
    for (size_t k = 0; k < outputs; k++)
        out[k] =
            ksv_warp_target(&self->options.loss->target_warp, ksv_targets(learner->train, row)[k]) -
            out[k];
}

/* Of rows that were picked by these numbers. */
static ksv_samples with_targets(const ksv_learner *learner, ksv_samples picked,
                                const size_t *rows) {
    for (size_t i = 0; i < picked.count; i++)
        find_residuals(learner, rows[i], ksv_targets(&picked, i));
    return picked;
}

/* Reviews come at 128, 192, 256, 384 ... centres, so each has twice those of the last but one. */
static bool has_enough_centres(ksv_learner *learner) {
    ksv_auto_solver *self = learner->state;
    size_t centres = self->newton->basis.columns;
    if (self->part != KSV_TRAINING || centres != self->next_review || centres == 0)
        return false;
    size_t turn = centres % 3 == 0;
    double error = ksv_auto_validation_error(learner), at_half = self->reviewed_errors[turn];
    self->reviewed_errors[turn] = error;
    self->next_review += centres / (turn ? 3 : 2);
    return error > (1 - WORTHWHILE_GAIN) * at_half;
}

/* Goes by factors while that helps. */
static void choose_refit_ridge(ksv_learner *learner) {
    ksv_auto_solver *self = learner->state;
    const double factor = 4, least_share = 0.002, least_likelihood = 2;
    const size_t most_moves = 4;
    double best = ksv_auto_validation_error(learner), start = self->refit_ridge;
    for (size_t way = 0; way < 2 && self->refit_ridge == start; way++)
        for (size_t move = 0; move < most_moves; move++) {
            double before = self->refit_ridge;
            self->refit_ridge *= way ? 1 / factor : factor;
            double error = ksv_auto_validation_error(learner);
            if (!(best - error >
                  fmax(least_share * best, ksv_has_logits(self) ? least_likelihood : 0))) {
                self->refit_ridge = before;
                break;
            }
            best = error;
        }
}

static void serialise_iterator(void *iterator, ksv_archive *archive) {
    ksv_tiles_serialise(iterator, archive);
}

static void learn_outer_rows(ksv_learner *learner) {
    ksv_auto_solver *self = learner->state;
    const size_t *rows = self->options.split.rows + self->ends[KSV_TRAINING];
    ksv_scope *scope = ksv_scope_child(learner->scope);
    ksv_samples centres = ksv_points_rows(scope, &learner->model.centres);
    ksv_tile_iterator iterator = ksv_tiles_new(scope, learner->team, self->outer);
    ksv_checkpoint_loop(learner->observer.checkpoint, scope, "outer rows", serialise_iterator,
                        &iterator);
    learner->done_before += learner->share;
    learner->share = 1 - learner->done_before;
    self->is_in_outer_rows = true;
    while (iterator.turn < iterator.turns && !ksv_has_passed(learner->observer.deadline)) {
        ksv_scope *brief = ksv_scope_child(scope);
        size_t turns, count = 0;
        const ksv_shard *tiles =
            ksv_tiles_take_some(brief, &iterator, TILES_BETWEEN_REPORTS, &turns);
        ksv_samples *blocks = ksv_alloc(brief, turns, sizeof *blocks);
        for (const ksv_shard *tile = tiles; tile<tiles + turns; count += tile++->count> 0)
            blocks[count] = with_targets(
                learner, ksv_fetch_rows(brief, learner->train, rows + tile->first, tile->count),
                rows + tile->first);
        ksv_least_squares_add_tiles(self->squares, blocks, count, &centres);
        ksv_scope_free(brief);
        ksv_learner_report(learner, (double)iterator.turn / (double)iterator.turns);
    }
    self->is_in_outer_rows = false;
    self->has_outer_rows = true;
    ksv_scope_free(scope);
}

/* Each part gives its share of the centres. Outer rows need them all, and precede the check. */
static size_t centres_by_part(const ksv_auto_solver *self) {
    size_t all =
        self->ends[self->outer || self->options.ends_before_test ? KSV_VALIDATION : KSV_TEST];
    return self->centres * ksv_min(self->ends[self->part], all) / all;
}

/* A refit does not need the very worst rows. Among a few, the solver foresees its picks, and so
 * prepares many in each sweep of the basis. */
static void offer_rows(ksv_auto_solver *self) {
    size_t end = self->ends[self->part], round = self->newton->basis.columns / ROUND;
    size_t stride = self->chooses_refit && self->centres < self->basis_rows.count
                        ? ksv_max(1, end / OFFERED)
                        : 1;
    ksv_newton_offer(self->newton, round % stride, end, stride);
    self->is_offer_whole = stride == 1;
}

static void open_next_part(ksv_learner *learner) {
    ksv_auto_solver *self = learner->state;
    if (self->part == KSV_TRAINING && self->chooses_refit && self->options.split.validation > 0 &&
        learner->steps < self->ends[KSV_TRAINING] && learner->steps > 0 &&
        !ksv_has_passed(self->last_pick_time))
        choose_refit_ridge(learner);
    if (self->part == KSV_VALIDATION && self->outer > 0) {
        self->centres = learner->steps;
        if (learner->steps > 0)
            learn_outer_rows(learner);
    }
    if (self->ends[self->part + 1] > self->ends[self->part])
        ksv_auto_predict_part(learner, self->part + 1, true);
    if (self->part == KSV_VALIDATION && self->options.ends_before_test) {
        learner->outcome = KSV_FINISHED;
        return;
    }
    self->part++;
    offer_rows(self);
    if (self->squares)
        ksv_least_squares_add_part(self->squares, self->ends[self->part]);
}

static void review(ksv_learner *learner) {
    ksv_auto_solver *self = learner->state;
    if (learner->steps >= ROUND && ksv_has_passed(self->last_pick_time))
        self->centres = 0;
    if (has_enough_centres(learner))
        self->centres = learner->steps * self->centres / ksv_max(1, centres_by_part(self));
    if (!self->is_offer_whole && learner->steps % ROUND == 0)
        offer_rows(self);
    if (!self->is_offer_whole &&
        (self->newton->next.score < 0 || self->newton->next.largest <= self->tolerance))
        ksv_newton_offer(self->newton, 0, self->ends[self->part], 1);
}

/* Moves on through the parts until there is a row to pick, or the run has ended. */
static void find_outcome(ksv_learner *learner) {
    ksv_auto_solver *self = learner->state;
    if (!self->is_in_outer_rows)
        review(learner);
    while (learner->outcome == KSV_LIVE) {
        ksv_outcome outcome =
            ksv_greedy_outcome(&self->newton->next, learner->steps == self->ends[self->part],
                               self->ridge, self->tolerance);
        if (outcome == KSV_LIVE && learner->steps < centres_by_part(self))
            return;
        if (outcome == KSV_DIVERGED)
            learner->outcome = outcome;
        else if (self->part < KSV_TEST)
            open_next_part(learner);
        else
            learner->outcome = outcome != KSV_LIVE && !self->chooses_refit ? outcome : KSV_FINISHED;
    }
}

static void fill_basis_rows(ksv_learner *learner, bool refits) {
    ksv_auto_solver *self = learner->state;
    const ksv_split *split = &self->options.split;
    size_t held = split->validation + split->test,
           first = rows_in_basis(split->training, self->options.most_centres, refits);
    self->outer = split->training - first;
    self->ends[KSV_TRAINING] = first;
    self->ends[KSV_VALIDATION] = first + split->validation;
    self->ends[KSV_TEST] = first + held;
    self->origins = ksv_alloc(learner->scope, first + held, sizeof *self->origins);
    for (size_t i = 0; i < first + held; i++)
        self->origins[i] = split->rows[i < first ? i : i + self->outer];
    self->basis_rows = with_targets(
        learner, ksv_shard_rows(learner->scope, learner->train, self->origins, first + held),
        self->origins);
    self->centres = ksv_min(self->options.most_centres, self->basis_rows.count);
    learner->share *= (double)self->basis_rows.count / (double)ksv_split_size(split);
}

static ksv_least_squares *least_squares_for(const ksv_learner *learner, const ksv_split *split) {
    size_t outputs = learner->model.outputs;
    double total = 0, *squares = ksv_alloc(learner->scope, 2 * outputs, sizeof *squares),
           *own = squares + outputs;
    for (const size_t *row = split->rows; row < split->rows + ksv_split_size(split); row++) {
        find_residuals(learner, *row, own);
        total += ksv_weight_of(learner->train, *row);
        for (size_t k = 0; k < outputs; k++)
            squares[k] += ksv_weight_of(learner->train, *row) * own[k] * own[k];
    }
    return ksv_least_squares_new(((const ksv_auto_solver *)learner->state)->newton, total, squares);
}

void ksv_auto_begin(ksv_learner *learner, const ksv_auto_options *options) {
    const double time_for_picks =
        options->loss->curvature > 0 ? 0.4 : 0.6; /* the refit takes the rest */
    ksv_auto_solver *self = learner->state;
    const ksv_settings *settings = &learner->settings;
    const ksv_split *split = &options->split;
    const ksv_value *refit = ksv_setting(settings, "refit_ridge");
    bool refits = !never_refits(settings, options->interpolates);
    *self = (ksv_auto_solver){.options = *options,
                              .ridge = ksv_number(settings, "ridge"),
                              .chooses_refit = refits && !refit->is_set,
                              .reviewed_errors = {INFINITY, INFINITY},
                              .last_pick_time =
                                  ksv_share_of_time(learner->observer.deadline, time_for_picks)};
    if (options->has_patches) {
        learner->model.patches =
            ksv_patches_new(learner->scope, learner->train->inputs, learner->model.outputs);
        return;
    }
    self->refit_ridge = refit->is_set          ? refit->number
                        : ksv_has_logits(self) ? options->loss->logit_ridge
                                               : self->ridge;
    fill_basis_rows(learner, refits);
    if (!options->interpolates && !ksv_setting(settings, "max_steps")->is_set &&
        split->validation > 0 && self->centres < self->basis_rows.count)
        self->next_review = FIRST_REVIEW;
    self->size = self->centres * self->basis_rows.outputs;
    self->coefficients = ksv_alloc(learner->scope, self->size, sizeof(double));
    self->start = ksv_alloc(learner->scope, self->size, sizeof(double));
    self->newton =
        ksv_newton_new(learner->scope, learner->team, &learner->model.kernel, &self->basis_rows,
                       ksv_rule_of(settings), self->ridge, self->centres, &ksv_usual_budgets);
    self->tolerance =
        fmax(ksv_number(settings, "epsilon"), KSV_RESIDUAL_FLOOR * self->newton->next.largest);
    offer_rows(self);
    if (refits) {
        self->squares = least_squares_for(learner, split);
        ksv_least_squares_add_part(self->squares, self->ends[KSV_TRAINING]);
    }
    find_outcome(learner);
}

static void step(ksv_learner *learner) {
    ksv_auto_solver *self = learner->state;
    if (self->options.has_patches) {
        ksv_auto_fit_patches(learner, &self->options);
        return;
    }
    if (!self->is_in_outer_rows) {
        ksv_samples centre = ksv_newton_next_row(self->newton);
        ksv_model_add(&learner->model, &centre, 0, self->origins[self->newton->next.row], 0);
        ksv_newton_step(self->newton);
        learner->updates = ++learner->steps;
    }
    find_outcome(learner);
}

static void serialise_work(ksv_learner *learner, ksv_archive *archive) {
    ksv_auto_solver *self = learner->state;
    if (self->options.has_patches) /* whose step keeps its own loop */
        return;
    KSV_SERIALISE(archive, self->part);
    KSV_SERIALISE(archive, self->centres);
    KSV_SERIALISE(archive, self->refit_ridge);
    KSV_SERIALISE(archive, self->is_offer_whole);
    KSV_SERIALISE(archive, self->is_in_outer_rows);
    KSV_SERIALISE(archive, self->has_outer_rows);
    if (self->size > 0)
        ksv_serialise_bytes(archive, "start", self->start, self->size * sizeof(double));
    KSV_SERIALISE(archive, self->next_review);
    KSV_SERIALISE(archive, self->reviewed_errors);
    size_t bytes = (self->ends[KSV_TEST] - self->ends[KSV_TRAINING]) * self->basis_rows.outputs *
                   sizeof(double);
    ksv_serialise_bytes(archive, "held values", self->options.held.values, bytes);
    ksv_serialise_bytes(archive, "held errors", self->options.held.errors, bytes);
    ksv_serialise_bytes(archive, "held spreads", self->options.held.spreads, bytes);
    ksv_newton_serialise(self->newton, archive);
    if (self->squares)
        ksv_least_squares_serialise(self->squares, archive);
}

static const char *smoothing(const ksv_learner *learner) {
    const ksv_auto_solver *self = learner->state;
    return ksv_greedy_smoothing(self->squares, self->ridge);
}

/* Of so many rows, some of which may come by tiles. */
static ksv_cost greedy_cost(ksv_shape shape, size_t rows, size_t steps, bool refits) {
    shape.train = rows_in_basis(rows, steps, refits);
    ksv_cost cost = ksv_greedy_cost(&shape, steps, refits);
    double outer = (double)(rows - shape.train), m = cost.terms;
    cost.evaluations += outer * m;
    cost.flops += 2 * outer * m * m;
    cost.bytes += KSV_VALUE_BYTES * m * m / 2;
    return cost;
}

/* Only the data tell which model it takes, so the memory is the greater one's. Greedy stays where
 * few centres do as well as patches, so the work is that of their trial and of the dearer. */
static ksv_cost with_patches(ksv_cost greedy, const ksv_shape *shape) {
    const double attempts = shape->is_classification ? 10 : 4;
    ksv_shape tried = *shape;
    tried.train = ksv_min(shape->train, KSV_TRIED_ROWS);
    ksv_cost patches = ksv_patches_cost(shape, 0),
             small = greedy_cost(*shape, shape->train, KSV_RIVAL_CENTRES, true),
             cost = {.bytes = fmax(greedy.bytes, patches.bytes), .terms = greedy.terms};
    cost.sharded_bytes = fmax(0, greedy.bytes + greedy.sharded_bytes - cost.bytes);
    ksv_add_work(&cost, ksv_patches_cost(&tried, 0), attempts);
    ksv_add_work(
        &cost, greedy_cost(*shape, ksv_min(shape->train, KSV_RIVAL_ROWS), KSV_RIVAL_CENTRES, true),
        1);
    ksv_add_work(&cost, patches.flops > small.flops ? patches : small, 1);
    return cost;
}

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    bool interpolates = ksv_setting(settings, "epsilon")->is_set || shape->order > 0;
    ksv_cost cost = greedy_cost(*shape, shape->train, steps, !never_refits(settings, interpolates));
    if (!interpolates && !shape->is_series && ksv_allows_patches(settings) &&
        ksv_has_rows_for_patches(shape->train, shape->is_classification))
        cost = with_patches(cost, shape);
    /* The search, in evaluations on blocks of its sample. */
    const double evaluations = 100, block = 256, most_sampled = 12288, usually_sampled = 4096,
                 least_sampled = 3000, flops_an_entry = 12 * block;
    const double row_vectors = 4, copies = 2,
                 sample_copies =
                     16; /* of the inputs: prepared and in the basis; with their warp bases */
    double n = (double)shape->train, d = (double)shape->inputs, sampled = fmin(n, most_sampled);
    double entries = evaluations *
                     fmax(fmin(n, usually_sampled), fmin(least_sampled, n * n / block)) * block / 2;
    cost.evaluations += 2 * entries;
    cost.flops += entries * (flops_an_entry + 8 * d);
    cost.collectives += 4 * evaluations;
    cost.bytes += KSV_VALUE_BYTES * (row_vectors * n + sampled * (sample_copies * d + 2 * block));
    cost.sharded_bytes += KSV_VALUE_BYTES * n * copies * d;
    return cost;
}

static void check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    (void)shape;
    ksv_check_rule(scope, settings);
    ksv_kernel_require(scope, ksv_kernel_kind_of(settings), KSV_HAS_RADIAL_GRADIENT);
}

static const ksv_param kernel = {.name = "kernel",
                                 .type = KSV_CHOICE,
                                 KSV_AUTO_BY_DEFAULT,
                                 .help = "the kernel function",
                                 .choices = ksv_kernel_names};
static const ksv_param sigma = {
    .name = "sigma",
    .type = KSV_REAL,
    KSV_AUTO_BY_DEFAULT,
    .help = "one length scale for all inputs; auto chooses a warp and a length scale "
            "for each, and perhaps a linear map",
    .min = KSV_NARROWEST};
static const ksv_param epsilon = KSV_OPTIONAL_PARAM(
    "epsilon", KSV_REAL, "interpolate, until no row has a larger residual; 0 means rounding level");
static const ksv_param max_steps = {
    .name = "max_steps",
    .type = KSV_INTEGER,
    KSV_AUTO_BY_DEFAULT,
    .help = "the centres; auto is all of up to 4000 rows, and else as many as help",
    .min = 1,
    .max = 1e9};
static const ksv_param ridge = KSV_AUTO_PARAM(
    "ridge", KSV_REAL, "added to the diagonal of the kernel matrix; auto is 0 if it interpolates");
static const ksv_param refit_ridge = {
    .name = "refit_ridge",
    .type = KSV_REAL,
    KSV_AUTO_BY_DEFAULT,
    .help = "fit the chosen centres to all rows by least squares, with this weight on the squared "
            "norm; auto is none if it interpolates",
    .takes_none = true};

const ksv_learner_type ksv_auto_learner = {
    .about = {.name = "auto",
              .summary = "Greedy interpolation that chooses its own kernel, length scales, ridge, "
                         "trend and size",
              .paper = KSV_SCHABACK,
              .params = KSV_PARAMS(&kernel, &sigma, &epsilon, &max_steps, &ksv_rule_param,
                                   &ksv_beta_param, &ridge, &refit_ridge)},
    .model = KSV_CENTRES,
    .pace = KSV_MANY_STEPS,
    .numerics_version = 4,
    .takes_weights = true,
    .is_sharded = true,
    .shares_centres = true,
    .has_power = true,
    .takes_functionals = true,
    .takes_rows_once = true,
    .keeps_deadline = true,
    .cannot_be_tuned = true,
    .usual_steps = usual_steps,
    .state_size = sizeof(ksv_auto_solver),
    .check = check,
    .cost = cost,
    .step = step,
    .finalise = ksv_auto_finalise,
    .smoothing = smoothing,
    .serialise_work = serialise_work};
