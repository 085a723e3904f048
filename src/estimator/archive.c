/* The whole of an estimator in an archive, as hdf5_schemas/model-3.json lays it out. */
#include "build_info.h"
#include "estimator/tuning/adapt.h"
#include "numeric/blas.h"
#include "numeric/cores.h"
#include "numeric/elementary.h"

#include <inttypes.h>

#define PUNCTUATION "{}:, "

/* Such as "{kernel: gaussian, widths: [1, 2]}". Only a plug-in's values need escapes. */
static const char *settings_text(ksv_scope *scope, const ksv_settings *settings) {
    ksv_names entries = ksv_names_new(scope);
    for (size_t i = 0; settings->component->params[i]; i++) {
        const ksv_param *param = settings->component->params[i];
        const char *text = settings->values[i].text;
        if (param->type == KSV_LIST)
            text = ksv_format(scope, "[%s]", text);
        else
            text = *text ? ksv_percent_escaped(scope, text, PUNCTUATION "[") : "%00";
        ksv_names_add(&entries, ksv_format(scope, "%s: %s", param->name, text));
    }
    return ksv_format(scope, "{%s}", ksv_join(scope, entries.items, ", "));
}

static ksv_settings load_settings(const ksv_archive *archive) {
    const ksv_learner_type *type =
        ksv_learner_type_named(archive->scope, ksv_get_text(archive, "learner"));
    char *rest = ksv_copy(archive->scope, ksv_get_text(archive, "settings"));
    ksv_names pairs = ksv_names_new(archive->scope);
    for (const ksv_param *const *param = type->about.params; *param; param++)
        if (ksv_former_value(&type->about, *param)) { /* unless the file has a later word */
            ksv_names_add(&pairs, (*param)->name);
            ksv_names_add(&pairs, ksv_former_value(&type->about, *param));
        }
    for (char *word; (word = strtok_r(rest, strncmp(rest, " [", 2) ? PUNCTUATION : "]", &rest));)
        ksv_names_add(&pairs, ksv_percent_unescaped(archive->scope, word));
    return ksv_settings_new(archive->keep, &type->about, pairs.items);
}

static bool has_text(const ksv_archive *archive, const char *name) {
    return ksv_find(archive, (ksv_entry){.name = name, .type = KSV_TEXTS, .is_attribute = true})
        .count;
}

static void require_plugin(const ksv_archive *archive) {
    if (!has_text(archive, "plugin"))
        return;
    const char *name = ksv_get_text(archive, "plugin"),
               *checksum = ksv_get_text(archive, "plugin_checksum"),
               *learner = ksv_get_text(archive, "learner"), *other = NULL;
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++) {
        const ksv_component *about = &(*type)->about;
        if (about->plugin && ksv_equal(about->checksum, checksum))
            return;
        other = ksv_equal(about->name, learner) ? about->plugin : other;
    }
    ksv_refuse_without_plugin(archive->scope, archive->source, name, checksum, other);
}

static ksv_entry sigma_entry(const double *sigma) {
    return (ksv_entry){.name = "sigma_used",
                       .type = KSV_DOUBLES,
                       .is_attribute = true,
                       .count = 1,
                       .values = sigma};
}

static void save_provenance(const ksv_estimator *self, const ksv_archive *archive) {
    const char *const attributes[][2] = {
        {"kernsieve_version", KSV_VERSION},
        {"commit", KSV_BUILD_COMMIT},
        {"source_digest", KSV_SOURCES},
        {"numerics_version", ksv_numerics_version()},
        {"learner_versions", ksv_versioned_name(archive->scope, &self->learner->type->about)},
        {"blas_version", ksv_blas_version(archive->scope)},
        {"blas_core", ksv_blas_core()}};
    for (size_t i = 0; i < KSV_COUNT_OF(attributes); i++)
        ksv_put_text(archive, attributes[i][0], attributes[i][1]);
}

/* The first text says what the estimator is for, so that there is always one. */
static void save_request(const ksv_request *request, const ksv_archive *archive) {
    ksv_names texts = ksv_names_new(archive->scope);
    ksv_names_add(&texts, request->inputs ? "matrices" : "tables");
    for (const char *const *given = request->given; *given; given++)
        ksv_names_add(&texts, *given);
    ksv_put_axis(archive, "request_item", texts.count);
    ksv_put(archive, (ksv_entry){.name = "request",
                                 .type = KSV_TEXTS,
                                 .count = texts.count,
                                 .values = texts.items,
                                 .axes = {"request_item"}});
}

static void load_request(ksv_estimator *self, const ksv_settings *learner,
                         const ksv_archive *archive) {
    const char *const *texts =
        ksv_find(archive, (ksv_entry){.name = "request", .type = KSV_TEXTS}).values;
    if (!texts)
        return;
    bool is_for_tables = ksv_equal(texts[0], "tables");
    ksv_names given = ksv_names_new(self->request.root);
    while (*++texts)
        ksv_names_add(&given, ksv_copy(given.scope, *texts));
    for (const ksv_param *const *param = learner->component->params; *param; param++) {
        const char *former = ksv_former_value(learner->component, *param);
        if (former && ksv_equal(ksv_setting(learner, (*param)->name)->text, former) &&
            !ksv_ignores(learner, *param)) /* so that a new fit gives the same model */
            ksv_names_add_new(&given, ksv_format(given.scope, "%s=%s", (*param)->name, former));
    }
    self->request.given = given.items;
    self->request.inputs =
        is_for_tables ? 0 : ksv_name_count(self->encoding->columns) - self->encoding->outputs;
    self->setup = ksv_setup_read(self->scope, self->request.given, is_for_tables);
}

/* The errors of the latest fit or stream. Format 1 has none. */
static void keep_report(ksv_estimator *self, ksv_archive *group) {
    ksv_description *about = &self->description;
    size_t width = ksv_answer_width(self->encoding);
    if (group->get && !ksv_is_kept(group, "training_rows"))
        return;
    ksv_keep_count(group, "training_rows", &about->training_rows);
    ksv_keep_count(group, "held_out_rows", &about->held_out_rows);
    ksv_keep_number(group, "held_out_error", &about->held_out_error);
    ksv_keep_number(group, "trivial_error", &about->trivial_error);
    if (width == 1 || about->held_out_rows == 0)
        return;
    ksv_keep_vector(group, "output_errors", (double **)&about->output_errors, 2 * width);
    about->trivial_output_errors = about->output_errors + width;
}

static void keep_state(ksv_estimator *self, const ksv_archive *archive) {
    ksv_archive group = ksv_archive_group(archive, "state");
    ksv_learner_keep(self->learner, archive, &group);
    ksv_calibration_keep(&self->calibration, &group, self->encoding);
    keep_report(self, &group);
    ksv_keep_vector(&group, "history", &self->history, ksv_history_size(self->encoding));
    if (!ksv_adapts(self))
        return;
    if (!self->request.given || ksv_encoding_width(self->encoding) != self->encoding->count)
        ksv_archive_damaged(archive, "geometry");
    ksv_keep_number(&group, "race_rows", &self->race.rows);
    ksv_keep_number(&group, "race_own", &self->race.own);
    ksv_keep_number(&group, "race_trivial", &self->race.trivial);
    ksv_keep_number(&group, "race_previous", &self->race.previous);
    ksv_keep_number(&group, "race_sustained", &self->race.sustained);
    if (archive->get && ksv_is_kept(&group, "first_rows_count"))
        self->first_rows = ksv_first_rows_new(self);
    if (self->first_rows)
        ksv_keep_rows(&group, "first_rows", self->first_rows);
}

void ksv_estimator_save(ksv_estimator *self, const ksv_archive *archive) {
    const ksv_learner *learner = self->learner;
    if (!learner)
        ksv_fail(archive->scope, KSV_BAD_INPUT,
                 "the estimator has seen no rows, so there is no model to save");
    ksv_require_model(archive->scope, learner, NULL);
    const ksv_component *about = &learner->type->about;
    ksv_require_saving(archive->scope, about);
    ksv_put_text(archive, "learner", about->name);
    if (about->plugin) {
        ksv_put_text(archive, "plugin", about->plugin);
        ksv_put_text(archive, "plugin_checksum", about->checksum);
    }
    ksv_put_text(archive, "settings", settings_text(archive->scope, &learner->settings));
    ksv_put_text(archive, "seed", ksv_format(archive->scope, "%" PRIu64, learner->seed.study));
    ksv_put(archive, sigma_entry(&learner->model.kernel.sigma));
    save_provenance(self, archive);
    if (self->description.choice)
        ksv_put_text(archive, "choice", self->description.choice);
    if (self->request.given)
        save_request(&self->request, archive);
    ksv_encoding_save(self->encoding, archive);
    if (self->geometry)
        ksv_geometry_save(self->geometry, archive);
    keep_state(self, archive);
}

void ksv_estimator_load(ksv_estimator *self, const ksv_archive *archive) {
    ksv_setup *setup = &self->setup;
    require_plugin(archive);
    self->encoding = ksv_encoding_load(archive);
    ksv_settings learner = load_settings(archive);
    load_request(self, &learner, archive);
    setup->learner = learner;
    setup->seed =
        (ksv_seed){.study = ksv_seed_parse(archive->scope, ksv_get_text(archive, "seed"))};
    ksv_samples no_rows = {.inputs = ksv_encoding_width(self->encoding),
                           .outputs = self->encoding->outputs};
    ksv_learner_check(self->scope, &setup->learner,
                      &(ksv_shape){.inputs = no_rows.inputs, .is_classification = true});
    ksv_kernel kernel = ksv_learner_kernel_of_width(
        self->scope, &setup->learner, *(const double *)ksv_get(archive, sigma_entry(NULL)).values);
    self->learner =
        ksv_learner_new(self->scope, &setup->learner, &kernel, &no_rows, setup->seed, NULL);
    self->geometry = ksv_geometry_load(archive, no_rows.inputs, no_rows.outputs);
    keep_state(self, archive);
    if (has_text(archive, "choice"))
        self->description.choice = ksv_get_text(archive, "choice");
    self->description.blas_core = ksv_get_text(archive, "blas_core");
}
