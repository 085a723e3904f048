/* Haykin, Adaptive filter theory, 1996.
 *
 * Linear recursive least squares, from w = 0 and S = I/`ridge`. A sample's weight falls by λ =
 * `forgetting` at each step. With z = Sx and r = λ/weight + xᵀz:
 *
 *     w += e·z/r,   S ← (S − zzᵀ/r)/λ
 *
 * A step costs the square of the inputs. */
#include "learners/learner.h"

typedef struct {
    ksv_triangle spread;
    double *gain, forgetting;
} rls;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings, (void)steps;
    return ksv_stream_cost(
        shape, (ksv_row_work){.terms = (double)shape->inputs, .sweeps = 3, .triangles = 1});
}

static void start(ksv_learner *learner) {
    rls *self = learner->state;
    size_t count = learner->model.count;
    *self = (rls){.spread = {.scope = learner->scope},
                  .gain = ksv_alloc(learner->scope, ksv_padded(count), sizeof(double)),
                  .forgetting = ksv_number(&learner->settings, "forgetting")};
    for (size_t k = 0; k < count; k++)
        ksv_triangle_append(&self->spread, self->gain, 1 / ksv_number(&learner->settings, "ridge"));
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    rls *self = learner->state;
    size_t length = ksv_padded(model->count);
    const double *x = ksv_model_features(model, sample, 0);
    ksv_symmetric_times(&self->spread, x, self->gain);
    double value = ksv_model_value(model, x),
           divisor = self->forgetting / ksv_weight_of(sample, 0) +
                     model->kernel.loops->dot(x, self->gain, length);
    model->kernel.loops->add_scaled(model->weights, self->gain, length,
                                    (sample->y[0] - value) / divisor);
    ksv_symmetric_add_outer(&self->spread, -1 / divisor, self->gain);
    ksv_symmetric_scale(&self->spread, 1 / self->forgetting);
    learner->updates++;
    return value;
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    ksv_serialise_triangle(archive, "spread", &((rls *)learner->state)->spread,
                           learner->model.count);
}

const ksv_learner_type ksv_rls_learner = {
    .about = {.name = "rls",
              .summary = "Linear recursive least squares, which can forget",
              .paper = "Haykin, Adaptive filter theory, 1996",
              .params = KSV_PARAMS(&ksv_noise_ridge_param, &ksv_forgetting_param)},
    .model = KSV_INPUTS,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(rls),
    .arithmetic = {.squares = 3},
    .cost = cost,
    .forgets = ksv_has_forgetting,
    .start = start,
    .learn_one = learn_one,
    .serialise = serialise};
