#include "trial/keeping.h"

#include "base/byte_archive.h"
#include "estimator/estimator.h"

#include <stdio.h>

const char *const *ksv_used_words(const ksv_settings *settings, size_t index) {
    static const char *const flags[] = {"false", "true", NULL};
    const ksv_param *param = settings->component->params[index];
    const char *const *candidates = settings->values[index].items;
    double number;
    for (const char *const *each = candidates; param->type == KSV_ANY && *each; each++)
        if (!ksv_parse_number(*each, '.', &number))
            return candidates;
    return param->type == KSV_FLAG ? flags : param->choices;
}

/* A plug-in's words are its own, so their dataset is too. */
const char *ksv_used_name(ksv_scope *scope, const ksv_settings *settings, size_t param) {
    if (!settings->values[param].is_tuned)
        return NULL;
    const ksv_component *learner = settings->component;
    const char *name = learner->params[param]->name, *const *words =
                                                         ksv_used_words(settings, param);
    if (learner->plugin && words && words != ksv_kernel_names)
        name = ksv_format(scope, "%.14s_%s", learner->name, name);
    name = ksv_format(scope, "%.*s_used", (int)(KSV_USED_NAME_BYTES - sizeof "_used"), name);
    return ksv_is_listed(ksv_fact_names, name) ? NULL : name;
}

void ksv_keep_choices(ksv_scope *scope, ksv_run *run, const ksv_settings *tuned,
                      const ksv_settings *chosen) {
    size_t count = ksv_param_count(tuned->component);
    run->used = ksv_alloc(scope, count, sizeof *run->used);
    for (size_t i = 0; i < count; i++) {
        const char *name = ksv_used_name(scope, tuned, i);
        if (!name)
            continue;
        const char *const *words = ksv_used_words(tuned, i);
        ksv_used *used = &run->used[run->used_count++];
        (void)snprintf(used->name, sizeof used->name, "%s", name);
        used->value = words ? (double)ksv_name_index(words, chosen->values[i].text)
                            : chosen->values[i].number;
    }
}

/* A generated problem's columns are its inputs as they are, and then the target. */
static void add_plain_scaling(ksv_fitting *fit, const ksv_samples *rows) {
    ksv_settings keys =
        ksv_settings_new(fit->scope, ksv_table_keys(),
                         (const char *[]){"file", "-", "scale", "none", "missing", "error", NULL});
    ksv_scaling *scaling =
        ksv_scaling_new(fit->scope, ksv_schema_of_matrix(fit->scope, &keys, rows));
    ksv_widen_ranges(fit->scope, scaling, rows);
    ksv_pipeline_add(fit->pipeline, &ksv_scaling_transform, scaling);
    fit->series = NULL; /* so the baseline is the mean, as for any such table */
}

void ksv_keep_model(ksv_scope *scope, ksv_run *run, ksv_fitting *fit, const ksv_table *table,
                    const ksv_data *data, const ksv_data *scaled) {
    if (!fit->schema)
        add_plain_scaling(fit, &scaled->train);
    ksv_fitting_finish(fit);
    if (ksv_has_failed(ksv_learner_of(fit->pipeline)->outcome))
        return;
    ksv_estimator estimator = {.scope = fit->scope};
    ksv_estimator_adopt(&estimator, fit);
    ksv_remember_series(&estimator, fit, table, data->rows);
    ksv_score_fit(fit, &scaled->test, &data->test, &estimator.description, &estimator.diagnostics);
    ksv_archive archive = ksv_bytes_writer(fit->scope, KSV_MODEL_VERSION);
    ksv_estimator_save(&estimator, &archive);
    ksv_buffer bytes = ksv_bytes_finish(&archive);
    run->model_size = bytes.length;
    run->model = ksv_duplicate(scope, bytes.data, bytes.length, 1);
}
