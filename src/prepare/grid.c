/* A grid, as in a sweep: most inputs have a few levels that come about equally often, and each pair
 * of them comes in most combinations. Its units are the inner levels of its numeric inputs. */
#include "numeric/select.h"
#include "prepare/structure.h"

#include <stdlib.h>

enum {
    MOST_LEVELS = KSV_MOST_GRID_LEVELS,
    MOST_FACTORS = 64,
    SAMPLE = 16384,
    LEAST_ROWS = 2 /* of a level */
};

typedef struct {
    size_t input, count;
    double range;               /* of a number whose levels are not exact; else 0 */
    double levels[MOST_LEVELS]; /* in order */
    unsigned char *of_rows;     /* of the sample */
    bool is_balanced;
} factor;

static size_t level_of(const factor *self, double value) {
    size_t level = 0;
    const double relative = 1e-3, least = 1e-6; /* as a set point that is measured may stray */
    double slack = fmax(least * self->range, relative * fmin(fabs(value), self->range));
    while (level < self->count && !(fabs(self->levels[level] - value) <= slack))
        level++;
    return level;
}

/* It has no levels if they are too many. A gap counts as the first. */
static factor factor_of(const ksv_design *design, const ksv_samples *sample, size_t k,
                        bool is_exact) {
    factor self = {.input = k, .of_rows = ksv_alloc(design->scope, sample->count, 1)};
    size_t sizes[MOST_LEVELS] = {0};
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0; i < sample->count && design->schema->inputs[k].kind == KSV_NUMBER; i++) {
        least = fmin(least, ksv_row(sample, i)[k]);
        greatest = fmax(greatest, ksv_row(sample, i)[k]);
    }
    self.range = is_exact ? 0 : fmax(0, greatest - least);
    for (size_t i = 0; i < sample->count; i++) {
        double value = design->schema->inputs[k].kind == KSV_NUMBER
                           ? ksv_row(sample, i)[k]
                           : ksv_raw_value(design->schema, k, ksv_row(sample, i));
        size_t level = isnan(value) ? 0 : level_of(&self, value);
        if (level == MOST_LEVELS)
            return (factor){0};
        if (level == self.count && !isnan(value))
            self.levels[self.count++] = value;
        sizes[self.of_rows[i] = (unsigned char)level]++;
    }
    self.is_balanced = self.count > 1 && sample->count >= LEAST_ROWS * self.count;
    for (size_t level = 0; level < self.count; level++)
        self.is_balanced &= 3 * sizes[level] * self.count >= sample->count &&
                            sizes[level] * self.count <= 2 * sample->count;
    ksv_sort(self.levels, self.count);
    return self;
}

static bool are_crossed(const factor *a, const factor *b, size_t rows) {
    bool is_seen[MOST_LEVELS][MOST_LEVELS] = {0};
    size_t seen = 0;
    for (size_t i = 0; i < rows; i++) {
        seen += !is_seen[a->of_rows[i]][b->of_rows[i]];
        is_seen[a->of_rows[i]][b->of_rows[i]] = true;
    }
    return 2 * seen > a->count * b->count;
}

/* Every whole number of its range. */
static bool is_count(const factor *self) {
    bool is_so = true;
    for (size_t level = 0; level < self->count; level++)
        is_so &= self->levels[level] == floor(*self->levels) + (double)level;
    return is_so;
}

/* Those that have inner levels. Returns their count, which is 0 unless they lie on a grid. Beside
 * inputs that vary freely, a count or a code is no sweep. */
static size_t find_factors(const ksv_design *design, factor *found) {
    const ksv_schema *schema = design->schema;
    ksv_samples sample = ksv_design_sample(design, SAMPLE);
    size_t count = 0, varying = 0, kept = 0;
    for (size_t k = 0; k < schema->count && count < MOST_FACTORS; k++)
        if (ksv_begins_source(schema, k)) {
            found[count] = factor_of(design, &sample, k, true);
            if (!found[count].is_balanced)
                found[count] = factor_of(design, &sample, k, false);
            varying += found[count].count != 1;
            count += found[count].is_balanced || (design->is_asked && found[count].count > 2);
        }
    bool is_grid = 2 * count >= varying;
    for (size_t a = 0; a < count && is_grid; a++)
        for (size_t b = 0; b < a; b++)
            is_grid &= are_crossed(&found[a], &found[b], sample.count);
    for (size_t a = 0; a < count && (is_grid || design->is_asked); a++)
        if (schema->inputs[found[a].input].kind == KSV_NUMBER && found[a].count > 2 &&
            (count >= varying || design->is_asked || !is_count(&found[a])))
            found[kept++] = found[a];
    return kept;
}

static int by_value(const void *a, const void *b) {
    return KSV_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Odd levels come before even ones, so that neighbours are seldom held out together. */
static uint64_t key_of(const ksv_design *design, size_t place, size_t level) {
    return ksv_random_key(design->seed, place * MOST_LEVELS + level) >> 1 |
           (uint64_t)(level % 2 == 0) << 63;
}

ksv_structure *ksv_find_grid(const ksv_design *design) {
    ksv_scope *scope = design->scope;
    factor *factors = ksv_alloc(scope, MOST_FACTORS, sizeof *factors);
    ksv_structure self = {KSV_LEVELS, .width = find_factors(design, factors)};
    if (self.width == 0)
        return NULL;
    uint64_t *keys = ksv_alloc(scope, self.width, MOST_LEVELS * sizeof *keys);
    for (size_t a = 0; a < self.width; a++)
        for (size_t level = 1; level + 1 < factors[a].count; level++)
            keys[self.count++] = key_of(design, a, level);
    qsort(keys, self.count, sizeof *keys, by_value);
    self.units = ksv_alloc(scope, design->rows->count, self.width * sizeof(size_t));
    self.levels = ksv_alloc(scope, design->rows->inputs, sizeof *self.levels);
    bool *flags = ksv_alloc(scope, design->rows->inputs, sizeof *flags);
    for (size_t a = 0; a < self.width; a++) {
        const factor *own = &factors[a];
        size_t units[MOST_LEVELS + 1];
        for (size_t level = 0; level <= own->count; level++) {
            const uint64_t key = key_of(design, a, level),
                           *place = bsearch(&key, keys, self.count, sizeof key, by_value);
            units[level] = place ? (size_t)(place - keys) : KSV_NO_UNIT;
        }
        ksv_column_view column = ksv_view_column(scope, design->rows, own->input);
        for (size_t i = 0; i < column.rows; i++)
            self.units[i * self.width + a] = units[level_of(own, ksv_cell_of(column, i))];
        ksv_release(column.copy);
        self.levels[own->input] = (ksv_grid_levels){own->count, own->levels};
        flags[own->input] = true;
    }
    self.question = ksv_format(scope, "between the levels of %s", ksv_flagged_names(design, flags));
    return ksv_duplicate(scope, &self, 1, sizeof self);
}
