#include "solvers/posterior.h"

#include "numeric/blas.h"
#include "solvers/gram.h"

/* Powers below this are too inexact to choose by. */
#define ROUNDING 1e-3 /* far more than it can add to a worth */
#define LEAST_POWER 1e-10

ksv_posterior ksv_posterior_of(ksv_scope *scope, const ksv_model *model, double ridge) {
    ksv_posterior self = {.model = model,
                          .diagonal = 1,
                          .centres = ksv_model_centres(scope, model),
                          .ridge = ridge,
                          .factor = {.scope = scope}};
    for (size_t j = 0; j < model->count; j++)
        self.diagonal = fmax(self.diagonal, ksv_kernel_diagonal(&model->kernel, &self.centres, j));
    while (!ksv_gram_extend(&self.factor, model, &self.centres, model->count, self.ridge)) {
        self.ridge = fmax(4 * self.ridge, KSV_POWER_FLOOR * self.diagonal);
        if (!(self.ridge <= self.diagonal + 4 * ridge && self.ridge < INFINITY))
            ksv_fail(scope, KSV_BAD_INPUT, "the model's centres are not finite");
    }
    return self;
}

double ksv_posterior_signal(const ksv_posterior *self, size_t output) {
    size_t count = self->model->count;
    const double *alpha = ksv_model_weights(self->model, output);
    double squares = 0;
    for (size_t j = 0; j < count; j++) {
        double coefficient = ksv_dot(ksv_triangle_at(&self->factor, j, j), alpha + j, count - j);
        squares += coefficient * coefficient;
    }
    return count ? sqrt(squares / (double)count) : 0;
}

typedef struct {
    const ksv_posterior *posterior;
    const ksv_samples *rows;
    double *powers;
} question;

static void lower_powers(ksv_scope *scope, void *context, size_t first_tile, size_t end_tile) {
    const question *asked = context;
    const ksv_posterior *self = asked->posterior;
    size_t centres = self->model->count;
    size_t step = ksv_padded(ksv_min(KSV_TILE, asked->rows->count));
    double *tile = ksv_alloc(scope, centres * step, sizeof *tile);
    for (size_t first = first_tile * KSV_TILE; first < end_tile * KSV_TILE; first += KSV_TILE) {
        size_t count = ksv_min(KSV_TILE, asked->rows->count - first);
        ksv_points points = ksv_points_new(scope, asked->rows, first, count);
        for (size_t j = 0; j < centres; j++)
            ksv_kernel_column(&self->model->kernel, &self->centres, j, &points, 0, count,
                              tile + j * step);
        ksv_cholesky_forward_rows(&self->factor, tile, count, step);
        for (size_t j = 0; j < centres; j++)
            for (size_t i = 0; i < count; i++)
                asked->powers[first + i] -= tile[j * step + i] * tile[j * step + i];
        ksv_release(points.panels);
    }
}

void ksv_posterior_powers(ksv_scope *scope, const ksv_posterior *self, const ksv_samples *rows,
                          double *powers) {
    size_t centres = self->model->count;
    for (size_t i = 0; i < rows->count; i++)
        powers[i] = ksv_kernel_diagonal(&self->model->kernel, rows, i);
    ksv_parallel_for(
        scope, (ksv_loop){.task = lower_powers,
                          .context = &(question){.posterior = self, .rows = rows, .powers = powers},
                          .items = centres ? ksv_ceil_div(rows->count, KSV_TILE) : 0,
                          .flops = (double)(KSV_TILE * centres * centres),
                          .bytes = (double)(KSV_TILE * centres * sizeof(double))});
    for (size_t i = 0; i < rows->count; i++)
        powers[i] = fmax(powers[i], 0);
}

double ksv_posterior_power(ksv_scope *scope, const ksv_posterior *self, const ksv_samples *row) {
    ksv_model own = ksv_model_borrow(scope, self->model, 1);
    double *column = ksv_model_column(&own, row, 0);
    ksv_cholesky_forward(&self->factor, column);
    return fmax(ksv_kernel_diagonal(&own.kernel, row, 0) - ksv_dot(column, column, own.count), 0);
}

typedef struct {
    const ksv_posterior *posterior;
    const ksv_samples *rows;
    ksv_points points;
    double *powers, *nearest; /* the squared distance to a centre or a pick; −1 once it is picked */
    double *columns, *room;   /* the Newton basis of the picks, after the centres' */
    size_t conditioned;       /* picks that have a column */
} picker;

static void come_near(const picker *self, const ksv_samples *from, size_t row) {
    self->posterior->model->kernel.loops->distances(self->room, self->points.panels,
                                                    ksv_padded(self->rows->count), from->inputs,
                                                    ksv_row(from, row));
    for (size_t i = 0; i < self->rows->count; i++)
        self->nearest[i] = fmin(self->nearest[i], self->room[i]);
}

/* The covariance with the pick is κ(x, pick) − kᵀ(K + ridge·I)⁻¹k(pick), less the earlier picks'
 * share. */
static void condition_on(ksv_scope *parent, picker *self, size_t pick) {
    ksv_scope *scope = ksv_scope_child(parent);
    size_t count = self->rows->count, padded = ksv_padded(count);
    ksv_model shadow = ksv_model_borrow(scope, self->posterior->model, count);
    shadow.outputs = 1;
    shadow.shared = NULL;
    shadow.weights = ksv_model_column(&shadow, self->rows, pick);
    ksv_cholesky_solve(&self->posterior->factor, shadow.weights);
    double *column = self->columns + self->conditioned * padded,
           pivot = sqrt(self->powers[pick] + self->posterior->ridge);
    ksv_model_accumulate(&shadow, 0, shadow.count, self->rows,
                         memset(self->room, 0, padded * sizeof(double)));
    ksv_kernel_column(&shadow.kernel, self->rows, pick, &self->points, 0, count, column);
    shadow.kernel.loops->add_scaled(column, self->room, padded, -1);
    for (const double *earlier = self->columns; earlier < column; earlier += padded)
        shadow.kernel.loops->add_scaled(column, earlier, padded, -earlier[pick]);
    for (size_t i = 0; i < count; i++) {
        column[i] /= pivot;
        self->powers[i] -= column[i] * column[i];
    }
    self->conditioned++;
    ksv_scope_free(scope);
}

void ksv_posterior_pick(ksv_scope *scope, const ksv_posterior *posterior, const ksv_samples *rows,
                        ksv_acquisition *acquisition, size_t count, size_t *picks) {
    size_t padded = ksv_padded(rows->count);
    picker self = {.posterior = posterior,
                   .rows = rows,
                   .points = ksv_points_new(scope, rows, 0, rows->count),
                   .powers = ksv_alloc(scope, padded, sizeof(double)),
                   .nearest = ksv_alloc(scope, padded, sizeof(double)),
                   .columns = ksv_alloc(scope, count, padded * sizeof(double)),
                   .room = ksv_alloc(scope, padded, sizeof(double))};
    ksv_posterior_powers(scope, posterior, rows, self.powers);
    for (size_t i = 0; i < rows->count; i++)
        self.nearest[i] = INFINITY;
    for (size_t j = 0; j < posterior->centres.count; j++)
        come_near(&self, &posterior->centres, j);
    const double *first = ksv_duplicate(scope, self.powers, rows->count, sizeof *first);
    double *worths = ksv_alloc(scope, rows->count, sizeof *worths);
    for (size_t turn = 0; turn < count; turn++) {
        size_t best = SIZE_MAX, farthest = 0;
        double most = acquisition ? -INFINITY : LEAST_POWER;
        for (size_t i = 0; i < rows->count; i++) {
            if (!acquisition)
                worths[i] = self.powers[i];
            else if (turn == 0 || !(worths[i] + ROUNDING * (1 + fabs(worths[i])) < most))
                worths[i] = acquisition->worth(acquisition, i, self.powers[i], first[i]);
            if (self.nearest[i] > 0 && worths[i] > most) {
                most = worths[i];
                best = i;
            }
            farthest = self.nearest[i] > self.nearest[farthest] ? i : farthest;
        }
        picks[turn] = best == SIZE_MAX ? farthest : best;
        if (turn + 1 == count)
            break;
        if (acquisition)
            acquisition->pick(acquisition, picks[turn]);
        if (best != SIZE_MAX && self.powers[best] > LEAST_POWER)
            condition_on(scope, &self, best);
        come_near(&self, rows, picks[turn]);
        self.nearest[picks[turn]] = -1;
    }
}
