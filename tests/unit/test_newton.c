/* The blocked greedy method against the plain one, bit for bit, where scores tie and every budget
 * is scarce. */
#include "check.h"
#include "solvers/newton.h"
#include "thread_team.h"

enum { SIDE = 25, ROWS = SIDE * SIDE, STEPS = 90, MOST_MEMBERS = 5, GLANCE = 37 };

typedef struct {
    ksv_kernel kernel;
    ksv_samples rows;
    ksv_rule rule;
    double ridge;
    size_t offer_at; /* the step from which only every other row may be picked; 0 for none */
} task;

typedef struct {
    size_t count, rows[STEPS];
    double coefficients[STEPS], largest[STEPS];
    double residual[ROWS], power[ROWS]; /* after GLANCE steps */
} picks;

/* Whole heights on a raster. Under a narrow kernel, most scores stay exactly equal. */
static ksv_samples raster(ksv_scope *scope, uint64_t seed) {
    ksv_samples rows = ksv_samples_new(scope, ROWS, 2);
    const double *heights = uniform_values(scope, seed, ROWS, 1, 4);
    for (size_t i = 0; i < ROWS; i++) {
        ksv_row(&rows, i)[0] = (double)(i % SIDE);
        ksv_row(&rows, i)[1] = floor((double)i / SIDE);
        rows.y[i] = floor(heights[i]);
    }
    return rows;
}

static double score(ksv_rule rule, double residual, double power) {
    double r = fabs(residual), p = sqrt(power);
    if (!(power > KSV_POWER_FLOOR))
        return -1;
    return rule == KSV_RULE_P           ? power
           : rule == KSV_RULE_F_TIMES_P ? r * p
           : isinf(rule)                ? r / p
                                        : r;
}

static picks plain_picks(ksv_scope *scope, const task *job) {
    ksv_points points = ksv_points_new(scope, &job->rows, 0, ROWS);
    double *basis[STEPS], residual[ROWS], power[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        residual[i] = job->rows.y[i];
        power[i] = 1 + job->ridge;
    }
    picks made = {0};
    bool is_centre[ROWS] = {0};
    for (; made.count < STEPS; made.count++) {
        if (made.count == GLANCE) {
            memcpy(made.residual, residual, sizeof residual);
            memcpy(made.power, power, sizeof power);
        }
        size_t best = 0, stride = job->offer_at && made.count >= job->offer_at ? 2 : 1;
        double highest = -1;
        for (size_t i = 0; i < ROWS; i += stride) {
            if (is_centre[i])
                continue;
            made.largest[made.count] = fmax(made.largest[made.count], fabs(residual[i]));
            if (score(job->rule, residual[i], power[i]) > highest) {
                highest = score(job->rule, residual[i], power[i]);
                best = i;
            }
        }
        double pivot = sqrt(power[best]), coefficient = residual[best] / pivot;
        double *column = basis[made.count] = ksv_alloc(scope, ksv_padded(ROWS), sizeof(double));
        ksv_kernel_column(&job->kernel, &job->rows, best, &points, 0, ROWS, column);
        for (size_t i = 0; i < ROWS; i++) {
            for (size_t k = 0; k < made.count; k++)
                column[i] = fma(basis[k][i], -basis[k][best], column[i]);
            column[i] /= pivot;
            residual[i] = fma(column[i], -coefficient, residual[i]);
            power[i] = fma(column[i], -column[i], power[i]);
        }
        is_centre[best] = true;
        made.rows[made.count] = best;
        made.coefficients[made.count] = coefficient;
    }
    return made;
}

typedef struct {
    const task *job;
    ksv_newton_budgets budgets;
    picks made[MOST_MEMBERS];
    size_t collectives;
} meeting;

static void glance(const ksv_newton *newton, picks *made) {
    const ksv_basis *basis = &newton->basis;
    ksv_newton_catch_up(newton);
    for (size_t i = 0; i < basis->count; i++) {
        made->residual[basis->rows[i]] = basis->residual[i];
        made->power[basis->rows[i]] = basis->power[i];
    }
    ksv_team_gather(newton->team, made->residual, ROWS);
    ksv_team_gather(newton->team, made->power, ROWS);
}

static void pick_in_blocks(ksv_scope *scope, ksv_team *team, void *context) {
    meeting *shared = context;
    const task *job = shared->job;
    picks *made = &shared->made[team->rank];
    ksv_newton *newton = ksv_newton_new(scope, team, &job->kernel, &job->rows, job->rule,
                                        job->ridge, STEPS, &shared->budgets);
    for (; made->count < STEPS && newton->next.score >= 0; made->count++) {
        if (made->count == GLANCE)
            glance(newton, made);
        if (job->offer_at && made->count == job->offer_at)
            ksv_newton_offer(newton, 0, ROWS, 2);
        made->rows[made->count] = newton->next.row;
        made->largest[made->count] = newton->next.largest;
        ksv_newton_step(newton);
    }
    memcpy(made->coefficients, newton->coefficients + (ksv_outputs(&job->rows) - 1) * STEPS,
           sizeof made->coefficients);
}

static void count_collective(void *context, const void *result, size_t bytes) {
    (void)result, (void)bytes;
    ((meeting *)context)->collectives++;
}

static meeting *meet(ksv_scope *scope, const task *job, ksv_newton_budgets budgets, size_t size) {
    meeting *shared = ksv_alloc(scope, 1, sizeof *shared);
    shared->job = job;
    shared->budgets = budgets;
    run_thread_team(scope, (thread_team){.size = size,
                                         .work = pick_in_blocks,
                                         .witness = count_collective,
                                         .context = shared});
    return shared;
}

/* Each budget is 1 or 0 in some case, and just enough for a speculative run in others. */
static ksv_newton_budgets scarce_budgets(size_t index) {
    static const size_t slots[] = {1, 2, 3, 7}, shortlists[] = {1, 5, 40}, columns[] = {1, 2, 48};
    return (ksv_newton_budgets){.slots = slots[index % 4],
                                .slot_values = index % 5 ? ksv_usual_budgets.slot_values : 0,
                                .shortlist = shortlists[index / 4 % 3],
                                .tile_columns = columns[index / 12 % 3],
                                .attached = index % 7 * 3,
                                .cached_values = 0,
                                .near_values = index / 2 % 3 * 150};
}

static task task_of(ksv_scope *scope, size_t seed) {
    static const ksv_rule rules[] = {KSV_RULE_F, KSV_RULE_P, KSV_RULE_F_TIMES_P, KSV_RULE_F_OVER_P,
                                     0.75};
    static const double widths[] = {0.02, 0.2, 1.5};
    return (task){.kernel = {.kind = seed % 2 ? KSV_GAUSSIAN : KSV_MATERN32,
                             .sigma = widths[seed % 3],
                             .loops = ksv_loops_select(scope)},
                  .rows = raster(scope, seed),
                  .rule = rules[seed / 3],
                  .ridge = seed % 5 ? 0 : 0.25,
                  .offer_at = seed % 4 / 3 * 50};
}

/* The usual ones, as a large table meets them. */
static ksv_newton_budgets ample_budgets(void) {
    ksv_newton_budgets budgets = ksv_usual_budgets;
    budgets.cached_values = budgets.near_values = 0;
    return budgets;
}

static void assert_picks(ksv_scope *scope, const picks *expected, const task *job, size_t seed) {
    for (size_t index = 0; index < 40; index++) {
        size_t size = 1 + (seed + index) % 11 / 6 * (1 + (seed + index) % 4);
        meeting *shared =
            meet(scope, job, index < 36 ? scarce_budgets(index) : ample_budgets(), size);
        for (size_t i = 0; i < size; i++)
            assert_memory_equal(&shared->made[i], expected, sizeof *expected);
        ksv_release(shared);
    }
}

static void blocking_changes_no_bit(ksv_scope *scope) {
    for (size_t seed = 0; seed < 12; seed++) {
        task job = task_of(scope, seed);
        picks expected = plain_picks(scope, &job);
        assert_memory_equal(meet(scope, &job, ksv_usual_budgets, 1)->made, &expected,
                            sizeof expected);
        assert_picks(scope, &expected, &job, seed);
    }
}

/* With the usual budgets, so small a table is never speculated on. */
static void speculation_changes_no_bit_of_several_outputs(ksv_scope *scope) {
    for (size_t seed = 2; seed < 15; seed += 3) {
        task job = task_of(scope, seed);
        job.rows.outputs = 3;
        job.rows.y = uniform_values(scope, seed, ROWS * job.rows.outputs, -1, 1);
        assert_picks(scope, meet(scope, &job, ksv_usual_budgets, 1)->made, &job, seed);
    }
}

/* Rows that hardly see each other are picked in the order of their targets, as speculated. */
static void a_pick_that_goes_to_plan_takes_one_collective(ksv_scope *scope) {
    task job = task_of(scope, 1);
    job.rows.y = uniform_values(scope, 1, ROWS, -1, 1);
    size_t collectives = meet(scope, &job, ample_budgets(), MOST_MEMBERS)->collectives;
    assert_in_range(collectives, STEPS, STEPS * 4 / 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(blocking_changes_no_bit),
                                       SCOPED(speculation_changes_no_bit_of_several_outputs),
                                       SCOPED(a_pick_that_goes_to_plan_takes_one_collective)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
