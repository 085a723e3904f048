#include "solvers/least_squares.h"

#include "numeric/blas.h"
#include "solvers/normal.h"

#define BLOCK ((size_t)128)
enum { MOST_PARTS = 3 };

struct ksv_least_squares {
    const ksv_newton *newton;
    size_t parts, ends[MOST_PARTS];
    size_t columns; /* that the sums cover */
    ksv_normal *normal;
    ksv_normal_block *blocks;
    double ridge;
};

ksv_least_squares *ksv_least_squares_new(const ksv_newton *newton, double total_weight,
                                         const double *target_squares) {
    ksv_scope *scope = newton->scope;
    size_t most = newton->basis.most_columns, outputs = newton->basis.outputs;
    ksv_least_squares *self = ksv_alloc(scope, 1, sizeof *self);
    double column_square = 2 * total_weight; /* |V| ≤ 1, but for rounding */
    *self = (ksv_least_squares){
        .newton = newton,
        .normal = ksv_normal_new(scope, newton->team, most, column_square, outputs, target_squares),
        .blocks = ksv_alloc(scope, ksv_ceil_div(most, BLOCK), sizeof(ksv_normal_block))};
    return self;
}

/* Tiles to add to the sums of the blocks from `first_column` on. */
typedef struct {
    ksv_least_squares *squares;
    size_t first_column;
    size_t first_row, end_row;          /* of the basis */
    const ksv_samples *tiles, *centres; /* or else of other rows */
} intake;

/* `tile` is [column][row]. */
static void add_products(ksv_scope *scope, const intake *job, const double *tile, size_t rows,
                         const double *y, double *products) {
    ksv_least_squares *self = job->squares;
    size_t outputs = self->newton->basis.outputs;
    for (size_t first = job->first_column; first < self->columns; first += BLOCK) {
        size_t end = ksv_min(first + BLOCK, self->columns);
        ksv_operand block = {
            .values = tile + first * KSV_TILE, .step = KSV_TILE, .is_transposed = true};
        ksv_matrix_product(scope, products, BLOCK, end - first, end, rows, block,
                           (ksv_operand){.values = tile, .step = KSV_TILE});
        ksv_matrix_product(scope, products + end * BLOCK, BLOCK, end - first, outputs, rows, block,
                           (ksv_operand){.values = y, .step = outputs, .is_transposed = true});
        ksv_normal_add(self->normal, &self->blocks[first / BLOCK], products);
    }
}

static ksv_samples copy_tile(const intake *job, size_t index, double *tile) {
    const ksv_newton *newton = job->squares->newton;
    size_t start = (job->first_row / KSV_TILE + index) * KSV_TILE,
           row = ksv_max(start, job->first_row), end = ksv_min(start + KSV_TILE, job->end_row),
           held = newton->basis.rows[0];
    for (size_t from = row, to; from < end; from = to) {
        to = ksv_min(end, (from / KSV_PANEL + 1) * KSV_PANEL);
        for (size_t k = 0; k < job->squares->columns; k++)
            memcpy(tile + k * KSV_TILE + from - row, ksv_basis_at(&newton->basis, from - held, k),
                   (to - from) * sizeof(double));
    }
    return ksv_slice(newton->train, row, end - row);
}

static ksv_samples compute_tile(ksv_scope *scope, const intake *job, size_t index, double *tile) {
    const ksv_newton *newton = job->squares->newton;
    const ksv_samples *rows = &job->tiles[index];
    ksv_points points = ksv_points_new(scope, rows, 0, rows->count);
    for (size_t k = 0; k < job->squares->columns; k++)
        ksv_kernel_column(newton->kernel, job->centres, k, &points, 0, rows->count,
                          tile + k * KSV_TILE);
    ksv_cholesky_forward_rows(&newton->factor, tile, rows->count, KSV_TILE);
    return *rows;
}

static void add_tiles(ksv_scope *scope, void *context, size_t first, size_t end) {
    const intake *job = context;
    size_t columns = job->squares->columns, outputs = job->squares->newton->basis.outputs;
    double *tile = ksv_alloc(scope, columns * KSV_TILE, sizeof *tile),
           *products = ksv_alloc(scope, (columns + outputs) * BLOCK, sizeof *products);
    for (size_t index = first; index < end; index++) {
        ksv_samples rows =
            job->tiles ? compute_tile(scope, job, index, tile) : copy_tile(job, index, tile);
        if (rows.weights)
            rows.y = ksv_weigh_tile(scope, &rows, tile, columns, 1, KSV_TILE);
        add_products(scope, job, tile, rows.count, rows.y, products);
    }
}

static void take_in(intake job, size_t tiles) {
    double columns = (double)job.squares->columns;
    ksv_parallel_for(
        job.squares->newton->scope,
        (ksv_loop){.task = add_tiles,
                   .context = &job,
                   .items = tiles,
                   .flops = (double)KSV_TILE * columns * (columns - (double)job.first_column),
                   .bytes = (double)((KSV_TILE + BLOCK) * sizeof(double)) * columns});
}

/* Of those rows that this rank holds. */
static void add_part(ksv_least_squares *self, size_t part, size_t first_column) {
    ksv_shard shard = ksv_team_shard(self->newton->team, self->newton->train->count);
    size_t first = ksv_max(part ? self->ends[part - 1] : 0, shard.first),
           end = ksv_min(self->ends[part], shard.first + shard.count);
    if (first < end)
        take_in(
            (intake){
                .squares = self, .first_column = first_column, .first_row = first, .end_row = end},
            ksv_ceil_div(end, KSV_TILE) - first / KSV_TILE);
}

static void clear_block(ksv_least_squares *self, size_t first) {
    ksv_normal_block *block = &self->blocks[first / BLOCK];
    ksv_release(block->sums);
    *block =
        ksv_normal_block_new(self->normal, first, ksv_min(first + BLOCK, self->columns), BLOCK);
}

/* A block that was not whole is summed afresh. */
static void take_in_columns(ksv_least_squares *self) {
    size_t first = self->columns / BLOCK * BLOCK;
    if (self->columns == self->newton->basis.columns)
        return;
    self->columns = self->newton->basis.columns;
    self->normal->factor.size = ksv_min(self->normal->factor.size, first);
    for (size_t column = first; column < self->columns; column += BLOCK)
        clear_block(self, column);
    for (size_t part = 0; part < self->parts; part++)
        add_part(self, part, first);
}

void ksv_least_squares_add_part(ksv_least_squares *self, size_t end) {
    self->ends[self->parts] = end;
    add_part(self, self->parts++, 0);
    self->normal->factor.size = 0;
}

void ksv_least_squares_add_tiles(ksv_least_squares *self, const ksv_samples *tiles, size_t count,
                                 const ksv_samples *centres) {
    take_in_columns(self);
    self->normal->factor.size = 0;
    take_in((intake){.squares = self, .tiles = tiles, .centres = centres}, count);
}

const ksv_triangle *ksv_least_squares_factor(ksv_least_squares *self, double ridge) {
    take_in_columns(self);
    if (ridge != self->ridge)
        self->normal->factor.size = 0;
    self->ridge = ridge;
    for (size_t first = self->normal->factor.size; first < self->columns; first += BLOCK) {
        const ksv_normal_block *own = &self->blocks[first / BLOCK];
        ksv_normal_block totals = ksv_normal_block_new(self->normal, first, own->end, BLOCK);
        memcpy(totals.sums, own->sums, own->size * sizeof *own->sums);
        ksv_normal_extend(self->normal, &totals, ridge);
        ksv_release(totals.sums);
    }
    return &self->normal->factor;
}

void ksv_least_squares_solve(ksv_least_squares *self, double ridge, double *coefficients) {
    ksv_least_squares_factor(self, ridge);
    ksv_normal_solve(self->normal, coefficients);
}

/* The next solve factors the sums again. */
void ksv_least_squares_serialise(ksv_least_squares *self, ksv_archive *archive) {
    KSV_SERIALISE(archive, self->parts);
    KSV_SERIALISE(archive, self->ends);
    KSV_SERIALISE(archive, self->columns);
    for (size_t first = 0; first < self->columns; first += BLOCK) {
        if (archive->get)
            clear_block(self, first);
        ksv_serialise_sums(archive, ksv_format(archive->scope, "sums_%zu", first),
                           self->newton->team, self->blocks[first / BLOCK].sums,
                           self->blocks[first / BLOCK].size);
    }
}
