#include "solvers/active_set.h"

#include "numeric/blas.h"
#include "solvers/gram.h"

#include <float.h>

double ksv_active_slack(const ksv_active *self, double width) {
    return KSV_TUBE_SLACK * width + 1e-13 * self->scale + 2 * self->noise;
}

double ksv_active_most_noise(const ksv_active *self) {
    if (self->epsilon == 0)
        return 1e-8 * self->scale;
    return fmax(1e-6 * self->epsilon, (self->epsilon - self->delta) / 4) / 4 + 1e-13 * self->scale;
}

static double bound_of(const ksv_active *self, size_t i) {
    return self->active.samples.y[i] - self->signs[i] * self->delta;
}

static void leave(ksv_active *self, size_t index) {
    ksv_rows_add(&self->idle, &self->active.samples, index, self->active.origins[index]);
    ksv_remove_item(self->signs, self->model->count, index, sizeof(double));
    ksv_rows_remove(&self->active, index);
    ksv_model_remove(self->model, index);
    ksv_cholesky_remove(&self->factor, index, self->solved);
}

/* The first of `count` weights to reach 0 along `direction` within `*length`, which it shortens;
 * else `count`. With δ = 0 the bounds are equations, and a weight may have either sign. */
static size_t find_blocker(const ksv_active *self, const double *direction, size_t count,
                           double *length) {
    size_t blocker = count;
    for (size_t i = 0; i < count && self->delta > 0; i++) {
        double fall = -self->signs[i] * direction[i],
               height = fmax(0, self->signs[i] * self->model->weights[i]);
        if (fall > 0 && height < *length * fall) {
            *length = height / fall;
            blocker = i;
        }
    }
    return blocker;
}

/* False, and no move, if the weights would outgrow the precision. */
static bool move(ksv_active *self, const double *direction, double length) {
    double *weights = self->model->weights, sum = 0;
    for (size_t i = 0; i < self->model->count; i++)
        sum += fabs(weights[i] + length * direction[i]);
    if (!(DBL_EPSILON * sum <= ksv_active_most_noise(self))) {
        self->outcome = KSV_SINGULAR;
        return false;
    }
    for (size_t i = 0; i < self->model->count; i++)
        weights[i] += length * direction[i];
    self->noise = DBL_EPSILON * sum;
    self->drift += self->noise;
    return true;
}

void ksv_active_approach_goal(ksv_active *self) {
    for (;;) {
        size_t count = self->model->count;
        double length = 1;
        memcpy(self->goal, self->solved, count * sizeof(double));
        ksv_cholesky_backward(&self->factor, self->goal);
        for (size_t i = 0; i < count; i++)
            self->goal[i] -= self->model->weights[i];
        size_t blocker = find_blocker(self, self->goal, count, &length);
        if (!move(self, self->goal, length) || blocker == count)
            return;
        leave(self, blocker);
    }
}

/* The newcomer, which is the last centre but not yet in the factor, lies in the span of the others.
 * Weight moves to it, which leaves the function as it is, until one of them can leave. */
static void make_way(ksv_active *self, const double *row) {
    size_t others = self->factor.size;
    double length = INFINITY, sign = self->signs[others];
    for (size_t i = 0; i < others; i++)
        self->goal[i] = -sign * row[i];
    ksv_cholesky_backward(&self->factor, self->goal);
    self->goal[others] = sign;
    size_t blocker = find_blocker(self, self->goal, others, &length);
    if (blocker == others)
        self->outcome = KSV_SINGULAR;
    else if (move(self, self->goal, length))
        leave(self, blocker);
}

double ksv_active_residual(ksv_active *self, size_t idle_row) {
    const double *column = ksv_model_column(self->model, &self->idle.samples, idle_row);
    return self->idle.samples.y[idle_row] - ksv_model_value(self->model, column);
}

void ksv_active_admit(ksv_active *self, size_t idle_row, double sign) {
    size_t count = self->model->count + 1;
    self->signs = ksv_grow(self->scope, self->signs, count, sizeof(double));
    self->solved = ksv_grow(self->scope, self->solved, count, sizeof(double));
    self->goal = ksv_grow(self->scope, self->goal, count, sizeof(double));
    self->signs[count - 1] = sign;
    ksv_rows_add(&self->active, &self->idle.samples, idle_row, self->idle.origins[idle_row]);
    ksv_model_add(self->model, &self->idle.samples, idle_row, self->idle.origins[idle_row], 0);
}

void ksv_active_enter(ksv_active *self, size_t idle_row, double residual) {
    ksv_model *model = self->model;
    ksv_active_admit(self, idle_row, residual > 0 ? 1 : -1);
    while (self->outcome == KSV_LIVE) {
        size_t last = self->factor.size;
        double *row = ksv_model_column(model, &self->active.samples, last), diagonal = row[last];
        ksv_cholesky_forward(&self->factor, row);
        double power = diagonal - ksv_dot(row, row, last);
        if (power > KSV_POWER_FLOOR * diagonal) {
            self->solved[last] =
                (bound_of(self, last) - ksv_dot(row, self->solved, last)) / sqrt(power);
            ksv_triangle_append(&self->factor, row, sqrt(power));
            ksv_active_approach_goal(self);
            return;
        }
        make_way(self, row);
    }
}

static bool is_on_bounds(ksv_active *self, double slack) {
    ksv_model_predict(self->model, &self->active.samples, self->goal);
    for (size_t i = 0; i < self->model->count; i++)
        if (!(fabs(self->goal[i] - bound_of(self, i)) <= slack))
            return false;
    return true;
}

/* The noise is only an estimate, which even a fresh factor may exceed. So that is held to what the
 * tube can bear. */
void ksv_active_check(ksv_active *self) {
    if (self->model->count > 0 && !is_on_bounds(self, ksv_active_slack(self, self->delta))) {
        self->factor.size = 0;
        if (ksv_gram_extend(&self->factor, self->model, &self->active.samples, self->model->count,
                            0)) {
            for (size_t i = 0; i < self->model->count; i++)
                self->solved[i] = bound_of(self, i);
            ksv_cholesky_forward(&self->factor, self->solved);
            ksv_active_approach_goal(self);
        }
        double bearable =
            ksv_active_slack(self, self->delta) + 2 * (ksv_active_most_noise(self) - self->noise);
        if (self->factor.size < self->model->count || !is_on_bounds(self, bearable))
            self->outcome = KSV_SINGULAR;
    }
    self->drift = 0;
}
