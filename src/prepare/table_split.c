#include "prepare/table_split.h"

#include "prepare/noise.h"
#include "prepare/seasons.h"
#include "prepare/weights.h"

/* Rows in turn: those that are passed over, those to learn, and those to test. */
typedef struct {
    size_t offset, train, test;
    size_t spare; /* over which a random offset ranges; else 0 */
} portions;

/* 0 if it is unset. */
static size_t count_of(ksv_scope *scope, const ksv_settings *settings, const char *key,
                       const ksv_table *table, size_t rows) {
    const ksv_value *value = ksv_setting(settings, key);
    if (!value->is_set)
        return 0;
    /* 0.29·100 falls just short of 29 in binary. */
    double count = strchr(value->text, '.') ? floor(value->number * (double)rows * (1 + 1e-14))
                                            : value->number;
    if (count < 1 || count > (double)rows)
        ksv_fail(scope, KSV_BAD_INPUT, "%s: %s asks for %.0f %s, and %s has %zu usable rows", key,
                 value->text, count,
                 ksv_equal(key, "folds")  ? "folds"
                 : ksv_equal(key, "test") ? "test rows"
                                          : "training rows",
                 table->source, rows);
    return (size_t)count;
}

static portions divide(ksv_scope *scope, const ksv_settings *settings, const ksv_table *table,
                       size_t rows) {
    static const ksv_param count = {
        .name = "offset", .type = KSV_INTEGER, .unset = "random", .max = 1e15};
    if (rows == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s has no usable rows: all have missing cells, or they are too few for embed and "
                 "horizon, or for lags",
                 table->source);
    const ksv_value *given = ksv_setting(settings, "offset");
    ksv_value offset = ksv_value_parse(scope, &count, given->is_set ? given->text : "0");
    size_t folds = count_of(scope, settings, "folds", table, rows);
    portions self = {.offset = offset.is_set ? (size_t)offset.number : 0};
    size_t room = rows - ksv_min(self.offset, rows);
    self.train = count_of(scope, settings, "train", table, room);
    self.test = folds ? ksv_ceil_div(rows, folds) : count_of(scope, settings, "test", table, room);
    if (ksv_max(self.train, 1) + self.test > room)
        ksv_fail(scope, KSV_BAD_INPUT, "train and test ask for more than the %zu usable rows of %s",
                 room, table->source);
    self.train = self.train ? self.train : room - self.test;
    self.test =
        self.test || ksv_setting(settings, "test_file")->is_set ? self.test : room - self.train;
    self.spare = offset.is_set ? 0 : room - self.train - self.test;
    if (!offset.is_set && self.spare == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "offset: random needs train and test to leave some of the %zu usable rows of %s",
                 rows, table->source);
    return self;
}

/* Where the training rows end depends on the lags. They end no sooner than with one lag, unless
 * gaps cost more rows, and then the choice is made again. A random offset counts as 0. */
void ksv_find_lags(ksv_scope *scope, ksv_settings *settings, const ksv_table *table,
                   const ksv_cell *labels) {
    if (!ksv_finds_lags(settings))
        return;
    ksv_scope *brief = ksv_scope_child(scope);
    for (size_t used = SIZE_MAX;;) {
        const ksv_schema *schema = ksv_schema_new(brief, settings, table, labels);
        ksv_encoded all = ksv_encode(brief, schema, table, KSV_TO_COUNT);
        portions parts = divide(brief, settings, table, all.samples.count);
        size_t end = all.rows[parts.offset + parts.train - 1] + 1;
        if (end >= used)
            break;
        used = end;
        ksv_value *lags = ksv_setting(settings, "lags");
        *lags =
            ksv_lags_value(scope, settings,
                           ksv_choose_lags(brief, ksv_encode_series(brief, schema, table), used,
                                           ksv_channels(schema), ksv_integer(settings, "horizon")));
        lags->is_derived = true;
    }
    ksv_scope_free(brief);
}

static void swap(double *a, double *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

/* Fisher and Yates. */
static void shuffle_rows(ksv_encoded *rows, ksv_seed seed) {
    ksv_random random = ksv_random_stream(seed, KSV_FOR_SHUFFLING, 0);
    ksv_samples *samples = &rows->samples;
    for (size_t i = 0; i + 1 < samples->count; i++) {
        size_t j = i + ksv_random_below(&random, samples->count - i), row = rows->rows[i];
        swap(ksv_row(samples, i), ksv_row(samples, j), samples->inputs);
        swap(ksv_targets(samples, i), ksv_targets(samples, j), ksv_outputs(samples));
        if (samples->weights)
            swap(samples->weights + i, samples->weights + j, 1);
        rows->rows[i] = rows->rows[j];
        rows->rows[j] = row;
        if (samples->functionals) {
            ksv_functional held = samples->functionals[i];
            samples->functionals[i] = samples->functionals[j];
            samples->functionals[j] = held;
        }
    }
}

ksv_row_count ksv_count_rows(ksv_scope *parent, const ksv_settings *settings,
                             const ksv_schema *schema, const ksv_table *table,
                             const ksv_table *test_table) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_encoded all = ksv_encode(scope, schema, table, KSV_TO_COUNT), tests = {0};
    portions parts = divide(parent, settings, table, all.samples.count);
    if (schema->is_classification && ksv_noise_of(settings).deviation > 0)
        ksv_fail(parent, KSV_BAD_INPUT, "noise_variance needs a regression task");
    if (test_table)
        tests = ksv_encode(scope, schema, test_table, KSV_TO_COUNT);
    ksv_row_count found = {
        .shape = {.train = parts.train,
                  .test = test_table ? tests.samples.count : parts.test,
                  .inputs = schema->count,
                  .outputs = schema->outputs,
                  .has_weights = ksv_class_weights(scope, settings, schema, &all.samples) ||
                                 all.samples.weights,
                  .is_classification = schema->is_classification,
                  .order =
                      ksv_max(ksv_highest_order(&all.samples), ksv_highest_order(&tests.samples))},
        .usable = all.samples.count,
        .left_out = all.left_out,
        .has_gaps = all.has_gaps || tests.has_gaps};
    ksv_scope_free(scope);
    return found;
}

/* A cell's noise is the same wherever a series shows it. `table` tells the test file apart. */
static void add_noise(const ksv_schema *schema, ksv_samples *samples, const size_t *rows,
                      bool to_targets, size_t table, ksv_noise noise, ksv_seed seed) {
    size_t span = ksv_span_of(schema);
    for (size_t i = 0; i < samples->count && noise.deviation > 0; i++) {
        ksv_random random = ksv_random_stream(seed, KSV_FOR_NOISE, 2 * rows[i] + table);
        for (size_t k = 0; k < schema->outputs && to_targets; k++)
            ksv_targets(samples, i)[k] += ksv_noise_draw(noise, &random);
        for (size_t k = 0; k < schema->count && span > 0 && ksv_holds(samples, i); k++) {
            const ksv_input *input = &schema->inputs[k];
            random = ksv_random_stream(seed, KSV_FOR_NOISE,
                                       2 * (rows[i] - span + input->offset) + table);
            if (input->column == schema->targets->column && input->kind == KSV_NUMBER)
                ksv_row(samples, i)[k] += ksv_noise_draw(noise, &random);
        }
    }
}

/* `order` becomes its list of the table's rows. */
static ksv_encoded in_order(ksv_scope *scope, const ksv_encoded *all, size_t *order, size_t count) {
    ksv_encoded picked = {.samples = ksv_pick_rows(scope, &all->samples, order, count),
                          .rows = order};
    for (size_t i = 0; i < count; i++)
        order[i] = all->rows[order[i]];
    ksv_release(all->samples.x);
    return picked;
}

/* Puts one fold after the training rows. Every trial learns as many, so beside a smaller fold one
 * row is left over. */
static ksv_encoded with_fold_last(ksv_scope *scope, const ksv_encoded *all, portions *parts,
                                  size_t fold, size_t folds) {
    size_t count = all->samples.count, first = fold * count / folds;
    parts->test = (fold + 1) * count / folds - first;
    size_t *order = ksv_alloc(scope, count, sizeof *order);
    for (size_t i = 0; i < parts->train + parts->test; i++)
        order[i] = i >= parts->train ? first + i - parts->train : i < first ? i : i + parts->test;
    return in_order(scope, all, order, parts->train + parts->test);
}

/* Puts whole units after the training rows, of which there are at most as many as were planned.
 * In time, each fold is predicted from the rows before it, so the earliest rows are in none. The
 * structure then describes the new order. */
static ksv_encoded with_units_last(ksv_scope *scope, const ksv_encoded *all, portions *parts,
                                   ksv_structure *structure, size_t fold, size_t folds) {
    size_t count = all->samples.count, *order = ksv_alloc(scope, count, sizeof *order),
           runs = folds + (structure->kind == KSV_LATEST);
    ksv_split split =
        ksv_structured_split(scope, structure, &(ksv_split){.training = count},
                             folds ? (double)runs : (double)count / (double)parts->test, fold);
    if (split.test == 0 || structure->count < runs)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "validation finds only %zu parts to hold out, which is too few for this split",
                 structure->count);
    parts->train = ksv_min(parts->train, split.training);
    parts->test = split.test;
    for (size_t i = 0; i < parts->train + parts->test; i++)
        order[i] = split.rows[i < parts->train ? i : i - parts->train + split.training];
    *structure = *ksv_structure_of_rows(scope, structure, order, parts->train);
    return in_order(scope, all, order, parts->train + parts->test);
}

/* Rows that were only counted get their inputs. */
static void fill_shard(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                       const size_t *rows, ksv_samples *samples, ksv_team *team) {
    samples->inputs = schema->count;
    samples->team = team;
    ksv_shard held = ksv_held_shard(samples);
    samples->first_held = held.first;
    samples->x = ksv_alloc(scope, held.count, samples->inputs * sizeof(double));
    ksv_encode_held(scope, schema, table, rows, samples);
}

/* It uses the rows up. A team of several ranks encodes the inputs of its shards afresh. */
static ksv_table_split split_rows(ksv_scope *scope, const ksv_settings *settings,
                                  const ksv_schema *schema, ksv_encoded_tables from, ksv_seed seed,
                                  ksv_team *team) {
    const ksv_table *table = from.table, *test_table = from.test_table;
    ksv_encoded all = from.rows;
    portions parts = divide(scope, settings, table, all.samples.count);
    size_t folds = ksv_integer(settings, "folds");
    ksv_seed own = {seed.study, seed.trial / ksv_max(folds, 1)};
    if (ksv_integer(settings, "shuffle"))
        shuffle_rows(&all, own);
    const ksv_design design = {scope, schema, &all.samples, .seed = own};
    ksv_structure *structure = ksv_asked_structure(design, settings, table, all.rows);
    ksv_structure *units = structure && structure->kind != KSV_RANDOM ? structure
                           : schema->gradient_columns && parts.test > 0 /* a run stays whole */
                               ? ksv_find_shared_inputs(&design)
                               : NULL;
    if (units && parts.test > 0)
        all = with_units_last(scope, &all, &parts, units, folds ? seed.trial % folds : 0, folds);
    else if (folds)
        all = with_fold_last(scope, &all, &parts, seed.trial % folds, folds);
    ksv_random random = ksv_random_stream(seed, KSV_FOR_OFFSET, 0);
    size_t first = parts.offset + ksv_random_below(&random, parts.spare + 1);
    ksv_encoded tests =
        test_table
            ? from.tests
            : (ksv_encoded){.samples = ksv_slice(&all.samples, first + parts.train, parts.test),
                            .rows = all.rows + first + parts.train};
    ksv_table_split split = {.train = ksv_slice(&all.samples, first, parts.train),
                             .test = tests.samples,
                             .rows = all.rows + first,
                             .structure = structure};
    if (team && team->size > 1) {
        fill_shard(scope, schema, table, split.rows, &split.train, team);
        fill_shard(scope, schema, test_table ? test_table : table, tests.rows, &split.test, team);
    }
    const double *class_weights = ksv_class_weights(scope, settings, schema, &split.train);
    ksv_weigh_classes(scope, class_weights, &split.train);
    ksv_weigh_classes(scope, class_weights, &split.test);
    add_noise(schema, &split.train, split.rows, true, 0, ksv_noise_of(settings), seed);
    add_noise(schema, &split.test, tests.rows, false, test_table != NULL, ksv_noise_of(settings),
              seed);
    return split;
}

ksv_encoded_tables ksv_encode_tables(ksv_scope *scope, const ksv_settings *settings,
                                     const ksv_schema *schema, const ksv_table *table,
                                     const ksv_table *test_table, bool is_sharded) {
    bool needs_inputs = !is_sharded || ksv_setting(settings, "validation")->is_set ||
                        schema->group_column || schema->gradient_columns;
    ksv_encoding_purpose purpose = needs_inputs ? KSV_TO_LEARN : KSV_TO_COUNT;
    ksv_encoded_tables self = {table, test_table,
                               .rows = ksv_encode(scope, schema, table, purpose)};
    if (test_table)
        self.tests = ksv_encode(scope, schema, test_table, purpose);
    return self;
}

ksv_table_split ksv_split_table(ksv_scope *scope, const ksv_settings *settings,
                                const ksv_schema *schema, const ksv_table *table,
                                const ksv_table *test_table, ksv_seed seed, ksv_team *team) {
    return split_rows(
        scope, settings, schema,
        ksv_encode_tables(scope, settings, schema, table, test_table, team && team->size > 1), seed,
        team);
}

static ksv_encoded copy_of(ksv_scope *scope, const ksv_encoded *from) {
    size_t count = from->samples.count;
    return (ksv_encoded){.samples = ksv_pick_rows(scope, &from->samples, NULL, count),
                         .rows = ksv_duplicate(scope, from->rows, count, sizeof *from->rows)};
}

ksv_table_split ksv_split_encoded(ksv_scope *scope, const ksv_settings *settings,
                                  const ksv_schema *schema, ksv_encoded_tables kept, ksv_seed seed,
                                  ksv_team *team) {
    kept.rows = copy_of(scope, &kept.rows);
    if (kept.test_table)
        kept.tests = copy_of(scope, &kept.tests);
    return split_rows(scope, settings, schema, kept, seed, team);
}
