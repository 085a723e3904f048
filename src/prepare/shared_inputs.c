/* Groups of rows that share several inputs, as those of a subject or a site do. As in record
 * linkage, each of some rows is matched to the one that agrees with it in the rarest values. The
 * inputs in which nearly all matches agree, and which tell much about one another, make the key. */
#include "prepare/structure.h"

enum {
    SAMPLE = 1 << 17,
    PROBES = 64,
    LEAST_GROUPS = 4,
    MANY_GROUPS = 20,
    SEVERAL = 3,
    MOST_ROUNDS = 4
};

typedef struct {
    ksv_scope *scope;
    size_t rows, count; /* of the sample, and of its raw values */
    size_t *inputs;     /* the first from each */
    double *values;     /* column by column */
    bool *is_shared;
} columns;

static columns columns_of(const ksv_design *design) {
    ksv_samples sample = ksv_design_sample(design, SAMPLE);
    columns self = {design->scope, sample.count,
                    .inputs = ksv_alloc(design->scope, sample.inputs, sizeof(size_t)),
                    .values =
                        ksv_alloc(design->scope, sample.count, sample.inputs * sizeof(double)),
                    .is_shared = ksv_alloc(design->scope, sample.inputs, sizeof(bool))};
    for (size_t k = 0; k < sample.inputs; k++) {
        if (!ksv_begins_source(design->schema, k))
            continue;
        for (size_t i = 0; i < self.rows; i++)
            self.values[self.count * self.rows + i] =
                fmin(ksv_raw_value(design->schema, k, ksv_row(&sample, i)), INFINITY); /* a gap */
        self.inputs[self.count++] = k;
    }
    return self;
}

/* Rows that agree in everything do not count. SIZE_MAX if no row agrees in anything. */
static size_t best_match(const columns *self, size_t probe, double *scores) {
    double all = 0, best = 0;
    size_t match = SIZE_MAX;
    memset(scores, 0, self->rows * sizeof *scores);
    for (size_t k = 0; k < self->count; k++) {
        const double *column = self->values + k * self->rows, own = column[probe];
        size_t equal = 0;
        for (size_t i = 0; i < self->rows; i++)
            equal += column[i] == own;
        double information = ksv_log((double)self->rows / (double)equal);
        for (size_t i = 0; i < self->rows; i++)
            scores[i] += column[i] == own ? information : 0;
        all += information;
    }
    for (size_t i = 0; i < self->rows; i++)
        if (scores[i] > best && scores[i] < all)
            best = scores[match = i];
    return match;
}

static void flag_agreements(const columns *self) {
    const double nearly_all = 0.85;
    size_t probes = ksv_min(PROBES, self->rows), matched = 0,
           *agreements = ksv_alloc(self->scope, self->count, sizeof *agreements);
    double *scores = ksv_alloc(self->scope, self->rows, sizeof *scores);
    for (size_t j = 0; j < probes; j++) {
        size_t probe = j * self->rows / probes, match = best_match(self, probe, scores);
        matched += match != SIZE_MAX;
        for (size_t k = 0; k < self->count && match != SIZE_MAX; k++)
            agreements[k] +=
                self->values[k * self->rows + probe] == self->values[k * self->rows + match];
    }
    for (size_t k = 0; k < self->count; k++)
        self->is_shared[k] =
            2 * matched >= probes && (double)agreements[k] >= nearly_all * (double)matched;
}

/* Of the division of the rows by a column's term, added `times` to any `keys`. */
static double entropy_of(const columns *self, const uint64_t *keys, size_t k, uint64_t times) {
    size_t slots = 2 * self->rows;
    struct {
        uint64_t key;
        size_t size;
    } *table = ksv_alloc(self->scope, slots, sizeof *table);
    for (size_t i = 0; i < self->rows; i++) {
        uint64_t key =
            (keys ? keys[i] : 0) + times * ksv_key_term(k, self->values[k * self->rows + i]);
        size_t slot = key % slots;
        while (table[slot].size && table[slot].key != key)
            slot = (slot + 1) % slots;
        table[slot].key = key;
        table[slot].size++;
    }
    double entropy = ksv_log((double)self->rows);
    for (size_t slot = 0; slot < slots; slot++)
        if (table[slot].size > 1)
            entropy -=
                (double)table[slot].size / (double)self->rows * ksv_log((double)table[slot].size);
    ksv_release(table);
    return entropy;
}

/* Drops the columns of which the others tell less than a third. Returns the effective number of
 * groups, or 0 if it has dropped any. */
static double drop_free_columns(const columns *self) {
    const double constant = 1e-9;
    uint64_t *keys = ksv_alloc(self->scope, self->rows, sizeof *keys);
    for (size_t k = 0; k < self->count; k++)
        for (size_t i = 0; i < self->rows && self->is_shared[k]; i++)
            keys[i] += ksv_key_term(k, self->values[k * self->rows + i]);
    double joint = entropy_of(self, keys, 0, 0), groups = ksv_exp(joint);
    for (size_t k = 0; k < self->count; k++) {
        double own = self->is_shared[k] ? entropy_of(self, NULL, k, 1) : 0;
        self->is_shared[k] = own > constant;
        if (self->is_shared[k] && joint - entropy_of(self, keys, k, UINT64_MAX) > 2 * own / 3) {
            self->is_shared[k] = false;
            groups = 0;
        }
    }
    ksv_release(keys);
    return groups;
}

/* For each encoded input; NULL if there are no groups. A few groups with few numbers are more
 * likely one category under two names, as a city and its region are. */
static bool *shared_inputs(const ksv_design *design, double *effective) {
    const double least_size = 1.5, rounding = 0.5;
    columns self = columns_of(design);
    double groups = 0;
    flag_agreements(&self);
    for (size_t round = 0; round < MOST_ROUNDS && groups == 0; round++)
        groups = drop_free_columns(&self);
    *effective = groups * (double)ksv_listed_count(design->rows, design->list) / (double)self.rows;
    size_t numbers = 0;
    for (size_t k = 0; k < self.count; k++)
        numbers += self.is_shared[k] && !ksv_has_levels(&design->schema->inputs[self.inputs[k]]);
    if (groups + rounding < (numbers >= SEVERAL ? LEAST_GROUPS : MANY_GROUPS) ||
        groups * least_size > (double)self.rows)
        return NULL;
    bool *flags = ksv_alloc(design->scope, design->rows->inputs, sizeof *flags);
    for (size_t k = 0, source = 0; k < design->rows->inputs; k++) {
        source += k > 0 && ksv_begins_source(design->schema, k);
        flags[k] = self.is_shared[source];
    }
    return flags;
}

/* The derivatives of a run share all of its inputs. */
ksv_structure *ksv_find_shared_inputs(const ksv_design *design) {
    const ksv_samples *rows = design->rows;
    double effective = INFINITY;
    const bool *flags = rows->functionals ? NULL : shared_inputs(design, &effective);
    if (!flags && !rows->functionals)
        return NULL;
    uint64_t *keys = ksv_alloc(design->scope, rows->count, sizeof *keys);
    for (size_t k = 0; k < rows->inputs; k++) {
        if (flags && !flags[k])
            continue;
        ksv_column_view column = ksv_view_column(design->scope, rows, k);
        for (size_t i = 0; i < rows->count; i++)
            keys[i] += ksv_key_term(k, ksv_cell_of(column, i));
        ksv_release(column.copy);
    }
    for (size_t i = 0; i < rows->count; i++)
        keys[i] = ksv_random_key(design->seed, keys[i]);
    ksv_structure *found = ksv_structure_of_keys(
        design, KSV_GROUPS,
        flags ? ksv_format(design->scope, "for a new group of rows that share %s",
                           ksv_flagged_names(design, flags))
              : KSV_FOR_A_NEW_RUN,
        keys);
    if (found)
        found->is_shared = flags;
    /* A few crowds among many single rows are only common values, such as the zeros of a sparse
     * table. */
    const double least_evenness = 0.3;
    return found && found->count < rows->count && effective >= least_evenness * (double)found->count
               ? found
               : NULL;
}
