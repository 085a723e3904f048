/* Rahimi and Recht, Random features for large-scale kernel machines, 2007.
 *
 * Recursive least squares on random Fourier features: a belief (w, S) that starts at (0, I). With λ
 * = `forgetting` below 1, `forgetting_rule` says how old rows give way.
 *
 * By the rule `exponential`, as in `rls` and in the literature, w minimises
 *
 *     Σ λᵗ⁻ⁱ(yᵢ − w·ψᵢ)² + ρ·ridge·|w|².
 *
 * The prior's weight ρ starts at 1 and fades by λ too, so S would grow without bound in directions
 * that the rows do not excite. To prevent that wind-up, ρ is raised to 0.1 whenever it falls below
 * 0.001. That takes D³ operations, once in about 4.6/(1 − λ) rows.
 *
 * By the rule `to_prior`, each step first sets w ← √λ·w and S ← λS + (1 − λ)I, as `krls_tracker`
 * does. It suits a function that drifts at random, but shrinks large weights.
 *
 * A step costs D². */
#include "learners/rff_rls.h"

#define LEAST_PRIOR 1e-3
#define RESTORED_PRIOR 0.1

static const ksv_param forgetting_rule = {
    .name = "forgetting_rule",
    .type = KSV_CHOICE,
    .fallback = "exponential",
    .help = "exponential lets old rows fade, as in rls, and to_prior shrinks the model towards 0, "
            "as in krls_tracker",
    KSV_CHOICES("exponential", "to_prior")};

static bool ignores(const ksv_settings *settings, const ksv_param *param) {
    return param == &forgetting_rule && !ksv_setting(settings, "forgetting")->is_tuned &&
           !ksv_has_forgetting(settings);
}

void ksv_rls_start(ksv_learner *learner) {
    ksv_rls *self = learner->state;
    *self = (ksv_rls){.belief = ksv_recursion_new(learner->scope, learner->model.kernel.loops,
                                                  learner->model.count),
                      .ridge = ksv_number(&learner->settings, "ridge"),
                      .forgetting = ksv_has(&learner->settings, "forgetting")
                                        ? ksv_number(&learner->settings, "forgetting")
                                        : 1,
                      .prior = 1};
    self->belief.mean = learner->model.weights;
    self->belief.fades =
        self->forgetting < 1 && !ksv_integer(&learner->settings, "forgetting_rule");
}

/* Takes a row that has been foreseen, and returns what it predicted. */
static double learn_row(ksv_rls *self, const ksv_model *model, size_t row, double target,
                        double weight) {
    ksv_recursion *belief = &self->belief;
    double value = ksv_model_value(model, ksv_recursion_row(belief, row)), expected = value;
    if (belief->fades) {
        ksv_recursion_fade(belief, self->forgetting);
        self->prior *= self->forgetting;
    } else {
        ksv_recursion_forget(belief, self->forgetting);
        expected *= sqrt(self->forgetting);
    }
    double variance = ksv_recursion_variance(belief, row);
    ksv_recursion_condition(belief, target - expected, variance + self->ridge / weight);
    return model->belief ? value / (1 + variance / model->noise) : value;
}

/* The rows that can be foreseen, up to the one after which the prior must be raised. */
static size_t horizon(const ksv_rls *self) {
    size_t most = ksv_recursion_horizon(&self->belief), rows = self->belief.fades ? 1 : most;
    for (double prior = self->prior * self->forgetting; rows < most && prior >= LEAST_PRIOR; rows++)
        prior *= self->forgetting;
    return rows;
}

static void restore_prior(ksv_learner *learner, ksv_rls *self) {
    if (!ksv_recursion_add_prior(&self->belief, RESTORED_PRIOR - self->prior))
        learner->outcome = KSV_DIVERGED;
    self->prior = RESTORED_PRIOR;
}

void ksv_rls_learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    const ksv_model *model = &learner->model;
    ksv_rls *self = learner->state;
    ksv_recursion *belief = &self->belief;
    for (size_t done = 0; done < block->count && learner->outcome == KSV_LIVE;) {
        size_t count = ksv_min(block->count - done, horizon(self));
        for (size_t i = 0; i < count; i++)
            memcpy(ksv_recursion_row(belief, i), ksv_model_features(model, block, done + i),
                   model->count * sizeof(double));
        ksv_recursion_foresee(belief, 0, count, 0);
        for (size_t i = 0; i < count; i++, done++) {
            predictions[done] =
                learn_row(self, model, i, block->y[done], ksv_weight_of(block, done));
            learner->updates = ++learner->steps;
        }
        if (self->prior < LEAST_PRIOR)
            restore_prior(learner, self);
    }
}

void ksv_rls_serialise(ksv_learner *learner, ksv_archive *archive) {
    ksv_rls *self = learner->state;
    ksv_recursion_serialise(&self->belief, archive, learner->model.count);
    if (self->belief.fades)
        ksv_serialise_number(archive, "prior", &self->prior);
}

const ksv_learner_type ksv_rff_rls_learner = {
    .about = {.name = "rff_rls",
              .summary = "Recursive least squares on random Fourier features, which can forget",
              .paper = KSV_RAHIMI,
              .params = KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param,
                                   &ksv_noise_ridge_param, &ksv_forgetting_param,
                                   &ksv_features_param, &ksv_map_param, &forgetting_rule)},
    .model = KSV_RANDOM_FEATURES,
    .pace = KSV_STREAM,
    .numerics_version = 2,
    .takes_weights = true,
    .state_size = sizeof(ksv_rls),
    .serialise = ksv_rls_serialise,
    .ignores = ignores,
    .arithmetic = {.squares = 3},
    .cost = ksv_recursion_cost,
    .forgets = ksv_has_forgetting,
    .start = ksv_rls_start,
    .learn = ksv_rls_learn};
