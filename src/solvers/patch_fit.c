#include "solvers/patch_fit.h"

#include "base/checkpoint.h"
#include "numeric/blas.h"
#include "numeric/select.h"
#include "solvers/softmax.h"

#include <float.h>

enum {
    FEW_INPUTS = 3,
    MOST_SEEN =
        128 /* times a patch's points. With many inputs, the search for the nearest would see all */
};
#define ROUND_FLOPS 5e9 /* of a rank, between reports */

/* With many inputs, most rows of a cell lie near its edge, so patches must overlap more. */
typedef struct {
    size_t size;
    double overlap; /* a patch's rows over a cell's */
    double reach;   /* over the squared distance at which a patch ends */
} layout;

static layout layout_of(size_t inputs, size_t size) {
    layout usual = inputs <= FEW_INPUTS ? (layout){192, 3, 0.5} : (layout){576, 4, 1};
    usual.size = size ? size : usual.size;
    return usual;
}

typedef struct {
    ksv_scope *scope;
    ksv_patch_fit *fit;
    ksv_patches *patches;
    layout layout;
    ksv_samples merged; /* the points in the order of their rows; the inputs do not last */
    size_t known;       /* of those; the rest are held */
    size_t *order;      /* each point's place among them */
    ksv_samples held;
    ksv_cover cover;             /* of those rows */
    double *sums, *deviations;   /* for each share of it */
    double *norms;               /* for each cell */
    size_t done, first_in_round; /* cells; the second is this rank's */
} solver;

/* For each row that repeats the inputs of an earlier one, 1 + the first such. NULL if there is
 * none. Held rows stay apart from the others. Each rank looks at one range of the digests. */
static uint32_t *find_repeats(ksv_scope *scope, const solver *self, const ksv_samples *rows) {
    ksv_team *team = self->fit->team;
    uint64_t *digests = ksv_digests_of(scope, rows);
    size_t count = 0, slots = 1;
    uint32_t *own = ksv_alloc(scope, 1, sizeof *own);
    for (size_t i = 0; i < rows->count; i++)
        if ((digests[i] >> 32) * team->size >> 32 == team->rank) {
            own = ksv_grow(scope, own, count + 1, sizeof *own);
            own[count++] = (uint32_t)i;
        }
    while (slots < 2 * count)
        slots *= 2;
    uint32_t *table = ksv_alloc(scope, slots, sizeof *table), *firsts = NULL;
    size_t pairs = ksv_ceil_div(rows->count, 2);
    for (const uint32_t *row = own; row < own + count; row++) {
        size_t slot = digests[*row] & (slots - 1);
        while (table[slot] && (digests[table[slot] - 1] != digests[*row] ||
                               (table[slot] > self->known) != (*row >= self->known)))
            slot = (slot + 1) & (slots - 1);
        if (!table[slot]) {
            table[slot] = *row + 1;
            continue;
        }
        firsts = firsts ? firsts : ksv_alloc(scope, pairs, sizeof(double));
        firsts[*row] = table[slot];
    }
    ksv_release(digests);
    ksv_release(own);
    ksv_release(table);
    int64_t finders = firsts != NULL;
    ksv_team_add(team, &finders, 1);
    if (finders > 0) {
        firsts = firsts ? firsts : ksv_alloc(scope, pairs, sizeof(double));
        ksv_team_gather(team, (double *)firsts, pairs);
    }
    return firsts;
}

/* Rows with equal inputs become one point, with their total weight and their mean target. */
static ksv_samples merge(solver *self, const ksv_samples *rows, uint32_t *firsts) {
    size_t outputs = ksv_outputs(rows), count = 0, known = 0;
    for (size_t i = 0; i < rows->count; i++) {
        firsts[i] = firsts[i] ? firsts[firsts[i] - 1] : (uint32_t)count++; /* now its point */
        known = i < self->known ? count : known;
    }
    self->known = known;
    ksv_samples points = ksv_samples_of(self->scope, count, rows->inputs, outputs);
    points.weights = ksv_alloc(self->scope, count, sizeof(double));
    points.trend = rows->trend ? ksv_alloc(self->scope, count, outputs * sizeof(double)) : NULL;
    for (size_t i = 0; i < rows->count; i++) {
        size_t point = firsts[i];
        if (points.weights[point] == 0)
            memcpy(ksv_row(&points, point), ksv_row(rows, i), rows->inputs * sizeof(double));
        double weight = ksv_weight_of(rows, i), share = weight / (points.weights[point] += weight),
               *y = ksv_targets(&points, point);
        for (size_t k = 0; k < outputs; k++) {
            y[k] += share * (ksv_targets(rows, i)[k] - y[k]);
            if (points.trend)
                points.trend[point * outputs + k] = ksv_trend_of(rows, i, k);
        }
    }
    return points;
}

static void release_inputs(const solver *self, const ksv_samples *rows) {
    if (rows->x != self->fit->rows->x)
        ksv_release(rows->x);
}

/* Whole, and with a trend only for logits. */
static ksv_samples merged_rows(solver *self) {
    const ksv_samples *all = self->fit->rows;
    const ksv_split *split = &self->fit->split;
    ksv_samples rows = split->rows
                           ? ksv_pick_rows(self->scope, all, split->rows, ksv_split_size(split))
                           : ksv_whole_rows(self->scope, all);
    size_t outputs = ksv_outputs(all);
    self->known = split->rows ? split->training : rows.count;
    rows.trend = self->fit->curvature > 0
                     ? ksv_alloc(self->scope, rows.count, outputs * sizeof(double))
                     : NULL;
    for (size_t i = 0; rows.trend && i < rows.count * outputs; i++)
        rows.trend[i] =
            ksv_trend_of(all, ksv_listed_row(split->rows ? split : NULL, i / outputs), i % outputs);
    uint32_t *firsts = find_repeats(self->scope, self, &rows);
    if (!firsts)
        return rows;
    ksv_samples points = merge(self, &rows, firsts);
    release_inputs(self, &rows);
    ksv_release(firsts);
    return points;
}

/* Each rank puts its shard of the points in the tree's order. Their targets stay where they are. */
static void make_cells(ksv_scope *owner, solver *self) {
    ksv_patches *patches = self->patches;
    ksv_team *team = self->fit->team;
    if (ksv_max(self->fit->rows->count, ksv_split_size(&self->fit->split)) >= INT32_MAX)
        ksv_fail(owner, KSV_BAD_INPUT, "patches take at most %d rows", INT32_MAX - 1);
    const ksv_samples *merged = &self->merged;
    self->merged = merged_rows(self);
    size_t count = merged->count, inputs = merged->inputs;
    self->order = ksv_alloc_huge(self->scope, count, sizeof(size_t));
    patches->size = ksv_min(count, self->layout.size);
    patches->cells = ksv_cells_new(
        owner, team, merged,
        count > patches->size ? (size_t)fmax(2, (double)patches->size / self->layout.overlap)
                              : count,
        self->order);
    bool has_weights = false;
    for (size_t i = 0; merged->weights && i < count && !has_weights; i++)
        has_weights = merged->weights[i] != 1;
    ksv_samples points = {.count = count,
                          .inputs = inputs,
                          .outputs = ksv_outputs(merged),
                          .x = ksv_alloc_huge(owner, count, inputs * sizeof(double)),
                          .weights = has_weights ? ksv_alloc(owner, count, sizeof(double)) : NULL};
    ksv_shard own = ksv_team_shard(team, count);
    for (size_t i = own.first; i < own.first + own.count; i++) {
        memcpy(ksv_row(&points, i), ksv_row(merged, self->order[i]), inputs * sizeof(double));
        if (has_weights)
            points.weights[i] = merged->weights[self->order[i]];
    }
    ksv_team_gather(team, points.x, count * inputs);
    ksv_team_gather(team, points.weights, has_weights ? count : 0);
    patches->points = points;
    release_inputs(self, merged);
}

static bool is_held(const solver *self, int32_t member) {
    return self->order[member] >= self->known;
}

/* The nearest points to a box so far. */
typedef struct {
    ksv_walk walk;
    const ksv_samples *points;
    size_t wanted, count, seen;
    size_t *cut_inputs, cut_count; /* along which the box has a side */
    double *squares, *room;
    int32_t *members;
} neighbours;

/* Keeps so many, and lowers the bound to the distance of the next. */
static void keep_nearest(neighbours *self) {
    double bound = ksv_select(memcpy(self->room, self->squares, self->count * sizeof(double)),
                              self->count, self->wanted);
    size_t ties = self->wanted, kept = 0;
    for (size_t i = 0; i < self->count; i++)
        ties -= self->squares[i] < bound;
    for (size_t i = 0; i < self->count; i++) {
        bool is_tied = self->squares[i] == bound && ties > 0;
        self->squares[kept] = self->squares[i];
        self->members[kept] = self->members[i];
        kept += is_tied || self->squares[i] < bound;
        ties -= is_tied;
    }
    self->count = kept;
    self->walk.bound = bound;
}

static void add_neighbours(ksv_walk *walk, const ksv_node *leaf, double least) {
    (void)least;
    neighbours *self = (neighbours *)walk;
    if (self->seen > MOST_SEEN * self->wanted)
        return;
    self->seen += leaf->end - leaf->first;
    for (size_t i = leaf->first; i < leaf->end; i++) {
        const double *x = ksv_row(self->points, i);
        double square = 0;
        for (const size_t *k = self->cut_inputs; k < self->cut_inputs + self->cut_count; k++) {
            double below = walk->low[*k] - x[*k], above = x[*k] - walk->high[*k],
                   gap = (below + fabs(below) + (above + fabs(above))) / 2;
            square += gap * gap;
        }
        self->squares[self->count] = square;
        self->members[self->count] = (int32_t)i;
        self->count += square < walk->bound;
        if (self->count == 2 * self->wanted)
            keep_nearest(self);
    }
}

static void find_members(ksv_scope *scope, void *context, size_t first, size_t end) {
    const solver *self = context;
    ksv_patches *patches = self->patches;
    size_t size = patches->size, inputs = patches->points.inputs;
    double *box = ksv_alloc(scope, 3 * inputs, sizeof *box);
    neighbours near = {
        .walk = {box, box + inputs, .offsets = box + 2 * inputs, .visit = add_neighbours},
        .points = &patches->points,
        .wanted = size,
        .cut_inputs = ksv_alloc(scope, inputs, sizeof(size_t)),
        .squares = ksv_alloc(scope, 2 * size, sizeof(double)),
        .room = ksv_alloc(scope, 2 * size, sizeof(double)),
        .members = ksv_alloc(scope, 2 * size, sizeof(int32_t))};
    for (size_t cell = self->first_in_round + first; cell < self->first_in_round + end; cell++) {
        ksv_cell_box(&patches->cells, cell, box, box + inputs);
        near.count = near.seen = near.cut_count = 0;
        for (size_t k = 0; k < inputs; k++)
            if (box[k] > -DBL_MAX || box[inputs + k] < DBL_MAX)
                near.cut_inputs[near.cut_count++] = k;
        near.walk.bound = INFINITY;
        ksv_cells_walk(&patches->cells, &near.walk);
        if (near.count > size)
            keep_nearest(&near);
        patches->reaches[cell] = fmin(self->layout.reach * near.walk.bound, DBL_MAX);
        int32_t *members = patches->members + cell * ksv_padded(size);
        for (size_t holds = 0; holds < 2; holds++)
            for (size_t j = 0; j < size; j++)
                if (is_held(self, near.members[j]) == holds)
                    *members++ = near.members[j];
    }
}

/* From the first members alone, whose factor begins the patch's. Leaves each output's signal, and
 * returns the squared norm. */
static double solve_first(const solver *self, size_t cell, size_t count, ksv_model *model,
                          ksv_posterior *posterior, double *signals) {
    const int32_t *members = self->patches->members + cell * ksv_padded(self->patches->size);
    size_t outputs = model->outputs, step = ksv_padded(count);
    double *alpha = memset(model->shared, 0, outputs * step * sizeof *alpha), norm = 0;
    model->count = posterior->factor.size = count;
    for (size_t k = 0; k < outputs; k++)
        for (size_t j = 0; j < count; j++)
            alpha[k * step + j] = ksv_targets(&self->merged, self->order[members[j]])[k];
    if (self->merged.trend && count > 0) {
        ksv_samples rows = ksv_samples_of(model->scope, count, 0, outputs);
        rows.trend = ksv_alloc(model->scope, count, outputs * sizeof(double));
        rows.weights = posterior->centres.weights;
        for (size_t j = 0, bytes = outputs * sizeof(double); j < count; j++) {
            size_t at = self->order[members[j]] * outputs;
            memcpy(rows.y + j * outputs, self->merged.y + at, bytes);
            memcpy(rows.trend + j * outputs, self->merged.trend + at, bytes);
        }
        ksv_working_targets(model->scope, &rows, &posterior->factor, posterior->ridge,
                            self->fit->curvature, alpha);
    }
    ksv_cholesky_forward_columns(&posterior->factor, alpha, outputs, step);
    for (size_t k = 0; k < outputs; k++) {
        double squares = ksv_dot(alpha + k * step, alpha + k * step, count);
        signals[k] = sqrt(squares / (double)ksv_max(1, count));
        norm += squares;
    }
    ksv_cholesky_backward_columns(&posterior->factor, alpha, outputs, step);
    for (size_t i = 0; i < outputs * step; i++)
        norm -= posterior->ridge * alpha[i] * alpha[i] /
                ksv_weight_of(&posterior->centres, ksv_min(i % step, count - 1));
    return norm;
}

static void solve_patches(ksv_scope *parent, void *context, size_t first, size_t end) {
    const solver *self = context;
    const ksv_patches *patches = self->patches;
    size_t size = patches->size, outputs = patches->points.outputs;
    for (size_t cell = self->first_in_round + first; cell < self->first_in_round + end; cell++) {
        ksv_scope *scope = ksv_scope_child(parent);
        ksv_model model = ksv_patch_model(scope, patches, self->fit->kernel, cell);
        ksv_posterior posterior = ksv_posterior_of(scope, &model, patches->ridge);
        ksv_samples held = ksv_covered_rows(scope, &self->cover, &self->held, cell);
        double *signals = patches->signals + cell * outputs;
        if (held.count > 0) {
            size_t known = 0, at = ksv_cover_start(&self->cover, cell) * outputs;
            while (known < size &&
                   !is_held(self, patches->members[cell * ksv_padded(size) + known]))
                known++;
            solve_first(self, cell, known, &model, &posterior, signals);
            ksv_model_accumulate(&model, 0, known, &held, self->sums + at);
            ksv_patch_deviations(scope, &posterior, signals, &held, self->deviations + at);
        }
        if (!self->fit->only_predicts)
            self->norms[cell] = solve_first(self, cell, size, &model, &posterior, signals);
        ksv_scope_free(scope);
    }
}

/* What one step has found for some cells. */
typedef struct {
    void *values;
    size_t count; /* in doubles */
} finding;

enum { FINDINGS = 5 };

static void list_members(const solver *self, size_t first, size_t end, finding *out) {
    size_t slots = ksv_padded(self->patches->size);
    out[0] = (finding){self->patches->reaches + first, end - first};
    out[1] = (finding){self->patches->members + first * slots, (end - first) * slots / 2};
}

static void list_solutions(const solver *self, size_t first, size_t end, finding *out) {
    size_t outputs = self->patches->points.outputs,
           each = outputs * ksv_padded(self->patches->size),
           at = ksv_cover_start(&self->cover, first) * outputs,
           shares = ksv_cover_start(&self->cover, end) * outputs - at;
    out[0] = (finding){self->patches->coefficients + first * each, (end - first) * each};
    out[1] = (finding){self->patches->signals + first * outputs, (end - first) * outputs};
    out[2] = (finding){self->norms + first, end - first};
    out[3] = (finding){self->sums + at, shares};
    out[4] = (finding){self->deviations + at, shares};
}

static void serialise_solutions(void *context, ksv_archive *archive) {
    solver *self = context;
    finding all[FINDINGS];
    KSV_SERIALISE(archive, self->done);
    list_solutions(self, 0, self->done, all);
    for (size_t i = 0; i < FINDINGS; i++)
        ksv_serialise_bytes(archive, ksv_format(archive->scope, "finding %zu", i), all[i].values,
                            all[i].count * sizeof(double));
}

typedef struct {
    ksv_task *task;
    void (*list)(const solver *self, size_t first, size_t end, finding *out);
    double flops;              /* for a cell */
    double done_before, share; /* of the fit */
} step;

/* In each round, every rank takes a run of cells, and then they all get what was found. */
static void share_cells(solver *self, step own) {
    const ksv_patch_fit *fit = self->fit;
    size_t cells = self->patches->cells.count, ranks = fit->team->size,
           each = (size_t)fmax(KSV_MOST_THREADS, ROUND_FLOPS / own.flops);
    while (self->done < cells) {
        double done = own.done_before + own.share * (double)self->done / (double)cells;
        ksv_report_progress(&fit->observer, self->scope, fit->done_before + fit->share * done);
        size_t count = ksv_min(each * ranks, cells - self->done), rank = fit->team->rank;
        self->first_in_round = self->done + count * rank / ranks;
        ksv_parallel_for(self->scope,
                         (ksv_loop){.task = own.task,
                                    .context = self,
                                    .items = count * (rank + 1) / ranks - count * rank / ranks,
                                    .flops = own.flops});
        finding all[FINDINGS] = {0};
        own.list(self, self->done, self->done + count, all);
        for (size_t i = 0; i < FINDINGS; i++)
            ksv_team_gather(fit->team, all[i].values, all[i].count);
        self->done += count;
    }
    self->done = 0;
}

static double patch_flops(double size, size_t inputs) {
    return size * size * (size / 3 + ksv_kernel_flops(inputs) / 2);
}

static void sum_up(ksv_scope *owner, const solver *self) {
    ksv_patch_fit *fit = self->fit;
    ksv_patches *patches = self->patches;
    size_t cells = patches->cells.count, outputs = patches->points.outputs;
    patches->noise = ksv_alloc(owner, outputs, sizeof(double));
    for (size_t i = 0; i < cells * outputs; i++)
        patches->noise[i % outputs] += patches->signals[i] * patches->signals[i] / (double)cells;
    for (size_t k = 0; k < outputs; k++)
        patches->noise[k] = sqrt(patches->noise[k] * fmax(patches->ridge, KSV_POWER_FLOOR));
    fit->squared_norm = 0;
    for (size_t cell = 0; cell < cells; cell++)
        fit->squared_norm +=
            self->norms[cell] * (double)patches->points.count / (double)(cells * patches->size);
    fit->sums = ksv_alloc(owner, self->held.count, outputs * sizeof(double));
    fit->deviations = ksv_alloc(owner, self->held.count, outputs * sizeof(double));
    ksv_blend(self->scope, &self->cover, self->sums, outputs, fit->sums);
    ksv_blend(self->scope, &self->cover, self->deviations, outputs, fit->deviations);
}

void ksv_fit_patches(ksv_scope *owner, ksv_patch_fit *fit, ksv_patches *out) {
    const double to_find = 0.2; /* of the work */
    const ksv_split *split = &fit->split;
    size_t inputs = fit->rows->inputs, outputs = ksv_outputs(fit->rows);
    ksv_patches patches = {.ridge = fit->ridge}; /* a checkpoint must see none half made */
    ksv_scope *scope = ksv_scope_child(owner);
    solver self = {scope, fit, &patches, .layout = layout_of(inputs, fit->size)};
    make_cells(owner, &self);
    size_t cells = patches.cells.count, slots = cells * ksv_padded(patches.size);
    double flops = patch_flops((double)patches.size, inputs);
    patches.reaches = ksv_alloc(owner, cells, sizeof(double));
    patches.members = ksv_alloc_huge(owner, slots, sizeof(int32_t));
    share_cells(&self, (step){find_members, list_members, to_find * flops, 0, to_find});
    ksv_cells_set_reaches(&patches.cells, patches.reaches);

    if (split->rows)
        self.held = ksv_pick_rows(scope, fit->rows, split->rows + split->training,
                                  split->validation + split->test);
    self.cover = ksv_cover_of(scope, &patches, &self.held);
    self.sums = ksv_alloc(scope, self.cover.count, outputs * sizeof(double));
    self.deviations = ksv_alloc(scope, self.cover.count, outputs * sizeof(double));
    self.norms = ksv_alloc(scope, cells, sizeof(double));
    patches.coefficients = ksv_alloc_huge(owner, slots, outputs * sizeof(double));
    patches.signals = ksv_alloc(owner, cells, outputs * sizeof(double));
    ksv_checkpoint_loop(fit->observer.checkpoint, scope, "patches", serialise_solutions, &self);
    share_cells(&self, (step){solve_patches, list_solutions, flops, to_find, 1 - to_find});
    sum_up(owner, &self);
    ksv_scope_free(scope);
    *out = patches;
}

ksv_cost ksv_patches_cost(const ksv_shape *shape, size_t size) {
    const double factoring = 0.6;              /* m³/3, at the slower rate of LAPACK */
    const double a_row = 5e-8, row_copies = 3; /* seconds, that every rank spends on it */
    const double sorting = 12000; /* flops for a row: its repeats, its cell and its place */
    layout own = layout_of(shape->inputs, size);
    double n = (double)shape->train, m = fmin(n, (double)own.size),
           overlap = n > m ? own.overlap : 1, outputs = (double)ksv_max(1, shape->outputs);
    return (ksv_cost){.evaluations = overlap * n * m * 1.5, /* and a prediction of every row */
                      .flops = n * (overlap * factoring * m * m + sorting),
                      .serial_seconds = a_row * n,
                      .collectives = log2(n + 1) + 2 * FINDINGS,
                      .bytes = KSV_VALUE_BYTES *
                               (m * m + n * (row_copies * ((double)shape->inputs + outputs + 1) +
                                             2 * overlap * (outputs + 0.5))),
                      .terms = overlap * m};
}
