/* Ridge regression on random Fourier features: minimise Σ(y − wᵀψ)² + ridge·|w|². */
#include "learners/learner.h"
#include "numeric/blas.h"
#include "solvers/normal.h"
#include "solvers/tour.h"

#include <pthread.h>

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
    const double *scales;
    ksv_tour tour;
    const ksv_shard *tiles; /* in hand */
    int64_t *sums;
    size_t count;
    pthread_mutex_t lock; /* of the sums */
} summing;

/* Adds each tile's part of ΨᵀΨ, and as a further column its part of Ψᵀy. */
static void add_tiles(ksv_scope *scope, void *context, size_t first, size_t end) {
    summing *self = context;
    const ksv_model *model = &self->learner->model;
    size_t size = model->count, step = ksv_padded(size);
    ksv_features features = ksv_features_borrow(scope, model->features, KSV_TILE);
    double *psi = ksv_alloc(scope, KSV_TILE * step, sizeof *psi),
           *parts = ksv_alloc(scope, self->count, sizeof *parts);
    for (const ksv_shard *tile = self->tiles + first; tile < self->tiles + end; tile++) {
        if (tile->count == 0)
            continue;
        ksv_samples rows = ksv_slice(self->learner->train, tile->first, tile->count);
        ksv_features_by_row(&features, &rows, psi);
        ksv_outer_product(scope, parts, size, rows.count, psi, step);
        ksv_matrix_product(scope, parts + size * step, step, size, 1, rows.count,
                           (ksv_operand){.values = psi, .step = step},
                           (ksv_operand){.values = rows.y, .step = rows.count});
        pthread_mutex_lock(&self->lock);
        for (size_t k = 0; k <= size; k++) {
            size_t top = k < size ? k : 0;
            ksv_fixed_add(self->sums + k * step + top, parts + k * step + top, self->scales,
                          self->scales[k], size - top);
        }
        pthread_mutex_unlock(&self->lock);
    }
}

static void keep(void *context, ksv_archive *archive) {
    summing *self = context;
    ksv_tour_keep(&self->tour, archive);
    ksv_keep_sums(archive, "sums", self->tour.team, self->sums, self->count);
}

static void step(ksv_learner *learner) {
    ksv_model *model = &learner->model;
    const ksv_samples *train = learner->train;
    ksv_scope *scope = ksv_scope_child(learner->scope);
    size_t size = model->count, length = ksv_padded(size);
    double *scales = ksv_alloc(scope, size + 1, sizeof *scales);
    int64_t *sums = ksv_alloc(scope, (size + 1) * length, sizeof *sums);
    for (size_t k = 0; k < size; k++)
        scales[k] = ksv_fixed_scale(2 * (double)train->count / (double)size); /* ψ² ≤ 2/D */
    scales[size] = ksv_fixed_scale_of(train->y, train->count);

    summing self = {.learner = learner,
                    .scales = scales,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .tour = ksv_tour_new(scope, learner->team, train->count),
                    .sums = sums,
                    .count = (size + 1) * length};
    ksv_keep_loop(learner->observer.checkpoint, scope, "tiles", keep, &self);
    for (ksv_tour *tour = &self.tour; tour->turn < tour->turns;) {
        ksv_chore chore = {.task = add_tiles,
                           .context = &self,
                           .flops = (double)(KSV_TILE * self.count),
                           .bytes = (double)((self.count + KSV_TILE * length) * sizeof(double))};
        self.tiles = ksv_tour_take_some(scope, tour, TILES_BETWEEN_REPORTS, &chore.items);
        ksv_share_out(scope, chore);
        ksv_release((void *)self.tiles);
        ksv_learner_report(learner, (double)tour->turn / (double)tour->turns);
    }
    ksv_team_add(learner->team, sums, (size + 1) * length);

    ksv_triangle factor = {.scope = scope};
    ksv_normal_extend(&factor, size, sums, length, scales, ksv_number(&learner->settings, "ridge"));
    for (size_t i = 0; i < size; i++)
        model->weights[i] = (double)sums[size * length + i] / scales[i] / scales[size];
    ksv_cholesky_solve(&factor, model->weights);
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
    .is_sharded = true,
    .cost = cost,
    .step = step};
