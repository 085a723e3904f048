#include "solvers/refit.h"

#include "solvers/normal.h"
#include "solvers/state.h"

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

/* A column's squared norm is at most the number of tiles times that of its greatest tile. */
static bool choose_scales(ksv_refit *refit, size_t first, size_t count) {
    const ksv_basis *basis = &refit->newton->basis;
    double *bounds = refit->scales + first;
    for (size_t c = 0; c < count; c++)
        for (size_t tile = 0; tile < basis->count; tile += KSV_TILE) {
            double square = 0;
            for (size_t i = tile; i < ksv_min(tile + KSV_TILE, basis->count); i++)
                square += *ksv_basis_at(basis, i, first + c) * *ksv_basis_at(basis, i, first + c);
            bounds[c] = fmax(bounds[c], isnan(square) ? INFINITY : square);
        }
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
    ksv_product product = {.out_step = KSV_PANEL, .term_step = KSV_PANEL};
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
            product.next = product.factors + KSV_CHUNK * KSV_PANEL;
            basis->loops->multiply(&product);
        }
    }
}

/* At most a panel of new columns. */
static void take_in(ksv_refit *refit, size_t first, size_t count) {
    const ksv_newton *newton = refit->newton;
    size_t end = first + count, outputs = newton->basis.outputs, size = (end + outputs) * KSV_PANEL;
    double *parts = ksv_alloc(newton->scope, size, sizeof *parts);
    int64_t *sums = ksv_alloc(newton->scope, size, sizeof *sums);
    for (size_t tile = 0; tile < newton->basis.count; tile += KSV_TILE) {
        sum_tile(newton, tile, first, count, parts);
        for (size_t k = 0; k < end + outputs; k++)
            ksv_fixed_add(sums + k * KSV_PANEL, parts + k * KSV_PANEL, refit->scales + first,
                          k < end ? refit->scales[k] : refit->target_scales[k - end], count);
    }
    ksv_team_add(newton->team, sums, size);
    for (size_t k = 0; k < outputs; k++)
        for (size_t c = 0; c < count; c++)
            refit->moments[k * newton->basis.most_columns + first + c] =
                (double)sums[(end + k) * KSV_PANEL + c] / refit->scales[first + c] /
                refit->target_scales[k];
    ksv_normal_extend(&refit->factor, count, sums, KSV_PANEL, refit->scales, refit->ridge);
    ksv_release(parts);
    ksv_release(sums);
}

bool ksv_refit_update(ksv_refit *refit) {
    size_t columns = refit->newton->basis.columns;
    while (refit->factor.size < columns) {
        size_t first = refit->factor.size, count = ksv_min(KSV_PANEL, columns - first);
        if (!choose_scales(refit, first, count))
            return false;
        take_in(refit, first, count);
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
