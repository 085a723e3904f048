/* Liu and Principe, Kernel affine projection algorithms, 2008.
 *
 * Every sample becomes a centre, with no limit. The weights shrink by 1 − μ·`ridge`, and each of
 * the q = `memory` newest samples gains μ·eⱼ, with its error taken afresh.
 *
 * If `normalized`, let G be the kernel matrix of those samples, c = `ridge` + `damping` and θ =
 * `ridge`/c. The weights shrink by 1 − μθ, and those samples gain
 *
 *     μ·(G + cI)⁻¹(e + θf).
 *
 * A step costs q·m. Unlike in KAFBOX, the normalized step is a Newton step: with a `damping` of 0
 * and μ = 1, it is `window_krls`. */
#include "learners/recent.h"

typedef struct {
    ksv_recent recent;
    ksv_step step;
    double leak, diagonal;
    bool is_normalized;
} kapa;

static kapa rule_of(const ksv_settings *settings) {
    double ridge = ksv_number(settings, "ridge"),
           diagonal = ridge + ksv_number(settings, "damping");
    bool is_normalized = ksv_integer(settings, "normalized");
    return (kapa){.step = ksv_step_of(settings),
                  .leak = is_normalized ? ridge / diagonal : ridge,
                  .diagonal = diagonal,
                  .is_normalized = is_normalized};
}

static void check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    (void)shape;
    kapa rule = rule_of(settings);
    if (rule.is_normalized && rule.diagonal == 0)
        ksv_fail(scope, KSV_BAD_INPUT, "normalized needs a ridge or a damping above 0");
    if (!rule.is_normalized && rule.step.size * rule.leak >= 1)
        ksv_fail(
            scope, KSV_BAD_INPUT,
            "step_size * ridge must be below 1, because kapa shrinks the model by 1 minus that");
}

static void start(ksv_learner *learner) {
    kapa *self = learner->state;
    *self = rule_of(&learner->settings);
    self->recent = ksv_recent_new(learner);
}

/* Turns the errors into the Newton step. The recent samples are the centres from `first` on. */
static bool normalise(kapa *self, size_t first) {
    ksv_recent *recent = &self->recent;
    for (size_t j = 0; j < recent->count; j++) {
        recent->errors[j] += self->leak * recent->values[j];
        memcpy(ksv_triangle_at(&recent->system, j, j), ksv_recent_column(recent, j) + first + j,
               (recent->count - j) * sizeof(double));
        *ksv_triangle_at(&recent->system, j, j) += self->diagonal;
    }
    return ksv_solve_in_place(&recent->system, recent->count, recent->errors);
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    kapa *self = learner->state;
    ksv_admit(learner, sample);
    double value = ksv_recent_take(&self->recent, learner, sample);
    size_t first = model->count - self->recent.count;
    if (self->is_normalized && model->count > 1 && !normalise(self, first))
        return value;
    double step_size = ksv_step_after(self->step, learner->steps);
    ksv_model_shrink(model, step_size * self->leak);
    for (size_t j = first; j < model->count; j++)
        model->weights[j] += step_size * self->recent.errors[j - first];
    return value;
}

static const ksv_param ridge = {
    .name = "ridge",
    .type = KSV_REAL,
    .fallback = "0",
    .help = "the weight of the squared norm, which makes the model leak",
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-6, .to = 0.3, .limit = "0"}};
static const ksv_param normalized =
    KSV_FLAG_PARAM("normalized", "false", "take Newton steps, not gradient steps");
static const ksv_param damping = {.name = "damping",
                                  .type = KSV_REAL,
                                  .fallback = "0.1",
                                  .help = "added to the diagonal of a Newton step's system",
                                  .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-6, .to = 10}};

const ksv_learner_type ksv_kapa_learner = {
    .about = {.name = "kapa",
              .summary = "Kernel affine projection in which every sample becomes a centre",
              .paper = "Liu and Principe, Kernel affine projection algorithms, 2008",
              .params =
                  KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_small_step_param, &ksv_memory_param,
                             &ridge, &normalized, &damping, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .state_size = sizeof(kapa),
    .check = check,
    .arithmetic = {.columns = -1 /* the sample is among the recent ones */,
                   .other = ksv_recent_operations},
    .cost = ksv_dictionary_cost,
    .start = start,
    .learn_one = learn_one,
    .serialise = ksv_recent_serialise};
