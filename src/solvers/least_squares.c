#include "solvers/least_squares.h"

#include "numeric/blas.h"
#include "solvers/normal.h"

#define BLOCK ((size_t)128)
enum { MOST_PARTS = 3 };

struct ksv_least_squares {
    const ksv_newton *newton;
    size_t parts, ends[MOST_PARTS];
    size_t columns; /* that the sums cover */
    /* For each block, this member's sums [k][i] of column k times the block's column i. The last k
     * stand for the outputs. */
    int64_t **sums;
    double *scales, *target_scales;
    double *tile, *products; /* [column][row]; a tile's part of a block's sums */
    ksv_triangle factor;
    double ridge, *moments;
};

ksv_least_squares *ksv_least_squares_new(const ksv_newton *newton, size_t rows,
                                         const double *target_squares) {
    ksv_scope *scope = newton->scope;
    size_t most = newton->basis.most_columns, outputs = newton->basis.outputs;
    ksv_least_squares *self = ksv_alloc(scope, 1, sizeof *self);
    *self =
        (ksv_least_squares){.newton = newton,
                            .sums = ksv_alloc(scope, ksv_ceil_div(most, BLOCK), sizeof(int64_t *)),
                            .scales = ksv_alloc(scope, most, sizeof(double)),
                            .target_scales = ksv_alloc(scope, outputs, sizeof(double)),
                            .tile = ksv_alloc(scope, most * KSV_TILE, sizeof(double)),
                            .products = ksv_alloc(scope, (most + outputs) * BLOCK, sizeof(double)),
                            .factor = {.scope = scope},
                            .moments = ksv_alloc(scope, most, outputs * sizeof(double))};
    for (size_t k = 0; k < outputs; k++)
        self->target_scales[k] = ksv_fixed_scale(fmax(target_squares[k], 1e-290));
    for (size_t k = 0; k < most; k++)
        self->scales[k] = ksv_fixed_scale(2 * (double)rows); /* |V| ≤ 1, but for rounding */
    return self;
}

/* Adds the rows in `tile` to the sums of the blocks from column `first` on. */
static void add_products(ksv_least_squares *self, size_t rows, const double *y, size_t first) {
    ksv_scope *scope = self->newton->scope;
    size_t outputs = self->newton->basis.outputs;
    for (; first < self->columns; first += BLOCK) {
        size_t end = ksv_min(first + BLOCK, self->columns);
        ksv_operand block = {
            .values = self->tile + first * KSV_TILE, .step = KSV_TILE, .is_transposed = true};
        ksv_matrix_product(scope, self->products, BLOCK, end - first, end, rows, block,
                           (ksv_operand){.values = self->tile, .step = KSV_TILE});
        ksv_matrix_product(scope, self->products + end * BLOCK, BLOCK, end - first, outputs, rows,
                           block,
                           (ksv_operand){.values = y, .step = outputs, .is_transposed = true});
        for (size_t k = 0; k < end + outputs; k++)
            ksv_fixed_add(self->sums[first / BLOCK] + k * BLOCK, self->products + k * BLOCK,
                          self->scales + first,
                          k < end ? self->scales[k] : self->target_scales[k - end], end - first);
    }
}

/* Of those rows that this member holds, tile by tile. */
static void add_part(ksv_least_squares *self, size_t part, size_t first_column) {
    const ksv_basis *basis = &self->newton->basis;
    ksv_shard shard = ksv_team_shard(self->newton->team, self->newton->train->count);
    size_t end = ksv_min(self->ends[part], shard.first + shard.count);
    for (size_t row = ksv_max(part ? self->ends[part - 1] : 0, shard.first), next; row < end;
         row = next) {
        next = ksv_min(end, (row / KSV_TILE + 1) * KSV_TILE);
        for (size_t from = row, to; from < next; from = to) {
            to = ksv_min(next, (from / KSV_PANEL + 1) * KSV_PANEL);
            for (size_t k = 0; k < self->columns; k++)
                memcpy(self->tile + k * KSV_TILE + from - row,
                       ksv_basis_at(basis, from - shard.first, k), (to - from) * sizeof(double));
        }
        add_products(self, next - row, ksv_targets(self->newton->train, row), first_column);
    }
}

static size_t block_size(const ksv_least_squares *self, size_t first) {
    return (first + BLOCK + self->newton->basis.outputs) * BLOCK;
}

static void clear_block(ksv_least_squares *self, size_t first) {
    ksv_release(self->sums[first / BLOCK]);
    self->sums[first / BLOCK] =
        ksv_alloc(self->newton->scope, block_size(self, first), sizeof(int64_t));
}

/* A block that was not whole is summed afresh. */
static void take_in_columns(ksv_least_squares *self) {
    size_t first = self->columns / BLOCK * BLOCK;
    if (self->columns == self->newton->basis.columns)
        return;
    self->columns = self->newton->basis.columns;
    self->factor.size = ksv_min(self->factor.size, first);
    for (size_t column = first; column < self->columns; column += BLOCK)
        clear_block(self, column);
    for (size_t part = 0; part < self->parts; part++)
        add_part(self, part, first);
}

void ksv_least_squares_add_part(ksv_least_squares *self, size_t end) {
    self->ends[self->parts] = end;
    add_part(self, self->parts++, 0);
    self->factor.size = 0;
}

void ksv_least_squares_add_tile(ksv_least_squares *self, const ksv_samples *rows,
                                const ksv_samples *centres) {
    ksv_scope *scope = ksv_scope_child(self->newton->scope);
    take_in_columns(self);
    self->factor.size = 0;
    if (rows->count > 0) {
        ksv_points points = ksv_points_new(scope, rows, 0, rows->count);
        for (size_t k = 0; k < self->columns; k++)
            ksv_kernel_column(self->newton->kernel, centres, k, &points, 0, rows->count,
                              self->tile + k * KSV_TILE);
        ksv_cholesky_forward_rows(&self->newton->factor, self->tile, rows->count, KSV_TILE);
        add_products(self, rows->count, rows->y, 0);
    }
    ksv_scope_free(scope);
}

void ksv_least_squares_solve(ksv_least_squares *self, double ridge, double *coefficients) {
    take_in_columns(self);
    if (ridge != self->ridge)
        self->factor.size = 0;
    self->ridge = ridge;
    size_t outputs = self->newton->basis.outputs, most = self->newton->basis.most_columns;
    int64_t *totals =
        ksv_alloc(self->newton->scope, (self->columns + outputs) * BLOCK, sizeof *totals);
    for (size_t first = self->factor.size; first < self->columns; first += BLOCK) {
        size_t end = ksv_min(first + BLOCK, self->columns), size = (end + outputs) * BLOCK;
        ksv_team_add(self->newton->team,
                     memcpy(totals, self->sums[first / BLOCK], size * sizeof *totals), size);
        for (size_t k = 0; k < outputs; k++)
            for (size_t i = first; i < end; i++)
                self->moments[k * most + i] = (double)totals[(end + k) * BLOCK + i - first] /
                                              self->scales[i] / self->target_scales[k];
        ksv_normal_extend(&self->factor, end - first, totals, BLOCK, self->scales, ridge);
    }
    ksv_release(totals);
    ksv_solve_outputs(&self->factor, self->moments, coefficients, outputs, most);
}

/* The next solve factors the sums again. */
void ksv_least_squares_keep(ksv_least_squares *self, ksv_archive *archive) {
    KSV_KEEP(archive, self->parts);
    KSV_KEEP(archive, self->ends);
    KSV_KEEP(archive, self->columns);
    for (size_t first = 0; first < self->columns; first += BLOCK) {
        if (archive->get)
            clear_block(self, first);
        ksv_keep_sums(archive, ksv_format(archive->scope, "sums_%zu", first), self->newton->team,
                      self->sums[first / BLOCK], block_size(self, first));
    }
}
