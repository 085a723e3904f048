/* The active set of solvers/active.h, and the moves by which rows enter and leave it. */
#pragma once

#include "numeric/cholesky.h"
#include "solvers/model.h"
#include "solvers/rows.h"

/* Rows on a bound miss it by rounding, so bounds are tested with this relative slack. */
#define KSV_TUBE_SLACK 1e-9

/* An idle row that is violated. */
typedef struct {
    double violation;
    size_t row;
    bool has_entered, is_passed_over;
} ksv_suspect;

/* Where a solve stands. */
typedef struct {
    double leeway, least;
    size_t entries, most_entries;
    size_t suspects, next; /* of the sweep in hand */
} ksv_active_work;

typedef struct {
    ksv_scope *scope;
    ksv_model *model;
    double delta, epsilon; /* the caller promises its users no more than epsilon */
    double scale;          /* the largest target seen */
    ksv_rows active, idle; /* the stored rows */
    ksv_triangle factor;
    double *signs;
    double *solved;      /* L⁻¹(y − sδ) */
    double *goal;        /* the weights that interpolate the bounds */
    double noise;        /* the rounding error of one value of the model */
    double drift;        /* rounding gathered since the active rows were last checked */
    ksv_outcome outcome; /* KSV_LIVE or KSV_SINGULAR */
    bool takes_blocks;   /* of entrants, where that is safe */
    ksv_active_work work;
    ksv_suspect *suspects; /* the worst first */
    /* Optional; called now and then during a long solve. */
    void (*report)(void *context);
    void *context;
} ksv_active;

/* How far beyond `width` a residual may be and still count as within it. */
double ksv_active_slack(const ksv_active *solver, double width);
/* Beyond this, rounding alone could break the promised tube. */
double ksv_active_most_noise(const ksv_active *solver);
/* Also leaves the row's kernel values in the model's column. */
double ksv_active_residual(ksv_active *solver, size_t idle_row);
/* Makes an idle row the last centre, with no weight, and not yet in the factor. */
void ksv_active_admit(ksv_active *solver, size_t idle_row, double sign);
/* Moves the weights to the interpolant of the bounds. Rows may leave on the way. */
void ksv_active_approach_goal(ksv_active *solver);
/* Keeps `outcome` live unless rounding forbids it. */
void ksv_active_enter(ksv_active *solver, size_t idle_row, double residual);
/* Lets many suspects enter in one move, and passes over those that are then violated by at most
 * the sweep's `least`. It may leave some undecided. */
void ksv_active_enter_block(ksv_active *solver, ksv_suspect *suspects, size_t count);
/* Checks the active rows against their bounds, and refactors if they have drifted off. */
void ksv_active_check(ksv_active *solver);
