#include "selection/auto/logits.h"

#include "numeric/blas.h"
#include "solvers/gram.h"
#include "solvers/softmax.h"

enum { CENTRES = 384, ROUNDS = 10, EVALUATIONS = 30 };
#define LEAST_PRECISION 0.01 /* of a term of the trend, such as its constant */

typedef struct {
    ksv_scope *scope;
    ksv_samples rows;
    size_t terms, columns; /* the trend's slopes and constant come first, and then the centres */
    double *features;      /* column by column */
    double *precisions, *a, *gradient, *curvatures;
    ksv_triangle gram, factor; /* the loss's Hessian, and the factor of that plus the precisions */
} logistic;

double ksv_dispersion_of(const ksv_samples *rows, const double *values) {
    double found = 0, expected = 0;
    for (size_t i = 0; i < rows->count * rows->outputs; i++) {
        double weight = rows->weights[i / rows->outputs], error = rows->y[i] - values[i];
        found += weight * weight * error * error;
        expected += weight * (error * error + fmax(0, 1 - rows->y[i] * rows->y[i]));
    }
    return found > 0 && expected > 0 ? found / expected : 1;
}

/* The first rows serve as centres, in their Newton basis. Returns how many it could take. */
static size_t add_centres(logistic *self, const ksv_choice *choice, const ksv_samples *sample,
                          size_t count) {
    ksv_samples rows = ksv_warping_apply(self->scope, choice->warping, sample);
    ksv_model model = ksv_model_of_centres(self->scope, &choice->kernel, rows.inputs);
    ksv_points points = ksv_points_new(self->scope, &rows, 0, rows.count);
    ksv_triangle factor = {.scope = self->scope};
    size_t step = ksv_padded(rows.count);
    double *columns = self->features + self->terms * step;
    rows.weights = NULL;
    for (size_t j = 0; j < count; j++) {
        ksv_model_add(&model, &rows, j, j, 0);
        ksv_kernel_column(&choice->kernel, &rows, j, &points, 0, rows.count, columns + j * step);
    }
    if (!ksv_gram_extend(&factor, &model, &rows, count, choice->ridge))
        return 0;
    ksv_cholesky_forward_rows(&factor, columns, rows.count, step);
    return count;
}

static logistic logistic_of(ksv_scope *scope, const ksv_tuning *tuning, const ksv_sample *sample,
                            double dispersion, const ksv_candidate *candidate) {
    ksv_choice choice = ksv_candidate_choice(scope, tuning, candidate);
    size_t count = sample->rows.count, step = ksv_padded(count),
           sloped = ksv_trend_inputs(tuning, candidate->form),
           centres = ksv_has_centres(candidate->form) ? ksv_min(count, CENTRES) : 0;
    logistic self = {.scope = scope,
                     .rows = sample->rows,

                     .terms = sloped + 1,
                     .features = ksv_alloc(scope, step, (sloped + 1 + centres) * sizeof(double)),
                     .curvatures = ksv_alloc(scope, count, sizeof(double)),
                     .gram = {.scope = scope},
                     .factor = {.scope = scope}};
    self.rows.weights = ksv_alloc(scope, count, sizeof(double));
    for (size_t i = 0; i < count; i++) {
        self.rows.weights[i] = sample->rows.weights[i] / dispersion;
        for (size_t k = 0; k <= sloped; k++)
            self.features[k * step + i] =
                k < sloped
                    ? ksv_standardised(&choice.warping->warps[k], ksv_row(&sample->rows, i)[k])
                    : 1;
    }
    self.columns = self.terms + (centres ? add_centres(&self, &choice, &sample->rows, centres) : 0);
    self.precisions = ksv_alloc(scope, self.columns, sizeof(double));
    self.a = ksv_alloc(scope, self.columns, self.rows.outputs * sizeof(double));
    self.gradient = ksv_alloc(scope, self.columns, self.rows.outputs * sizeof(double));
    ksv_triangle_reserve(&self.gram, self.columns);
    ksv_triangle_reserve(&self.factor, self.columns);
    return self;
}

static double loss(ksv_scope *scope, void *context, const double *a, double *gradient) {
    const logistic *self = context;
    return ksv_softmax_loss(scope, &self->rows, self->features, ksv_padded(self->rows.count),
                            self->columns, a, gradient, self->curvatures);
}

/* Several classes share one, from their mean curvature. */
static void find_hessian(logistic *self) {
    size_t count = self->rows.count, step = ksv_padded(count), columns = self->columns;
    double *tile = ksv_alloc(self->scope, KSV_TILE, columns * sizeof *tile), roots[KSV_TILE];
    loss(self->scope, self, self->a, self->gradient);
    self->gram.size = columns;
    for (size_t k = 0; k < columns; k++)
        memset(ksv_triangle_at(&self->gram, k, k), 0, (columns - k) * sizeof(double));
    for (size_t first = 0; first < count; first += KSV_TILE) {
        size_t rows = ksv_min(KSV_TILE, count - first);
        for (size_t i = 0; i < rows; i++)
            roots[i] = sqrt(self->curvatures[first + i]);
        for (size_t k = 0; k < columns; k++)
            for (size_t i = 0; i < rows; i++)
                tile[i * columns + k] = roots[i] * self->features[k * step + first + i];
        ksv_symmetric_subtract_outers(&self->gram, tile, rows);
    }
    ksv_symmetric_scale(&self->gram, -1);
    ksv_release(tile);
}

static bool factor_hessian(logistic *self) {
    ksv_triangle_copy(&self->factor, &self->gram);
    for (size_t k = 0; k < self->columns; k++)
        *ksv_triangle_at(&self->factor, k, k) += self->precisions[k];
    self->factor.size = 0;
    return ksv_cholesky_extend(&self->factor, self->columns);
}

/* The precisions from `first` to before `end` get a common factor: the number of coefficients that
 * the rows determine, over their prior's squared norm. The factor holds the inverse. */
static void update_precisions(logistic *self, size_t first, size_t end) {
    const double most_change = 16;
    size_t outputs = self->rows.outputs;
    double determined = 0, square = 0;
    for (size_t k = first; k < end; k++) {
        determined += (double)ksv_max(1, outputs - 1) *
                      (1 - self->precisions[k] * *ksv_triangle_at(&self->factor, k, k));
        for (size_t j = 0; j < outputs; j++)
            square += self->precisions[k] * self->a[j * self->columns + k] *
                      self->a[j * self->columns + k];
    }
    for (size_t k = first; k < end; k++)
        self->precisions[k] = fmax(
            self->precisions[k] * fmax(1 / most_change, fmin(determined / square, most_change)),
            k < self->terms ? LEAST_PRECISION : 0);
}

/* Returns minus the logarithm of the evidence. */
static double maximise_evidence(logistic *self, ksv_deadline deadline) {
    const double tolerance = 0.2;
    double value = INFINITY;
    find_hessian(self);
    for (size_t round = 1; factor_hessian(self); round++) {
        double before = value;
        value = ksv_minimise_penalised(self->scope,
                                       &(ksv_penalised){.loss = loss,
                                                        .context = self,
                                                        .outputs = self->rows.outputs,
                                                        .precisions = self->precisions,
                                                        .factor = &self->factor,
                                                        .curvature = 1,
                                                        .most_evaluations = EVALUATIONS},
                                       self->a);
        find_hessian(self);
        if (!factor_hessian(self))
            break;
        double volume = ksv_cholesky_log_determinant(&self->factor);
        for (size_t k = 0; k < self->columns; k++)
            volume -= ksv_log(self->precisions[k]);
        value += (double)ksv_max(1, self->rows.outputs - 1) * volume / 2;
        if (round == ROUNDS || before - value < tolerance || ksv_has_passed(deadline))
            return value;
        ksv_cholesky_invert(&self->factor);
        update_precisions(self, 0, self->terms - 1);
        update_precisions(self, self->terms, self->columns);
    }
    return INFINITY;
}

void ksv_fit_logits(ksv_scope *parent, const ksv_tuning *tuning, const ksv_sample *sample,
                    double dispersion, ksv_candidate *candidate) {
    const double usual_precision = 0.3;
    ksv_scope *scope = ksv_scope_child(parent);
    logistic self = logistic_of(scope, tuning, sample, dispersion, candidate);
    ksv_candidate_precisions(tuning, candidate, self.precisions);
    double least = INFINITY, curvature = 0;
    for (size_t k = 0; k + 1 < self.terms; k++)
        least = self.precisions[k] > 0 ? fmin(least, self.precisions[k]) : least;
    for (size_t k = 0; k < self.columns; k++)
        self.precisions[k] = k + 1 == self.terms
                                 ? LEAST_PRECISION
                                 : usual_precision * fmax(self.precisions[k] / least, 1);
    candidate->value = maximise_evidence(&self, tuning->observer.deadline);
    for (size_t k = 0; k < self.rows.outputs; k++)
        memcpy(candidate->beta + k * self.terms, self.a + k * self.columns,
               self.terms * sizeof(double));
    for (size_t i = 0; i < self.rows.count; i++)
        curvature += self.curvatures[i];
    candidate->loss.curvature = fmax(curvature / ksv_total_weight(&self.rows), KSV_LEAST_RIDGE);
    candidate->loss.logit_ridge =
        dispersion * self.precisions[self.columns - 1] / candidate->loss.curvature;
    ksv_scope_free(scope);
}
