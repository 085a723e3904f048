#include "solvers/softmax.h"

#include "numeric/blas.h"
#include "numeric/elementary.h"
#include "numeric/minimise.h"

enum { LATE_EVALUATIONS = 10 }; /* since it may start from no model at all */

ksv_exponentials ksv_share_out(const double *logits, size_t count, double *shares) {
    ksv_exponentials sum = {.shift = -INFINITY};
    for (size_t k = 0; k < count; k++)
        sum.shift = fmax(sum.shift, logits[k]);
    for (size_t k = 0; k < count; k++)
        sum.total += shares[k] = ksv_exp(logits[k] - sum.shift);
    for (size_t k = 0; k < count; k++)
        shares[k] /= sum.total;
    return sum;
}

/* In place. A single logit stands against one of 0. */
static ksv_exponentials to_probabilities(double *logits, size_t outputs) {
    if (outputs > 1)
        return ksv_share_out(logits, outputs, logits);
    double both[] = {0, *logits};
    ksv_exponentials sum = ksv_share_out(both, 2, both);
    *logits = both[1];
    return sum;
}

void ksv_softmax(double *logits, size_t outputs) {
    to_probabilities(logits, outputs);
    for (size_t k = 0; k < outputs; k++)
        logits[k] = 2 * logits[k] - 1;
}

static double log_probability(double value) {
    const double least = 1e-15;
    return ksv_log((1 + value) / 2 < least ? least : (1 + value) / 2);
}

void ksv_logits_of(double *values, size_t outputs) {
    for (size_t k = 0; k < outputs; k++)
        values[k] = log_probability(values[k]) - (outputs == 1 ? log_probability(-values[k]) : 0);
}

double ksv_log_loss(const ksv_samples *rows, const double *values) {
    size_t outputs = ksv_outputs(rows);
    double total = 0;
    for (size_t i = 0; i < rows->count * outputs; i++) {
        double own = (1 + rows->y[i]) * log_probability(values[i]),
               other = outputs == 1 ? (1 - rows->y[i]) * log_probability(-values[i]) : 0;
        total -= ksv_weight_of(rows, i / outputs) * (own + other) / 2;
    }
    return total;
}

double ksv_softmax_loss(ksv_scope *scope, const ksv_samples *rows, const double *features,
                        size_t step, size_t columns, const double *a, double *gradient,
                        double *curvatures) {
    size_t outputs = ksv_outputs(rows), count = rows->count;
    double loss = 0, *slopes = ksv_alloc(scope, count + 1, outputs * sizeof *slopes),
           *p = slopes + count * outputs;
    ksv_operand phi = {.values = features, .step = step};
    ksv_times_columns(scope, slopes, count, outputs, columns, phi, a);
    for (size_t i = 0; i < count; i++) {
        const double *y = ksv_targets(rows, i), weight = ksv_weight_of(rows, i);
        double own = 0, variances = 0;
        for (size_t k = 0; k < outputs; k++) {
            p[k] = slopes[k * count + i] + ksv_trend_of(rows, i, k);
            own -= (1 + y[k]) / 2 * p[k];
        }
        ksv_exponentials sum = to_probabilities(p, outputs);
        loss += weight * (own + (sum.shift + ksv_log(sum.total)));
        for (size_t k = 0; k < outputs; k++) {
            slopes[k * count + i] = weight * (p[k] - (1 + y[k]) / 2);
            variances += p[k] * (1 - p[k]);
        }
        if (curvatures)
            curvatures[i] = weight * variances / (double)ksv_max(1, outputs - 1);
    }
    phi.is_transposed = true;
    ksv_times_columns(scope, gradient, columns, outputs, count, phi, slopes);
    ksv_release(slopes);
    return loss;
}

/* It moves θ, with c = start + R⁻ᵀθ/√curvature, in which the Hessian is about the identity. */
typedef struct {
    const ksv_penalised *task;
    const double *start;
    double *c;
} descent;

static void move(const descent *self, const double *theta) {
    const ksv_penalised *task = self->task;
    size_t columns = task->factor->size;
    memcpy(self->c, theta, columns * task->outputs * sizeof *theta);
    for (size_t k = 0; k < task->outputs; k++)
        ksv_cholesky_backward(task->factor, self->c + k * columns);
    for (size_t i = 0; i < columns * task->outputs; i++)
        self->c[i] = self->start[i] + self->c[i] / sqrt(task->curvature);
}

static double evaluate(ksv_scope *scope, void *context, const double *theta, double *gradient) {
    const descent *self = context;
    const ksv_penalised *task = self->task;
    size_t columns = task->factor->size;
    move(self, theta);
    double value = task->loss(scope, task->context, self->c, gradient);
    for (size_t i = 0; i < columns * task->outputs; i++) {
        double pull = task->precisions[i % columns] * self->c[i];
        value += pull * self->c[i] / 2;
        gradient[i] = (gradient[i] + pull) / sqrt(task->curvature);
    }
    for (size_t k = 0; k < task->outputs; k++)
        ksv_cholesky_forward(task->factor, gradient + k * columns);
    return value;
}

double ksv_minimise_penalised(ksv_scope *parent, const ksv_penalised *task, double *c) {
    const double tolerance = 0.01;
    ksv_scope *scope = ksv_scope_child(parent);
    size_t size = task->factor->size * task->outputs;
    descent self = {task, ksv_duplicate(scope, c, size, sizeof *c), c};
    double *theta = ksv_alloc(scope, size, sizeof *theta),
           value = ksv_minimise(scope,
                                &(ksv_minimisation){.evaluate = evaluate,
                                                    .context = &self,
                                                    .count = size,
                                                    .most_evaluations = task->most_evaluations,
                                                    .tolerance = tolerance,
                                                    .deadline = task->deadline,
                                                    .late_evaluations = LATE_EVALUATIONS},
                                theta);
    move(&self, theta);
    ksv_scope_free(scope);
    return value;
}

/* Some α with its Kα, each output by output. */
typedef struct {
    double *alpha, *sums;
} expansion;

typedef struct {
    const ksv_samples *rows;
    size_t outputs, step, size;
    double precision;
    expansion at, way;
    double *p;      /* row by row */
    double *slopes; /* g = weight·(p − y) + precision·α. The gradient by α is Kg */
} walker;

/* Returns the derivative along the way, after going so far. */
static double advance(const walker *self, double length) {
    const ksv_samples *rows = self->rows;
    for (size_t i = 0; i < self->size; i++) {
        self->at.alpha[i] += length * self->way.alpha[i];
        self->at.sums[i] += length * self->way.sums[i];
    }
    for (size_t i = 0; i < rows->count; i++) {
        double *p = self->p + i * self->outputs;
        for (size_t k = 0; k < self->outputs; k++)
            p[k] = self->at.sums[k * self->step + i] + ksv_trend_of(rows, i, k);
        to_probabilities(p, self->outputs);
        for (size_t k = 0, at = i; k < self->outputs; k++, at += self->step)
            self->slopes[at] = ksv_weight_of(rows, i) * (p[k] - (1 + ksv_targets(rows, i)[k]) / 2) +
                               self->precision * self->at.alpha[at];
    }
    return ksv_dot(self->slopes, self->way.sums, self->size);
}

static double second_derivative(const walker *self) {
    double total = self->precision * ksv_dot(self->way.alpha, self->way.sums, self->size);
    for (size_t i = 0; i < self->rows->count; i++) {
        double mean = 0, square = 0;
        for (size_t k = 0; k < self->outputs; k++) {
            double change = self->way.sums[k * self->step + i], p = self->p[i * self->outputs + k];
            mean += p * change;
            square += p * change * change;
        }
        total += ksv_weight_of(self->rows, i) * (square - mean * mean);
    }
    return total;
}

/* Newton's method, which bisects where it would leave the bracket. */
static void search_line(const walker *self, double first_slope) {
    const double flat = 0.2;
    const size_t most_moves = 30;
    double low = 0, high = INFINITY, place = 0, slope = first_slope;
    for (size_t move = 0; move < most_moves && fabs(slope) > flat * -first_slope; move++) {
        double next = place - slope / second_derivative(self);
        if (!(next > low && next < high))
            next = isinf(high) ? low + 1 : (low + high) / 2;
        slope = advance(self, next - place);
        *(slope < 0 ? &low : &high) = place = next;
    }
}

/* Conjugate gradients of Polak and Ribière, with least squares as the preconditioner: the step
 * solves (K + ridge/weight)d = −g/(curvature·weight), which also gives Kd without K. */
void ksv_working_targets(ksv_scope *scope, const ksv_samples *rows, const ksv_triangle *factor,
                         double ridge, double curvature, double *out) {
    const double tolerance = 1e-3; /* about twice what a step would gain */
    const size_t most_steps = 100, outputs = ksv_outputs(rows), step = ksv_padded(rows->count),
                 size = outputs * step;
    double *room = ksv_alloc(scope, 9, size * sizeof *room), *earlier = room + 8 * size, before = 1;
    const expansion down = {room + 6 * size, room + 7 * size};
    const walker self = {rows,
                         outputs,
                         step,
                         size,
                         .precision = curvature * ridge,
                         .at = {room, room + size},
                         .way = {room + 2 * size, room + 3 * size},
                         .p = room + 4 * size,
                         .slopes = room + 5 * size};
    advance(&self, 0);
    for (size_t turn = 0; turn < most_steps; turn++) {
        for (size_t k = 0; k < outputs; k++)
            for (size_t i = 0, at = k * step; i < rows->count; i++, at++)
                down.alpha[at] = down.sums[at] =
                    -self.slopes[at] / (curvature * ksv_weight_of(rows, i));
        ksv_cholesky_forward_columns(factor, down.alpha, outputs, step);
        ksv_cholesky_backward_columns(factor, down.alpha, outputs, step);
        for (size_t k = 0; k < outputs; k++)
            for (size_t i = 0, at = k * step; i < rows->count; i++, at++)
                down.sums[at] -= ridge / ksv_weight_of(rows, i) * down.alpha[at];
        double gain = -ksv_dot(self.slopes, down.sums, size),
               kept = fmax(0, (gain + ksv_dot(earlier, down.sums, size)) / before),
               along = ksv_dot(self.slopes, self.way.sums, size);
        if (!(gain > tolerance))
            break;
        kept = kept * along < gain / 2 ? kept : 0; /* so that the way leads down */
        for (size_t i = 0; i < size; i++) {
            self.way.alpha[i] = down.alpha[i] + kept * self.way.alpha[i];
            self.way.sums[i] = down.sums[i] + kept * self.way.sums[i];
        }
        memcpy(earlier, self.slopes, size * sizeof *earlier);
        before = gain;
        search_line(&self, kept * along - gain);
    }
    for (size_t k = 0; k < outputs; k++)
        for (size_t i = 0, at = k * step; i < rows->count; i++, at++)
            out[at] = self.at.sums[at] + ridge / ksv_weight_of(rows, i) * self.at.alpha[at];
    ksv_release(room);
}
