/* A⁻¹ = N·Nᵀ with N = −L⁻ᵀ, whose sign makes every step a multiply-add. N is held as
 * [panel][column][row]. */
#include "numeric/inverse.h"

#include "numeric/cholesky.h"

#include <string.h>

enum {
    COLUMNS_AT_ONCE = 6,
    DEPTH = 48,     /* of a product, which then fits the first cache */
    MOST_ROWS = 500 /* beyond these, LAPACK is the faster */
};

/* Adds N's columns from `first` to `end` into `count` later ones, each weighted by its row of L. */
static void take_in(const ksv_loops *loops, const ksv_triangle *factor, double *panel, size_t first,
                    size_t end, size_t count) {
    for (size_t k = first; k < end; k += DEPTH)
        loops->multiply(&(ksv_product){.out = panel + end * KSV_PANEL,
                                       .terms = panel + k * KSV_PANEL,
                                       .factors = ksv_triangle_at(factor, end, k),
                                       .depth = ksv_min(DEPTH, end - k),
                                       .columns = count,
                                       .out_step = KSV_PANEL,
                                       .term_step = KSV_PANEL,
                                       .factor_step = factor->step,
                                       .column_step = 1});
}

static void solve_panel(const ksv_loops *loops, const ksv_triangle *factor, double *panel,
                        size_t top) {
    for (size_t i = top; i < ksv_min(top + KSV_PANEL, factor->size); i++)
        panel[i * KSV_PANEL + i - top] = 1;
    for (size_t first = top; first < factor->size; first += COLUMNS_AT_ONCE) {
        size_t count = ksv_min(COLUMNS_AT_ONCE, factor->size - first),
               start = first - (first - top) % DEPTH;
        if (first == start)
            take_in(loops, factor, panel, top, start, ksv_min(DEPTH, factor->size - first));
        take_in(loops, factor, panel, start, first, count);
        for (size_t j = first; j < first + count; j++) {
            take_in(loops, factor, panel, first, j, 1);
            double scale = -1 / *ksv_triangle_at(factor, j, j);
            for (size_t i = 0; i < KSV_PANEL; i++)
                panel[j * KSV_PANEL + i] *= scale;
        }
    }
}

void ksv_invert_by_panels(ksv_scope *scope, const ksv_loops *loops, ksv_triangle *factor) {
    size_t size = factor->size;
    if (size > MOST_ROWS) {
        ksv_cholesky_invert(factor);
        return;
    }
    double *panels = ksv_alloc(scope, ksv_padded(size), size * sizeof *panels);
    for (size_t top = 0; top < size; top += KSV_PANEL)
        solve_panel(loops, factor, panels + top * size, top);
    for (size_t top = 0; top < size; top += KSV_PANEL)
        for (size_t left = 0; left <= top; left += KSV_PANEL) {
            size_t columns = ksv_min(KSV_PANEL, size - left);
            for (size_t j = left; j < left + columns; j++)
                memset(ksv_triangle_at(factor, top, j), 0, KSV_PANEL * sizeof(double));
            for (size_t k = top; k < size; k += DEPTH)
                loops->multiply(&(ksv_product){.out = ksv_triangle_at(factor, top, left),
                                               .terms = panels + top * size + k * KSV_PANEL,
                                               .factors = panels + left * size + k * KSV_PANEL,
                                               .depth = ksv_min(DEPTH, size - k),
                                               .columns = columns,
                                               .out_step = factor->step,
                                               .term_step = KSV_PANEL,
                                               .factor_step = KSV_PANEL,
                                               .column_step = 1});
        }
    ksv_release(panels);
}
