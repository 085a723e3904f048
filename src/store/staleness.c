#include "store/staleness.h"

#include "base/memory.h"
#include "base/order.h"
#include "study/estimate.h"

#include <stdlib.h>

#define SECONDS_A_LEARNER 1.0 /* as estimated */
enum { LEAST_SAMPLES = 8 };   /* runs that share those seconds, if the learner has as many */

typedef struct {
    ksv_inventory *inventory;
    const ksv_study *study;
    bool may_drop;
    const ksv_observer *watcher;
} checker;

/* A stored run that may be recomputed. */
typedef struct {
    ksv_ranked run;     /* its seconds and its number */
    size_t least_steps; /* if not 0, it must be, and so far */
} sample;

/* Release 0.1.0 could spoil a run of greedy while it had fewer than 49 slots for columns. It had
 * 4000000 / rows + steps / 8 of them, and a spoilt one could wait for 96 steps. */
static size_t suspect_steps(const ksv_config *config, const char *builds) {
    const size_t safe = 49, longest_wait = 96, slots = 4000000 / config->problem->shape.train;
    bool is_suspect = ksv_equal(config->learner.component->name, "greedy") &&
                      ksv_lists_all(builds, KSV_UNKNOWN_BUILD) && slots < safe;
    return is_suspect ? 8 * (safe - slots) + longest_wait : 0;
}

/* For each configuration of the learner, a run from each other build. */
static sample *find_samples(const checker *self, const char *learner, size_t *count) {
    const ksv_inventory *inventory = self->inventory;
    const ksv_catalog *catalog = &self->study->catalog;
    sample *found = NULL;
    *count = 0;
    for (size_t index = 0; index < catalog->configs; index++) {
        if (!ksv_equal(catalog->learners[index], learner))
            continue;
        const ksv_config *config = &self->study->configs[index];
        const char *seen = "";
        for (size_t run = index * catalog->trials; run < (index + 1) * catalog->trials; run++) {
            const ksv_store *store = &inventory->stores[inventory->places[run].store];
            if (inventory->outcomes[run] == KSV_LIVE || store->is_checked)
                continue;
            size_t least_steps = suspect_steps(config, store->builds);
            if (!least_steps && ksv_lists_all(seen, store->builds))
                continue;
            seen = ksv_list_union(inventory->scope, seen, store->builds);
            found = ksv_grow(inventory->scope, found, *count + 1, sizeof *found);
            found[(*count)++] = (sample){.run = {ksv_run_seconds(&config->cost, 1), run},
                                         .least_steps = least_steps};
        }
    }
    if (found)
        qsort(found, *count, sizeof *found, ksv_by_value);
    return found;
}

typedef struct {
    const checker *by;
    ksv_config start;
    size_t number;
    const char *difference; /* the name of the first number that differs; NULL if none does */
} recomputation;

/* A stored run is not stale for lacking a metric that is newer than it. */
static void recompute(ksv_scope *scope, void *context) {
    recomputation *self = context;
    const ksv_study *study = self->by->study;
    ksv_seed seed = {study->seed, self->number % study->catalog.trials};
    ksv_run fresh = ksv_trial_run(scope, &self->start, seed, NULL, self->by->watcher);
    ksv_run stored = ksv_inventory_run(self->by->inventory, scope, self->number);
    if (stored.facts[KSV_LAST_STEP] <= (double)self->start.recording.planned &&
        stored.outcome != fresh.outcome)
        self->difference = "status";
    if (stored.records !=
        ksv_record_count(&study->configs[self->number / study->catalog.trials].recording))
        self->difference = "count of rows";
    for (size_t metric = 0; metric < KSV_METRIC_SLOTS && !self->difference; metric++) {
        const double *curve = ksv_curve(&stored, metric);
        for (size_t i = 0;
             i < fresh.records && KSV_BIT(metric) & fresh.metrics & ~KSV_COSTS && !isnan(curve[0]);
             i++)
            if (ksv_bits_differ(curve[i], ksv_curve(&fresh, metric)[i]))
                self->difference = ksv_metric_at(study->catalog.added, metric)->about.name;
    }
}

/* Why the first `records` of a run make its learner stale; NULL if they do not. */
static const char *check_start(const checker *self, size_t number, size_t records) {
    ksv_scope *scope = self->inventory->scope;
    const ksv_catalog *catalog = &self->study->catalog;
    const char *label = catalog->labels[number / catalog->trials];
    recomputation work = {
        .by = self, .start = self->study->configs[number / catalog->trials], .number = number};
    work.start.recording.planned = ksv_record_step(&work.start.recording, records - 1);
    work.start.takes_snapshot = work.start.keeps_model = false;
    ksv_cost cost = ksv_trial_cost(&work.start, work.start.recording.planned);
    ksv_error error = {"out of memory"};
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_status status = cost.bytes + cost.sharded_bytes > ksv_spare_memory()
                            ? KSV_FAILED
                            : ksv_try(brief, recompute, &work, &error);
    ksv_scope_free(brief);
    if (status == KSV_FAILED && self->may_drop)
        return "it cannot be checked here";
    if (status == KSV_FAILED)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "cannot check another build's run of '%s' here (%.300s); give `kernsieve submit "
                 "--dry-run` this study once on a larger node, or recompute that learner's runs "
                 "with --drop-stale",
                 label, error.message);
    if (status != KSV_OK)
        ksv_fail(scope, status, "%s", error.message);
    return work.difference ? ksv_format(scope, "this build gives another %s in trial %zu of '%s'",
                                        work.difference, number % catalog->trials, label)
                           : NULL;
}

/* The table that is read, and the settings that choose a path through the learner's code. */
static const char *choices_of(ksv_scope *scope, const ksv_config *config) {
    const ksv_settings *settings = &config->learner;
    ksv_buffer text = ksv_buffer_new(scope);
    ksv_buffer_print(&text, "%p,", (const void *)config->problem->table);
    for (size_t i = 0; settings->component->params[i]; i++) {
        ksv_param_type type = settings->component->params[i]->type;
        const ksv_value *value = &settings->values[i];
        ksv_buffer_print(&text, "%s,",
                         type == KSV_CHOICE || type == KSV_FLAG || !value->is_set ||
                                 value->number == 0
                             ? value->text
                             : "");
    }
    return text.data;
}

static const char *find_difference(const checker *self, const char *learner) {
    size_t count;
    const sample *samples = find_samples(self, learner, &count);
    ksv_names choices = ksv_names_new(self->inventory->scope);
    double spent = 0,
           allowed = SECONDS_A_LEARNER / (double)ksv_max(1, ksv_min(count, LEAST_SAMPLES));
    const char *difference = NULL;
    for (size_t i = 0; i < count && !difference; i++) {
        const ksv_config *config =
            &self->study->configs[samples[i].run.index / self->study->catalog.trials];
        double all = (double)ksv_record_count(&config->recording),
               a_record = samples[i].run.value / all;
        size_t least = ksv_ceil_div(samples[i].least_steps, config->recording.every);
        double records = fmin(all, fmax((double)ksv_max(1, least), floor(allowed / a_record)));
        bool is_new = ksv_names_add_new(&choices, choices_of(choices.scope, config));
        if (i > 0 && !least &&
            (a_record > SECONDS_A_LEARNER || (spent >= SECONDS_A_LEARNER && !is_new)))
            continue;
        difference = check_start(self, samples[i].run.index, (size_t)records);
        spent += records * a_record;
    }
    return difference;
}

ksv_staleness ksv_find_stale(ksv_inventory *inventory, const ksv_study *study, bool may_drop,
                             const ksv_observer *watcher) {
    const checker self = {
        .inventory = inventory, .study = study, .may_drop = may_drop, .watcher = watcher};
    const ksv_catalog *catalog = &study->catalog;
    ksv_buffer names = ksv_buffer_new(inventory->scope);
    bool *is_stale = ksv_alloc(inventory->scope, catalog->configs, sizeof *is_stale);
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++) {
        const char *learner = (*type)->about.name, *difference = find_difference(&self, learner);
        if (!difference)
            continue;
        ksv_buffer_print(&names, "%s%s (%s)", names.length ? "; " : "", learner, difference);
        for (size_t config = 0; config < catalog->configs; config++)
            is_stale[config] |= ksv_equal(catalog->learners[config], learner);
    }
    return (ksv_staleness){names.length ? names.data : NULL, is_stale};
}
