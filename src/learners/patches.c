/* Wendland, Fast evaluation of radial basis functions: methods based on partition of unity, 2002.
 *
 * One step: the solve of `interpolation` on overlapping patches of `patch_size` rows, which a
 * partition of unity blends smoothly. src/solvers/patches.h gives the blend.
 *
 * It needs 16·N·(inputs + 8) bytes. */
#include "learners/learner.h"
#include "solvers/patch_fit.h"

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    return ksv_patches_cost(shape, ksv_integer(settings, "patch_size"));
}

static void start(ksv_learner *learner) {
    learner->model.patches =
        ksv_patches_new(learner->scope, learner->train->inputs, learner->model.outputs);
}

static void step(ksv_learner *learner) {
    ksv_patch_fit fit = {.team = learner->team,
                         .rows = learner->train,
                         .kernel = &learner->model.kernel,
                         .ridge = ksv_number(&learner->settings, "ridge"),
                         .size = ksv_integer(&learner->settings, "patch_size"),
                         .observer = learner->observer,
                         .done_before = learner->done_before,
                         .share = learner->share};
    ksv_fit_patches(learner->scope, &fit, learner->model.patches);
    learner->squared_norm = fit.squared_norm;
    learner->outcome = isfinite(fit.squared_norm) ? KSV_FINISHED : KSV_DIVERGED;
    learner->updates = learner->steps = 1;
}

static const ksv_param patch_size = {
    .name = "patch_size",
    .type = KSV_INTEGER,
    KSV_AUTO_BY_DEFAULT,
    .help = "the rows of each exact solve; auto is 192 with up to three inputs, and else 576",
    .min = 8,
    .max = KSV_LARGEST_PATCH};

const ksv_learner_type ksv_patches_learner = {
    .about = {.name = "patches",
              .summary = "Every row is a centre: exact solves on overlapping patches, smoothly "
                         "blended",
              .paper = "Wendland, Fast evaluation of radial basis functions: methods based on "
                       "partition of unity, 2002",
              .params = KSV_PARAMS(KSV_ROUGH_KERNEL_PARAMS, &ksv_ridge_param, &patch_size)},
    .model = KSV_CENTRES,
    .pace = KSV_ONE_STEP,
    .numerics_version = 1,
    .is_sharded = true,
    .takes_weights = true,
    .shares_centres = true,
    .has_power = true,
    .cost = cost,
    .start = start,
    .step = step};
