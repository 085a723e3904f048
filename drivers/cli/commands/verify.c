#include "cli/options.h"
#include "numeric/cores.h"
#include "store/difference.h"
#include "store/stored_study.h"

#include <stdio.h>

static void require_same_study(ksv_scope *scope, const char *path, const ksv_catalog *stored,
                               const ksv_catalog *own) {
    ksv_field field = ksv_provenance_conflict(&stored->provenance, &own->provenance);
    if (field == KSV_NUMERICS_VERSION || field == KSV_BLAS_VERSION)
        ksv_say("kernsieve: warning: %s has %s %s, and this program %s, so results may differ",
                path, ksv_field_names[field], stored->provenance.fields[field],
                own->provenance.fields[field]);
    const char *versions = stored->provenance.fields[KSV_LEARNER_VERSIONS];
    for (size_t i = 0; i < own->configs; i++)
        if (ksv_learner_version(&stored->provenance, own->learners[i]) !=
            ksv_learner_version(&own->provenance, own->learners[i])) {
            ksv_say("kernsieve: warning: %s has learner_versions '%s', and this program '%s', so "
                    "results may differ",
                    path, versions, own->provenance.fields[KSV_LEARNER_VERSIONS]);
            break;
        }
    bool is_same =
        stored->configs == own->configs && stored->trials == own->trials && field > KSV_RECORD;
    for (size_t i = 0; i < own->configs && is_same; i++)
        is_same = ksv_equal(stored->keys[i], own->keys[i]) &&
                  ksv_equal(stored->labels[i], own->labels[i]) &&
                  stored->recordings[i].every == own->recordings[i].every;
    if (!is_same)
        ksv_fail(scope, KSV_FAILED, "the study stored in %s does not describe its runs", path);
}

static void verify(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *path = ksv_results_path(scope, arguments->operands[0]);
    size_t sample = ksv_option_count(scope, arguments, "sample"), stored = 0;
    ksv_results *results = ksv_results_open(scope, path, false);
    const ksv_catalog *catalog = ksv_results_catalog(results);
    ksv_blas_pin_core(scope, catalog->provenance.fields[KSV_BLAS_CORE]);
    const ksv_study *study = ksv_study_load(scope, path, NULL, NULL);
    require_same_study(scope, path, catalog, &study->catalog);
    const int8_t *outcomes = ksv_results_outcomes(results);
    for (size_t run = 0; run < ksv_run_count(catalog); run++)
        stored += outcomes[run] != KSV_LIVE;
    if (stored == 0)
        ksv_fail(scope, KSV_FAILED, "%s holds no runs", path);
    sample = sample ? ksv_min(sample, stored) : stored;

    ksv_progress progress = ksv_progress_start();
    /* The middle run of each of `sample` equal stretches, so that every configuration has its turn.
     */
    for (size_t run = 0, seen = 0, checked = 0; checked < sample; run++) {
        if (outcomes[run] == KSV_LIVE || seen++ != (2 * checked + 1) * stored / (2 * sample))
            continue;
        size_t config = run / catalog->trials, trial = run % catalog->trials;
        ksv_scope *brief = ksv_scope_child(scope);
        ksv_run fresh = ksv_trial_run(brief, &study->configs[config],
                                      (ksv_seed){study->seed, trial}, NULL, NULL);
        const char *difference = ksv_run_difference(brief, results, config, trial, &fresh);
        if (difference) {
            ksv_progress_clear(&progress);
            printf("'%s', trial %zu, stored against recomputed: %s\n", catalog->labels[config],
                   trial, difference);
            ksv_fail(scope, KSV_FAILED, "%s does not reproduce", path);
        }
        ksv_scope_free(brief);
        ksv_progress_show(&progress, (double)++checked / (double)sample);
    }
    ksv_progress_clear(&progress);
    printf("Recomputed %zu of %zu stored runs; all are bitwise identical.\n", sample, stored);
}

const ksv_command ksv_verify_command = {
    .name = "verify",
    .operands = "RESULTS",
    .summary = "Recompute stored runs, and check that they are bitwise identical",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        KSV_OPTIONS({.name = "sample",
                     .value = "N",
                     .help = "recompute N runs, spread evenly over the study (default: all)"}),
    .run = verify};
