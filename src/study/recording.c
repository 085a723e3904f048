#include "study/recording.h"

static const ksv_param every = {.name = "every",
                                .type = KSV_INTEGER,
                                KSV_AUTO_BY_DEFAULT,
                                .help =
                                    "record the multiples of this step, and the last; auto is the "
                                    "least of 1, 2, 5, 10, 20, ... that gives at most 100 records",
                                .min = 1,
                                .max = 1e10};
static const ksv_param metrics = {
    .name = "metrics",
    .type = KSV_LIST,
    .fallback = "all",
    .help =
        "the metrics to store; all stands for the usual ones, and others may be listed beside it",
    .unset = "all"};
static const ksv_param time_prediction = {
    .name = "time_prediction",
    .type = KSV_FLAG,
    .fallback = "false",
    .help = "time a plain prediction of the test set at each record, as test_seconds"};
static const ksv_param snapshot = {.name = "snapshot",
                                   .type = KSV_FLAG,
                                   .fallback = "false",
                                   .help = "keep trial 0's final test predictions and centres"};
static const ksv_param models = {
    .name = "models",
    .type = KSV_FLAG,
    .fallback = "false",
    .help = "keep trial 0's models, as models/config_N.h5 in the study's folder"};
static const ksv_param regret_ridge = {
    .name = "regret_ridge",
    .type = KSV_REAL,
    .fallback = "1",
    .help = "the ridge of the fixed function that regret compares with",
    .min = 1e-8};
const ksv_component ksv_record_keys = {
    .name = "record",
    .summary = "What a study stores",
    .paper = NULL,
    .params = KSV_PARAMS(&every, &metrics, &time_prediction, &snapshot, &models, &regret_ridge)};

static void add_in_order(ksv_scope *scope, ksv_added_metrics *added, const ksv_metric_type *type) {
    if (added->count == KSV_COUNT_OF(added->types))
        ksv_fail(scope, KSV_BAD_INPUT, "record may name at most %zu metrics of plug-ins",
                 added->count);
    size_t place = added->count++;
    for (; place > 0 && strcmp(added->types[place - 1]->about.name, type->about.name) > 0; place--)
        added->types[place] = added->types[place - 1];
    added->types[place] = type;
}

ksv_named_metrics ksv_name_metrics(ksv_scope *scope, const ksv_settings *record) {
    const ksv_value *listed = ksv_setting(record, "metrics");
    ksv_added_metrics *added = ksv_alloc(scope, 1, sizeof *added);
    ksv_names known = ksv_names_new(scope);
    for (size_t i = 0; i < KSV_METRICS; i++)
        ksv_names_add(&known, ksv_metric_at(NULL, i)->about.name);
    for (const ksv_metric_type *const *type = ksv_plugin_metrics; *type; type++) {
        ksv_names_add(&known, (*type)->about.name);
        if (ksv_is_listed(listed->items, (*type)->about.name))
            add_in_order(scope, added, *type);
    }
    ksv_named_metrics named = {
        .mask = ksv_integer(record, "time_prediction") ? KSV_BIT(KSV_TEST_SECONDS) : 0,
        .has_all = !listed->is_set || ksv_is_listed(listed->items, "all"),
        .added = added};
    named.mask |= named.has_all ? KSV_USUAL_METRICS : 0;
    for (const char *const *name = listed->items; *name; name++)
        if (!ksv_equal(*name, "all")) {
            size_t index = ksv_name_require(scope, known.items, *name, "metric in record");
            named.mask |= KSV_BIT(index < KSV_METRICS ? index : ksv_metric_number(added, *name));
        }
    return named;
}

static const char *unmet_need(const ksv_config *config, size_t metric) {
    return ksv_unmet_need(ksv_metric_at(config->added, metric), config->problem,
                          ksv_learner_type_of(&config->learner));
}

ksv_recording ksv_plan_recording(const ksv_config *config, const ksv_settings *record,
                                 unsigned mask) {
    ksv_recording recording = {
        .planned = ksv_learner_planned_steps(&config->learner, config->problem->shape.train),
        .every = ksv_integer(record, "every"),
        .regret_ridge = ksv_number(record, "regret_ridge")};
    for (size_t i = 0, decade = 1; !recording.every; decade *= ++i % 3 ? 1 : 10) {
        size_t steps = decade * (size_t[]){1, 2, 5}[i % 3];
        recording.every = recording.planned <= 100 * steps ? steps : 0;
    }
    mask |= mask & KSV_TRAIN_TIMINGS ? KSV_TRAIN_TIMINGS | KSV_BIT(KSV_OPERATIONS) : 0;
    mask |= mask & KSV_TEST_TIMINGS ? KSV_TEST_TIMINGS : 0;
    for (size_t metric = 0; metric < KSV_METRIC_SLOTS; metric++)
        if (mask & KSV_BIT(metric) && !unmet_need(config, metric))
            recording.metrics |= KSV_BIT(metric);
    return recording;
}

void ksv_check_metrics(ksv_scope *scope, const ksv_named_metrics *named, ksv_config *configs,
                       size_t count) {
    unsigned recorded = 0, clashing = 0;
    for (size_t i = 0; i < count; i++)
        if (ksv_has(&configs[i].learner, ksv_metric_at(NULL, KSV_OPERATIONS)->about.name))
            clashing = KSV_BIT(KSV_OPERATIONS) & ~named->mask;
    for (size_t i = 0; i < count; i++)
        recorded |= configs[i].recording.metrics &= ~clashing;
    for (size_t metric = KSV_DISAGREEMENT; metric < KSV_METRIC_SLOTS; metric++) {
        if (!(named->mask & KSV_BIT(metric)))
            continue;
        const char *name = ksv_metric_at(named->added, metric)->about.name;
        if (KSV_BIT(metric) & ~recorded & ~KSV_USUAL_METRICS)
            ksv_fail(scope, KSV_BAD_INPUT,
                     "record names %s, which applies nowhere in this study: it needs %s", name,
                     unmet_need(configs, metric));
        for (size_t i = 0; i < count && recorded & KSV_BIT(metric); i++)
            if (ksv_has(&configs[i].learner, name))
                ksv_fail(scope, KSV_BAD_INPUT,
                         "%s is both a metric and a parameter of %s, and a result file has one "
                         "array of that name; rename one",
                         name, configs[i].learner.component->name);
    }
}

const char *ksv_describe_record(ksv_scope *scope, const ksv_settings *record,
                                const ksv_named_metrics *named) {
    ksv_buffer text = ksv_buffer_new(scope);
    ksv_buffer_print(&text, "every=%s snapshot=%s %s", ksv_setting(record, "every")->text,
                     ksv_setting(record, "snapshot")->text,
                     ksv_integer(record, "models") ? "models=true " : "");
    if (named->mask & KSV_BIT(KSV_REGRET))
        ksv_buffer_print(&text, "regret_ridge=%s ", ksv_setting(record, "regret_ridge")->text);
    ksv_buffer_print(&text, "metrics=%s", named->has_all ? "all," : "");
    for (size_t metric = 0; metric < KSV_METRIC_SLOTS; metric++)
        if (named->mask & KSV_BIT(metric) & ~(named->has_all ? KSV_USUAL_METRICS : 0))
            ksv_buffer_print(&text, "%s,", ksv_metric_at(named->added, metric)->about.name);
    text.data[text.length - 1] = '\0';
    return text.data;
}
