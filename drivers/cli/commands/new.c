#include "cli/options.h"
#include "learners/learner.h"
#include "problems/problem.h"
#include "system/files.h"

#include <ctype.h>
#include <stdio.h>

/* In these, the learner's name is "mine" in quotes. */
extern const char ksv_example_in_c[], ksv_example_in_python[], ksv_example_study[];

static const char *replaced(ksv_scope *scope, const char *text, const char *old, const char *new) {
    ksv_buffer out = ksv_buffer_new(scope);
    for (const char *at; (at = strstr(text, old)); text = at + strlen(old))
        ksv_buffer_print(&out, "%.*s%s", (int)(at - text), text, new);
    ksv_buffer_print(&out, "%s", text);
    return out.data;
}

/* The file's stem, made into a name that is free. */
static const char *learner_name(ksv_scope *scope, const char *stem) {
    char *name = ksv_format(scope, "%.40s", stem);
    for (char *c = name; *c; c++)
        *c = isalnum((unsigned char)*c) ? *c : '_';
    bool is_free = isalpha((unsigned char)*name);
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++)
        is_free &= !ksv_equal((*type)->about.name, name);
    for (const ksv_problem_type *const *type = ksv_problem_types; *type; type++)
        is_free &= !ksv_equal((*type)->about.name, name);
    return ksv_format(scope, "%s%s", is_free ? "" : "my_", name);
}

static void write_example(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *path = arguments->operands[0],
               *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
               *dot = strrchr(file, '.');
    if (!dot || dot == file || !(ksv_equal(dot, ".c") || ksv_equal(dot, ".py")))
        ksv_fail(scope, KSV_BAD_INPUT, "the file must be named like mine.c or mine.py, and not %s",
                 path);
    const char *name = learner_name(scope, ksv_format(scope, "%.*s", (int)(dot - file), file)),
               *quoted = ksv_format(scope, "\"%s\"", name);
    const char *study = ksv_format(scope, "%.*s.yaml", (int)(dot - path), path);
    if (ksv_exists(study))
        study = ksv_format(scope, "%.*s-%s.yaml", (int)(dot - path), path, dot + 1);
    if (ksv_exists(path) || ksv_exists(study))
        ksv_fail(scope, KSV_BAD_INPUT, "%s exists already, and is left as it is",
                 ksv_exists(path) ? path : study);
    const char *text =
        replaced(scope, replaced(scope, ksv_example_study, "\"mine\"", quoted), "[mine.c]",
                 ksv_format(scope, "[%s]", ksv_yaml_scalar(scope, file)));
    ksv_make_folders(scope, ksv_folder_of(scope, path));
    ksv_publish_text(scope, path,
                     replaced(scope,
                              ksv_equal(dot, ".c") ? ksv_example_in_c : ksv_example_in_python,
                              "\"mine\"", quoted));
    ksv_publish_text(scope, study, text);
    ksv_print_line("Wrote %s, with the learner %s, and the study %s", path, name, study);
    printf("Test the first with `kernsieve check`, and give the second to `kernsieve run`.\n");
}

const ksv_command ksv_new_command = {
    .name = "new",
    .operands = "FILE",
    .summary = "Write an example of a plug-in, such as mine.c or mine.py, and its study",
    .least_operands = 1,
    .most_operands = 1,
    .run = write_example};
