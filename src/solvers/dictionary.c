#include "solvers/dictionary.h"

#include "numeric/blas.h"

ksv_dictionary ksv_dictionary_new(ksv_model *model, double ridge, bool prunes) {
    return (ksv_dictionary){.model = model,
                            .ridge = ridge,
                            .factor = {.scope = model->scope},
                            .solved = ksv_alloc(model->scope, 1, sizeof(double)),
                            .prunes = prunes};
}

ksv_projection ksv_dictionary_project(ksv_dictionary *self, const ksv_samples *samples,
                                      size_t row) {
    ksv_projection projection = {.coordinates = ksv_model_column(self->model, samples, row)};
    double diagonal = ksv_kernel_diagonal(&self->model->kernel, samples, row);
    projection.value = ksv_model_value(self->model, projection.coordinates);
    ksv_cholesky_forward(&self->factor, projection.coordinates);
    double power = diagonal + self->ridge / ksv_weight_of(samples, row) -
                   ksv_dot(projection.coordinates, projection.coordinates, self->factor.size);
    projection.power = power > KSV_POWER_FLOOR * diagonal ? power : 0;
    return projection;
}

static double *unit_vector(ksv_dictionary *self, size_t index) {
    self->work = ksv_grow(self->model->scope, self->work, self->factor.size, sizeof(double));
    memset(self->work, 0, self->factor.size * sizeof(double));
    self->work[index] = 1;
    return self->work;
}

/* The inverse's diagonal is the sum of the squared rows of L⁻¹. */
static void add_inverse_row(ksv_dictionary *self, size_t index) {
    ksv_triangle leading = self->factor;
    leading.size = index + 1;
    double *row = unit_vector(self, index);
    ksv_cholesky_backward(&leading, row);
    self->inverse_diagonal[index] = 0;
    for (size_t i = 0; i <= index; i++)
        self->inverse_diagonal[i] += row[i] * row[i];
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
    if (self->prunes) {
        self->inverse_diagonal =
            ksv_grow(self->model->scope, self->inverse_diagonal, last + 1, sizeof(double));
        add_inverse_row(self, last);
    }
}

/* With q a column of the inverse, the others' diagonal loses qᵢ²/qᵣ. Those differences gather
 * rounding, so after m of them the diagonal is rebuilt, which is still O(m²) a removal. */
void ksv_dictionary_remove(ksv_dictionary *self, size_t index) {
    size_t size = self->factor.size;
    if (self->prunes) {
        double *q = unit_vector(self, index);
        ksv_cholesky_solve(&self->factor, q);
        for (size_t i = 0; i < size; i++)
            self->inverse_diagonal[i] -= q[i] * q[i] / q[index];
        ksv_remove_item(self->inverse_diagonal, size, index, sizeof(double));
    }
    ksv_cholesky_remove(&self->factor, index, self->solved);
    ksv_model_remove(self->model, index);
    if (self->prunes && ++self->removals >= size) {
        for (size_t i = 0; i + 1 < size; i++)
            add_inverse_row(self, i);
        self->removals = 0;
    }
}

double ksv_dictionary_weigh(const ksv_dictionary *self, const double *coefficients) {
    double *weights = self->model->weights;
    size_t size = self->factor.size;
    double square = ksv_dot(coefficients, coefficients, size);
    ksv_cholesky_backward(&self->factor, memmove(weights, coefficients, size * sizeof *weights));
    return square - self->ridge * ksv_dot(weights, weights, size);
}

size_t ksv_dictionary_weakest(const ksv_dictionary *self) {
    const double *weights = self->model->weights;
    size_t weakest = 0;
    for (size_t i = 1; i < self->factor.size; i++)
        if (fabs(weights[i]) / self->inverse_diagonal[i] <
            fabs(weights[weakest]) / self->inverse_diagonal[weakest])
            weakest = i;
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
