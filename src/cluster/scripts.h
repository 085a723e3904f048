/* Job scripts, from the templates in slurm/. Users' text enters them only in shell quotes. */
#pragma once

#include "base/params.h"

typedef struct {
    const char *name;             /* of the script and its logs */
    const char *runs;             /* the value of --runs; NULL in the merge */
    size_t tasks, ranks, threads; /* of the array; of a task; of a rank */
    size_t nodes;                 /* that a task takes whole; else 0 */
    double bytes;                 /* a rank's estimated peak */
} ksv_script;

const char *ksv_script_text(ksv_scope *scope, const ksv_script *script, const ksv_settings *site,
                            const char *folder, const char *title);
/* Those of its directives. Given to sbatch too, they win over the user's SBATCH_ variables. */
ksv_names ksv_script_options(ksv_scope *scope, const ksv_script *script, const ksv_settings *site,
                             const char *folder);
/* The --output option. With a `folder`, the path is absolute, and escaped as Slurm needs. */
const char *ksv_log_option(ksv_scope *scope, const ksv_script *script, const char *folder);
/* How long a task computes before it stops to save. */
double ksv_working_seconds(ksv_scope *scope, const ksv_settings *site);
