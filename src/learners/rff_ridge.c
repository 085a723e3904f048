/* Rahimi and Recht, Random features for large-scale kernel machines, 2007.
 *
 * One step of ridge regression on random Fourier features. It minimises
 *
 *     Σ weight·(y − wᵀψ)² + ridge·|w|².
 *
 * It needs 16·D² bytes. */
#include "learners/learner.h"
#include "numeric/blas.h"
#include "solvers/normal.h"
#include "solvers/tile_iterator.h"

enum { TILES_BETWEEN_REPORTS = 16 };

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    const double a_cube = 1e-11, a_pair = 1e-8; /* seconds to factor, and to round the sums */
    const double pairs_a_collective = 1000;     /* the one reduction is long */
    double n = (double)shape->train, d = ksv_number(settings, "features");
    return (ksv_cost){.evaluations = 2 * n * d,
                      .flops = 2 * n * d * d,
                      .serial_seconds = a_cube * d * d * d + a_pair * d * d,
                      .collectives = d * d / pairs_a_collective,
                      .bytes = KSV_VALUE_BYTES * d * (2 * d + (double)(KSV_TILE + shape->inputs)),
                      .terms = d};
}

typedef struct {
    const ksv_learner *learner;
    ksv_normal *normal;
    ksv_normal_block block;
    ksv_tile_iterator iterator;
    const ksv_shard *tiles; /* in hand */
} summing;

/* Adds each tile's part of ΨᵀΨ, and as a further column its part of Ψᵀy. */
static void add_tiles(ksv_scope *scope, void *context, size_t first, size_t end) {
    summing *self = context;
    const ksv_model *model = &self->learner->model;
    size_t size = model->count, step = ksv_padded(size);
    ksv_features features = ksv_features_borrow(scope, model->features, KSV_TILE);
    double *psi = ksv_alloc(scope, KSV_TILE * step, sizeof *psi),
           *parts = ksv_alloc(scope, self->block.size, sizeof *parts);
    for (const ksv_shard *tile = self->tiles + first; tile < self->tiles + end; tile++) {
        if (tile->count == 0)
            continue;
        ksv_samples rows = ksv_slice(self->learner->train, tile->first, tile->count);
        ksv_features_by_row(&features, &rows, psi);
        if (rows.weights)
            rows.y = ksv_weigh_tile(scope, &rows, psi, size, step, 1);
        ksv_outer_product(scope, parts, size, rows.count, psi, step);
        ksv_matrix_product(scope, parts + size * step, step, size, 1, rows.count,
                           (ksv_operand){.values = psi, .step = step},
                           (ksv_operand){.values = rows.y, .step = rows.count});
        ksv_normal_add(self->normal, &self->block, parts);
    }
}

static void serialise(void *context, ksv_archive *archive) {
    summing *self = context;
    ksv_tiles_serialise(&self->iterator, archive);
    ksv_serialise_sums(archive, "sums", self->iterator.team, self->block.sums, self->block.size);
}

static void step(ksv_learner *learner) {
    ksv_model *model = &learner->model;
    const ksv_samples *train = learner->train;
    ksv_scope *scope = ksv_scope_child(learner->scope);
    size_t size = model->count, length = ksv_padded(size);
    double column_square = 2 * ksv_total_weight(train) / (double)size; /* ψ² ≤ 2/D */
    ksv_normal *normal = ksv_normal_new(scope, learner->team, size, column_square, 1,
                                        &(double){ksv_target_square(train, 0)});
    summing self = {.learner = learner,
                    .normal = normal,
                    .block = ksv_normal_block_new(normal, 0, size, length),
                    .iterator = ksv_tiles_new(scope, learner->team, train->count)};
    ksv_checkpoint_loop(learner->observer.checkpoint, scope, "tiles", serialise, &self);
    for (ksv_tile_iterator *iterator = &self.iterator; iterator->turn < iterator->turns;) {
        ksv_loop loop = {.task = add_tiles,
                         .context = &self,
                         .flops = (double)(KSV_TILE * self.block.size),
                         .bytes = (double)((self.block.size + KSV_TILE * length) * sizeof(double))};
        self.tiles = ksv_tiles_take_some(scope, iterator, TILES_BETWEEN_REPORTS, &loop.items);
        ksv_parallel_for(scope, loop);
        ksv_release((void *)self.tiles);
        ksv_learner_report(learner, (double)iterator->turn / (double)iterator->turns);
    }
    ksv_normal_extend(normal, &self.block, ksv_number(&learner->settings, "ridge"));
    ksv_cholesky_solve(&normal->factor,
                       memcpy(model->weights, normal->moments, size * sizeof(double)));
    learner->updates = learner->steps = 1;
    ksv_scope_free(scope);
}

static const ksv_param ridge = {.name = "ridge",
                                .type = KSV_REAL,
                                .fallback = "0.1",
                                .help = "the weight of the squared norm against the squared errors",
                                .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-10, .to = 10}};

const ksv_learner_type ksv_rff_ridge_learner = {
    .about = {.name = "rff_ridge",
              .summary = "Ridge regression on random Fourier features",
              .paper = KSV_RAHIMI,
              .params = KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ridge,
                                   &ksv_features_param, &ksv_map_param)},
    .model = KSV_RANDOM_FEATURES,
    .pace = KSV_ONE_STEP,
    .numerics_version = 1,
    .takes_weights = true,
    .is_sharded = true,
    .cost = cost,
    .step = step};
