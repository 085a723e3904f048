#include "selection/splits.h"

#include "base/sharding.h"
#include "numeric/select.h"

#include <stdlib.h>

enum {
    FEW_VALUES = 12,    /* of an input in a design */
    CROWD = 10,         /* times the usual count or weight of a point */
    HEAVY_PART = 25,    /* of the table's weight */
    MOST_PARTS = 20000, /* into which weights are divided */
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

typedef struct {
    ksv_scope *scope;
    ksv_grouped_shuffle *shuffle;
    ksv_samples rows;
    ticket *tickets; /* for each place of the order */
    double *copies;  /* of each row, beside itself */
} shuffler;

static int by_targets(const ksv_samples *rows, size_t a, size_t b) {
    int order = KSV_ORDER(ksv_functional_of(rows, a), ksv_functional_of(rows, b));
    for (size_t k = 0; k < ksv_outputs(rows) && order == 0; k++)
        order = KSV_ORDER(ksv_targets(rows, a)[k], ksv_targets(rows, b)[k]);
    return order;
}

static int by_key(const void *a, const void *b, void *rows) {
    const ticket *first = a, *second = b;
    int order = KSV_ORDER(first->key, second->key);
    order = order || !rows ? order : by_targets(rows, first->row, second->row);
    return order ? order : KSV_ORDER(first->row, second->row);
}

static void sort_rows(ticket *tickets, size_t count, ksv_samples *from, size_t *rows) {
    qsort_r(tickets, count, sizeof *tickets, by_key, from);
    for (size_t i = 0; i < count; i++)
        rows[i] = tickets[i].row;
}

static size_t end_of_point(const ksv_grouped_shuffle *self, size_t first) {
    return ksv_group_end(self->digests, self->rows, first, self->count);
}

size_t ksv_count_points(const ksv_grouped_shuffle *self) {
    size_t points = 0;
    for (size_t i = 0; i < self->count; i = end_of_point(self, i))
        points++;
    return points;
}

/* At most one more than a few. */
static size_t count_values(ksv_column_view column) {
    double seen[FEW_VALUES + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < column.rows && count <= FEW_VALUES; i++) {
        size_t place = 0;
        seen[count] = fmin(ksv_cell_of(column, i), INFINITY); /* which stands for a gap */
        while (seen[place] != seen[count])
            place++;
        count += place == count;
    }
    ksv_release(column.copy);
    return count;
}

/* Whether the points fill most of a small grid, so that new rows will lie on them too. */
static bool fills_grid(const shuffler *self) {
    const ksv_schema *schema = self->shuffle->schema;
    double cells = 1, most = 2 * (double)self->shuffle->points;
    for (size_t k = 0; k < self->rows.inputs && cells <= most; k++) {
        if (schema && !ksv_begins_source(schema, k))
            continue;
        size_t levels = schema ? ksv_levels_of(schema, &schema->inputs[k]).count : 0,
               values =
                   levels ? levels : count_values(ksv_view_column(self->scope, &self->rows, k));
        cells *= levels || values <= FEW_VALUES ? (double)values : INFINITY;
    }
    return cells <= most;
}

static void merge_copies(shuffler *self) {
    ksv_grouped_shuffle *order = self->shuffle;
    size_t kept = 1;
    for (size_t i = 1; i < order->count; i++) {
        size_t row = order->rows[i], last = order->rows[kept - 1];
        if (order->digests[row] != order->digests[last] || by_targets(&self->rows, row, last)) {
            self->tickets[kept] = self->tickets[i];
            order->rows[kept++] = row;
            continue;
        }
        if (!order->weights) {
            order->weights = ksv_alloc(self->scope, self->rows.count, sizeof(double));
            for (size_t j = 0; j < self->rows.count; j++)
                order->weights[j] = 1;
        }
        order->weights[last] += order->weights[row];
        order->weights[row] = 0;
        self->copies[last]++;
    }
    order->distinct = order->count = kept;
    self->rows.weights = order->weights;
}

static double weight_between(const shuffler *self, size_t first, size_t end) {
    double total = 0;
    for (size_t i = first; i < end; i++)
        total += ksv_weight_of(&self->rows, self->shuffle->rows[i]);
    return total;
}

/* It lists each of a few outcomes once at each point, so its weights count readings. */
static bool is_frequency_table(const shuffler *self) {
    const ksv_grouped_shuffle *order = self->shuffle;
    ksv_column_view targets = {
        .cells = self->rows.y, .rows = self->rows.count * ksv_outputs(&self->rows), .step = 1};
    return order->weights && order->count == self->rows.count && order->count > order->points &&
           count_values(targets) <= FEW_VALUES;
}

/* New rows will come at every point of a design, and at a point with a crowd of rows that differ.
 * So there the rows are held out singly. In a design, each reading gets a place: a copy is one, but
 * a weight may be a precision or an importance. */
static void part_recurring_points(shuffler *self, bool is_design) {
    ksv_grouped_shuffle *order = self->shuffle;
    size_t count = order->count, least = is_design ? 0 : CROWD * count / order->points;
    bool are_counts = is_design && is_frequency_table(self);
    double unit =
        is_design && !ksv_has_codes(order->schema)
            ? fmax(1, (are_counts ? weight_between(self, 0, count) : (double)self->rows.count) /
                          MOST_PARTS)
            : INFINITY;
    bool has_any = false;
    for (size_t first = 0, end; first < order->count; first = end) {
        end = end_of_point(order, first);
        uint64_t digest = order->digests[order->rows[first]];
        for (size_t i = first; i < end && end - first >= least; i++) {
            size_t row = order->rows[i],
                   parts = (size_t)fmax(
                       1, (are_counts ? order->weights[row] : 1 + self->copies[row]) / unit);
            self->tickets = ksv_grow(self->scope, self->tickets, count + parts - 1, sizeof(ticket));
            for (size_t part = 0; part < parts; part++)
                self->tickets[part ? count++ : i] =
                    (ticket){ksv_random_key(order->seed, ++digest), row};
            if (parts > 1)
                order->weights[row] /= (double)parts;
            order->digests[row] = 0;
            has_any = true;
        }
    }
    order->rows = ksv_grow(self->scope, order->rows, order->count = count, sizeof(size_t));
    if (has_any)
        sort_rows(self->tickets, count, &self->rows, order->rows);
}

/* One such point would decide any comparison that it took part in. */
static void put_heavy_points_first(const shuffler *self) {
    ksv_grouped_shuffle *order = self->shuffle;
    bool *is_heavy = ksv_alloc(self->scope, self->rows.count, sizeof *is_heavy);
    double least = weight_between(self, 0, order->count) *
                   fmax(CROWD / (double)order->points, 1.0 / HEAVY_PART);
    for (size_t i = 0; i < order->count; i++)
        is_heavy[order->rows[i]] = ksv_weight_of(&self->rows, order->rows[i]) > least;
    ksv_put_first(self->scope, order, is_heavy, SIZE_MAX);
    ksv_release(is_heavy);
}

/* The i-th of a class's n points moves to (i + u)/n of the way, with u random. */
static void stratify(shuffler *self, size_t classes) {
    ksv_grouped_shuffle *order = self->shuffle;
    uint64_t *counts = ksv_alloc(self->scope, 2 * classes, sizeof *counts),
             *seen = counts + classes;
    for (size_t pass = 0; pass < 2; pass++)
        for (size_t first = 0, end; first < order->count; first = end) {
            size_t k =
                ksv_class_of(ksv_targets(&self->rows, order->rows[first]), self->rows.outputs);
            uint64_t step = UINT64_MAX / (counts[k] += pass == 0),
                     key = pass ? step * seen[k]++ + self->tickets[first].key % step : 0;
            end = end_of_point(order, first);
            for (size_t i = first; i < end && pass; i++)
                self->tickets[i].key = key;
        }
    sort_rows(self->tickets, order->count, &self->rows, order->rows);
}

void ksv_shuffle_groups(ksv_scope *scope, ksv_grouped_shuffle *order, const ksv_samples *train) {
    order->distinct = order->points = order->count = train->count;
    order->rows = ksv_alloc(scope, train->count, sizeof(size_t));
    order->weights =
        train->weights ? ksv_duplicate(scope, train->weights, train->count, sizeof(double)) : NULL;
    for (size_t i = 0; i < train->count; i++)
        order->rows[i] = i;
    if (order->is_series)
        return;
    shuffler self = {scope, order, *train, ksv_alloc(scope, train->count, sizeof(ticket)),
                     ksv_alloc(scope, train->count, sizeof(double))};
    ksv_samples places = *train;
    places.functionals = NULL; /* a value is easily told from its own run's derivatives */
    order->digests = ksv_digests_of(scope, &places);
    for (size_t i = 0; i < train->count; i++)
        self.tickets[i] = (ticket){ksv_random_key(order->seed, order->digests[i]), i};
    sort_rows(self.tickets, order->count, &self.rows, order->rows);
    order->points = ksv_count_points(order);
    size_t classes = order->schema ? order->schema->classes : 0;
    bool recurs = !order->interpolates && fills_grid(&self),
         has_codes = ksv_has_codes(order->schema);
    /* A row's code depends on its fold, so there each place needs a row of its own. */
    if (!(recurs && has_codes))
        merge_copies(&self);
    if (!order->interpolates)
        part_recurring_points(&self, recurs);
    if (classes)
        stratify(&self, classes);
    else if (order->weights && !recurs)
        put_heavy_points_first(&self);
    order->points = ksv_count_points(order);
    ksv_release(self.tickets);
    ksv_release(self.copies);
}

double ksv_cap_weights(double *weights, size_t count) {
    const size_t few = 50; /* one in so many */
    double most = CROWD * ksv_select(weights, count, count - ksv_min(count, 2 + count / few)),
           total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i] = fmin(weights[i], most);
    return total;
}

void ksv_put_first(ksv_scope *scope, ksv_grouped_shuffle *self, const bool *flags, size_t most) {
    size_t *rest = ksv_alloc(scope, self->count, sizeof *rest), front = 0, others = 0;
    for (size_t first = 0, end; first < self->count; first = end) {
        end = end_of_point(self, first);
        bool is_moved = flags[self->rows[first]] && front < most;
        for (size_t i = first; i < end; i++)
            *(is_moved ? &self->rows[front++] : &rest[others++]) = self->rows[i];
    }
    memcpy(self->rows + front, rest, others * sizeof *rest);
    ksv_release(rest);
}

/* The nearest place from `place` on that parts no point. */
static size_t boundary(const ksv_grouped_shuffle *self, const size_t *rows, size_t place) {
    return place > 0 ? ksv_group_end(self->digests, rows, place - 1, self->count) : 0;
}

ksv_split ksv_hold_out(ksv_scope *scope, const ksv_grouped_shuffle *self, size_t test, size_t turn,
                       bool validates) {
    size_t count = self->count, *rows = ksv_alloc(scope, count, sizeof *rows);
    size_t start = boundary(self, self->rows, count - turn * test);
    for (size_t i = 0; i < count; i++)
        rows[i] = self->rows[(start + i) % count];
    size_t open = boundary(self, rows, count - test),
           validation = ksv_min(open / VALIDATION_PART, MOST_VALIDATION);
    if (validation < (self->is_series ? LEAST_IN_A_SERIES : LEAST_VALIDATION) || !validates)
        validation = 0;
    size_t training = boundary(self, rows, open - validation);
    if (self->is_series) { /* so that the first rows are a fair sample */
        ticket *tickets = ksv_alloc(scope, training, sizeof *tickets);
        for (size_t i = 0; i < training; i++)
            tickets[i] = (ticket){ksv_random_key(self->seed, rows[i]), rows[i]};
        sort_rows(tickets, training, NULL, rows);
        ksv_release(tickets);
    }
    return (ksv_split){.rows = rows,
                       .training = training,
                       .validation = open - training,
                       .test = count - open,
                       .digests = self->digests};
}

ksv_sample ksv_sample_new(ksv_scope *scope, const ksv_samples *train, const size_t *rows,
                          size_t count, size_t most, const uint64_t *digests) {
    most = ksv_min(most, count);
    size_t outputs = ksv_outputs(train), taken = 0,
           *firsts = ksv_alloc(scope, most, sizeof *firsts);
    double *noise = ksv_alloc(scope, most, sizeof *noise),
           *totals = ksv_alloc(scope, most, sizeof *totals),
           *means = ksv_alloc(scope, most, outputs * sizeof *means);
    for (size_t first = 0, end; first < count && taken < most; first = end, taken++) {
        end = ksv_group_end(digests, rows, first, count);
        firsts[taken] = rows[first];
        double total = 0;
        for (size_t i = first; i < end; i++)
            total += ksv_weight_of(train, rows[i]);
        noise[taken] = 1 / (totals[taken] = total);
        for (size_t i = first; i < end; i++)
            for (size_t k = 0; k < outputs; k++)
                means[taken * outputs + k] += ksv_targets(train, rows[i])[k] *
                                              ksv_output_weight(train, k) *
                                              (ksv_weight_of(train, rows[i]) / total);
    }
    return (ksv_sample){.rows = {.count = taken,
                                 .inputs = train->inputs,
                                 .x = ksv_pick_rows(scope, train, firsts, taken).x,
                                 .y = means,
                                 .weights = totals,
                                 .outputs = outputs},
                        .noise = noise};
}
