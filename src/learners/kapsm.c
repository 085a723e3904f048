/* Slavakis, Theodoridis and Yamada, Online kernel-based classification using adaptive projection
 * algorithms, 2008.
 *
 * The adaptive projected subgradient method. Every sample becomes a centre, and each of the q =
 * `memory` newest gains μ·gⱼ/q. With its error e taken afresh, and w = `loss_width`, g is e/2, or
 * cut(e, w) if the loss is `epsilon_insensitive`. The loss `huber` takes cut(e, w/2) where |e|
 * exceeds w. The model is then scaled down to `max_norm`, and the newest `window` centres are kept.
 *
 * A step costs q·m. Unlike in KAFBOX, `max_norm` is enforced, there can be a dead zone, and a
 * division by 0 gives 0. */
#include "learners/descent.h"
#include "learners/recent.h"

enum { SQUARED, HUBER, EPSILON_INSENSITIVE };

typedef struct {
    ksv_recent recent;
    size_t window, loss;
    ksv_step step;
    double width, max_norm;
} kapsm;

static void check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    (void)shape;
    if (ksv_integer(settings, "window") < ksv_integer(settings, "memory"))
        ksv_fail(scope, KSV_BAD_INPUT, "kapsm needs a window of at least its memory, which is %zu",
                 ksv_integer(settings, "memory"));
}

static void start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    *(kapsm *)learner->state = (kapsm){.recent = ksv_recent_new(learner),
                                       .window = ksv_integer(settings, "window"),
                                       .loss = ksv_integer(settings, "loss"),
                                       .step = ksv_step_of(settings),
                                       .width = ksv_number(settings, "loss_width"),
                                       .max_norm = ksv_number(settings, "max_norm")};
    learner->squared_norm = 0;
}

static double projection(const kapsm *self, double error) {
    if (self->loss == EPSILON_INSENSITIVE)
        return ksv_cut(error, self->width);
    return self->loss == SQUARED || fabs(error) <= self->width ? error / 2
                                                               : ksv_cut(error, self->width / 2);
}

/* |f + Σδⱼκⱼ|² = |f|² + Σδⱼ·(f(xⱼ) before + f(xⱼ) after) */
static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    kapsm *self = learner->state;
    ksv_recent *recent = &self->recent;
    ksv_admit(learner, sample);
    double value = ksv_recent_take(recent, learner, sample), *changes = recent->errors;
    for (size_t j = 0; j < recent->count; j++) {
        changes[j] =
            ksv_normalised_weight(&model->kernel, &recent->rows.samples, j,
                                  ksv_step_after(self->step, learner->steps) *
                                      projection(self, changes[j]) / (double)recent->count);
        model->weights[model->count - recent->count + j] += changes[j];
    }
    for (size_t j = 0; j < recent->count; j++)
        learner->squared_norm +=
            changes[j] * (recent->values[j] + ksv_model_value(model, ksv_recent_column(recent, j)));
    if (learner->squared_norm > self->max_norm * self->max_norm) {
        ksv_model_shrink(model, 1 - self->max_norm / sqrt(learner->squared_norm));
        learner->squared_norm = self->max_norm * self->max_norm;
    }
    if (model->count > self->window) {
        double oldest = model->weights[0];
        const double *k = ksv_model_column_at(model, 0);
        learner->squared_norm += oldest * (oldest * k[0] - 2 * ksv_model_value(model, k));
        ksv_model_remove(model, 0);
    }
    return value;
}

static const ksv_param loss = {.name = "loss",
                               .type = KSV_CHOICE,
                               .fallback = "squared",
                               .help = "the loss, onto whose level sets the steps project",
                               KSV_CHOICES("squared", "huber", "epsilon_insensitive"),
                               .search = {.kind = KSV_EVERY_VALUE}};
static const ksv_param max_norm = {.name = "max_norm",
                                   .type = KSV_REAL,
                                   KSV_NONE_BY_DEFAULT,
                                   .help = "the model is scaled down to at most this norm",
                                   .above_min = true};

const ksv_learner_type ksv_kapsm_learner = {
    .about = {.name = "kapsm",
              .summary =
                  "Projections for the newest few samples, with a window and a bound on the norm",
              .paper = "Slavakis, Theodoridis and Yamada, Online kernel-based classification using "
                       "adaptive projection algorithms, 2008",
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_step_size_param,
                                   &ksv_memory_param, &ksv_window_param, &loss,
                                   &ksv_loss_width_param, &max_norm, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .state_size = sizeof(kapsm),
    .check = check,
    .arithmetic = {.other = ksv_recent_operations},
    .cost = ksv_dictionary_cost,
    .forgets = ksv_always_forgets,
    .start = start,
    .learn_one = learn_one,
    .serialise = ksv_recent_serialise};
