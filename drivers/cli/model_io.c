#include "cli/model_io.h"

#include "estimator/setup.h"
#include "learners/learner.h"
#include "numeric/cores.h"
#include "prepare/keys.h"
#include "study/overrides.h"
#include "study/sweep.h"
#include "tables/datasets.h"

#include <stdio.h>

void ksv_require_ok(ksv_scope *scope, ksv_status status, const ksv_error *error) {
    if (status != KSV_OK)
        ksv_fail(scope, status, "%s", error->message);
}

static void free_estimator(void *estimator) {
    ksv_estimator_free(*(ksv_estimator **)estimator);
}

static ksv_estimator **place_for_estimator(ksv_scope *scope) {
    return ksv_resource(scope, sizeof(ksv_estimator *), free_estimator);
}

static void add_tuning(ksv_names *settings, const ksv_node *mapping) {
    for (const ksv_node *entry = mapping->items; entry != ksv_node_end(mapping); entry++) {
        const char *const *candidates = ksv_candidates_of(settings->scope, entry);
        if (!*candidates)
            ksv_names_add(settings, ksv_format(settings->scope, "tune=%s", entry->key));
        for (; *candidates; candidates++)
            ksv_names_add(settings,
                          ksv_format(settings->scope, "tune.%s=%s", entry->key, *candidates));
    }
    ksv_scope_place(settings->scope, NULL);
}

/* The library takes a list as one setting for each item. An empty one first keeps [none] a list. */
static void add_settings(ksv_names *settings, const ksv_node *node) {
    ksv_scope *scope = settings->scope;
    if (ksv_equal(node->key, "tune") && node->kind == KSV_MAPPING) {
        add_tuning(settings, node);
        return;
    }
    ksv_node list = ksv_node_as_list(scope, node);
    bool takes_several = ksv_is_list_key(node->key) || ksv_equal(node->key, "labels") ||
                         ksv_starts_with(node->key, "tune");
    if (list.count == 0 || (node->kind != KSV_SCALAR && ksv_is_list_key(node->key)))
        ksv_names_add(settings, ksv_format(scope, "%s=", node->key));
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i].kind != KSV_SCALAR || (i > 0 && !takes_several))
            ksv_fail(scope, KSV_BAD_INPUT, "%s: %s takes %s", node->place, node->key,
                     takes_several ? "a list of single values" : "a single value");
        ksv_names_add(settings, ksv_format(scope, "%s=%s", node->key,
                                           list.items[i].text ? list.items[i].text : ""));
    }
}

ksv_estimator *ksv_estimator_of_options(ksv_scope *scope, const ksv_arguments *arguments,
                                        const char *const *defaults) {
    ksv_node given = ksv_option_overrides(scope, arguments);
    ksv_names settings = ksv_names_new(scope);
    for (; *defaults; defaults++)
        ksv_names_add(&settings, *defaults);
    for (size_t i = 0; i < given.count; i++)
        add_settings(&settings, &given.items[i]);
    ksv_estimator **estimator = place_for_estimator(scope);
    ksv_error error;
    ksv_require_ok(scope, ksv_estimator_for_tables(estimator, settings.items, &error), &error);
    return *estimator;
}

static void pin_core(ksv_scope *scope, void *core) {
    ksv_blas_pin_core(scope, core);
}

ksv_estimator *ksv_estimator_of_file(ksv_scope *scope, const char *path) {
    ksv_estimator **estimator = place_for_estimator(scope);
    ksv_error error;
    ksv_require_ok(scope, ksv_load(estimator, path, &error), &error);
    (void)ksv_try(scope, pin_core, (void *)ksv_describe(*estimator)->blas_core, &error);
    return *estimator;
}

/* With a stored model, --set says only how the input is written. */
static const char *const *reading_settings(ksv_scope *scope, const ksv_arguments *arguments,
                                           const ksv_component *learner) {
    ksv_node given = ksv_overrides_read(scope, ksv_option_values(arguments, "set"), NULL);
    ksv_names settings = ksv_names_new(scope);
    for (ksv_node *node = given.items; node != ksv_node_end(&given); node++) {
        const char *key = ksv_table_key_in(learner, node->key);
        node->key = key ? key : node->key;
        if (!ksv_is_listed(ksv_reading_keys, node->key))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "a model keeps its own settings, so --set cannot go with --model or predict, "
                     "except for %s",
                     ksv_join(scope, ksv_reading_keys, ", "));
        add_settings(&settings, node);
    }
    return settings.items;
}

ksv_reading ksv_reading_for(ksv_scope *scope, const ksv_arguments *arguments,
                            const ksv_estimator *estimator, bool is_from_file) {
    const ksv_description *model = ksv_describe(estimator);
    ksv_setup setup = ksv_setup_read(
        scope, is_from_file ? reading_settings(scope, arguments, model->learner) : model->settings,
        true);
    ksv_reading reading =
        ksv_reading_of(scope, ksv_duplicate(scope, &setup.table, 1, sizeof setup.table));
    reading.has_classes |= setup.labels != NULL;
    for (const ksv_cell *label = setup.labels; label && label->text; label++)
        reading.na = ksv_equal(label->text, "NA") ? KSV_NA_IS_TEXT
                     : reading.na                 ? reading.na
                                                  : KSV_NA_IS_GAP;
    if (!is_from_file)
        return reading;
    const char *decimal = ksv_setting_text(estimator, "table.decimal");
    const char *na = ksv_setting_text(estimator, "table.na");
    reading.na = na && ksv_equal(na, "text") ? KSV_NA_IS_TEXT : KSV_GUESS_NA;
    reading.is_series = model->earlier_rows > 0;
    reading.settings = NULL;
    reading.model = model;
    reading.markers = model->missing_markers;
    reading.marker_count = model->markers;
    reading.keeps_spellings = model->text_inputs > 0;
    reading.doubts_points = decimal && ksv_is_listed((const char *[]){"comma", ",", NULL}, decimal);
    return reading;
}

ksv_reader *ksv_reader_of_operand(ksv_scope *scope, const char *name, const ksv_reading *reading,
                                  ksv_reading_pace pace) {
    return ksv_reader_open(scope, ksv_find_data(scope, (const char *[]){".", NULL}, name), reading,
                           pace);
}

double ksv_interval_level(ksv_scope *scope, const ksv_arguments *arguments) {
    static const ksv_param share = {
        .name = "--interval", .type = KSV_REAL, .above_min = true, .max = 1, .below_max = true};
    const char *level = ksv_option_text(arguments, "interval");
    return level ? ksv_value_parse(scope, &share, level).number : 0;
}

void ksv_say_gaps(ksv_scope *scope, const ksv_description *model, const size_t *gaps) {
    ksv_names columns = ksv_names_new(scope);
    for (size_t i = 0; i < model->columns; i++)
        if (gaps[i])
            ksv_names_add(&columns,
                          model->column_names
                              ? ksv_format(scope, "%.30s (%zu)", model->column_names[i], gaps[i])
                              : ksv_format(scope, "column %zu (%zu)", i + 1, gaps[i]));
    if (columns.count)
        ksv_say("Missing cells and unknown categories: %s", ksv_join(scope, columns.items, ", "));
}

const char *ksv_table_default(ksv_scope *scope, const ksv_estimator *estimator, const char *key,
                              const char *value) {
    bool is_free = ksv_table_key_in(ksv_describe(estimator)->learner, key) != NULL;
    return ksv_format(scope, "%s%s=%s", is_free ? "" : "table.", key, value);
}

const char *ksv_size_text(ksv_scope *scope, const ksv_description *model) {
    if (((const ksv_learner_type *)model->learner)->hides_size)
        return "a model of its own";
    return ksv_format(scope, "%zu %s", model->centres + model->features,
                      model->features ? "features" : "centres");
}

const char *ksv_baseline_name(const ksv_description *model) {
    return model->baseline       ? model->baseline
           : model->earlier_rows ? "the last value"
           : model->classes      ? "the commonest class"
                                 : "the mean";
}

const char *ksv_outputs_text(ksv_scope *scope, const ksv_description *model) {
    return model->outputs > 1 ? ksv_format(scope, "%zu outputs", model->outputs)
                              : ksv_format(scope, "'%s'", *model->output_names);
}

const char *ksv_cells_text(ksv_scope *scope, const ksv_cell *cells, size_t count) {
    ksv_names texts = ksv_names_new(scope);
    for (size_t i = 0; i < ksv_min(count, KSV_MOST_LISTED); i++)
        ksv_names_add(&texts, ksv_cell_text(scope, cells[i]));
    if (count > KSV_MOST_LISTED)
        ksv_names_add(&texts, ksv_format(scope, "and %zu more", count - KSV_MOST_LISTED));
    return ksv_join(scope, texts.items, ", ");
}

bool ksv_has_several_errors(const ksv_description *model) {
    return model->held_out_count > 0 && model->earlier_rows == 0 &&
           !ksv_equal(model->held_out[model->held_out_count - 1].name, "random");
}

const char *ksv_held_out_text(ksv_scope *scope, const ksv_description *model, size_t index) {
    const ksv_held_out *own = &model->held_out[index];
    return ksv_format(scope, "  %s: %.4g is the error %s%s", own->name, own->error, own->question,
                      ksv_equal(own->name, "levels")
                          ? "; if no new row will lie there, set validation=random"
                          : "");
}
