#include "solvers/newton.h"

#include "solvers/shortlist.h"
#include "solvers/state.h"

const ksv_newton_budgets ksv_usual_budgets = {.slots = 96,
                                              .slot_values = 4000000,
                                              .shortlist = 768,
                                              .tile_columns = 48,
                                              .attached = 128,
                                              .cached_values = 200000,
                                              .near_values = 65536};

enum {
    ROWS_A_LISTED = 12,  /* at least; a longer shortlist costs more than the sweeps it saves */
    LEAST_PREPARED = 18, /* columns; with fewer, a sweep would wait for memory */
    LEAST_SHARE = 24,    /* however large the team, a rank lists this fraction of the shortlist */
    LONG_SHARE = 4       /* in larger teams, runners-up cost more to send than they save */
};

struct ksv_prepared {
    ksv_newton_budgets budgets;
    ksv_slots slots;
    ksv_shortlist *shortlist;
    size_t listed; /* rows, on a rank that has as many */
    ksv_plan plan;
    bool *is_centre; /* for each index of the shard */
    size_t columns_at_sweep;
    double *row; /* of the next pick, known from column `known` on */
    size_t known;
};

void ksv_newton_catch_up(const ksv_newton *newton) {
    ksv_plan_catch_up(&newton->prepared->plan, &newton->basis);
}

/* Over all rows, whatever is left of the plan. */
static void pick_next(ksv_newton *newton) {
    ksv_prepared *prepared = newton->prepared;
    ksv_newton_catch_up(newton);
    ksv_plan_begin(&prepared->plan, &newton->basis);
    prepared->known =
        newton->basis.columns - ksv_min(newton->basis.columns, prepared->budgets.attached);
    newton->next =
        ksv_basis_pick(&newton->basis, newton->team, newton->rule, prepared->known, prepared->row);
}

ksv_samples ksv_newton_next_row(const ksv_newton *newton) {
    return ksv_row_at(newton->train, newton->next.row, newton->basis.point);
}

ksv_newton *ksv_newton_new(ksv_scope *scope, ksv_team *team, const ksv_kernel *kernel,
                           const ksv_samples *train, ksv_rule rule, double ridge, size_t most_steps,
                           const ksv_newton_budgets *budgets) {
    ksv_shard shard = ksv_team_shard(team, train->count);
    size_t shortlist = ksv_min(budgets->shortlist, ksv_padded(1 + train->count / ROWS_A_LISTED));
    ksv_newton *newton = ksv_alloc(scope, 1, sizeof *newton);
    ksv_prepared *prepared = ksv_alloc(scope, 1, sizeof *prepared);
    *newton = (ksv_newton){.scope = scope,
                           .team = team,
                           .kernel = kernel,
                           .train = train,
                           .rule = rule,
                           .basis = ksv_basis_new(scope, kernel, train, shard, most_steps),
                           .factor = {.scope = scope},
                           .coefficients =
                               ksv_alloc(scope, most_steps, ksv_outputs(train) * sizeof(double)),
                           .prepared = prepared};
    prepared->budgets = *budgets;
    prepared->slots = ksv_slots_new(&newton->basis, kernel, train, budgets->slots);
    prepared->listed = ksv_ceil_div(shortlist, ksv_min(team->size, LEAST_SHARE));
    prepared->shortlist =
        ksv_shortlist_new(&prepared->slots, ksv_min(shard.count, prepared->listed));
    prepared->plan =
        ksv_plan_new(scope, rule, ksv_min(budgets->slots, most_steps), ksv_outputs(train));
    prepared->is_centre = ksv_alloc(scope, shard.count, sizeof(bool));
    for (size_t i = 0; i < shard.count; i++) {
        double diagonal = ksv_kernel_diagonal(kernel, train, shard.first + i);
        for (size_t k = 0; k < ksv_outputs(train); k++)
            *ksv_basis_residual(&newton->basis, i, k) = ksv_targets(train, shard.first + i)[k];
        newton->basis.power[i] = diagonal + ridge / ksv_weight_of(train, shard.first + i);
        newton->basis.floor[i] = KSV_POWER_FLOOR * diagonal;
    }
    ksv_basis_weigh(&newton->basis);
    prepared->row = ksv_alloc(scope, most_steps, sizeof(double));
    pick_next(newton);
    return newton;
}

void ksv_newton_offer(ksv_newton *newton, size_t first, size_t end, size_t stride) {
    ksv_basis *basis = &newton->basis;
    for (size_t i = 0; i < basis->count; i++) {
        size_t row = basis->rows[i];
        bool is_offered = row >= first && row < end && (row - first) % stride == 0 &&
                          !newton->prepared->is_centre[i];
        basis->floor[i] =
            is_offered ? KSV_POWER_FLOOR * ksv_kernel_diagonal(newton->kernel, newton->train, row)
                       : INFINITY;
    }
    pick_next(newton);
}

size_t ksv_usable_slots(const ksv_newton_budgets *budgets, size_t rows, size_t columns) {
    return ksv_max(1, ksv_min(budgets->slots, budgets->slot_values / rows + columns / 8));
}

static size_t usable_slots(const ksv_newton *newton) {
    return ksv_usable_slots(&newton->prepared->budgets, newton->train->count,
                            newton->basis.columns);
}

/* Fills in the next pick's slot. Columns that did not come with the pick take a second collective.
 */
static void complete_entries(ksv_newton *newton, ksv_slot *slot) {
    const ksv_prepared *prepared = newton->prepared;
    if (slot->depth < prepared->known)
        ksv_basis_share_row(&newton->basis, newton->team, &newton->next, slot->depth,
                            prepared->known, prepared->row);
    memcpy(slot->entries + slot->depth, prepared->row + slot->depth,
           (newton->basis.columns - slot->depth) * sizeof(double));
}

/* As many as the last sweep served, in whole groups of the product loop. */
static size_t columns_to_prepare(const ksv_newton *newton) {
    size_t served = newton->basis.columns - newton->prepared->columns_at_sweep;
    return ksv_min(ksv_ceil_div(ksv_max(LEAST_PREPARED, served), KSV_GROUP) * KSV_GROUP,
                   newton->prepared->budgets.tile_columns);
}

static size_t runners_up(const ksv_newton *newton) {
    const ksv_prepared *prepared = newton->prepared;
    bool is_near = prepared->listed * newton->basis.columns < prepared->budgets.near_values;
    return is_near || newton->team->size > LONG_SHARE ? 0 : KSV_GROUP - 1;
}

/* Plans at most `picks` picks, and wants a slot for each. The first is the true next one, since
 * every rank lists its best row. */
static void speculate(ksv_newton *newton, size_t picks) {
    ksv_prepared *prepared = newton->prepared;
    ksv_basis *list = &prepared->shortlist->basis;
    ksv_shortlist_refresh(prepared->shortlist);
    for (size_t fresh = columns_to_prepare(newton);;) {
        ksv_pick pick = ksv_basis_pick(list, newton->team, newton->rule, 0, prepared->row);
        if (pick.score < 0)
            return;
        ksv_slot *slot =
            ksv_slots_want(&prepared->slots, usable_slots(newton), pick.row, list->point);
        memcpy(slot->entries, prepared->row, list->columns * sizeof(double));
        ksv_plan_note(&prepared->plan, list, pick, slot->entries, slot->column);
        fresh -= slot->depth == 0;
        if (prepared->plan.count == picks || fresh == 0)
            return;
        ksv_shortlist_add(prepared->shortlist, newton->team, &pick, slot, runners_up(newton));
    }
}

/* Prepares the next pick's column. If others go with it, they make a plan. */
static void sweep(ksv_newton *newton) {
    ksv_prepared *prepared = newton->prepared;
    ksv_basis *basis = &newton->basis;
    size_t picks = ksv_min(usable_slots(newton), basis->most_columns - basis->columns);
    if (picks > 1 && newton->train->count * basis->columns >= prepared->budgets.cached_values) {
        speculate(newton, picks);
        ksv_basis_reserve(basis, basis->columns + prepared->plan.count);
        ksv_slots_sweep(&prepared->slots, &prepared->plan);
        ksv_plan_confirm(&prepared->plan, newton->team);
    } else {
        complete_entries(newton, ksv_slots_want(&prepared->slots, usable_slots(newton),
                                                newton->next.row, basis->point));
        ksv_slots_sweep(&prepared->slots, NULL);
    }
    prepared->columns_at_sweep = basis->columns;
}

/* Returns the next pick's slot, with its whole row of entries. */
static ksv_slot *add_column(ksv_newton *newton) {
    ksv_prepared *prepared = newton->prepared;
    ksv_basis *basis = &newton->basis;
    if (!ksv_slots_find(&prepared->slots, newton->next.row))
        sweep(newton);
    ksv_slot *slot = ksv_slots_find(&prepared->slots, newton->next.row);
    if (ksv_plan_has_next(&prepared->plan, basis)) {
        ksv_basis_close(basis, newton->next.row);
        basis->columns++;
    } else {
        complete_entries(newton, slot);
        ksv_basis_add(basis, newton->team, &newton->next, slot->column, slot->depth, slot->entries);
    }
    return slot;
}

static void follow_plan(ksv_newton *newton) {
    const ksv_plan *plan = &newton->prepared->plan;
    ksv_basis *basis = &newton->basis;
    size_t j = basis->columns - plan->first;
    newton->next = plan->picks[j];
    memcpy(basis->picked, plan->picked + j * basis->outputs, basis->outputs * sizeof(double));
    memcpy(basis->point, ksv_slots_find(&newton->prepared->slots, newton->next.row)->point,
           newton->train->inputs * sizeof(double));
}

/* Every rank repeats this work, and growing a factor by steps would double it. So a run that
 * proves not to be small takes much room at once, which costs nothing until it is touched. */
static void extend_factor(ksv_newton *newton, double *entries) {
    const size_t small = 128, roomy = 2048;
    ksv_triangle *factor = &newton->factor;
    if (factor->size == small)
        ksv_triangle_reserve(factor, ksv_min(newton->basis.most_columns, roomy));
    for (size_t k = 0; k < factor->size; k++)
        entries[k] = -entries[k];
    ksv_triangle_append(factor, entries, sqrt(newton->next.power));
}

void ksv_newton_step(ksv_newton *newton) {
    const ksv_basis *basis = &newton->basis;
    size_t last = basis->columns;
    ksv_slot *used = add_column(newton);
    extend_factor(newton, used->entries);
    for (size_t k = 0; k < basis->outputs; k++)
        newton->coefficients[k * basis->most_columns + last] = basis->picked[k];
    used->sweep = 0;
    if (newton->next.rank == newton->team->rank)
        newton->prepared->is_centre[newton->next.row - basis->rows[0]] = true;
    if (ksv_plan_has_next(&newton->prepared->plan, basis))
        follow_plan(newton);
    else
        pick_next(newton);
}

/* Prepared columns change no result, so they are not kept. */
void ksv_newton_serialise(ksv_newton *newton, ksv_archive *archive) {
    ksv_basis *basis = &newton->basis;
    ksv_shard shard = ksv_team_shard(newton->team, newton->train->count);
    ksv_newton_catch_up(newton);
    ksv_basis_serialise(basis, shard, archive);
    ksv_serialise_factor(archive, "newton", &newton->factor, true);
    ksv_serialise_bytes(archive, "coefficients", newton->coefficients,
                        basis->most_columns * basis->outputs * sizeof(double));
    double *flags = newton->prepared->shortlist->work;
    for (size_t i = 0; i < basis->count; i++)
        flags[i] = newton->prepared->is_centre[i];
    ksv_serialise_shard(archive, "is_centre", flags, shard, 1, false);
    if (archive->put)
        return;
    for (size_t i = 0; i < basis->count; i++)
        newton->prepared->is_centre[i] = flags[i] != 0;
    newton->prepared->columns_at_sweep = basis->columns;
    pick_next(newton);
}
