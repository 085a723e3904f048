/* Chen, Zhao, Zhu and Principe, Quantized kernel least mean square algorithm, 2012.
 *
 * Quantised KLMS: μ·e is added to the weight of the nearest centre, if that is within `radius`.
 * Otherwise the sample becomes a centre with that weight.
 *
 * A step costs m. */
#include "learners/descent.h"
#include "learners/filter.h"

typedef struct {
    ksv_step step;
    double radius, correntropy;
} qklms;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    return ksv_stream_cost(shape, (ksv_row_work){.terms = ksv_number(settings, "radius") == 0
                                                              ? (double)shape->train
                                                              : ksv_guess_centres(shape)});
}

static void start(ksv_learner *learner) {
    *(qklms *)learner->state =
        (qklms){.step = ksv_step_of(&learner->settings),
                .radius = ksv_radius_of(learner),
                .correntropy = ksv_number(&learner->settings, "correntropy")};
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    const qklms *self = learner->state;
    size_t nearest;
    double value =
        ksv_model_value(model, ksv_column_and_nearest(model, sample, self->radius, &nearest));
    double change = ksv_step_after(self->step, learner->steps) * ksv_weight_of(sample, 0) *
                    ksv_tempered(sample->y[0] - value, self->correntropy);
    if (nearest < model->count)
        model->weights[nearest] += change;
    else
        ksv_model_add(model, sample, 0, learner->steps, change);
    learner->updates += change != 0;
    return value;
}

const ksv_learner_type ksv_qklms_learner = {
    .about =
        {.name = "qklms",
         .summary = "Quantised KLMS: a sample near a centre updates that centre",
         .paper =
             "Chen, Zhao, Zhu and Principe, Quantized kernel least mean square algorithm, 2012",
         .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_step_size_param, &ksv_radius_param,
                              &ksv_correntropy_param, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(qklms),
    .cost = cost,
    .start = start,
    .learn_one = learn_one};
