#include "learners/descent.h"

#include "numeric/elementary.h"

const ksv_param ksv_any_step_size_param = {
    .name = "step_size",
    .type = KSV_REAL,
    .fallback = "0.2",
    .help = "the length of each gradient step",
    .above_min = true,
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-3, .to = 1.8}};
const ksv_param ksv_decay_param = {
    .name = "ridge",
    .type = KSV_REAL,
    .fallback = "0.0001",
    .help = "each step shrinks the model by 1 - step_size * ridge",
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-6, .to = 0.3, .limit = "0"}};
const ksv_param ksv_pegasos_ridge_param = {
    .name = "ridge",
    .type = KSV_REAL,
    .fallback = "0.001",
    .help = "the weight of the squared norm; step t has the length 1/(ridge * t)",
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-6, .to = 1}};
const ksv_param ksv_loss_param = {
    .name = "loss",
    .type = KSV_CHOICE,
    .fallback = "squared",
    .help = "hinge and logistic are for classification",
    KSV_CHOICES("squared", "hinge", "logistic", "huber", "epsilon_insensitive"),
    .search = {.kind = KSV_EVERY_VALUE}};
const ksv_param ksv_loss_width_param = {
    .name = "loss_width",
    .type = KSV_REAL,
    .fallback = "0.1",
    .help = "the error at which huber and epsilon_insensitive bend, in the target's units",
    .search = {.kind = KSV_TARGET_RANGE, .from = 1e-3, .to = 3}};
const ksv_param ksv_correntropy_param = {
    .name = "correntropy",
    .type = KSV_REAL,
    KSV_NONE_BY_DEFAULT,
    .help = "errors much larger than this, in the target's units, are ignored as outliers",
    .min = KSV_NARROWEST,
    .search = {.kind = KSV_TARGET_RANGE, .from = 10, .to = 0.03, .limit = "none"},
    .needs_naming = true};

double ksv_tempered(double error, double width) {
    return width > 0 ? error * ksv_exp(-(error / width) * (error / width) / 2) : error;
}

ksv_descent ksv_lms_rule(const ksv_settings *settings) {
    return (ksv_descent){
        .loss = KSV_SQUARED,
        .step = ksv_step_of(settings),
        .correntropy = ksv_has(settings, "correntropy") ? ksv_number(settings, "correntropy") : 0};
}

ksv_descent ksv_norma_rule(const ksv_settings *settings) {
    return (ksv_descent){.loss = (ksv_loss)ksv_integer(settings, "loss"),
                         .step = ksv_step_of(settings),
                         .ridge = ksv_number(settings, "ridge"),
                         .width = ksv_number(settings, "loss_width")};
}

ksv_descent ksv_pegasos_rule(const ksv_settings *settings) {
    return (ksv_descent){
        .loss = KSV_HINGE, .has_falling_steps = true, .ridge = ksv_number(settings, "ridge")};
}

static ksv_descent rule_of(const ksv_settings *settings) {
    return ((const ksv_descent_variant *)ksv_learner_type_of(settings)->rule)->read(settings);
}

void ksv_descent_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    ksv_descent rule = rule_of(settings);
    const char *name = settings->component->name;
    if (rule.has_falling_steps && rule.ridge == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s needs a ridge above 0, because its step size is 1/(ridge * t)", name);
    if (rule.step.size * rule.ridge >= 1)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "step_size * ridge is %g, but must be below 1, because %s shrinks the model by 1 "
                 "- step_size * ridge",
                 rule.step.size * rule.ridge, name);
    if ((rule.loss == KSV_HINGE || rule.loss == KSV_LOGISTIC) && !shape->is_classification)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s with the %s loss needs two classes, and this is a regression task; use a "
                 "table with task: classification",
                 name, ksv_loss_param.choices[rule.loss]);
    if (rule.loss == KSV_HUBER && rule.width == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the huber loss needs a loss_width above 0, or nothing is learnt");
}

ksv_cost ksv_descent_cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    ksv_model_kind model = ksv_learner_type_of(settings)->model;
    if (model != KSV_CENTRES)
        return ksv_stream_cost(
            shape, (ksv_row_work){.terms = model == KSV_INPUTS ? (double)shape->inputs
                                                               : ksv_number(settings, "features")});
    size_t window = rule_of(settings).window;
    double terms = (double)(window ? ksv_min(window, steps) : steps);
    ksv_cost cost = ksv_stream_cost(shape, (ksv_row_work){.terms = terms});
    cost.evaluations -= terms * terms / 2; /* while the sum is still growing */
    return cost;
}

void ksv_descent_start(ksv_learner *learner) {
    ksv_descent *rule = learner->state;
    *rule = rule_of(&learner->settings);
    learner->has_bounded_steps = rule->loss != KSV_SQUARED;
    learner->model.is_append_only = !learner->model.features && !rule->window;
    learner->squared_norm = learner->model.is_append_only ? 0 : NAN;
}

/* −l′ */
static double pull(const ksv_descent *rule, double f, double y) {
    double error = y - f;
    switch (rule->loss) {
    case KSV_HINGE:
        return y * f < 1 ? y : 0;
    case KSV_LOGISTIC:
        return y / (1 + ksv_exp(y * f));
    case KSV_HUBER:
        return fmax(-rule->width, fmin(error, rule->width));
    case KSV_EPSILON_INSENSITIVE:
        return fabs(error) > rule->width ? copysign(1, error) : 0;
    default:
        return ksv_tempered(error, rule->correntropy);
    }
}

/* Takes the next step's shrinking, by the factor `*kept`, and returns the weight to add. */
static double advance(ksv_learner *learner, double f, const ksv_samples *block, size_t row,
                      double *kept) {
    const ksv_descent *rule = learner->state;
    double t = (double)++learner->steps;
    double step_size = rule->has_falling_steps ? 1 / (rule->ridge * t)
                                               : ksv_step_after(rule->step, learner->steps - 1);
    double loss = rule->has_falling_steps ? 1 / t : step_size * rule->ridge,
           weight = step_size * ksv_weight_of(block, row) * pull(rule, f, block->y[row]);
    if (loss > 0)
        ksv_model_shrink(&learner->model, loss);
    learner->updates += weight != 0 || (loss > 0 && learner->updates > 0);
    *kept = 1 - loss;
    return weight;
}

static void learn_features(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    ksv_model *model = &learner->model;
    const ksv_loops *loops = model->kernel.loops;
    size_t length = ksv_padded(model->count);
    for (size_t i = 0; i < block->count; i++) {
        const double *psi = ksv_model_features(model, block, i);
        predictions[i] = ksv_model_value(model, psi);
        double kept, weight = advance(learner, predictions[i], block, i, &kept);
        double square =
            ((ksv_descent *)learner->state)->is_normalized ? loops->dot(psi, psi, length) : 1;
        if (square > 0)
            loops->add_scaled(model->weights, psi, length, weight / square);
    }
}

/* The whole tiles of centres that precede the block are summed for all its samples at once. */
static void learn_centres(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    ksv_model *model = &learner->model;
    size_t window = ((ksv_descent *)learner->state)->window;
    size_t early = model->is_append_only ? model->count / KSV_TILE * KSV_TILE : 0;
    memset(predictions, 0, block->count * sizeof *predictions);
    ksv_model_accumulate(model, 0, early, block, predictions);
    double shrinkage = 1;
    for (size_t i = 0; i < block->count; i++) {
        ksv_samples sample = ksv_slice(block, i, 1);
        predictions[i] *= shrinkage;
        ksv_model_accumulate(model, early, model->count, &sample, &predictions[i]);
        double kept, weight = advance(learner, predictions[i], block, i, &kept);
        if (weight != 0)
            ksv_model_add(model, block, i, learner->steps - 1, weight);
        if (window && model->count > window)
            ksv_model_remove(model, 0);
        shrinkage *= kept;
        learner->squared_norm = kept * kept * learner->squared_norm +
                                weight * (2 * kept * predictions[i] +
                                          weight * ksv_kernel_diagonal(&model->kernel, block, i));
    }
}

void ksv_descent_learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    (learner->model.features ? learn_features : learn_centres)(learner, block, predictions);
}
