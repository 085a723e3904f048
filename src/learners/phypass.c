/* Takizawa and Yukawa, An efficient data-reusing kernel adaptive filtering algorithm based on
 * parallel hyperslab projection along affine subspaces, 2013.
 *
 * Parallel hyperslab projections along affine subspaces. A sample becomes a centre if every kernel
 * value is below `coherence`. Each of the q = `memory` newest samples has a direction aⱼ, which
 * solves Kaⱼ = kⱼ on its `neighbours` nearest centres. With gⱼ = cut(eⱼ, `epsilon`), bⱼ =
 * gⱼ/(aⱼᵀkⱼ) and v = Σbⱼaⱼ:
 *
 *     α += μ·v·Σbⱼgⱼ/(vᵀKv)
 *
 * A step costs q·m. Unlike in KAFBOX, there can be a dead zone, and a division by 0 gives 0. */
#include "learners/recent.h"
#include "numeric/blas.h"

typedef struct {
    ksv_recent recent;
    ksv_step step;
    double coherence, epsilon;
    size_t neighbours, *near;
    double *direction, *column;
    size_t *touched, touched_count; /* the centres on which v lies */
    double *sum;                    /* v, on those */
} phypass;

static void start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    ksv_scope *scope = learner->scope;
    phypass *self = learner->state;
    size_t neighbours = ksv_integer(settings, "neighbours"),
           most = ksv_padded(neighbours * ksv_integer(settings, "memory"));
    *self = (phypass){.recent = ksv_recent_new(learner),
                      .step = ksv_step_of(settings),
                      .coherence = nextafter(ksv_number(settings, "coherence"), -1), /* strictly */
                      .epsilon = ksv_number(settings, "epsilon"),
                      .neighbours = neighbours,
                      .near = ksv_alloc(scope, neighbours, sizeof(size_t)),
                      .direction = ksv_alloc(scope, neighbours, sizeof(double)),
                      .column = ksv_alloc(scope, most, sizeof(double)),
                      .touched = ksv_alloc(scope, most, sizeof(size_t)),
                      .sum = ksv_alloc(scope, most, sizeof(double))};
    ksv_triangle_reserve(&self->recent.system, neighbours);
}

static const double *column_among(const phypass *self, ksv_model *model, size_t from,
                                  const size_t *picks, size_t count) {
    ksv_kernel_among(&model->kernel, ksv_model_centre(model, from).x, &model->centres, picks, count,
                     self->column);
    return self->column;
}

static void add_to_sum(phypass *self, size_t centre, double amount) {
    size_t place = 0;
    while (place < self->touched_count && self->touched[place] != centre)
        place++;
    if (place == self->touched_count) {
        self->touched[self->touched_count++] = centre;
        self->sum[place] = 0;
    }
    self->sum[place] += amount;
}

/* Adds b·a to v, and returns b·g. */
static double project(phypass *self, ksv_model *model, const double *k, double error) {
    ksv_triangle *system = &self->recent.system;
    size_t count = ksv_pick_greatest(k, model->count, self->neighbours, self->near);
    for (size_t j = 0; j < count; j++) {
        self->direction[j] = k[self->near[j]];
        memcpy(ksv_triangle_at(system, j, j),
               column_among(self, model, self->near[j], self->near + j, count - j),
               (count - j) * sizeof(double));
    }
    double reach = 0;
    if (ksv_solve_in_place(system, count, self->direction))
        for (size_t j = 0; j < count; j++)
            reach += self->direction[j] * k[self->near[j]];
    for (size_t j = 0; j < count && reach != 0; j++)
        add_to_sum(self, self->near[j], error / reach * self->direction[j]);
    return reach != 0 ? error / reach * error : 0;
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    phypass *self = learner->state;
    ksv_admit_if_novel(learner, sample, self->coherence);
    double value = ksv_recent_take(&self->recent, learner, sample), gain = 0, square = 0;
    self->touched_count = 0;
    for (size_t j = 0; j < self->recent.count; j++)
        gain += project(self, model, ksv_recent_column(&self->recent, j),
                        ksv_cut(self->recent.errors[j], self->epsilon));
    size_t count = self->touched_count;
    for (size_t j = 0; j < count; j++)
        square += self->sum[j] *
                  ksv_dot(self->sum,
                          column_among(self, model, self->touched[j], self->touched, count), count);
    for (size_t j = 0; j < count && square != 0; j++)
        model->weights[self->touched[j]] +=
            ksv_step_after(self->step, learner->steps) * gain / square * self->sum[j];
    return value;
}

static double operations(const ksv_learner *learner) {
    const phypass *self = learner->state;
    double q = (double)self->recent.rows.samples.count,
           n = (double)ksv_min(self->neighbours, learner->model.count),
           touched = fmin(q * n, (double)learner->model.count);
    return ksv_recent_operations(learner) + q * n * n * n / 3 +
           (q * n * n / 2 + touched * touched) * ksv_term_operations(learner);
}

static const ksv_param coherence = {
    .name = "coherence",
    .type = KSV_REAL,
    .fallback = "0.9",
    .help = "a sample becomes a centre if every kernel value is below this",
    .max = 1,
    .search = {.kind = KSV_RANGE_BELOW_ONE, .from = 1e-3, .to = 0.9}};

const ksv_learner_type ksv_phypass_learner = {
    .about = {.name = "phypass",
              .summary =
                  "Parallel projections for the newest few samples, each on its nearest centres",
              .paper =
                  "Takizawa and Yukawa, An efficient data-reusing kernel adaptive filtering "
                  "algorithm based on parallel hyperslab projection along affine subspaces, 2013",
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_step_size_param, &coherence,
                                   &ksv_memory_param, &ksv_neighbours_param, &ksv_dead_zone_param,
                                   &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .state_size = sizeof(phypass),
    .arithmetic = {.other = operations},
    .cost = ksv_dictionary_cost,
    .start = start,
    .learn_one = learn_one,
    .serialise = ksv_recent_serialise};
