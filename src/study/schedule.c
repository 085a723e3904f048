#include "study/schedule.h"

#include "system/messages.h"

#include <stdlib.h>

/* A rank or team with its work so far; also a configuration with the cost of one run. */
typedef struct {
    double seconds;
    size_t index;
} load;

static int lighter_first(const void *a, const void *b) {
    const load *x = a, *y = b;
    if (x->seconds != y->seconds)
        return x->seconds < y->seconds ? -1 : 1;
    return (x->index > y->index) - (x->index < y->index);
}

/* Restores a heap whose top has gained work. */
static void sink(load *heap, size_t count) {
    for (size_t parent = 0, child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && lighter_first(&heap[child + 1], &heap[child]) < 0;
        if (lighter_first(&heap[parent], &heap[child]) < 0)
            return;
        load held = heap[parent];
        heap[parent] = heap[child];
        heap[child] = held;
    }
}

/* Deals the runs whose teams have `size` members. `seconds` holds each rank's work. */
static void deal_phase(ksv_scope *scope, const ksv_study *study, const bool *wanted, size_t rank,
                       size_t ranks, size_t team_size, size_t size, double *seconds,
                       ksv_share *share) {
    size_t teams = ranks / size, trials = study->catalog.trials, count = 0;
    load *heap = ksv_alloc(scope, teams, sizeof *heap),
         *configs = ksv_alloc(scope, study->catalog.configs, sizeof *configs);
    for (size_t i = 0; i < teams; i++)
        heap[i] = (load){seconds[i * size], i};
    for (size_t i = 0; i < study->catalog.configs; i++)
        if (ksv_team_size_of(&study->configs[i], team_size) == size)
            configs[count++] = (load){-ksv_run_seconds(&study->configs[i].cost, size), i};
    qsort(heap, teams, sizeof *heap, lighter_first);
    qsort(configs, count, sizeof *configs, lighter_first);
    for (const load *config = configs; config < configs + count; config++)
        for (size_t run = config->index * trials; run < (config->index + 1) * trials; run++) {
            if (!wanted[run])
                continue;
            if (heap->index == rank / size) {
                share->runs = ksv_grow(scope, share->runs, share->count + 1, sizeof *share->runs);
                share->runs[share->count++] = (uint32_t)run;
            }
            heap->seconds -= config->seconds;
            sink(heap, teams);
        }
    for (size_t i = 0; i < teams * size; i++)
        seconds[heap[i / size].index * size + i % size] = heap[i / size].seconds;
    ksv_release(heap);
    ksv_release(configs);
}

ksv_share ksv_deal(ksv_scope *scope, const ksv_study *study, const bool *wanted, size_t rank,
                   size_t ranks, size_t team_size) {
    ksv_share share = {0};
    double *seconds = ksv_alloc(scope, ranks, sizeof *seconds);
    if (team_size > 1)
        deal_phase(scope, study, wanted, rank, ranks, team_size, team_size, seconds, &share);
    deal_phase(scope, study, wanted, rank, ranks, team_size, 1, seconds, &share);
    share.seconds = seconds[rank];
    for (size_t i = 0; i < ranks; i++)
        share.most_seconds = fmax(share.most_seconds, seconds[i]);
    ksv_release(seconds);
    return share;
}

static size_t count_wanted(const ksv_study *study, const bool *wanted, size_t config) {
    size_t count = 0;
    for (size_t trial = 0; trial < study->catalog.trials; trial++)
        count += wanted[config * study->catalog.trials + trial];
    return count;
}

/* NULL if the runs fit. Those that need more than an even share of a node may all coincide. */
static const char *memory_shortage(ksv_scope *scope, const ksv_study *study, const bool *wanted,
                                   const ksv_resources *resources, size_t team_size) {
    double most = 0;
    size_t largest = 0, heavy = 0;
    for (size_t i = 0; i < study->catalog.configs; i++) {
        size_t size = ksv_team_size_of(&study->configs[i], team_size),
               runs = count_wanted(study, wanted, i);
        double bytes = runs ? ksv_run_bytes(study, &study->configs[i].cost, size) : 0;
        heavy += bytes > resources->node_bytes / (double)resources->on_node ? runs * size : 0;
        largest = bytes > most ? i : largest;
        most = fmax(most, bytes);
    }
    double available =
        fmin(resources->node_bytes / (double)ksv_max(1, ksv_min(heavy, resources->on_node)),
             resources->process_bytes);
    if (most <= available)
        return NULL;
    bool is_sharded = ksv_learner_type_of(&study->configs[largest].learner)->is_sharded;
    return ksv_format(
        scope,
        "'%s' needs about %s of memory a rank, and %s is available; make the run smaller, or %s",
        study->catalog.labels[largest], ksv_size(most).text, ksv_size(available).text,
        is_sharded ? "shard it over more nodes" : "give each rank more memory");
}

size_t ksv_choose_team_size(ksv_scope *scope, const ksv_study *study, const bool *wanted,
                            const ksv_resources *resources, size_t asked) {
    size_t ranks = resources->ranks, sharded_runs = 0, best = 0;
    if (asked > ranks)
        ksv_fail(scope, KSV_BAD_INPUT, "--ranks-per-trial is %zu, but the job has %zu rank%s",
                 asked, ranks, ranks > 1 ? "s" : "");
    for (size_t i = 0; i < study->catalog.configs; i++)
        sharded_runs +=
            ksv_team_size_of(&study->configs[i], 2) > 1 ? count_wanted(study, wanted, i) : 0;
    const char *shortage = NULL;
    double shortest = INFINITY;
    for (size_t size = 1; size <= ranks; size++) {
        if (asked ? size != asked : ranks % size != 0)
            continue;
        shortage = memory_shortage(scope, study, wanted, resources, size);
        if (shortage)
            continue;
        if (sharded_runs == 0 || sharded_runs > 16 * ranks)
            return sharded_runs ? size : 1; /* nothing to share out, or enough to keep all busy */
        ksv_share share = ksv_deal(scope, study, wanted, 0, ranks, size);
        ksv_release(share.runs);
        best = share.most_seconds < 0.95 * shortest ? size : best;
        shortest = best == size ? share.most_seconds : shortest;
    }
    if (!best)
        ksv_fail(scope, KSV_BAD_INPUT, "%s", shortage);
    return best;
}
