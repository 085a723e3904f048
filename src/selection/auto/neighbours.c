/* Halves the rows along their widest input, again and again. Ties go by the other inputs, so that
 * the shuffle has no say. */
#include "base/order.h"
#include "selection/auto/block.h"
#include "solvers/rows.h"

#include <stdlib.h>

typedef struct {
    const ksv_samples *rows;
    size_t *order;
    size_t input; /* to sort by */
} splitter;

static int by_input(const void *a, const void *b, void *context) {
    const splitter *self = context;
    size_t i = *(const size_t *)a, j = *(const size_t *)b;
    double x = ksv_row(self->rows, i)[self->input], z = ksv_row(self->rows, j)[self->input];
    int order = x != z ? KSV_ORDER(x, z) : ksv_compare_inputs(self->rows, i, self->rows, j);
    return order ? order : KSV_ORDER(i, j);
}

static double spread_of(const splitter *self, size_t first, size_t end, size_t input) {
    double sum = 0, spread = 0;
    for (size_t i = first; i < end; i++)
        sum += ksv_row(self->rows, self->order[i])[input];
    for (size_t i = first; i < end; i++)
        spread += fabs(ksv_row(self->rows, self->order[i])[input] - sum / (double)(end - first));
    return spread;
}

static void sort_by_widest(splitter *self, size_t first, size_t end) {
    double widest = -1;
    for (size_t k = 0; k < self->rows->inputs; k++) {
        double spread = spread_of(self, first, end, k);
        self->input = spread > widest ? k : self->input;
        widest = fmax(widest, spread);
    }
    qsort_r(self->order + first, end - first, sizeof *self->order, by_input, self);
}

size_t *ksv_order_in_blocks(ksv_scope *scope, const ksv_samples *rows, size_t blocks) {
    splitter self = {.rows = rows, .order = ksv_indices(scope, rows->count)};
    for (size_t pieces = 1; pieces < blocks; pieces *= 2)
        for (size_t piece = 0; piece < pieces; piece++) {
            size_t first = piece * blocks / pieces, end = (piece + 1) * blocks / pieces;
            if (end - first > 1)
                sort_by_widest(&self, ksv_block_start(first, blocks, rows->count),
                               ksv_block_start(end, blocks, rows->count));
        }
    return self.order;
}
