/* Limited-memory BFGS (Nocedal 1980), with a line search that backtracks to Wolfe's conditions.
 * Libraries of it are often built with -ffast-math, which would make results vary by machine. */
#include "numeric/minimise.h"

#include <math.h>
#include <string.h>

enum { CORRECTIONS = 20, PAST_ITERATIONS = 3, LINE_SEARCH_STEPS = 16 };

typedef struct {
    double *x, *gradient, value;
} point;

/* Over one iteration, s is the change in x and y that in the gradient. */
typedef struct {
    double *s, *y, ys;
} correction;

typedef struct {
    const ksv_minimisation *task;
    ksv_scope *scope;
    size_t count, evaluations;
    point here, next;
    double *direction, *best, best_value;
    correction corrections[CORRECTIONS]; /* a ring */
} descent;

static double dot(const descent *self, const double *a, const double *b) {
    double sum = 0;
    for (size_t i = 0; i < self->count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_multiple(const descent *self, double *to, double factor, const double *from) {
    for (size_t i = 0; i < self->count; i++)
        to[i] += factor * from[i];
}

static bool must_end(const descent *self) {
    return self->evaluations >= self->task->most_evaluations ||
           (self->evaluations > self->task->late_evaluations &&
            ksv_has_passed(self->task->deadline));
}

/* False if the point has no value. */
static bool evaluate(descent *self, point *at) {
    at->value = self->task->evaluate(self->scope, self->task->context, at->x, at->gradient);
    self->evaluations++;
    if (!isfinite(at->value))
        return false;
    if (at->value < self->best_value) {
        self->best_value = at->value;
        memcpy(self->best, at->x, self->count * sizeof(double));
    }
    return true;
}

static bool is_flat(const descent *self) {
    const point *at = &self->here;
    return sqrt(dot(self, at->gradient, at->gradient)) / fmax(1, sqrt(dot(self, at->x, at->x))) <=
           1e-5;
}

/* The direction is −Hg, by the two-loop recursion over the latest corrections. */
static void choose_direction(descent *self, size_t iterations) {
    double *direction = self->direction, alphas[CORRECTIONS];
    for (size_t i = 0; i < self->count; i++)
        direction[i] = -self->here.gradient[i];
    if (iterations == 0)
        return;
    size_t oldest = iterations - ksv_min(iterations, CORRECTIONS);
    for (size_t k = iterations; k-- > oldest;) {
        const correction *each = &self->corrections[k % CORRECTIONS];
        alphas[k - oldest] = dot(self, each->s, direction) / each->ys;
        add_multiple(self, direction, -alphas[k - oldest], each->y);
    }
    const correction *latest = &self->corrections[(iterations - 1) % CORRECTIONS];
    double scale = latest->ys / dot(self, latest->y, latest->y);
    for (size_t i = 0; i < self->count; i++)
        direction[i] *= scale;
    for (size_t k = oldest; k < iterations; k++) {
        const correction *each = &self->corrections[k % CORRECTIONS];
        double beta = dot(self, each->y, direction) / each->ys;
        add_multiple(self, direction, alphas[k - oldest] - beta, each->s);
    }
}

/* Looks for a next point where the value has fallen enough, and the slope has risen enough. */
static bool search_line(descent *self, double step) {
    point *next = &self->next;
    double slope = dot(self, self->here.gradient, self->direction);
    if (step <= 0 || slope > 0)
        return false;
    for (int i = 0; i < LINE_SEARCH_STEPS && !must_end(self); i++) {
        memcpy(next->x, self->here.x, self->count * sizeof(double));
        add_multiple(self, next->x, step, self->direction);
        bool is_too_far =
            !evaluate(self, next) || next->value > self->here.value + step * (1e-4 * slope);
        if (!is_too_far && !(dot(self, next->gradient, self->direction) < 0.9 * slope))
            return true;
        if (step < 1e-20 || step > 1e20)
            break;
        step *= is_too_far ? 0.5 : 2.1;
    }
    return false;
}

static void move_on(descent *self, correction *change) {
    point left = self->here;
    self->here = self->next;
    self->next = left;
    for (size_t i = 0; i < self->count; i++) {
        change->s[i] = self->here.x[i] - left.x[i];
        change->y[i] = self->here.gradient[i] - left.gradient[i];
    }
    change->ys = dot(self, change->y, change->s);
}

static void descend(descent *self) {
    double past_values[PAST_ITERATIONS] = {0};
    for (size_t k = 0; !is_flat(self); k++) {
        choose_direction(self, k);
        if (!search_line(self, k > 0 ? 1 : 1 / sqrt(dot(self, self->direction, self->direction))))
            return;
        move_on(self, &self->corrections[k % CORRECTIONS]);
        double *past = &past_values[k % PAST_ITERATIONS];
        if (k >= PAST_ITERATIONS && *past - self->here.value < self->task->tolerance)
            return;
        *past = self->here.value;
    }
}

double ksv_minimise(ksv_scope *scope, const ksv_minimisation *task, double *x) {
    ksv_scope *brief = ksv_scope_child(scope);
    size_t count = task->count, size = sizeof(double);
    descent self = {
        .task = task,
        .scope = scope,
        .count = count,
        .here = {ksv_duplicate(brief, x, count, size), ksv_alloc(brief, count, size), 0},
        .next = {ksv_alloc(brief, count, size), ksv_alloc(brief, count, size), 0},
        .direction = ksv_alloc(brief, count, size),
        .best = x,
        .best_value = INFINITY};
    for (size_t i = 0; i < CORRECTIONS; i++)
        self.corrections[i] =
            (correction){ksv_alloc(brief, count, size), ksv_alloc(brief, count, size), 0};
    if (count > 0 && !must_end(&self) && evaluate(&self, &self.here))
        descend(&self);
    ksv_scope_free(brief);
    return self.best_value;
}
