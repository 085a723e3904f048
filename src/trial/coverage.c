/* `max_power` is the largest P(x) over the training and test rows, with no ridge. A derivative row
 * counts with a norm of 1. Where K is nearly singular, values below about 10⁻⁴ may be off by a
 * factor of 2, and those below 10⁻⁶ are rounding error. `fill_distance` is measured among the
 * inputs as the kernel gets them.
 *
 * For N rows and m centres, `max_power` takes Nm² operations and Nm values of memory, and
 * `fill_distance` Nm distances. A learner that removes centres costs that at each record. Both are
 * NaN for patches and for a sum of two kernels, and `max_power` is NaN for a kernel with several
 * `widths`. */

/* Each rank keeps a squared gap for each row of its shard, which every new centre lowers. A row's
 * gap depends on that row and the centres alone. If a centre leaves, the work starts again. */
#include "trial/coverage.h"

#include "solvers/rows.h"

typedef struct {
    ksv_points points;
    double *gaps;
    double **basis; /* the Newton basis on each panel, as [column][row] */
} row_set;

typedef struct {
    ksv_scope *scope;
    row_set sets[2];
    ksv_rows seen;   /* the centres so far */
    ksv_rows pivots; /* those that rounding does not take for a sum of earlier ones */
    ksv_points pivot_points;
    double **factor; /* of their kernel matrix: each row negated, and padded with zeros */
    double *diagonal;
} cover;

static cover cover_new(const ksv_run_state *at, bool of_power) {
    ksv_scope *scope = ksv_scope_child(at->scope);
    const ksv_samples *both[] = {&at->data->train, &at->data->test};
    cover self = {.scope = scope,
                  .seen = ksv_rows_new(scope, both[0]->inputs),
                  .pivots = ksv_rows_new(scope, both[0]->inputs),
                  .pivot_points = ksv_points_new(scope, both[0], 0, 0)};
    for (size_t s = 0; s < 2; s++) {
        ksv_shard shard = ksv_team_shard(at->learner->team, both[s]->count);
        self.sets[s] = (row_set){
            .points = ksv_points_new(scope, both[s], shard.first, shard.count),
            .gaps = ksv_alloc(scope, ksv_padded(shard.count), sizeof(double)),
            .basis = ksv_alloc(scope, ksv_ceil_div(shard.count, KSV_PANEL), sizeof(double *))};
        for (size_t i = 0; i < shard.count; i++)
            self.sets[s].gaps[i] =
                of_power ? ksv_kernel_diagonal(&at->learner->model.kernel, both[s], shard.first + i)
                         : INFINITY;
    }
    return self;
}

static void add_pivot(cover *self, const ksv_kernel *kernel, size_t centre) {
    const ksv_samples *centres = &self->seen.samples;
    size_t count = self->pivots.samples.count, padded = ksv_padded(count + 1);
    double *row = ksv_alloc(self->scope, 2 * padded, sizeof *row), *column = row + padded;
    ksv_kernel_column(kernel, centres, centre, &self->pivot_points, 0, count, column);
    for (size_t j = 0; j < count; j++)
        row[j] = (kernel->loops->dot(self->factor[j], row, ksv_padded(j)) - column[j]) /
                 self->diagonal[j];
    double own = ksv_kernel_diagonal(kernel, centres, centre),
           gap = own - kernel->loops->dot(row, row, padded);
    if (!(gap > KSV_POWER_FLOOR * own)) {
        ksv_release(row);
        return;
    }
    self->factor = ksv_grow(self->scope, self->factor, count + 1, sizeof(double *));
    self->diagonal = ksv_grow(self->scope, self->diagonal, count + 1, sizeof(double));
    self->factor[count] = row;
    self->diagonal[count] = sqrt(gap);
    ksv_rows_add(&self->pivots, centres, centre, centre);
    ksv_points_set(&self->pivot_points, count, centres, centre);
}

/* By the pivots from `first` on, a panel at a time, so that its basis stays in the cache. */
static void lower_power(cover *self, row_set *set, const ksv_kernel *kernel, size_t first) {
    const ksv_samples *pivots = &self->pivots.samples;
    for (size_t row = 0; row < set->points.count; row += KSV_PANEL) {
        double **own = &set->basis[row / KSV_PANEL],
               *basis = *own =
                   ksv_grow(self->scope, *own, pivots->count * KSV_PANEL, sizeof(double));
        for (size_t j = first; j < pivots->count; j++) {
            double *column = basis + j * KSV_PANEL;
            ksv_kernel_column(kernel, pivots, j, &set->points, row,
                              ksv_min(KSV_PANEL, set->points.count - row), column);
            kernel->loops->multiply(&(ksv_product){.out = column,
                                                   .columns = 1,
                                                   .terms = basis,
                                                   .term_step = KSV_PANEL,
                                                   .depth = j,
                                                   .factors = self->factor[j],
                                                   .factor_step = 1});
            for (size_t i = 0; i < KSV_PANEL; i++) {
                column[i] /= self->diagonal[j];
                set->gaps[row + i] -= column[i] * column[i];
            }
        }
    }
}

static void lower_distances(const cover *self, row_set *set, const ksv_loops *loops, size_t first) {
    const ksv_samples *centres = &self->seen.samples;
    _Alignas(64) double squares[KSV_PANEL];
    for (size_t row = 0; row < set->points.count; row += KSV_PANEL)
        for (size_t j = first; j < centres->count; j++) {
            loops->distances(squares, ksv_points_at(&set->points, row, 0), KSV_PANEL,
                             centres->inputs, ksv_row(centres, j));
            for (size_t i = 0; i < KSV_PANEL; i++)
                set->gaps[row + i] =
                    squares[i] < set->gaps[row + i] ? squares[i] : set->gaps[row + i];
        }
}

static bool begins_with(const ksv_samples *all, const ksv_samples *some) {
    bool is_same = some->count <= all->count;
    for (size_t j = 0; j < some->count && is_same; j++)
        is_same = ksv_compare_inputs(all, j, some, j) == 0;
    return is_same;
}

static double largest_gap(cover *self, const ksv_run_state *at, const ksv_model *model,
                          bool of_power) {
    ksv_scope *scope = ksv_scope_child(at->scope);
    ksv_samples centres = ksv_points_rows(scope, &model->centres);
    if (!self->scope || !begins_with(&centres, &self->seen.samples)) {
        ksv_scope_free(self->scope);
        *self = cover_new(at, of_power);
    }
    size_t seen = self->seen.samples.count, pivots = self->pivots.samples.count;
    for (size_t j = seen; j < centres.count; j++) {
        ksv_rows_add(&self->seen, &centres, j, j);
        if (of_power)
            add_pivot(self, &model->kernel, j);
    }
    ksv_scope_free(scope);
    double largest = 0;
    for (row_set *set = self->sets; set < self->sets + 2; set++) {
        if (of_power)
            lower_power(self, set, &model->kernel, pivots);
        else
            lower_distances(self, set, model->kernel.loops, seen);
        for (size_t i = 0; i < set->points.count; i++)
            largest = set->gaps[i] > largest ? set->gaps[i] : largest;
    }
    return largest;
}

/* Patches, sums of models and kernels of several widths have no one kernel matrix. */
static double measure(const ksv_run_state *at, bool of_power) {
    size_t count = ksv_learner_count(at->learner);
    cover *covers = *at->cache = ksv_grow(at->scope, *at->cache, count, sizeof *covers);
    double largest = 0;
    for (size_t k = 0; k < count; k++) {
        const ksv_model *model = &ksv_output_learner(at->learner, k)->model;
        if (model->patches || at->pipeline->predictor.state || (of_power && model->widths))
            return NAN;
        largest = fmax(largest, largest_gap(&covers[k], at, model, of_power));
    }
    ksv_team_max(at->learner->team, &largest, 1);
    return sqrt(largest);
}

double ksv_max_power(const ksv_run_state *at) {
    return measure(at, true);
}

double ksv_fill_distance(const ksv_run_state *at) {
    return measure(at, false);
}

void ksv_add_fill_cost(ksv_cost *cost, const ksv_learner_type *learner, const ksv_shape *shape) {
    (void)learner;
    double rows = (double)(shape->train + shape->test);
    cost->evaluations += rows * cost->terms;
    cost->sharded_bytes += KSV_VALUE_BYTES * rows * (double)(shape->inputs + 1);
}

void ksv_add_power_cost(ksv_cost *cost, const ksv_learner_type *learner, const ksv_shape *shape) {
    const double spare_room = 1.5;
    double values = (double)(shape->train + shape->test) * cost->terms;
    ksv_add_fill_cost(cost, learner, shape);
    cost->flops += values * cost->terms;
    cost->bytes += KSV_VALUE_BYTES * cost->terms * cost->terms;
    cost->sharded_bytes += spare_room * KSV_VALUE_BYTES * values;
}
