#include "prepare/keys.h"

#include "kernsieve/kernsieve.h"
#include "prepare/lags.h"
#include "prepare/levels.h"
#include "prepare/noise.h"

static const ksv_param file = {
    .name = "file",
    .type = KSV_FILE,
    .fallback = NULL,
    .help = "the table: beside the study, else under KERNSIEVE_DATA, else in the fetch cache"};
static const ksv_param target = KSV_AUTO_PARAM(
    "target", KSV_TEXT,
    "a column's name or number from 1; auto is the column named target, else the last");
static const ksv_param task = {
    .name = "task",
    .type = KSV_CHOICE,
    KSV_AUTO_BY_DEFAULT,
    .help = "in classification the greater of two labels is +1, and more get an output each; auto "
            "is classification if the target is text",
    KSV_CHOICES("regression", "classification")};
static const ksv_param train =
    KSV_AUTO_PARAM("train", KSV_PORTION,
                   "the training rows; the rest are the test set; auto is "
                   "0.75, all with a test_file, or what test or folds leave");
static const ksv_param test_file =
    KSV_OPTIONAL_PARAM("test_file", KSV_FILE, "a table of test rows");
static const ksv_param shuffle = KSV_AUTO_PARAM(
    "shuffle", KSV_FLAG, "reorder the rows anew in each trial; auto is true, except in a series");
static const ksv_param scale = {
    .name = "scale",
    .type = KSV_CHOICE,
    .fallback = "standard",
    .help =
        "standard z-scores the inputs, leaves out constant ones and centres a regression target",
    KSV_CHOICES("standard", "none")};
static const ksv_param logged = KSV_OPTIONAL_PARAM(
    "log", KSV_LIST,
    "columns to take the logarithm of, the target too; * in a name stands for anything");
static const ksv_param ignore = KSV_OPTIONAL_PARAM("ignore", KSV_LIST, "columns to leave out");
static const ksv_param categorical =
    KSV_OPTIONAL_PARAM("categorical", KSV_LIST, "input columns whose values are categories");
static const ksv_param missing = {
    .name = "missing",
    .type = KSV_CHOICE,
    KSV_AUTO_BY_DEFAULT,
    .help = "for a missing cell: refuse it, drop its row, use the training mean, or fill in that "
            "mean with an indicator; auto is fill, or drop in a series",
    KSV_CHOICES("error", "drop", "mean", "fill")};
static const ksv_param missing_value = KSV_OPTIONAL_PARAM(
    "missing_value", KSV_TEXT, "a further marker of missing cells, such as -200");
static const ksv_param embed = {
    .name = "embed",
    .type = KSV_INTEGER,
    KSV_NONE_BY_DEFAULT,
    .help = "read the target as a time series, with this many past values as inputs; auto finds "
            "the lags and seasons",
    KSV_CHOICES("auto"), /* a word that a whole number may give way to */
    .min = 1,
    .max = 1e4};
static const ksv_param lags = {
    .name = "lags",
    .type = KSV_LIST,
    KSV_NONE_BY_DEFAULT,
    .help =
        "in place of embed, the steps before the target whose values are inputs, as in [1,2,48]",
    .min = 1,
    .max = 1e9,
    .most_numbers = 10000};
static const ksv_param horizon = {
    .name = "horizon",
    .type = KSV_INTEGER,
    KSV_AUTO_BY_DEFAULT,
    .help = "with embed, steps from the last input to the target; auto is 1",
    .min = 1,
    .max = 1e9};

static const ksv_param functional =
    KSV_OPTIONAL_PARAM("functional", KSV_TEXT,
                       "a column that says what each row's target is: value, d:NAME or laplacian");

static const ksv_param use =
    KSV_OPTIONAL_PARAM("use", KSV_LIST,
                       "columns to keep although they look like identifiers, or to "
                       "take as numbers although the file declares them categorical");
static const ksv_param missing_values =
    KSV_OPTIONAL_PARAM("missing_values", KSV_LIST, "further markers of missing cells");
static const ksv_param date_order = {.name = "date_order",
                                     .type = KSV_CHOICE,
                                     KSV_AUTO_BY_DEFAULT,
                                     .help = "the order of day, month and year in dates such as "
                                             "01/02/03; auto takes the one that reads them all",
                                     KSV_CHOICES("dmy", "mdy", "ymd")};
static const ksv_param header =
    KSV_AUTO_PARAM("header", KSV_FLAG, "whether a row names the columns");
static const ksv_param delimiter = KSV_AUTO_PARAM(
    "delimiter", KSV_TEXT,
    "what stands between cells: one character, or comma, semicolon, tab, bar or space");
static const ksv_param decimal = KSV_AUTO_PARAM(
    "decimal", KSV_TEXT,
    "what stands before the decimals: point or comma; the other may then group thousands");
static const ksv_param skip = {.name = "skip",
                               .type = KSV_INTEGER,
                               KSV_AUTO_BY_DEFAULT,
                               .help =
                                   "lines above the table and its header; auto passes over titles",
                               .max = 1e6};
static const ksv_param dataset =
    KSV_AUTO_PARAM("dataset", KSV_TEXT, "the array, group or frame to read in an HDF5 file");

static const ksv_param targets =
    KSV_OPTIONAL_PARAM("targets", KSV_LIST,
                       "in place of target, several numeric columns to learn at "
                       "once; * in a name stands for anything");

static const ksv_param folds = {
    .name = "folds",
    .type = KSV_INTEGER,
    KSV_NONE_BY_DEFAULT,
    .help = "cross-validate: so many trials in turn test on each part of one shuffle",
    .min = 2,
    .max = 1e9};
static const ksv_param test = KSV_AUTO_PARAM(
    "test", KSV_PORTION, "the test rows, which follow the training rows; auto is the rest");
static const ksv_param offset = KSV_OPTIONAL_PARAM(
    "offset", KSV_TEXT,
    "the unshuffled rows to pass over: a count, or random for another stretch in each trial");
static const ksv_param exogenous = KSV_OPTIONAL_PARAM(
    "exogenous", KSV_LIST, "in a series, numeric columns whose past values are inputs too");
static const ksv_param exogenous_lags = {
    .name = "exogenous_lags",
    .type = KSV_INTEGER,
    KSV_AUTO_BY_DEFAULT,
    .help =
        "the values that are taken from each of those; auto takes them at the lags of the target",
    .min = 1,
    .max = 1e4};
static const ksv_param exogenous_delay = {
    .name = "exogenous_delay",
    .type = KSV_INTEGER,
    KSV_AUTO_BY_DEFAULT,
    .help = "steps from the last of those values to the target, "
            "so 0 takes the present one; auto is horizon, or the least of lags",
    .max = 1e9};
static const ksv_param noise_variance = KSV_OPTIONAL_PARAM(
    "noise_variance", KSV_REAL,
    "the variance of fresh noise in each trial, on the training targets and a series' inputs");

static const ksv_param na = {
    .name = "na",
    .type = KSV_CHOICE,
    KSV_AUTO_BY_DEFAULT,
    .help = "what NA is in a column of text; auto goes by the file's quotes and its other columns",
    KSV_CHOICES("gap", "text")};
static const ksv_param comments = KSV_AUTO_PARAM(
    "comments", KSV_FLAG,
    "whether lines that begin with # or % are comments; auto takes those that look like "
    "rows as rows");
static const ksv_param read_as = {.name = "read_as",
                                  .type = KSV_CHOICE,
                                  KSV_AUTO_BY_DEFAULT,
                                  .help =
                                      "2 reads the table as studies stored in format version 2 did",
                                  KSV_CHOICES("2")};

static const ksv_param weight =
    KSV_OPTIONAL_PARAM("weight", KSV_TEXT, "a column that says how many times each row counts");
static const ksv_param class_weight =
    KSV_OPTIONAL_PARAM("class_weight", KSV_LIST,
                       "how many times a row of each class counts, as in [yes:5]; balanced gives "
                       "the classes equal totals");
static const ksv_param outliers = {.name = "outliers",
                                   .type = KSV_CHOICE,
                                   KSV_AUTO_BY_DEFAULT,
                                   .help =
                                       "the learner auto leaves out targets that are far, rare and "
                                       "unrelated to the inputs, unless this is keep",
                                   KSV_CHOICES("keep")};
static const ksv_param one_hot = {.name = "one_hot",
                                  .type = KSV_INTEGER,
                                  KSV_AUTO_BY_DEFAULT,
                                  .help = "a category with more values than this is encoded by its "
                                          "mean target, and not one-hot; auto is 256",
                                  .max = KSV_MOST_ONE_HOT};

static const ksv_param sphere = KSV_OPTIONAL_PARAM(
    "sphere", KSV_LIST, "the columns of longitude and latitude, in degrees, as in [lon,lat]");
static const ksv_param periodic = KSV_OPTIONAL_PARAM(
    "periodic", KSV_LIST, "inputs that go round, with their periods, as in [angle:360]");

static const ksv_param validation = {
    .name = "validation",
    .type = KSV_CHOICE,
    KSV_AUTO_BY_DEFAULT,
    .help =
        "hold out random rows, whole groups, the latest rows, inner levels of a grid, or blocks "
        "of space; auto is random, but the learner auto also tries the others",
    KSV_CHOICES("random", "group", "time", "levels", "blocks")};
static const ksv_param group =
    KSV_OPTIONAL_PARAM("group", KSV_TEXT,
                       "a column of groups to hold out whole, which is no input unless it is "
                       "listed under use; with validation time, the input that orders the rows");
static const ksv_param gradients = KSV_AUTO_PARAM(
    "gradients", KSV_LIST,
    "columns with the target's derivative along each input in turn; auto takes those named d:NAME");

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
                                             &weight,
                                             &class_weight,
                                             &outliers,
                                             &one_hot,
                                             &sphere,
                                             &periodic,
                                             &validation,
                                             &group,
                                             &gradients,
                                             &lags,
                                             NULL};

const ksv_component *ksv_table_keys(void) {
    static const ksv_component keys = KSV_TABLE_COMPONENT;
    return &keys;
}

const char *ksv_series_key(const ksv_settings *settings) {
    return ksv_setting(settings, "embed")->is_set  ? "embed"
           : ksv_setting(settings, "lags")->is_set ? "lags"
                                                   : NULL;
}

/* In the rules below, lags stands for embed too. */
static const char *as_given(const ksv_settings *settings, const char *key) {
    return ksv_equal(key, "embed") && ksv_series_key(settings) ? ksv_series_key(settings) : key;
}

static void require_partners(ksv_scope *scope, const ksv_settings *settings) {
    static const char *const needs[][2] = {{"horizon", "embed"},
                                           {"exogenous", "embed"},
                                           {"exogenous_lags", "exogenous"},
                                           {"exogenous_delay", "exogenous"},
                                           {"noise", "noise_variance"}};
    static const char *const clashes[][3] = {
        {"lags", "horizon", "; the least of the lags is the horizon"},
        {"folds", "embed",
         "; in a series the future would reach the training rows, so use offset: random"},
        {"folds", "train", ""},
        {"folds", "test", ""},
        {"folds", "test_file", ""},
        {"folds", "offset", ""},
        {"test", "test_file", ""},
        {"validation", "offset", ""},
        {"group", "offset", ""},
        {"group", "embed", "; a series is validated on its latest rows"},
        {"gradients", "functional", ""},
        {"gradients", "embed", ""}};
    if (ksv_setting(settings, "lags")->is_set && ksv_setting(settings, "embed")->is_set)
        ksv_fail(scope, KSV_BAD_INPUT, "give either embed or lags, and not both");
    for (size_t i = 0; i < KSV_COUNT_OF(needs); i++)
        if (ksv_setting(settings, needs[i][0])->is_set &&
            !ksv_setting(settings, as_given(settings, needs[i][1]))->is_set)
            ksv_fail(scope, KSV_BAD_INPUT, "%s needs %s", needs[i][0], needs[i][1]);
    for (size_t i = 0; i < KSV_COUNT_OF(clashes); i++)
        if (ksv_setting(settings, clashes[i][0])->is_set &&
            ksv_setting(settings, as_given(settings, clashes[i][1]))->is_set)
            ksv_fail(scope, KSV_BAD_INPUT, "%s cannot go with %s%s", clashes[i][0],
                     as_given(settings, clashes[i][1]), clashes[i][2]);
}

void ksv_table_resolve(ksv_scope *scope, ksv_settings *settings, const char *usual_train) {
    bool is_series = ksv_series_key(settings), has_offset = ksv_setting(settings, "offset")->is_set;
    require_partners(scope, settings);
    if (is_series && ksv_integer(settings, "shuffle"))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the rows of a time series are never shuffled, or the future would reach the "
                 "training rows; remove shuffle");
    const ksv_value *split = ksv_setting(settings, "validation");
    if (split->is_set && is_series && !ksv_equal(split->text, "time"))
        ksv_fail(scope, KSV_BAD_INPUT, "with %s, validation can only be time",
                 ksv_series_key(settings));
    if (split->is_set && ksv_setting(settings, "group")->is_set &&
        !ksv_equal(split->text, "time") && !ksv_equal(split->text, "group"))
        ksv_fail(scope, KSV_BAD_INPUT, "with group, validation can only be group or time");
    if (has_offset && ksv_integer(settings, "shuffle"))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "offset takes a stretch of the rows as they stand; remove shuffle");
    ksv_setting_fill(scope, settings, "shuffle", is_series || has_offset ? "false" : "true");
    if (ksv_setting(settings, "lags")->is_set) /* in order, so that equal sets have one run key */
        *ksv_setting(settings, "lags") =
            ksv_lags_value(scope, settings, ksv_lags_of(scope, settings));
    else if (is_series)
        ksv_setting_fill(scope, settings, "horizon", "1");
    if (!ksv_setting(settings, "test")->is_set && !ksv_setting(settings, "folds")->is_set)
        ksv_setting_fill(scope, settings, "train", usual_train);
}

const char *ksv_table_split_key(const ksv_settings *settings) {
    for (const char *const *key = (const char *[]){"train", "test", "folds", "offset",
                                                   "noise_variance", "validation", "group", NULL};
         *key; key++)
        if (ksv_setting(settings, *key)->is_set)
            return *key;
    return ksv_integer(settings, "shuffle") ? "shuffle"
           : ksv_finds_lags(settings)       ? "embed=auto"
                                            : NULL;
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

const char *ksv_split_pair(ksv_scope *scope, const char *item, double *number) {
    const char *colon = strrchr(item, ':');
    return colon && ksv_parse_number(colon + 1 + strspn(colon + 1, " "), '.', number)
               ? ksv_format(scope, "%.*s", (int)(colon - item), item)
               : NULL;
}
