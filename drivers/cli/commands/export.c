#include "cli/model_io.h"
#include "system/files.h"

#include <stdlib.h>

static void free_source(void *source) {
    free(*(char **)source);
}

/* Every export begins with the same line. */
static void refuse_other_files(ksv_scope *scope, const char *path, const char *source) {
    if (!ksv_exists(path))
        return;
    size_t length = strcspn(source, "\n");
    char *start = ksv_alloc(scope, length, 1);
    size_t found = ksv_file_read(ksv_file_open(scope, path, KSV_BAD_INPUT), 0, start, length);
    if (found > 0 && (found < length || memcmp(start, source, length) != 0))
        ksv_fail(scope, KSV_BAD_INPUT, "%s is not an exported model, so export will not replace it",
                 path);
}

static void export(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *output = ksv_option_text(arguments, "output"),
               *name = ksv_option_text(arguments, "name");
    name = name ? name : "model";
    const ksv_estimator *estimator = ksv_estimator_of_file(scope, arguments->operands[0]);
    char **source = ksv_resource(scope, sizeof *source, free_source);
    ksv_error error;
    ksv_require_ok(scope, ksv_export(estimator, name, source, &error), &error);
    refuse_other_files(scope, output, *source);
    ksv_publish_text(scope, output, *source);
    const ksv_description *model = ksv_describe(estimator);
    ksv_say("Wrote %s: void %s_predict(const double inputs[%zu], double outputs[%zu])", output,
            name, model->inputs, model->outputs);
}

const ksv_command ksv_export_command = {
    .name = "export",
    .operands = "MODEL",
    .summary = "Write a saved model as one C99 file that needs only libm",
    .least_operands = 1,
    .most_operands = 1,
    .options = KSV_OPTIONS({.name = "output",
                            .letter = 'o',
                            .value = "FILE",
                            .help = "the C file",
                            .is_required = true},
                           {.name = "name",
                            .value = "NAME",
                            .help = "begins the names that it defines (default: model)"}),
    .run = export};
