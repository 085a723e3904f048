/* libkernsieve: online and greedy kernel learners. */
#ifndef KERNSIEVE_H
#define KERNSIEVE_H

#include <kernsieve/functional.h>
#include <kernsieve/parameters.h>
#include <kernsieve/status.h>
#include <kernsieve/table.h>

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KSV_API __attribute__((visibility("default")))

/** The library needs no MPI, never prints or exits, and keeps no global state. Threads may share an
 * estimator only in calls that take it as const.
 *
 * In every call `error` may be NULL, and KSV_BAD_INPUT leaves the estimator as it was. Arguments
 * are borrowed only during the call. What a call returns belongs to the estimator, unless it says
 * otherwise, and lasts until the estimator is next trained or freed. */

/** A learner with the preparation of its inputs, and what it has learnt. */
typedef struct ksv_estimator ksv_estimator;

/** Frees an estimator, which may be NULL. */
KSV_API void ksv_estimator_free(ksv_estimator *estimator);

/** ---- Matrices of numbers ---- */

/** Rows of numbers. Unless the settings prepare them, the inputs are used as they are. So scale
 * them first, and centre the targets, since only the learner `auto` has a bias term.
 *
 * For an estimator that was trained on a table, `x` holds the raw values of its description's
 * `input_names`. Dates and categories that are text can only be gaps here, and a series has no
 * history.
 *
 * Two classes are the targets −1 and 1, with an answer above 0 for the second. More classes are
 * given and answered by their indices. */
typedef struct {
    /** The number of rows. */
    size_t count;
    /** count × inputs, row by row. */
    const double *x;
    /** count × outputs. It may be NULL for predictions. */
    const double *y;
    /** What each row's target is, or NULL if all are values. */
    const ksv_functional *functionals;
    /** How many times each row counts in training, or NULL for once. */
    const double *sample_weight;
} ksv_dataset;

/** Makes an estimator for matrices, with a `learner` and `settings` of `kernsieve list`.
 *
 * The settings are "key=value" texts and end with NULL; the list itself may be NULL. They may
 * include "seed=N", "outputs=N", and the table's keys scale, log, categorical, one_hot, missing,
 * outliers and class_weight, with the inputs named by their numbers from 1. A list takes one
 * setting for each item. Empty items are passed over, so "ignore=" before "ignore=none" names a
 * column called none. */
KSV_API ksv_status ksv_estimator_new(ksv_estimator **estimator, const char *learner, size_t inputs,
                                     const char *const *settings, ksv_error *error);
/** Trains any learner afresh. On a failure the earlier model stays. It is a failure if a stream
 * learner must stop before the last row, or if rounding leaves a model worse than the mean. */
KSV_API ksv_status ksv_fit(ksv_estimator *estimator, const ksv_dataset *rows, ksv_error *error);
/** Lets a stream learner predict and then learn each row in turn. `predictions` may be NULL.
 *
 * A sigma of auto, and any preparation, come from the first call's rows. Inputs that are constant
 * there are kept. A row that contradicts a stored one gives KSV_FAILED, and the rows before it stay
 * learnt. After any other KSV_FAILED, only ksv_fit starts again. */
KSV_API ksv_status ksv_learn(ksv_estimator *estimator, const ksv_dataset *rows, double *predictions,
                             ksv_error *error);
/** Predicts rows × outputs values. An estimator for matrices that has learnt nothing predicts 0. */
KSV_API ksv_status ksv_predict(const ksv_estimator *estimator, const ksv_dataset *rows,
                               double *predictions, ksv_error *error);

/** ---- Tables, as the kernsieve command takes them ---- */

/** Reads a cell as the command does: as a number, a gap such as NA, or else that same text. */
KSV_API ksv_cell ksv_cell_of_text(const char *text);

/** Makes an estimator with the settings and defaults of `kernsieve fit`. They are written as for
 * ksv_estimator_new. */
KSV_API ksv_status ksv_estimator_for_tables(ksv_estimator **estimator, const char *const *settings,
                                            ksv_error *error);
/** Trains afresh, as `kernsieve fit` does. On a failure the earlier model stays. */
KSV_API ksv_status ksv_fit_table(ksv_estimator *estimator, const ksv_table *table,
                                 ksv_error *error);
/** Does what ksv_learn does, with `predictions` as in ksv_predict_table. A row without a target is
 * only predicted, and a series goes on from the rows of earlier calls.
 *
 * The classes are those of the setting `labels`, or else of the first call's rows; after a single
 * row they are −1 and 1. If the first call has one row, and the description says `adapts`, it goes
 * on as `kernsieve stream` does. */
KSV_API ksv_status ksv_learn_table(ksv_estimator *estimator, const ksv_table *table,
                                   double *predictions, ksv_error *error);
/** Predicts, as `kernsieve predict` does. `predictions` has room for rows × the description's
 * `outputs`. Each is a value in the target's units or, in a classifier, the index of a label. It is
 * NaN if the row has no answer. */
KSV_API ksv_status ksv_predict_table(const ksv_estimator *estimator, const ksv_table *table,
                                     double *predictions, ksv_error *error);

/** For each of the description's `columns`, adds to `counts` the rows in which that input is
 * missing or is an unknown category. */
KSV_API ksv_status ksv_count_gaps(const ksv_estimator *estimator, const ksv_table *table,
                                  size_t *counts, ksv_error *error);
/** Does what ksv_count_gaps does, for the unknown categories alone. */
KSV_API ksv_status ksv_count_unknown(const ksv_estimator *estimator, const ksv_table *table,
                                     size_t *counts, ksv_error *error);

/** ---- More than predictions ---- */

/** Room for what is wanted, row by row. All but `values` may be NULL. A row that has no answer gets
 * NaN. */
typedef struct {
    /** rows × outputs, as from ksv_predict or ksv_predict_table. */
    double *values;
    /** rows × outputs standard deviations of the function, without the noise. */
    double *deviations;
    /** The share of new rows that the intervals are to hold, between 0 and 1. */
    double level;
    /** rows × outputs lower ends of those intervals. */
    double *lows;
    /** Their upper ends. */
    double *highs;
    /** rows × classes. */
    double *probabilities;
    /** rows × outputs × inputs. NaN for an input that is missing, or is no number. */
    double *gradients;
    /** For each row, whether an input lies outside the range that was learnt. */
    unsigned char *is_outside;
} ksv_answers;

/** Fills in what is `wanted`, or gives KSV_BAD_INPUT if the model cannot give some of it.
 *
 * The first call for error bars factors the centres' kernel matrix. For m centres, the estimator
 * keeps that factor of 4·m² bytes until it learns again. A batch learner's probabilities are
 * calibrated in each call, so ask for many rows at once. */
KSV_API ksv_status ksv_answer(const ksv_estimator *estimator, const ksv_dataset *rows,
                              const ksv_answers *wanted, ksv_error *error);
/** Does what ksv_answer does, for a table. */
KSV_API ksv_status ksv_answer_table(const ksv_estimator *estimator, const ksv_table *table,
                                    const ksv_answers *wanted, ksv_error *error);

/** Does what ksv_learn_table does, and gives each row's interval or probabilities from before it
 * was learnt. It gives no deviations, gradients or `is_outside`. */
KSV_API ksv_status ksv_answer_and_learn_table(ksv_estimator *estimator, const ksv_table *table,
                                              const ksv_answers *wanted, ksv_error *error);

/** Picks the `count` candidates that are best to learn next, as `kernsieve suggest` does. `picks`
 * gets their numbers, from 0. */
KSV_API ksv_status ksv_suggest(const ksv_estimator *estimator, const ksv_dataset *candidates,
                               size_t count, size_t *picks, ksv_error *error);
/** Does what ksv_suggest does, for a table. */
KSV_API ksv_status ksv_suggest_table(const ksv_estimator *estimator, const ksv_table *candidates,
                                     size_t count, size_t *picks, ksv_error *error);

/** What a suggestion is for. */
typedef enum {
    /** To improve the model everywhere. */
    KSV_EXPLORE,
    /** To find the least value of a single output. */
    KSV_MINIMUM,
    /** To find its greatest value. */
    KSV_MAXIMUM
} ksv_goal;
/** Does what ksv_suggest does, with a goal. */
KSV_API ksv_status ksv_suggest_for(const ksv_estimator *estimator, ksv_goal goal,
                                   const ksv_dataset *candidates, size_t count, size_t *picks,
                                   ksv_error *error);
/** Does what ksv_suggest_table does, with a goal. */
KSV_API ksv_status ksv_suggest_table_for(const ksv_estimator *estimator, ksv_goal goal,
                                         const ksv_table *candidates, size_t count, size_t *picks,
                                         ksv_error *error);

/** Writes the model as C source, as `kernsieve export` does. `name` begins the names that the
 * source defines. The caller passes `*source` to free(). */
KSV_API ksv_status ksv_export(const ksv_estimator *estimator, const char *name, char **source,
                              ksv_error *error);

/** Gives the held-out predictions, and how the model depends on its main inputs, as
 * `kernsieve info --json` does. The caller passes `*json` to free(). */
KSV_API ksv_status ksv_inspect(const ksv_estimator *estimator, char **json, ksv_error *error);

/** ---- Progress, time and threads ---- */

/** A callback is told the fraction of a training call that is done, and must not use the estimator.
 * If it returns other than 0, that call ends with KSV_STOPPED. A fit then keeps the earlier model,
 * and a stream learner the rows so far. */
typedef int ksv_callback(void *context, double done);
/** Sets the callback, or removes it if that is NULL. `context` must outlive its use. */
KSV_API void ksv_on_progress(ksv_estimator *estimator, ksv_callback *callback, void *context);

/** Makes a fit end after about so many seconds, with the best model so far, which then depends on
 * the machine's speed. A learner that takes one step refuses it. 0 removes the limit. */
KSV_API void ksv_limit_time(ksv_estimator *estimator, double seconds);

/** Lets later fits and answers use so many threads, which end with each call, and change no result.
 * The default is 1. With 0, it is OMP_NUM_THREADS, or else the processors that the process may run
 * on. This call alone may overlap those that take the estimator as const. */
KSV_API void ksv_use_threads(ksv_estimator *estimator, size_t count);

/** ---- Saving and loading ---- */

/** Saves an estimator that has seen rows, without its callback, in memory. The caller passes
 * `*bytes` to free(). */
KSV_API ksv_status ksv_to_bytes(ksv_estimator *estimator, void **bytes, size_t *length,
                                ksv_error *error);
/** Makes an estimator from the bytes of ksv_to_bytes. */
KSV_API ksv_status ksv_from_bytes(ksv_estimator **estimator, const void *bytes, size_t length,
                                  ksv_error *error);
/** Saves the same as a model file of the kernsieve command. It replaces only a model, and only once
 * the new one is whole. It fails in a build without HDF5. */
KSV_API ksv_status ksv_save(ksv_estimator *estimator, const char *path, ksv_error *error);
/** Makes an estimator from a model file. It fails in a build without HDF5. */
KSV_API ksv_status ksv_load(ksv_estimator **estimator, const char *path, ksv_error *error);

/** ---- Descriptions ---- */

/** How far the learner has come. */
typedef struct {
    /** KSV_LIVE while a stream learner can go on. With `ridge` or `refit_ridge`, KSV_CONVERGED
     * speaks of the regularised system, and not of the residuals. */
    ksv_outcome outcome;
    /** The steps taken. For a stream learner, these are rows. */
    size_t steps;
    /** The centres with a weight other than 0. */
    size_t support_vectors;
    /** The kernel's length scale. */
    double sigma;
} ksv_summary;

/** Tells how far the learner has come. */
KSV_API ksv_summary ksv_summarise(const ksv_estimator *estimator);

/** What a model takes from a column. */
typedef enum {
    /** Nothing. */
    KSV_UNUSED_COLUMN,
    /** Numbers. */
    KSV_NUMBER_COLUMN,
    /** Categories, dates or times. */
    KSV_TEXT_COLUMN
} ksv_column_kind;

/** The error on rows that were held out in one way. */
typedef struct {
    /** random, group, time, levels or blocks. */
    const char *name;
    /** What it is the error for, in words that follow "the error". */
    const char *question;
    /** The rows that were held out. */
    size_t rows;
    /** The model's error on them. */
    double error;
    /** The baseline's error on them. */
    double trivial_error;
} ksv_held_out;

/** All that `kernsieve fit` and `kernsieve info` print. The library may add to the end of this.
 * Before any rows, only the first three fields, `settings` and `adapts` are set. */
typedef struct {
    /** The learner's name and parameters. */
    const ksv_component *learner;
    /** Whether it can take rows one at a time. */
    int is_stream;
    /** The answers for each row. */
    size_t outputs;
    /** Their names. */
    const char *const *output_names;
    /** The raw values that a row needs. In a series the oldest is first, as in v[t-2], v[t-1]. */
    size_t inputs;
    /** Their names. */
    const char *const *input_names;
    /** The columns of the training table. */
    size_t columns;
    /** The name of its column of functionals, or NULL. */
    const char *functional_column;
    /** The number of classes, or 0 in a regression. */
    size_t classes;
    /** Their labels. */
    const ksv_cell *labels;
    /** The rows that a series needs before its first prediction; else 0. */
    size_t earlier_rows;
    /** How many of `inputs` are categories, dates or times. */
    size_t text_inputs;
    /** The columns' names, ending with NULL. It is NULL if the table had no header. */
    const char *const *column_names;
    /** What the model takes from each column. */
    const ksv_column_kind *column_kinds;
    /** The first of `target_columns`. */
    size_t target_column;
    /** The number of `category_texts`. */
    size_t categories;
    /** The texts of all columns' categories, and of the labels, in the order of strcmp. */
    const char *const *category_texts;
    /** The number of `missing_markers`. */
    size_t markers;
    /** The further cells that count as missing. */
    const ksv_cell *missing_markers;
    /** The inputs that the learner gets, once the columns are prepared. */
    size_t prepared_inputs;
    /** The size of a model that has centres. */
    size_t centres;
    /** The size of any other model. */
    size_t features;
    /** The OpenBLAS core that trained it. Predictions on another may differ in the last bit. */
    const char *blas_core;
    /** Notes on the columns of its first table, ending with NULL. It may be NULL. */
    const char *const *notes;
    /** The rows that the latest ksv_fit_table learnt. */
    size_t training_rows;
    /** The rows that `train` left, or else those that auto kept from its choice. After
     * ksv_learn_table, they are all that it has predicted and then learnt since the estimator was
     * fitted or loaded. */
    size_t held_out_rows;
    /** The RMSE on those rows, or a classifier's error rate. */
    double held_out_error;
    /** How the model falls short of the settings, or NULL if it does not. */
    const char *warning;
    /** The held-out error of the mean, of the commonest class, or of a series' last value. */
    double trivial_error;
    /** In words, the settings that were chosen from the rows; else NULL. */
    const char *choice;
    /** With auto, how much each of `inputs` matters, out of 1. It may be NULL. */
    const double *shares;
    /** Whether auto found the error by cross-validation, in which each fold chose afresh. */
    int is_checked_by_folds;
    /** The column of each output, counted from 0. */
    const size_t *target_columns;
    /** With several outputs, the held-out RMSE of each. */
    const double *output_errors;
    /** The same for the baseline. */
    const double *trivial_output_errors;
    /** The settings as they were given, ending with NULL. It is NULL if they are lost. */
    const char *const *settings;
    /** The held-out log loss of a classifier that has just been fitted; else 0. */
    double log_loss;
    /** The same for a baseline that gives each class its share. */
    double trivial_log_loss;
    /** Likewise, the area under the ROC curve. It is NaN unless those rows have two classes. */
    double auc;
    /** The number of ways in which the latest fit held rows out. */
    size_t held_out_count;
    /** The error for each way. `held_out_error` is the greatest of these, and the figures beside it
     * are of the same rows. */
    const ksv_held_out *held_out;
    /** For each column, whether the model has learnt what a gap there means. */
    const unsigned char *had_gaps;
    /** After ksv_learn_table, `trivial_error` is that of the best of three baselines. This names
     * it, in words that follow "predicting". Otherwise it is NULL. */
    const char *baseline;
    /** Whether it is a stream learner that finds its own scaling and sigma, from one row on. */
    int adapts;
} ksv_description;

/** Describes the estimator. */
KSV_API const ksv_description *ksv_describe(const ksv_estimator *estimator);

/** What a raw input is. */
typedef enum {
    /** A number. */
    KSV_NUMBER_INPUT,
    /** A date or a time, in seconds from 1970. */
    KSV_TIME_INPUT,
    /** A category. */
    KSV_CATEGORY_INPUT
} ksv_input_type;

/** One raw input, as the rows that were learnt had it. */
typedef struct {
    /** What it is. */
    ksv_input_type type;
    /** Its least value. It is NaN for a category, and if it is not known. */
    double least;
    /** Likewise, its greatest value. */
    double greatest;
    /** The number of a category's values. */
    size_t levels;
} ksv_input_description;

/** Describes one of the description's `inputs`. */
KSV_API ksv_input_description ksv_describe_input(const ksv_estimator *estimator, size_t input);
/** Gives one of the values of an input that is a category. They are in order. */
KSV_API ksv_cell ksv_level_of(const ksv_estimator *estimator, size_t input, size_t level);
/** Gives the value of a learner's or a table's key, in one spelling, or NULL if there is no such
 * key. */
KSV_API const char *ksv_setting_text(const ksv_estimator *estimator, const char *key);

/** Gives each learner in turn, and NULL after the last. These last as long as the program. */
KSV_API const ksv_component *ksv_learner_at(size_t index);
/** Tells whether one of those learners can take rows one at a time. */
KSV_API int ksv_learner_streams(const ksv_component *learner);
/** Gives the keys that prepare a table. An estimator takes all but those of the type KSV_FILE. */
KSV_API const ksv_component *ksv_table_keys(void);

#ifdef __cplusplus
}
#endif

#endif
