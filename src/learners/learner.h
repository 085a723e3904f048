/* The interface that every learner implements. A learner is one file that defines one type table;
 * the build lists the tables in ksv_learner_types. */
#ifndef KSV_LEARNER_H
#define KSV_LEARNER_H

#include "base/cost.h"
#include "base/team.h"
#include "solvers/archive.h"
#include "solvers/model.h"

#define KSV_SINGH                                                                                  \
    "Singh, Ahuja and Moulin, Online learning with kernels: overcoming the growing sum problem, "  \
    "2012"
#define KSV_SCHABACK                                                                               \
    "Schaback and Werner, Greedy kernel techniques with applications to machine learning, 2003"

#define KSV_RAHIMI "Rahimi and Recht, Random features for large-scale kernel machines, 2007"

typedef struct ksv_learner ksv_learner;

typedef struct {
    ksv_component about;
    /* Raised, and announced in the changelog, with any change to the bits of its runs. */
    unsigned numerics_version;
    bool is_sharded, takes_functionals;
    bool takes_rows_once; /* a pool learner that cannot take more steps than there are rows */
    size_t state_size;
    /* Optional. Refuses settings that do not go together, and fills defaults that depend on others.
     */
    void (*check)(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape);
    ksv_cost (*cost)(const ksv_settings *settings, const ksv_shape *shape);
    /* Optional. Whether its old rows give way to new ones, so that their order is meant. */
    bool (*forgets)(const ksv_settings *settings);
    /* Optional. The model and the zeroed state exist already. */
    void (*start)(ksv_learner *learner);

    /* A stream learner predicts and then learns each of at most a tile of samples, in turn, and
     * counts them in `steps`. */
    void (*learn)(ksv_learner *learner, const ksv_samples *block, double *predictions);
    /* Or it takes one sample, and returns what it predicted before learning. */
    double (*learn_one)(ksv_learner *learner, const ksv_samples *sample);
    /* A pool learner takes one step on `train`, counts it, and sets an outcome if no other can
     * follow. */
    void (*step)(ksv_learner *learner);

    /* Optional. Brings the model's weights and `squared_norm` up to date. */
    void (*settle)(ksv_learner *learner);
    /* Optional, for a pool learner that knows them: the settled model's values on its shard. */
    void (*fitted)(ksv_learner *learner, double *out);
    /* Optional, for a stream learner: saves or loads its state, beyond the model. */
    void (*keep)(ksv_learner *learner, ksv_archive *archive);
} ksv_learner_type;

struct ksv_learner {
    const ksv_learner_type *type;
    ksv_scope *scope;
    ksv_settings settings;
    ksv_seed seed;
    ksv_team *team;
    const ksv_samples *train;
    ksv_model model;
    ksv_outcome outcome;
    size_t steps, updates;
    size_t idle_samples;    /* kept beside the centres */
    size_t conflict[2];     /* the training rows that made the run infeasible */
    double squared_norm;    /* NaN if the learner does not keep track of it */
    double largest_target;  /* that a stream learner has seen */
    bool has_bounded_steps; /* it cannot diverge, however large it predicts */
    void *state;
};

/* Ends with NULL. */
extern const ksv_learner_type *const ksv_learner_types[];

static inline const ksv_learner_type *ksv_learner_type_of(const ksv_settings *settings) {
    return (const ksv_learner_type *)settings->component;
}

static inline bool ksv_is_stream(const ksv_learner_type *type) {
    return !type->step;
}

const ksv_learner_type *ksv_learner_type_named(ksv_scope *scope, const char *name);
/* Such as "krls=2". */
const char *ksv_versioned_name(ksv_scope *scope, const ksv_component *learner);
void ksv_learner_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape);
/* Refuses rows whose derivatives, of this order, the learner or its kernel cannot take. */
void ksv_learner_check_order(ksv_scope *scope, const ksv_settings *settings, size_t order);
size_t ksv_learner_planned_steps(const ksv_settings *settings, size_t rows);

/* With a sigma of auto chosen from `train`, which may otherwise have no rows. */
ksv_kernel ksv_learner_kernel(ksv_scope *scope, const ksv_settings *settings,
                              const ksv_samples *train, ksv_seed seed);
/* The scope owns the learner. `settings` have been checked; they, `team` and `train` must outlive
 * it. A stream learner reads only the width of `train`. Targets are always normalised. */
ksv_learner *ksv_learner_new(ksv_scope *scope, const ksv_settings *settings,
                             const ksv_kernel *kernel, const ksv_samples *train, ksv_seed seed,
                             ksv_team *team);
/* With an empty model and no rows. A stream learner can then learn; a pool learner only predict. */
ksv_learner *ksv_learner_bare(ksv_scope *scope, const ksv_settings *settings,
                              const ksv_kernel *kernel, size_t inputs, ksv_seed seed);
/* Into a bare learner with the same settings. */
void ksv_learner_copy_model(ksv_learner *into, const ksv_learner *from);
/* All but the model, which is in place before this loads. */
void ksv_learner_keep(ksv_learner *learner, ksv_archive *archive);
/* For a stream learner, and at most a tile of samples. Stops early if the run gets an outcome. */
void ksv_learner_learn(ksv_learner *learner, const ksv_samples *block, double *predictions);
void ksv_learner_settle(ksv_learner *learner);
/* Of the settled model. */
double ksv_learner_norm(const ksv_learner *learner);

/* For the cost of a learner whose size depends on the data. */
static inline double ksv_guess_centres(const ksv_shape *shape) {
    return fmin((double)shape->train, 8 * sqrt((double)shape->train));
}

/* A stream learner with at most `terms` centres or features, which at each sample sweeps `sweeps`
 * triangular matrices of that size, and keeps `triangles` of them. */
ksv_cost ksv_stream_cost(const ksv_shape *shape, double terms, double sweeps, double triangles);

/* For `forgets`, in a learner with ksv_forgetting_param. */
bool ksv_has_forgetting(const ksv_settings *settings);

/* Parameters that several learners share. */
extern const ksv_param ksv_step_size_param, ksv_max_steps_param, ksv_ridge_param,
    ksv_noise_ridge_param, ksv_forgetting_param;

#endif
