#include "learners/student.h"

const ksv_param ksv_epsilon_param = {.name = "epsilon",
                                     .type = KSV_REAL,
                                     .fallback = NULL,
                                     .help = "the error that is tolerated, in the target's units",
                                     .search = {.kind = KSV_TARGET_RANGE, .from = 1e-5, .to = 3}};
const ksv_param ksv_delta_param =
    KSV_AUTO_PARAM("delta", KSV_REAL,
                   "the error that is left on stored samples, at most epsilon; "
                   "auto is epsilon, or half of it with forget");
const ksv_param ksv_forget_param = {.name = "forget",
                                    .type = KSV_FLAG,
                                    .fallback = "false",
                                    .help = "drop the stored samples whose weight is 0"};

void ksv_student_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    (void)shape;
    double epsilon = ksv_number(settings, "epsilon");
    bool forgets = ksv_integer(settings, "forget");
    ksv_setting_fill(scope, settings, "delta",
                     ksv_number_text(scope, forgets ? epsilon / 2 : epsilon));
    double delta = ksv_number(settings, "delta");
    if (delta > epsilon)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "delta (%g) is above epsilon (%g), so a learnt sample could stay wrong", delta,
                 epsilon);
    if (forgets && delta == epsilon)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "with forget, delta must be below epsilon (%g), or learning need not end",
                 epsilon);
}

void ksv_student_start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    *(ksv_student *)learner->state =
        (ksv_student){.solver = ksv_active_new(&learner->model, ksv_number(settings, "delta"),
                                               ksv_number(settings, "epsilon")),
                      .forgets = ksv_integer(settings, "forget")};
}

/* Twice the solver's slack, so that a row that the solver accepts is never shown again. */
bool ksv_student_is_wrong(const ksv_learner *learner, double residual) {
    const ksv_active *solver = learner->state;
    return fabs(residual) > fmax(solver->epsilon * (1 + KSV_TUBE_SLACK),
                                 solver->delta + 2 * ksv_active_slack(solver, solver->delta));
}

void ksv_student_correct(ksv_learner *learner, const ksv_samples *samples, size_t row,
                         size_t origin) {
    ksv_active *solver = learner->state;
    if (ksv_active_contradicts(solver, samples, row, &learner->conflict[0])) {
        learner->conflict[1] = origin;
        learner->outcome = KSV_INFEASIBLE;
        return;
    }
    ksv_active_store(solver, samples, row, origin);
    ksv_active_solve(solver, 0);
    if (((ksv_student *)learner->state)->forgets)
        ksv_active_forget(solver);
    learner->outcome = solver->outcome;
    learner->updates++;
}

void ksv_student_finalise(ksv_learner *learner) {
    const ksv_active *solver = learner->state;
    learner->idle_samples = solver->idle.samples.count;
    learner->squared_norm = ksv_active_squared_norm(solver);
}
