#include "solvers/slots.h"

#include <assert.h>
#include <stdlib.h>

ksv_slots ksv_slots_new(const ksv_basis *basis, const ksv_kernel *kernel, const ksv_samples *train,
                        size_t count) {
    return (ksv_slots){.basis = basis,
                       .kernel = kernel,
                       .train = train,
                       .all = ksv_alloc(basis->scope, count, sizeof(ksv_slot)),
                       .wanted = ksv_alloc(basis->scope, count, sizeof(ksv_slot *)),
                       .count = count,
                       .sweep = 1};
}

void ksv_slots_clear(ksv_slots *slots) {
    for (size_t i = 0; i < slots->count; i++)
        slots->all[i].sweep = 0;
}

ksv_slot *ksv_slots_find(const ksv_slots *slots, size_t row) {
    for (ksv_slot *s = slots->all; s < slots->all + slots->count; s++)
        if (s->sweep && s->row == row)
            return s;
    return NULL;
}

static ksv_slot *claim(ksv_slots *slots, size_t usable, size_t row, const double *point) {
    const ksv_basis *basis = slots->basis;
    ksv_slot *oldest = slots->all;
    for (ksv_slot *s = slots->all; s < slots->all + usable; s++)
        oldest = s->sweep < oldest->sweep ? s : oldest;
    assert(oldest->sweep < slots->sweep);
    if (!oldest->column) {
        oldest->column = ksv_alloc(basis->scope, basis->padded, sizeof(double));
        oldest->entries = ksv_alloc(basis->scope, basis->most_columns, sizeof(double));
        oldest->point = ksv_alloc(basis->scope, slots->train->inputs, sizeof(double));
    }
    memcpy(oldest->point, point, slots->train->inputs * sizeof *point);
    oldest->row = row;
    oldest->depth = 0;
    return oldest;
}

ksv_slot *ksv_slots_want(ksv_slots *slots, size_t usable, size_t row, const double *point) {
    ksv_slot *slot = ksv_slots_find(slots, row);
    if (!slot)
        slot = claim(slots, usable, row, point);
    slot->sweep = slots->sweep;
    return slots->wanted[slots->wanted_count++] = slot;
}

typedef struct {
    const ksv_slots *slots;
    ksv_plan *plan;
    size_t step; /* between the factors' rows */
} sweep;

/* Of the wanted slots first to end − 1, which are of one depth. */
static void prepare_tile(const sweep *self, size_t row, size_t first, size_t end, double *tile) {
    const ksv_slots *slots = self->slots;
    const ksv_basis *basis = slots->basis;
    size_t depth = slots->wanted[first]->depth, rows = ksv_min(KSV_TILE, basis->padded - row);
    for (size_t c = first; c < end; c++) {
        const ksv_slot *slot = slots->wanted[c];
        ksv_samples centre = ksv_row_at(slots->train, slot->row, slot->point);
        double *column = tile + (c - first) * KSV_TILE;
        if (depth)
            memcpy(column, slot->column + row, rows * sizeof *tile);
        else
            ksv_kernel_column(slots->kernel, &centre, 0, &basis->points, row, rows, column);
    }
    ksv_basis_combine(basis, row, depth, slots->factors + first * self->step, self->step,
                      end - first, tile);
    for (size_t c = first; c < end; c++)
        memcpy(slots->wanted[c]->column + row, tile + (c - first) * KSV_TILE, rows * sizeof *tile);
}

static void sweep_tiles(ksv_scope *scope, void *context, size_t first_tile, size_t end_tile) {
    const sweep *self = context;
    const ksv_slots *slots = self->slots;
    double *tile = ksv_alloc(scope, slots->wanted_count * KSV_TILE, sizeof *tile);
    for (size_t row = first_tile * KSV_TILE; row < end_tile * KSV_TILE; row += KSV_TILE) {
        for (size_t first = 0, end = 0; first < slots->wanted_count; first = end) {
            while (end < slots->wanted_count &&
                   slots->wanted[end]->depth == slots->wanted[first]->depth)
                end++;
            prepare_tile(self, row, first, end, tile);
        }
        if (self->plan)
            ksv_plan_play(scope, self->plan, slots->basis, row);
    }
}

static int by_depth(const void *first, const void *second) {
    size_t a = (*(ksv_slot *const *)first)->depth, b = (*(ksv_slot *const *)second)->depth;
    return KSV_ORDER(a, b);
}

void ksv_slots_sweep(ksv_slots *slots, ksv_plan *plan) {
    const ksv_basis *basis = slots->basis;
    size_t count = slots->wanted_count,
           step = ksv_padded(basis->columns) + 8; /* rows fall in different cache sets */
    qsort((void *)slots->wanted, count, sizeof(ksv_slot *), by_depth);
    slots->factors = ksv_grow(basis->scope, slots->factors, count * step, sizeof(double));
    double flops = 0;
    for (size_t c = 0; c < count; c++) {
        const ksv_slot *slot = slots->wanted[c];
        size_t missing = basis->columns - slot->depth;
        memcpy(slots->factors + c * step, slot->entries + slot->depth, missing * sizeof(double));
        flops += ksv_kernel_flops(basis->points.inputs) + 2 * (double)missing;
    }
    ksv_parallel_for(basis->scope,
                     (ksv_loop){.task = sweep_tiles,
                                .context = &(sweep){.slots = slots, .plan = plan, .step = step},
                                .items = ksv_ceil_div(basis->padded, KSV_TILE),
                                .flops = flops * (double)KSV_TILE});
    for (size_t c = 0; c < count; c++)
        slots->wanted[c]->depth = basis->columns;
    slots->wanted_count = 0;
    slots->sweep++;
}
