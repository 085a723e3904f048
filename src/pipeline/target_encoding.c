#include "pipeline/target_encoding.h"

#include "base/sharding.h"
#include "solvers/state.h"

enum { FOLDS = 10, VALIDATION = FOLDS, TEST, EVERY_PART };

struct ksv_target_encoding {
    size_t inputs;
    double *counts; /* for each input, its levels; 0 unless it is a code */
    double *values; /* of each code's levels in turn */
    size_t size;
    size_t *outputs; /* the first that each code sums; not saved */
};

ksv_target_encoding *ksv_target_encoding_new(ksv_scope *scope, const ksv_scaling *scaling) {
    const ksv_schema *schema = scaling->schema;
    ksv_target_encoding self = {.counts = ksv_alloc(scope, schema->count, sizeof(double)),
                                .outputs = ksv_alloc(scope, schema->count, sizeof(size_t))};
    for (size_t k = 0, first = 0; k < schema->count; self.inputs += scaling->scale[k++] != 0) {
        first = ksv_begins_source(schema, k) ? k : first;
        if (schema->inputs[k].kind != KSV_CODE)
            continue;
        self.size += schema->inputs[first].levels.count;
        self.counts[self.inputs] = (double)schema->inputs[first].levels.count;
        self.outputs[self.inputs] = k - first;
    }
    self.values = ksv_alloc(scope, self.size, sizeof(double));
    return ksv_duplicate(scope, &self, 1, sizeof self);
}

/* One row of a split. */
typedef struct {
    size_t row, part;
    double level, target, weight;
} reading;

typedef struct {
    reading *readings;
    size_t count, levels;
    ksv_moments *by_level, all;
} column;

/* Over the rows that those of this part may see. */
static void sum_for(column *self, size_t part) {
    memset(self->by_level, 0, self->levels * sizeof *self->by_level);
    self->all = (ksv_moments){0};
    for (const reading *at = self->readings; at < self->readings + self->count; at++)
        if (at->level >= 0 && at->part != part && at->part < ksv_max(part, FOLDS)) {
            ksv_moments_add(&self->by_level[(size_t)at->level], at->target, at->weight);
            ksv_moments_add(&self->all, at->target, at->weight);
        }
}

/* The variance within levels over that between them, by the analysis of variance. */
static double shrinkage_of(const column *self) {
    const double least = 0.01, most = 100;
    double within = 0, present = 0, squared_weights = 0, rows = 0;
    for (const ksv_moments *level = self->by_level; level < self->by_level + self->levels;
         level++) {
        within += level->squares;
        present += level->weight > 0;
        squared_weights += level->weight * level->weight;
    }
    for (const reading *at = self->readings; at < self->readings + self->count; at++)
        rows += at->level >= 0 && at->part < FOLDS;
    double noise = within / fmax(rows - present, 1), unit = self->all.weight / fmax(rows, 1),
           between = (self->all.squares - within - (present - 1) * noise) /
                     (self->all.weight - squared_weights / self->all.weight);
    return between > 0 ? fmax(least * unit, fmin(noise / between, most * unit)) : most * unit;
}

static double effect_of(const column *self, double level, double shrinkage) {
    const ksv_moments *own = &self->by_level[(size_t)fmax(level, 0)];
    return level >= 0 && own->weight > 0
               ? (own->mean - self->all.mean) * own->weight / (own->weight + shrinkage)
               : 0;
}

/* The values get a deviation of 1 over the training rows. */
static void encode_column(column *self, size_t input, double *values, ksv_samples *out) {
    sum_for(self, VALIDATION);
    double shrinkage = shrinkage_of(self), squares = 0;
    for (size_t j = 0; j < self->levels; j++)
        squares += self->by_level[j].weight * effect_of(self, (double)j, shrinkage) *
                   effect_of(self, (double)j, shrinkage);
    double deviation = squares > 0 ? sqrt(squares / self->all.weight) : 1;
    for (size_t part = 0; part <= EVERY_PART; part++) {
        sum_for(self, part);
        for (const reading *at = self->readings; at < self->readings + self->count; at++)
            if (at->part == part && ksv_holds(out, at->row))
                ksv_row(out, at->row)[input] = effect_of(self, at->level, shrinkage) / deviation;
    }
    for (size_t j = 0; j < self->levels; j++)
        values[j] = effect_of(self, (double)j, shrinkage) / deviation;
}

static ksv_samples apply(ksv_scope *scope, const void *state, const ksv_samples *rows) {
    const ksv_target_encoding *self = state;
    ksv_samples encoded = *rows;
    size_t count = ksv_held_shard(rows).count;
    double *x = encoded.x = ksv_duplicate(scope, rows->x, count, rows->inputs * sizeof *x);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0, first = 0; k < self->inputs; first += (size_t)self->counts[k++], x++)
            if (self->counts[k] > 0)
                *x = *x >= 0 && *x < self->counts[k] ? self->values[first + (size_t)*x] : 0;
    return encoded;
}

ksv_samples ksv_cross_fit(ksv_scope *parent, ksv_target_encoding *self, const ksv_samples *scaled,
                          const double *targets, const ksv_split *split) {
    memset(self->values, 0, self->size * sizeof *self->values);
    ksv_samples out = apply(parent, self, scaled);
    size_t count = ksv_listed_count(scaled, split), training = split ? split->training : count,
           outputs = ksv_outputs(scaled);
    for (size_t k = 0, first = 0; k < self->inputs; first += (size_t)self->counts[k++]) {
        if (self->counts[k] == 0)
            continue;
        ksv_scope *scope = ksv_scope_child(parent);
        ksv_column_view codes = ksv_view_column(scope, scaled, k);
        column own = {.readings = ksv_alloc(scope, count, sizeof(reading)),
                      .count = count,
                      .levels = (size_t)self->counts[k]};
        own.by_level = ksv_alloc(scope, own.levels, sizeof *own.by_level);
        for (size_t i = 0; i < count; i++) {
            size_t row = ksv_listed_row(split, i),
                   fold =
                       (split && split->digests && split->digests[row] ? split->digests[row] : i) %
                       FOLDS;
            own.readings[i] = (reading){.row = row,
                                        .part = i < training                       ? fold
                                                : i < training + split->validation ? VALIDATION
                                                                                   : TEST,
                                        .level = ksv_cell_of(codes, row),
                                        .weight = ksv_weight_of(scaled, row)};
            for (size_t j = self->outputs[k]; j < outputs; j += KSV_MOST_CODES)
                own.readings[i].target += targets[row * outputs + j] * ksv_output_weight(scaled, j);
        }
        encode_column(&own, k, self->values + first, &out);
        ksv_scope_free(scope);
    }
    return out;
}

static void gradient(const void *state, const double *x, size_t output, const double *by_next,
                     double *by_own) {
    (void)x, (void)output;
    memcpy(by_own, by_next, ((const ksv_target_encoding *)state)->inputs * sizeof *by_own);
}

static void save(const void *state, const ksv_archive *archive) {
    ksv_target_encoding self = *(const ksv_target_encoding *)state;
    ksv_serialise_vector(archive, "level_counts", &self.counts, self.inputs);
    ksv_serialise_vector(archive, "level_values", &self.values, self.size);
}

static void *load(const ksv_archive *archive, size_t inputs, size_t outputs) {
    (void)outputs;
    ksv_target_encoding self = {.inputs = inputs};
    ksv_serialise_vector(archive, "level_counts", &self.counts, inputs);
    for (size_t k = 0; k < inputs; k++)
        self.size += ksv_as_count(archive, "level_counts", self.counts[k], KSV_MOST_LEVELS);
    ksv_serialise_vector(archive, "level_values", &self.values, self.size);
    return ksv_duplicate(archive->owner, &self, 1, sizeof self);
}

static void export(const void *state, ksv_code *source) {
    const ksv_target_encoding *self = state;
    ksv_code_array(source, "counts", self->counts, self->inputs);
    ksv_code_array(source, "values", self->values, self->size);
    ksv_code_text(
        source,
        "    double z[INPUTS];\n"
        "    for (long k = 0, first = 0; k < INPUTS; first += (long)counts[k++])\n"
        "        z[k] = counts[k] == 0 ? x[k] : x[k] >= 0 ? values[first + (long)x[k]] : 0;\n"
        "    next(z, y);\n");
}

const ksv_transform_type ksv_target_encoding_transform = {.name = "target_encoding",
                                                          .apply = apply,
                                                          .gradient = gradient,
                                                          .save = save,
                                                          .load = load,
                                                          .export = export};
