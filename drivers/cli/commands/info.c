#include "cli/model_io.h"
#include "cli/schema_text.h"
#include "store/model_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char *time_text(ksv_scope *scope, double seconds) {
    char text[64] = "?";
    struct tm date;
    if (fabs(seconds) < 1e12 && gmtime_r(&(time_t){(time_t)round(seconds)}, &date))
        (void)strftime(text, sizeof text, fabs(seconds) < 86400 ? "%T" : "%F %T", &date);
    return ksv_copy(scope, text);
}

static const char *range_text(ksv_scope *scope, const ksv_estimator *estimator, size_t index) {
    ksv_input_description input = ksv_describe_input(estimator, index);
    ksv_cell levels[KSV_MOST_LISTED];
    for (size_t i = 0; i < ksv_min(input.levels, KSV_MOST_LISTED); i++)
        levels[i] = ksv_level_of(estimator, index, i);
    if (input.type == KSV_CATEGORY_INPUT)
        return input.levels
                   ? ksv_format(scope, "one of %s", ksv_cells_text(scope, levels, input.levels))
                   : "any text";
    if (isnan(input.least))
        return "its range is not stored";
    if (input.type == KSV_TIME_INPUT)
        return ksv_format(scope, "%s to %s", time_text(scope, input.least),
                          time_text(scope, input.greatest));
    return ksv_format(scope, "%.10g to %.10g", input.least, input.greatest);
}

static void print_settings(ksv_scope *scope, const ksv_estimator *estimator) {
    const ksv_component *learner = ksv_describe(estimator)->learner;
    ksv_names settings = ksv_names_new(scope);
    for (const ksv_param *const *param = learner->params; *param; param++)
        ksv_names_add(&settings, ksv_format(scope, "%s=%s", (*param)->name,
                                            ksv_setting_text(estimator, (*param)->name)));
    for (const ksv_param *const *param = ksv_table_keys()->params; *param; param++) {
        const char *text =
            ksv_setting_text(estimator, ksv_format(scope, "table.%s", (*param)->name));
        if (text && (*param)->type != KSV_FILE && !ksv_equal(text, (*param)->fallback))
            ksv_names_add(&settings, ksv_table_default(scope, estimator, (*param)->name, text));
    }
    ksv_print_line("Learner: %s", learner->name);
    if (learner->plugin)
        ksv_print_line("Plug-in: %s, with SHA-256 %s", learner->plugin, learner->checksum);
    ksv_print_line("Settings: %s", settings.count ? ksv_join(scope, settings.items, " ") : "none");
    if (!isnan(ksv_summarise(estimator).sigma))
        ksv_print_line("Length scale in use: %.6g", ksv_summarise(estimator).sigma);
}

static void print_errors(ksv_scope *scope, const ksv_description *model) {
    if (model->held_out_rows == 0) {
        ksv_print_line("Validated error: none; fit with train, or with auto, to get one");
        return;
    }
    ksv_print_line("Validated error: %s %.6g on %zu held-out rows; %s gives %.6g",
                   model->classes ? "error rate" : "RMSE", model->held_out_error,
                   model->held_out_rows, ksv_baseline_name(model), model->trivial_error);
    for (size_t i = 0; i < model->held_out_count && ksv_has_several_errors(model); i++)
        ksv_print_line("%s", ksv_held_out_text(scope, model, i));
}

static void print_json(ksv_scope *scope, const ksv_estimator *estimator) {
    char *json;
    ksv_error error;
    ksv_require_ok(scope, ksv_inspect(estimator, &json, &error), &error);
    puts(json);
    free(json);
}

static void info(ksv_scope *scope, const ksv_arguments *arguments) {
    bool as_json = ksv_option_text(arguments, "json") != NULL;
    if (!as_json && !ksv_is_our_file(scope, arguments->operands[0])) {
        ksv_print_schema(scope, arguments);
        return;
    }
    if (ksv_option_text(arguments, "set"))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "a model keeps its own settings, so --set goes only with a table");
    const ksv_estimator *estimator = ksv_estimator_of_file(scope, arguments->operands[0]);
    if (as_json) {
        print_json(scope, estimator);
        return;
    }
    const ksv_description *model = ksv_describe(estimator);
    size_t rows = model->is_stream ? ksv_summarise(estimator).steps : model->training_rows;
    print_settings(scope, estimator);
    if (model->choice)
        ksv_print_line("Chose %s", model->choice);
    ksv_print_line("Size: %s on %zu prepared inputs%s", ksv_size_text(scope, model),
                   model->prepared_inputs,
                   rows ? ksv_format(scope, ", trained on %zu rows", rows) : "");
    print_errors(scope, model);
    ksv_print_line("Outputs:");
    for (size_t k = 0; k < model->outputs; k++)
        ksv_print_line("  %s%s", model->output_names[k],
                       model->classes
                           ? ksv_format(scope, ": one of %s",
                                        ksv_cells_text(scope, model->labels, model->classes))
                       : model->output_errors
                           ? ksv_format(scope, ": RMSE %.6g; its mean gives %.6g",
                                        model->output_errors[k], model->trivial_output_errors[k])
                           : "");
    ksv_print_line("Inputs:");
    for (size_t i = 0; i < model->inputs; i++)
        ksv_print_line("  %s: %s", model->input_names[i], range_text(scope, estimator, i));
}

const ksv_command ksv_info_command = {
    .name = "info",
    .operands = "MODEL|TABLE",
    .summary = "Describe a saved model, or show how fit would read a table",
    .least_operands = 1,
    .most_operands = 1,
    .options = KSV_OPTIONS(
        {.name = "set", .value = "KEY=VALUE", .help = "for a table, any setting of fit"},
        {.name = "json", .help = "for a model, print the figures of its report as JSON"}),
    .run = info};
