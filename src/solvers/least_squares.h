/* Least squares in a growing Newton basis V, over a growing set of rows: minimise
 * Σ weight·(y − Vc)² + ridge·|c|². Rows of the basis come in parts, and any others by tiles.
 *
 * The sums are formed for fixed blocks of columns and fixed runs of rows, and added as integers.
 * So the results depend neither on the team nor on how often it is solved. */
#pragma once

#include "solvers/newton.h"

typedef struct ksv_least_squares ksv_least_squares;

/* The weights of its rows will add up to at most `total_weight`, and each output's weighted squares
 * to at most its `target_squares`. */
ksv_least_squares *ksv_least_squares_new(const ksv_newton *newton, double total_weight,
                                         const double *target_squares);
/* Takes in the rows of the basis from the last such end to this one. At most three times. */
void ksv_least_squares_add_part(ksv_least_squares *self, size_t end);
/* Takes in tiles of other rows, with every rank, each of which brings its own.
 * The basis may not grow afterwards. */
void ksv_least_squares_add_tiles(ksv_least_squares *self, const ksv_samples *tiles, size_t count,
                                 const ksv_samples *centres);
/* Of VᵀWV + ridge·I, valid until the next call. */
const ksv_triangle *ksv_least_squares_factor(ksv_least_squares *self, double ridge);
/* Leaves c in `coefficients`, laid out as the solver's. */
void ksv_least_squares_solve(ksv_least_squares *self, double ridge, double *coefficients);
void ksv_least_squares_serialise(ksv_least_squares *self, ksv_archive *archive);
