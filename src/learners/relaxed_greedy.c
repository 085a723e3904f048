/* Schaback and Werner, Greedy kernel techniques with applications to machine learning, 2003. See
 * "Snape Teaching", which is the f-greedy rule.
 *
 * `relaxed_online`, always shown the row of largest |r|. It stops when that is within `epsilon`.
 *
 * It needs 8·N·m bytes. */
#include "learners/student.h"
#include "solvers/basis.h"
#include "solvers/columns.h"

typedef struct {
    ksv_student student;
    ksv_columns columns;
    size_t worst;
} teaching;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings;
    const double a_pair = 1e-6;       /* seconds for each m² of the active set's moves */
    const double factor_share = 0.75; /* of m² values, with room to grow */
    const double vectors = 2;
    double n = (double)shape->train, m = fmin((double)steps, n);
    return (ksv_cost){.evaluations = n * m,
                      .flops = n * m * m, /* at most: centres may leave */
                      .traffic = KSV_VALUE_BYTES * n * m * m / 2,
                      .serial_seconds = a_pair * m * m,
                      .collectives = m,
                      .bytes = KSV_VALUE_BYTES * factor_share * m * m,
                      .sharded_bytes = KSV_VALUE_BYTES * n * (m + (double)shape->inputs + vectors),
                      .terms = m};
}

static void find_worst(ksv_learner *learner) {
    teaching *self = learner->state;
    const ksv_shard *shard = &self->columns.shard;
    ksv_columns_evaluate(&self->columns, &learner->model);
    ksv_pick worst = {.score = -1};
    for (size_t i = 0; i < shard->count; i++) {
        double error = fabs(learner->train->y[shard->first + i] - self->columns.values[i]);
        if (error > worst.score)
            worst = (ksv_pick){.score = error, .row = shard->first + i};
    }
    ksv_pick_best(learner->team, &worst);
    self->worst = worst.row;
    if (learner->outcome == KSV_LIVE && !ksv_student_is_wrong(learner, worst.score))
        learner->outcome = KSV_CONVERGED;
}

static void start(ksv_learner *learner) {
    teaching *self = learner->state;
    ksv_student_start(learner);
    self->columns = ksv_columns_new(learner->scope, learner->train,
                                    ksv_team_shard(learner->team, learner->train->count));
    find_worst(learner);
}

static void step(ksv_learner *learner) {
    size_t worst = ((teaching *)learner->state)->worst;
    ksv_scope *scope = ksv_scope_child(learner->scope);
    ksv_samples row = ksv_pick_rows(scope, learner->train, &worst, 1);
    ksv_student_correct(learner, &row, 0, worst);
    ksv_scope_free(scope);
    learner->steps++;
    find_worst(learner);
}

static void serialise_work(ksv_learner *learner, ksv_archive *archive) {
    ksv_active_serialise_work(learner->state, archive);
    if (archive->get)
        find_worst(learner);
}

static void fitted(ksv_learner *learner, double *out) {
    const ksv_columns *columns = &((teaching *)learner->state)->columns;
    memcpy(out, columns->values, columns->shard.count * sizeof *out);
}

const ksv_learner_type ksv_relaxed_greedy_learner = {
    .about = {.name = "relaxed_greedy",
              .summary = "The relaxed student with the f-greedy rule: always learn the worst row",
              .paper = KSV_SCHABACK,
              .params = KSV_PARAMS(KSV_ROUGH_KERNEL_PARAMS, &ksv_epsilon_param, &ksv_delta_param,
                                   &ksv_forget_param, &ksv_max_steps_param)},
    .model = KSV_CENTRES,
    .pace = KSV_MANY_STEPS,
    .numerics_version = 1,
    .is_sharded = true,
    .state_size = sizeof(teaching),
    .check = ksv_student_check,
    .takes_functionals = true,
    .cost = cost,
    .start = start,
    .step = step,
    .finalise = ksv_student_finalise,
    .fitted = fitted,
    .serialise_work = serialise_work};
