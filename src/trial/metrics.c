#include "trial/metrics.h"

#include "trial/coverage.h"
#include "trial/regret.h"

const ksv_metric_type *const *ksv_plugin_metrics = (const ksv_metric_type *const[]){NULL};

static double train_mse(const ksv_run_state *at) {
    return at->train.squares / at->train.weight;
}

static double train_max_error(const ksv_run_state *at) {
    return at->train.largest;
}

static double online_mse(const ksv_run_state *at) {
    return at->recent.weight > 0 ? at->recent.squares / at->recent.weight : 0;
}

static double excess_mse(const ksv_run_state *at) {
    return at->excess.squares / at->excess.weight;
}

static double support_vectors(const ksv_run_state *at) {
    const ksv_learner_type *type = at->learner->type;
    bool hides_weights =
        at->learner->model.patches || type->model == KSV_OPAQUE ||
        (type->model == KSV_CENTRES && (type->answer || at->learner->model.answer));
    return (double)(hides_weights ? ksv_learner_size : ksv_learner_support)(at->learner);
}

static double stored_samples(const ksv_run_state *at) {
    return at->learner->type->model == KSV_CENTRES
               ? (double)(ksv_learner_size(at->learner) + at->learner->idle_samples)
               : 0;
}

static double updates(const ksv_run_state *at) {
    return (double)at->learner->updates;
}

static double rkhs_norm(const ksv_run_state *at) {
    return ksv_learner_norm(at->learner);
}

static double disagreement(const ksv_run_state *at) {
    double sum = 0;
    for (size_t k = 0; k < ksv_learner_count(at->learner); k++)
        sum += at->learner->type->disagreement(ksv_output_learner(at->learner, k));
    return sum;
}

static double train_seconds(const ksv_run_state *at) {
    return at->training.wall;
}

static double train_cpu_seconds(const ksv_run_state *at) {
    return at->training.processor;
}

static double operations(const ksv_run_state *at) {
    return ksv_is_stream(at->learner->type) ? at->stream_operations
                                            : ksv_batch_operations(at->learner);
}

static double test_seconds(const ksv_run_state *at) {
    return at->predicting.wall;
}

static double test_cpu_seconds(const ksv_run_state *at) {
    return at->predicting.processor;
}

#define METRIC(key, meaning, ...)                                                                  \
    { .about = {.name = (key), .summary = (meaning)}, __VA_ARGS__ }

static const ksv_metric_type built_in[KSV_METRICS] = {
    [KSV_TEST_MSE] =
        METRIC("test_mse", "mean squared error on the test set", .needs = KSV_NEEDS_TESTS),
    [KSV_TEST_MAX_ERROR] = METRIC("test_max_error", "largest absolute error on the test set",
                                  .needs = KSV_NEEDS_TESTS),
    [KSV_TEST_ERROR_RATE] = METRIC("test_error_rate", "share of the test set that is misclassified",
                                   .needs = KSV_NEEDS_TESTS | KSV_NEEDS_CLASSES),
    [KSV_TRAIN_MSE] = METRIC("train_mse", "mean squared training error", .measure = train_mse),
    [KSV_TRAIN_MAX_ERROR] =
        METRIC("train_max_error", "largest absolute training error", .measure = train_max_error),
    [KSV_SUPPORT_VECTORS] = METRIC("support_vectors", "centres with a weight other than 0",
                                   .needs = KSV_NEEDS_SIZE, .measure = support_vectors),
    [KSV_STORED_SAMPLES] = METRIC("stored_samples", "samples that the learner keeps",
                                  .needs = KSV_NEEDS_OUR_SUM, .measure = stored_samples),
    [KSV_UPDATES] = METRIC("updates", "steps that changed the model", .needs = KSV_NEEDS_OUR_SUM,
                           .measure = updates),
    [KSV_RKHS_NORM] = METRIC("rkhs_norm", "norm of the model in the kernel's space",
                             .needs = KSV_NEEDS_OUR_SUM, .measure = rkhs_norm),
    [KSV_TRAIN_SECONDS] = METRIC("train_seconds", "cumulative training time without scoring",
                                 .measure = train_seconds),
    [KSV_TEST_SECONDS] = METRIC("test_seconds", "time of one plain prediction of the test set",
                                .needs = KSV_NEEDS_TESTS, .measure = test_seconds),
    [KSV_ONLINE_MSE] = METRIC(
        "online_mse", "mean squared error, before learning, of the samples since the last record",
        .needs = KSV_NEEDS_STREAM, .measure = online_mse),
    [KSV_TRAIN_CPU_SECONDS] =
        METRIC("train_cpu_seconds", "processor time of train_seconds, over all threads and ranks",
               .measure = train_cpu_seconds),
    [KSV_TEST_CPU_SECONDS] =
        METRIC("test_cpu_seconds", "processor time of test_seconds, over all threads",
               .needs = KSV_NEEDS_TESTS, .measure = test_cpu_seconds),
    [KSV_DISAGREEMENT] =
        METRIC("disagreement", "mean squared distance of a network's nodes from their average",
               .needs = KSV_NEEDS_NETWORK, .measure = disagreement),
    [KSV_BIT_ERROR_RATE] =
        METRIC("bit_error_rate", "share of the test set's bits whose prediction has the wrong sign",
               .needs = KSV_NEEDS_TESTS | KSV_NEEDS_SYMBOLS),
    [KSV_EXCESS_MSE] =
        METRIC("excess_mse", "online_mse against the targets without their noise",
               .needs = KSV_NEEDS_STREAM | KSV_NEEDS_CLEAN_TARGETS, .measure = excess_mse),
    [KSV_NORMALISED_MSE] =
        METRIC("normalised_mse", "test_mse over the variance of the test targets",
               .needs = KSV_NEEDS_TESTS),
    [KSV_REGRET] = METRIC(
        "regret",
        "cumulative squared error, less that of ridge regression on the same rows in hindsight",
        .needs = KSV_NEEDS_STREAM | KSV_NEEDS_SPACE | KSV_NEEDS_EQUAL_WEIGHTS,
        .measure = ksv_regret, .add_cost = ksv_add_regret_cost),
    [KSV_MAX_POWER] = METRIC(
        "max_power", "largest power function of the centres, over the training and test rows",
        .needs = KSV_NEEDS_CENTRES | KSV_NEEDS_SPACE, .measure = ksv_max_power,
        .add_cost = ksv_add_power_cost),
    [KSV_FILL_DISTANCE] = METRIC(
        "fill_distance", "largest distance from a training or test row to its nearest centre",
        .needs = KSV_NEEDS_CENTRES, .measure = ksv_fill_distance, .add_cost = ksv_add_fill_cost),
    [KSV_OPERATIONS] = METRIC("operations", "cumulative floating-point operations of training",
                              .needs = KSV_NEEDS_ARITHMETIC, .measure = operations),
};

const ksv_metric_type *ksv_metric_at(const ksv_added_metrics *added, size_t number) {
    size_t index = number - KSV_FIRST_ADDED_METRIC;
    return number < KSV_METRICS            ? &built_in[number]
           : added && index < added->count ? added->types[index]
                                           : NULL;
}

size_t ksv_metric_number(const ksv_added_metrics *added, const char *name) {
    size_t number = 0;
    for (; number < KSV_METRIC_SLOTS; number++)
        if (ksv_metric_at(added, number) &&
            ksv_equal(ksv_metric_at(added, number)->about.name, name))
            break;
    return number;
}

const char *ksv_unmet_need(const ksv_metric_type *metric, const ksv_problem *problem,
                           const ksv_learner_type *learner) {
    const ksv_problem_type *source = ksv_problem_type_of(problem);
    const struct {
        unsigned need;
        bool is_met;
        const char *words;
    } all[] = {{KSV_NEEDS_TESTS, problem->shape.test > 0, "test rows"},
               {KSV_NEEDS_CLASSES, problem->shape.is_classification, "classes"},
               {KSV_NEEDS_SYMBOLS, source->has_symbols,
                "a problem whose targets are symbols; classes have test_error_rate"},
               {KSV_NEEDS_CLEAN_TARGETS, source->has_clean_targets,
                "a built-in problem that adds noise to its targets"},
               {KSV_NEEDS_EQUAL_WEIGHTS, !problem->shape.has_weights, "rows without weights"},
               {KSV_NEEDS_STREAM, ksv_is_stream(learner), "a stream learner"},
               {KSV_NEEDS_OUR_SUM, !learner->answer && learner->model != KSV_MIXTURE,
                "a learner that does not predict by its own code"},
               {KSV_NEEDS_SIZE, !learner->hides_size, "a learner that tells its size"},
               {KSV_NEEDS_SPACE, learner->model < KSV_MIXTURE && !learner->is_complex,
                "a learner of real signals with our kernel or features"},
               {KSV_NEEDS_CENTRES, learner->model == KSV_CENTRES, "a learner with kernel centres"},
               {KSV_NEEDS_ARITHMETIC, !learner->about.plugin || learner->arithmetic.other,
                "a learner that counts its operations"},
               {KSV_NEEDS_NETWORK, learner->disagreement != NULL, "a network of learners"}};
    for (size_t i = 0; i < KSV_COUNT_OF(all); i++)
        if (metric->needs & all[i].need && !all[i].is_met)
            return all[i].words;
    return NULL;
}
