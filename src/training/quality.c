#include "training/quality.h"

#include "solvers/rows.h"

/* An epsilon of 0 asks for this share of the largest target, as `interpolation` does. */
#define ROUNDING 1e-7
/* A row on the edge of a relaxed learner's tube may lie outside it by this share. */
#define TUBE_SLACK 1e-6

const double *ksv_mean_targets(ksv_scope *scope, const ksv_scaling *scaling,
                               const ksv_samples *train, const ksv_split *list) {
    double *means = ksv_alloc(scope, ksv_outputs(train), sizeof *means), total = 0;
    for (size_t i = 0; i < ksv_listed_count(train, list); i++) {
        size_t row = ksv_listed_row(list, i);
        double weight = ksv_functional_of(train, row) == KSV_VALUE ? ksv_weight_of(train, row) : 0;
        for (size_t k = 0; k < ksv_outputs(train); k++)
            means[k] += weight * ksv_scored_value(scaling, k, ksv_targets(train, row)[k]);
        total += weight;
    }
    for (size_t k = 0; k < ksv_outputs(train); k++) {
        means[k] /= total > 0 ? total : 1;
        if (scaling && scaling->schema->targets[k].is_logged)
            means[k] = ksv_scaled_target(scaling, k, means[k]);
    }
    return means;
}

ksv_errors ksv_errors_of_mean(ksv_scope *scope, const ksv_scaling *scaling,
                              const ksv_samples *train, const ksv_samples *rows,
                              ksv_errors *by_output) {
    const double *means = ksv_mean_targets(scope, scaling, train, NULL),
                 *zeros = ksv_alloc(scope, ksv_outputs(rows), sizeof *zeros);
    ksv_errors errors = {0};
    for (size_t i = 0; i < rows->count; i++)
        ksv_errors_add_sample(&errors, by_output, scaling,
                              ksv_functional_of(rows, i) == KSV_VALUE ? means : zeros, rows, i);
    return errors;
}

ksv_quality ksv_quality_of(ksv_scope *scope, const ksv_pipeline *pipeline,
                           const ksv_samples *rows) {
    size_t outputs = ksv_outputs(rows), size = rows->count * outputs;
    double *values = ksv_alloc(scope, size, sizeof *values);
    const double *means = ksv_mean_targets(scope, NULL, rows, NULL);
    ksv_pipeline_values_of_all(scope, pipeline, rows, values);
    ksv_quality quality = {.noise = ksv_alloc(scope, outputs, sizeof(double)),
                           .rounding = ROUNDING * ksv_largest_target(rows)};
    for (size_t k = 0; k < outputs; k++) {
        ksv_errors own = {0};
        for (size_t i = 0; i < rows->count; i++) {
            double target = ksv_targets(rows, i)[k], weight = ksv_weight_of(rows, i);
            ksv_errors_add(&own, values[i * outputs + k], target, weight);
            ksv_errors_add(&quality.mean, ksv_functional_of(rows, i) == KSV_VALUE ? means[k] : 0,
                           target, weight);
        }
        quality.noise[k] = sqrt(own.squares / own.weight);
        ksv_errors_merge(&quality.model, &own);
    }
    ksv_release(values);
    return quality;
}

void ksv_require_use(ksv_scope *scope, const ksv_learner *learner, const ksv_quality *quality,
                     bool is_classification) {
    double own = sqrt(quality->model.squares / quality->model.weight),
           baseline = sqrt(quality->mean.squares / quality->mean.weight);
    if (own <= baseline + quality->rounding ||
        (is_classification && quality->model.wrong <= quality->mean.wrong))
        return;
    ksv_fail(
        scope, KSV_FAILED,
        "%s fits its own rows worse than their mean, with an RMSE of %.3g against %.3g; %s",
        learner->type->about.name, own, baseline,
        learner->type->about.plugin ? "try other settings, or scaled inputs"
        : ksv_kernel_type_of(&learner->model.kernel)->takes_degree
            ? "a polynomial has too few terms to interpolate these rows, so set a ridge or a "
              "refit_ridge"
        : learner->outcome == KSV_SINGULAR
            ? "rounding has ruined it, so try a smaller sigma, a rougher kernel, a larger epsilon, "
              "or a ridge or another rule if it has one"
            : "try another rule, a rougher kernel, a ridge, a smaller sigma or epsilon, more "
              "steps or scaled inputs");
}

bool ksv_uses_every_row(ksv_scope *scope, const ksv_learner *learner, const ksv_samples *rows) {
    bool *is_repeat = ksv_alloc(scope, rows->count, sizeof *is_repeat);
    size_t unused[2], distinct = 0;
    ksv_find_duplicates(scope, rows, INFINITY, unused, is_repeat);
    for (size_t i = 0; i < rows->count; i++)
        distinct += !is_repeat[i];
    ksv_release(is_repeat);
    return ksv_learner_size(learner) >= distinct * ksv_learner_count(learner);
}

static const char *cause_of_miss(ksv_scope *scope, const ksv_learner *learner,
                                 const ksv_samples *rows, ksv_step_limit limit) {
    const ksv_settings *settings = &learner->settings;
    if (ksv_has_fired(learner->observer.deadline))
        return "the time ran out";
    if (ksv_is_stream(learner->type))
        return "a stream learner sees each row only once; relaxed meets them all";
    bool has_rows_left = !learner->type->takes_rows_once || learner->steps < rows->count;
    if (learner->outcome == KSV_FINISHED && has_rows_left)
        return ksv_format(scope, "%s allows only %zu steps",
                          limit == KSV_MEMORY ? "memory" : "max_steps", learner->steps);
    if (!learner->per_output && learner->type->smoothing && learner->type->smoothing(learner))
        return learner->type->smoothing(learner);
    size_t duplicates[2];
    if (ksv_uses_every_row(scope, learner, rows) &&
        ksv_find_duplicates(scope, rows, ksv_number(settings, "epsilon"), duplicates, NULL))
        return "rows with equal inputs have different targets";
    return ksv_format(scope, "rounding allows no better fit after %zu steps", learner->steps);
}

static double epsilon_of(const ksv_learner *learner) {
    return fmax(ksv_number(&learner->settings, "epsilon"), 0); /* which none stands for too */
}

bool ksv_meets_epsilon(const ksv_learner *learner, const ksv_quality *quality) {
    double epsilon = epsilon_of(learner);
    return quality->model.largest <= (epsilon > 0 ? epsilon * (1 + TUBE_SLACK) : quality->rounding);
}

const char *ksv_explain_miss(ksv_scope *scope, const ksv_learner *learner, const ksv_samples *rows,
                             const ksv_quality *quality, ksv_step_limit limit) {
    if (ksv_meets_epsilon(learner, quality))
        return NULL;
    return ksv_format(scope, "epsilon=%g is not met, because %s. The largest residual is %.3g",
                      epsilon_of(learner), cause_of_miss(scope, learner, rows, limit),
                      quality->model.largest);
}
