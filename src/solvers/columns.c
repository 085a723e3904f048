#include "solvers/columns.h"

ksv_columns ksv_columns_new(ksv_scope *scope, const ksv_samples *train, ksv_shard shard) {
    return (ksv_columns){.scope = scope,
                         .shard = shard,
                         .points = ksv_points_new(scope, train, shard.first, shard.count),
                         .values = ksv_alloc(scope, ksv_padded(shard.count), sizeof(double)),
                         .point = ksv_alloc(scope, train->inputs, sizeof(double))};
}

static void follow_centres(ksv_columns *self, const ksv_model *model) {
    size_t matched = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (matched < model->count && self->rows[i] == model->rows[matched])
            self->kept[matched++] = self->kept[i];
        else
            ksv_release(self->kept[i]);
    }
    self->count = model->count;
    self->kept = ksv_grow(self->scope, self->kept, self->count, sizeof *self->kept);
    self->rows = ksv_grow(self->scope, self->rows, self->count, sizeof *self->rows);
    for (size_t j = 0; j < self->count; j++)
        self->rows[j] = model->rows[j];
    for (size_t j = matched; j < self->count; j++) {
        self->kept[j] = ksv_alloc(self->scope, ksv_padded(self->shard.count), sizeof(double));
        ksv_samples centre = ksv_points_row(&model->centres, j, self->point);
        ksv_kernel_column(&model->kernel, &centre, 0, &self->points, 0, self->shard.count,
                          self->kept[j]);
    }
}

void ksv_columns_evaluate(ksv_columns *self, const ksv_model *model) {
    follow_centres(self, model);
    size_t padded = ksv_padded(self->shard.count);
    memset(self->values, 0, padded * sizeof(double));
    model->kernel.loops->add_combination(self->values, self->kept, padded, model->weights,
                                         self->count);
}
