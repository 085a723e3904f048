/* Gao, Chen, Richard, Huang and Flamary, Kernel LMS algorithm with forward-backward splitting for
 * dictionary learning, 2013.
 *
 * Forward-backward splitting for a lasso. A sample becomes a centre as in `knlms`. Then
 *
 *     αᵢ ← cut(αᵢ + μ·e·kᵢ, μ·lasso·uᵢ),
 *
 * and centres of weight 0 are dropped. uᵢ is 1, or if `adaptive` it is 1/(|αᵢ| + 10⁻⁶) for all but
 * a new centre. A fixed step diverges if many centres are close, so the default is μ = 0.05/max(1,
 * kᵀk) at each sample.
 *
 * A step costs m. Unlike in KAFBOX, an empty dictionary fills again, and a new centre has uᵢ = 1.
 */
#include "learners/filter.h"

typedef struct {
    ksv_step step;
    double coherence, lasso;
    bool is_adaptive;
} sparse;

static void start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    *(sparse *)learner->state = (sparse){.step = ksv_step_of(settings),
                                         .coherence = ksv_number(settings, "coherence"),
                                         .lasso = ksv_number(settings, "lasso"),
                                         .is_adaptive = ksv_integer(settings, "adaptive")};
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    const double least_weight = 1e-6, usual_share = 0.05;
    ksv_model *model = &learner->model;
    const sparse *self = learner->state;
    size_t known = model->count;
    const double *k = ksv_admit_if_novel(learner, sample, self->coherence);
    ksv_step step = self->step;
    if (isnan(step.size))
        step.size = usual_share / fmax(1, model->kernel.loops->dot(k, k, ksv_padded(model->count)));
    double step_size = ksv_step_after(step, learner->steps), value = ksv_model_value(model, k),
           change = step_size * ksv_weight_of(sample, 0) * (sample->y[0] - value);
    for (size_t j = model->count; j-- > 0;) {
        double weight = model->weights[j], cut = step_size * self->lasso;
        cut /= self->is_adaptive && j < known ? fabs(weight) + least_weight : 1;
        model->weights[j] = ksv_cut(weight + change * k[j], cut);
        if (model->weights[j] == 0)
            ksv_model_remove(model, j);
    }
    learner->updates += change != 0;
    return value;
}

static const ksv_param step_size = {
    .name = "step_size",
    .type = KSV_REAL,
    KSV_AUTO_BY_DEFAULT,
    .help = "the length of each gradient step; auto is 0.05/|k|^2, which is always stable",
    .above_min = true,
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-4, .to = 1.8}};
static const ksv_param lasso = {
    .name = "lasso",
    .type = KSV_REAL,
    .fallback = "0.0001",
    .help = "the weight of the sum of the weights' sizes",
    .search = {.kind = KSV_TARGET_RANGE, .from = 1e-7, .to = 0.1, .limit = "0"}};
static const ksv_param adaptive =
    KSV_FLAG_PARAM("adaptive", "false", "shrink small weights more, and large ones less");

const ksv_learner_type ksv_l1_klms_learner = {
    .about = {.name = "l1_klms",
              .summary = "Kernel LMS with a lasso, which removes centres that are no longer of use",
              .paper = "Gao, Chen, Richard, Huang and Flamary, Kernel LMS algorithm with "
                       "forward-backward splitting for dictionary learning, 2013",
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &step_size, &ksv_coherence_param,
                                   &lasso, &adaptive, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(sparse),
    .cost = ksv_dictionary_cost,
    .start = start,
    .learn_one = learn_one};
