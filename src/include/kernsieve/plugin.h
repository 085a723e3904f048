/* Your own learners, problems and metrics in C. `kernsieve new mine.c` writes an example, and the
 * manual's page on plug-ins explains it. A plug-in links no library: it reaches ours through `ksv`.
 */
#ifndef KERNSIEVE_PLUGIN_H
#define KERNSIEVE_PLUGIN_H

#include "parameters.h"

#include <stddef.h>

/* Of these structs. A plug-in for another version is refused. The table of functions may grow at
 * its end without a new version. */
#define KSV_PLUGIN_VERSION 2
#define KSV_PLUGIN_ARRAYS 16

/* One run. Keep what must last in ksv->array, and never in a static variable. */
typedef struct {
    const double *params; /* yours, in order: a flag is 0 or 1, a choice its index, unset NaN */
    size_t inputs;        /* of a row */
    size_t step;          /* the steps so far; for a stream learner, rows */
    double sigma;         /* the kernel's length scale */
} ksv_context;

/* The model is f(x) = sum of weights[j] * terms(x)[j]. An `x` is one row's inputs. A pointer that
 * is returned holds until the centres change, and that of `terms` until a call with another x. */
typedef struct {
    size_t (*size)(ksv_context *self);
    double *(*weights)(ksv_context *self);
    /* The kernel between x and each centre, or the random features of x. */
    const double *(*terms)(ksv_context *self, const double *x);
    double (*value)(ksv_context *self, const double *x);
    /* weights += factor * terms(x) */
    void (*move_weights)(ksv_context *self, const double *x, double factor);
    /* weights *= 1 - loss */
    void (*shrink)(ksv_context *self, double loss);

    /* `x` points at a row that this call was given; with a `predict` of your own, anywhere. */
    void (*add_centre)(ksv_context *self, const double *x, double weight);
    /* The later centres move down. */
    void (*remove_centre)(ksv_context *self, size_t index);
    const double *(*centre)(ksv_context *self, size_t index);
    /* The nearest centre's index. Without centres, the distance is infinite. */
    size_t (*nearest)(ksv_context *self, const double *x, double *distance);
    double (*kernel)(ksv_context *self, const double *a, const double *b);

    /* The run's array of that number, below KSV_PLUGIN_ARRAYS, with at least `count` values. New
     * values are 0. It may move when it grows, and it is saved with the model. */
    double *(*array)(ksv_context *self, size_t number, size_t count);
    /* Replaces b by the solution of A x = b. A is symmetric, and stored row by row; only its lower
     * triangle is read. Returns 0, and leaves b, unless A is positive definite. */
    int (*solve)(ksv_context *self, const double *a, size_t size, double *b);

    /* From the run's own stream: in (0, 1), and standard normal. */
    double (*uniform)(ksv_context *self);
    double (*normal)(ksv_context *self);
    /* Unlike the C library's, these give the same bits on every processor. */
    double (*exp)(double x), (*log)(double x), (*sin)(double x), (*cos)(double x);

    /* A long `fit` tells the share that is done. If the job must stop, this does not return. */
    void (*report)(ksv_context *self, double done);
    /* Ends the job with this message, and does not return. */
    void (*fail)(ksv_context *self, const char *message);

    /* For `fit` and `step`: the kernel between x and every training row. It holds until the next
     * call. */
    const double *(*column)(ksv_context *self, const double *x);
    /* What a given row or a centre tells: 0 is a value, k > 0 the derivative along input k - 1, and
     * -1 the Laplacian. Any other point is a value. In every function above, x stands for its
     * functional divided by that functional's norm, and the targets are divided likewise. */
    int (*functional)(ksv_context *self, const double *x);
    /* For `make`: after this step, the test rows are a copy of these, which are as many. Steps must
     * rise from call to call. */
    void (*change_test)(ksv_context *self, size_t step, const double *x, const double *y);
} ksv_functions;

extern const ksv_functions *ksv __attribute__((visibility("hidden")));

typedef enum {
    KSV_SUM_OF_CENTRES,  /* gains the parameters kernel, sigma and degree */
    KSV_SUM_OF_FEATURES, /* gains kernel, sigma, features and map */
    KSV_OWN_MODEL        /* has no kernel, and needs `predict` */
} ksv_plugin_model;

typedef struct {
    const char *name, *summary, *paper;
    const ksv_param *params; /* reals, integers, flags and choices; ends with {0}, or is NULL */
    ksv_plugin_model model;
    int only_appends; /* a promise to change the model only by add_centre and shrink; faster */
    int forgets;      /* old rows give way to new ones, so `fit` must keep their order */
    /* Give one. A stream learner gets each row with what the model predicted for it. */
    void (*learn)(ksv_context *self, const double *x, double y, double prediction);
    void (*fit)(ksv_context *self, const double *x, const double *y, size_t rows);
    /* Optional: */
    const char *(*check)(const double *params); /* why they do not go together; else NULL */
    void (*start)(ksv_context *self);           /* before the first row */
    double (*predict)(ksv_context *self, const double *x); /* in place of f; changes nothing */
    /* In place of `learn` or `fit`: takes one step on all rows, and returns 1; or returns 0 if it
     * has none left. The learner gains the parameters max_steps and epsilon. */
    int (*step)(ksv_context *self, const double *x, const double *y, size_t rows);
    int takes_functionals; /* a sum of centres with `fit` or `step` may take derivative rows */
    /* Optional, for the metric of that name: the floating-point operations of a stream learner's
     * next row, or of a batch learner's work so far. It changes nothing. */
    double (*operations)(ksv_context *self);
} ksv_plugin_learner;

/* Gains the parameters samples and test_samples. */
typedef struct {
    const char *name, *summary, *paper;
    const ksv_param *params;
    size_t inputs; /* with 0, it gains a parameter of that name */
    int is_in_time_order;
    /* Fills x and y with the training rows, and then the test rows. */
    void (*make)(ksv_context *self, double *x, double *y, size_t train, size_t test);
    size_t outputs;  /* targets of a row, which follow each other in y; 0 stands for 1 */
    int has_symbols; /* the sign of each target is a bit, so bit_error_rate applies */
} ksv_plugin_problem;

/* The test set at one record, row by row and in the data's own units. */
typedef struct {
    size_t rows, outputs;
    const double *x, *y, *predictions;
    const double *weights; /* NULL if all rows count once */
    size_t size;           /* of the model; 0 if the learner does not tell it */
} ksv_predictions;

typedef struct {
    const char *name, *summary;
    /* NaN if it has no value. Its arrays last for this call only. */
    double (*measure)(ksv_context *self, const ksv_predictions *test);
} ksv_plugin_metric;

/* A positive definite kernel. Give `radial` or `value`. Threads may call these at once. */
typedef struct {
    const char *name, *summary;
    /* Of r = |a - b| / sigma. It must be 1 at 0. */
    double (*radial)(double r, size_t inputs);
    /* Any other kernel, of at most 4096 inputs. */
    double (*value)(const double *a, const double *b, size_t inputs, double sigma);
    /* Optional, with `radial`: its derivative by r, for gradients and for the learner auto. */
    double (*derivative)(double r, size_t inputs);
    /* Optional, with `radial`, for random features: if the kernel is the mean of exp(-t^2 r^2 / 2)
     * over a random t, the quantile of t at p. */
    double (*mixing)(double p);
} ksv_plugin_kernel;

typedef struct {
    int version;
    size_t table_size;
    const ksv_functions **table;
    const ksv_plugin_learner *learners;
    const ksv_plugin_problem *problems;
    const ksv_plugin_metric *metrics;
    const ksv_plugin_kernel *kernels;
} ksv_plugin;

/* These lists end with a NULL name. */
#define KSV_LEARNERS(...) .learners = ((const ksv_plugin_learner[]){__VA_ARGS__, {0}})
#define KSV_PROBLEMS(...) .problems = ((const ksv_plugin_problem[]){__VA_ARGS__, {0}})
#define KSV_KERNELS(...) .kernels = ((const ksv_plugin_kernel[]){__VA_ARGS__, {0}})
#define KSV_METRICS(...) .metrics = ((const ksv_plugin_metric[]){__VA_ARGS__, {0}})

/* Once, at the end of the file, with any of those lists. */
#define KSV_PLUGIN(...)                                                                            \
    const ksv_functions *ksv;                                                                      \
    __attribute__((visibility("default"))) const ksv_plugin kernsieve_plugin = {                   \
        .version = KSV_PLUGIN_VERSION, .table_size = sizeof *ksv, .table = &ksv, __VA_ARGS__}

#endif
