/* Writes a result file that has no runs yet. */
#include "base/tuned.h"
#include "solvers/experts.h"
#include "store/results.h"
#include "study/labels.h"
#include "system/hdf5.h"
#include "trial/keeping.h"

enum { CHUNK_VALUES = 32768 };

/* The largest piece of at most `room` that cuts `length` evenly. */
static size_t even_piece(size_t length, size_t room) {
    return ksv_ceil_div(length, ksv_ceil_div(length, ksv_max(room, 1)));
}

void ksv_results_chunk(const ksv_catalog *catalog, size_t steps, size_t chunk[3]) {
    chunk[2] = steps;
    chunk[1] = even_piece(catalog->trials, CHUNK_VALUES / steps);
    chunk[0] = even_piece(catalog->configs, CHUNK_VALUES / steps / catalog->trials);
}

static const ksv_settings *settings_of(const ksv_config *config, bool of_problem) {
    return of_problem ? &config->problem->settings : &config->learner;
}

/* It has no parameter `features`, but reports take that array for the size of a model. */
static bool is_mixture(const ksv_settings *learner) {
    return ksv_learner_type_of(learner)->model == KSV_MIXTURE;
}

/* A configuration that lacks the parameter, leaves it unset or tunes it, has NaN or an empty text.
 */
static void write_parameter(const ksv_h5 *file, const ksv_study *study, hid_t axis,
                            const ksv_param *param, bool of_problem) {
    ksv_h5 brief = ksv_h5_brief(file);
    const char *name = ksv_format(brief.scope, "%s%s", of_problem ? "problem_" : "", param->name);
    size_t count = study->catalog.configs;
    double *numbers = ksv_alloc(brief.scope, count, sizeof *numbers);
    const char **texts = ksv_alloc(brief.scope, count, sizeof *texts);
    bool are_numbers = true; /* learners may share a name and not its type */
    for (size_t i = 0; i < count; i++) {
        const ksv_settings *settings = settings_of(&study->configs[i], of_problem);
        size_t index = ksv_param_index(settings->component, param->name);
        const ksv_param *own = settings->component->params[index];
        const ksv_value *value = own ? &settings->values[index] : NULL;
        are_numbers &=
            !own || own->type <= KSV_FLAG ||
            (own->type == KSV_ANY && !(value->is_tuned && ksv_used_words(settings, index)) &&
             (value->is_tuned || !isnan(value->number) || ksv_equal(value->text, "none")));
        numbers[i] = value && !value->is_tuned ? value->number : NAN;
        if (!of_problem && is_mixture(settings) && ksv_equal(param->name, "features"))
            numbers[i] = (double)ksv_experts_features();
        texts[i] = value ? ksv_text_with_limit(brief.scope, value) : "";
    }
    if (are_numbers)
        ksv_h5_write(
            file,
            &(ksv_h5_array){
                .name = name, .meaning = param->help, .type = H5T_NATIVE_DOUBLE, .axes = {axis}},
            numbers);
    else
        ksv_h5_write_texts(file, name, axis, texts);
    ksv_scope_free(brief.scope);
}

static void write_settings(const ksv_h5 *file, const ksv_study *study, hid_t axis,
                           bool of_problem) {
    const char **names = ksv_alloc(file->scope, study->catalog.configs, sizeof *names);
    for (size_t i = 0; i < study->catalog.configs; i++)
        names[i] = settings_of(&study->configs[i], of_problem)->component->name;
    ksv_h5_write_texts(file, of_problem ? "problem" : "learner", axis, names);
    for (size_t i = 0; i < study->catalog.configs; i++)
        names[i] = (of_problem ? ksv_problem_label : ksv_learner_label)(&study->configs[i]);
    ksv_h5_write_texts(file, of_problem ? "problem_label" : "learner_label", axis, names);
    bool has_plugin = false;
    for (size_t i = 0; i < study->catalog.configs; i++) {
        const ksv_component *own = settings_of(&study->configs[i], of_problem)->component;
        has_plugin |= own->plugin != NULL;
        names[i] = own->plugin ? ksv_format(file->scope, "%s:%s", own->plugin, own->checksum) : "";
    }
    if (has_plugin)
        ksv_h5_write_texts(file, of_problem ? "problem_plugin" : "plugin", axis, names);
    ksv_names written = ksv_names_new(file->scope);
    for (size_t i = 0; i < study->catalog.configs; i++)
        for (const ksv_param *const *param =
                 settings_of(&study->configs[i], of_problem)->component->params;
             *param; param++)
            if (ksv_names_add_new(&written, (*param)->name))
                write_parameter(file, study, axis, *param, of_problem);
    for (size_t i = 0; i < study->catalog.configs && !of_problem; i++)
        if (is_mixture(&study->configs[i].learner) && ksv_names_add_new(&written, "features"))
            write_parameter(file, study, axis, &ksv_features_param, false);
}

/* The datasets of the parameters that some configuration has at other than their defaults. */
static void name_set_parameters(const ksv_h5 *file, const ksv_study *study) {
    ksv_h5 brief = ksv_h5_brief(file);
    ksv_names names = ksv_names_new(brief.scope);
    for (size_t i = 0; i < 2 * study->catalog.configs; i++) {
        const ksv_settings *settings = settings_of(&study->configs[i / 2], i % 2);
        for (size_t k = 0; settings->component->params[k]; k++) {
            const ksv_param *param = settings->component->params[k];
            const ksv_value *value = &settings->values[k];
            if (value->is_derived ||
                (param->fallback &&
                 (ksv_equal(value->text, param->fallback) ||
                  ksv_equal(value->text,
                            ksv_value_parse(brief.scope, param, param->fallback).text))))
                continue;
            ksv_names_add_new(&names, i % 2 ? ksv_format(brief.scope, "problem_%s", param->name)
                                            : param->name);
        }
    }
    ksv_h5_set_text(file, file->id, "set_parameters", ksv_join(brief.scope, names.items, " "));
    ksv_scope_free(brief.scope);
}

static void write_sizes(const ksv_h5 *file, const ksv_study *study, hid_t axis) {
    static const char *const columns[][2] = {
        {"train_rows", "rows in the training set"},
        {"test_rows", "rows in the test set"},
        {"planned_steps", "the last step that a run may take"},
        {"record_every", "steps between records"},
        {"table_rows", "usable rows in the table; 0 for a generated problem"}};
    int64_t *values = ksv_alloc(file->scope, study->catalog.configs, sizeof *values);
    for (size_t column = 0; column < KSV_COUNT_OF(columns); column++) {
        for (size_t i = 0; i < study->catalog.configs; i++) {
            const ksv_config *config = &study->configs[i];
            size_t sizes[] = {config->problem->shape.train, config->problem->shape.test,
                              config->recording.planned, config->recording.every,
                              config->problem->table_rows};
            values[i] = (int64_t)sizes[column];
        }
        ksv_h5_write(file,
                     &(ksv_h5_array){.name = columns[column][0],
                                     .meaning = columns[column][1],
                                     .type = H5T_NATIVE_INT64,
                                     .axes = {axis}},
                     values);
    }
}

static void write_status(const ksv_h5 *file, hid_t config, hid_t trial) {
    static const int8_t flags[] = {0, 1, 2, 3, 4, 5};
    hid_t status = ksv_h5_write(file,
                                &(ksv_h5_array){.name = "status",
                                                .meaning = "how the run ended",
                                                .type = H5T_NATIVE_INT8,
                                                .axes = {config, trial}},
                                NULL);
    ksv_h5_set_numbers(file, status, "flag_values", H5T_NATIVE_INT8, flags, KSV_COUNT_OF(flags));
    ksv_h5_set_text(file, status, "flag_meanings", ksv_join(file->scope, ksv_outcome_names, " "));
}

static void write_outputs(const ksv_h5 *file, const ksv_study *study, hid_t config, hid_t trial) {
    hid_t output = ksv_h5_axis(file, "output", NULL, study->catalog.outputs);
    ksv_h5_write_texts(file, "output_name", output, study->configs[0].problem->targets);
    for (size_t i = 0; i < KSV_OUTPUT_FACTS; i++)
        ksv_h5_write(file,
                     &(ksv_h5_array){.name = ksv_output_fact_names[i],
                                     .meaning = ksv_output_fact_meanings[i],
                                     .type = H5T_NATIVE_DOUBLE,
                                     .axes = {config, trial, output},
                                     .has_fill = true},
                     NULL);
}

/* NULL if the choice is a number. */
static const char *meanings_of(ksv_scope *scope, const ksv_settings *settings, size_t param) {
    const char *const *words = ksv_used_words(settings, param);
    ksv_buffer text = {.scope = scope};
    for (; words && *words; words++) {
        ksv_buffer_print(&text, "%s", text.length ? " " : "");
        for (const char *c = *words; *c; c++)
            ksv_buffer_add(&text, c, *c != ' ');
    }
    return text.data;
}

/* A choice is stored as its index, which the attributes explain. */
static void write_choices(const ksv_h5 *file, const ksv_study *study, hid_t config, hid_t trial) {
    ksv_names names = ksv_names_new(file->scope), meanings = ksv_names_new(file->scope);
    for (size_t i = 0; i < study->catalog.configs; i++) {
        const ksv_settings *settings = &study->configs[i].learner;
        for (size_t k = 0; settings->component->params[k]; k++) {
            const char *name = ksv_used_name(file->scope, settings, k);
            if (!name)
                continue;
            const char *words = meanings_of(file->scope, settings, k);
            if (!ksv_names_add_new(&names, name)) {
                if (words && settings->component->plugin &&
                    !ksv_equal(words, meanings.items[ksv_name_index(names.items, name)]))
                    ksv_fail(file->scope, KSV_BAD_INPUT,
                             "entries of %s tune %s among different words; give them one list",
                             settings->component->name, settings->component->params[k]->name);
                continue;
            }
            ksv_names_add(&meanings, words ? words : "");
            hid_t used = ksv_h5_write(file,
                                      &(ksv_h5_array){.name = name,
                                                      .meaning = "the value that tuning chose",
                                                      .type = H5T_NATIVE_DOUBLE,
                                                      .axes = {config, trial},
                                                      .has_fill = true},
                                      NULL);
            if (words)
                ksv_h5_set_text(file, used, "flag_meanings", words);
        }
    }
    ksv_h5_set_text(file, file->id, "tuned", ksv_join(file->scope, names.items, " "));
}

void ksv_results_create(ksv_scope *scope, const char *path, const ksv_study *study) {
    const ksv_catalog *catalog = &study->catalog;
    ksv_h5 file = ksv_h5_open(scope, path, KSV_H5_CREATE);
    ksv_h5_set_format(&file, KSV_RESULTS_FORMAT, KSV_RESULTS_VERSION);
    ksv_h5_set_text(&file, file.id, "title", catalog->title);
    ksv_h5_set_text(&file, file.id, "study_folder", catalog->folder);
    for (size_t i = 0; i < KSV_FIELDS; i++)
        ksv_h5_set_text(
            &file, file.id, ksv_field_names[i],
            i < KSV_PROGRAM_VERSION || i == KSV_SOURCE_DIGEST ? catalog->provenance.fields[i] : "");

    size_t step_count, chunk[3];
    const int64_t *steps = ksv_catalog_steps(file.scope, catalog, &step_count);
    hid_t config = ksv_h5_axis(&file, "config", NULL, catalog->configs);
    hid_t trial = ksv_h5_axis(&file, "trial", NULL, catalog->trials);
    hid_t step = ksv_h5_axis(&file, "step", steps, step_count);
    ksv_h5_write_texts(&file, "label", config, catalog->labels);
    write_status(&file, config, trial);
    ksv_results_chunk(catalog, step_count, chunk);
    bool is_packed = ksv_catalog_is_sparse(catalog, step_count);
    for (size_t i = 0; i < KSV_METRIC_SLOTS; i++)
        if (ksv_catalog_metrics(catalog) & KSV_BIT(i))
            ksv_h5_write(&file,
                         &(ksv_h5_array){.name = ksv_metric_at(catalog->added, i)->about.name,
                                         .meaning = ksv_metric_at(catalog->added, i)->about.summary,
                                         .type = H5T_NATIVE_DOUBLE,
                                         .axes = {config, trial, step},
                                         .chunk = {chunk[0], chunk[1], chunk[2]},
                                         .is_packed = is_packed,
                                         .has_fill = true},
                         NULL);
    for (size_t i = 0; i < KSV_FACTS; i++)
        ksv_h5_write(&file,
                     &(ksv_h5_array){.name = ksv_fact_names[i],
                                     .meaning = ksv_fact_meanings[i],
                                     .type = H5T_NATIVE_DOUBLE,
                                     .axes = {config, trial},
                                     .has_fill = true},
                     NULL);
    ksv_names added = ksv_names_new(file.scope);
    for (size_t i = 0; i < catalog->added->count; i++)
        ksv_names_add(&added, catalog->added->types[i]->about.name);
    if (added.count > 0)
        ksv_h5_set_text(&file, file.id, "plugin_metrics", ksv_join(file.scope, added.items, " "));
    write_choices(&file, study, config, trial);
    if (catalog->outputs)
        write_outputs(&file, study, config, trial);
    write_settings(&file, study, config, false);
    write_settings(&file, study, config, true);
    name_set_parameters(&file, study);
    write_sizes(&file, study, config);
    ksv_h5_write_texts(&file, "config_key", config, catalog->keys);
    ksv_h5_write_texts(&file, "study", 0, &catalog->study);
    ksv_h5_close(&file);
}
