/* Schaback and Werner, Greedy kernel techniques with applications to machine learning, 2003. See
 * "Simplification by Relaxation".
 *
 * One step: the function of least norm that is within `epsilon` of every row.
 *
 * It needs 4·m² bytes. */

/* Each round scans all rows, which is the part that is sharded, and hands the worst to the
 * active-set solver. */
#include "learners/student.h"
#include "numeric/select.h"

/* An early round is solved only to this share of its worst violation: later rows undo finer work.
 */
#define LEEWAY 0.1
enum {
    LEAST_CANDIDATES = 256,
    MOST_ROUNDS = 500 /* some tens do, unless rounding makes a cycle */
};

typedef struct {
    ksv_active solver;
    size_t round;
    double first_violation, done;
} relaxation;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings, (void)steps;
    const double rounds = 10, collectives = 50;
    const double a_cube = 1e-10; /* seconds for each m³ of the active set's moves */
    /* It may need some times the centres guessed, but a large guess is seldom far too small. */
    const double spare = 2.5, most_spare = 3000, row_vectors = 3;
    double n = (double)shape->train, m = ksv_guess_centres(shape),
           room = m + fmin(spare * m, most_spare); /* a growing factor is two triangles */
    return (ksv_cost){.evaluations = rounds * n * m,
                      .serial_seconds = a_cube * m * m * m,
                      .collectives = collectives,
                      .bytes = KSV_VALUE_BYTES * (room * room + row_vectors * n),
                      .terms = m};
}

static void start(ksv_learner *learner) {
    double epsilon = ksv_number(&learner->settings, "epsilon");
    ksv_active *solver = learner->state;
    *solver = ksv_active_new(&learner->model, epsilon, epsilon);
    solver->takes_blocks = true;
}

static void report(void *context) {
    ksv_learner *learner = context;
    ksv_learner_report(learner, ((relaxation *)learner->state)->done);
}

/* |y − f| for every row, but 0 at the centres. Returns the largest. */
static double scan(const ksv_learner *learner, double *errors) {
    const ksv_samples *train = learner->train;
    ksv_shard shard = ksv_team_shard(learner->team, train->count);
    ksv_samples rows = ksv_slice(train, shard.first, shard.count);
    memset(errors, 0, train->count * sizeof *errors);
    ksv_model_predict(&learner->model, &rows, errors + shard.first);
    ksv_team_gather(learner->team, errors, train->count);
    for (size_t i = 0; i < train->count; i++)
        errors[i] = fabs(train->y[i] - errors[i]);
    for (size_t j = 0; j < learner->model.count; j++)
        errors[learner->model.rows[j]] = 0;
    return ksv_largest_target(&(ksv_samples){.count = train->count, .y = errors});
}

/* Rows just inside the tube come too: they are the ones that this round may push out. */
static void store_worst(ksv_learner *learner, const double *errors, double *work) {
    size_t count = learner->train->count,
           room = ksv_min(count, ksv_max(LEAST_CANDIDATES, learner->model.count));
    double least = ksv_select(memcpy(work, errors, count * sizeof *work), count, count - room);
    ksv_scope *scope = ksv_scope_child(learner->scope);
    size_t found = 0, *rows = ksv_alloc(scope, 2 * room, sizeof *rows);
    for (size_t i = 0, ties = 0; i < count; i++)
        if (errors[i] > least || (errors[i] == least && least > 0 && ties++ < room))
            rows[found++] = i;
    ksv_samples worst = ksv_pick_rows(scope, learner->train, rows, found);
    for (size_t i = 0; i < found; i++)
        ksv_active_store(learner->state, &worst, i, rows[i]);
    ksv_scope_free(scope);
}

static void solve(ksv_learner *learner) {
    relaxation *self = learner->state;
    ksv_active *solver = &self->solver;
    double *errors = ksv_alloc(learner->scope, learner->train->count, sizeof *errors);
    double *work = ksv_alloc(learner->scope, learner->train->count, sizeof *work);
    solver->report = report;
    solver->context = learner;
    for (; solver->outcome == KSV_LIVE; self->round++) {
        double violation = 0;
        report(learner);
        if (!ksv_active_is_solving(solver)) {
            double worst = scan(learner, errors);
            if (!ksv_student_is_wrong(learner, worst))
                break;
            violation = worst - solver->epsilon;
            self->first_violation = fmax(self->first_violation, violation);
            self->done = fmax(self->done, 0.9 * pow(1 - violation / self->first_violation, 16));
            store_worst(learner, errors, work);
        }
        ksv_active_solve(solver, violation > LEEWAY * solver->epsilon / 2 ? LEEWAY * violation : 0);
        ksv_active_forget(solver);
        if (self->round == MOST_ROUNDS)
            solver->outcome = KSV_SINGULAR;
    }
}

static void step(ksv_learner *learner) {
    ksv_active *solver = learner->state;
    solver->scale = ksv_largest_target(learner->train);
    bool is_infeasible =
        learner->model.count == 0 &&
        ksv_find_duplicates(learner->scope, learner->train, ksv_active_widest_gap(solver),
                            learner->conflict, NULL);
    if (!is_infeasible)
        solve(learner);
    learner->steps = 1;
    learner->outcome = is_infeasible                 ? KSV_INFEASIBLE
                       : solver->outcome == KSV_LIVE ? KSV_CONVERGED
                                                     : solver->outcome;
    learner->updates = learner->model.count > 0;
}

static void serialise_work(ksv_learner *learner, ksv_archive *archive) {
    relaxation *self = learner->state;
    ksv_active_serialise_work(&self->solver, archive);
    KSV_SERIALISE(archive, self->round);
    KSV_SERIALISE(archive, self->first_violation);
    KSV_SERIALISE(archive, self->done);
}

const ksv_learner_type ksv_relaxed_learner = {
    .about = {.name = "relaxed",
              .summary = "The least-norm function within epsilon of every row",
              .paper = KSV_SCHABACK,
              .params = KSV_PARAMS(KSV_ROUGH_KERNEL_PARAMS, &ksv_epsilon_param)},
    .model = KSV_CENTRES,
    .pace = KSV_ONE_STEP,
    .numerics_version = 2,
    .is_sharded = true,
    .state_size = sizeof(relaxation),
    .takes_functionals = true,
    .cost = cost,
    .start = start,
    .step = step,
    .finalise = ksv_student_finalise,
    .serialise_work = serialise_work};
