/* How a table's rows were gathered, as far as its inputs show it: in groups, over time, on a grid,
 * or with holes in space. Each such structure divides the rows into *units*, which are held out
 * whole. */
#pragma once

#include "base/random.h"
#include "base/sharding.h"
#include "prepare/schema.h"

/* In the order of the key `validation`. */
typedef enum {
    KSV_RANDOM,
    KSV_GROUPS,
    KSV_LATEST,
    KSV_LEVELS,
    KSV_BLOCKS,
    KSV_STRUCTURES
} ksv_structure_kind;

#define KSV_NO_UNIT SIZE_MAX
#define KSV_FOR_A_NEW_RUN "for a new run, whose derivatives are unknown too"

enum { KSV_MOST_GRID_LEVELS = 64 };

typedef struct {
    size_t count;         /* 0 for an input that has no inner levels */
    const double *values; /* encoded, and in order */
} ksv_grid_levels;

typedef struct ksv_structure {
    ksv_structure_kind kind;
    const char *question; /* that its error answers, in words */
    size_t count;         /* of units, which are numbered in the order in which they are held out */
    size_t width;         /* units that a row lies in: 1, or on a grid one for each input */
    size_t *units;        /* [row][width] */
    ksv_grid_levels *levels; /* on a grid, for each encoded input */
    const bool
        *is_shared; /* for each encoded input, whether each group has one value; may be NULL */
    size_t input;   /* from 1, by which the rows are in time order; else 0 */
    const struct ksv_structure *other; /* by a further date; may be NULL */
    bool is_alone;                     /* the user wants no other kind to be tried */
} ksv_structure;

/* The rows are encoded, and not yet scaled. */
typedef struct {
    ksv_scope *scope;
    const ksv_schema *schema;
    const ksv_samples *rows;
    const ksv_split *list; /* of the rows that count; may be NULL */
    ksv_seed seed;
    bool is_asked; /* by the user, so it takes less evidence */
} ksv_design;

/* Each of these gives NULL if the rows have no such structure. Every rank of a team calls them. */
ksv_structure *ksv_find_grid(const ksv_design *design);
ksv_structure *ksv_find_shared_inputs(const ksv_design *design);
ksv_structure *ksv_find_near_repeats(const ksv_design *design);
ksv_structure *ksv_find_blocks(const ksv_design *design);
/* The one of that kind. */
ksv_structure *ksv_find_structure(const ksv_design *design, ksv_structure_kind kind);
/* The one that the keys `validation` and `group` ask for; NULL if they leave it open. `rows` has
 * the table's row of each sample. */
ksv_structure *ksv_asked_structure(ksv_design design, const ksv_settings *settings,
                                   const ksv_table *table, const size_t *rows);

/* The key of a group is the sum of these over its shared inputs. */
static inline uint64_t ksv_key_term(size_t input, double value) {
    uint64_t bits;
    memcpy(&bits, &(double){fmin(value, INFINITY) + 0.0}, sizeof bits);
    return ksv_mixed(ksv_mixed(ksv_mixed(bits) + input));
}

/* For those functions. */

/* A whole copy of some evenly spaced rows that count. */
ksv_samples ksv_design_sample(const ksv_design *design, size_t most);
/* Rows with equal keys are one unit, and the least key comes first. */
ksv_structure *ksv_structure_of_keys(const ksv_design *design, ksv_structure_kind kind,
                                     const char *question, const uint64_t *keys);
/* Such a key in a random order. */
uint64_t ksv_random_key(ksv_seed seed, uint64_t value);
/* Of the columns of the flagged inputs, such as "a, b and c". */
const char *ksv_flagged_names(const ksv_design *design, const bool *flags);

/* The same structure, for a list of its rows. */
ksv_structure *ksv_structure_of_rows(ksv_scope *scope, const ksv_structure *from,
                                     const size_t *rows, size_t count);
/* Divides the units into `parts` runs of about equally many rows, and tests run number `turn`. In
 * time, the later rows are then left out. Both parts keep the order of the list, whose `rows` may
 * be NULL for the first ones. The test part is empty if there is no such run. */
ksv_split ksv_structured_split(ksv_scope *scope, const ksv_structure *self, const ksv_split *list,
                               double parts, size_t turn);
/* One of five for cross-validation: a fifth of the units, or a tenth of the dates. */
ksv_split ksv_structured_fold(ksv_scope *scope, const ksv_structure *self, const ksv_split *list,
                              size_t turn);
