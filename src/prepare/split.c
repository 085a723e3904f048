#include "prepare/split.h"

static size_t count_training_rows(ksv_scope *scope, const ksv_settings *settings,
                                  const ksv_table *table, size_t rows) {
    const ksv_value *train = ksv_setting(settings, "train");
    if (rows == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s has no usable rows: all have missing cells, or they are too few for embed and "
                 "horizon",
                 table->source);
    /* 0.29·100 falls just short of 29 in binary. */
    double count = strchr(train->text, '.') ? floor(train->number * (double)rows * (1 + 1e-14))
                                            : train->number;
    if (count < 1 || count > (double)rows)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "train: %s asks for %.0f training rows, and %s has %zu usable rows", train->text,
                 count, table->source, rows);
    return (size_t)count;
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
                             const ksv_encoding *encoding, const ksv_table *table,
                             const ksv_table *test_table) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_encoded all = ksv_encode(scope, encoding, table, KSV_TO_COUNT), tests = {0};
    size_t train = count_training_rows(parent, settings, table, all.samples.count);
    if (test_table)
        tests = ksv_encode(scope, encoding, test_table, KSV_TO_COUNT);
    ksv_row_count found = {
        .shape = {.train = train,
                  .test = test_table ? tests.samples.count : all.samples.count - train,
                  .inputs = encoding->count,
                  .outputs = encoding->outputs,
                  .is_classification = encoding->is_classification,
                  .order =
                      ksv_max(ksv_highest_order(&all.samples), ksv_highest_order(&tests.samples))},
        .left_out = all.left_out,
        .has_gaps = all.has_gaps || tests.has_gaps};
    ksv_scope_free(scope);
    return found;
}

ksv_split ksv_split_table(ksv_scope *scope, const ksv_settings *settings,
                          const ksv_encoding *encoding, const ksv_table *table,
                          const ksv_table *test_table, ksv_seed seed) {
    ksv_encoded all = ksv_encode(scope, encoding, table, KSV_TO_LEARN);
    size_t train = count_training_rows(scope, settings, table, all.samples.count);
    if (ksv_integer(settings, "shuffle"))
        shuffle_rows(&all, seed);
    return (ksv_split){.train = ksv_slice(&all.samples, 0, train),
                       .test = test_table
                                   ? ksv_encode(scope, encoding, test_table, KSV_TO_LEARN).samples
                                   : ksv_slice(&all.samples, train, all.samples.count - train),
                       .rows = all.rows};
}
