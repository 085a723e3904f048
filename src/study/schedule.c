#include "study/schedule.h"

#include "base/order.h"
#include "system/messages.h"

#include <stdlib.h>

/* A rank or team with the seconds of its work so far; also a chunk with the cost of one run. */
typedef ksv_ranked load;

/* Restores a heap whose top has gained work. */
static void sink(load *heap, size_t count) {
    for (size_t parent = 0, child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && ksv_by_value(&heap[child + 1], &heap[child]) < 0;
        if (ksv_by_value(&heap[parent], &heap[child]) < 0)
            return;
        load held = heap[parent];
        heap[parent] = heap[child];
        heap[child] = held;
    }
}

/* A claim may cost milliseconds on a network's disk, and each rank reads the marks of all chunks.
 */
static double seconds_a_chunk(const ksv_study *study, const bool *wanted) {
    const double most_chunks = 65536, enough_chunks = 1024, long_enough = 0.25;
    double total = 0;
    for (size_t config = 0, run = 0; config < study->catalog.configs; config++) {
        size_t count = 0;
        for (size_t trial = 0; trial < study->catalog.trials; trial++)
            count += wanted[run++];
        total += (double)count * ksv_run_seconds(&study->configs[config].cost, 1);
    }
    return fmax(total / most_chunks, fmin(long_enough, total / enough_chunks));
}

ksv_chunks ksv_chunks_of(ksv_scope *scope, const ksv_study *study, const bool *wanted) {
    ksv_chunks chunks = {.items = ksv_alloc(scope, 0, sizeof(ksv_chunk))};
    double target = seconds_a_chunk(study, wanted);
    for (size_t config = 0, run = 0; config < study->catalog.configs; config++) {
        double most = fmax(1, floor(target / ksv_run_seconds(&study->configs[config].cost, 1)));
        for (size_t end = run + study->catalog.trials; run < end;) {
            ksv_chunk chunk = {.config = config, .first = run};
            while (run < end && (double)chunk.wanted < most)
                chunk.wanted += wanted[run++];
            chunk.end = run;
            chunks.items = ksv_grow(scope, chunks.items, chunks.count + 1, sizeof chunk);
            chunks.items[chunks.count] = chunk;
            chunks.count += chunk.wanted > 0;
        }
    }
    return chunks;
}

ksv_chunks ksv_chunks_within(ksv_scope *scope, ksv_chunks chunks, const bool *wanted) {
    ksv_chunks fewer = {ksv_alloc(scope, chunks.count, sizeof(ksv_chunk)), chunks.count};
    for (size_t i = 0; i < chunks.count; i++) {
        ksv_chunk *chunk = memcpy(&fewer.items[i], &chunks.items[i], sizeof *chunk);
        chunk->wanted = 0;
        for (size_t run = chunk->first; run < chunk->end; run++)
            chunk->wanted += wanted[run];
    }
    return fewer;
}

/* Assigns the chunks whose teams have `size` ranks. */
static void assign_phase(ksv_scope *scope, const ksv_study *study, ksv_chunks chunks, size_t ranks,
                         size_t team_size, size_t size, ksv_schedule *schedule) {
    size_t teams = ranks / size, count = 0;
    load *heap = ksv_alloc(scope, teams, sizeof *heap),
         *queue = ksv_alloc(scope, chunks.count, sizeof *queue);
    for (size_t i = 0; i < teams; i++)
        heap[i] = (load){schedule->seconds[i * size], i};
    for (size_t i = 0; i < chunks.count; i++) {
        const ksv_config *config = &study->configs[chunks.items[i].config];
        if (chunks.items[i].wanted > 0 && ksv_team_size_of(config, team_size) == size)
            queue[count++] = (load){-ksv_run_seconds(&config->cost, size), i};
    }
    qsort(heap, teams, sizeof *heap, ksv_by_value);
    qsort(queue, count, sizeof *queue, ksv_by_value);
    for (const load *next = queue; next < queue + count; next++) {
        schedule->order[schedule->count++] = next->index;
        schedule->owners[next->index] = heap->index * size;
        heap->value -= next->value * (double)chunks.items[next->index].wanted;
        sink(heap, teams);
    }
    for (size_t i = 0; i < teams * size; i++)
        schedule->seconds[heap[i / size].index * size + i % size] = heap[i / size].value;
    ksv_release(heap);
    ksv_release(queue);
}

ksv_schedule ksv_assign(ksv_scope *scope, const ksv_study *study, ksv_chunks chunks, size_t ranks,
                        size_t team_size) {
    ksv_schedule schedule = {.order = ksv_alloc(scope, chunks.count, sizeof(size_t)),
                             .owners = ksv_alloc(scope, chunks.count, sizeof(size_t)),
                             .seconds = ksv_alloc(scope, ranks, sizeof(double))};
    if (team_size > 1)
        assign_phase(scope, study, chunks, ranks, team_size, team_size, &schedule);
    assign_phase(scope, study, chunks, ranks, team_size, 1, &schedule);
    for (size_t i = 0; i < ranks; i++)
        schedule.most_seconds = fmax(schedule.most_seconds, schedule.seconds[i]);
    return schedule;
}

/* NULL if the runs fit. Those that need more than a rank's share of its node may all coincide, and
 * on any node. */
static const char *memory_shortage(ksv_scope *scope, const ksv_study *study, ksv_chunks chunks,
                                   const ksv_resources *resources, size_t team_size) {
    double most = 0;
    size_t largest = 0, heavy = 0;
    for (const ksv_chunk *chunk = chunks.items; chunk < chunks.items + chunks.count; chunk++) {
        const ksv_config *config = &study->configs[chunk->config];
        size_t size = ksv_team_size_of(config, team_size);
        double bytes = chunk->wanted ? ksv_run_bytes(study, &config->cost, size) : 0;
        heavy += bytes > resources->share_bytes ? chunk->wanted * size : 0;
        largest = bytes > most ? chunk->config : largest;
        most = fmax(most, bytes);
    }
    double available =
        fmin(fmax(resources->share_bytes, resources->node_bytes / (double)ksv_max(1, heavy)),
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

size_t ksv_choose_team_size(ksv_scope *scope, const ksv_study *study, ksv_chunks chunks,
                            const ksv_resources *resources, size_t asked) {
    size_t ranks = resources->ranks, sharded_runs = 0, best = 0;
    if (asked > ranks)
        ksv_fail(scope, KSV_BAD_INPUT, "--ranks-per-trial is %zu, but the job has %zu rank%s",
                 asked, ranks, ranks > 1 ? "s" : "");
    for (const ksv_chunk *chunk = chunks.items; chunk < chunks.items + chunks.count; chunk++)
        sharded_runs += ksv_team_size_of(&study->configs[chunk->config], 2) > 1 ? chunk->wanted : 0;
    const char *shortage = NULL;
    double shortest = INFINITY;
    for (size_t size = 1; size <= ranks; size++) {
        if (asked ? size != asked : ranks % size != 0)
            continue;
        shortage = memory_shortage(scope, study, chunks, resources, size);
        if (shortage)
            continue;
        if (sharded_runs == 0 || sharded_runs > 16 * ranks)
            return sharded_runs ? size : 1; /* nothing to share out, or enough to keep all busy */
        ksv_scope *brief = ksv_scope_child(scope);
        double seconds = ksv_assign(brief, study, chunks, ranks, size).most_seconds;
        ksv_scope_free(brief);
        best = seconds < 0.95 * shortest ? size : best;
        shortest = best == size ? seconds : shortest;
    }
    if (!best)
        ksv_fail(scope, KSV_BAD_INPUT, "%s", shortage);
    return best;
}
