#include "numeric/minimise.h"

#include "base/clock.h"

#include <lbfgs.h>
#include <math.h>
#include <string.h>

enum { CORRECTIONS = 20, PAST_ITERATIONS = 3, LINE_SEARCH_STEPS = 16 };
#define NO_VALUE 1e100

typedef struct {
    const ksv_minimisation *task;
    ksv_scope *scope;
    const double *x;
    double *gradient, value;
    double *best, best_value, past_values[PAST_ITERATIONS];
    size_t evaluations;
    ksv_status status;
    ksv_error error;
} descent;

static bool must_end(const descent *self) {
    return self->status != KSV_OK || self->evaluations >= self->task->most_evaluations ||
           (self->evaluations > self->task->late_evaluations &&
            ksv_has_passed(self->task->deadline));
}

static void evaluate_task(ksv_scope *scope, void *context) {
    descent *self = context;
    self->value = self->task->evaluate(scope, self->task->context, self->x, self->gradient);
}

/* liblbfgs cannot be unwound or stopped within a line search, but it gives up on points with no
 * value. */
static double evaluate(void *context, const double *x, double *gradient, int count, double step) {
    (void)step;
    descent *self = context;
    self->x = x;
    self->gradient = gradient;
    self->value = INFINITY;
    if (!must_end(self)) {
        self->status = ksv_try(self->scope, evaluate_task, self, &self->error);
        self->evaluations++;
    }
    if (!isfinite(self->value)) {
        memset(gradient, 0, (size_t)count * sizeof *gradient);
        return NO_VALUE;
    }
    if (self->value < self->best_value) {
        self->best_value = self->value;
        memcpy(self->best, x, (size_t)count * sizeof *x);
    }
    return self->value;
}

static int has_ended(void *context, const double *x, const double *gradient, double value,
                     double x_norm, double gradient_norm, double step, int count, int iteration,
                     int evaluations) {
    (void)x, (void)gradient, (void)x_norm, (void)gradient_norm, (void)step, (void)count,
        (void)evaluations;
    descent *self = context;
    double *past = &self->past_values[iteration % PAST_ITERATIONS];
    bool has_stalled = iteration > PAST_ITERATIONS && *past - value < self->task->tolerance;
    *past = value;
    return has_stalled || must_end(self);
}

double ksv_minimise(ksv_scope *scope, const ksv_minimisation *task, double *x) {
    descent self = {.task = task, .scope = scope, .best = x, .best_value = INFINITY};
    double *point = ksv_duplicate(scope, x, task->count, sizeof *x);
    lbfgs_parameter_t settings;
    lbfgs_parameter_init(&settings);
    settings.m = CORRECTIONS;
    settings.linesearch = LBFGS_LINESEARCH_BACKTRACKING_WOLFE;
    settings.max_linesearch = LINE_SEARCH_STEPS;
    int end = lbfgs((int)task->count, point, NULL, evaluate, has_ended, &self, &settings);
    ksv_release(point);
    if (self.status != KSV_OK)
        ksv_fail(scope, self.status, "%s", self.error.message);
    if (end == LBFGSERR_OUTOFMEMORY)
        ksv_fail(scope, KSV_FAILED, "out of memory");
    return self.best_value;
}
