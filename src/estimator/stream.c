#include "estimator/stream.h"

#include "base/tuned.h"
#include "prepare/keys.h"
#include "prepare/weights.h"
#include "selection/fitting.h"

void ksv_require_stream(ksv_scope *scope, const ksv_estimator *estimator) {
    if (!ksv_is_stream(ksv_learner_type_of(&estimator->setup.learner)))
        ksv_fail(scope, KSV_BAD_INPUT, "%s needs all its rows at once; use ksv_fit",
                 estimator->setup.learner.component->name);
}

static void weigh_table(ksv_scope *scope, ksv_stream_rows *self, const ksv_schema *schema,
                        const ksv_table *table) {
    size_t place = schema->weight_column
                       ? ksv_place_columns(scope, schema, table, false)[schema->weight_column - 1]
                       : KSV_ABSENT;
    for (size_t i = 0; schema->weight_column && place == KSV_ABSENT && i < self->rows.samples.count;
         i++)
        if (!isnan(*ksv_targets(&self->rows.samples, i)))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "%s lacks the column '%s', which rows to learn from need", table->source,
                     schema->columns[schema->weight_column - 1]);
    ksv_weigh_rows(scope, table, place, true, &self->rows);
}

static void encode_rows(ksv_scope *scope, ksv_stream_rows *self, const ksv_estimator *estimator,
                        const ksv_schema *schema) {
    if (self->matrix) {
        ksv_samples raw = ksv_checked_matrix(scope, estimator, self->matrix, true);
        for (size_t i = 0; schema->is_classification && i < raw.count; i++)
            if (schema->classes == 2 ? fabs(raw.y[i]) != 1
                                     : raw.y[i] < 0 || raw.y[i] >= (double)schema->classes ||
                                           raw.y[i] != floor(raw.y[i]))
                ksv_fail(scope, KSV_BAD_INPUT,
                         "row %zu, from 0, has a target other than %s; give a classifier its "
                         "labels through ksv_learn_table",
                         i, schema->classes == 2 ? "-1 and 1" : "the index of a label");
        self->rows = ksv_encode_matrix(
            scope, schema, &raw,
            !schema->standardises &&
                (!estimator->pipeline || ksv_scaling_is_identity(estimator->pipeline->scaling)));
        ksv_weigh_matrix(scope, self->matrix, true, &self->rows);
        return;
    }
    ksv_table table = ksv_checked_table(scope, self->table);
    size_t span = ksv_span_of(schema);
    if (span == 0)
        self->rows = ksv_encode(scope, schema, &table, KSV_TO_PREDICT);
    const double *targets = ksv_encode_targets(scope, schema, &table);
    if (span > 0) {
        size_t past = ksv_history_size(schema), present = table.rows * ksv_channels(schema);
        self->series = ksv_alloc(scope, past + present, sizeof(double));
        for (size_t i = 0; i < past; i++)
            self->series[i] = estimator->history ? estimator->history[i] : NAN;
        memcpy(self->series + past, ksv_encode_series(scope, schema, &table),
               present * sizeof(double));
        self->rows = ksv_embed(scope, schema, self->series, table.rows, KSV_TO_PREDICT);
    }
    for (size_t i = 0; i < self->rows.samples.count; i++)
        memcpy(ksv_targets(&self->rows.samples, i), targets + self->rows.rows[i] * schema->outputs,
               schema->outputs * sizeof *targets);
    weigh_table(scope, self, schema, &table);
}

void ksv_encode_stream(ksv_scope *scope, ksv_stream_rows *self, const ksv_estimator *estimator,
                       const ksv_schema *schema) {
    encode_rows(scope, self, estimator, schema);
    if (estimator->setup.has_class_weights)
        ksv_weigh_classes(scope, ksv_class_weights(scope, &estimator->setup.table, schema, NULL),
                          &self->rows.samples);
}

static ksv_schema *first_schema(ksv_estimator *fresh, ksv_scope *brief,
                                const ksv_stream_rows *self) {
    static const ksv_cell signs[] = {{-1, NULL}, {1, NULL}, {NAN, NULL}};
    ksv_setup *setup = &fresh->setup;
    /* The mean targets of the first rows would give those rows away. */
    ksv_setting_fill(fresh->scope, &setup->table, "one_hot",
                     ksv_number_text(brief, KSV_MOST_ONE_HOT));
    if (self->matrix) {
        ksv_samples raw = ksv_checked_matrix(brief, fresh, self->matrix, true);
        return ksv_schema_of_matrix(fresh->scope, &setup->table, &raw);
    }
    if (fresh->request.inputs > 0)
        ksv_fail(brief, KSV_BAD_INPUT,
                 "this estimator is for matrices, so its first rows must be one");
    const char *split_key = ksv_table_split_key(&setup->table);
    if (split_key)
        ksv_fail(brief, KSV_BAD_INPUT, "rows are learnt as they come, so leave out %s", split_key);
    ksv_table table = ksv_checked_table(brief, self->table);
    ksv_table_resolve(fresh->scope, &setup->table, "auto");
    return ksv_schema_new(fresh->scope, &setup->table, &table,
                          setup->labels || table.rows > 1 || !ksv_integer(&setup->table, "task")
                              ? setup->labels
                              : signs);
}

static void require_first_rows(ksv_scope *scope, const ksv_fitting *fit) {
    const ksv_samples *rows = &fit->train;
    size_t targets = 0;
    for (size_t i = 0; i < rows->count; i++)
        targets += isnan(*ksv_targets(rows, i)) ? 0 : 1;
    if (rows->count < 2 && fit->schema->standardises)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "one row gives no scale; set scale=none, or begin with a block of rows");
    if (targets == 0 && fit->schema->standardises && !fit->schema->is_classification)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "rows without targets give the target no centre; set scale=none, or begin with "
                 "rows that have them");
    if (targets < rows->count && ksv_tuned_count(&fit->settings) > 0)
        ksv_fail(scope, KSV_BAD_INPUT, "tune needs a target in each of the first rows");
    ksv_require_sigma(scope, &fit->settings, rows->count);
}

void ksv_start_stream(ksv_estimator *fresh, ksv_scope *brief, void *context) {
    ksv_stream_rows first = *(const ksv_stream_rows *)context;
    ksv_require_stream(brief, fresh);
    ksv_fitting fit = ksv_fitting_for(fresh, brief);
    ksv_schema *schema = fit.schema = first_schema(fresh, brief, &first);
    if (schema->gradient_columns)
        ksv_fail(brief, KSV_BAD_INPUT,
                 "a stream takes no columns of derivatives; give each a row, with functional");
    ksv_encode_stream(brief, &first, fresh, schema);
    fit.train = first.rows.samples;
    fit.observer = (ksv_observer){.progress = ksv_call_back, .context = &fresh};
    if (ksv_tuned_count(&fit.settings) > 0 && fit.train.count < KSV_LEAST_TUNING_ROWS)
        ksv_fail(brief, KSV_BAD_INPUT,
                 "tune needs at least %zu training rows at once; fit a model on the first rows, "
                 "and go on from it",
                 KSV_LEAST_TUNING_ROWS);
    if (first.table && first.table->rows == 1 && ksv_adapts(&fit.settings) &&
        !schema->functional_column) {
        fit.selector =
            ksv_learner_type_of(&fit.settings)->scales_itself ? NULL : &ksv_online_selector;
        fit.train.count = 0;
        if (!ksv_setting(&fresh->setup.table, "missing")->is_set && !ksv_is_series(schema))
            schema->missing = KSV_MISSING_MEAN;
    } else {
        require_first_rows(brief, &fit);
        schema->keeps_constants = !schema->functional_column && !fit.train.functionals;
    }
    ksv_check_learner(fresh->scope, fresh, schema, &fit.train);
    ksv_fitting_scale(&fit);
    ksv_fitting_search(&fit);
    fit.searched = 0; /* each call reports its own progress */
    ksv_fitting_start(&fit);
    ksv_estimator_adopt(fresh, &fit);
    fresh->description.notes = ksv_scaling_notes(fresh->scope, fit.pipeline->scaling, 0);
}
