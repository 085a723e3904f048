#include "solvers/basis.h"

ksv_basis ksv_basis_new(ksv_scope *scope, const ksv_kernel *kernel, const ksv_samples *train,
                        ksv_shard shard, size_t most_columns) {
    size_t padded = ksv_padded(shard.count), outputs = ksv_outputs(train);
    ksv_basis basis = {
        .scope = scope,
        .loops = kernel->loops,
        .count = shard.count,
        .padded = padded,
        .rows = ksv_alloc(scope, padded, sizeof(size_t)),
        .points = ksv_points_new(scope, train, shard.first, shard.count),
        .residual = ksv_alloc(scope, padded, sizeof(double)),
        .power = ksv_alloc(scope, padded, sizeof(double)),
        .scores = ksv_alloc(scope, padded, sizeof(double)),
        .floor = ksv_alloc(scope, padded, sizeof(double)),
        .chunks = ksv_alloc(scope, ksv_ceil_div(most_columns, KSV_CHUNK), sizeof(double *)),
        .most_columns = most_columns,
        .outputs = outputs,
        .picked = ksv_alloc(scope, outputs, sizeof(double)),
        .point = ksv_alloc(scope, train->inputs, sizeof(double))};
    if (outputs > 1) {
        basis.weights = ksv_alloc(scope, outputs, sizeof(double));
        basis.residuals = ksv_alloc(scope, padded, outputs * sizeof(double));
        basis.largest = ksv_alloc(scope, padded, sizeof(double));
        for (size_t k = 0; k < outputs; k++)
            basis.weights[k] = ksv_output_weight(train, k);
    }
    for (size_t i = 0; i < padded; i++) {
        basis.rows[i] = shard.first + i;
        basis.floor[i] = INFINITY;
    }
    return basis;
}

void ksv_basis_reserve(ksv_basis *basis, size_t columns) {
    for (size_t first = 0; first < columns; first += KSV_CHUNK)
        if (!basis->chunks[first / KSV_CHUNK])
            basis->chunks[first / KSV_CHUNK] = ksv_alloc_huge(
                basis->scope, basis->padded * ksv_min(KSV_CHUNK, basis->most_columns - first),
                sizeof(double));
}

ksv_basis ksv_basis_tile(ksv_scope *scope, const ksv_basis *basis, size_t row) {
    size_t rows = ksv_min(KSV_TILE, basis->padded - row), outputs = basis->outputs,
           chunks = ksv_ceil_div(basis->most_columns, KSV_CHUNK);
    ksv_basis tile = {.loops = basis->loops,
                      .count = ksv_min(KSV_TILE, basis->count - row),
                      .padded = rows,
                      .rows = basis->rows + row,
                      .residual = ksv_duplicate(scope, basis->residual + row, rows, sizeof(double)),
                      .power = ksv_duplicate(scope, basis->power + row, rows, sizeof(double)),
                      .floor = ksv_duplicate(scope, basis->floor + row, rows, sizeof(double)),
                      .scores = ksv_alloc(scope, rows, sizeof(double)),
                      .chunks = ksv_alloc(scope, chunks, sizeof(double *)),
                      .columns = basis->columns,
                      .most_columns = basis->most_columns,
                      .outputs = outputs,
                      .weights = basis->weights};
    for (size_t k = 0; k < chunks && basis->chunks[k]; k++)
        tile.chunks[k] = ksv_basis_at(basis, row, k * KSV_CHUNK);
    if (outputs > 1) {
        tile.residuals =
            ksv_duplicate(scope, basis->residuals + row * outputs, rows * outputs, sizeof(double));
        tile.largest = ksv_duplicate(scope, basis->largest + row, rows, sizeof(double));
    }
    return tile;
}

/* A message is always one item. */
static void keep_better(void *into, const void *from, size_t count) {
    (void)count;
    ksv_pick *kept = into;
    const ksv_pick *other = from;
    double largest = fmax(kept->largest, other->largest);
    if (ksv_pick_beats(other, kept))
        memcpy(kept, other, sizeof *kept + other->attached * sizeof(double));
    kept->largest = largest;
}

void ksv_pick_best(ksv_team *team, ksv_pick *pick) {
    ksv_team_reduce(team, pick, 1, sizeof *pick + pick->attached * sizeof(double), keep_better);
}

void ksv_basis_weigh(ksv_basis *basis) {
    static const double none[KSV_PANEL];
    for (size_t i = 0; i < basis->padded && basis->outputs > 1; i += KSV_PANEL)
        basis->loops->deflate(ksv_basis_residual(basis, i, 0), none, basis->weights, basis->weights,
                              basis->outputs, basis->residual + i, basis->largest + i);
}

/* A tolerance is in each output's own units, and not in those of the norm. */
static double largest_of_outputs(const ksv_basis *basis) {
    double largest = 0;
    for (size_t i = 0; i < basis->count; i++)
        largest =
            basis->largest[i] > largest && basis->floor[i] < INFINITY ? basis->largest[i] : largest;
    return largest;
}

ksv_pick ksv_basis_best(const ksv_basis *basis, ksv_rule rule, double least) {
    ksv_pick pick = {.score = -1};
    for (size_t tile = 0; tile < basis->padded; tile += KSV_TILE) {
        double best = basis->loops->score(
            basis->scores + tile, basis->residual + tile, basis->power + tile, basis->floor + tile,
            ksv_min(KSV_TILE, basis->padded - tile), rule, &pick.largest);
        if (best > pick.score) {
            pick.score = best;
            pick.index = tile;
        }
    }
    if (basis->outputs > 1 && isfinite(pick.largest))
        pick.largest = largest_of_outputs(basis);
    if (pick.score >= least) {
        while (basis->scores[pick.index] != pick.score)
            pick.index++;
        for (size_t i = pick.index + 1; basis->is_unordered && i < basis->count; i++)
            if (basis->scores[i] == pick.score && basis->rows[i] < basis->rows[pick.index])
                pick.index = i;
        pick.row = basis->rows[pick.index];
        pick.residual = basis->residual[pick.index];
        pick.power = basis->power[pick.index];
    }
    return pick;
}

void ksv_basis_entries(const ksv_basis *basis, size_t index, size_t first, size_t end,
                       double *out) {
    while (first < end) {
        const double *from = ksv_basis_at(basis, index, first);
        size_t count = ksv_min(KSV_CHUNK - first % KSV_CHUNK, end - first);
        for (size_t k = 0; k < count; k++)
            *out++ = -from[k * KSV_PANEL];
        first += count;
    }
}

ksv_pick ksv_basis_pick(ksv_basis *basis, ksv_team *team, ksv_rule rule, size_t first,
                        double *entries) {
    size_t shared = basis->columns - first, residuals = basis->outputs > 1 ? basis->outputs : 0;
    ksv_pick pick = ksv_basis_best(basis, rule, 0);
    pick.rank = team->rank;
    pick.attached = shared + residuals + basis->points.inputs;
    basis->message =
        ksv_grow(basis->scope, basis->message, sizeof pick + pick.attached * sizeof(double), 1);
    *basis->message = pick;
    double *attached = (double *)(basis->message + 1);
    if (pick.score >= 0) {
        ksv_basis_entries(basis, pick.index, first, basis->columns, attached);
        for (size_t k = 0; k < residuals; k++)
            attached[shared + k] = *ksv_basis_residual(basis, pick.index, k);
        ksv_points_row(&basis->points, pick.index, attached + shared + residuals);
    }
    ksv_pick_best(team, basis->message);
    memcpy(basis->point, attached + shared + residuals, basis->points.inputs * sizeof(double));
    pick = *basis->message;
    memcpy(entries + first, attached, shared * sizeof(double));
    for (size_t k = 0; k < basis->outputs && pick.score >= 0; k++)
        basis->picked[k] = (residuals ? attached[shared + k] : pick.residual) / sqrt(pick.power);
    return pick;
}

void ksv_basis_share_row(const ksv_basis *basis, ksv_team *team, const ksv_pick *pick, size_t first,
                         size_t end, double *entries) {
    if (pick->rank == team->rank)
        ksv_basis_entries(basis, pick->index, first, end, entries + first);
    else
        memset(entries + first, 0, (end - first) * sizeof *entries);
    ksv_team_gather(team, entries + first, end - first);
}

void ksv_basis_combine(const ksv_basis *basis, size_t row, size_t first, const double *factors,
                       size_t step, size_t count, double *out) {
    ksv_product product = {.columns = count,
                           .out_step = KSV_TILE,
                           .term_step = KSV_PANEL,
                           .factor_step = 1,
                           .column_step = step,
                           .factors = factors};
    size_t rows = ksv_min(KSV_TILE, basis->padded - row);
    for (; first < basis->columns; first += product.depth, product.factors += product.depth) {
        product.depth = ksv_min(KSV_CHUNK - first % KSV_CHUNK, basis->columns - first);
        product.next_count = product.depth * KSV_PANEL;
        for (size_t i = 0; i < rows; i += KSV_PANEL) {
            product.out = out + i;
            product.terms = ksv_basis_at(basis, row + i, first);
            product.next = ksv_basis_after(basis, row + i, first, basis->columns);
            basis->loops->multiply(&product);
        }
    }
}

void ksv_basis_eliminate(const ksv_basis *basis, size_t index, size_t column, const ksv_pick *pick,
                         const double *picked, const double *schur) {
    double pivot = sqrt(pick->power), *values = ksv_basis_at(basis, index, column);
    basis->loops->eliminate(values, basis->residual + index, basis->power + index, schur, pivot,
                            pick->residual / pivot);
    if (basis->outputs > 1)
        basis->loops->deflate(ksv_basis_residual(basis, index, 0), values, picked, basis->weights,
                              basis->outputs, basis->residual + index, basis->largest + index);
}

void ksv_basis_close(ksv_basis *basis, size_t row) {
    if (basis->count && row - basis->rows[0] < basis->count)
        basis->floor[row - basis->rows[0]] = INFINITY;
}

typedef struct {
    ksv_basis *basis;
    const ksv_pick *pick;
    double *column;
    size_t depth;
    const double *entries;
} addition;

static void add_to_tiles(ksv_scope *scope, void *context, size_t first, size_t end) {
    (void)scope;
    const addition *self = context;
    const ksv_basis *basis = self->basis;
    for (size_t i = first * KSV_TILE; i < ksv_min(end * KSV_TILE, basis->padded); i += KSV_PANEL) {
        if (i % KSV_TILE == 0)
            ksv_basis_combine(basis, i, self->depth, self->entries + self->depth, 0, 1,
                              self->column + i);
        ksv_basis_eliminate(basis, i, basis->columns, self->pick, basis->picked, self->column + i);
    }
}

void ksv_basis_add(ksv_basis *basis, const ksv_team *team, const ksv_pick *pick, double *column,
                   size_t depth, const double *entries) {
    const size_t row_vectors = 4;
    ksv_basis_reserve(basis, basis->columns + 1);
    ksv_parallel_for(basis->scope,
                     (ksv_loop){.task = add_to_tiles,
                                .context = &(addition){.basis = basis,
                                                       .pick = pick,
                                                       .column = column,
                                                       .depth = depth,
                                                       .entries = entries},
                                .items = ksv_ceil_div(basis->padded, KSV_TILE),
                                .flops = KSV_FLOPS_A_READ *
                                         (double)(KSV_TILE * (basis->columns - depth +
                                                              basis->outputs + row_vectors))});
    if (pick->rank == team->rank)
        basis->floor[pick->index] = INFINITY;
    basis->columns++;
}

void ksv_basis_serialise(ksv_basis *basis, ksv_shard shard, ksv_archive *archive) {
    KSV_SERIALISE(archive, basis->columns);
    ksv_basis_reserve(basis, basis->columns);
    for (size_t first = 0; first < basis->columns; first += KSV_CHUNK) {
        size_t width = ksv_min(KSV_CHUNK, basis->most_columns - first);
        ksv_serialise_shard(archive, ksv_format(archive->scope, "basis_%zu", first),
                            basis->chunks[first / KSV_CHUNK], shard, width,
                            first + width <= basis->columns);
    }
    ksv_serialise_shard(archive, "residual", basis->residual, shard, 1, false);
    ksv_serialise_shard(archive, "power", basis->power, shard, 1, false);
    ksv_serialise_shard(archive, "floor", basis->floor, shard, 1, false);
    if (basis->outputs == 1)
        return;
    ksv_serialise_shard(archive, "residuals", basis->residuals, shard, basis->outputs, false);
    ksv_serialise_shard(archive, "largest", basis->largest, shard, 1, false);
}
