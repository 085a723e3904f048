#include "problems/problem.h"

#include "numeric/elementary.h"

const ksv_problem_type *ksv_problem_type_named(ksv_scope *scope, const char *name) {
    ksv_names names = ksv_names_new(scope);
    for (size_t i = 0; ksv_problem_types[i]; i++)
        ksv_names_add(&names, ksv_problem_types[i]->about.name);
    return ksv_problem_types[ksv_name_require(scope, names.items, name, "problem")];
}

const ksv_samples *ksv_test_set(const ksv_data *data, size_t step) {
    size_t low = 0;
    for (size_t high = data->change_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (data->changes[middle].step < step)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &data->changes[low - 1].test : &data->test;
}

ksv_samples *ksv_change_test(ksv_scope *scope, ksv_data *data, size_t step) {
    ksv_samples test = *ksv_test_set(data, SIZE_MAX);
    test.y = ksv_alloc(scope, test.count, ksv_outputs(&test) * sizeof(double));
    data->changes = ksv_grow(scope, data->changes, data->change_count + 1, sizeof *data->changes);
    data->changes[data->change_count] = (ksv_test_change){step, test};
    return &data->changes[data->change_count++].test;
}

void ksv_prepare_samples(ksv_scope *scope, ksv_problem *problem) {
    (void)scope;
    const ksv_problem_type *type = ksv_problem_type_of(problem);
    const ksv_settings *settings = &problem->settings;
    problem->shape =
        (ksv_shape){.train = ksv_integer(settings, "samples"),
                    .test = ksv_integer(settings, "test_samples"),
                    .inputs = type->inputs ? type->inputs : ksv_integer(settings, type->inputs_key),
                    .is_series = type->is_series};
}

ksv_data ksv_data_new(ksv_scope *scope, const ksv_problem *problem, ksv_team *team) {
    const ksv_shape *shape = &problem->shape;
    size_t outputs = ksv_max(1, shape->outputs);
    ksv_data data = {.train =
                         ksv_sharded_samples(scope, team, shape->train, shape->inputs, outputs),
                     .test = ksv_sharded_samples(scope, team, shape->test, shape->inputs, outputs)};
    if (shape->order > 0)
        data.train.functionals = ksv_alloc(scope, shape->train, sizeof(ksv_functional));
    return data;
}

static void keep_shard(ksv_scope *scope, ksv_samples *rows, ksv_team *team) {
    ksv_shard own = ksv_team_shard(team, rows->count);
    size_t bytes = own.count * rows->inputs * sizeof(double);
    double *x = ksv_duplicate(scope, ksv_row(rows, own.first), bytes, 1);
    ksv_release(rows->x);
    rows->x = x;
    rows->team = team;
    rows->first_held = own.first;
}

ksv_data ksv_data_sharded(ksv_scope *scope, ksv_data data, ksv_team *team) {
    if (team && team->size > 1) {
        keep_shard(scope, &data.train, team);
        keep_shard(scope, &data.test, team);
    }
    return data;
}

void ksv_draw_rows(ksv_samples *rows, ksv_seed seed, ksv_purpose purpose, double low, double high) {
    ksv_shard held = ksv_held_shard(rows);
    for (size_t i = held.first; i < held.first + held.count; i++) {
        ksv_random random = ksv_random_stream(seed, purpose, i);
        for (size_t k = 0; k < rows->inputs; k++)
            ksv_row(rows, i)[k] = low + (high - low) * ksv_uniform(&random);
    }
}

double *ksv_draw_normals(ksv_scope *scope, size_t count, ksv_seed seed, ksv_purpose purpose,
                         double deviation) {
    double *draws = ksv_alloc(scope, count, sizeof *draws);
    for (size_t i = 0; i < count; i++) {
        ksv_random random = ksv_random_stream(seed, purpose, i);
        draws[i] = deviation * ksv_normal(&random);
    }
    return draws;
}

void ksv_add_target_noise(ksv_scope *scope, const ksv_problem *problem, ksv_data *data,
                          ksv_seed seed, ksv_purpose purpose, size_t drawn) {
    data->clean_targets = data->train.y;
    data->train.y =
        ksv_noisy_targets(scope, &problem->settings, &data->train, seed, purpose, drawn);
}

double *ksv_row_in_time(ksv_data *data, size_t t, const double *inputs) {
    data->is_in_time_order = true;
    ksv_samples *rows = t < data->train.count ? &data->train : &data->test;
    size_t row = t < data->train.count ? t : t - data->train.count;
    if (ksv_holds(rows, row))
        memcpy(ksv_row(rows, row), inputs, rows->inputs * sizeof *inputs);
    return ksv_targets(rows, row);
}

void ksv_fill_grid(ksv_samples *rows, size_t side, double low, double high) {
    for (size_t i = 0; i < rows->count; i++)
        for (size_t k = 0, rest = i; k < rows->inputs; k++, rest /= side)
            ksv_row(rows, i)[k] = low + (high - low) * (double)(rest % side) / (double)(side - 1);
}
