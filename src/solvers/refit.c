#include "solvers/refit.h"

#include "solvers/state.h"

ksv_refit *ksv_refit_new(const ksv_newton *newton, double ridge) {
    ksv_scope *scope = newton->scope;
    size_t most = newton->basis.most_columns, outputs = newton->basis.outputs;
    double *squares = ksv_alloc(scope, outputs, sizeof *squares);
    for (size_t k = 0; k < outputs; k++)
        squares[k] = ksv_target_square(newton->train, k);
    ksv_refit *refit = ksv_alloc(scope, 1, sizeof *refit);
    *refit = (ksv_refit){.newton = newton,
                         .ridge = ridge,
                         .normal = ksv_normal_new(scope, newton->team, most, 1, outputs, squares),
                         .coefficients = ksv_alloc(scope, most, outputs * sizeof(double))};
    return refit;
}

/* At most a panel of new columns. */
typedef struct {
    const ksv_refit *refit;
    ksv_normal_block block;
    double bounds[KSV_PANEL];
} intake;

static void bound_columns(ksv_scope *scope, void *context, size_t first, size_t end) {
    (void)scope;
    intake *self = context;
    const ksv_basis *basis = &self->refit->newton->basis;
    const ksv_samples *train = self->refit->newton->train;
    for (size_t tile = 0; tile < basis->count; tile += KSV_TILE)
        for (size_t k = first; k < end; k++) {
            double square = 0, *bound = self->bounds + k;
            for (size_t row = tile; row < ksv_min(tile + KSV_TILE, basis->count);
                 row += KSV_PANEL) {
                const double *column = ksv_basis_at(basis, row, self->block.first + k);
                for (size_t i = 0; i < ksv_min(KSV_PANEL, basis->count - row); i++)
                    square += ksv_weight_of(train, basis->rows[row + i]) * column[i] * column[i];
            }
            *bound = fmax(*bound, isnan(square) ? INFINITY : square);
        }
}

/* A column's squared norm is at most the number of tiles times that of its greatest tile. */
static bool choose_scales(intake *self) {
    const ksv_refit *refit = self->refit;
    size_t count = self->block.end - self->block.first;
    double *bounds = self->bounds;
    ksv_parallel_for(refit->newton->scope,
                     (ksv_loop){.task = bound_columns,
                                .context = self,
                                .items = count,
                                .flops = KSV_FLOPS_A_READ * (double)refit->newton->basis.count});
    ksv_team_max(refit->newton->team, bounds, count);
    for (size_t c = 0; c < count; c++) {
        if (!(bounds[c] < KSV_LARGEST))
            return false;
        ksv_normal_bound(refit->normal, self->block.first + c,
                         bounds[c] * (double)ksv_ceil_div(refit->newton->train->count, KSV_TILE));
    }
    return true;
}

/* parts[k][c] = Σ weightᵢ·V[i][k]·V[i][first + c] over one tile of rows; the outputs stand in as
 * the last k. */
static void sum_tile(const ksv_newton *newton, size_t tile, size_t first, size_t count,
                     double *parts) {
    const ksv_basis *basis = &newton->basis;
    size_t rows = ksv_min(KSV_TILE, basis->count - tile), end = first + count;
    _Alignas(64) double transposed[KSV_TILE][KSV_PANEL] = {{0}};
    for (size_t row = 0; row < rows; row += KSV_PANEL)
        for (size_t c = 0; c < count; c++) {
            const double *column = ksv_basis_at(basis, tile + row, first + c);
            for (size_t i = 0; i < KSV_PANEL; i++)
                transposed[row + i][c] = column[i];
        }
    for (size_t i = 0; newton->train->weights && i < rows; i++)
        for (size_t c = 0; c < count; c++)
            transposed[i][c] *= newton->train->weights[basis->rows[tile + i]];
    memset(parts, 0, (end + basis->outputs) * KSV_PANEL * sizeof *parts);
    ksv_product product = {
        .out_step = KSV_PANEL, .term_step = KSV_PANEL, .spare_rows = KSV_PANEL - count};
    for (size_t k = 0; k <= end; k += product.columns) {
        product.out = parts + k * KSV_PANEL;
        product.columns = k < end ? ksv_min(KSV_CHUNK, end - k) : basis->outputs;
        product.factor_step = k < end ? 1 : basis->outputs;
        product.column_step = k < end ? KSV_PANEL : 1;
        for (size_t row = 0; row < rows; row += KSV_PANEL) {
            product.terms = transposed[row];
            product.depth = ksv_min(KSV_PANEL, rows - row);
            product.factors = k < end ? ksv_basis_at(basis, tile + row, k)
                                      : ksv_targets(newton->train, basis->rows[tile + row]);
            product.next = ksv_basis_after(basis, tile + row, ksv_min(k, end - 1), end);
            product.next_count = product.columns * KSV_PANEL;
            basis->loops->multiply(&product);
        }
    }
}

static void sum_tiles(ksv_scope *scope, void *context, size_t first_tile, size_t end_tile) {
    const intake *self = context;
    const ksv_normal_block *block = &self->block;
    double *parts = ksv_alloc(scope, block->size, sizeof *parts);
    for (size_t tile = first_tile; tile < end_tile; tile++) {
        sum_tile(self->refit->newton, tile * KSV_TILE, block->first, block->end - block->first,
                 parts);
        ksv_normal_add(self->refit->normal, block, parts);
    }
}

bool ksv_refit_update(ksv_refit *refit) {
    const ksv_basis *basis = &refit->newton->basis;
    for (size_t first; (first = refit->normal->factor.size) < basis->columns;) {
        intake next = {.refit = refit,
                       .block = ksv_normal_block_new(refit->normal, first,
                                                     ksv_min(first + KSV_PANEL, basis->columns),
                                                     KSV_PANEL)};
        if (!choose_scales(&next))
            return false;
        ksv_parallel_for(refit->newton->scope,
                         (ksv_loop){.task = sum_tiles,
                                    .context = &next,
                                    .items = ksv_ceil_div(basis->count, KSV_TILE),
                                    .flops = 2 * (double)(KSV_TILE * next.block.size)});
        ksv_normal_extend(refit->normal, &next.block, refit->ridge);
        ksv_release(next.block.sums);
    }
    ksv_normal_solve(refit->normal, refit->coefficients);
    return true;
}

void ksv_refit_serialise(ksv_refit *refit, ksv_archive *archive) {
    ksv_normal *normal = refit->normal;
    ksv_serialise_factor(archive, "refit", &normal->factor, true);
    ksv_serialise_bytes(archive, "scales", normal->scales, normal->most * sizeof(double));
    ksv_serialise_bytes(archive, "moments", normal->moments,
                        normal->outputs * normal->most * sizeof(double));
}
