#include "estimator/tuning/teaching.h"

#include "estimator/quality.h"
#include "estimator/training.h"
#include "estimator/tuning/guess.h"

size_t ksv_most_centres(const ksv_tuning *tuning, const ksv_choice *choice) {
    return ksv_has_centres(choice->form)
               ? ksv_learner_planned_steps(tuning->settings, tuning->train->count)
               : 0;
}

ksv_held ksv_held_new(ksv_scope *scope, const ksv_tuning *tuning, const ksv_syllabus *syllabus) {
    size_t size = (syllabus->judging + syllabus->checking) * ksv_outputs(tuning->train);
    double *room = ksv_alloc(scope, 2 * size + ksv_outputs(tuning->train), sizeof *room);
    ksv_fill_nan(room, 2 * size);
    return (ksv_held){.values = room, .scores = room + size, .signals = room + 2 * size};
}

static ksv_settings settings_of(ksv_scope *scope, const ksv_settings *given,
                                const ksv_choice *choice) {
    ksv_settings settings = ksv_settings_copy(scope, given);
    ksv_setting_fill(scope, &settings, "kernel", ksv_kernel_names[choice->kernel.kind]);
    ksv_setting_fill(scope, &settings, "ridge", ksv_number_text(scope, choice->ridge));
    return settings;
}

ksv_learner *ksv_learner_of_choice(ksv_scope *scope, const ksv_tuning *tuning,
                                   const ksv_choice *choice, ksv_samples *rows, ksv_course course) {
    ksv_settings settings = settings_of(scope, tuning->settings, choice);
    *rows = ksv_geometry_apply(scope, choice->geometry, rows);
    *rows = ksv_normalised(scope, &choice->kernel, rows);
    ksv_learner *learner =
        ksv_learner_new(scope, &settings, &choice->kernel, rows, tuning->seed, tuning->team);
    learner->model.link = choice->link;
    learner->is_hurried = choice->is_hurried;
    learner->observer = tuning->observer;
    learner->done_before = tuning->done_before;
    learner->share = tuning->share;
    course.interpolates = ksv_interpolates(tuning);
    ksv_auto_begin(learner, &course);
    return learner;
}

/* On a copy of the rows that it needs, which it leaves in `rows`. */
static ksv_learner *teach(ksv_scope *scope, const ksv_tuning *tuning, const ksv_choice *choice,
                          ksv_course course, size_t learning, ksv_samples *rows) {
    ksv_syllabus *syllabus = &course.syllabus;
    ksv_tuning still = *tuning; /* it may be stopped, but shows no progress */
    still.share = 0;
    size_t skipped = syllabus->learning - ksv_min(learning, syllabus->learning);
    syllabus->learning -= skipped;
    size_t count = ksv_syllabus_size(syllabus), *order = ksv_alloc(scope, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = syllabus->rows[i < syllabus->learning ? i : i + skipped];
    *rows = ksv_deal_rows(scope, tuning->train, order, count);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    syllabus->rows = order;
    ksv_learner *learner = ksv_learner_of_choice(scope, &still, choice, rows, course);
    ksv_train(learner, rows, ksv_max(1, course.most_centres), &tuning->observer);
    return learner;
}

ksv_held ksv_rehearse(ksv_scope *parent, const ksv_tuning *tuning, const ksv_choice *choice,
                      ksv_syllabus syllabus, size_t centres, size_t learning) {
    ksv_held held = ksv_held_new(parent, tuning, &syllabus);
    size_t size = (size_t)(held.signals - held.values) + ksv_outputs(tuning->train);
    if (ksv_recall(tuning->observer.checkpoint, held.values, size))
        return held;
    ksv_scope *scope = ksv_scope_child(parent);
    teach(scope, tuning, choice,
          (ksv_course){.syllabus = syllabus,
                       .most_centres = ksv_min(centres, ksv_most_centres(tuning, choice)),
                       .ends_at_the_check = true,
                       .held = held},
          learning, &(ksv_samples){0});
    ksv_scope_free(scope);
    ksv_note(tuning->observer.checkpoint, held.values, size);
    return held;
}

bool ksv_is_too_smooth(ksv_scope *parent, const ksv_tuning *tuning, const ksv_choice *choice,
                       const ksv_syllabus *syllabus) {
    double is_too_smooth;
    if (ksv_recall(tuning->observer.checkpoint, &is_too_smooth, 1))
        return is_too_smooth != 0;
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_samples rows;
    const ksv_learner *learner =
        teach(scope, tuning, choice,
              (ksv_course){.syllabus = *syllabus,
                           .most_centres = ksv_most_centres(tuning, choice),
                           .held = ksv_held_new(scope, tuning, syllabus)},
              SIZE_MAX, &rows);
    ksv_quality quality = ksv_quality_of(scope, &learner->model, &rows, NULL);
    is_too_smooth = learner->outcome != KSV_FINISHED && !ksv_meets_epsilon(learner, &quality);
    ksv_scope_free(scope);
    ksv_note(tuning->observer.checkpoint, &is_too_smooth, 1);
    return is_too_smooth != 0;
}
