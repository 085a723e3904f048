/* Without centre j, the residual of row i grows by Uᵢⱼ·αⱼ/K⁻¹ⱼⱼ, where U = K(rows, centres)·K⁻¹. U
 * and the diagonal are downdated, which loses digits. So they only propose: each removal is checked
 * by a solve, and the work ends when fresh values propose none that passes. */
#include "learners/prune.h"

typedef struct {
    ksv_learner *learner;
    ksv_model *model;
    ksv_triangle *factor, spare;
    ksv_samples rows; /* this rank's */
    double tolerance;
    size_t step, before; /* the count of centres at the last fresh start */
    double *cardinal;    /* U, row by row, `step` apart */
    double *diagonal;    /* of K⁻¹; 0 for a centre that has failed its check */
    double *residuals;   /* laid out as the targets */
    double *harms, *work;
} pruner;

/* Interpolates at all centres but `skipped`, which may be none. Returns the largest residual. */
static double interpolate(pruner *self, const ksv_triangle *factor, size_t skipped) {
    ksv_model *model = self->model;
    ksv_learner *learner = self->learner;
    ksv_model_all_weights(model);
    learner->squared_norm = 0;
    for (size_t k = 0; k < model->outputs; k++) {
        double *weights = ksv_model_weights(model, k);
        for (size_t j = 0; j < factor->size; j++)
            self->work[j] = ksv_targets(learner->train, model->rows[j + (j >= skipped)])[k];
        ksv_cholesky_forward(factor, self->work);
        for (size_t j = 0; j < factor->size; j++)
            learner->squared_norm += self->work[j] * self->work[j];
        ksv_cholesky_backward(factor, self->work);
        for (size_t j = 0; j < model->count; j++)
            weights[j] = j == skipped ? 0 : self->work[j - (j > skipped)];
    }
    double largest = 0;
    ksv_model_predict(model, &self->rows, self->residuals);
    for (size_t i = 0; i < self->rows.count * model->outputs; i++) {
        self->residuals[i] = self->rows.y[i] - self->residuals[i];
        largest = isnan(self->residuals[i]) ? INFINITY : fmax(largest, fabs(self->residuals[i]));
    }
    ksv_team_max(learner->team, &largest, 1);
    return largest;
}

static void start_afresh(pruner *self) {
    const ksv_model *model = self->model;
    for (size_t first = 0; first < self->rows.count; first += KSV_TILE) {
        size_t count = ksv_min(KSV_TILE, self->rows.count - first);
        double *tile = self->cardinal + first * self->step;
        for (size_t i = 0; i < count; i++)
            ksv_kernel_column(&model->kernel, &self->rows, first + i, &model->centres, 0,
                              model->count, tile + i * self->step);
        ksv_cholesky_forward_columns(self->factor, tile, count, self->step);
        ksv_cholesky_backward_columns(self->factor, tile, count, self->step);
    }
    ksv_triangle_copy(&self->spare, self->factor);
    ksv_cholesky_invert(&self->spare);
    for (size_t j = 0; j < model->count; j++)
        self->diagonal[j] = *ksv_triangle_at(&self->spare, j, j);
}

/* The count of centres if none can go. */
static size_t least_harmful(pruner *self) {
    const ksv_model *model = self->model;
    size_t count = model->count, best = count;
    double *restrict harms = memset(self->harms, 0, count * sizeof *harms), *restrict changes =
                                                                                self->work;
    for (size_t k = 0; k < model->outputs; k++) {
        for (size_t j = 0; j < count; j++)
            changes[j] =
                self->diagonal[j] > 0 ? ksv_model_weights(model, k)[j] / self->diagonal[j] : 0;
        for (size_t i = 0; i < self->rows.count; i++) {
            const double *row = self->cardinal + i * self->step;
            double residual = self->residuals[i * model->outputs + k];
            for (size_t j = 0; j < count; j++) {
                double harm = fabs(residual + changes[j] * row[j]);
                harms[j] = harm > harms[j] ? harm : harms[j];
            }
        }
    }
    ksv_team_max(self->learner->team, harms, count);
    for (size_t j = 0; j < count; j++)
        if (self->diagonal[j] > 0 && harms[j] <= self->tolerance &&
            (best == count || harms[j] < harms[best]))
            best = j;
    return best;
}

/* With g that column of K⁻¹: U −= Uⱼ·gᵀ/gⱼ, and K⁻¹ −= ggᵀ/gⱼ. `spare` is the factor without it. */
static void remove_centre(pruner *self, size_t centre) {
    ksv_model *model = self->model;
    size_t count = model->count;
    double *column = memset(self->work, 0, self->step * sizeof *column);
    column[centre] = 1;
    ksv_cholesky_solve(self->factor, column);
    for (size_t i = 0; i < self->rows.count; i++) {
        double *row = self->cardinal + i * self->step;
        model->kernel.loops->add_scaled(row, column, ksv_padded(count),
                                        -row[centre] / column[centre]);
        ksv_remove_item(row, count, centre, sizeof *row);
    }
    for (size_t j = 0; j < count; j++)
        self->diagonal[j] -= column[j] * column[j] / column[centre];
    ksv_remove_item(self->diagonal, count, centre, sizeof(double));
    ksv_triangle_copy(self->factor, &self->spare);
    ksv_model_remove(model, centre);
}

static bool try_removal(pruner *self) {
    size_t centre = least_harmful(self);
    if (centre == self->model->count)
        return false;
    ksv_triangle_copy(&self->spare, self->factor);
    ksv_cholesky_remove(&self->spare, centre, NULL);
    bool passes = interpolate(self, &self->spare, centre) <= self->tolerance;
    if (passes)
        remove_centre(self, centre);
    else
        self->diagonal[centre] = 0;
    if (!passes || self->model->outputs > 1) /* whose weights are laid out by their count */
        interpolate(self, self->factor, SIZE_MAX);
    return true;
}

static void make_room(pruner *self) {
    ksv_scope *scope = self->spare.scope;
    size_t padded = ksv_padded(self->rows.count);
    self->cardinal = ksv_alloc(scope, padded, self->step * sizeof(double));
    self->diagonal = ksv_alloc(scope, self->step, sizeof(double));
    self->residuals = ksv_alloc(scope, padded, self->model->outputs * sizeof(double));
    self->harms = ksv_alloc(scope, self->step, sizeof(double));
    self->work = ksv_alloc(scope, self->step, sizeof(double));
}

static void serialise(void *context, ksv_archive *archive) {
    pruner *self = context;
    ksv_shard shard = ksv_team_shard(self->learner->team, self->learner->train->count);
    KSV_SERIALISE(archive, self->step);
    KSV_SERIALISE(archive, self->before);
    if (archive->get)
        make_room(self);
    ksv_serialise_factor(archive, "factor", self->factor, false);
    ksv_serialise_shard(archive, "cardinal", self->cardinal, shard, self->step, false);
    ksv_serialise_shard(archive, "residuals", self->residuals, shard, self->model->outputs, false);
    ksv_serialise_bytes(archive, "diagonal", self->diagonal, self->step * sizeof(double));
}

void ksv_prune(ksv_learner *learner, ksv_triangle *factor, double tolerance) {
    ksv_scope *scope = ksv_scope_child(learner->scope);
    ksv_model *model = &learner->model;
    ksv_shard shard = ksv_team_shard(learner->team, learner->train->count);
    pruner self = {.learner = learner,
                   .model = model,
                   .factor = factor,
                   .spare = {.scope = scope},
                   .rows = ksv_slice(learner->train, shard.first, shard.count),
                   .tolerance = tolerance,
                   .step = ksv_padded(model->count),
                   .before = SIZE_MAX};
    self.rows.trend = NULL;
    ksv_checkpoint_loop(learner->observer.checkpoint, scope, "pruning", serialise, &self);
    bool is_resumed = self.cardinal;
    if (!is_resumed) {
        make_room(&self);
        interpolate(&self, factor, SIZE_MAX);
    }
    for (; is_resumed || (model->count < self.before && model->count > 1); is_resumed = false) {
        if (!is_resumed) {
            self.before = model->count;
            start_afresh(&self);
        }
        while (model->count > 1 && try_removal(&self))
            ksv_learner_report(learner, 1);
    }
    interpolate(&self, factor, SIZE_MAX);
    ksv_scope_free(scope);
}
