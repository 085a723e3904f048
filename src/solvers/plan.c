#include "solvers/plan.h"

ksv_plan ksv_plan_new(ksv_scope *scope, ksv_rule rule, size_t most, size_t outputs) {
    return (ksv_plan){.rule = rule,
                      .most = most,
                      .outputs = outputs,
                      .picks = ksv_alloc(scope, most, sizeof(ksv_pick)),
                      .columns = (const double **)ksv_alloc(scope, most, sizeof(double *)),
                      .picked = ksv_alloc(scope, most, outputs * sizeof(double)),
                      .entries = ksv_alloc(scope, most, most * sizeof(double)),
                      .findings = ksv_alloc(scope, most, sizeof(double)),
                      .lock = PTHREAD_MUTEX_INITIALIZER};
}

void ksv_plan_begin(ksv_plan *plan, const ksv_basis *basis) {
    plan->first = basis->columns;
    plan->count = plan->passed = 0;
    plan->findings[0] = 0;
}

void ksv_plan_note(ksv_plan *plan, const ksv_basis *list, ksv_pick pick, const double *entries,
                   const double *column) {
    size_t j = plan->count++;
    plan->picks[j] = pick;
    plan->columns[j] = column;
    memcpy(plan->picked + j * plan->outputs, list->picked, plan->outputs * sizeof(double));
    memcpy(plan->entries + j * plan->most, entries + plan->first, j * sizeof(double));
    plan->findings[j] = 0;
    plan->findings[0] = -(double)plan->count;
}

static size_t unbeaten_picks(ksv_plan *plan) {
    pthread_mutex_lock(&plan->lock);
    size_t count = (size_t)-plan->findings[0];
    pthread_mutex_unlock(&plan->lock);
    return count;
}

static void report(ksv_plan *plan, const double *findings, size_t count) {
    pthread_mutex_lock(&plan->lock);
    for (size_t j = 0; j < count; j++)
        plan->findings[j] = fmax(plan->findings[j], findings[j]);
    pthread_mutex_unlock(&plan->lock);
}

void ksv_plan_play(ksv_scope *parent, ksv_plan *plan, const ksv_basis *basis, size_t row) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_basis tile = ksv_basis_tile(scope, basis, row);
    size_t count = unbeaten_picks(plan), j = 0;
    double *findings = ksv_alloc(scope, plan->most, sizeof *findings);
    _Alignas(64) double group[KSV_GROUP][KSV_TILE];
    for (; j < count; j++, tile.columns++) {
        const ksv_pick *pick = &plan->picks[j];
        const double *entries = plan->entries + j * plan->most;
        if (j > 0) {
            ksv_pick rival = ksv_basis_best(&tile, plan->rule, pick->score);
            if (ksv_pick_beats(&rival, pick))
                break;
            findings[j] = rival.largest;
        }
        size_t place = j % KSV_GROUP, leader = j - place;
        if (place == 0) {
            size_t members = ksv_min(KSV_GROUP, count - j);
            for (size_t c = 0; c < members; c++)
                memcpy(group[c], plan->columns[j + c] + row, tile.padded * sizeof(double));
            ksv_basis_combine(&tile, 0, plan->first, entries, plan->most, members, *group);
        } else {
            ksv_basis_combine(&tile, 0, plan->first + leader, entries + leader, 0, 1, group[place]);
        }
        for (size_t i = 0; i < tile.padded; i += KSV_PANEL)
            ksv_basis_eliminate(&tile, i, tile.columns, pick, plan->picked + j * plan->outputs,
                                group[place] + i);
        ksv_basis_close(&tile, pick->row);
    }
    findings[0] = -(double)j;
    report(plan, findings, j);
    ksv_scope_free(scope);
}

void ksv_plan_confirm(ksv_plan *plan, ksv_team *team) {
    ksv_team_max(team, plan->findings, plan->count);
    plan->count = unbeaten_picks(plan);
    for (size_t j = 1; j < plan->count; j++)
        plan->picks[j].largest = plan->findings[j];
}

typedef struct {
    const ksv_plan *plan;
    const ksv_basis *basis;
    size_t taken;
} arrears;

static void catch_up_panels(ksv_scope *scope, void *context, size_t first, size_t end) {
    (void)scope;
    const arrears *self = context;
    const ksv_plan *plan = self->plan;
    for (size_t i = first * KSV_PANEL; i < end * KSV_PANEL; i += KSV_PANEL)
        for (size_t j = plan->passed; j < self->taken; j++)
            ksv_basis_eliminate(self->basis, i, plan->first + j, &plan->picks[j],
                                plan->picked + j * plan->outputs, NULL);
}

void ksv_plan_catch_up(ksv_plan *plan, const ksv_basis *basis) {
    size_t taken = ksv_min(plan->count, basis->columns - plan->first);
    if (taken <= plan->passed)
        return;
    double values = (double)(KSV_PANEL * (taken - plan->passed) * plan->outputs);
    ksv_parallel_for(basis->scope,
                     (ksv_loop){.task = catch_up_panels,
                                .context = &(arrears){.plan = plan, .basis = basis, .taken = taken},
                                .items = basis->padded / KSV_PANEL,
                                .flops = KSV_FLOPS_A_READ * values});
    plan->passed = taken;
}
