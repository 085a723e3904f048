/* The inverse of a matrix from its Cholesky factor. At a few hundred rows, LAPACK spends most of
 * its time outside products of matrices, and takes about twice as long. */
#pragma once

#include "numeric/loops.h"
#include "numeric/triangle.h"

/* As ksv_cholesky_invert. The triangle has room for whole panels, and is written a little above the
 * diagonal too. `scope` gives the working room. */
void ksv_invert_by_panels(ksv_scope *scope, const ksv_loops *loops, ksv_triangle *factor);
