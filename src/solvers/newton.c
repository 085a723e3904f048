#include "solvers/newton.h"

#include "numeric/select.h"
#include "solvers/state.h"

#include <assert.h>

const ksv_newton_budgets ksv_usual_budgets = {.slots = 96,
                                              .slot_values = 4000000,
                                              .shortlist = 768,
                                              .tile_columns = 48,
                                              .attached = 128,
                                              .cached_values = 200000};

enum {
    ROWS_A_LISTED = 12,   /* at least; a longer shortlist costs more than the sweeps it saves */
    LEAST_REHEARSED = 12, /* picks; fewer would not repay the copying of the shortlist */
    LEAST_SHARE = 24 /* however large the team, a member lists this fraction of the shortlist */
};

/* A prepared column, with the first `depth` basis columns taken out. */
typedef struct {
    size_t row, depth;
    size_t sweep; /* the last in which it was wanted; 0 if the slot is free */
    double *column, *entries, *point;
} slot;

struct ksv_prepared {
    ksv_newton_budgets budgets;
    slot *slots, **claimed;
    size_t sweep, columns_at_sweep;
    ksv_basis shortlist;
    size_t *sources, *copied; /* for each shortlisted row: its index, and its columns up to date */
    bool *is_centre, *is_listed; /* for each index of the shard */
    double *work, *entries;
    double *row; /* of the next pick, known from column `known` on */
    size_t known;
};

static void pick_next(ksv_newton *newton) {
    ksv_prepared *prepared = newton->prepared;
    prepared->known =
        newton->basis.columns - ksv_min(newton->basis.columns, prepared->budgets.attached);
    newton->next =
        ksv_basis_pick(&newton->basis, newton->team, newton->rule, prepared->known, prepared->row);
}

static ksv_samples as_row(const ksv_newton *newton, size_t row, double *point) {
    const ksv_samples *train = newton->train;
    return (ksv_samples){.count = 1,
                         .inputs = train->inputs,
                         .x = point,
                         .functionals = train->functionals ? train->functionals + row : NULL};
}

ksv_samples ksv_newton_next_row(const ksv_newton *newton) {
    return as_row(newton, newton->next.row, newton->basis.point);
}

/* A second collective, needed only for a sweep or a column prepared long ago. */
static void know_row_from(ksv_newton *newton, size_t first) {
    ksv_prepared *prepared = newton->prepared;
    if (first < prepared->known)
        ksv_basis_share_row(&newton->basis, newton->team, &newton->next, first, prepared->known,
                            prepared->row);
    prepared->known = ksv_min(first, prepared->known);
}

ksv_newton *ksv_newton_new(ksv_scope *scope, ksv_team *team, const ksv_kernel *kernel,
                           const ksv_samples *train, ksv_rule rule, double ridge, size_t most_steps,
                           const ksv_newton_budgets *budgets) {
    ksv_shard shard = ksv_team_shard(team, train->count), listed = shard;
    size_t shortlist = ksv_min(budgets->shortlist, ksv_padded(1 + train->count / ROWS_A_LISTED));
    listed.count = ksv_min(shard.count, ksv_ceil_div(shortlist, ksv_min(team->size, LEAST_SHARE)));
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
    prepared->slots = ksv_alloc(scope, budgets->slots, sizeof(slot));
    prepared->claimed = ksv_alloc(scope, budgets->tile_columns, sizeof(slot *));
    prepared->shortlist = ksv_basis_new(scope, kernel, train, listed, most_steps);
    prepared->shortlist.is_unordered = true;
    prepared->sources = ksv_alloc(scope, listed.count, sizeof(size_t));
    prepared->copied = ksv_alloc(scope, listed.count, sizeof(size_t));
    prepared->is_listed = ksv_alloc(scope, shard.count, sizeof(bool));
    prepared->is_centre = ksv_alloc(scope, shard.count, sizeof(bool));
    prepared->work = ksv_alloc(scope, newton->basis.padded, sizeof(double));
    for (size_t i = 0; i < listed.count; i++)
        prepared->sources[i] = i;
    for (size_t i = 0; i < shard.count; i++) {
        double diagonal = ksv_kernel_diagonal(kernel, train, shard.first + i);
        for (size_t k = 0; k < ksv_outputs(train); k++)
            *ksv_basis_residual(&newton->basis, i, k) = ksv_targets(train, shard.first + i)[k];
        newton->basis.power[i] = diagonal + ridge;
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

/* Flags the best-scoring rows of the shard, as many as the shortlist holds. */
static void flag_best_rows(const ksv_basis *basis, ksv_prepared *prepared) {
    size_t room = prepared->shortlist.count;
    memcpy(prepared->work, basis->scores, basis->count * sizeof(double));
    double threshold = ksv_select(prepared->work, basis->count, basis->count - room);
    for (size_t i = 0; i < basis->count; i++)
        room -= prepared->is_listed[i] = basis->scores[i] > threshold;
    for (size_t i = 0; room > 0; i++)
        if (basis->scores[i] == threshold) {
            prepared->is_listed[i] = true;
            room--;
        }
}

/* For panels of the shortlist. Chunk by chunk, so that its side stays in the cache. */
static void copy_new_entries(ksv_scope *scope, void *context, size_t first_panel,
                             size_t end_panel) {
    (void)scope;
    const ksv_newton *newton = context;
    ksv_prepared *prepared = newton->prepared;
    const ksv_basis *basis = &newton->basis, *list = &prepared->shortlist;
    for (size_t chunk = 0; chunk < list->columns; chunk += KSV_CHUNK)
        for (size_t i = first_panel * KSV_PANEL, end = ksv_min(chunk + KSV_CHUNK, list->columns);
             i < ksv_min(end_panel * KSV_PANEL, list->count); i++) {
            if (prepared->copied[i] >= end)
                continue;
            const double *from = ksv_basis_at(basis, prepared->sources[i], prepared->copied[i]);
            double *to = ksv_basis_at(list, i, prepared->copied[i]);
            for (size_t k = 0; k < end - prepared->copied[i]; k++)
                to[k * KSV_PANEL] = from[k * KSV_PANEL];
            prepared->copied[i] = end;
        }
}

/* A row that stays on the shortlist keeps its place, so only its new columns are copied. */
static void refresh_shortlist(ksv_newton *newton) {
    ksv_prepared *prepared = newton->prepared;
    ksv_basis *basis = &newton->basis, *list = &prepared->shortlist;
    list->columns = basis->columns;
    if (list->count == 0)
        return;
    flag_best_rows(basis, prepared);
    for (size_t i = 0; i < list->count; i++) {
        if (prepared->is_listed[prepared->sources[i]])
            prepared->is_listed[prepared->sources[i]] = false;
        else
            prepared->sources[i] = SIZE_MAX;
    }
    ksv_basis_reserve(list, list->columns);
    for (size_t i = 0, newcomer = 0; i < list->count; i++) {
        if (prepared->sources[i] == SIZE_MAX) {
            while (!prepared->is_listed[newcomer])
                newcomer++;
            prepared->sources[i] = newcomer++;
            prepared->copied[i] = 0;
        }
        size_t source = prepared->sources[i];
        list->rows[i] = basis->rows[source];
        list->residual[i] = basis->residual[source];
        for (size_t k = 0; k < basis->outputs; k++)
            *ksv_basis_residual(list, i, k) = *ksv_basis_residual(basis, source, k);
        list->power[i] = basis->power[source];
        list->floor[i] = basis->floor[source];
        ksv_points_set(&list->points, i, newton->train, list->rows[i]);
    }
    ksv_share_out(newton->scope,
                  (ksv_chore){.task = copy_new_entries,
                              .context = newton,
                              .items = list->padded / KSV_PANEL,
                              .flops = KSV_FLOPS_A_READ * (double)(KSV_PANEL * list->columns)});
}

static slot *find_slot(ksv_prepared *prepared, size_t row) {
    for (slot *s = prepared->slots; s < prepared->slots + prepared->budgets.slots; s++)
        if (s->sweep && s->row == row)
            return s;
    return NULL;
}

size_t ksv_usable_slots(const ksv_newton_budgets *budgets, size_t rows, size_t columns) {
    return ksv_max(1, ksv_min(budgets->slots, budgets->slot_values / rows + columns / 8));
}

static size_t usable_slots(const ksv_newton *newton) {
    return ksv_usable_slots(&newton->prepared->budgets, newton->train->count,
                            newton->basis.columns);
}

/* Takes the slot that has gone unwanted longest. */
static slot *claim_slot(ksv_newton *newton, size_t row, const double *point,
                        const double *entries) {
    slot *slots = newton->prepared->slots, *oldest = slots;
    for (slot *s = slots; s < slots + usable_slots(newton); s++)
        oldest = s->sweep < oldest->sweep ? s : oldest;
    assert(oldest->sweep < newton->prepared->sweep);
    if (!oldest->column) {
        oldest->column = ksv_alloc(newton->scope, newton->basis.padded, sizeof(double));
        oldest->entries = ksv_alloc(newton->scope, newton->basis.most_columns, sizeof(double));
        oldest->point = ksv_alloc(newton->scope, newton->train->inputs, sizeof(double));
    }
    memcpy(oldest->point, point, newton->train->inputs * sizeof *point);
    oldest->row = row;
    oldest->depth = newton->basis.columns;
    oldest->sweep = newton->prepared->sweep;
    memcpy(oldest->entries, entries, oldest->depth * sizeof *entries);
    return oldest;
}

/* Twice as many as the last sweep served. */
static size_t picks_to_rehearse(const ksv_newton *newton) {
    const ksv_basis *basis = &newton->basis;
    const ksv_newton_budgets *budgets = &newton->prepared->budgets;
    if (newton->train->count * basis->columns < budgets->cached_values)
        return 1;
    size_t wanted =
        ksv_max(LEAST_REHEARSED, 2 * (basis->columns - newton->prepared->columns_at_sweep));
    return ksv_min(ksv_min(wanted, budgets->tile_columns),
                   ksv_min(usable_slots(newton), basis->most_columns - basis->columns));
}

/* Wants at most `picks` slots: the next pick's, and its likely successors'. Returns how many of
 * them it has newly claimed, and leaves the rows of those in `entries`. */
static size_t rehearse(ksv_newton *newton, size_t picks, size_t step, slot **claimed) {
    ksv_prepared *prepared = newton->prepared;
    ksv_basis *list = &prepared->shortlist;
    know_row_from(newton, 0);
    memcpy(prepared->entries, prepared->row, newton->basis.columns * sizeof(double));
    claimed[0] = claim_slot(newton, newton->next.row, newton->basis.point, prepared->entries);
    size_t count = 1;
    if (picks == 1)
        return count;
    refresh_shortlist(newton);
    for (size_t wanted = 1; wanted < picks;) {
        double *entries = prepared->entries + count * step;
        ksv_pick pick = ksv_basis_pick(list, newton->team, newton->rule, 0, entries);
        if (pick.score < 0)
            break;
        slot *kept = find_slot(prepared, pick.row);
        wanted += kept != claimed[0];
        if (kept) {
            kept->sweep = prepared->sweep;
            memcpy(kept->entries, entries, newton->basis.columns * sizeof *entries);
        } else {
            claimed[count++] = claim_slot(newton, pick.row, list->point, entries);
        }
        bool is_prepared = kept && kept != claimed[0]; /* the first is claimed, but still empty */
        for (size_t k = 0; k < list->padded && is_prepared; k++)
            prepared->work[k] = k < list->count ? kept->column[prepared->sources[k]] : 0;
        ksv_samples centre = as_row(newton, pick.row, list->point);
        if (!is_prepared)
            ksv_kernel_column(newton->kernel, &centre, 0, &list->points, 0, list->count,
                              prepared->work);
        ksv_basis_add(list, newton->team, &pick, prepared->work, is_prepared ? kept->depth : 0,
                      entries);
    }
    return count;
}

typedef struct {
    const ksv_newton *newton;
    size_t count, step; /* of the claimed slots; between their entries */
} preparation;

/* Wanted slots of earlier sweeps catch up too, while the tile is in the cache. */
static void prepare_tiles(ksv_scope *scope, void *context, size_t first_tile, size_t end_tile) {
    const preparation *self = context;
    const ksv_newton *newton = self->newton;
    const ksv_basis *basis = &newton->basis;
    const ksv_prepared *prepared = newton->prepared;
    slot **claimed = prepared->claimed;
    double *tile = ksv_alloc(scope, self->count * KSV_TILE, sizeof *tile);
    for (size_t first = first_tile * KSV_TILE; first < end_tile * KSV_TILE; first += KSV_TILE) {
        size_t rows = ksv_min(KSV_TILE, basis->padded - first);
        for (size_t c = 0; c < self->count; c++) {
            ksv_samples centre = as_row(newton, claimed[c]->row, claimed[c]->point);
            ksv_kernel_column(newton->kernel, &centre, 0, &basis->points, first, rows,
                              tile + c * KSV_TILE);
        }
        ksv_basis_combine(basis, first, 0, prepared->entries, self->step, self->count, tile);
        for (size_t c = 0; c < self->count; c++)
            memcpy(claimed[c]->column + first, tile + c * KSV_TILE, rows * sizeof(double));
        for (const slot *s = prepared->slots; s < prepared->slots + prepared->budgets.slots; s++)
            if (s->sweep == prepared->sweep)
                ksv_basis_combine(basis, first, s->depth, s->entries, 0, 1, s->column + first);
    }
}

static slot *sweep(ksv_newton *newton) {
    ksv_prepared *prepared = newton->prepared;
    const ksv_basis *basis = &newton->basis;
    size_t picks = picks_to_rehearse(newton);
    size_t step = ksv_padded(basis->columns + picks) + 8; /* rows fall in different cache sets */
    prepared->entries = ksv_grow(newton->scope, prepared->entries, picks * step, sizeof(double));
    prepared->sweep++;
    prepared->columns_at_sweep = basis->columns;
    size_t count = rehearse(newton, picks, step, prepared->claimed);
    double each = ksv_kernel_flops(basis->points.inputs) + 2 * (double)basis->columns;
    ksv_share_out(
        newton->scope,
        (ksv_chore){.task = prepare_tiles,
                    .context = &(preparation){.newton = newton, .count = count, .step = step},
                    .items = ksv_ceil_div(basis->padded, KSV_TILE),
                    .flops = each * (double)(KSV_TILE * count)});
    for (slot *s = prepared->slots; s < prepared->slots + prepared->budgets.slots; s++)
        s->depth = s->sweep == prepared->sweep ? basis->columns : s->depth;
    return prepared->claimed[0];
}

void ksv_newton_step(ksv_newton *newton) {
    const ksv_pick *pick = &newton->next;
    size_t last = newton->basis.columns;
    slot *ready = find_slot(newton->prepared, pick->row);
    if (!ready)
        ready = sweep(newton);
    know_row_from(newton, ready->depth);
    memcpy(ready->entries + ready->depth, newton->prepared->row + ready->depth,
           (last - ready->depth) * sizeof(double));
    ksv_basis_add(&newton->basis, newton->team, pick, ready->column, ready->depth, ready->entries);
    for (size_t k = 0; k < last; k++)
        ready->entries[k] = -ready->entries[k];
    ksv_triangle_append(&newton->factor, ready->entries, sqrt(pick->power));
    for (size_t k = 0; k < newton->basis.outputs; k++)
        newton->coefficients[k * newton->basis.most_columns + last] = newton->basis.picked[k];
    ready->sweep = 0;
    if (pick->rank == newton->team->rank)
        newton->prepared->is_centre[pick->index] = true;
    pick_next(newton);
}

/* Prepared columns change no bit, so they are not kept. */
void ksv_newton_keep(ksv_newton *newton, ksv_archive *archive) {
    ksv_basis *basis = &newton->basis;
    ksv_shard shard = ksv_team_shard(newton->team, newton->train->count);
    ksv_basis_keep(basis, shard, archive);
    ksv_keep_factor(archive, "newton", &newton->factor, true);
    ksv_keep_bytes(archive, "coefficients", newton->coefficients,
                   basis->most_columns * basis->outputs * sizeof(double));
    double *flags = newton->prepared->work;
    for (size_t i = 0; i < basis->count; i++)
        flags[i] = newton->prepared->is_centre[i];
    ksv_keep_shard(archive, "is_centre", flags, shard, 1, false);
    if (archive->put)
        return;
    for (size_t i = 0; i < basis->count; i++)
        newton->prepared->is_centre[i] = flags[i] != 0;
    newton->prepared->columns_at_sweep = basis->columns;
    pick_next(newton);
}
