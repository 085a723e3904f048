/* Blocked greedy interpolation in the Newton basis, sharded over a team.
 *
 * Adding a row needs its kernel column less the basis so far, which is one sweep of the whole basis
 * and bound by memory. So the next picks are rehearsed on a shortlist of the best-scoring rows, and
 * their columns are prepared in one sweep. The true pick is always made over all rows; the
 * rehearsal decides only how soon the next sweep is due, and changes no bit. */
#ifndef KSV_NEWTON_H
#define KSV_NEWTON_H

#include "numeric/cholesky.h"
#include "solvers/basis.h"

typedef struct ksv_prepared ksv_prepared;

typedef struct {
    ksv_scope *scope;
    ksv_team *team;
    const ksv_kernel *kernel;
    const ksv_samples *train;
    ksv_rule rule;
    ksv_basis basis;      /* on this member's shard */
    ksv_triangle factor;  /* of the centres' kernel matrix plus the ridge */
    double *coefficients; /* of the interpolant, in the Newton basis */
    ksv_pick next;
    ksv_prepared *prepared;
} ksv_newton;

/* `team`, `kernel` and `train` must outlive the solver. */
ksv_newton *ksv_newton_new(ksv_scope *scope, ksv_team *team, const ksv_kernel *kernel,
                           const ksv_samples *train, ksv_rule rule, double ridge,
                           size_t most_steps);
/* Adds `next`, whose score must not be negative, and picks its successor. */
void ksv_newton_step(ksv_newton *newton);

#endif
