/* The interface that every learner implements. A learner is one file that defines one type table;
 * the build lists the tables in ksv_learner_types. */
#pragma once

#include "base/cost.h"
#include "base/observer.h"
#include "base/team.h"
#include "solvers/kept_posterior.h"
#include "solvers/state.h"

#define KSV_SINGH                                                                                  \
    "Singh, Ahuja and Moulin, Online learning with kernels: overcoming the growing sum problem, "  \
    "2012"
#define KSV_SCHABACK                                                                               \
    "Schaback and Werner, Greedy kernel techniques with applications to machine learning, 2003"

#define KSV_RAHIMI "Rahimi and Recht, Random features for large-scale kernel machines, 2007"

typedef struct ksv_learner ksv_learner;

/* What the model is a weighted sum of. The first two need the parameters kernel and sigma, and
 * random features also need features and map. A mixture is that of solvers/experts.h. An opaque
 * model is a plug-in's, and has no terms that we can see. */
typedef enum {
    KSV_CENTRES,
    KSV_RANDOM_FEATURES,
    KSV_INPUTS,
    KSV_MIXTURE,
    KSV_OPAQUE
} ksv_model_kind;

typedef enum {
    KSV_STREAM,    /* a step is one row, in order */
    KSV_ONE_STEP,  /* a batch learner, which sees all rows */
    KSV_MANY_STEPS /* a batch learner that goes on until its parameter epsilon or max_steps */
} ksv_pace;

/* A stream learner's floating-point operations at each row, beyond one evaluation of its m terms
 * and one update of their weights. Only the leading terms count. */
typedef struct {
    double columns; /* further evaluations */
    double squares; /* times m² */
    double (*other)(const ksv_learner *learner);
} ksv_row_arithmetic;

typedef struct {
    ksv_component about;
    ksv_model_kind model;
    ksv_pace pace;
    const void *rule; /* in a family that shares its code, tells that code which variant this is */
    /* Raised, and announced in the changelog, with any change to the results of its runs. */
    unsigned numerics_version;
    bool is_sharded, takes_functionals, takes_weights;
    bool shares_centres; /* among several outputs; any other learner gets a learner for each */
    bool has_power; /* its model is a Gaussian process's mean, given its centres and its `ridge` */
    bool takes_rows_once; /* a batch learner that cannot take more steps than there are rows */
    bool keeps_deadline;  /* its steps watch the observer's, so the training loop need not */
    bool scales_itself;   /* a stream learner that takes rows in any units */
    bool is_complex;      /* see learners/complex_filter.h */
    bool hides_size, cannot_save, cannot_be_tuned;
    size_t state_size;
    /* Optional. Refuses settings that do not go together, and fills defaults that depend on others.
     */
    void (*check)(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape);
    /* Optional. Whether the other settings leave this one no effect, so that run keys omit it. */
    bool (*ignores)(const ksv_settings *settings, const ksv_param *param);
    /* What a max_steps of auto allows, if it takes that. */
    size_t (*usual_steps)(size_t rows);
    /* Of a run that takes so many steps. */
    ksv_cost (*cost)(const ksv_settings *settings, const ksv_shape *shape, size_t steps);
    ksv_row_arithmetic arithmetic;
    /* Optional. Whether its old rows give way to new ones, so that their order is meant. */
    bool (*forgets)(const ksv_settings *settings);
    /* Optional. Reads the settings into the state, once. The model and the zeroed state exist. */
    void (*start)(ksv_learner *learner);

    /* A stream learner predicts and then learns each of at most a tile of samples, in turn, and
     * counts them in `steps`. */
    void (*learn)(ksv_learner *learner, const ksv_samples *block, double *predictions);
    /* Or it takes one sample, and returns what it predicted before learning. */
    double (*learn_one)(ksv_learner *learner, const ksv_samples *sample);
    /* A batch learner takes one step on `train`, counts it, and sets an outcome if no other can
     * follow. */
    void (*step)(ksv_learner *learner);

    /* Optional. Brings the model's weights and `squared_norm` up to date. */
    void (*finalise)(ksv_learner *learner);
    /* Optional, for a batch learner that knows them: the finalised model's values on its shard, if
     * it has one output. */
    void (*fitted)(ksv_learner *learner, double *out);
    /* Optional. In words, the setting that keeps it from meeting epsilon; NULL if none does. */
    const char *(*smoothing)(const ksv_learner *learner);
    /* Optional, for a network: the mean squared distance of its nodes from their average. */
    double (*disagreement)(const ksv_learner *learner);
    /* Optional, for a plug-in. Predicts in place of the model's sum. */
    ksv_answerer *answer;
    /* Optional. The processor time so far of another process that does its work. */
    double (*outside_seconds)(const void *rule);
    /* Optional. Saves or loads its state, beyond the model. */
    void (*serialise)(ksv_learner *learner, ksv_archive *archive);
    /* Optional, for a batch learner: the same for a checkpoint. It may also keep the loops of its
     * step. A step that a checkpoint has cut is called again. */
    void (*serialise_work)(ksv_learner *learner, ksv_archive *archive);
} ksv_learner_type;

struct ksv_learner {
    const ksv_learner_type *type;
    ksv_scope *scope;
    ksv_settings settings;
    ksv_seed seed;
    ksv_team *team;
    ksv_observer observer;     /* while it is being trained */
    double done_before, share; /* of that work: what came before its steps, and their part */
    const ksv_samples *train;
    ksv_model model;
    ksv_outcome outcome;
    size_t steps, updates;
    size_t idle_samples;            /* kept beside the centres */
    size_t conflict[2];             /* the training rows that made the run infeasible */
    double squared_norm;            /* NaN if the learner does not keep track of it */
    double largest_target;          /* that a stream learner has seen */
    bool has_bounded_steps;         /* it cannot diverge, however large it predicts */
    ksv_posterior_cache *posterior; /* for error bars, if it has a power function */
    void *state;
    double *room;             /* for the training loop: two values for each target of a tile */
    ksv_learner **per_output; /* if it is not NULL, they do the learning, and there is no state */
};

/* Ends with NULL. Loading a plug-in replaces it with a longer list. */
extern const ksv_learner_type *const *ksv_learner_types;

static inline const ksv_learner_type *ksv_learner_type_of(const ksv_settings *settings) {
    return (const ksv_learner_type *)settings->component;
}

static inline bool ksv_is_stream(const ksv_learner_type *type) {
    return type->pace == KSV_STREAM;
}

static inline bool ksv_has_kernel(const ksv_settings *settings) {
    return ksv_learner_type_of(settings)->model <= KSV_RANDOM_FEATURES;
}

/* Whether a setting has no effect, so that run keys omit it. */
bool ksv_ignores(const ksv_settings *settings, const ksv_param *param);

/* Whether it is a stream learner that needs no block of first rows for its scaling and sigma. */
static inline bool ksv_adapts(const ksv_settings *settings) {
    const ksv_learner_type *type = ksv_learner_type_of(settings);
    return type->scales_itself || (ksv_is_stream(type) && ksv_has_kernel(settings) &&
                                   !ksv_setting(settings, "sigma")->is_set);
}

/* Of those that do its work: one for each output, or else itself. */
static inline size_t ksv_learner_count(const ksv_learner *learner) {
    return learner->per_output ? learner->model.outputs : 1;
}

static inline ksv_learner *ksv_output_learner(const ksv_learner *learner, size_t index) {
    return learner->per_output ? learner->per_output[index] : (ksv_learner *)learner;
}

/* The `ridge` of a learner whose model is a Gaussian process's mean; else 0. */
static inline double ksv_noise_ridge(const ksv_learner *learner) {
    return learner->type->has_power ? ksv_number(&learner->settings, "ridge") : 0;
}

/* Whether `tune: true` searches this parameter of the learner. */
bool ksv_is_searched(const ksv_component *learner, const ksv_param *param);
/* Refuses `tune: true` for a plug-in that it would leave untuned. */
void ksv_require_ranges(ksv_scope *scope, const ksv_component *learner);

static inline bool ksv_has_failed(ksv_outcome outcome) {
    return outcome == KSV_DIVERGED || outcome == KSV_INFEASIBLE;
}

const ksv_learner_type *ksv_learner_type_named(ksv_scope *scope, const char *name);
/* Such as "krls=2". */
const char *ksv_versioned_name(ksv_scope *scope, const ksv_component *learner);
/* Tuned settings are left as they are. */
void ksv_learner_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape);
/* The same for one candidate, but it answers and does not fail. */
bool ksv_learner_suits(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape);
/* Refuses rows whose derivatives, of this order, the learner or its kernel cannot take. */
void ksv_learner_check_order(ksv_scope *scope, const ksv_settings *settings, size_t order);
/* `stored` was made with that plug-in. `other` is the loaded one that stands in its place, or NULL.
 */
_Noreturn void ksv_refuse_without_plugin(ksv_scope *scope, const char *stored, const char *plugin,
                                         const char *checksum, const char *other);
void ksv_require_saving(ksv_scope *scope, const ksv_component *learner);
/* Refuses a learner whose model is not our sum, for work that reads its terms. */
void ksv_require_terms(ksv_scope *scope, const ksv_learner_type *type, const char *work);
/* Of all its outputs. */
ksv_cost ksv_learner_cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps);
/* Floating-point operations: of one term of the model, with its part in a sum; of a stream
 * learner's next row; and, by its cost, of a batch learner's steps so far. */
double ksv_term_operations(const ksv_learner *learner);
double ksv_row_operations(const ksv_learner *learner);
double ksv_batch_operations(const ksv_learner *learner);
size_t ksv_learner_planned_steps(const ksv_settings *settings, size_t rows);

/* With a sigma of auto chosen from `train`, which may otherwise have no rows. */
ksv_kernel ksv_learner_kernel(ksv_scope *scope, const ksv_settings *settings,
                              const ksv_samples *train, ksv_seed seed);
ksv_kernel ksv_learner_kernel_with_sigma(ksv_scope *scope, const ksv_settings *settings,
                                         size_t inputs, double sigma);
/* Refuses a sigma of auto with too few rows to choose it from. */
void ksv_require_sigma(ksv_scope *scope, const ksv_settings *settings, size_t rows);
/* The scope owns the learner. `settings` have been checked; they, `team` and the rows of `train`
 * must outlive it. `team` is NULL for one that works alone. A stream learner reads only the width
 * of `train`, and a batch learner with no rows can only predict. Targets are always normalised. */
ksv_learner *ksv_learner_new(ksv_scope *scope, const ksv_settings *settings,
                             const ksv_kernel *kernel, const ksv_samples *train, ksv_seed seed,
                             ksv_team *team);
/* A batch learner's model alone, without its rows or its state. */
ksv_learner *ksv_learner_copy_model(ksv_scope *scope, const ksv_learner *from);
/* Tells the observer the fraction that is done, which may stop the work. */
void ksv_learner_report(const ksv_learner *learner, double done);
/* Saves or loads its model at the root, and the rest in the group `state`. */
void ksv_learner_serialise(ksv_learner *learner, const ksv_archive *root);
/* A plug-in's `fit` is one call, which cannot be cut, and Python's steps keep their state. */
static inline bool ksv_can_resume(const ksv_learner_type *type) {
    return ksv_is_stream(type) ? !type->cannot_save : !type->about.plugin || type->serialise_work;
}

/* All of it, for a checkpoint. Loads into a new learner on the same rows. */
void ksv_learner_serialise_work(ksv_learner *learner, const ksv_archive *archive);
/* For a stream learner, and at most a tile of samples. Stops early if the run gets an outcome. */
void ksv_learner_learn(ksv_learner *learner, const ksv_samples *block, double *predictions);
/* For a batch learner. */
void ksv_learner_step(ksv_learner *learner);
/* Lets a stream learner go on after the row that was infeasible. */
void ksv_learner_pass_over(ksv_learner *learner);
void ksv_learner_finalise(ksv_learner *learner);
/* Of the finalised model. */
double ksv_learner_norm(const ksv_learner *learner);
bool ksv_learner_is_finite(const ksv_learner *learner);
/* Its centres or features; and its centres with a weight other than 0. */
size_t ksv_learner_size(const ksv_learner *learner);
size_t ksv_learner_support(const ksv_learner *learner);
/* Fails if the run has diverged or is infeasible. `lines`, if not NULL, has the lines of the two
 * rows in conflict. */
void ksv_require_model(ksv_scope *scope, const ksv_learner *learner, const size_t *lines);
/* Also fails if a stream learner has had to stop, though its model still predicts. */
void ksv_require_all_learnt(ksv_scope *scope, const ksv_learner *learner, const size_t *lines);

/* For the cost of a learner whose size depends on the data. */
static inline double ksv_guess_centres(const ksv_shape *shape) {
    const double centres_per_root = 8;
    return fmin((double)shape->train, centres_per_root * sqrt((double)shape->train));
}

/* A stream learner's work at each row. */
typedef struct {
    double terms;     /* centres or features, at most */
    double sweeps;    /* of a triangular matrix of that size */
    double triangles; /* that it keeps */
} ksv_row_work;

ksv_cost ksv_stream_cost(const ksv_shape *shape, ksv_row_work work);
/* For `cost`, in a learner that keeps a covariance of its `features`. */
ksv_cost ksv_recursion_cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps);

/* For `forgets`, in a learner with ksv_forgetting_param. */
bool ksv_has_forgetting(const ksv_settings *settings);

/* Parameters that several learners share. */
extern const ksv_param ksv_step_size_param, ksv_max_steps_param, ksv_ridge_param,
    ksv_noise_ridge_param, ksv_forgetting_param;
