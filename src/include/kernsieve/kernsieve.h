/* libkernsieve: online and greedy kernel learners. It needs no MPI, never prints or exits, and
 * keeps no global state. Threads may share an estimator only in calls that take it as const.
 *
 * In every call `error` may be NULL, and KSV_BAD_INPUT leaves the estimator as it was. Arguments
 * are borrowed only during the call. What a call returns belongs to the estimator, unless it says
 * otherwise, and lasts until the estimator is next trained or freed. */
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

/* A learner with the preparation of its inputs, and what it has learnt. */
typedef struct ksv_estimator ksv_estimator;

/* Accepts NULL. */
KSV_API void ksv_estimator_free(ksv_estimator *estimator);

/* ---- Matrices of numbers ---- */

/* Unless the settings prepare them, the inputs are used as they are: scale them first, and centre
 * the targets, since no learner has a bias term. Classes are the targets −1 and +1. */
typedef struct {
    size_t count;
    const double *x;                   /* count × inputs, row by row */
    const double *y;                   /* count × outputs; may be NULL for ksv_predict */
    const ksv_functional *functionals; /* NULL if every row is a value */
    const double *sample_weight; /* how many times each row counts in training; NULL for once */
} ksv_dataset;

/* `learner` and its `settings` are those of `kernsieve list`. The settings are "key=value" texts
 * and end with NULL; the list itself may be NULL. They may include "seed=N", "outputs=N", and the
 * table's keys scale, log, categorical, missing, outliers and class_weight, with the inputs named
 * by their numbers from 1. A list takes one setting for each item. */
KSV_API ksv_status ksv_estimator_new(ksv_estimator **estimator, const char *learner, size_t inputs,
                                     const char *const *settings, ksv_error *error);
/* Trains any learner afresh. On a failure the earlier model stays. It is a failure if a stream
 * learner must stop before the last row, or if rounding leaves a model worse than the mean. */
KSV_API ksv_status ksv_fit(ksv_estimator *estimator, const ksv_dataset *rows, ksv_error *error);

/* These two also serve an estimator that was trained on a table: `x` then holds the raw values of
 * its description's `input_names`, and two labels are -1 and 1, with an answer above 0 for the
 * second. More labels are given and answered by their indices. */

/* A stream learner predicts and then learns each row in turn; `predictions` may be NULL. A sigma of
 * auto, and any preparation, come from the first call's rows. A row that contradicts a stored one
 * gives KSV_FAILED, and the rows before it stay learnt; after any other KSV_FAILED, only ksv_fit
 * starts again. */
KSV_API ksv_status ksv_learn(ksv_estimator *estimator, const ksv_dataset *rows, double *predictions,
                             ksv_error *error);
/* An estimator for matrices that has learnt nothing predicts 0. */
KSV_API ksv_status ksv_predict(const ksv_estimator *estimator, const ksv_dataset *rows,
                               double *predictions, ksv_error *error);

/* ---- Tables, as the kernsieve command takes them ---- */

/* What the command makes of a cell's text: a number, a gap such as NA, or else that same text. */
KSV_API ksv_cell ksv_cell_of_text(const char *text);

/* With the settings and defaults of `kernsieve fit`, written as for ksv_estimator_new. */
KSV_API ksv_status ksv_estimator_for_tables(ksv_estimator **estimator, const char *const *settings,
                                            ksv_error *error);
/* As `kernsieve fit`. On a failure the earlier model stays. */
KSV_API ksv_status ksv_fit_table(ksv_estimator *estimator, const ksv_table *table,
                                 ksv_error *error);

/* In these two, `predictions` has room for rows × the description's `outputs`. Each is a value in
 * the target's units or, in a classifier, the index of a label; NaN if the row has none. */

/* As ksv_learn, but a row without a target is only predicted, and a series goes on from the rows
 * of earlier calls. If the first call has one row, and the learner is online_auto or sigma is auto,
 * it adapts as `kernsieve stream` does. */
KSV_API ksv_status ksv_learn_table(ksv_estimator *estimator, const ksv_table *table,
                                   double *predictions, ksv_error *error);
/* As `kernsieve predict`. */
KSV_API ksv_status ksv_predict_table(const ksv_estimator *estimator, const ksv_table *table,
                                     double *predictions, ksv_error *error);

/* Adds, for each of the description's `columns`, the rows in which that input is missing or is an
 * unknown category. */
KSV_API ksv_status ksv_count_gaps(const ksv_estimator *estimator, const ksv_table *table,
                                  size_t *counts, ksv_error *error);
/* Likewise, the unknown categories alone. */
KSV_API ksv_status ksv_count_unknown(const ksv_estimator *estimator, const ksv_table *table,
                                     size_t *counts, ksv_error *error);

/* ---- More than predictions ---- */

/* Room for what is wanted, row by row. All but `values` may be NULL. A row that has no answer gets
 * NaN. */
typedef struct {
    double *values;     /* rows × outputs, as from ksv_predict or ksv_predict_table */
    double *deviations; /* likewise: of the function, without the noise */
    double level;       /* between 0 and 1: the share of new rows that the next two are to hold */
    double *lows, *highs;
    double *probabilities; /* rows × classes */
    double *gradients; /* rows × outputs × inputs; NaN for an input that is missing, or no number */
    unsigned char
        *is_outside; /* for each row, whether an input lies outside the range that was learnt */
} ksv_answers;

/* KSV_BAD_INPUT if the model cannot give something that is wanted. Error bars factor the centres'
 * matrix in each call, and a batch learner's probabilities are calibrated in each, so ask for many
 * rows at once. */
KSV_API ksv_status ksv_answer(const ksv_estimator *estimator, const ksv_dataset *rows,
                              const ksv_answers *wanted, ksv_error *error);
KSV_API ksv_status ksv_answer_table(const ksv_estimator *estimator, const ksv_table *table,
                                    const ksv_answers *wanted, ksv_error *error);

/* As ksv_learn_table, with each row's interval or probabilities from before it was learnt. It gives
 * no deviations, gradients or `is_outside`. */
KSV_API ksv_status ksv_answer_and_learn_table(ksv_estimator *estimator, const ksv_table *table,
                                              const ksv_answers *wanted, ksv_error *error);

/* As `kernsieve suggest`: the numbers, from 0, of the `count` candidates that are best to learn
 * next. */
KSV_API ksv_status ksv_suggest(const ksv_estimator *estimator, const ksv_dataset *candidates,
                               size_t count, size_t *picks, ksv_error *error);
KSV_API ksv_status ksv_suggest_table(const ksv_estimator *estimator, const ksv_table *candidates,
                                     size_t count, size_t *picks, ksv_error *error);

/* The same, with the goal of finding the least or the greatest value of a single output. */
typedef enum { KSV_EXPLORE, KSV_MINIMUM, KSV_MAXIMUM } ksv_goal;
KSV_API ksv_status ksv_suggest_for(const ksv_estimator *estimator, ksv_goal goal,
                                   const ksv_dataset *candidates, size_t count, size_t *picks,
                                   ksv_error *error);
KSV_API ksv_status ksv_suggest_table_for(const ksv_estimator *estimator, ksv_goal goal,
                                         const ksv_table *candidates, size_t count, size_t *picks,
                                         ksv_error *error);

/* As `kernsieve export`. `name` begins the names that the C source defines. The caller passes
 * `*source` to free(). */
KSV_API ksv_status ksv_export(const ksv_estimator *estimator, const char *name, char **source,
                              ksv_error *error);

/* As `kernsieve info --json`: the held-out predictions, and how the model depends on its main
 * inputs. The caller passes `*json` to free(). */
KSV_API ksv_status ksv_inspect(const ksv_estimator *estimator, char **json, ksv_error *error);

/* ---- Progress, time and threads ---- */

/* Is told the fraction of a training call that is done, and must not use the estimator. Returning
 * other than 0 ends that call with KSV_STOPPED: a fit keeps the earlier model, and a stream learner
 * the rows so far. */
typedef int ksv_callback(void *context, double done);
/* `context` must outlive its use. A NULL callback removes it. */
KSV_API void ksv_on_progress(ksv_estimator *estimator, ksv_callback *callback, void *context);

/* After about so many seconds, a fit ends with the best model so far, which then depends on the
 * machine's speed. A learner that takes one step refuses it. 0 removes the limit. */
KSV_API void ksv_limit_time(ksv_estimator *estimator, double seconds);

/* Later fits and answers may use so many threads, which end with each call, and change no result.
 * The default is 1. With 0, it is OMP_NUM_THREADS, or else the processors that the process may run
 * on. This call alone may overlap those that take the estimator as const. */
KSV_API void ksv_use_threads(ksv_estimator *estimator, size_t count);

/* ---- Saving and loading an estimator that has seen rows, without its callback ---- */

/* The caller owns `*bytes`, and passes it to free(). */
KSV_API ksv_status ksv_to_bytes(ksv_estimator *estimator, void **bytes, size_t *length,
                                ksv_error *error);
KSV_API ksv_status ksv_from_bytes(ksv_estimator **estimator, const void *bytes, size_t length,
                                  ksv_error *error);
/* The model files of the kernsieve command. Both fail in a build without HDF5. Saving replaces only
 * a model, and only once the new one is whole. */
KSV_API ksv_status ksv_save(ksv_estimator *estimator, const char *path, ksv_error *error);
KSV_API ksv_status ksv_load(ksv_estimator **estimator, const char *path, ksv_error *error);

/* ---- Descriptions ---- */

typedef struct {
    ksv_outcome outcome; /* KSV_LIVE while a stream learner can go on */
    size_t steps, support_vectors;
    double sigma;
} ksv_summary;

KSV_API ksv_summary ksv_summarise(const ksv_estimator *estimator);

/* What a model takes from a column. Categories, dates and times are text. */
typedef enum { KSV_UNUSED_COLUMN, KSV_NUMBER_COLUMN, KSV_TEXT_COLUMN } ksv_column_kind;

/* The error on rows that were held out in one way. */
typedef struct {
    const char *name;     /* random, group, time, levels or blocks */
    const char *question; /* what it is the error for, in words that follow "the error" */
    size_t rows;
    double error, trivial_error;
} ksv_held_out;

/* The library may add to the end of this. Before any rows, only the first three fields and
 * `settings` are set. */
typedef struct {
    const ksv_component *learner;
    int is_stream;
    size_t outputs;
    const char *const *output_names;
    size_t
        inputs; /* the raw values that a row needs; in a series, oldest first, as v[t-2], v[t-1] */
    const char *const *input_names;
    size_t columns;                /* of the training table */
    const char *functional_column; /* NULL if it had none */
    size_t classes;                /* 0 in a regression */
    const ksv_cell *labels;
    size_t earlier_rows;             /* that a series needs before its first prediction; else 0 */
    size_t text_inputs;              /* those of `inputs` that are categories, dates or times */
    const char *const *column_names; /* ends with NULL; NULL if the table had no header */
    const ksv_column_kind *column_kinds;
    size_t target_column;
    size_t categories;
    const char *const *category_texts; /* of all its columns, and the labels, in strcmp's order */
    size_t markers;
    const ksv_cell *missing_markers;
    size_t prepared_inputs;
    size_t centres, features;
    const char *blas_core; /* that trained it; predictions on another may differ in the last bit */
    const char *const *notes; /* on the columns of its first table, ending with NULL; may be NULL */
    /* Of the latest ksv_fit_table. The held-out rows are those that `train` leaves, or else those
     * that auto kept from its choice. After ksv_learn_table they are all that it has predicted and
     * then learnt since the estimator was fitted or loaded. */
    size_t training_rows, held_out_rows;
    double held_out_error; /* the RMSE, or a classifier's error rate */
    const char *warning;   /* how the model falls short of the settings; NULL if it does not */
    double trivial_error;  /* likewise, of the mean, the larger class or a series' last value */
    const char *choice;    /* in words, the settings that were chosen from the rows; else NULL */
    const double *shares;  /* with auto, how much each of `inputs` matters, out of 1; may be NULL */
    int is_checked_by_folds;      /* auto made its whole choice again to find the error, perhaps
                                     otherwise */
    const size_t *target_columns; /* one for each of `outputs`; target_column is the first */
    const double *output_errors,
        *trivial_output_errors;  /* with several outputs, the RMSE of each */
    const char *const *settings; /* as they were given, ending with NULL; NULL if they are lost */
    /* Of a classifier that has just been fitted, on the same held-out rows; else 0. The baseline
     * gives each class its share. The area under the ROC curve is NaN unless those rows have two
     * classes. */
    double log_loss, trivial_log_loss, auc;
    /* Of the latest fit. `held_out_error` is the greatest of these, and the figures beside it are
     * of the same rows. */
    size_t held_out_count;
    const ksv_held_out *held_out;
    const unsigned char
        *had_gaps; /* for each column, whether it has learnt what a gap there means */
    /* After ksv_learn_table, `trivial_error` is that of the best of three baselines. This names it,
     * in words that follow "predicting"; else it is NULL. */
    const char *baseline;
} ksv_description;

KSV_API const ksv_description *ksv_describe(const ksv_estimator *estimator);
typedef enum { KSV_NUMBER_INPUT, KSV_TIME_INPUT, KSV_CATEGORY_INPUT } ksv_input_type;

typedef struct {
    ksv_input_type type;
    /* Of the rows that were learnt; a time is in seconds from 1970. NaN for a category, and if they
     * are not known. */
    double least, greatest;
    size_t levels; /* of a category */
} ksv_input_description;

/* Of one of the description's `inputs`, and of one of its levels, in order. */
KSV_API ksv_input_description ksv_describe_input(const ksv_estimator *estimator, size_t input);
KSV_API ksv_cell ksv_level_of(const ksv_estimator *estimator, size_t input, size_t level);
/* The value of a learner's or a table's key, in one spelling; NULL if there is no such key. */
KSV_API const char *ksv_setting_text(const ksv_estimator *estimator, const char *key);

/* Each learner in turn, and NULL after the last. These last as long as the program. */
KSV_API const ksv_component *ksv_learner_at(size_t index);
/* Whether one of those can take rows one at a time. */
KSV_API int ksv_learner_streams(const ksv_component *learner);
/* The keys that prepare a table. An estimator takes all but those of the type KSV_FILE. */
KSV_API const ksv_component *ksv_table_keys(void);

#ifdef __cplusplus
}
#endif

#endif
