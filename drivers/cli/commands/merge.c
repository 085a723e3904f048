#include "cli/options.h"
#include "cli/summary.h"
#include "store/folder.h"

static void merge(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *folder = arguments->operands[0];
    bool is_partial = ksv_option_text(arguments, "partial");
    ksv_folder_catalog(scope, folder);
    ksv_run_listener *summary = ksv_summary_new(scope);
    ksv_tally tally = ksv_folder_merge(scope, folder, is_partial, summary);
    if (!is_partial && tally.stored < tally.runs)
        ksv_fail(scope, KSV_STOPPED,
                 "%s holds %zu of %zu runs; resume with `kernsieve run` or `kernsieve submit`, or "
                 "look at them with `kernsieve merge --partial`",
                 folder, tally.stored, tally.runs);
    const char *path = ksv_path(scope, folder, is_partial ? KSV_PARTIAL_NAME : KSV_RESULTS_NAME);
    ksv_say("%s holds %zu of %zu runs", path, tally.stored, tally.runs);
    ksv_print_summary(summary, path);
}

const ksv_command ksv_merge_command = {
    .name = "merge",
    .operands = "DIR",
    .summary = "Gather a complete study's parts into results.h5",
    .least_operands = 1,
    .most_operands = 1,
    .options = KSV_OPTIONS(
        {.name = "partial", .help = "write the runs so far to partial.h5, and remove nothing"}),
    .run = merge};
