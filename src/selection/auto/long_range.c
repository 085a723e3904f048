#include "selection/auto/long_range.h"

#include "numeric/blas.h"
#include "numeric/minimise.h"
#include "selection/auto/block.h"
#include "solvers/posterior.h"

enum { BLOCK_ROWS = 192, BLOCKS = 12, EVALUATIONS = 15 }; /* the second from each sample */
/* Logarithms. The first two are factors on the short part alone, and the third is the long part's
 * variance over the short one's. */
enum { SIGMA, RIDGE, ODDS, NUMBERS };

typedef struct {
    const ksv_choice *start;
    bool has_given_ridge;
    double range;
    size_t count, rows;
    ksv_samples blocks[2 * BLOCKS]; /* prepared, with the residuals of the trend */
    ksv_choice trying;
    double *terms; /* for each block, log |K| and then each output's yᵀK⁻¹y */
} likelihood;

static void add_blocks(ksv_scope *scope, likelihood *self, const ksv_sample *sample) {
    ksv_samples rows = ksv_warping_apply(scope, self->start->warping, &sample->rows);
    size_t size = rows.count * rows.outputs, blocks = ksv_ceil_div(rows.count, BLOCK_ROWS);
    rows.y = ksv_alloc(scope, size, sizeof(double));
    for (size_t i = 0; i < size; i++)
        rows.y[i] =
            ksv_warp_target(&self->start->loss.target_warp, sample->rows.y[i]) - rows.trend[i];
    const size_t *order = ksv_order_in_blocks(scope, &rows, blocks);
    for (size_t i = 0, taken = ksv_min(blocks, BLOCKS); i < taken; i++) {
        size_t block = (2 * i + 1) * blocks / (2 * taken),
               first = ksv_block_start(block, blocks, rows.count),
               count = ksv_block_start(block + 1, blocks, rows.count) - first;
        self->blocks[self->count++] = ksv_pick_rows(scope, &rows, order + first, count);
        self->rows += count;
    }
    double squares = 0;
    for (size_t k = 0; k < rows.inputs; k++) {
        ksv_moments input = {0};
        for (size_t i = 0; i < rows.count; i++)
            ksv_moments_add(&input, ksv_row(&rows, i)[k], 1);
        squares += input.squares / input.weight;
    }
    self->range = fmax(self->range, sqrt(12 * squares)); /* the diagonal, if they fill a box */
}

static void weigh_blocks(ksv_scope *parent, void *context, size_t first, size_t end) {
    const likelihood *self = context;
    for (const ksv_samples *rows = self->blocks + first; rows < self->blocks + end; rows++) {
        ksv_scope *scope = ksv_scope_child(parent);
        ksv_model model = ksv_model_of_centres(scope, &self->trying.kernel, rows->inputs);
        for (size_t i = 0; i < rows->count; i++)
            ksv_model_add(&model, rows, i, i, 0);
        ksv_posterior posterior = ksv_posterior_of(scope, &model, self->trying.ridge);
        double *terms = self->terms + (size_t)(rows - self->blocks) * (1 + rows->outputs);
        terms[0] = ksv_cholesky_log_determinant(&posterior.factor);
        for (size_t k = 0; k < rows->outputs; k++) {
            double *y = ksv_one_output(scope, rows, k).y;
            ksv_cholesky_forward(&posterior.factor, y);
            terms[1 + k] = ksv_dot(y, y, rows->count);
        }
        ksv_scope_free(scope);
    }
}

static void suppose(likelihood *self, const double *numbers) {
    double odds = ksv_exp(numbers[ODDS]);
    self->trying = *self->start;
    self->trying.kernel.sigma *= ksv_exp(numbers[SIGMA]);
    self->trying.kernel.long_range = self->range;
    self->trying.kernel.long_share = odds / (1 + odds);
    self->trying.ridge *= self->has_given_ridge ? 1 : ksv_exp(numbers[RIDGE]) / (1 + odds);
}

/* Minus the log-likelihood at each output's likeliest variance, with a wide prior. */
static double value_at(ksv_scope *scope, likelihood *self, const double *numbers) {
    const double prior_variance = 9, a_block = BLOCK_ROWS * BLOCK_ROWS * BLOCK_ROWS;
    size_t outputs = self->blocks->outputs;
    suppose(self, numbers);
    ksv_parallel_for(scope, (ksv_loop){weigh_blocks, self, self->count, .flops = a_block});
    double value = 0;
    for (size_t k = 0; k <= outputs; k++) {
        double sum = 0;
        for (size_t i = 0; i < self->count; i++)
            sum += self->terms[i * (1 + outputs) + k];
        value += (k == 0 ? (double)outputs * sum : (double)self->rows * ksv_log(sum)) / 2;
    }
    for (size_t i = 0; i < NUMBERS; i++)
        value += isfinite(numbers[i]) ? numbers[i] * numbers[i] / prior_variance / 2 : 0;
    return value;
}

/* With so few numbers, forward differences serve. */
static double evaluate(ksv_scope *scope, void *context, const double *x, double *gradient) {
    const double step = 1e-3, farthest = 20;
    for (size_t i = 0; i < NUMBERS; i++)
        if (!(fabs(x[i]) < farthest))
            return INFINITY;
    double value = value_at(scope, context, x), moved[NUMBERS];
    for (size_t i = 0; i < NUMBERS; i++) {
        memcpy(moved, x, sizeof moved);
        moved[i] += step;
        gradient[i] = (value_at(scope, context, moved) - value) / step;
    }
    return value;
}

bool ksv_add_long_range(ksv_scope *parent, const ksv_tuning *tuning, const ksv_sample samples[2],
                        ksv_choice *choice) {
    const double clear = 30, tolerance = 1; /* in log-likelihood */
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_choice start = *choice;
    likelihood self = {.start = &start, .has_given_ridge = !isnan(tuning->ridge)};
    for (size_t i = 0; i < 2; i++)
        add_blocks(scope, &self, &samples[i]);
    self.terms = ksv_alloc(scope, self.count, (1 + self.blocks->outputs) * sizeof(double));
    double numbers[NUMBERS] = {0}, without = value_at(scope, &self, (double[]){0, 0, -INFINITY});
    if (start.kernel.kind == KSV_MATERN12 && !ksv_is_fixed(tuning, "kernel")) {
        start.kernel.kind = KSV_MATERN32; /* since the long part is as rough */
        start.kernel.sigma = ksv_median_distance(scope, self.blocks, tuning->seed) / 4;
        numbers[ODDS] = ksv_log(self.range / start.kernel.sigma);
    }
    double with = ksv_minimise(scope,
                               &(ksv_minimisation){.evaluate = evaluate,
                                                   .context = &self,
                                                   .count = NUMBERS,
                                                   .most_evaluations = EVALUATIONS,
                                                   .tolerance = tolerance,
                                                   .deadline = tuning->observer.deadline},
                               numbers);
    suppose(&self, numbers);
    *choice = with + clear < without ? self.trying : *choice;
    ksv_scope_free(scope);
    return with + clear < without;
}
