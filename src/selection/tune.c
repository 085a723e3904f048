/* The selector `tune`, which chooses any learner's settings by their validation error.
 * Listed values are tried in every combination. Ranges are searched on a lattice: a scan along each
 * parameter on a sample of the rows, and then a compass search with halving steps on all of them.
 */
#include "selection/tune.h"

#include "base/tuned.h"
#include "selection/selector.h"
#include "selection/validation.h"

#include <stdio.h>

enum { INTERVALS = 64, COARSE_STEP = 8, SCAN_ROWS = 2000, MOST_TRIED = 1500 };

#define SEARCH_SHARE 0.95 /* of a tuned run's progress */
#define WORTHWHILE 0.998  /* of the best error so far */

/* One tuned parameter. */
typedef struct {
    size_t param, points;
    bool is_range;
    double unit;
} axis;

typedef struct {
    ksv_scope *scope;
    const ksv_settings *tuned;
    ksv_validation validation;
    size_t count;
    axis *axes;
    size_t lead;         /* the axis that others are moved with: sigma's, or else the first */
    size_t *best, *next; /* positions: a point on each axis */
    double least;
    size_t *tried, tried_count; /* on the present rows */
    double share_of_one;
} search;

static ksv_value value_at(ksv_scope *scope, const search *self, const axis *along, size_t point) {
    const ksv_param *param = self->tuned->component->params[along->param];
    const char *const *listed = self->tuned->values[along->param].items;
    const ksv_search *range = &param->search;
    if (!along->is_range)
        return ksv_value_parse(scope, param,
                               *listed          ? listed[point]
                               : param->choices ? param->choices[point]
                               : point          ? "true"
                                                : "false");
    if (point == 0 && range->limit)
        return ksv_value_parse(scope, param, range->limit);
    double size = along->unit * range->from *
                  ksv_exp(ksv_log(range->to / range->from) * (double)point / INTERVALS);
    /* To three digits, so that it can be typed again. */
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.2e", fmin(fmax(size, 1 / KSV_LARGEST), KSV_LARGEST));
    ksv_parse_number(digits, digits[1], &size);
    if (range->kind == KSV_RANGE_BELOW_ONE)
        size = round((1 - size) * 1e12) / 1e12;
    if (param->type == KSV_INTEGER)
        size = round(size);
    if (range->kind == KSV_PLAIN_RANGE) /* which rounding must not leave */
        size = fmin(fmax(size, range->from), range->to);
    return ksv_value_parse(scope, param, ksv_number_text(scope, size));
}

static ksv_settings settings_at(ksv_scope *scope, const search *self, const size_t *position) {
    ksv_settings settings = ksv_settings_copy(scope, self->tuned);
    for (size_t k = 0; k < self->count; k++)
        settings.values[self->axes[k].param] = value_at(scope, self, &self->axes[k], position[k]);
    return settings;
}

static double error_at(search *self, const size_t *position) {
    if (ksv_has_passed(self->validation.observer.deadline))
        return INFINITY;
    ksv_checkpoint *checkpoint = self->validation.observer.checkpoint;
    double found[2]; /* the error, and whether any candidate has been too large */
    if (!ksv_recall(checkpoint, found, 2)) {
        ksv_scope *brief = ksv_scope_child(self->scope);
        ksv_settings candidate = settings_at(brief, self, position);
        found[0] = ksv_validation_error(brief, &self->validation, &candidate, self->least);
        found[1] = self->validation.has_outgrown;
        ksv_scope_free(brief);
        ksv_note(checkpoint, found, 2);
    }
    self->validation.has_outgrown = found[1] != 0;
    self->validation.done = fmin(self->validation.done + self->share_of_one, SEARCH_SHARE);
    return found[0];
}

static void try_every_combination(search *self) {
    for (size_t index = 0, size = (size_t)ksv_grid_size(self->tuned); index < size; index++) {
        for (size_t k = self->count, rest = index; k-- > 0; rest /= self->axes[k].points)
            self->next[k] = rest % self->axes[k].points;
        double error = error_at(self, self->next);
        if (error < self->least) {
            self->least = error;
            memcpy(self->best, self->next, self->count * sizeof *self->best);
        }
    }
}

/* Moves to `next` if it is new, on the lattice, and better. */
static bool try_next(search *self) {
    size_t bytes = self->count * sizeof *self->next;
    bool is_new = self->tried_count < MOST_TRIED;
    for (size_t k = 0; k < self->count; k++)
        is_new &= self->next[k] < self->axes[k].points;
    for (size_t i = 0; i < self->tried_count && is_new; i++)
        is_new = memcmp(self->tried + i * self->count, self->next, bytes) != 0;
    if (!is_new)
        return false;
    memcpy(self->tried + self->tried_count++ * self->count, self->next, bytes);
    double error = error_at(self, self->next);
    if (!(error < WORTHWHILE * self->least))
        return false;
    self->least = error;
    memcpy(self->best, self->next, bytes);
    return true;
}

/* From the best position: to `point` on axis k, and by `shift` on the lead. */
static bool try_move(search *self, size_t k, size_t point, long shift) {
    memcpy(self->next, self->best, self->count * sizeof *self->next);
    self->next[k] = point;
    self->next[self->lead] += (size_t)shift;
    return try_next(self);
}

static size_t stride_of(const axis *along) {
    return along->is_range ? COARSE_STEP : 1;
}

/* Each kernel has a best length scale of its own, so the first axis is scanned together with the
 * lead. So is any other while all have lost, or under a max_size, which ties a threshold to the
 * length scale. */
static void scan(search *self) {
    const axis *lead = &self->axes[self->lead];
    for (size_t k = 0; k < self->count; k++)
        for (size_t point = 0; point < self->axes[k].points; point += stride_of(&self->axes[k])) {
            try_move(self, k, point, 0);
            bool is_paired = k == 0 || isinf(self->least) || self->validation.most_terms > 0;
            for (size_t other = 0; is_paired && k != self->lead && other < lead->points;
                 other += stride_of(lead))
                try_move(self, k, point, (long)other - (long)self->best[self->lead]);
        }
}

/* Along an axis, and on the diagonals with the lead, where the valleys lie. */
static bool try_neighbours(search *self, size_t k, size_t step) {
    const axis *along = &self->axes[k];
    bool has_gained = false, has_diagonals = k != self->lead && self->axes[self->lead].is_range;
    for (size_t turn = 0; turn < (has_diagonals ? 3 : 1) && !has_gained; turn++) {
        long shift = (long)step * (turn == 2 ? -1 : (long)turn);
        for (size_t point = 0; !along->is_range && step >= COARSE_STEP / 2 && point < along->points;
             point++)
            has_gained |= try_move(self, k, point, shift);
        while (along->is_range &&
               try_move(self, k, ksv_min(self->best[k] + step, INTERVALS), shift))
            has_gained = true;
        while (along->is_range &&
               try_move(self, k, self->best[k] - ksv_min(step, self->best[k]), shift))
            has_gained = true;
    }
    return has_gained;
}

static void descend(search *self, size_t step) {
    for (bool has_gained = true; has_gained;) {
        has_gained = false;
        for (size_t k = 0; k < self->count; k++)
            has_gained |= try_neighbours(self, k, step);
    }
}

static void begin_on(search *self, ksv_samples rows, const ksv_structure *structure,
                     double share_of_one) {
    self->validation.structure = structure;
    self->validation.rows = rows;
    self->share_of_one = share_of_one;
    self->tried_count = 0;
    self->least = INFINITY;
    try_move(self, 0, self->best[0], 0);
}

/* The parameter's axis, but for its unit. */
static axis axis_of(const ksv_settings *tuned, size_t index) {
    const ksv_param *param = tuned->component->params[index];
    size_t listed = ksv_name_count(tuned->values[index].items);
    bool is_range = !listed && param->search.kind != KSV_EVERY_VALUE;
    return (axis){.param = index,
                  .points = listed           ? listed
                            : is_range       ? INTERVALS + 1
                            : param->choices ? ksv_searched_choices(param)
                                             : 2,
                  .is_range = is_range};
}

static double max_size_of(const ksv_settings *tuned) {
    double most = 0;
    for (size_t i = 0; tuned->component->params[i]; i++)
        most = fmax(most, tuned->values[i].most_terms);
    return most;
}

static double scanned_points(const axis *along) {
    return (double)ksv_ceil_div(along->points, stride_of(along));
}

/* The candidates that a search is expected to try: on the sample, and then on all the rows. It
 * scans twice, and the second scan is new only where the first has moved. A descent tries each
 * neighbour of its last point at each length of step, and a few more on its way there. */
static void count_candidates(const ksv_settings *tuned, double *on_sample, double *on_all) {
    const double scans = 1.6, lengths = 4, with_moves = 1.2;
    size_t count = ksv_param_count(tuned->component), first = count, lead = count;
    bool searches = false;
    for (size_t i = count; i-- > 0;) {
        first = tuned->values[i].is_tuned ? i : first;
        lead = tuned->values[i].is_tuned && ksv_equal(tuned->component->params[i]->name, "sigma")
                   ? i
                   : lead;
        searches |= tuned->values[i].is_tuned && !*tuned->values[i].items;
    }
    *on_sample = 0;
    *on_all = searches ? 1 : ksv_grid_size(tuned);
    for (size_t i = first; searches && i < count; i++) {
        if (!tuned->values[i].is_tuned)
            continue;
        axis along = axis_of(tuned, i), leading = axis_of(tuned, lead < count ? lead : first);
        bool follows = i != leading.param,
             is_paired = follows && (i == first || max_size_of(tuned) > 0);
        double neighbours = (along.is_range ? 2 : (double)(along.points - 1) / 2) *
                            (follows && leading.is_range ? 3 : 1);
        *on_sample += scans * scanned_points(&along) * (is_paired ? scanned_points(&leading) : 1);
        *on_all += with_moves * lengths * neighbours;
    }
}

static void search_ranges(search *self, double on_sample, double on_all) {
    const ksv_samples all = self->validation.rows;
    size_t count = ksv_min(all.count, SCAN_ROWS), picks[SCAN_ROWS];
    for (size_t i = 0; i < count; i++)
        picks[i] = i * all.count / count;
    double weight = (double)count / (double)all.count,
           share = SEARCH_SHARE / (weight * on_sample + on_all);
    self->tried = ksv_alloc(self->scope, MOST_TRIED, self->count * sizeof *self->tried);
    const ksv_structure *structure = self->validation.structure;
    begin_on(self, ksv_pick_rows(self->scope, &all, picks, count),
             structure ? ksv_structure_of_rows(self->scope, structure, picks, count) : NULL,
             weight * share);
    scan(self);
    scan(self);
    descend(self, COARSE_STEP);
    if (count < all.count)
        begin_on(self, all, structure, share);
    if (isinf(self->least))
        scan(self);
    for (size_t step = COARSE_STEP; step > 0; step /= 2)
        descend(self, step);
}

static double deviation_of_targets(const ksv_samples *rows) {
    double mean = 0, squares = 0, count = 0;
    for (size_t i = 0; i < rows->count * ksv_outputs(rows); i++) {
        double change = rows->y[i] - mean;
        mean += change / ++count;
        squares += change * (rows->y[i] - mean);
    }
    return squares > 0 ? sqrt(squares / count) : 1;
}

/* The default if it is on the axis, and else the middle. */
static size_t first_point(const search *self, const axis *along) {
    const ksv_search *range = &self->tuned->component->params[along->param]->search;
    const ksv_value *value = &self->tuned->values[along->param];
    if (!along->is_range)
        return *value->items ? 0 : (size_t)value->number;
    if (range->kind == KSV_DISTANCE_RANGE || range->kind == KSV_TARGET_RANGE)
        return INTERVALS / 2;
    double size = range->kind == KSV_RANGE_BELOW_ONE ? 1 - value->number : value->number;
    if (!(size > range->from))
        return range->limit ? 0 : INTERVALS / 2;
    double share = fmin(ksv_log(size / range->from) / ksv_log(range->to / range->from), 1);
    return COARSE_STEP * (size_t)round(share * INTERVALS / COARSE_STEP);
}

static void lay_axes(search *self) {
    self->axes = ksv_alloc(self->scope, self->count, sizeof *self->axes);
    self->best = ksv_alloc(self->scope, 2 * self->count, sizeof *self->best);
    self->next = self->best + self->count;
    for (size_t i = 0, k = 0; k < self->count; i++) {
        const ksv_param *param = self->tuned->component->params[i];
        if (!self->tuned->values[i].is_tuned)
            continue;
        ksv_search_kind kind = param->search.kind;
        self->axes[k] = axis_of(self->tuned, i);
        self->axes[k].unit = kind == KSV_DISTANCE_RANGE ? self->validation.extent.median_distance
                             : kind == KSV_TARGET_RANGE
                                 ? deviation_of_targets(&self->validation.rows)
                                 : 1;
        self->validation.most_terms = self->tuned->values[i].most_terms;
        self->best[k] = first_point(self, &self->axes[k]);
        self->lead = ksv_equal(param->name, "sigma") ? k : self->lead;
        k++;
    }
}

/* If all have lost, any that the learner accepts serves, and the run shows how it fails. One that
 * is only too large would not fail. */
static ksv_settings finalise(ksv_scope *scope, const search *self) {
    if (isinf(self->least) && self->validation.most_terms > 0 && self->validation.has_outgrown &&
        !ksv_has_fired(self->validation.observer.deadline))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "tune found no settings of %s that work within a max_size of %.0f; raise that, or "
                 "tune a parameter that limits the size",
                 self->tuned->component->name, self->validation.most_terms);
    ksv_settings chosen = settings_at(scope, self, self->best);
    for (size_t index = 0; !ksv_learner_suits(scope, &chosen, &self->validation.shape) &&
                           index < (size_t)ksv_grid_size(self->tuned);
         index++)
        chosen = ksv_grid_point(scope, self->tuned, index);
    ksv_learner_check(scope, &chosen, &self->validation.shape);
    return chosen;
}

static const char *choice_text(ksv_scope *scope, const search *self, const ksv_settings *chosen) {
    ksv_names words = ksv_names_new(scope);
    for (const axis *along = self->axes; along < self->axes + self->count; along++)
        ksv_names_add(&words,
                      ksv_format(scope, "%s=%s", chosen->component->params[along->param]->name,
                                 chosen->values[along->param].text));
    return ksv_join(scope, words.items, ", ");
}

static void tune(ksv_fitting *fit) {
    const double time_for_the_search = 0.7;
    const ksv_samples *train = &fit->train;
    const ksv_schema *schema = fit->schema;
    search self = {
        .scope = ksv_scope_child(fit->scope),
        .tuned = &fit->settings,
        .validation = {.rows = *train,
                       .scaling = fit->pipeline->scaling,
                       .structure = fit->structure && fit->structure->kind != KSV_RANDOM
                                        ? fit->structure
                                        : NULL,
                       .shape = {.train = train->count,
                                 .inputs = train->inputs,
                                 .outputs = train->outputs,
                                 .is_classification =
                                     schema && (schema->is_classification || schema->keeps_targets),
                                 .order = ksv_highest_order(train),
                                 .has_weights = train->weights != NULL},
                       .is_in_time_order = fit->is_in_time_order,
                       .seed = fit->seed,
                       .team = fit->team,
                       .observer = fit->observer},
        .count = ksv_tuned_count(&fit->settings),
        .least = INFINITY};
    self.validation.observer.deadline =
        ksv_share_of_time(fit->observer.deadline, time_for_the_search);
    self.validation.extent = ksv_extent_of(self.scope, self.tuned, train, fit->seed);
    lay_axes(&self);
    double on_sample, on_all;
    count_candidates(self.tuned, &on_sample, &on_all);
    self.validation.caps_size = on_sample > 0;
    self.share_of_one = SEARCH_SHARE / on_all;
    if (on_sample > 0)
        search_ranges(&self, on_sample, on_all);
    else
        try_every_combination(&self);
    ksv_settings chosen = finalise(fit->scope, &self);
    fit->choice = choice_text(fit->scope, &self, &chosen);
    fit->searched = SEARCH_SHARE;
    fit->settings = chosen;
    ksv_scope_free(self.scope);
}

const ksv_selector ksv_tune_selector = {.search = tune, .start = ksv_start_fixed};

ksv_search_size ksv_search_size_of(const ksv_settings *settings, size_t rows) {
    ksv_search_size size = {.sample_rows = ksv_min(rows, SCAN_ROWS)};
    if (ksv_tuned_count(settings) > 0)
        count_candidates(settings, &size.on_sample, &size.on_all);
    /* Of a stream: most candidates lose before its end, and a scan's poor ones sooner. */
    const double in_a_scan = 0.65, in_a_descent = 0.85;
    bool is_stream = ksv_is_stream(ksv_learner_type_of(settings));
    size.on_sample *= is_stream ? in_a_scan : ksv_validation_runs(size.sample_rows);
    size.on_all *= is_stream ? in_a_descent : ksv_validation_runs(rows);
    return size;
}

/* Candidates lie on both sides of the limit, and those above it lose early. */
double ksv_tuned_terms(const ksv_settings *settings) {
    const double of_the_limit = 0.6;
    return max_size_of(settings) > 0 ? of_the_limit * max_size_of(settings) : INFINITY;
}

/* A row costs what it does in the longest stream that leaves the model no larger. */
ksv_cost ksv_cost_at_size(const ksv_settings *settings, ksv_shape shape, double terms) {
    double rows = (double)shape.train;
    shape.train = 1;
    for (size_t step = (size_t)1 << 32; step > 0; step /= 2) {
        shape.train += step;
        shape.train -= ksv_learner_cost(settings, &shape, shape.train).terms > terms ? step : 0;
    }
    ksv_cost one = ksv_learner_cost(settings, &shape, shape.train),
             cost = {.bytes = one.bytes, .terms = one.terms};
    ksv_add_work(&cost, one, rows / (double)shape.train);
    return cost;
}

/* `whole` is the cost on all the rows, whose size bounds the steps of a batch learner on fewer. */
static ksv_cost candidate_cost(const ksv_settings *settings, ksv_shape shape,
                               const ksv_cost *whole) {
    bool is_stream = ksv_is_stream(ksv_learner_type_of(settings));
    size_t steps = ksv_learner_planned_steps(settings, shape.train);
    ksv_cost cost = ksv_learner_cost(
        settings, &shape, is_stream ? steps : ksv_min(steps, (size_t)fmax(1, whole->terms)));
    return is_stream && cost.terms > ksv_tuned_terms(settings)
               ? ksv_cost_at_size(settings, shape, ksv_tuned_terms(settings))
               : cost;
}

void ksv_add_search_cost(ksv_cost *cost, const ksv_settings *settings, const ksv_shape *shape) {
    if (ksv_tuned_count(settings) == 0)
        return;
    ksv_search_size size = ksv_search_size_of(settings, shape->train);
    ksv_shape sample = *shape;
    sample.train = size.sample_rows;
    if (ksv_is_stream(ksv_learner_type_of(settings)) && cost->terms > ksv_tuned_terms(settings)) {
        /* A candidate's size is checked after each tile. */
        double bytes =
            fmin(cost->bytes,
                 ksv_cost_at_size(settings, *shape, max_size_of(settings) + KSV_TILE).bytes);
        *cost = ksv_cost_at_size(settings, *shape, ksv_tuned_terms(settings));
        cost->bytes = bytes;
    }
    ksv_add_work(cost, *cost, size.on_all);
    ksv_add_work(cost, candidate_cost(settings, sample, cost), size.on_sample);
    cost->sharded_bytes += ksv_rows_bytes(shape);
}
