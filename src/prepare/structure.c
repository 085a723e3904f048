#include "prepare/structure.h"

#include <stdlib.h>

enum { MOST_CELLS = 1 << 19, MOST_NAMED = 6, MOST_DATES = 4 };

ksv_samples ksv_design_sample(const ksv_design *design, size_t most) {
    size_t all = ksv_listed_count(design->rows, design->list),
           count = ksv_min(ksv_min(all, most), MOST_CELLS / design->rows->inputs + 1),
           *rows = ksv_alloc(design->scope, count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = ksv_listed_row(design->list, i * all / count);
    return ksv_pick_rows(design->scope, design->rows, rows, count);
}

uint64_t ksv_random_key(ksv_seed seed, uint64_t value) {
    ksv_random random = ksv_random_stream(seed, KSV_FOR_HOLDING_OUT, value);
    return ksv_random_below(&random, SIZE_MAX);
}

static int by_key(const void *a, const void *b, void *keys) {
    return KSV_ORDER(((const uint64_t *)keys)[*(const size_t *)a],
                     ((const uint64_t *)keys)[*(const size_t *)b]);
}

static size_t *rows_in_turn(ksv_scope *scope, size_t count) {
    size_t *rows = ksv_alloc(scope, count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = i;
    return rows;
}

ksv_structure *ksv_structure_of_keys(const ksv_design *design, ksv_structure_kind kind,
                                     const char *question, const uint64_t *keys) {
    size_t count = design->rows->count, *order = rows_in_turn(design->scope, count);
    ksv_structure self = {kind, question, .width = 1,
                          .units = ksv_alloc(design->scope, count, sizeof(size_t))};
    qsort_r(order, count, sizeof *order, by_key, (void *)keys);
    for (size_t i = 0; i < count; i++) {
        self.count += i == 0 || keys[order[i]] != keys[order[i - 1]];
        self.units[order[i]] = self.count - 1;
    }
    ksv_release(order);
    return self.count > 1 ? ksv_duplicate(design->scope, &self, 1, sizeof self) : NULL;
}

const char *ksv_flagged_names(const ksv_design *design, const bool *flags) {
    const ksv_schema *schema = design->schema;
    ksv_names names = ksv_names_new(design->scope);
    for (size_t k = 0; k < schema->count; k++)
        if (flags[k] && ksv_begins_source(schema, k))
            ksv_names_add(&names,
                          ksv_format(design->scope, schema->has_header ? "%.30s" : "column %s",
                                     schema->columns[schema->inputs[k].column]));
    if (names.count < 2)
        return names.count ? *names.items : "";
    size_t named = ksv_min(names.count - 1, MOST_NAMED);
    const char *last = names.count > named + 1
                           ? ksv_format(design->scope, "%zu more", names.count - named)
                           : names.items[named];
    names.items[named] = NULL;
    return ksv_format(design->scope, "%s and %s", ksv_join(design->scope, names.items, ", "), last);
}

/* The greatest comes first, and a gap last. */
static uint64_t falling_key(double value) {
    uint64_t bits;
    memcpy(&bits, &(double){isnan(value) ? -INFINITY : value + 0.0}, sizeof bits);
    return bits >> 63 ? bits : bits ^ UINT64_MAX >> 1;
}

static ksv_structure *in_order_of(const ksv_design *design, size_t k) {
    const ksv_schema *schema = design->schema;
    ksv_column_view column = ksv_view_column(design->scope, design->rows, k);
    uint64_t *keys = ksv_alloc(design->scope, column.rows, sizeof *keys);
    for (size_t i = 0; i < column.rows; i++)
        keys[i] = falling_key(ksv_cell_of(column, i));
    ksv_structure *found =
        ksv_structure_of_keys(design, KSV_LATEST,
                              ksv_format(design->scope, "for later values of %.30s",
                                         schema->columns[schema->inputs[k].column]),
                              keys);
    if (found)
        found->input = k + 1;
    return found;
}

static ksv_structure *find_dates(const ksv_design *design) {
    ksv_structure *last = NULL;
    for (size_t k = 0, count = 0; k < design->schema->count && count < MOST_DATES; k++) {
        ksv_structure *found =
            design->schema->inputs[k].kind == KSV_TIME ? in_order_of(design, k) : NULL;
        if (found) {
            found->other = last;
            last = found;
            count++;
        }
    }
    return last;
}

static ksv_structure *find_equal_rows(const ksv_design *design) {
    uint64_t *keys = ksv_digests_of(design->scope, design->rows);
    for (size_t i = 0; i < design->rows->count; i++)
        keys[i] = ksv_random_key(design->seed, keys[i]);
    return ksv_structure_of_keys(design, KSV_RANDOM, NULL, keys);
}

ksv_structure *ksv_find_structure(const ksv_design *design, ksv_structure_kind kind) {
    static ksv_structure *(*const finders[])(const ksv_design *) = {
        find_equal_rows, ksv_find_shared_inputs, find_dates, ksv_find_grid, ksv_find_blocks};
    ksv_structure *found = finders[kind](design);
    return found || kind != KSV_GROUPS ? found : ksv_find_near_repeats(design);
}

static int by_cell(const void *a, const void *b, void *cells) {
    return ksv_cell_compare((const ksv_cell *)cells + *(const size_t *)a,
                            (const ksv_cell *)cells + *(const size_t *)b);
}

/* For each of the table's rows, the rank of its cell, from 1. A gap has 0. */
static uint64_t *ranks_in_column(ksv_scope *scope, const ksv_schema *schema,
                                 const ksv_table *table) {
    ksv_cell *cells = ksv_alloc(scope, table->rows, sizeof *cells);
    size_t *order = ksv_alloc(scope, table->rows, sizeof *order), count = 0;
    for (size_t row = 0; row < table->rows; row++)
        if (!ksv_cell_is_missing(ksv_schema_cell(schema, table, row, schema->group_column - 1))) {
            ksv_cell cell = ksv_spelt_cell_at(table, row, schema->group_column - 1);
            bool is_exact = fabs(cell.number) < KSV_LONG_NUMBER;
            cells[row] = ksv_cell_copy(scope, is_exact ? ksv_without_spelling(cell) : cell);
            order[count++] = row;
        }
    qsort_r(order, count, sizeof *order, by_cell, cells);
    uint64_t *ranks = ksv_alloc(scope, table->rows, sizeof *ranks), rank = 0;
    for (size_t i = 0; i < count; i++)
        ranks[order[i]] = rank += i == 0 || by_cell(order + i, order + i - 1, cells) != 0;
    return ranks;
}

/* The first that comes from that column, or their count. */
static size_t input_of_group(const ksv_schema *schema) {
    size_t k = 0;
    while (k < schema->count && schema->inputs[k].column + 1 != schema->group_column)
        k++;
    return k;
}

static const bool *constant_within(const ksv_design *design, const ksv_structure *groups) {
    const ksv_samples *rows = design->rows;
    bool *flags = ksv_alloc(design->scope, rows->inputs, sizeof *flags);
    size_t *lasts = ksv_alloc(design->scope, groups->count, sizeof *lasts);
    for (size_t i = 0; i < rows->count; i++)
        lasts[groups->units[i]] = i;
    for (size_t k = 0; k < rows->inputs; k++) {
        flags[k] = true;
        for (size_t i = 0; i < rows->count && flags[k]; i++)
            flags[k] =
                !islessgreater(ksv_row(rows, i)[k], ksv_row(rows, lasts[groups->units[i]])[k]);
    }
    return flags;
}

static ksv_structure *groups_of_column(const ksv_design *design, const ksv_table *table,
                                       const size_t *rows) {
    const ksv_schema *schema = design->schema;
    const uint64_t *ranks = ranks_in_column(design->scope, schema, table);
    uint64_t *keys = ksv_alloc(design->scope, design->rows->count, sizeof *keys);
    for (size_t i = 0; i < design->rows->count; i++)
        keys[i] = ksv_random_key(design->seed, ranks[rows[i]]);
    ksv_structure *found =
        ksv_structure_of_keys(design, KSV_GROUPS,
                              ksv_format(design->scope, "for new values of %.30s",
                                         schema->columns[schema->group_column - 1]),
                              keys);
    if (found)
        found->is_shared = constant_within(design, found);
    return found;
}

/* By the column `group`, or the only date, or else the order of the table. */
static ksv_structure *order_in_time(const ksv_design *design, const size_t *rows) {
    const ksv_schema *schema = design->schema;
    size_t k = input_of_group(schema);
    if (schema->group_column)
        return k < schema->count &&
                       (schema->inputs[k].kind == KSV_TIME || schema->inputs[k].kind == KSV_NUMBER)
                   ? in_order_of(design, k)
                   : NULL;
    if (ksv_find_kind(schema, KSV_TIME) < schema->count) {
        ksv_structure *found = find_dates(design);
        return found && !found->other ? found : NULL;
    }
    uint64_t *keys = ksv_alloc(design->scope, design->rows->count, sizeof *keys);
    for (size_t i = 0; i < design->rows->count; i++)
        keys[i] = ~(uint64_t)rows[i];
    return ksv_structure_of_keys(design, KSV_LATEST, "for rows that follow those of the table",
                                 keys);
}

ksv_structure *ksv_asked_structure(ksv_design design, const ksv_settings *settings,
                                   const ksv_table *table, const size_t *rows) {
    static const char *const needs[] = {
        "rows that differ", "two or more groups; name their column with group",
        "exactly one input of dates, or else group to name one of dates or numbers",
        "a numeric input with 3 to 64 values", "at least 20 places, in numeric inputs"};
    const ksv_value *given = ksv_setting(settings, "validation");
    const ksv_schema *schema = design.schema;
    if ((!given->is_set && !schema->group_column) || ksv_is_series(schema))
        return NULL;
    ksv_structure_kind kind = given->is_set ? (ksv_structure_kind)given->number : KSV_GROUPS;
    design.is_asked = true;
    ksv_structure *found = kind == KSV_LATEST     ? order_in_time(&design, rows)
                           : schema->group_column ? groups_of_column(&design, table, rows)
                                                  : ksv_find_structure(&design, kind);
    if (!found)
        ksv_fail(design.scope, KSV_BAD_INPUT, "validation by %s needs %s",
                 given->is_set ? given->text : "group", needs[kind]);
    found->is_alone = given->is_set;
    return found;
}

ksv_structure *ksv_structure_of_rows(ksv_scope *scope, const ksv_structure *from,
                                     const size_t *rows, size_t count) {
    ksv_structure *self = ksv_duplicate(scope, from, 1, sizeof *self);
    self->units = ksv_alloc(scope, count, self->width * sizeof(size_t));
    for (size_t i = 0; i < count * self->width; i++)
        self->units[i] = from->units[rows[i / self->width] * self->width + i % self->width];
    return self;
}

static bool lies_between(const ksv_structure *self, size_t row, size_t first, size_t end) {
    for (size_t k = 0; k < self->width; k++)
        if (self->units[row * self->width + k] - first < end - first)
            return true;
    return false;
}

/* Each run takes its share of the rows that are left, and leaves a unit for each later run. */
static size_t end_of_run(const size_t *sizes, size_t first, size_t count, double parts) {
    size_t left = 0, end = first, taken = 0;
    for (size_t unit = first; unit < count; unit++)
        left += sizes[unit];
    while (end < count &&
           (taken == 0 || ((double)taken + (double)sizes[end] / 2 <= (double)left / parts &&
                           (double)(count - end) > parts - 1)))
        taken += sizes[end++];
    return end;
}

static size_t row_at(const ksv_split *list, size_t index) {
    return list->rows ? list->rows[index] : index;
}

ksv_split ksv_structured_split(ksv_scope *scope, const ksv_structure *self, const ksv_split *list,
                               double parts, size_t turn) {
    size_t count = ksv_split_size(list), *sizes = ksv_alloc(scope, self->count, sizeof *sizes),
           first = 0, end = 0, *rows = ksv_alloc(scope, count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < self->width; k++)
            if (self->units[row_at(list, i) * self->width + k] != KSV_NO_UNIT)
                sizes[self->units[row_at(list, i) * self->width + k]]++;
    for (size_t run = 0; run <= turn; run++)
        end = end_of_run(sizes, first = end, self->count, fmax(1, parts - (double)run));
    ksv_split split = {.rows = rows, .digests = list->digests};
    for (size_t i = 0; i < count; i++)
        if (!lies_between(self, row_at(list, i), self->kind == KSV_LATEST ? 0 : first, end))
            rows[split.training++] = row_at(list, i);
    for (size_t i = 0; i < count && split.training > 0; i++)
        if (lies_between(self, row_at(list, i), first, end))
            rows[split.training + split.test++] = row_at(list, i);
    ksv_release(sizes);
    return split;
}

/* A row of a grid lies in several units, so there it takes more runs to leave most rows to learn.
 */
ksv_split ksv_structured_fold(ksv_scope *scope, const ksv_structure *self, const ksv_split *list,
                              size_t turn) {
    const double folds = 5, most_share = 0.4;
    return ksv_structured_split(
        scope, self, list,
        self->kind == KSV_LATEST ? 2 * folds : fmax(folds, (double)self->width / 3 / most_share),
        turn);
}
