/* The interface that every problem implements. A problem is one file that defines one type table;
 * the build lists the tables in ksv_problem_types. */
#pragma once

#include "base/random.h"
#include "base/sharding.h"
#include "prepare/noise.h"
#include "prepare/structure.h"
#include "problems/noise.h"

/* The test set after a step. It has as many rows as the one before, and may share its `x`. */
typedef struct {
    size_t step;
    ksv_samples test;
} ksv_test_change;

/* One trial's data, encoded but not prepared. */
typedef struct {
    ksv_samples train, test;
    ksv_test_change *changes; /* in the order of their steps */
    size_t change_count;
    const double *clean_targets; /* of the training rows, without their noise; may be NULL */
    bool is_in_time_order;
    ksv_schema *schema;             /* NULL unless the rows come from a table */
    const size_t *rows;             /* then the table's row of each training sample */
    const ksv_structure *structure; /* of those rows, if the settings ask for one */
} ksv_data;

typedef struct {
    ksv_settings settings;
    const char *label;                   /* NULL if it has none */
    size_t table_rows;                   /* that are usable; 0 for a generated problem */
    const ksv_table *table, *test_table; /* the files that the settings name, already read */
    ksv_shape shape;
    const char *const *targets; /* the columns that are learnt, or a generated problem's names for
                                   several outputs; else NULL */
    const char *const *notes;   /* what was done with the others; NULL for a generated problem */
    const char
        *roles; /* a letter for each column, if the settings alone do not give them; or NULL */
} ksv_problem;

typedef struct {
    ksv_component about;
    /* For ksv_prepare_samples: the count of inputs, or else the parameter that gives it. */
    size_t inputs;
    const char *inputs_key;
    bool is_series;
    bool has_symbols;       /* the sign of each target is a bit */
    bool has_clean_targets; /* its data have them */
    /* Refuses bad settings and data, fills defaults that depend on others, and sets the shape. */
    void (*prepare)(ksv_scope *scope, ksv_problem *problem);
    /* By every rank of the team, which then holds the inputs. It may be NULL. */
    ksv_data (*generate)(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team);
} ksv_problem_type;

/* Ends with NULL. Loading a plug-in replaces it with a longer list. */
extern const ksv_problem_type *const *ksv_problem_types;

static inline const ksv_problem_type *ksv_problem_type_of(const ksv_problem *problem) {
    return (const ksv_problem_type *)problem->settings.component;
}

/* 0 unless it is a regression with several. */
static inline size_t ksv_several_outputs(const ksv_problem *problem) {
    return problem->shape.outputs > 1 && !problem->shape.is_classification ? problem->shape.outputs
                                                                           : 0;
}

/* The one in force after so many rows. */
const ksv_samples *ksv_test_set(const ksv_data *data, size_t step);
/* Adds a change, and returns it with the inputs of before and zeroed targets. */
ksv_samples *ksv_change_test(ksv_scope *scope, ksv_data *data, size_t step);

const ksv_problem_type *ksv_problem_type_named(ksv_scope *scope, const char *name);

/* For `prepare`, where that is all, and the type fixes the inputs. */
void ksv_prepare_samples(ksv_scope *scope, ksv_problem *problem);
/* For generated problems: zeroed rows of the problem's shape. */
ksv_data ksv_data_new(ksv_scope *scope, const ksv_problem *problem, ksv_team *team);
/* Hands such rows to a team after they were made whole, which a problem of few inputs can afford.
 * Changes of the test set come afterwards.
 */
ksv_data ksv_data_sharded(ksv_scope *scope, ksv_data data, ksv_team *team);
/* Draws the inputs of each row that this rank holds uniformly from [low, high], from a stream of
 * its own. */
void ksv_draw_rows(ksv_samples *rows, ksv_seed seed, ksv_purpose purpose, double low, double high);
/* So many normal draws in time order, each from a stream of its own. */
double *ksv_draw_normals(ksv_scope *scope, size_t count, ksv_seed seed, ksv_purpose purpose,
                         double deviation);
/* Adds the settings' noise to the training targets, and keeps the clean ones. See
 * ksv_noisy_targets. */
void ksv_add_target_noise(ksv_scope *scope, const ksv_problem *problem, ksv_data *data,
                          ksv_seed seed, ksv_purpose purpose, size_t drawn);
/* Sets the inputs of row t of the training rows, or of the test rows that follow them. Returns the
 * place of its targets. */
double *ksv_row_in_time(ksv_data *data, size_t t, const double *inputs);

/* Sets the inputs to a grid with `side` points along each, the first input running fastest. */
void ksv_fill_grid(ksv_samples *rows, size_t side, double low, double high);

#define KSV_SAMPLES_PARAM(usual)                                                                   \
    {                                                                                              \
        .name = "samples", .type = KSV_INTEGER, .fallback = (usual), .help = "training rows",      \
        .min = 1, .max = 1e10                                                                      \
    }
#define KSV_TEST_SAMPLES_PARAM(usual)                                                              \
    {                                                                                              \
        .name = "test_samples", .type = KSV_INTEGER, .fallback = (usual),                          \
        .help = "test rows, without noise", .max = 1e9                                             \
    }
#define KSV_NOISE_PARAM(usual)                                                                     \
    {                                                                                              \
        .name = "noise_variance", .type = KSV_REAL, .fallback = (usual),                           \
        .help = "the variance of the noise on the training rows"                                   \
    }
