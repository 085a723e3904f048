#include "study/study.h"

#include "base/tuned.h"
#include "prepare/keys.h"
#include "study/labels.h"
#include "study/study_file.h"
#include "system/digest.h"
#include "tables/datasets.h"
#include "tables/pages.h"
#include "tables/reader.h"

#include <inttypes.h>

/* Reads each file once in each way. NULL if the setting names none. */
static const ksv_source *find_source(ksv_scope *scope, ksv_study *study, const char *const *folders,
                                     const ksv_settings *problem, const char *key) {
    if (!ksv_has_ours(problem, key) || !ksv_setting(problem, key)->is_set)
        return NULL;
    const char *name = ksv_setting(problem, key)->text;
    const char *way = ksv_format(scope, "%s\n%s", key, ksv_reading_text(scope, problem));
    const char *target = ksv_target_text(scope, problem);
    ksv_reading reading = ksv_reading_of(scope, problem);
    for (const ksv_source *known = study->sources; known < study->sources + study->source_count;
         known++) /* the target bears only on how classes are read */
        if (ksv_equal(known->name, name) && ksv_equal(known->way, way) &&
            (ksv_equal(known->target, target) || (!known->table->texts && !reading.has_classes)))
            return known;
    const char *path = ksv_find_data(scope, folders, name);
    ksv_scope *own = ksv_scope_child(scope); /* its messages name the data file, not the study */
    study->sources = ksv_grow(scope, study->sources, study->source_count + 1, sizeof(ksv_source));
    ksv_source *source = &study->sources[study->source_count];
    *source = (ksv_source){.name = name,
                           .way = way,
                           .target = target,
                           .checksum = ksv_checksum(own, path),
                           .is_large = ksv_is_worth_paging(path)};
    /* Which of its columns are categories is for the training table to say. */
    reading.is_test_file = ksv_equal(key, "test_file");
    reading.keeps_spellings = reading.is_test_file && !source->is_large;
    const char *identity = ksv_format(own, "%s %s %s %s", source->checksum, way, target,
                                      study->catalog.provenance.fields[KSV_SOURCE_DIGEST]);
    source->table =
        study->pages && source->is_large
            ? ksv_table_read_paged(own, path, &reading,
                                   ksv_format(own, "%s/%.32s" KSV_PAGES_SUFFIX, study->pages,
                                              ksv_text_checksum(own, identity)))
            : ksv_table_read(own, path, &reading);
    return &study->sources[study->source_count++];
}

/* An unset setting is left out, so that a new one changes no key. These were in keys from the
 * start. `use` counts through the columns that it keeps. */
static bool is_in_key(const ksv_settings *settings, size_t index) {
    static const char *const always[] = {"target", "horizon", "sigma", "radius", NULL};
    const ksv_param *param = settings->component->params[index];
    const ksv_value *value = &settings->values[index];
    const char *former = ksv_former_value(settings->component, param);
    if (!value->is_set)
        return ksv_is_listed(always, param->name);
    return !ksv_equal(param->name, "use") && !(former && ksv_equal(value->text, former));
}

/* A file counts by its contents, wherever it is. */
static void describe(ksv_buffer *out, const ksv_study *study, const ksv_settings *settings,
                     bool is_learner) {
    ksv_buffer_print(out, "%s\n", settings->component->name);
    const char *checksum = settings->component->checksum;
    if (checksum)
        ksv_buffer_print(out, "plugin=%s\n", checksum);
    for (size_t i = 0; settings->component->params[i]; i++) {
        const ksv_param *param = settings->component->params[i];
        const char *text = ksv_text_with_limit(out->scope, &settings->values[i]);
        for (size_t j = 0; param->type == KSV_FILE && j < study->source_count; j++)
            text = ksv_equal(study->sources[j].name, settings->values[i].text)
                       ? study->sources[j].checksum
                       : text;
        if ((checksum && param != &ksv_degree_param) ||
            (is_in_key(settings, i) && !(is_learner && ksv_ignores(settings, param))))
            ksv_buffer_print(out, "%s=%s\n", param->name, text);
    }
    /* A tuned run stores its kernel by number. */
    for (ksv_kernel_kind kind = 0; ksv_kernel_types[kind]; kind++)
        if (ksv_kernel_types[kind]->about.plugin && ksv_may_use_kernel(settings, kind))
            ksv_buffer_print(out, "kernel %zu=%s\n",
                             ksv_setting(settings, "kernel")->is_tuned ? kind : 0,
                             ksv_kernel_types[kind]->about.checksum);
}

static const char *key_of(ksv_scope *scope, const ksv_study *study, const ksv_config *config) {
    ksv_buffer text = ksv_buffer_new(scope);
    describe(&text, study, &config->problem->settings, false);
    if (config->problem->roles)
        ksv_buffer_print(&text, "roles=%s\n", config->problem->roles);
    describe(&text, study, &config->learner, true);
    for (size_t metric = KSV_FIRST_ADDED_METRIC; metric < KSV_METRIC_SLOTS; metric++)
        if (config->recording.metrics & KSV_BIT(metric)) {
            const ksv_component *about = &ksv_metric_at(config->added, metric)->about;
            ksv_buffer_print(&text, "metric %zu=%s %s\n", metric, about->name, about->checksum);
        }
    char *key = ksv_text_checksum(scope, text.data);
    ksv_release(text.data);
    key[KSV_KEY_LENGTH] = '\0';
    return key;
}

static ksv_problem *prepare_problem(ksv_scope *scope, ksv_study *study, const char *const *folders,
                                    const ksv_sweep *sweep, size_t index) {
    ksv_problem *problem = ksv_alloc(scope, 1, sizeof *problem);
    problem->settings = ksv_sweep_at(scope, sweep, index);
    problem->label = sweep->label;
    ksv_scope_place(scope, sweep->place);
    const ksv_source *source = find_source(scope, study, folders, &problem->settings, "file");
    problem->table = source ? source->table : NULL;
    source = find_source(scope, study, folders, &problem->settings, "test_file");
    problem->test_table = source ? source->table : NULL;
    ksv_check_noise(scope, &problem->settings);
    ksv_problem_type_of(problem)->prepare(scope, problem);
    return problem;
}

static void add_configs(ksv_scope *scope, ksv_study *study, const ksv_study_file *file,
                        const ksv_problem *problem) {
    for (const ksv_sweep *sweep = file->learners.items;
         sweep < file->learners.items + file->learners.count; sweep++)
        for (size_t i = 0; i < sweep->size; i++) {
            ksv_config config = {.problem = problem,
                                 .learner = ksv_sweep_at(scope, sweep, i),
                                 .added = file->metrics.added,
                                 .label = sweep->label,
                                 .takes_snapshot = ksv_integer(&file->record, "snapshot"),
                                 .keeps_model = ksv_integer(&file->record, "models")};
            config.keeps_model &= !ksv_learner_type_of(&config.learner)->cannot_save;
            ksv_scope_place(scope, sweep->place);
            ksv_learner_check(scope, &config.learner, &problem->shape);
            config.recording = ksv_plan_recording(&config, &file->record, file->metrics.mask);
            config.cost = ksv_trial_cost(&config, config.recording.planned);
            study->configs[study->catalog.configs++] = config;
        }
}

/* A sweep over noises may set a parameter that only one of them reads. */
static void require_noise_for(ksv_scope *scope, const ksv_study *study, const ksv_param *param,
                              const char *noise) {
    bool is_given = false, is_read = false;
    for (size_t i = 0; i < study->catalog.configs; i++) {
        const ksv_settings *settings = &study->configs[i].problem->settings;
        if (ksv_has_ours(settings, param->name) &&
            !ksv_equal(ksv_setting(settings, param->name)->text, param->fallback)) {
            is_given = true;
            is_read |= ksv_equal(ksv_setting(settings, "noise")->text, noise);
        }
    }
    if (is_given && !is_read)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s has no effect unless noise is %s; set that, or leave it out", param->name,
                 noise);
}

static void expand(ksv_scope *scope, ksv_study *study, const ksv_study_file *file,
                   const char *const *folders) {
    study->configs =
        ksv_alloc(scope, file->problems.size * file->learners.size, sizeof(ksv_config));
    for (const ksv_sweep *sweep = file->problems.items;
         sweep < file->problems.items + file->problems.count; sweep++)
        for (size_t i = 0; i < sweep->size; i++)
            add_configs(scope, study, file, prepare_problem(scope, study, folders, sweep, i));
    ksv_scope_place(scope, NULL);
    require_noise_for(scope, study, &ksv_impulse_rate_param, "impulsive");
    require_noise_for(scope, study, &ksv_noise_alpha_param, "alpha_stable");
}

static void require_same_outputs(ksv_scope *scope, const ksv_problem *first,
                                 const ksv_problem *other) {
    size_t outputs = ksv_several_outputs(first);
    bool are_same = outputs == ksv_several_outputs(other);
    for (size_t k = 0; k < outputs && are_same; k++)
        are_same = ksv_equal(first->targets[k], other->targets[k]);
    if (!are_same)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "targets finds other columns in one problem than in another, and a study has one "
                 "list of outputs; run them apart, and report on both files");
}

static void fill_catalog(ksv_scope *scope, ksv_study *study, const ksv_study_file *file) {
    ksv_catalog *catalog = &study->catalog;
    catalog->outputs = ksv_several_outputs(study->configs[0].problem);
    catalog->labels = ksv_labels(scope, study->configs, file->problems.size, file->learners.size,
                                 file->problems.count > 1);
    catalog->learners = ksv_alloc(scope, catalog->configs, sizeof(char *));
    catalog->keys = ksv_alloc(scope, catalog->configs, sizeof(char *));
    catalog->recordings = ksv_alloc(scope, catalog->configs, sizeof(ksv_recording));
    for (size_t i = 0; i < catalog->configs; i++) {
        catalog->keys[i] = key_of(scope, study, &study->configs[i]);
        catalog->learners[i] = study->configs[i].learner.component->name;
        require_same_outputs(scope, study->configs[0].problem, study->configs[i].problem);
    }
    const size_t *order = ksv_catalog_order(scope, catalog);
    for (size_t i = 1; i < catalog->configs; i++)
        if (ksv_equal(catalog->keys[order[i - 1]], catalog->keys[order[i]]))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "configurations %zu and %zu are the same (%s); remove one", order[i - 1],
                     order[i], catalog->labels[order[i]]);
    const char *repeated = ksv_repeated_name(scope, catalog->labels, catalog->configs);
    if (repeated)
        ksv_fail(scope, KSV_BAD_INPUT, "two configurations have the label '%s'; give one another",
                 repeated);
    ksv_check_metrics(scope, &file->metrics, study->configs, catalog->configs);
    for (size_t i = 0; i < catalog->configs; i++)
        catalog->recordings[i] = study->configs[i].recording;
    if (ksv_catalog_metrics(catalog) == 0)
        ksv_fail(scope, KSV_BAD_INPUT, "none of the metrics in record applies to this study");
}

static const char *list_learner_versions(ksv_scope *scope, const ksv_study_file *file) {
    const char *list = "";
    for (size_t i = 0; i < file->learners.count; i++)
        list = ksv_list_union(scope, list,
                              ksv_versioned_name(scope, file->learners.items[i].component));
    return list;
}

/* Other rules for reading may give other rows under one key, so their runs are checked as those of
 * another build are. */
static const char *build_of(ksv_scope *scope, const ksv_study *study) {
    const char *digest = study->catalog.provenance.fields[KSV_SOURCE_DIGEST];
    for (size_t i = 0; i < study->catalog.configs; i++)
        if (study->configs[i].problem->table &&
            ksv_reads_as_format_2(&study->configs[i].problem->settings))
            return ksv_format(scope, "2-%s", digest);
    return digest;
}

ksv_study *ksv_study_of(ksv_scope *scope, ksv_node yaml, const char *const *folders,
                        const ksv_node *overrides, const char *pages) {
    ksv_study_file file = ksv_study_file_read(
        scope, yaml, folders[0], overrides ? overrides : &(ksv_node){.kind = KSV_MAPPING});
    ksv_study *study = ksv_alloc(scope, 1, sizeof *study);
    study->seed = file.seed;
    study->pages = pages;
    study->sources = ksv_alloc(scope, 0, sizeof(ksv_source));
    study->catalog = (ksv_catalog){.title = file.title,
                                   .study = ksv_study_file_text(scope, &file),
                                   .folder = folders[0],
                                   .provenance = ksv_provenance_here(scope),
                                   .trials = file.trials,
                                   .added = file.metrics.added};
    expand(scope, study, &file, folders);
    fill_catalog(scope, study, &file);

    ksv_names checksums = ksv_names_new(scope);
    for (size_t i = 0; i < study->source_count; i++)
        ksv_names_add_new(&checksums, ksv_format(scope, "%s  %s", study->sources[i].checksum,
                                                 ksv_yaml_scalar(scope, study->sources[i].name)));
    for (const ksv_component *const *each = file.from_plugins; *each; each++)
        ksv_names_add(&checksums, ksv_format(scope, "%s  %s", (*each)->checksum,
                                             ksv_yaml_scalar(scope, (*each)->plugin)));
    const char **fields = study->catalog.provenance.fields;
    fields[KSV_SOURCE_DIGEST] = build_of(scope, study);
    fields[KSV_SEED] = ksv_format(scope, "%" PRIu64, file.seed);
    fields[KSV_RECORD] = ksv_describe_record(scope, &file.record, &file.metrics);
    fields[KSV_DATA_CHECKSUMS] = ksv_join(scope, checksums.items, "\n");
    fields[KSV_LEARNER_VERSIONS] = list_learner_versions(scope, &file);
    return study;
}
