/* Many rows enter at once, which puts the work into products of matrices. With W = L⁻¹K(centres,
 * entrants), the factor gains the rows [Wᵀ C], where C·Cᵀ = K(entrants, entrants) − WᵀW.
 *
 * Every entrant is violated, and its goal weight has its sign. So the weights can move some way
 * towards the goal, and the norm rises as with a single entry. */
#include "numeric/blas.h"
#include "solvers/active_set.h"

/* A row nearer than this to the others' span enters alone, where rounding is watched. */
#define LEAST_POWER 1e-6

typedef struct {
    ksv_suspect *suspect;
    double sign, gap; /* from the function to the bound that it violates */
} candidate;

typedef struct {
    ksv_scope *scope;
    ksv_active *solver;
    candidate *candidates;
    size_t count, step;
    double *columns;  /* W, with room for a row of C under each column */
    size_t *entrants; /* among the candidates */
    ksv_triangle corner;
    double *solved; /* C⁻¹ times the entrants' gaps */
} block;

static void add_candidate(block *self, ksv_suspect *suspect) {
    ksv_active *solver = self->solver;
    double residual = ksv_active_residual(solver, suspect->row), sign = residual > 0 ? 1 : -1;
    suspect->is_passed_over = fabs(residual) - solver->delta <= solver->work.least;
    if (suspect->is_passed_over)
        return;
    memcpy(self->columns + self->count * self->step, solver->model->column,
           solver->factor.size * sizeof(double));
    self->candidates[self->count++] =
        (candidate){.suspect = suspect, .sign = sign, .gap = residual - sign * solver->delta};
}

/* K − WᵀW among the candidates; the lower triangle. */
static const double *schur_complement(const block *self) {
    const ksv_active *solver = self->solver;
    size_t count = self->count, *rows = ksv_alloc(self->scope, count, sizeof *rows);
    double *matrix = ksv_alloc(self->scope, count, count * sizeof *matrix),
           *column = ksv_alloc(self->scope, ksv_padded(count), sizeof *column);
    ksv_matrix_product(
        self->scope, matrix, count, count, count, solver->factor.size,
        (ksv_operand){.values = self->columns, .step = self->step, .is_transposed = true},
        (ksv_operand){.values = self->columns, .step = self->step});
    for (size_t j = 0; j < count; j++)
        rows[j] = self->candidates[j].suspect->row;
    ksv_samples samples = ksv_pick_rows(self->scope, &solver->idle.samples, rows, count);
    ksv_points points = ksv_points_new(self->scope, &samples, 0, count);
    for (size_t j = 0; j < count; j++) {
        ksv_kernel_column(&solver->model->kernel, &samples, j, &points, 0, count, column);
        for (size_t i = j; i < count; i++)
            matrix[j * count + i] = column[i] - matrix[j * count + i];
    }
    return matrix;
}

/* Worst first, each that the earlier ones would leave violated. */
static void choose_entrants(block *self, const double *schur) {
    double *row = ksv_alloc(self->scope, self->count, sizeof *row);
    for (size_t j = 0; j < self->count; j++) {
        const candidate *next = &self->candidates[j];
        size_t size = self->corner.size;
        for (size_t k = 0; k < size; k++)
            row[k] = schur[self->entrants[k] * self->count + j];
        ksv_cholesky_forward(&self->corner, row);
        double power = schur[j * self->count + j] - ksv_dot(row, row, size),
               gap = next->gap - ksv_dot(row, self->solved, size);
        next->suspect->is_passed_over = next->sign * gap <= self->solver->work.least;
        if (next->suspect->is_passed_over || !(power > LEAST_POWER))
            continue;
        self->entrants[size] = j;
        self->solved[size] = gap / sqrt(power);
        ksv_triangle_append(&self->corner, row, sqrt(power));
    }
}

/* The entrants' goal weights are C⁻ᵀ·solved, whatever the rest of the factor. */
static void drop_wrong_signs(block *self) {
    double *weights = ksv_alloc(self->scope, self->count, sizeof *weights);
    for (;;) {
        size_t size = self->corner.size, wrong = 0;
        ksv_cholesky_backward(&self->corner, memcpy(weights, self->solved, size * sizeof *weights));
        while (wrong < size && self->candidates[self->entrants[wrong]].sign * weights[wrong] > 0)
            wrong++;
        if (wrong == size)
            return;
        self->candidates[self->entrants[wrong]].suspect->is_passed_over = true;
        ksv_cholesky_remove(&self->corner, wrong, self->solved);
        ksv_remove_item(self->entrants, size, wrong, sizeof *self->entrants);
    }
}

static void admit_entrants(const block *self) {
    ksv_active *solver = self->solver;
    size_t old = solver->factor.size;
    for (size_t k = 0; k < self->corner.size; k++) {
        const candidate *next = &self->candidates[self->entrants[k]];
        double *row = self->columns + self->entrants[k] * self->step,
               pivot = *ksv_triangle_at(&self->corner, k, k),
               bound = solver->idle.samples.y[next->suspect->row] - next->sign * solver->delta;
        for (size_t j = 0; j < k; j++)
            row[old + j] = *ksv_triangle_at(&self->corner, k, j);
        ksv_active_admit(solver, next->suspect->row, next->sign);
        solver->solved[old + k] = (bound - ksv_dot(row, solver->solved, old + k)) / pivot;
        ksv_triangle_append(&solver->factor, row, pivot);
        next->suspect->has_entered = true;
    }
}

void ksv_active_enter_block(ksv_active *solver, ksv_suspect *suspects, size_t count) {
    ksv_scope *scope = ksv_scope_child(solver->scope);
    block self = {.scope = scope,
                  .solver = solver,
                  .candidates = ksv_alloc(scope, count, sizeof(candidate)),
                  .step = ksv_padded(solver->factor.size + count),
                  .entrants = ksv_alloc(scope, count, sizeof(size_t)),
                  .corner = {.scope = scope},
                  .solved = ksv_alloc(scope, count, sizeof(double))};
    self.columns = ksv_alloc(scope, count, self.step * sizeof(double));
    for (size_t i = 0; i < count; i++)
        add_candidate(&self, &suspects[i]);
    if (self.count > 0) {
        ksv_cholesky_forward_columns(&solver->factor, self.columns, self.count, self.step);
        choose_entrants(&self, schur_complement(&self));
        drop_wrong_signs(&self);
        admit_entrants(&self);
        ksv_active_approach_goal(solver);
    }
    ksv_scope_free(scope);
}
