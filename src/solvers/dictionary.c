#include "solvers/dictionary.h"

#include "numeric/blas.h"

ksv_dictionary ksv_dictionary_new(ksv_model *model, double ridge, bool prunes) {
    return (ksv_dictionary){.model = model,
                            .ridge = ridge,
                            .factor = {.scope = model->scope},
                            .solved = ksv_alloc(model->scope, 1, sizeof(double)),
                            .prunes = prunes};
}

/* Pruning takes several solves a row. The vector loops make them in 0.6 of BLAS's time, but with
 * other last bits. */
static void forward(const ksv_dictionary *self, double *x, double *other, size_t first) {
    const ksv_triangle *factor = &self->factor;
    if (self->prunes)
        self->model->kernel.loops->forward(x, other, factor->lower, factor->step, factor->size,
                                           first);
    else
        ksv_cholesky_forward(factor, x);
}

/* By the first `size` centres. */
static void backward(const ksv_dictionary *self, double *x, double *other, size_t size) {
    ksv_triangle leading = self->factor;
    leading.size = size;
    if (self->prunes)
        self->model->kernel.loops->backward(x, other, leading.lower, leading.step, size);
    else
        ksv_cholesky_backward(&leading, x);
}

static double *zero_vector(ksv_dictionary *self) {
    size_t count = ksv_padded(self->factor.size + 1);
    self->has_foreseen = false;
    self->work = ksv_grow(self->model->scope, self->work, count, sizeof(double));
    return memset(self->work, 0, count * sizeof(double));
}

ksv_projection ksv_dictionary_project(ksv_dictionary *self, const ksv_samples *samples,
                                      size_t row) {
    size_t size = self->factor.size;
    double value = NAN, diagonal = ksv_kernel_diagonal(&self->model->kernel, samples, row);
    if (!self->has_foreseen) {
        double *k = ksv_model_column(self->model, samples, row);
        value = ksv_model_value(self->model, k);
        forward(self, k, NULL, 0);
        if (self->prunes)
            backward(self, memcpy(zero_vector(self), k, size * sizeof *k), NULL, size);
    }
    self->has_foreseen = false;
    double *coordinates = self->model->column, power = diagonal +
                                                       self->ridge / ksv_weight_of(samples, row) -
                                                       ksv_dot(coordinates, coordinates, size);
    return (ksv_projection){.coordinates = coordinates,
                            .shares = self->work,
                            .power = power > KSV_POWER_FLOOR * diagonal ? power : 0,
                            .value = value};
}

static double *unit_vector(ksv_dictionary *self, size_t index) {
    zero_vector(self)[index] = 1;
    return self->work;
}

/* The inverse's diagonal is the sum of the squared rows of L⁻¹. */
static void add_inverse_row(ksv_dictionary *self, size_t index) {
    double *row = unit_vector(self, index);
    backward(self, row, NULL, index + 1);
    self->inverse_diagonal[index] = 0;
    for (size_t i = 0; i <= index; i++)
        self->inverse_diagonal[i] += row[i] * row[i];
}

static void swap_diagonals(ksv_dictionary *self) {
    double *former = self->former_diagonal;
    self->former_diagonal = self->inverse_diagonal;
    self->inverse_diagonal = former;
}

void ksv_dictionary_add(ksv_dictionary *self, const ksv_projection *projection,
                        const ksv_samples *samples, size_t row, size_t origin) {
    size_t last = self->factor.size;
    double pivot = sqrt(projection->power);
    self->solved = ksv_grow(self->model->scope, self->solved, last + 1, sizeof(double));
    self->solved[last] =
        (samples->y[row] - ksv_dot(projection->coordinates, self->solved, last)) / pivot;
    ksv_triangle_append(&self->factor, projection->coordinates, pivot);
    ksv_model_add(self->model, samples, row, origin, 0);
    if (!self->prunes)
        return;
    swap_diagonals(self);
    double *diagonal = self->inverse_diagonal =
        ksv_grow(self->model->scope, self->inverse_diagonal, last + 1, sizeof(double));
    diagonal[last] = 1 / projection->power;
    for (size_t i = 0; i < last; i++)
        diagonal[i] = self->former_diagonal[i] +
                      projection->shares[i] * projection->shares[i] * diagonal[last];
}

void ksv_dictionary_remove(ksv_dictionary *self, size_t index) {
    ksv_cholesky_remove(&self->factor, index, self->solved);
    ksv_model_remove(self->model, index);
}

static double weigh(const ksv_dictionary *self, const double *coefficients, double *other) {
    double *weights = self->model->weights;
    size_t size = self->factor.size;
    double square = ksv_dot(coefficients, coefficients, size);
    backward(self, memmove(weights, coefficients, size * sizeof *weights), other, size);
    return square - self->ridge * ksv_dot(weights, weights, size);
}

double ksv_dictionary_weigh(const ksv_dictionary *self, const double *coefficients) {
    return weigh(self, coefficients, NULL);
}

/* A leading part of L⁻¹k does not depend on the rest, and a last coordinate of 0 has no share. */
double ksv_dictionary_interpolate(ksv_dictionary *self, const double *values,
                                  const ksv_samples *next) {
    size_t size = self->factor.size;
    double *weights = memcpy(self->model->weights, values, size * sizeof *weights),
           *k = next ? ksv_model_column(self->model, next, 0) : NULL;
    forward(self, weights, k, 0);
    double *shares = k ? memcpy(zero_vector(self), k, (size - 1) * sizeof *k) : NULL;
    self->has_foreseen = k != NULL;
    return weigh(self, weights, shares);
}

static size_t weakest_of(const ksv_dictionary *self) {
    size_t weakest = 0;
    double least = INFINITY;
    for (size_t i = 0; i < self->factor.size; i++) {
        double error = fabs(self->model->weights[i]) / self->inverse_diagonal[i];
        if (error < least)
            least = error, weakest = i;
    }
    return weakest;
}

/* With q a column of the inverse, the others' diagonal loses qᵢ²/qᵣ. */
static void leave_diagonal(ksv_dictionary *self, size_t index) {
    size_t size = self->factor.size;
    double *q = unit_vector(self, index);
    forward(self, q, NULL, index);
    backward(self, q, NULL, size);
    for (size_t i = 0; i < size; i++)
        self->inverse_diagonal[i] -= q[i] * q[i] / q[index];
    ksv_remove_item(self->inverse_diagonal, size, index, sizeof(double));
    self->removals++;
}

/* The newest centre leaves no trace. The others' differences gather rounding, so after m of them
 * the diagonal is rebuilt, which is still O(m²) a removal. */
size_t ksv_dictionary_prune(ksv_dictionary *self) {
    size_t last = self->factor.size - 1, weakest = weakest_of(self);
    if (weakest == last)
        swap_diagonals(self);
    else
        leave_diagonal(self, weakest);
    ksv_dictionary_remove(self, weakest);
    if (self->removals > last) {
        for (size_t i = 0; i < last; i++)
            add_inverse_row(self, i);
        self->removals = 0;
    }
    return weakest;
}

void ksv_dictionary_serialise(ksv_dictionary *self, ksv_archive *archive) {
    size_t size = self->model->count;
    ksv_serialise_triangle(archive, "factor", &self->factor, size);
    ksv_serialise_vector(archive, "solved", &self->solved, size);
    ksv_serialise_vector(archive, "inverse_diagonal", &self->inverse_diagonal,
                         self->prunes ? size : 0);
    ksv_serialise_count(archive, "removals", &self->removals);
}
