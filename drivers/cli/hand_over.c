/* The commands that are written in Python. */
#include "cli/options.h"
#include "system/files.h"

#include <stdlib.h>
#include <unistd.h>

const ksv_command ksv_report_command = {
    .name = "report",
    .operands = "",
    .summary = "Turn a result or model file into figures, tables and a web page"};
const ksv_command ksv_compare_command = {.name = "compare",
                                         .operands = "",
                                         .summary =
                                             "Say whether configurations differ from a baseline"};

void ksv_hand_over(ksv_scope *scope, char **words) {
    char *name = ksv_format(scope, "kernsieve-%s", words[0]);
    const char *program = ksv_absolute(scope, "/proc/self/exe");
    char *beside = ksv_path(scope, ksv_folder_of(scope, program), name);
    setenv("KERNSIEVE_PROGRAM", program, true); /* which inspects a model for its report */
    words[0] = ksv_exists(beside) ? beside : name;
    execvp(words[0], words);
    ksv_fail_system(scope, KSV_FAILED, "start", words[0]);
}
