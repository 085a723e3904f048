#include "training/training.h"

enum { BATCH_STEPS_BETWEEN_REPORTS = 32 };

static void learn_block(ksv_learner *learner, ksv_samples block, const ksv_observer *observer) {
    size_t before = learner->steps, outputs = ksv_outputs(&block);
    double *predictions = learner->room;
    ksv_samples detrended = block;
    detrended.y = block.trend ? predictions + block.count * outputs : block.y;
    for (size_t i = 0; i < block.count * outputs && block.trend; i++)
        detrended.y[i] = block.y[i] - block.trend[i];
    ksv_learner_learn(learner, &detrended, predictions);
    block.count = learner->steps - before;
    for (size_t i = 0; i < block.count * outputs && block.trend; i++)
        predictions[i] += block.trend[i];
    if (observer->predicted)
        observer->predicted(observer->context, predictions, &block);
}

/* A sum of centres grows fastest at first, so an observer that counts its work then gets short
 * blocks. */
static size_t block_rows(const ksv_learner *learner, const ksv_observer *observer) {
    const size_t shortest = 8, share = 8;
    return observer->record && learner->type->model == KSV_CENTRES
               ? ksv_min(KSV_TILE, ksv_max(shortest, learner->steps / share))
               : KSV_TILE;
}

typedef struct {
    ksv_learner *learner;
    size_t first; /* its steps before this call */
    size_t taken; /* without one that is under way */
    size_t next_report;
} position;

static void serialise(void *context, ksv_archive *archive) {
    position *self = context;
    KSV_SERIALISE(archive, self->first);
    KSV_SERIALISE(archive, self->taken);
    KSV_SERIALISE(archive, self->next_report);
    ksv_learner_serialise_work(self->learner, archive);
}

void ksv_train(ksv_learner *learner, const ksv_samples *rows, size_t steps,
               const ksv_observer *observer) {
    observer = observer ? observer : &(const ksv_observer){0};
    bool is_stream = ksv_is_stream(learner->type);
    const double time_for_steps = 0.6; /* of a batch learner; a refit takes the rest */
    ksv_deadline deadline =
        learner->type->keeps_deadline
            ? (ksv_deadline){0}
            : ksv_share_of_time(observer->deadline, is_stream ? 1 : time_for_steps);
    learner->observer = *observer;
    if (is_stream && !learner->room)
        learner->room =
            ksv_alloc(learner->scope, 2 * KSV_TILE * learner->model.outputs, sizeof(double));
    position at = {.learner = learner, .first = learner->steps};
    void *loop =
        ksv_can_resume(learner->type)
            ? ksv_checkpoint_loop(observer->checkpoint, learner->scope, "training", serialise, &at)
            : NULL;
    do {
        size_t every = observer->every,
               next_record = every ? ksv_min(steps, (at.taken / every + 1) * every) : steps;
        for (; at.taken < next_record && learner->outcome == KSV_LIVE;
             at.taken = learner->steps - at.first) {
            if (at.taken > 0 && ksv_has_passed(deadline)) {
                steps = at.taken;
                break;
            }
            if (at.taken >= at.next_report) {
                at.next_report = at.taken + (is_stream ? KSV_TILE : BATCH_STEPS_BETWEEN_REPORTS);
                ksv_learner_report(learner, (double)at.taken / (double)steps);
            }
            if (is_stream)
                learn_block(
                    learner,
                    ksv_slice(rows, at.taken,
                              ksv_min(block_rows(learner, observer), next_record - at.taken)),
                    observer);
            else
                ksv_learner_step(learner);
        }
        if (!ksv_has_failed(learner->outcome))
            ksv_learner_finalise(learner);
        if (!ksv_has_failed(learner->outcome) && observer->record)
            observer->record(observer->context);
    } while (at.taken < steps && learner->outcome == KSV_LIVE);
    ksv_release(loop);
}
