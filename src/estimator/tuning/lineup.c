#include "estimator/tuning/lineup.h"

#include <stdlib.h>

enum {
    FEW_VALUES = 12, /* of an input in a design */
    CROWD = 10,      /* times the mean count of twins */
    JUDGING_PART = 5,
    MOST_JUDGING = 4000,
    LEAST_JUDGING = 8,
    LEAST_JUDGING_A_SERIES = 3
};

typedef struct {
    uint64_t key;
    size_t row;
} ticket;

static int by_key(const void *a, const void *b) {
    const ticket *first = a, *second = b;
    if (first->key != second->key)
        return first->key < second->key ? -1 : 1;
    return (first->row > second->row) - (first->row < second->row);
}

/* With digests, twins stay together. */
static void shuffle(ksv_scope *scope, const ksv_tuning *tuning, size_t *rows, size_t count,
                    const uint64_t *digests) {
    ticket *tickets = ksv_alloc(scope, count, sizeof *tickets);
    for (size_t i = 0; i < count; i++) {
        ksv_random random = ksv_random_stream(tuning->seed, KSV_FOR_HOLDING_OUT,
                                              digests ? digests[rows[i]] : rows[i]);
        tickets[i] = (ticket){.key = ksv_random_below(&random, SIZE_MAX), .row = rows[i]};
    }
    qsort(tickets, count, sizeof *tickets, by_key);
    for (size_t i = 0; i < count; i++)
        rows[i] = tickets[i].row;
    ksv_release(tickets);
}

/* The end of the twins of rows[first]. */
static size_t end_of_twins(const uint64_t *digests, const size_t *rows, size_t first,
                           size_t count) {
    size_t end = first + 1;
    while (end < count && digests[rows[first]] == digests[rows[end]])
        end++;
    return end;
}

static size_t count_points(const ksv_lineup *lineup) {
    size_t points = 0;
    for (size_t i = 0; i < lineup->count;
         i = end_of_twins(lineup->digests, lineup->rows, i, lineup->count))
        points++;
    return points;
}

/* At most one more than a few. */
static size_t count_values(ksv_scope *scope, const ksv_samples *train, size_t input) {
    ksv_column_view column = ksv_view_column(scope, train, input);
    double seen[FEW_VALUES + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < train->count && count <= FEW_VALUES; i++) {
        size_t place = 0;
        for (seen[count] = ksv_cell_of(column, i); place < count && seen[place] != seen[count];)
            place++;
        count += place == count;
    }
    ksv_release(column.copy);
    return count;
}

/* Whether the rows fill most of a small grid. Then new rows will be repeats too, and what is learnt
 * from one twin counts. */
static bool is_design(ksv_scope *scope, const ksv_tuning *tuning, const ksv_lineup *lineup) {
    const ksv_samples *train = tuning->train;
    double points = (double)count_points(lineup), cells = 1;
    for (size_t k = 0, levels = 1; k < train->inputs && cells <= 2 * points; k++, levels++) {
        size_t values = count_values(scope, train, k);
        if (values > FEW_VALUES)
            return false;
        if (k + 1 == train->inputs || tuning->groups[k + 1] != tuning->groups[k]) {
            cells *= (double)ksv_max(levels, values);
            levels = 0;
        }
    }
    return cells <= 2 * points && points < (double)lineup->count;
}

static void drop_copies(const ksv_samples *train, ksv_lineup *lineup) {
    size_t kept = 0, *rows = lineup->rows;
    for (size_t first = 0, end; first < lineup->count; first = end) {
        end = end_of_twins(lineup->digests, rows, first, lineup->count);
        bool agree = true;
        for (size_t i = first; i < end; i++)
            for (size_t k = 0; k < ksv_outputs(train); k++)
                agree &= ksv_targets(train, rows[i])[k] == ksv_targets(train, rows[first])[k];
        for (size_t i = first; i < (agree ? first + 1 : end); i++)
            rows[kept++] = rows[i];
    }
    lineup->count = kept;
}

/* Where far more rows share their inputs than is usual in the table, as when every sensor is off,
 * new rows will come too. So those rows cease to be twins. False if there are none. */
static bool part_crowds(ksv_lineup *lineup) {
    size_t least = CROWD * lineup->count / ksv_max(1, count_points(lineup));
    bool has_crowd = false;
    for (size_t first = 0, end; first < lineup->count; first = end) {
        end = end_of_twins(lineup->digests, lineup->rows, first, lineup->count);
        if (end - first < least)
            continue;
        has_crowd = true;
        for (size_t i = first; i < end; i++)
            lineup->digests[lineup->rows[i]] += lineup->rows[i];
    }
    return has_crowd;
}

ksv_lineup ksv_lineup_new(ksv_scope *scope, const ksv_tuning *tuning) {
    const ksv_samples *train = tuning->train;
    ksv_lineup lineup = {.rows = ksv_alloc(scope, train->count, sizeof(size_t))};
    for (size_t i = 0; i < train->count; i++)
        if (!tuning->is_wild || !tuning->is_wild[i])
            lineup.rows[lineup.count++] = i;
    if (tuning->series)
        return lineup;
    lineup.digests = ksv_digests_of(scope, train);
    shuffle(scope, tuning, lineup.rows, lineup.count, lineup.digests);
    lineup.merges = ksv_interpolates(tuning) || !is_design(scope, tuning, &lineup);
    if (!lineup.merges) {
        shuffle(scope, tuning, lineup.rows, lineup.count, NULL);
        return lineup;
    }
    drop_copies(train, &lineup);
    if (!ksv_interpolates(tuning) && part_crowds(&lineup))
        shuffle(scope, tuning, lineup.rows, lineup.count, lineup.digests);
    return lineup;
}

/* The nearest place from `place` on that parts no twins. */
static size_t boundary(const ksv_lineup *lineup, const size_t *rows, size_t place) {
    return lineup->merges && place > 0
               ? end_of_twins(lineup->digests, rows, place - 1, lineup->count)
               : place;
}

ksv_syllabus ksv_lineup_divide(ksv_scope *scope, const ksv_tuning *tuning, const ksv_lineup *lineup,
                               size_t checking, size_t turn) {
    size_t count = lineup->count, *rows = ksv_alloc(scope, count, sizeof *rows);
    size_t start = boundary(lineup, lineup->rows, count - turn * checking);
    for (size_t i = 0; i < count; i++)
        rows[i] = lineup->rows[(start + i) % count];
    size_t open = boundary(lineup, rows, count - checking),
           judging = ksv_min(open / JUDGING_PART, MOST_JUDGING);
    if (judging < (tuning->series ? LEAST_JUDGING_A_SERIES : LEAST_JUDGING) ||
        ksv_interpolates(tuning))
        judging = 0;
    size_t learning = boundary(lineup, rows, open - judging);
    if (tuning->series) /* so that the first rows are a fair sample */
        shuffle(scope, tuning, rows, learning, NULL);
    return (ksv_syllabus){.rows = rows,
                          .learning = learning,
                          .judging = open - learning,
                          .checking = count - open,
                          .digests = lineup->merges ? lineup->digests : NULL};
}

ksv_sample ksv_sample_new(ksv_scope *scope, const ksv_samples *train, const size_t *rows,
                          size_t count, size_t most, const uint64_t *digests) {
    most = ksv_min(most, count);
    size_t outputs = ksv_outputs(train), taken = 0,
           *firsts = ksv_alloc(scope, most, sizeof *firsts);
    double *noise = ksv_alloc(scope, most, sizeof *noise),
           *means = ksv_alloc(scope, most, outputs * sizeof *means);
    for (size_t first = 0, end; first < count && taken < most; first = end, taken++) {
        end = digests ? end_of_twins(digests, rows, first, count) : first + 1;
        firsts[taken] = rows[first];
        noise[taken] = 1 / (double)(end - first);
        for (size_t i = first; i < end; i++)
            for (size_t k = 0; k < outputs; k++)
                means[taken * outputs + k] +=
                    ksv_targets(train, rows[i])[k] * ksv_weight_of(train, k) * noise[taken];
    }
    return (ksv_sample){.rows = {.count = taken,
                                 .inputs = train->inputs,
                                 .x = ksv_pick_rows(scope, train, firsts, taken).x,
                                 .y = means,
                                 .outputs = outputs},
                        .noise = noise};
}
