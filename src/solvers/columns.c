#include "solvers/columns.h"

enum { ROWS_AT_ONCE = 2048 }; /* their sums stay in the first-level cache */

struct ksv_column {
    size_t row;
    double *values;
};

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
        if (matched < model->count && self->kept[i].row == model->rows[matched])
            self->kept[matched++] = self->kept[i];
        else
            ksv_release(self->kept[i].values);
    }
    self->kept = ksv_grow(self->scope, self->kept, model->count, sizeof *self->kept);
    for (self->count = matched; self->count < model->count; self->count++) {
        struct ksv_column column = {
            model->rows[self->count],
            ksv_alloc(self->scope, ksv_padded(self->shard.count), sizeof(double))};
        ksv_samples centre = ksv_points_row(&model->centres, self->count, self->point);
        ksv_kernel_column(&model->kernel, &centre, 0, &self->points, 0, self->shard.count,
                          column.values);
        self->kept[self->count] = column;
    }
}

void ksv_columns_evaluate(ksv_columns *self, const ksv_model *model) {
    follow_centres(self, model);
    size_t padded = ksv_padded(self->shard.count);
    memset(self->values, 0, padded * sizeof(double));
    for (size_t first = 0; first < padded; first += ROWS_AT_ONCE)
        for (size_t j = 0; j < self->count; j++)
            model->kernel.loops->add_scaled(self->values + first, self->kept[j].values + first,
                                            ksv_min(ROWS_AT_ONCE, padded - first),
                                            model->weights[j]);
}
