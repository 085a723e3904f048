/* Quantised KLMS: μ·e goes to the nearest centre if that is within the radius, else to a new one.
 */
#include "learners/learner.h"

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape) {
    return ksv_stream_cost(shape,
                           ksv_number(settings, "radius") == 0 ? (double)shape->train
                                                               : ksv_guess_centres(shape),
                           0, 0);
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    double radius = ksv_number(&learner->settings, "radius"), least = INFINITY;
    radius = isnan(radius) ? model->kernel.sigma / 4 : radius;
    double *column = ksv_model_distances(model, sample, 0);
    size_t nearest = 0;
    for (size_t j = 0; j < model->count; j++)
        if (column[j] < least) {
            least = column[j];
            nearest = j;
        }
    ksv_kernel_apply(&model->kernel, column, ksv_padded(model->count));
    double value = ksv_model_value(model, column);
    double change = ksv_number(&learner->settings, "step_size") * (sample->y[0] - value);
    if (sqrt(least) <= radius)
        model->weights[nearest] += change;
    else
        ksv_model_add(model, sample, 0, learner->steps, change);
    learner->updates += change != 0;
    return value;
}

static const ksv_param radius = {
    "radius", KSV_REAL, "auto",
    "a plain distance between scaled inputs; auto is a quarter of sigma", .unset = "auto"};

const ksv_learner_type ksv_qklms_learner = {
    {"qklms", "Quantised KLMS: a sample near a centre updates that centre",
     "Chen, Zhao, Zhu and Principe, Quantized kernel least mean square algorithm, 2012",
     KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_step_size_param, &radius)},
    .numerics_version = 1,
    .cost = cost,
    .learn_one = learn_one};
