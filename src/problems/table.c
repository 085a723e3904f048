/* Rows of a file: encoded, shuffled, split and scaled. */
#include "problems/problem.h"

void ksv_table_check_series(ksv_scope *scope, ksv_settings *settings) {
    bool is_series = ksv_setting(settings, "embed")->is_set;
    if (!is_series && ksv_setting(settings, "horizon")->is_set)
        ksv_fail(scope, KSV_BAD_INPUT, "horizon needs embed, the number of past values in a row");
    if (is_series && ksv_integer(settings, "shuffle"))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the rows of a time series are never shuffled, or the future would reach the "
                 "training rows; remove shuffle");
    ksv_setting_fill(scope, settings, "shuffle", is_series ? "false" : "true");
    if (is_series)
        ksv_setting_fill(scope, settings, "horizon", "1");
}

static size_t count_training_rows(ksv_scope *scope, const ksv_problem *problem, size_t rows) {
    const ksv_value *train = ksv_setting(&problem->settings, "train");
    if (rows == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s has no usable rows: all have missing cells, or they are too few for embed and "
                 "horizon",
                 problem->table->path);
    /* 0.29·100 falls just short of 29 in binary. */
    double count = strchr(train->text, '.') ? floor(train->number * (double)rows * (1 + 1e-14))
                                            : train->number;
    if (count < 1 || count > (double)rows)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "train: %s asks for %.0f training rows, and %s has %zu usable rows", train->text,
                 count, problem->table->path, rows);
    return (size_t)count;
}

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    ksv_setting_fill(scope, &problem->settings, "train", problem->test_table ? "1.0" : "0.75");
    ksv_table_check_series(scope, &problem->settings);
    ksv_scope *brief = ksv_scope_child(scope);
    const ksv_encoding *encoding = ksv_encoding_new(brief, &problem->settings, problem->table);
    ksv_samples rows = ksv_encode(brief, encoding, problem->table).samples;
    size_t train = count_training_rows(scope, problem, rows.count);
    ksv_samples test = problem->test_table
                           ? ksv_encode(brief, encoding, problem->test_table).samples
                           : ksv_slice(&rows, train, rows.count - train);
    problem->shape = (ksv_shape){train, test.count, encoding->count, encoding->is_classification,
                                 ksv_max(ksv_highest_order(&rows), ksv_highest_order(&test))};
    problem->target = problem->table->names[encoding->target.column];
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
        size_t j = i + ksv_random_below(&random, samples->count - i), line = rows->lines[i];
        swap(ksv_row(samples, i), ksv_row(samples, j), samples->inputs);
        swap(samples->y + i, samples->y + j, 1);
        rows->lines[i] = rows->lines[j];
        rows->lines[j] = line;
        if (samples->functionals) {
            ksv_functional held = samples->functionals[i];
            samples->functionals[i] = samples->functionals[j];
            samples->functionals[j] = held;
        }
    }
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed) {
    ksv_encoding *encoding = ksv_encoding_new(scope, &problem->settings, problem->table);
    ksv_encoded rows = ksv_encode(scope, encoding, problem->table);
    if (ksv_integer(&problem->settings, "shuffle"))
        shuffle_rows(&rows, seed);
    ksv_data data = {ksv_slice(&rows.samples, 0, problem->shape.train), .encoding = encoding,
                     .lines = rows.lines};
    data.test = problem->test_table
                    ? ksv_encode(scope, encoding, problem->test_table).samples
                    : ksv_slice(&rows.samples, problem->shape.train, problem->shape.test);
    ksv_scaling_fit(scope, encoding, &data.train,
                    ksv_equal(ksv_setting(&problem->settings, "scale")->text, "standard"));
    ksv_scaling_apply(encoding, &data.train);
    ksv_scaling_apply(encoding, &data.test);
    return data;
}

static const ksv_param file = {
    "file", KSV_FILE, NULL,
    "the table: beside the study, else under KERNSIEVE_DATA, else in the fetch cache"};
static const ksv_param target = {
    "target", KSV_TEXT, "auto",
    "a column's name or number from 1; auto is the column named target, else the last",
    .unset = "auto"};
static const ksv_param task = {"task", KSV_CHOICE, "regression",
                               "in classification the greater of two labels is +1",
                               KSV_CHOICES("regression", "classification")};
static const ksv_param train = {
    "train", KSV_PORTION, "auto",
    "the training rows; the rest are the test set; auto is 0.75, or all with a test_file",
    .unset = "auto"};
static const ksv_param test_file = {"test_file", KSV_FILE, "none", "a table of test rows",
                                    .unset = "none"};
static const ksv_param shuffle = {
    "shuffle", KSV_FLAG, "auto",
    "reorder the rows anew in each trial; auto is true, except with embed", .unset = "auto"};
static const ksv_param scale = {
    "scale", KSV_CHOICE, "standard",
    "standard z-scores the inputs, leaves out constant ones and centres a regression target",
    KSV_CHOICES("standard", "none")};
static const ksv_param logged = {"log", KSV_LIST, "none", "input columns to take the logarithm of",
                                 .unset = "none"};
static const ksv_param ignore = {"ignore", KSV_LIST, "none", "columns to leave out",
                                 .unset = "none"};
static const ksv_param categorical = {"categorical", KSV_LIST, "none",
                                      "input columns to encode one-hot", .unset = "none"};
static const ksv_param missing = {
    "missing", KSV_CHOICE, "error",
    "for a missing cell: refuse it, drop its row, or use the training mean",
    KSV_CHOICES("error", "drop", "mean")};
static const ksv_param missing_value = {"missing_value", KSV_TEXT, "none",
                                        "a further marker of missing cells, such as -200",
                                        .unset = "none"};
static const ksv_param embed = {
    "embed",         KSV_INTEGER,
    "none",          "read the target as a time series, with this many past values as inputs",
    .unset = "none", .min = 1,
    .max = 1e4};
static const ksv_param horizon = {
    "horizon",       KSV_INTEGER,
    "auto",          "with embed, steps from the last input to the target; auto is 1",
    .unset = "auto", .min = 1,
    .max = 1e9};

static const ksv_param functional = {
    "functional", KSV_TEXT, "none",
    "a column that says what each row's target is: value, d:NAME or laplacian", .unset = "none"};

const ksv_problem_type ksv_table_problem = {
    {"table", "Rows of a file", NULL,
     KSV_PARAMS(&file, &target, &task, &train, &test_file, &shuffle, &scale, &logged, &ignore,
                &categorical, &missing, &missing_value, &embed, &horizon, &functional)},
    prepare,
    generate};
