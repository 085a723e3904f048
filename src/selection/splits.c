#include "selection/splits.h"

#include "base/sharding.h"

#include <stdlib.h>

enum {
    FEW_VALUES = 12, /* of an input in a design */
    FREQUENT = 10,   /* times the mean count of duplicates */
    VALIDATION_PART = 5,
    MOST_VALIDATION = 4000,
    LEAST_VALIDATION = 8,
    LEAST_IN_A_SERIES = 3
};

ksv_split ksv_fold_split(ksv_scope *scope, size_t rows, size_t fold, bool is_in_time_order) {
    size_t count = is_in_time_order ? rows - fold * rows / KSV_FOLDS : rows;
    size_t *order = ksv_alloc(scope, count, sizeof *order), training = 0, end = count;
    for (size_t i = 0; i < count; i++) {
        bool is_held = is_in_time_order ? (count - i) * KSV_FOLDS <= rows : i % KSV_FOLDS == fold;
        order[is_held ? --end : training++] = i;
    }
    return (ksv_split){.rows = order, .training = training, .test = count - training};
}

typedef struct {
    uint64_t key;
    size_t row;
} ticket;

static int by_key(const void *a, const void *b) {
    const ticket *first = a, *second = b;
    return first->key != second->key ? KSV_ORDER(first->key, second->key)
                                     : KSV_ORDER(first->row, second->row);
}

/* With digests, duplicates stay together. */
static void shuffle(ksv_scope *scope, const ksv_grouped_shuffle *self, size_t *rows, size_t count,
                    const uint64_t *digests) {
    ticket *tickets = ksv_alloc(scope, count, sizeof *tickets);
    for (size_t i = 0; i < count; i++) {
        ksv_random random = ksv_random_stream(self->seed, KSV_FOR_HOLDING_OUT,
                                              digests ? digests[rows[i]] : rows[i]);
        tickets[i] = (ticket){.key = ksv_random_below(&random, SIZE_MAX), .row = rows[i]};
    }
    qsort(tickets, count, sizeof *tickets, by_key);
    for (size_t i = 0; i < count; i++)
        rows[i] = tickets[i].row;
    ksv_release(tickets);
}

/* The end of the duplicates of rows[first]. */
static size_t end_of_duplicates(const uint64_t *digests, const size_t *rows, size_t first,
                                size_t count) {
    size_t end = first + 1;
    while (end < count && digests[rows[first]] == digests[rows[end]])
        end++;
    return end;
}

static size_t count_points(const ksv_grouped_shuffle *self) {
    size_t points = 0;
    for (size_t i = 0; i < self->count;
         i = end_of_duplicates(self->digests, self->rows, i, self->count))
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
 * from one duplicate counts. */
static bool is_design(ksv_scope *scope, const ksv_grouped_shuffle *self) {
    const ksv_samples *train = self->train;
    double points = (double)count_points(self), cells = 1;
    for (size_t k = 0, levels = 1; k < train->inputs && cells <= 2 * points; k++, levels++) {
        size_t values = count_values(scope, train, k);
        if (values > FEW_VALUES)
            return false;
        if (k + 1 == train->inputs || self->groups[k + 1] != self->groups[k]) {
            cells *= (double)ksv_max(levels, values);
            levels = 0;
        }
    }
    return cells <= 2 * points && points < (double)self->count;
}

static void drop_copies(const ksv_samples *train, ksv_grouped_shuffle *self) {
    size_t kept = 0, *rows = self->rows;
    for (size_t first = 0, end; first < self->count; first = end) {
        end = end_of_duplicates(self->digests, rows, first, self->count);
        bool agree = true;
        for (size_t i = first; i < end; i++)
            for (size_t k = 0; k < ksv_outputs(train); k++)
                agree &= ksv_targets(train, rows[i])[k] == ksv_targets(train, rows[first])[k];
        for (size_t i = first; i < (agree ? first + 1 : end); i++)
            rows[kept++] = rows[i];
    }
    self->count = kept;
}

/* Where far more rows share their inputs than is usual in the table, as when every sensor is off,
 * new rows will come too. So those rows cease to be duplicates. False if there are none. */
static bool part_frequent_duplicates(ksv_grouped_shuffle *self) {
    size_t least = FREQUENT * self->count / ksv_max(1, count_points(self));
    bool has_any = false;
    for (size_t first = 0, end; first < self->count; first = end) {
        end = end_of_duplicates(self->digests, self->rows, first, self->count);
        if (end - first < least)
            continue;
        has_any = true;
        for (size_t i = first; i < end; i++)
            self->digests[self->rows[i]] += self->rows[i];
    }
    return has_any;
}

void ksv_shuffle_groups(ksv_scope *scope, ksv_grouped_shuffle *self) {
    const ksv_samples *train = self->train;
    self->rows = ksv_alloc(scope, train->count, sizeof(size_t));
    for (size_t i = 0; i < train->count; i++)
        if (!self->is_outlier || !self->is_outlier[i])
            self->rows[self->count++] = i;
    if (self->is_series)
        return;
    self->digests = ksv_digests_of(scope, train);
    shuffle(scope, self, self->rows, self->count, self->digests);
    self->merges = self->interpolates || !is_design(scope, self);
    if (!self->merges) {
        shuffle(scope, self, self->rows, self->count, NULL);
        return;
    }
    drop_copies(train, self);
    if (!self->interpolates && part_frequent_duplicates(self))
        shuffle(scope, self, self->rows, self->count, self->digests);
}

/* The nearest place from `place` on that parts no duplicates. */
static size_t boundary(const ksv_grouped_shuffle *self, const size_t *rows, size_t place) {
    return self->merges && place > 0
               ? end_of_duplicates(self->digests, rows, place - 1, self->count)
               : place;
}

ksv_split ksv_hold_out(ksv_scope *scope, const ksv_grouped_shuffle *self, size_t test,
                       size_t turn) {
    size_t count = self->count, *rows = ksv_alloc(scope, count, sizeof *rows);
    size_t start = boundary(self, self->rows, count - turn * test);
    for (size_t i = 0; i < count; i++)
        rows[i] = self->rows[(start + i) % count];
    size_t open = boundary(self, rows, count - test),
           validation = ksv_min(open / VALIDATION_PART, MOST_VALIDATION);
    if (validation < (self->is_series ? LEAST_IN_A_SERIES : LEAST_VALIDATION) || self->interpolates)
        validation = 0;
    size_t training = boundary(self, rows, open - validation);
    if (self->is_series) /* so that the first rows are a fair sample */
        shuffle(scope, self, rows, training, NULL);
    return (ksv_split){.rows = rows,
                       .training = training,
                       .validation = open - training,
                       .test = count - open,
                       .digests = self->merges ? self->digests : NULL};
}

ksv_sample ksv_sample_new(ksv_scope *scope, const ksv_samples *train, const size_t *rows,
                          size_t count, size_t most, const uint64_t *digests) {
    most = ksv_min(most, count);
    size_t outputs = ksv_outputs(train), taken = 0,
           *firsts = ksv_alloc(scope, most, sizeof *firsts);
    double *noise = ksv_alloc(scope, most, sizeof *noise),
           *means = ksv_alloc(scope, most, outputs * sizeof *means);
    for (size_t first = 0, end; first < count && taken < most; first = end, taken++) {
        end = digests ? end_of_duplicates(digests, rows, first, count) : first + 1;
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
