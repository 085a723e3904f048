#include "trial/teach.h"

#include "trial/run.h"

enum { STEPS_BETWEEN_CHECKPOINTS = 32 };

ksv_learner *ksv_learner_alone(ksv_scope *scope, const ksv_settings *settings,
                               const ksv_samples *rows, ksv_seed seed, const ksv_team *watcher) {
    struct {
        ksv_team team;
        ksv_samples train;
    } *own = ksv_alloc(scope, 1, sizeof *own);
    ksv_kernel kernel = ksv_learner_kernel(scope, settings, rows, seed);
    own->team = watcher ? *watcher : ksv_team_of_one();
    own->train = ksv_is_stream(ksv_learner_type_of(settings))
                     ? (ksv_samples){.inputs = rows->inputs}
                     : ksv_normalised(scope, &kernel, rows);
    return ksv_learner_new(scope, settings, &kernel, &own->train, seed, &own->team);
}

static void conclude(ksv_learner *learner) {
    if (!ksv_has_failed(learner->outcome))
        ksv_learner_settle(learner);
    if (!ksv_is_stream(learner->type) &&
        !isfinite(ksv_model_value(&learner->model, learner->model.weights)))
        learner->outcome = KSV_DIVERGED;
}

void ksv_teach_pool(ksv_learner *learner) {
    size_t planned = ksv_learner_planned_steps(&learner->settings, learner->train->count);
    while (learner->steps < planned && learner->outcome == KSV_LIVE) {
        if (learner->steps % STEPS_BETWEEN_CHECKPOINTS == 0)
            ksv_team_checkpoint(learner->team, learner->scope,
                                (double)learner->steps / (double)planned);
        learner->type->step(learner);
    }
    learner->outcome = learner->outcome == KSV_LIVE ? KSV_FINISHED : learner->outcome;
    conclude(learner);
}

void ksv_teach_stream(ksv_learner *learner, const ksv_samples *rows, double *predictions) {
    if (learner->outcome != KSV_LIVE)
        return;
    for (size_t first = 0; first < rows->count && learner->outcome == KSV_LIVE; first += KSV_TILE) {
        ksv_samples raw = ksv_slice(rows, first, ksv_min(KSV_TILE, rows->count - first));
        ksv_samples block = ksv_normalised(learner->scope, &learner->model.kernel, &raw);
        double unwanted[KSV_TILE];
        ksv_team_checkpoint(learner->team, learner->scope, (double)first / (double)rows->count);
        ksv_learner_learn(learner, &block, predictions ? predictions + first : unwanted);
        if (block.y != raw.y)
            ksv_release(block.y);
    }
    conclude(learner);
}

void ksv_pass_over_conflict(ksv_learner *learner) {
    if (learner->outcome != KSV_INFEASIBLE)
        return;
    learner->outcome = KSV_LIVE;
    learner->steps--;
    ksv_learner_settle(learner);
}

void ksv_require_model(ksv_scope *scope, const ksv_learner *learner, const size_t *lines) {
    const char *name = learner->type->about.name;
    if (learner->outcome == KSV_DIVERGED)
        ksv_fail(
            scope, KSV_FAILED,
            "%s diverged at step %zu; try a smaller step_size, a larger ridge or scaled inputs",
            name, learner->steps);
    if (learner->outcome != KSV_INFEASIBLE)
        return;
    size_t a = lines ? lines[learner->conflict[0]] : learner->conflict[0] + 1,
           b = lines ? lines[learner->conflict[1]] : learner->conflict[1] + 1;
    ksv_fail(scope, KSV_FAILED,
             "%s is infeasible: %s %zu and %zu have equal inputs, and targets too far apart for "
             "one function",
             name, lines ? "lines" : "samples", ksv_min(a, b), ksv_max(a, b));
}

void ksv_require_all_learnt(ksv_scope *scope, const ksv_learner *learner) {
    if (ksv_is_stream(learner->type) && learner->outcome == KSV_SINGULAR)
        ksv_fail(scope, KSV_FAILED,
                 "%s is singular at step %zu: rounding allows it no more rows; try a ridge or a "
                 "smaller sigma",
                 learner->type->about.name, learner->steps);
}
