#include "solvers/refit.h"

#include "solvers/normal.h"
#include "solvers/state.h"

#include <pthread.h>

ksv_refit *ksv_refit_new(const ksv_newton *newton, double ridge) {
    ksv_scope *scope = newton->scope;
    size_t most = newton->basis.most_columns;
    ksv_refit *refit = ksv_alloc(scope, 1, sizeof *refit);
    size_t outputs = newton->basis.outputs;
    *refit = (ksv_refit){.newton = newton,
                         .ridge = ridge,
                         .target_scales = ksv_alloc(scope, outputs, sizeof(double)),
                         .factor = {.scope = scope},
                         .scales = ksv_alloc(scope, most, sizeof(double)),
                         .moments = ksv_alloc(scope, most, outputs * sizeof(double)),
                         .coefficients = ksv_alloc(scope, most, outputs * sizeof(double))};
    for (size_t k = 0; k < outputs; k++) {
        ksv_samples one = ksv_one_output(scope, newton->train, k);
        refit->target_scales[k] = ksv_fixed_scale_of(one.y, one.count);
        ksv_release(one.y);
    }
    return refit;
}

/* At most a panel of new columns. */
typedef struct {
    const ksv_refit *refit;
    size_t first, count;
    int64_t *sums;
    pthread_mutex_t lock; /* of the sums */
} intake;

static void bound_columns(ksv_scope *scope, void *context, size_t first, size_t end) {
    (void)scope;
    const intake *self = context;
    const ksv_basis *basis = &self->refit->newton->basis;
    for (size_t tile = 0; tile < basis->count; tile += KSV_TILE)
        for (size_t k = self->first + first; k < self->first + end; k++) {
            double square = 0, *bound = self->refit->scales + k;
            for (size_t row = tile; row < ksv_min(tile + KSV_TILE, basis->count);
                 row += KSV_PANEL) {
                const double *column = ksv_basis_at(basis, row, k);
                for (size_t i = 0; i < ksv_min(KSV_PANEL, basis->count - row); i++)
                    square += column[i] * column[i];
            }
            *bound = fmax(*bound, isnan(square) ? INFINITY : square);
        }
}

/* A column's squared norm is at most the number of tiles times that of its greatest tile. */
static bool choose_scales(intake *self) {
    const ksv_refit *refit = self->refit;
    size_t count = self->count;
    double *bounds = refit->scales + self->first;
    ksv_share_out(refit->newton->scope,
                  (ksv_chore){.task = bound_columns,
                              .context = self,
                              .items = count,
                              .flops = KSV_FLOPS_A_READ * (double)refit->newton->basis.count});
    ksv_team_max(refit->newton->team, bounds, count);
    for (size_t c = 0; c < count; c++) {
        if (!(bounds[c] < KSV_LARGEST))
            return false;
        bounds[c] = ksv_fixed_scale(bounds[c] *
                                    (double)ksv_ceil_div(refit->newton->train->count, KSV_TILE));
    }
    return true;
}

/* parts[k][c] = Σ V[i][k]·V[i][first + c] over one tile of rows; the outputs stand in as the last
 * k. */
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
    intake *self = context;
    const ksv_refit *refit = self->refit;
    size_t end = self->first + self->count, outputs = refit->newton->basis.outputs,
           size = (end + outputs) * KSV_PANEL;
    double *parts = ksv_alloc(scope, size, sizeof *parts);
    int64_t *sums = ksv_alloc(scope, size, sizeof *sums);
    for (size_t tile = first_tile; tile < end_tile; tile++) {
        sum_tile(refit->newton, tile * KSV_TILE, self->first, self->count, parts);
        for (size_t k = 0; k < end + outputs; k++)
            ksv_fixed_add(sums + k * KSV_PANEL, parts + k * KSV_PANEL, refit->scales + self->first,
                          k < end ? refit->scales[k] : refit->target_scales[k - end], self->count);
    }
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < size; i++)
        self->sums[i] += sums[i];
    pthread_mutex_unlock(&self->lock);
}

static void take_in(ksv_refit *refit, intake *self) {
    const ksv_newton *newton = refit->newton;
    size_t first = self->first, count = self->count, end = first + count,
           outputs = newton->basis.outputs, size = (end + outputs) * KSV_PANEL;
    int64_t *sums = self->sums = ksv_alloc(newton->scope, size, sizeof *sums);
    ksv_share_out(newton->scope, (ksv_chore){.task = sum_tiles,
                                             .context = self,
                                             .items = ksv_ceil_div(newton->basis.count, KSV_TILE),
                                             .flops = 2 * (double)(KSV_TILE * size)});
    ksv_team_add(newton->team, sums, size);
    for (size_t k = 0; k < outputs; k++)
        for (size_t c = 0; c < count; c++)
            refit->moments[k * newton->basis.most_columns + first + c] =
                (double)sums[(end + k) * KSV_PANEL + c] / refit->scales[first + c] /
                refit->target_scales[k];
    ksv_normal_extend(&refit->factor, count, sums, KSV_PANEL, refit->scales, refit->ridge);
    ksv_release(sums);
}

bool ksv_refit_update(ksv_refit *refit) {
    size_t columns = refit->newton->basis.columns;
    while (refit->factor.size < columns) {
        intake next = {.refit = refit,
                       .first = refit->factor.size,
                       .count = ksv_min(KSV_PANEL, columns - refit->factor.size),
                       .lock = PTHREAD_MUTEX_INITIALIZER};
        if (!choose_scales(&next))
            return false;
        take_in(refit, &next);
    }
    const ksv_basis *basis = &refit->newton->basis;
    ksv_solve_outputs(&refit->factor, refit->moments, refit->coefficients, basis->outputs,
                      basis->most_columns);
    return true;
}

void ksv_refit_keep(ksv_refit *refit, ksv_archive *archive) {
    const ksv_basis *basis = &refit->newton->basis;
    size_t bytes = basis->most_columns * sizeof(double);
    ksv_keep_factor(archive, "refit", &refit->factor, true);
    ksv_keep_bytes(archive, "scales", refit->scales, bytes);
    ksv_keep_bytes(archive, "moments", refit->moments, basis->outputs * bytes);
}
