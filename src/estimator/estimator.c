/* An estimator takes its pipeline from a fit, or from an archive that hdf5_schemas/model-3.json
 * lays out. */
#include "estimator/estimator.h"

#include "build_info.h"
#include "numeric/blas.h"
#include "numeric/cores.h"
#include "pipeline/repeat.h"

ksv_fitting ksv_fitting_for(const ksv_estimator *self, ksv_scope *brief) {
    return (ksv_fitting){.scope = self->scope,
                         .brief = brief,
                         .settings = self->setup.learner,
                         .seed = self->setup.seed,
                         .has_step_size = self->setup.has_step_size};
}

void ksv_estimator_adopt(ksv_estimator *self, const ksv_fitting *fit) {
    size_t size = ksv_history_size(fit->pipeline->schema);
    self->pipeline = fit->pipeline;
    self->setup.learner = fit->settings;
    self->description.choice = fit->choice;
    self->description.training_rows = fit->pipeline->calibration.training_rows;
    self->online = fit->online;
    self->scores = ksv_scores_new(self->scope, fit->pipeline->scaling);
    self->history = ksv_alloc(self->scope, size, sizeof *self->history);
    ksv_fill_nan(self->history, size);
}

void ksv_remember_series(ksv_estimator *self, const ksv_fitting *fit, const ksv_table *table,
                         const size_t *rows) {
    const ksv_schema *schema = fit->pipeline->schema;
    const ksv_learner *learner = ksv_learner_of(fit->pipeline);
    if (!ksv_is_series(schema))
        return;
    size_t learnt = ksv_is_stream(learner->type) ? learner->steps : fit->train.count,
           first = rows[ksv_max(learnt, 1) - 1] + 1 - ksv_span_of(schema);
    const double *series = ksv_encode_series(fit->brief, schema, table);
    memcpy(self->history, series + first * ksv_channels(schema),
           ksv_history_size(schema) * sizeof(double));
    if (!ksv_has_failed(learner->outcome))
        ksv_weigh_repeat(fit->brief, fit->pipeline, series, first + ksv_span_of(schema));
}

static void save_provenance(const ksv_learner *learner, const ksv_archive *archive) {
    const char *const attributes[][2] = {
        {"kernsieve_version", KSV_VERSION},
        {"commit", KSV_BUILD_COMMIT},
        {"source_digest", KSV_SOURCES},
        {"numerics_version", ksv_numerics_version()},
        {"learner_versions", ksv_versioned_name(archive->scope, &learner->type->about)},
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
        if (former && !ksv_equal(former, (*param)->fallback) &&
            ksv_equal(ksv_setting(learner, (*param)->name)->text, former) &&
            !ksv_ignores(learner, *param)) /* so that a new fit gives the same model */
            ksv_names_add_new(&given, ksv_format(given.scope, "%s=%s", (*param)->name, former));
    }
    self->request.given = given.items;
    self->request.inputs = is_for_tables ? 0
                                         : ksv_name_count(self->pipeline->schema->columns) -
                                               self->pipeline->schema->outputs;
    self->setup = ksv_setup_read(self->scope, self->request.given, is_for_tables);
}

/* The errors of the latest fit or stream, which format 1 lacks, and a series' history. */
static void serialise_state(ksv_estimator *self, const ksv_archive *archive) {
    ksv_archive group = ksv_archive_group(archive, "state");
    ksv_description *about = &self->description;
    size_t width = ksv_answer_width(self->pipeline->schema);
    ksv_serialise_vector(&group, "history", &self->history,
                         ksv_history_size(self->pipeline->schema));
    ksv_diagnostics_serialise(&self->diagnostics, about, self->pipeline->schema, archive);
    if (archive->get && !ksv_is_stored(&group, "held_out_rows"))
        return;
    ksv_serialise_count(&group, "held_out_rows", &about->held_out_rows);
    ksv_serialise_number(&group, "held_out_error", &about->held_out_error);
    ksv_serialise_number(&group, "trivial_error", &about->trivial_error);
    if (width == 1 || about->held_out_rows == 0)
        return;
    ksv_serialise_vector(&group, "output_errors", (double **)&about->output_errors, 2 * width);
    about->trivial_output_errors = about->output_errors + width;
}

void ksv_estimator_save(ksv_estimator *self, const ksv_archive *archive) {
    if (!self->pipeline)
        ksv_fail(archive->scope, KSV_BAD_INPUT,
                 "the estimator has seen no rows, so there is no model to save");
    ksv_require_model(archive->scope, ksv_learner_of(self->pipeline), NULL);
    ksv_pipeline_save(self->pipeline, archive);
    save_provenance(ksv_learner_of(self->pipeline), archive);
    if (self->description.choice)
        ksv_put_text(archive, "choice", self->description.choice);
    if (self->description.baseline)
        ksv_put_text(archive, "baseline", self->description.baseline);
    if (self->request.given)
        save_request(&self->request, archive);
    serialise_state(self, archive);
    if (self->online)
        ksv_online_serialise(self->online, archive);
}

void ksv_estimator_load(ksv_estimator *self, const ksv_archive *archive) {
    ksv_pipeline *pipeline = self->pipeline = ksv_pipeline_load(archive, 0, 0);
    const ksv_learner *learner = ksv_learner_of(pipeline);
    load_request(self, &learner->settings, archive);
    self->setup.learner = learner->settings;
    self->setup.seed = learner->seed;
    ksv_fitting fit = ksv_fitting_for(self, archive->scope);
    fit.pipeline = pipeline;
    fit.choice = ksv_find_text(archive, "choice", NULL);
    if (ksv_holds_online(archive)) {
        if (!self->request.given)
            ksv_archive_damaged(archive, "request");
        pipeline->schema->standardises =
            ksv_equal(ksv_setting(&self->setup.table, "scale")->text, "standard");
        pipeline->schema->keeps_outliers = ksv_setting(&self->setup.table, "outliers")->is_set;
        fit.online = ksv_online_load(&fit, archive);
    }
    ksv_estimator_adopt(self, &fit);
    serialise_state(self, archive);
    self->description.baseline = ksv_find_text(archive, "baseline", NULL);
    self->description.blas_core = ksv_get_text(archive, "blas_core");
}
