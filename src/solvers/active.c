/* The choice of the rows that enter the active set. */
#include "solvers/active.h"

#include "numeric/blas.h"

#include <stdint.h>
#include <stdlib.h>

/* One sweep over the idle rows serves many entries. Worst first, and up to `block` at once, a row
 * enters if it is still violated by this share of the sweep's worst violation. */
typedef struct {
    size_t block;
    double still_violated;
} entry_rule;

enum {
    LEAST_CENTRES_FOR_BLOCKS = 128,
    ENTRIES_PER_ROW = 50,
    ENTRIES_BETWEEN_REPORTS = 64,
    CENTRES_AN_ENTRANT = 8 /* of a block, at least; a larger one would mostly leave again */
};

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

/* Near the end of the precision, the worst rows must come first: a solve that rounding cuts short
 * then leaves a useful model. */
static entry_rule rule_of(const ksv_active *self) {
    const double safe_share = 1e-3;
    bool is_brisk = self->takes_blocks && self->model->count >= LEAST_CENTRES_FOR_BLOCKS &&
                    self->noise < safe_share * ksv_active_most_noise(self);
    return is_brisk ? (entry_rule){.block = 128, .still_violated = 0.1}
                    : (entry_rule){.block = 1, .still_violated = 0.5};
}

static int worst_first(const void *a, const void *b) {
    const ksv_suspect *x = a, *y = b;
    return x->violation != y->violation ? KSV_ORDER(y->violation, x->violation)
                                        : KSV_ORDER(x->row, y->row);
}

static int last_first(const void *a, const void *b) {
    const ksv_suspect *x = a, *y = b;
    return KSV_ORDER(y->row, x->row);
}

/* False if no idle row is violated. */
static bool begin_sweep(ksv_active *self) {
    const ksv_samples *idle = &self->idle.samples;
    ksv_active_work *work = &self->work;
    double *values = ksv_alloc(self->scope, idle->count, sizeof *values),
           least = work->leeway + ksv_active_slack(self, self->delta);
    self->suspects = ksv_grow(self->scope, self->suspects, idle->count, sizeof *self->suspects);
    ksv_model_predict(self->model, idle, values);
    for (size_t i = 0; i < idle->count; i++) {
        double violation = fabs(idle->y[i] - values[i]) - self->delta;
        if (violation > least)
            self->suspects[work->suspects++] = (ksv_suspect){.violation = violation, .row = i};
    }
    ksv_release(values);
    qsort(self->suspects, work->suspects, sizeof *self->suspects, worst_first);
    work->least = work->suspects
                      ? fmax(least, rule_of(self).still_violated * self->suspects->violation)
                      : least;
    return work->suspects > 0;
}

static void enter_alone(ksv_active *self, ksv_suspect *suspect) {
    double residual = ksv_active_residual(self, suspect->row);
    if (suspect > self->suspects && fabs(residual) - self->delta <= self->work.least)
        return;
    ksv_active_enter(self, suspect->row, residual);
    suspect->has_entered = true;
}

/* The sweep's worst row enters alone, so that every sweep gains something. */
static size_t next_block(const ksv_active *self) {
    const ksv_active_work *work = &self->work;
    size_t count = 0, most = work->next == 0 ? 1
                                             : ksv_min(rule_of(self).block,
                                                       1 + self->model->count / CENTRES_AN_ENTRANT);
    while (count < ksv_min(most, work->suspects - work->next) &&
           self->suspects[work->next + count].violation >= work->least)
        count++;
    return count;
}

static void finish_sweep(ksv_active *self) {
    ksv_active_work *work = &self->work;
    for (size_t count; self->outcome == KSV_LIVE && (count = next_block(self)) > 0;) {
        ksv_suspect *block = self->suspects + work->next;
        size_t reports = work->entries / ENTRIES_BETWEEN_REPORTS;
        work->next += count;
        if (count > 1)
            ksv_active_enter_block(self, block, count);
        for (ksv_suspect *suspect = block; suspect < block + count; suspect++) {
            if (!suspect->has_entered && !suspect->is_passed_over && self->outcome == KSV_LIVE)
                enter_alone(self, suspect);
            work->entries += suspect->has_entered;
        }
        if (work->entries / ENTRIES_BETWEEN_REPORTS > reports && self->report &&
            self->outcome == KSV_LIVE)
            self->report(self->context);
    }
    qsort(self->suspects, work->next, sizeof *self->suspects, last_first);
    for (size_t i = 0; i < work->next; i++)
        if (self->suspects[i].has_entered)
            ksv_rows_remove(&self->idle, self->suspects[i].row);
    work->suspects = work->next = 0;
}

/* In exact arithmetic the entries are few, so a great many mean that rounding has made a cycle. */
void ksv_active_solve(ksv_active *self, double leeway) {
    if (!ksv_active_is_solving(self))
        self->work = (ksv_active_work){
            .leeway = leeway,
            .most_entries = ENTRIES_PER_ROW * (self->idle.samples.count + self->model->count)};
    while (self->outcome == KSV_LIVE && (ksv_active_is_solving(self) || begin_sweep(self))) {
        finish_sweep(self);
        if (self->outcome == KSV_LIVE && 4 * self->drift > ksv_active_slack(self, self->delta))
            ksv_active_check(self);
        if (self->work.entries > self->work.most_entries)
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

void ksv_active_serialise(ksv_active *self, ksv_archive *archive) {
    size_t size = self->model->count;
    ksv_serialise_rows(archive, "active", &self->active);
    ksv_serialise_rows(archive, "idle", &self->idle);
    if (self->active.samples.count != size)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "the model is damaged: its active rows are not its centres");
    ksv_serialise_triangle(archive, "factor", &self->factor, size);
    ksv_serialise_vector(archive, "signs", &self->signs, size);
    ksv_serialise_vector(archive, "solved", &self->solved, size);
    self->goal = ksv_grow(self->scope, self->goal, size, sizeof(double));
    ksv_serialise_number(archive, "scale", &self->scale);
    ksv_serialise_number(archive, "noise", &self->noise);
    ksv_serialise_number(archive, "drift", &self->drift);
}

void ksv_active_serialise_work(ksv_active *self, ksv_archive *archive) {
    KSV_SERIALISE(archive, self->outcome);
    if (self->outcome != KSV_LIVE) /* its factor may be spoilt, and only its model matters */
        return;
    ksv_active_serialise(self, archive);
    KSV_SERIALISE(archive, self->work);
    self->suspects =
        ksv_grow(self->scope, self->suspects, self->work.suspects, sizeof(ksv_suspect));
    ksv_serialise_bytes(archive, "suspects", self->suspects,
                        self->work.suspects * sizeof(ksv_suspect));
}
