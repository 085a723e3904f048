#include "study/staleness.h"

#include "study/estimate.h"

#include <stdlib.h>

#define SECONDS_A_LEARNER 1.0 /* as estimated */
enum { LEAST_WITNESSES = 8 }; /* that share those seconds, if the learner has as many */

/* A stored run that may be recomputed. */
typedef struct {
    size_t number;
    double seconds;
} witness;

static int cheapest_first(const void *a, const void *b) {
    const witness *x = a, *y = b;
    if (x->seconds != y->seconds)
        return x->seconds < y->seconds ? -1 : 1;
    return (x->number > y->number) - (x->number < y->number);
}

/* For each configuration of the learner, a run from each other build. */
static witness *find_witnesses(const ksv_inventory *inventory, const ksv_study *study,
                               const char *learner, const char *checked, size_t *count) {
    const ksv_catalog *catalog = &study->catalog;
    witness *found = NULL;
    *count = 0;
    for (size_t config = 0; config < catalog->configs; config++) {
        if (!ksv_equal(catalog->learners[config], learner))
            continue;
        const char *seen = checked;
        for (size_t run = config * catalog->trials; run < (config + 1) * catalog->trials; run++) {
            const char *builds = inventory->stores[inventory->places[run].store].builds;
            if (inventory->outcomes[run] == KSV_LIVE || ksv_lists_all(seen, builds))
                continue;
            seen = ksv_list_union(inventory->scope, seen, builds);
            found = ksv_grow(inventory->scope, found, *count + 1, sizeof *found);
            found[(*count)++] =
                (witness){run, ksv_run_seconds(&study->configs[config], &ksv_typical_rates, 1)};
        }
    }
    if (found)
        qsort(found, *count, sizeof *found, cheapest_first);
    return found;
}

/* The name of the first number that differs in the first `records`; NULL if none does. */
static const char *recompute(ksv_inventory *inventory, const ksv_study *study, size_t number,
                             size_t records, ksv_team *alone) {
    ksv_scope *scope = ksv_scope_child(inventory->scope);
    size_t trials = study->catalog.trials;
    ksv_config start = study->configs[number / trials];
    start.recording.planned = ksv_record_step(&start.recording, records - 1);
    start.takes_snapshot = false;
    ksv_run stored = ksv_inventory_run(inventory, scope, number);
    ksv_run fresh = ksv_trial_run(scope, &start, (ksv_seed){study->seed, number % trials}, alone);
    const char *name =
        records == stored.records && stored.outcome != fresh.outcome ? "status" : NULL;
    for (size_t metric = 0; metric < KSV_METRICS && !name; metric++)
        for (size_t i = 0; i < records && !(KSV_BIT(metric) & KSV_TIMINGS); i++)
            if (ksv_bits_differ(ksv_curve(&stored, metric)[i], ksv_curve(&fresh, metric)[i]))
                name = ksv_metric_names[metric];
    ksv_scope_free(scope);
    return name;
}

static const char *find_difference(ksv_inventory *inventory, const ksv_study *study,
                                   const char *learner, const char *checked, ksv_team *alone) {
    size_t count;
    const witness *witnesses = find_witnesses(inventory, study, learner, checked, &count);
    double spent = 0;
    for (size_t i = 0; i < count && spent < SECONDS_A_LEARNER; i++) {
        size_t number = witnesses[i].number, config = number / study->catalog.trials;
        double all = (double)ksv_record_count(&study->configs[config].recording),
               a_record = witnesses[i].seconds / all,
               allowed = SECONDS_A_LEARNER / (double)ksv_min(count, LEAST_WITNESSES),
               records = fmax(1, fmin(all, floor(allowed / a_record)));
        if (i > 0 && a_record > SECONDS_A_LEARNER)
            break;
        const char *name = recompute(inventory, study, number, (size_t)records, alone);
        if (name)
            return ksv_format(inventory->scope, "this build gives another %s in trial %zu of '%s'",
                              name, number % study->catalog.trials, study->catalog.labels[config]);
        spent += records * a_record;
    }
    return NULL;
}

ksv_staleness ksv_find_stale(ksv_inventory *inventory, const ksv_study *study, const char *checked,
                             ksv_team *alone) {
    const ksv_catalog *catalog = &study->catalog;
    ksv_buffer names = ksv_buffer_new(inventory->scope);
    bool *is_stale = ksv_alloc(inventory->scope, catalog->configs, sizeof *is_stale);
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++) {
        const char *learner = (*type)->about.name,
                   *difference = find_difference(inventory, study, learner, checked, alone);
        if (!difference)
            continue;
        ksv_buffer_print(&names, "%s%s (%s)", names.length ? "; " : "", learner, difference);
        for (size_t config = 0; config < catalog->configs; config++)
            is_stale[config] |= ksv_equal(catalog->learners[config], learner);
    }
    return (ksv_staleness){names.length ? names.data : NULL, is_stale};
}
