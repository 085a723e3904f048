/* The choice of the rows that enter the active set. */
#include "solvers/active.h"

#include "numeric/blas.h"

#include <stdint.h>
#include <stdlib.h>

/* One sweep over the idle rows serves many entries: each row, worst first, enters if it is still
 * violated by this share of the sweep's worst violation. */
#define STILL_VIOLATED 0.5

enum { ENTRIES_PER_ROW = 50, ENTRIES_BETWEEN_REPORTS = 64 };

ksv_active ksv_active_new(ksv_model *model, double delta, double epsilon) {
    ksv_scope *scope = model->scope;
    return (ksv_active){.scope = scope,
                        .model = model,
                        .delta = delta,
                        .epsilon = epsilon,
                        .active = ksv_rows_new(scope, model->centres.inputs),
                        .idle = ksv_rows_new(scope, model->centres.inputs),
                        .factor = {.scope = scope}};
}

void ksv_active_store(ksv_active *self, const ksv_samples *samples, size_t row, size_t origin) {
    ksv_rows_add(&self->idle, samples, row, origin);
    self->scale = fmax(self->scale, fabs(samples->y[row]));
}

typedef struct {
    double violation;
    size_t row;
} suspect;

static int worst_first(const void *a, const void *b) {
    const suspect *x = a, *y = b;
    if (x->violation != y->violation)
        return x->violation > y->violation ? -1 : 1;
    return (x->row > y->row) - (x->row < y->row);
}

static suspect *find_suspects(const ksv_active *self, ksv_scope *scope, double least,
                              size_t *count) {
    const ksv_samples *idle = &self->idle.samples;
    double *values = ksv_alloc(scope, idle->count, sizeof *values);
    suspect *suspects = ksv_alloc(scope, idle->count, sizeof *suspects);
    ksv_model_predict(self->model, idle, values);
    *count = 0;
    for (size_t i = 0; i < idle->count; i++) {
        suspects[*count] = (suspect){fabs(idle->y[i] - values[i]) - self->delta, i};
        *count += suspects[*count].violation > least;
    }
    qsort(suspects, *count, sizeof *suspects, worst_first);
    return suspects;
}

/* False if no idle row is violated. */
static bool sweep(ksv_active *self, double leeway, size_t *entries) {
    ksv_scope *scope = ksv_scope_child(self->scope);
    size_t count, idle_count = self->idle.samples.count;
    double least = leeway + ksv_active_slack(self, self->delta);
    const suspect *suspects = find_suspects(self, scope, least, &count);
    bool *has_entered = ksv_alloc(scope, idle_count, sizeof(bool));
    least = count ? fmax(least, STILL_VIOLATED * suspects->violation) : least;
    for (const suspect *s = suspects;
         s < suspects + count && s->violation >= least && self->outcome == KSV_LIVE; s++) {
        double residual =
            self->idle.samples.y[s->row] -
            ksv_model_value(self->model,
                            ksv_model_column(self->model, &self->idle.samples, s->row));
        if (s > suspects && fabs(residual) - self->delta <= least)
            continue;
        ksv_active_enter(self, s->row, residual);
        has_entered[s->row] = true;
        if (++*entries % ENTRIES_BETWEEN_REPORTS == 0 && self->report)
            self->report(self->context);
    }
    for (size_t i = idle_count; i-- > 0;)
        if (has_entered[i])
            ksv_rows_remove(&self->idle, i);
    ksv_scope_free(scope);
    return count > 0;
}

/* In exact arithmetic the entries are few, so a great many mean that rounding has made a cycle. */
void ksv_active_solve(ksv_active *self, double leeway) {
    size_t entries = 0, most = ENTRIES_PER_ROW * (self->idle.samples.count + self->model->count);
    while (self->outcome == KSV_LIVE && sweep(self, leeway, &entries)) {
        if (self->outcome == KSV_LIVE && 4 * self->drift > ksv_active_slack(self, self->delta))
            ksv_active_check(self);
        if (entries > most)
            self->outcome = KSV_SINGULAR;
    }
}

double ksv_active_widest_gap(const ksv_active *self) {
    return 2 * self->delta + ksv_active_slack(self, self->delta) / 2;
}

bool ksv_active_contradicts(const ksv_active *self, const ksv_samples *samples, size_t row,
                            size_t *origin) {
    const ksv_rows *lists[] = {&self->active, &self->idle};
    for (size_t list = 0; list < KSV_COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->samples.count; i++)
            if (ksv_compare_inputs(&lists[list]->samples, i, samples, row) == 0 &&
                fabs(lists[list]->samples.y[i] - samples->y[row]) > ksv_active_widest_gap(self)) {
                *origin = lists[list]->origins[i];
                return true;
            }
    return false;
}

void ksv_active_forget(ksv_active *self) {
    self->idle.samples.count = 0;
}

double ksv_active_squared_norm(const ksv_active *self) {
    if (self->outcome != KSV_LIVE) /* the weights stopped short of their goal */
        return ksv_model_squared_norm(self->model);
    return ksv_dot(self->solved, self->solved, self->model->count);
}

void ksv_active_keep(ksv_active *self, ksv_archive *archive) {
    size_t size = self->model->count;
    ksv_keep_rows(archive, "active", &self->active);
    ksv_keep_rows(archive, "idle", &self->idle);
    if (self->active.samples.count != size)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "the model is damaged: its active rows are not its centres");
    ksv_keep_triangle(archive, "factor", &self->factor, size);
    ksv_keep_vector(archive, "signs", &self->signs, size);
    ksv_keep_vector(archive, "solved", &self->solved, size);
    self->goal = ksv_grow(self->scope, self->goal, size, sizeof(double));
    ksv_keep_number(archive, "scale", &self->scale);
    ksv_keep_number(archive, "noise", &self->noise);
    ksv_keep_number(archive, "drift", &self->drift);
}
