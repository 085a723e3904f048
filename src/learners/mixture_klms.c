/* Pokharel, Seth and Principe, Mixture kernel least mean square, 2013.
 *
 * A `klms` expansion fₚ for each of the `widths`, mixed as f = Σπₚfₚ with π = softmax(v). First
 *
 *     vₚ += gate_step·e·πₚ·(fₚ − f),
 *
 * and then the sample becomes a centre with the weights μ·e·πₚ. There is no limit to the centres.
 *
 * A step costs m for each length scale. Unlike in KAFBOX, the gate follows the true gradient. */
#include "learners/filter.h"
#include "solvers/softmax.h"

typedef struct {
    ksv_step step;
    double gate_step;
    double *gates, *shares; /* v and π */
    double *own;            /* each term's weight in its fₚ; the model's is πₚ times that */
} mixture;

static void start(ksv_learner *learner) {
    ksv_take_widths(learner, true);
    size_t widths = learner->model.width_count;
    mixture *self = learner->state;
    *self = (mixture){.step = ksv_step_of(&learner->settings),
                      .gate_step = ksv_number(&learner->settings, "gate_step"),
                      .gates = ksv_alloc(learner->scope, widths, sizeof(double)),
                      .shares = ksv_alloc(learner->scope, widths, sizeof(double))};
    ksv_share_out(self->gates, widths, self->shares);
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    mixture *self = learner->state;
    size_t widths = model->width_count, known = model->count;
    const double *k = ksv_model_column(model, sample, 0);
    double value = ksv_model_value(model, k),
           error = ksv_weight_of(sample, 0) * (sample->y[0] - value);
    for (size_t p = 0; p < widths; p++) {
        double expert = 0;
        for (size_t j = p; j < known; j += widths)
            expert += self->own[j] * k[j];
        self->gates[p] += self->gate_step * error * self->shares[p] * (expert - value);
    }
    ksv_share_out(self->gates, widths, self->shares);
    ksv_admit(learner, sample);
    self->own = ksv_grow(learner->scope, self->own, model->count, sizeof(double));
    for (size_t p = 0; p < widths; p++) {
        self->own[known + p] = ksv_step_after(self->step, learner->steps) * error * self->shares[p];
        for (size_t j = p; j < model->count; j += widths)
            model->weights[j] = self->shares[p] * self->own[j];
    }
    learner->updates += error != 0;
    return value;
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    mixture *self = learner->state;
    ksv_serialise_vector(archive, "gates", &self->gates, learner->model.width_count);
    ksv_serialise_vector(archive, "own_weights", &self->own, learner->model.count);
    ksv_share_out(self->gates, learner->model.width_count, self->shares);
}

static const ksv_param gate_step = {
    .name = "gate_step",
    .type = KSV_REAL,
    .fallback = "0.1",
    .help = "the length of the gradient steps that share the model out among the length scales",
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-6, .to = 100, .limit = "0"}};

const ksv_learner_type ksv_mixture_klms_learner = {
    .about = {.name = "mixture_klms",
              .summary =
                  "A mixture of klms filters of several length scales, which learns their shares",
              .paper = "Pokharel, Seth and Principe, Mixture kernel least mean square, 2013",
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_widths_param,
                                   &ksv_step_size_param, &gate_step, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(mixture),
    .cost = ksv_dictionary_cost,
    .start = start,
    .learn_one = learn_one,
    .serialise = serialise};
