#include "solvers/logistic_refit.h"

#include "base/sharding.h"
#include "numeric/threads.h"
#include "solvers/softmax.h"

#include <pthread.h>

#define CACHED_VALUES ((size_t)32000000) /* of the kernel, on each rank */

/* One evaluation, in the weights α = L⁻ᵀc of the kernels. */
typedef struct {
    const ksv_logistic_refit *refit;
    ksv_shard shard;
    size_t columns, outputs, tiles; /* the last, of the whole team */
    double *cache;                  /* the first tiles' kernel values */
    size_t cached;
    bool is_cache_filled;
    double *alpha, *losses; /* the second for each tile */
    int64_t *sums;          /* the gradient in fixed point, whose sums are exact */
    double scale;
    pthread_mutex_t lock;
} pass;

static void add_tiles(ksv_scope *scope, void *context, size_t first, size_t end) {
    pass *self = context;
    size_t size = self->columns * self->outputs, values = self->columns * KSV_TILE;
    double *gradient = ksv_alloc(scope, size, sizeof *gradient),
           *room = end > self->cached ? ksv_alloc(scope, values, sizeof *room) : NULL;
    for (size_t index = first; index < end; index++) {
        size_t row = self->shard.first + index * KSV_TILE;
        ksv_samples rows = ksv_slice(&self->refit->rows, row,
                                     ksv_min(KSV_TILE, self->shard.count - index * KSV_TILE));
        if (ksv_total_weight(&rows) == 0)
            continue;
        double *tile = index < self->cached ? self->cache + index * values : room;
        if (index >= self->cached || !self->is_cache_filled) {
            ksv_points points = ksv_points_new(scope, &rows, 0, rows.count);
            for (size_t k = 0; k < self->columns; k++)
                ksv_kernel_column(self->refit->newton->kernel, &self->refit->centres, k, &points, 0,
                                  rows.count, tile + k * KSV_TILE);
            ksv_release(points.panels);
        }
        self->losses[row / KSV_TILE] = ksv_softmax_loss(scope, &rows, tile, KSV_TILE, self->columns,
                                                        self->alpha, gradient, NULL);
        pthread_mutex_lock(&self->lock);
        for (size_t i = 0; i < size && isfinite(self->losses[row / KSV_TILE]); i++)
            self->sums[i] += (int64_t)(gradient[i] * self->scale);
        pthread_mutex_unlock(&self->lock);
    }
}

static double loss(ksv_scope *scope, void *context, const double *c, double *gradient) {
    pass *self = context;
    const ksv_newton *newton = self->refit->newton;
    size_t size = self->columns * self->outputs;
    memcpy(self->alpha, c, size * sizeof *c);
    for (size_t k = 0; k < self->outputs; k++)
        ksv_cholesky_backward(&newton->factor, self->alpha + k * self->columns);
    memset(self->sums, 0, size * sizeof *self->sums);
    memset(self->losses, 0, self->tiles * sizeof *self->losses);
    ksv_parallel_for(scope, (ksv_loop){.task = add_tiles,
                                       .context = self,
                                       .items = ksv_ceil_div(self->shard.count, KSV_TILE),
                                       .flops = KSV_FLOPS_A_READ * (double)(KSV_TILE * size)});
    self->is_cache_filled = true;
    ksv_team_add(newton->team, self->sums, size);
    ksv_team_gather(newton->team, self->losses, self->tiles);
    for (size_t i = 0; i < size; i++)
        gradient[i] = (double)self->sums[i] / self->scale;
    for (size_t k = 0; k < self->outputs; k++)
        ksv_cholesky_forward(&newton->factor, gradient + k * self->columns);
    double total = 0;
    for (size_t i = 0; i < self->tiles; i++)
        total += self->losses[i];
    return total;
}

void ksv_refit_logits(const ksv_logistic_refit *refit, double *coefficients) {
    const ksv_basis *basis = &refit->newton->basis;
    ksv_scope *scope = ksv_scope_child(refit->newton->scope);
    size_t columns = basis->columns, outputs = basis->outputs;
    pass self = {.refit = refit,
                 .shard = ksv_team_shard(refit->newton->team, refit->rows.count),
                 .columns = columns,
                 .outputs = outputs,
                 .tiles = ksv_ceil_div(refit->rows.count, KSV_TILE),
                 .alpha = ksv_alloc(scope, columns, outputs * sizeof(double)),
                 .sums = ksv_alloc(scope, columns, outputs * sizeof(int64_t)),
                 .scale = 0x1p61 /
                          ksv_total_weight(&refit->rows), /* no slope or kernel value is above 1 */
                 .lock = PTHREAD_MUTEX_INITIALIZER};
    self.losses = ksv_alloc(scope, self.tiles, sizeof(double));
    self.cached =
        ksv_min(ksv_ceil_div(self.shard.count, KSV_TILE), CACHED_VALUES / KSV_TILE / columns);
    self.cache = ksv_alloc_huge(scope, self.cached * KSV_TILE, columns * sizeof(double));
    double *c = ksv_alloc(scope, columns, outputs * sizeof *c),
           *precisions = ksv_alloc(scope, columns, sizeof *precisions);
    for (size_t i = 0; i < columns * outputs; i++) {
        c[i] = coefficients[i / columns * basis->most_columns + i % columns];
        precisions[i % columns] = refit->curvature * refit->ridge;
    }
    ksv_minimise_penalised(
        scope,
        &(ksv_penalised){.loss = loss,
                         .context = &self,
                         .outputs = outputs,
                         .precisions = precisions,
                         .factor = ksv_least_squares_factor(refit->squares, refit->ridge),
                         .curvature = refit->curvature,
                         .most_evaluations = refit->most_evaluations,
                         .deadline = refit->deadline},
        c);
    for (size_t k = 0; k < outputs; k++)
        memcpy(coefficients + k * basis->most_columns, c + k * columns, columns * sizeof *c);
    ksv_scope_free(scope);
}
