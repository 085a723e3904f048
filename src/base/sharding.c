#include "base/sharding.h"

enum { VALUES_IN_A_MESSAGE = 1 << 16 };

ksv_samples ksv_sharded_samples(ksv_scope *scope, ksv_team *team, size_t count, size_t inputs,
                                size_t outputs) {
    ksv_samples samples = {.count = count,
                           .inputs = inputs,
                           .team = team && team->size > 1 ? team : NULL,
                           .y = ksv_alloc(scope, count, outputs * sizeof(double)),
                           .outputs = outputs};
    ksv_shard held = ksv_held_shard(&samples);
    samples.first_held = held.first;
    samples.x = ksv_alloc(scope, held.count, inputs * sizeof(double));
    return samples;
}

void ksv_share_values(const ksv_samples *samples, double *values, size_t width) {
    if (samples->team)
        ksv_team_gather(samples->team, values, samples->count * width);
}

static size_t row_at(const size_t *rows, size_t index) {
    return rows ? rows[index] : index;
}

/* All but the inputs. */
static ksv_samples pick_targets(ksv_scope *scope, const ksv_samples *from, const size_t *rows,
                                size_t count, ksv_team *team) {
    ksv_samples picked = ksv_sharded_samples(scope, team, count, from->inputs, ksv_outputs(from));
    picked.output_weights = from->output_weights;
    picked.weights = from->weights ? ksv_alloc(scope, count, sizeof(double)) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (picked.weights)
            picked.weights[i] = from->weights[row_at(rows, i)];
        memcpy(ksv_targets(&picked, i), ksv_targets(from, row_at(rows, i)),
               picked.outputs * sizeof(double));
        ksv_set_functional(scope, &picked.functionals, count, i,
                           ksv_functional_of(from, row_at(rows, i)));
    }
    return picked;
}

/* Every rank gives the same rows. Those that do not want them give no room. */
static void gather_inputs(ksv_scope *scope, const ksv_samples *from, const size_t *rows,
                          size_t count, double *out) {
    size_t inputs = from->inputs, most = ksv_max(1, VALUES_IN_A_MESSAGE / ksv_max(1, inputs));
    double *spare = out ? NULL : ksv_alloc(scope, ksv_min(most, count), inputs * sizeof *spare);
    ksv_shard held = ksv_held_shard(from);
    for (size_t first = 0; first < count; first += most) {
        size_t size = ksv_min(most, count - first);
        double *block =
            out ? out + first * inputs : memset(spare, 0, size * inputs * sizeof *spare);
        for (size_t i = 0; i < size; i++)
            if (row_at(rows, first + i) - held.first < held.count)
                memcpy(block + i * inputs, ksv_row(from, row_at(rows, first + i)),
                       inputs * sizeof *block);
        if (from->team)
            ksv_team_gather(from->team, block, size * inputs);
    }
    ksv_release(spare);
}

ksv_samples ksv_pick_rows(ksv_scope *scope, const ksv_samples *from, const size_t *rows,
                          size_t count) {
    ksv_samples picked = pick_targets(scope, from, rows, count, NULL);
    gather_inputs(scope, from, rows, count, picked.x);
    return picked;
}

ksv_samples ksv_fetch_rows(ksv_scope *scope, const ksv_samples *from, const size_t *rows,
                           size_t count) {
    ksv_team *team = from->team;
    if (!team)
        return ksv_pick_rows(scope, from, rows, count);
    ksv_samples picked = pick_targets(scope, from, rows, count, NULL);
    double most = (double)count;
    ksv_team_max(team, &most, 1);
    size_t step = 1 + (size_t)most, *wishes = ksv_alloc(scope, team->size, step * sizeof *wishes);
    wishes[team->rank * step] = count;
    memcpy(wishes + team->rank * step + 1, rows, count * sizeof *rows);
    ksv_team_add(team, (int64_t *)wishes, team->size * step);
    for (size_t rank = 0; rank < team->size; rank++)
        gather_inputs(scope, from, wishes + rank * step + 1, wishes[rank * step],
                      rank == team->rank ? picked.x : NULL);
    ksv_release(wishes);
    return picked;
}

ksv_samples ksv_shard_rows(ksv_scope *scope, const ksv_samples *from, const size_t *rows,
                           size_t count) {
    ksv_samples sharded = pick_targets(scope, from, rows, count, from->team);
    ksv_team each = from->team ? *from->team : ksv_team_of_one();
    size_t own = each.rank;
    for (each.rank = 0; each.rank < each.size; each.rank++) {
        ksv_shard shard = ksv_team_shard(&each, count);
        gather_inputs(scope, from, rows + shard.first, shard.count,
                      each.rank == own ? sharded.x : NULL);
    }
    return sharded;
}

ksv_samples ksv_whole_rows(ksv_scope *scope, const ksv_samples *from) {
    if (!from->team)
        return *from;
    ksv_samples whole = *from;
    whole.team = NULL;
    whole.first_held = 0;
    whole.x = ksv_alloc_huge(scope, from->count, from->inputs * sizeof(double));
    ksv_shard held = ksv_held_shard(from);
    memcpy(ksv_row(&whole, held.first), ksv_row(from, held.first),
           held.count * from->inputs * sizeof(double));
    ksv_share_values(from, whole.x, from->inputs);
    return whole;
}

ksv_column_view ksv_view_column(ksv_scope *scope, const ksv_samples *samples, size_t input) {
    if (!samples->team)
        return (ksv_column_view){
            .cells = samples->x + input, .rows = samples->count, .step = samples->inputs};
    double *cells = ksv_alloc(scope, samples->count, sizeof *cells);
    ksv_shard held = ksv_held_shard(samples);
    for (size_t row = held.first; row < held.first + held.count; row++)
        cells[row] = ksv_row(samples, row)[input];
    ksv_share_values(samples, cells, 1);
    return (ksv_column_view){.cells = cells, .rows = samples->count, .step = 1, .copy = cells};
}

uint64_t *ksv_digests_of(ksv_scope *scope, const ksv_samples *samples) {
    uint64_t *digests = ksv_alloc(scope, samples->count, sizeof *digests);
    ksv_shard held = ksv_held_shard(samples);
    for (size_t row = held.first; row < held.first + held.count; row++) {
        uint64_t digest = (uint64_t)ksv_functional_of(samples, row), bits;
        for (size_t k = 0; k < samples->inputs; k++) {
            memcpy(&bits, &(double){ksv_row(samples, row)[k] + 0.0}, sizeof bits);
            digest = ksv_mixed(digest ^ bits) + 1;
        }
        digests[row] = digest;
    }
    ksv_share_values(samples, (double *)digests, 1);
    return digests;
}
