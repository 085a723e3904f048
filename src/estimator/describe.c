/* The public calls that describe an estimator, and the learners. */
#include "estimator/estimator.h"
#include "numeric/cores.h"

#include <stdlib.h>

static ksv_column_kind kind_of(const ksv_input *input) {
    return input->kind == KSV_NUMBER && input->form != KSV_DURATIONS ? KSV_NUMBER_COLUMN
                                                                     : KSV_TEXT_COLUMN;
}

static void describe_columns(ksv_scope *scope, const ksv_schema *schema, ksv_description *about) {
    ksv_column_kind *kinds = ksv_alloc(scope, about->columns, sizeof *kinds);
    unsigned char *had_gaps = ksv_alloc(scope, about->columns, 1);
    ksv_names categories = ksv_names_new(scope);
    for (size_t k = 0; k < schema->count; k++) {
        const ksv_input *input = &schema->inputs[k];
        had_gaps[input->column] |= input->kind == KSV_GAP;
        if (!ksv_begins_source(schema, k))
            continue;
        ksv_levels levels = ksv_levels_of(schema, input);
        for (size_t i = 0; i < levels.count; i++)
            if (ksv_level_at(levels, i).text && isnan(ksv_level_at(levels, i).number))
                ksv_names_add(&categories, ksv_level_at(levels, i).text);
        kinds[input->column] = kind_of(input);
        about->text_inputs += kinds[input->column] == KSV_TEXT_COLUMN;
    }
    about->target_column = schema->targets->column;
    size_t *targets = ksv_alloc(scope, about->outputs, sizeof *targets);
    ksv_names names = ksv_names_new(scope);
    for (size_t k = 0; k < about->outputs; k++) {
        kinds[targets[k] = schema->targets[k].column] = kind_of(&schema->targets[k]);
        ksv_names_add(&names, schema->columns[targets[k]]);
    }
    about->target_columns = targets;
    about->output_names = names.items;
    for (size_t i = 0; i < about->classes; i++)
        if (isnan(about->labels[i].number)) {
            ksv_names_add(&categories, about->labels[i].text);
            kinds[about->target_column] = KSV_TEXT_COLUMN;
        }
    qsort(categories.items, categories.count, sizeof *categories.items, ksv_compare_names);
    about->column_names = schema->has_header ? schema->columns : NULL;
    about->column_kinds = kinds;
    about->had_gaps = had_gaps;
    about->categories = categories.count;
    about->category_texts = categories.items;
}

void ksv_estimator_describe(ksv_estimator *self) {
    ksv_description *about = &self->description;
    const ksv_schema *schema = self->pipeline ? self->pipeline->schema : NULL;
    about->learner = self->setup.learner.component;
    about->settings = self->request.given;
    about->is_stream = ksv_learner_streams(about->learner);
    about->adapts = ksv_adapts(&self->setup.learner);
    about->outputs = schema ? ksv_answer_width(schema) : self->setup.outputs;
    if (!schema)
        return;
    const ksv_learner *learner = ksv_learner_of(self->pipeline);
    ksv_model_kind kind = learner->type->model;
    *(kind == KSV_CENTRES || kind == KSV_OPAQUE ? &about->centres : &about->features) =
        ksv_learner_size(learner);
    if (about->input_names)
        return; /* the rest does not change as it learns */
    about->input_names = ksv_raw_input_names(self->scope, schema);
    about->inputs = ksv_name_count(about->input_names);
    about->columns = ksv_name_count(schema->columns);
    if (schema->functional_column)
        about->functional_column = schema->columns[schema->functional_column - 1];
    about->classes = schema->classes;
    about->labels = schema->labels;
    about->earlier_rows = ksv_span_of(schema);
    describe_columns(self->scope, schema, about);
    about->markers = schema->marker_count;
    about->missing_markers = schema->markers;
    about->prepared_inputs = self->pipeline->calibration.inputs;
    about->blas_core = about->blas_core ? about->blas_core : ksv_blas_core();
}

const ksv_description *ksv_describe(const ksv_estimator *estimator) {
    return &estimator->description;
}

static const ksv_input *first_of_source(const ksv_schema *schema, size_t source) {
    size_t k = 0;
    while (!ksv_begins_source(schema, k) || source-- > 0)
        k++;
    return &schema->inputs[k];
}

ksv_input_description ksv_describe_input(const ksv_estimator *estimator, size_t index) {
    const ksv_schema *schema = estimator->pipeline->schema;
    const ksv_input *input = first_of_source(schema, index);
    ksv_input_description about = {.type = ksv_is_categorical(input) ? KSV_CATEGORY_INPUT
                                           : input->kind == KSV_TIME ? KSV_TIME_INPUT
                                                                     : KSV_NUMBER_INPUT,
                                   .least = NAN,
                                   .greatest = NAN,
                                   .levels = ksv_levels_of(schema, input).count};
    double least = estimator->pipeline->scaling->least[input - schema->inputs],
           greatest = estimator->pipeline->scaling->greatest[input - schema->inputs];
    if ((input->kind == KSV_NUMBER || input->kind == KSV_TIME) && least <= greatest) {
        double unit = input->kind == KSV_TIME ? KSV_DAY : 1;
        about.least = input->is_logged ? ksv_exp(least) : unit * least;
        about.greatest = input->is_logged ? ksv_exp(greatest) : unit * greatest;
    }
    return about;
}

ksv_cell ksv_level_of(const ksv_estimator *estimator, size_t input, size_t level) {
    const ksv_schema *schema = estimator->pipeline->schema;
    return ksv_level_at(ksv_levels_of(schema, first_of_source(schema, input)), level);
}

ksv_summary ksv_summarise(const ksv_estimator *estimator) {
    if (!estimator->pipeline)
        return (ksv_summary){.outcome = KSV_LIVE, .sigma = NAN};
    const ksv_learner *learner = ksv_learner_of(estimator->pipeline);
    return (ksv_summary){.outcome = learner->outcome,
                         .steps = ksv_is_waiting(estimator->online)
                                      ? ksv_rows_held(estimator->online)
                                      : learner->steps,
                         .support_vectors = ksv_learner_support(learner),
                         .sigma = learner->model.kernel.sigma};
}

const char *ksv_setting_text(const ksv_estimator *estimator, const char *key) {
    const ksv_setup *setup = &estimator->setup;
    const ksv_settings *learner =
        estimator->pipeline ? &ksv_learner_of(estimator->pipeline)->settings : &setup->learner;
    if (ksv_has(learner, key))
        return ksv_setting(learner, key)->text;
    key = ksv_table_key_in(learner->component, key);
    return key && setup->table.component && ksv_has(&setup->table, key)
               ? ksv_setting(&setup->table, key)->text
               : NULL;
}

const ksv_component *ksv_learner_at(size_t index) {
    const ksv_learner_type *const *type = ksv_learner_types;
    for (; *type && index > 0; index--)
        type++;
    return *type ? &(*type)->about : NULL;
}

int ksv_learner_streams(const ksv_component *learner) {
    return ksv_is_stream((const ksv_learner_type *)learner);
}
