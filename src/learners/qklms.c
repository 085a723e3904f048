/* Quantised KLMS: μ·e goes to the nearest centre if that is within the radius, else to a new one.
 */
#include "learners/learner.h"

typedef struct {
    double step_size, radius;
} qklms;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    return ksv_stream_cost(shape, (ksv_row_work){.terms = ksv_number(settings, "radius") == 0
                                                              ? (double)shape->train
                                                              : ksv_guess_centres(shape)});
}

static void start(ksv_learner *learner) {
    double radius = ksv_number(&learner->settings, "radius");
    *(qklms *)learner->state =
        (qklms){.step_size = ksv_number(&learner->settings, "step_size"),
                .radius = isnan(radius) ? learner->model.kernel.sigma / 4 : radius};
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    const qklms *self = learner->state;
    double least = INFINITY;
    double *column = ksv_model_distances(model, sample, 0);
    size_t nearest = 0;
    for (size_t j = 0; j < model->count; j++)
        if (column[j] < least) {
            least = column[j];
            nearest = j;
        }
    ksv_kernel_apply(&model->kernel, column, ksv_padded(model->count));
    double value = ksv_model_value(model, column);
    double change = self->step_size * (sample->y[0] - value);
    if (sqrt(least) <= self->radius)
        model->weights[nearest] += change;
    else
        ksv_model_add(model, sample, 0, learner->steps, change);
    learner->updates += change != 0;
    return value;
}

static const ksv_param radius = {
    .name = "radius",
    .type = KSV_REAL,
    .fallback = "auto",
    .help = "a plain distance between scaled inputs; auto is a quarter of sigma",
    .unset = "auto",
    .search = {.kind = KSV_DISTANCE_RANGE, .from = 1e-3, .to = 1}};

const ksv_learner_type ksv_qklms_learner = {
    .about =
        {.name = "qklms",
         .summary = "Quantised KLMS: a sample near a centre updates that centre",
         .paper =
             "Chen, Zhao, Zhu and Principe, Quantized kernel least mean square algorithm, 2012",
         .params =
             KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_step_size_param, &radius)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .state_size = sizeof(qklms),
    .cost = cost,
    .start = start,
    .learn_one = learn_one};
