#include "learners/recent.h"

const ksv_param ksv_memory_param = {.name = "memory",
                                    .type = KSV_INTEGER,
                                    .fallback = "5",
                                    .help = "each step learns from this many newest samples",
                                    .min = 1,
                                    .max = 1000};

ksv_recent ksv_recent_new(const ksv_learner *learner) {
    size_t most = ksv_integer(&learner->settings, "memory");
    ksv_recent recent = {.rows = ksv_rows_new(learner->scope, learner->train->inputs),
                         .most = most,
                         .values = ksv_alloc(learner->scope, most, sizeof(double)),
                         .errors = ksv_alloc(learner->scope, most, sizeof(double)),
                         .system = {.scope = learner->scope}};
    ksv_triangle_reserve(&recent.system, most);
    return recent;
}

double ksv_recent_take(ksv_recent *recent, ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    const ksv_samples *rows = &recent->rows.samples;
    if (rows->count == recent->most)
        ksv_rows_remove(&recent->rows, 0);
    ksv_rows_add(&recent->rows, sample, 0, learner->steps);
    recent->count = rows->count;
    recent->step = ksv_padded(model->count);
    recent->columns =
        ksv_grow(learner->scope, recent->columns, rows->count * recent->step, sizeof(double));
    for (size_t j = 0; j < rows->count; j++) {
        const double *k = memcpy(recent->columns + j * recent->step,
                                 ksv_model_column(model, rows, j), recent->step * sizeof *k);
        recent->values[j] = ksv_model_value(model, k);
        recent->errors[j] = rows->y[j] - recent->values[j];
    }
    learner->updates += recent->errors[rows->count - 1] != 0;
    return recent->values[rows->count - 1];
}

void ksv_recent_serialise(ksv_learner *learner, ksv_archive *archive) {
    ksv_recent *recent = learner->state;
    ksv_serialise_rows(archive, "recent", &recent->rows);
    size_t count = recent->rows.samples.count;
    if (count > recent->most ||
        (count > learner->model.count && !ksv_has(&learner->settings, "coherence")))
        ksv_archive_damaged(archive, "recent");
}

double ksv_recent_operations(const ksv_learner *learner) {
    const ksv_recent *recent = learner->state;
    return (double)(recent->rows.samples.count * learner->model.count) *
           ksv_term_operations(learner);
}
