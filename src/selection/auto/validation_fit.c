#include "selection/auto/validation_fit.h"

#include "base/order.h"
#include "training/quality.h"
#include "training/training.h"

size_t ksv_most_centres(const ksv_tuning *tuning, const ksv_choice *choice) {
    return ksv_has_centres(choice->form) ? ksv_learner_planned_steps(tuning->settings, tuning->rows)
                                         : 0;
}

ksv_held ksv_held_new(ksv_scope *scope, const ksv_tuning *tuning, const ksv_split *split) {
    size_t size = (split->validation + split->test) * ksv_outputs(tuning->train);
    double *room = ksv_alloc(scope, 3 * size + ksv_outputs(tuning->train), sizeof *room);
    ksv_fill_nan(room, 3 * size);
    return (ksv_held){room, room + size, room + 2 * size, room + 3 * size};
}

static ksv_settings settings_of(ksv_scope *scope, const ksv_settings *given,
                                const ksv_choice *choice) {
    ksv_settings settings = ksv_settings_copy(scope, given);
    ksv_setting_fill(scope, &settings, "kernel", ksv_kernel_names[choice->kernel.kind]);
    ksv_setting_fill(scope, &settings, "ridge", ksv_number_text(scope, choice->ridge));
    return settings;
}

ksv_learner *ksv_learner_of_choice(ksv_scope *scope, const ksv_tuning *tuning,
                                   const ksv_choice *choice, ksv_samples *rows,
                                   ksv_auto_options options) {
    ksv_settings settings = settings_of(scope, tuning->settings, choice);
    *rows = ksv_warping_apply(scope, choice->warping, rows);
    *rows = ksv_normalised(scope, &choice->kernel, rows);
    ksv_learner *learner =
        ksv_learner_new(scope, &settings, &choice->kernel, rows, tuning->seed, tuning->team);
    options.loss =
        options.loss ? options.loss : ksv_duplicate(scope, &choice->loss, 1, sizeof choice->loss);
    learner->observer = tuning->observer;
    learner->done_before = tuning->done_before;
    learner->share = tuning->share;
    options.interpolates = tuning->interpolates;
    options.has_patches = choice->has_patches;
    ksv_auto_begin(learner, &options);
    return learner;
}

/* On a copy of the rows that it needs, which it leaves in `rows`. */
static ksv_learner *train_on_split(ksv_scope *scope, const ksv_tuning *tuning,
                                   const ksv_choice *choice, ksv_auto_options options,
                                   size_t training, ksv_samples *rows) {
    ksv_split *split = &options.split;
    ksv_tuning still = *tuning; /* it may be stopped, but shows no progress */
    still.share = 0;
    size_t skipped = split->training - ksv_min(training, split->training);
    split->training -= skipped;
    size_t count = ksv_split_size(split), *order = ksv_alloc(scope, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = split->rows[i < split->training ? i : i + skipped];
    *rows = ksv_shard_rows(scope, tuning->train, order, count);
    split->rows = ksv_indices(scope, count);
    ksv_learner *learner = ksv_learner_of_choice(scope, &still, choice, rows, options);
    ksv_train(learner, rows, ksv_max(1, options.most_centres), &tuning->observer);
    return learner;
}

ksv_held ksv_validation_fit(ksv_scope *parent, const ksv_tuning *tuning, const ksv_choice *choice,
                            ksv_split split, size_t centres, size_t training) {
    ksv_held held = ksv_held_new(parent, tuning, &split);
    size_t size = (size_t)(held.signals - held.values) + ksv_outputs(tuning->train);
    if (ksv_recall(tuning->observer.checkpoint, held.values, size))
        return held;
    ksv_scope *scope = ksv_scope_child(parent);
    train_on_split(
        scope, tuning, choice,
        (ksv_auto_options){.split = split,
                           .most_centres = ksv_min(centres, ksv_most_centres(tuning, choice)),
                           .ends_before_test = true,
                           .held = held},
        training, &(ksv_samples){0});
    ksv_scope_free(scope);
    ksv_note(tuning->observer.checkpoint, held.values, size);
    return held;
}

double *ksv_residuals_of(ksv_scope *parent, const ksv_tuning *tuning, const ksv_choice *choice,
                         const ksv_split *split) {
    const size_t centres = 256, training = 8192;
    const ksv_samples *train = tuning->train;
    size_t size = train->count * ksv_outputs(train);
    double *residuals = ksv_alloc(parent, size, sizeof *residuals);
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_split own = {.rows = split->rows, .training = split->training};
    const ksv_learner *learner = train_on_split(
        scope, tuning, choice,
        (ksv_auto_options){.split = own,
                           .most_centres = ksv_min(ksv_min(centres, own.training / 4),
                                                   ksv_most_centres(tuning, choice)),
                           .held = ksv_held_new(scope, tuning, &own)},
        training, &(ksv_samples){0});
    ksv_samples rows = ksv_warping_apply(scope, choice->warping, train);
    const double *sums = ksv_model_sums_of_all(scope, &learner->model, tuning->team, &rows);
    for (size_t i = 0; i < size; i++)
        residuals[i] = train->y[i] - sums[i];
    ksv_scope_free(scope);
    return residuals;
}

bool ksv_is_too_smooth(ksv_scope *parent, const ksv_tuning *tuning, const ksv_choice *choice,
                       const ksv_split *split) {
    double is_too_smooth;
    if (ksv_recall(tuning->observer.checkpoint, &is_too_smooth, 1))
        return is_too_smooth != 0;
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_samples rows;
    ksv_learner *learner =
        train_on_split(scope, tuning, choice,
                       (ksv_auto_options){.split = *split,
                                          .most_centres = ksv_most_centres(tuning, choice),
                                          .held = ksv_held_new(scope, tuning, split)},
                       SIZE_MAX, &rows);
    ksv_pipeline model = ksv_pipeline_of(learner); /* which interpolates, so it warps no target */
    ksv_quality quality = ksv_quality_of(scope, &model, &rows);
    is_too_smooth = learner->outcome != KSV_FINISHED && !ksv_meets_epsilon(learner, &quality);
    ksv_scope_free(scope);
    ksv_note(tuning->observer.checkpoint, &is_too_smooth, 1);
    return is_too_smooth != 0;
}
