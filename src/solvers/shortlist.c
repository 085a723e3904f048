#include "solvers/shortlist.h"

#include "numeric/select.h"

ksv_shortlist *ksv_shortlist_new(const ksv_slots *whole, size_t count) {
    const ksv_basis *basis = whole->basis;
    ksv_scope *scope = basis->scope;
    ksv_shard rows = {.first = count ? basis->rows[0] : 0, .count = count};
    ksv_shortlist *list = ksv_alloc(scope, 1, sizeof *list);
    *list = (ksv_shortlist){
        .basis = ksv_basis_new(scope, whole->kernel, whole->train, rows, basis->most_columns),
        .whole = whole,
        .sources = ksv_alloc(scope, count, sizeof(size_t)),
        .copied = ksv_alloc(scope, count, sizeof(size_t)),
        .is_listed = ksv_alloc(scope, basis->count, sizeof(bool)),
        .work = ksv_alloc(scope, basis->padded, sizeof(double))};
    list->basis.is_unordered = true;
    list->spares = ksv_slots_new(&list->basis, whole->kernel, whole->train, whole->count);
    for (size_t i = 0; i < count; i++)
        list->sources[i] = i;
    return list;
}

static void flag_best_rows(ksv_shortlist *list) {
    const ksv_basis *whole = list->whole->basis;
    size_t room = list->basis.count;
    memcpy(list->work, whole->scores, whole->count * sizeof(double));
    double threshold = ksv_select(list->work, whole->count, whole->count - room);
    for (size_t i = 0; i < whole->count; i++)
        room -= list->is_listed[i] = whole->scores[i] > threshold;
    for (size_t i = 0; room > 0; i++)
        if (whole->scores[i] == threshold) {
            list->is_listed[i] = true;
            room--;
        }
}

/* Chunk by chunk, so that the shortlist's side stays in the cache. */
static void copy_new_entries(ksv_scope *scope, void *context, size_t first_panel,
                             size_t end_panel) {
    (void)scope;
    ksv_shortlist *list = context;
    const ksv_basis *own = &list->basis;
    for (size_t chunk = 0; chunk < own->columns; chunk += KSV_CHUNK)
        for (size_t i = first_panel * KSV_PANEL, end = ksv_min(chunk + KSV_CHUNK, own->columns);
             i < ksv_min(end_panel * KSV_PANEL, own->count); i++) {
            if (list->copied[i] >= end)
                continue;
            const double *from =
                ksv_basis_at(list->whole->basis, list->sources[i], list->copied[i]);
            double *to = ksv_basis_at(own, i, list->copied[i]);
            for (size_t k = 0; k < end - list->copied[i]; k++)
                to[k * KSV_PANEL] = from[k * KSV_PANEL];
            list->copied[i] = end;
        }
}

/* A row that stays on the shortlist keeps its place, so only its new columns are copied. */
void ksv_shortlist_refresh(ksv_shortlist *list) {
    const ksv_basis *whole = list->whole->basis;
    ksv_basis *own = &list->basis;
    own->columns = whole->columns;
    ksv_slots_clear(&list->spares);
    if (own->count == 0)
        return;
    flag_best_rows(list);
    for (size_t i = 0; i < own->count; i++) {
        if (list->is_listed[list->sources[i]])
            list->is_listed[list->sources[i]] = false;
        else
            list->sources[i] = SIZE_MAX;
    }
    ksv_basis_reserve(own, own->columns);
    for (size_t i = 0, newcomer = 0; i < own->count; i++) {
        if (list->sources[i] == SIZE_MAX) {
            while (!list->is_listed[newcomer])
                newcomer++;
            list->sources[i] = newcomer++;
            list->copied[i] = 0;
        }
        size_t source = list->sources[i];
        own->rows[i] = whole->rows[source];
        own->residual[i] = whole->residual[source];
        for (size_t k = 0; k < whole->outputs; k++)
            *ksv_basis_residual(own, i, k) = *ksv_basis_residual(whole, source, k);
        own->power[i] = whole->power[source];
        own->floor[i] = whole->floor[source];
        ksv_points_set(&own->points, i, list->whole->train, own->rows[i]);
    }
    ksv_parallel_for(own->scope,
                     (ksv_loop){.task = copy_new_entries,
                                .context = list,
                                .items = own->padded / KSV_PANEL,
                                .flops = KSV_FLOPS_A_READ * (double)(KSV_PANEL * own->columns)});
}

/* Of the rows that have no column yet; the count if there is none. It uses up the scores. */
static size_t next_best(ksv_shortlist *list) {
    const ksv_basis *own = &list->basis;
    while (true) {
        size_t best = 0;
        for (size_t i = 1; i < own->count; i++)
            best = own->scores[i] > own->scores[best] ? i : best;
        if (own->scores[best] < 0)
            return own->count;
        own->scores[best] = -1;
        const ksv_slot *slot = ksv_slots_find(list->whole, own->rows[best]);
        if (!(slot && slot->depth) && !ksv_slots_find(&list->spares, own->rows[best]))
            return best;
    }
}

/* They come from the pick's own rank, so one collective shares them. Each is sent as its row
 * number plus 1, its inputs and its entries. */
static void want_runners_up(ksv_shortlist *list, ksv_team *team, const ksv_pick *pick,
                            size_t count) {
    const ksv_basis *own = &list->basis;
    size_t inputs = own->points.inputs, size = 1 + inputs + own->columns;
    list->message = ksv_grow(own->scope, list->message, count * size, sizeof(double));
    double *end = list->message + count * size;
    memset(list->message, 0, count * size * sizeof(double));
    for (double *at = list->message; at < end && pick->rank == team->rank; at += size) {
        size_t index = next_best(list);
        if (index == own->count)
            break;
        at[0] = (double)(own->rows[index] + 1);
        ksv_points_row(&own->points, index, at + 1);
        ksv_basis_entries(own, index, 0, own->columns, at + 1 + inputs);
    }
    ksv_team_gather(team, list->message, count * size);
    for (const double *at = list->message; at < end && at[0] > 0; at += size)
        memcpy(
            ksv_slots_want(&list->spares, list->spares.count, (size_t)at[0] - 1, at + 1)->entries,
            at + 1 + inputs, own->columns * sizeof *at);
}

void ksv_shortlist_add(ksv_shortlist *list, ksv_team *team, const ksv_pick *pick,
                       const ksv_slot *slot, size_t runners_up) {
    ksv_basis *own = &list->basis;
    if (slot->depth) {
        for (size_t i = 0; i < own->padded; i++)
            list->work[i] = i < own->count ? slot->column[list->sources[i]] : 0;
        ksv_basis_add(own, team, pick, list->work, slot->depth, slot->entries);
        return;
    }
    ksv_slot *spare = ksv_slots_find(&list->spares, pick->row);
    if (!spare) {
        spare = ksv_slots_want(&list->spares, list->spares.count, pick->row, slot->point);
        memcpy(spare->entries, slot->entries, own->columns * sizeof(double));
        if (runners_up)
            want_runners_up(list, team, pick, ksv_min(runners_up, list->spares.count - 1));
        ksv_slots_sweep(&list->spares, NULL);
    }
    ksv_basis_add(own, team, pick, spare->column, spare->depth, slot->entries);
    spare->sweep = 0;
}
