#include "problems/problem.h"

#include "numeric/elementary.h"

const ksv_problem_type *ksv_problem_type_named(ksv_scope *scope, const char *name) {
    ksv_names names = ksv_names_new(scope);
    for (size_t i = 0; ksv_problem_types[i]; i++)
        ksv_names_add(&names, ksv_problem_types[i]->about.name);
    return ksv_problem_types[ksv_name_require(scope, names.items, name, "problem")];
}

ksv_data ksv_data_new(ksv_scope *scope, const ksv_problem *problem) {
    const ksv_shape *shape = &problem->shape;
    ksv_data data = {.train = ksv_samples_new(scope, shape->train, shape->inputs),
                     .test = ksv_samples_new(scope, shape->test, shape->inputs)};
    if (shape->order > 0)
        data.train.functionals = ksv_alloc(scope, shape->train, sizeof(ksv_functional));
    return data;
}

void ksv_draw_rows(ksv_samples *rows, ksv_seed seed, ksv_purpose purpose, double low, double high,
                   double noise_variance) {
    for (size_t i = 0; i < rows->count; i++) {
        ksv_random random = ksv_random_stream(seed, purpose, i);
        for (size_t k = 0; k < rows->inputs; k++)
            ksv_row(rows, i)[k] = low + (high - low) * ksv_uniform(&random);
        rows->y[i] = noise_variance > 0 ? sqrt(noise_variance) * ksv_normal(&random) : 0;
    }
}

void ksv_fill_grid(ksv_samples *rows, size_t side, double low, double high) {
    for (size_t i = 0; i < rows->count; i++)
        for (size_t k = 0, rest = i; k < rows->inputs; k++, rest /= side)
            ksv_row(rows, i)[k] = low + (high - low) * (double)(rest % side) / (double)(side - 1);
}
