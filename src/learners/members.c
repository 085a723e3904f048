#include "learners/members.h"

void ksv_members_start(ksv_learner *learner) {
    ksv_scope *scope = learner->scope;
    size_t outputs = learner->model.outputs;
    learner->members = ksv_alloc(scope, outputs, sizeof(ksv_learner *));
    learner->model.parts = ksv_alloc(scope, outputs, sizeof(ksv_model *));
    for (size_t k = 0; k < outputs; k++) {
        ksv_samples rows = ksv_one_output(scope, learner->train, k);
        learner->members[k] = ksv_learner_new(scope, &learner->settings, &learner->model.kernel,
                                              &rows, learner->seed, learner->team);
        learner->model.parts[k] = &learner->members[k]->model;
    }
    ksv_members_sum_up(learner);
}

/* A stream ends with its first member, and a pool learner with its last, unless one fails. */
static int precedence(const ksv_learner *member) {
    static const int ranks[] = {[KSV_CONVERGED] = 0, [KSV_FINISHED] = 1,   [KSV_SINGULAR] = 2,
                                [KSV_LIVE] = 3,      [KSV_INFEASIBLE] = 4, [KSV_DIVERGED] = 5};
    return member->outcome == KSV_LIVE && ksv_is_stream(member->type) ? -1 : ranks[member->outcome];
}

void ksv_members_sum_up(ksv_learner *learner) {
    const ksv_learner *decisive = learner->members[0];
    learner->steps = learner->updates = learner->idle_samples = 0;
    for (size_t k = 0; k < learner->model.outputs; k++) {
        const ksv_learner *member = learner->members[k];
        decisive = precedence(member) > precedence(decisive) ? member : decisive;
        learner->steps = ksv_max(learner->steps, member->steps);
        learner->updates += member->updates;
        learner->idle_samples += member->idle_samples;
    }
    learner->outcome = decisive->outcome;
    if (ksv_is_stream(learner->type))
        learner->steps = decisive->steps;
    memcpy(learner->conflict, decisive->conflict, sizeof learner->conflict);
}

/* Those that can refuse a row go row by row, so that none gets further ahead. */
void ksv_members_learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    size_t outputs = learner->model.outputs, count = learner->type->learn ? block->count : 1;
    double targets[KSV_TILE], own[KSV_TILE] = {0};
    for (size_t first = 0; first < block->count && learner->outcome == KSV_LIVE; first += count) {
        ksv_samples rows = ksv_slice(block, first, count);
        rows.outputs = 1;
        rows.y = targets;
        for (size_t k = 0; k < outputs; k++) {
            for (size_t i = 0; i < count; i++)
                targets[i] = ksv_targets(block, first + i)[k];
            ksv_learner_learn(learner->members[k], &rows, own);
            for (size_t i = 0; i < count; i++)
                predictions[(first + i) * outputs + k] = own[i];
        }
        ksv_members_sum_up(learner);
    }
}

void ksv_members_step(ksv_learner *learner) {
    size_t outputs = learner->model.outputs;
    for (size_t k = 0; k < outputs; k++) {
        ksv_learner *member = learner->members[k];
        if (learner->type->pace == KSV_ONE_STEP) {
            member->observer = learner->observer;
            member->share = learner->share / (double)outputs;
            member->done_before = learner->done_before + (double)k * member->share;
        }
        if (member->outcome == KSV_LIVE &&
            !(learner->type->pace == KSV_ONE_STEP && member->steps > 0))
            ksv_learner_step(member);
    }
    ksv_members_sum_up(learner);
}
