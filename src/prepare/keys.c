#include "prepare/keys.h"

#include "kernsieve/kernsieve.h"
#include "prepare/noise.h"

static const ksv_param file = {
    .name = "file",
    .type = KSV_FILE,
    .fallback = NULL,
    .help = "the table: beside the study, else under KERNSIEVE_DATA, else in the fetch cache"};
static const ksv_param target = {
    .name = "target",
    .type = KSV_TEXT,
    .fallback = "auto",
    .help = "a column's name or number from 1; auto is the column named target, else the last",
    .unset = "auto"};
static const ksv_param task = {
    .name = "task",
    .type = KSV_CHOICE,
    .fallback = "auto",
    .help = "in classification the greater of two labels is +1, and more get an output each; auto "
            "is classification if the target is text",
    .unset = "auto",
    KSV_CHOICES("regression", "classification")};
static const ksv_param train = {.name = "train",
                                .type = KSV_PORTION,
                                .fallback = "auto",
                                .help = "the training rows; the rest are the test set; auto is "
                                        "0.75, all with a test_file, or what test or folds leave",
                                .unset = "auto"};
static const ksv_param test_file = {.name = "test_file",
                                    .type = KSV_FILE,
                                    .fallback = "none",
                                    .help = "a table of test rows",
                                    .unset = "none"};
static const ksv_param shuffle = {
    .name = "shuffle",
    .type = KSV_FLAG,
    .fallback = "auto",
    .help = "reorder the rows anew in each trial; auto is true, except with embed",
    .unset = "auto"};
static const ksv_param scale = {
    .name = "scale",
    .type = KSV_CHOICE,
    .fallback = "standard",
    .help =
        "standard z-scores the inputs, leaves out constant ones and centres a regression target",
    KSV_CHOICES("standard", "none")};
static const ksv_param logged = {
    .name = "log",
    .type = KSV_LIST,
    .fallback = "none",
    .help = "columns to take the logarithm of, the target too; * in a name stands for anything",
    .unset = "none"};
static const ksv_param ignore = {.name = "ignore",
                                 .type = KSV_LIST,
                                 .fallback = "none",
                                 .help = "columns to leave out",
                                 .unset = "none"};
static const ksv_param categorical = {.name = "categorical",
                                      .type = KSV_LIST,
                                      .fallback = "none",
                                      .help = "input columns to encode one-hot",
                                      .unset = "none"};
static const ksv_param missing = {
    .name = "missing",
    .type = KSV_CHOICE,
    .fallback = "auto",
    .help = "for a missing cell: refuse it, drop its row, use the training mean, or fill in that "
            "mean with an indicator; auto is fill, or drop with embed",
    .unset = "auto",
    KSV_CHOICES("error", "drop", "mean", "fill")};
static const ksv_param missing_value = {.name = "missing_value",
                                        .type = KSV_TEXT,
                                        .fallback = "none",
                                        .help = "a further marker of missing cells, such as -200",
                                        .unset = "none"};
static const ksv_param embed = {
    .name = "embed",
    .type = KSV_INTEGER,
    .fallback = "none",
    .help = "read the target as a time series, with this many past values as inputs",
    .unset = "none",
    .min = 1,
    .max = 1e4};
static const ksv_param horizon = {
    .name = "horizon",
    .type = KSV_INTEGER,
    .fallback = "auto",
    .help = "with embed, steps from the last input to the target; auto is 1",
    .unset = "auto",
    .min = 1,
    .max = 1e9};

static const ksv_param functional = {
    .name = "functional",
    .type = KSV_TEXT,
    .fallback = "none",
    .help = "a column that says what each row's target is: value, d:NAME or laplacian",
    .unset = "none"};

static const ksv_param use = {.name = "use",
                              .type = KSV_LIST,
                              .fallback = "none",
                              .help = "columns to keep although they look like identifiers, or to "
                                      "take as numbers although the file declares them categorical",
                              .unset = "none"};
static const ksv_param missing_values = {.name = "missing_values",
                                         .type = KSV_LIST,
                                         .fallback = "none",
                                         .help = "further markers of missing cells",
                                         .unset = "none"};
static const ksv_param date_order = {
    .name = "date_order",
    .type = KSV_CHOICE,
    .fallback = "auto",
    .help =
        "of day, month and year in dates such as 01/02/03; auto takes the one that reads them all",
    .unset = "auto",
    KSV_CHOICES("dmy", "mdy", "ymd")};
static const ksv_param header = {.name = "header",
                                 .type = KSV_FLAG,
                                 .fallback = "auto",
                                 .help = "whether a row names the columns",
                                 .unset = "auto"};
static const ksv_param delimiter = {
    .name = "delimiter",
    .type = KSV_TEXT,
    .fallback = "auto",
    .help = "between cells: one character, or comma, semicolon, tab, bar or space",
    .unset = "auto"};
static const ksv_param decimal = {
    .name = "decimal",
    .type = KSV_TEXT,
    .fallback = "auto",
    .help = "before the decimals: point or comma; the other may then group thousands",
    .unset = "auto"};
static const ksv_param skip = {.name = "skip",
                               .type = KSV_INTEGER,
                               .fallback = "auto",
                               .help =
                                   "lines above the table and its header; auto passes over titles",
                               .unset = "auto",
                               .max = 1e6};
static const ksv_param dataset = {.name = "dataset",
                                  .type = KSV_TEXT,
                                  .fallback = "auto",
                                  .help = "the array, group or frame to read in an HDF5 file",
                                  .unset = "auto"};

static const ksv_param targets = {.name = "targets",
                                  .type = KSV_LIST,
                                  .fallback = "none",
                                  .help = "in place of target, several numeric columns to learn at "
                                          "once; * in a name stands for anything",
                                  .unset = "none"};

static const ksv_param folds = {
    .name = "folds",
    .type = KSV_INTEGER,
    .fallback = "none",
    .help = "cross-validate: so many trials in turn test on each part of one shuffle",
    .unset = "none",
    .min = 2,
    .max = 1e9};
static const ksv_param test = {
    .name = "test",
    .type = KSV_PORTION,
    .fallback = "auto",
    .help = "the test rows, which follow the training rows; auto is the rest",
    .unset = "auto"};
static const ksv_param offset = {
    .name = "offset",
    .type = KSV_TEXT,
    .fallback = "none",
    .help =
        "the unshuffled rows to pass over: a count, or random for another stretch in each trial",
    .unset = "none"};
static const ksv_param exogenous = {
    .name = "exogenous",
    .type = KSV_LIST,
    .fallback = "none",
    .help = "with embed, numeric columns whose past values are inputs too",
    .unset = "none"};
static const ksv_param exogenous_lags = {
    .name = "exogenous_lags",
    .type = KSV_INTEGER,
    .fallback = "auto",
    .help = "the values that are taken from each of those; auto is embed",
    .unset = "auto",
    .min = 1,
    .max = 1e4};
static const ksv_param exogenous_delay = {.name = "exogenous_delay",
                                          .type = KSV_INTEGER,
                                          .fallback = "auto",
                                          .help =
                                              "steps from the last of those values to the target, "
                                              "so 0 takes the present one; auto is horizon",
                                          .unset = "auto",
                                          .max = 1e9};
static const ksv_param noise_variance = {
    .name = "noise_variance",
    .type = KSV_REAL,
    .fallback = "none",
    .help = "of fresh noise in each trial, on the training targets and a series' inputs",
    .unset = "none"};

static const ksv_param na = {
    .name = "na",
    .type = KSV_CHOICE,
    .fallback = "auto",
    .help = "what NA is in a column of text; auto goes by the file's quotes and its other columns",
    .unset = "auto",
    KSV_CHOICES("gap", "text")};
static const ksv_param comments = {
    .name = "comments",
    .type = KSV_FLAG,
    .fallback = "auto",
    .help = "whether lines that begin with # or % are comments; auto takes those that look like "
            "rows as rows",
    .unset = "auto"};
static const ksv_param read_as = {.name = "read_as",
                                  .type = KSV_CHOICE,
                                  .fallback = "auto",
                                  .help =
                                      "2 reads the table as studies stored in format version 2 did",
                                  .unset = "auto",
                                  KSV_CHOICES("2")};

const ksv_param *const ksv_table_params[] = {&file,
                                             &target,
                                             &task,
                                             &train,
                                             &test_file,
                                             &shuffle,
                                             &scale,
                                             &logged,
                                             &ignore,
                                             &categorical,
                                             &missing,
                                             &missing_value,
                                             &embed,
                                             &horizon,
                                             &functional,
                                             &use,
                                             &missing_values,
                                             &date_order,
                                             &header,
                                             &delimiter,
                                             &decimal,
                                             &skip,
                                             &dataset,
                                             &targets,
                                             &folds,
                                             &test,
                                             &offset,
                                             &exogenous,
                                             &exogenous_lags,
                                             &exogenous_delay,
                                             &noise_variance,
                                             &ksv_noise_param,
                                             &na,
                                             &comments,
                                             &read_as,
                                             NULL};

const ksv_component *ksv_table_keys(void) {
    static const ksv_component keys = KSV_TABLE_COMPONENT;
    return &keys;
}

static void require_partners(ksv_scope *scope, const ksv_settings *settings) {
    static const char *const needs[][2] = {{"horizon", "embed"},
                                           {"exogenous", "embed"},
                                           {"exogenous_lags", "exogenous"},
                                           {"exogenous_delay", "exogenous"},
                                           {"noise", "noise_variance"}};
    static const char *const clashes[][3] = {
        {"folds", "embed",
         "; in a series the future would reach the training rows, so use offset: random"},
        {"folds", "train", ""},
        {"folds", "test", ""},
        {"folds", "test_file", ""},
        {"folds", "offset", ""},
        {"test", "test_file", ""}};
    for (size_t i = 0; i < KSV_COUNT_OF(needs); i++)
        if (ksv_setting(settings, needs[i][0])->is_set &&
            !ksv_setting(settings, needs[i][1])->is_set)
            ksv_fail(scope, KSV_BAD_INPUT, "%s needs %s", needs[i][0], needs[i][1]);
    for (size_t i = 0; i < KSV_COUNT_OF(clashes); i++)
        if (ksv_setting(settings, clashes[i][0])->is_set &&
            ksv_setting(settings, clashes[i][1])->is_set)
            ksv_fail(scope, KSV_BAD_INPUT, "%s cannot go with %s%s", clashes[i][0], clashes[i][1],
                     clashes[i][2]);
}

void ksv_table_resolve(ksv_scope *scope, ksv_settings *settings, const char *usual_train) {
    bool is_series = ksv_setting(settings, "embed")->is_set,
         has_offset = ksv_setting(settings, "offset")->is_set;
    require_partners(scope, settings);
    if (is_series && ksv_integer(settings, "shuffle"))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the rows of a time series are never shuffled, or the future would reach the "
                 "training rows; remove shuffle");
    if (has_offset && ksv_integer(settings, "shuffle"))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "offset takes a stretch of the rows as they stand; remove shuffle");
    ksv_setting_fill(scope, settings, "shuffle", is_series || has_offset ? "false" : "true");
    if (is_series)
        ksv_setting_fill(scope, settings, "horizon", "1");
    if (!ksv_setting(settings, "test")->is_set && !ksv_setting(settings, "folds")->is_set)
        ksv_setting_fill(scope, settings, "train", usual_train);
}

const char *ksv_table_split_key(const ksv_settings *settings) {
    for (const char *const *key =
             (const char *[]){"train", "test", "folds", "offset", "noise_variance", NULL};
         *key; key++)
        if (ksv_setting(settings, *key)->is_set)
            return *key;
    return ksv_integer(settings, "shuffle") ? "shuffle" : NULL;
}

const ksv_cell *ksv_table_markers(ksv_scope *scope, const ksv_settings *settings, size_t *count) {
    ksv_names texts = ksv_names_new(scope);
    for (const char *const *text = ksv_setting(settings, "missing_values")->items; *text; text++)
        ksv_names_add(&texts, *text);
    if (ksv_setting(settings, "missing_value")->is_set)
        ksv_names_add(&texts, ksv_setting(settings, "missing_value")->text);
    if (ksv_equal(ksv_setting(settings, "na")->text, "gap"))
        ksv_names_add(&texts, "NA");
    ksv_cell *markers = ksv_alloc(scope, *count = texts.count, sizeof *markers);
    for (size_t i = 0; i < *count; i++)
        markers[i] = ksv_cell_parse(scope, texts.items[i], strchr(texts.items[i], ',') ? ',' : '.');
    return markers;
}
