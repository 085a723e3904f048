#include "base/memory.h"
#include "pipeline/answers.h"
#include "pipeline/improvement.h"
#include "pipeline/sum.h"
#include "solvers/posterior.h"

/* A rough kernel on the runs, whose variance grows with the distance from them. */
static ksv_model model_of_runs(ksv_scope *scope, const ksv_calibration *calibration,
                               const ksv_model *own) {
    ksv_samples runs = {
        .count = calibration->run_count, .inputs = calibration->inputs, .x = calibration->runs};
    ksv_kernel kernel = own->kernel;
    kernel.kind = KSV_MATERN12;
    kernel.inputs = runs.inputs;
    kernel.sigma = own->count > 0 ? kernel.sigma : sqrt((double)runs.inputs);
    ksv_model model = ksv_model_of_centres(scope, &kernel, runs.inputs);
    for (size_t i = 0; i < runs.count; i++)
        ksv_model_add(&model, &runs, i, i, 0);
    return model;
}

void ksv_pipeline_suggest(ksv_scope *scope, const ksv_pipeline *self, ksv_samples rows,
                          ksv_goal goal, size_t count, size_t *picks) {
    const ksv_learner *learner = ksv_learner_of(self);
    ksv_require_terms(scope, learner->type, "suggest runs");
    ksv_model model = self->calibration.run_count > 0
                          ? model_of_runs(scope, &self->calibration, &learner->model)
                          : ksv_output_learner(learner, 0)->model;
    if (ksv_is_series(self->schema))
        ksv_fail(scope, KSV_BAD_INPUT, "a series has no runs to choose");
    if (model.features || model.count == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the model has no centres, so it does not know where its runs were; fit it with "
                 "auto");
    if (count > rows.count)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%zu rows are wanted, and there are only %zu usable candidates", count,
                 rows.count);
    if (KSV_VALUE_BYTES * (double)count * (double)rows.count > ksv_spare_memory())
        ksv_fail(scope, KSV_BAD_INPUT,
                 "memory cannot hold %zu picks times %zu candidates; take fewer of either", count,
                 rows.count);
    rows = ksv_pipeline_prepare(scope, self, 0, rows, NULL);
    ksv_require_model(scope, learner, NULL);
    ksv_acquisition *acquisition =
        goal == KSV_EXPLORE ? NULL
                            : ksv_expected_improvement(scope, self, &rows, goal == KSV_MAXIMUM);
    rows = ksv_rows_of_first_learner(scope, &self->predictor, rows);
    ksv_posterior posterior = ksv_posterior_of(scope, &model, ksv_noise_ridge(learner));
    ksv_posterior_pick(scope, &posterior, &rows, acquisition, count, picks);
}
