/* The public calls that describe an estimator, and the learners. */
#include "estimator/estimator.h"
#include "estimator/tuning/adapt.h"
#include "numeric/cores.h"
#include "prepare/keys.h"

#include <stdlib.h>

static ksv_column_kind kind_of(const ksv_input *input) {
    return input->kind == KSV_NUMBER && input->form != KSV_DURATIONS ? KSV_NUMBER_COLUMN
                                                                     : KSV_TEXT_COLUMN;
}

static void describe_columns(ksv_scope *scope, const ksv_encoding *encoding,
                             ksv_description *about) {
    ksv_column_kind *kinds = ksv_alloc(scope, about->columns, sizeof *kinds);
    ksv_names categories = ksv_names_new(scope);
    for (size_t k = 0; k < encoding->count; k++) {
        const ksv_input *input = &encoding->inputs[k];
        if (input->level.text && isnan(input->level.number))
            ksv_names_add(&categories, input->level.text);
        if (!ksv_begins_source(encoding, k))
            continue;
        kinds[input->column] = kind_of(input);
        about->text_inputs += kinds[input->column] == KSV_TEXT_COLUMN;
    }
    about->target_column = encoding->targets->column;
    size_t *targets = ksv_alloc(scope, about->outputs, sizeof *targets);
    ksv_names names = ksv_names_new(scope);
    for (size_t k = 0; k < about->outputs; k++) {
        kinds[targets[k] = encoding->targets[k].column] = kind_of(&encoding->targets[k]);
        ksv_names_add(&names, encoding->columns[targets[k]]);
    }
    about->target_columns = targets;
    about->output_names = names.items;
    for (size_t i = 0; i < about->classes; i++)
        if (isnan(about->labels[i].number)) {
            ksv_names_add(&categories, about->labels[i].text);
            kinds[about->target_column] = KSV_TEXT_COLUMN;
        }
    qsort(categories.items, categories.count, sizeof *categories.items, ksv_compare_names);
    about->column_names = encoding->has_header ? encoding->columns : NULL;
    about->column_kinds = kinds;
    about->categories = categories.count;
    about->category_texts = categories.items;
}

void ksv_estimator_describe(ksv_estimator *self) {
    ksv_description *about = &self->description;
    const ksv_encoding *encoding = self->encoding;
    about->learner = self->setup.learner.component;
    about->settings = self->request.given;
    about->is_stream = ksv_learner_streams(about->learner);
    about->outputs = encoding ? ksv_answer_width(encoding) : self->setup.outputs;
    if (!encoding || !self->learner)
        return;
    ksv_model_kind kind = self->learner->type->model;
    *(kind == KSV_CENTRES || kind == KSV_OPAQUE ? &about->centres : &about->features) =
        ksv_model_size(&self->learner->model);
    if (about->input_names)
        return; /* the rest does not change as it learns */
    about->input_names = ksv_raw_input_names(self->scope, encoding);
    about->inputs = ksv_name_count(about->input_names);
    about->columns = ksv_name_count(encoding->columns);
    if (encoding->functional_column)
        about->functional_column = encoding->columns[encoding->functional_column - 1];
    about->classes = encoding->classes;
    about->labels = encoding->labels;
    about->earlier_rows = encoding->targets->offset;
    describe_columns(self->scope, encoding, about);
    about->markers = encoding->marker_count;
    about->missing_markers = encoding->markers;
    about->prepared_inputs = ksv_encoding_width(encoding);
    about->blas_core = about->blas_core ? about->blas_core : ksv_blas_core();
}

const ksv_description *ksv_describe(const ksv_estimator *estimator) {
    return &estimator->description;
}

static const ksv_input *first_of_source(const ksv_encoding *encoding, size_t source) {
    size_t k = 0;
    while (!ksv_begins_source(encoding, k) || source-- > 0)
        k++;
    return &encoding->inputs[k];
}

ksv_input_description ksv_describe_input(const ksv_estimator *estimator, size_t index) {
    const ksv_encoding *encoding = estimator->encoding;
    const ksv_input *input = first_of_source(encoding, index);
    ksv_input_description about = {.type = input->kind == KSV_LEVEL  ? KSV_CATEGORY_INPUT
                                           : input->kind == KSV_TIME ? KSV_TIME_INPUT
                                                                     : KSV_NUMBER_INPUT,
                                   .least = NAN,
                                   .greatest = NAN};
    for (const ksv_input *level = input; level < encoding->inputs + encoding->count &&
                                         level->kind == KSV_LEVEL && level->column == input->column;
         level++)
        about.levels++;
    if (about.type != KSV_CATEGORY_INPUT && input->least <= input->greatest) {
        double unit = input->kind == KSV_TIME ? KSV_DAY : 1;
        about.least = input->is_logged ? ksv_exp(input->least) : unit * input->least;
        about.greatest = input->is_logged ? ksv_exp(input->greatest) : unit * input->greatest;
    }
    return about;
}

ksv_cell ksv_level_of(const ksv_estimator *estimator, size_t input, size_t level) {
    return first_of_source(estimator->encoding, input)[level].level;
}

ksv_summary ksv_summarise(const ksv_estimator *estimator) {
    const ksv_learner *learner = estimator->learner;
    if (!learner)
        return (ksv_summary){.outcome = KSV_LIVE, .sigma = NAN};
    return (ksv_summary){.outcome = learner->outcome,
                         .steps = ksv_is_waiting(estimator) ? estimator->first_rows->samples.count
                                                            : learner->steps,
                         .support_vectors = ksv_model_support(&learner->model),
                         .sigma = learner->model.kernel.sigma};
}

const char *ksv_setting_text(const ksv_estimator *estimator, const char *key) {
    const ksv_setup *setup = &estimator->setup;
    const ksv_settings *learner =
        estimator->geometry ? &estimator->learner->settings : &setup->learner;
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
