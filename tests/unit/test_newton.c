/* The blocked greedy method against the plain one, bit for bit, where scores tie and every budget
 * is scarce. */
#include "check.h"
#include "solvers/newton.h"

#include <pthread.h>

enum { SIDE = 25, ROWS = SIDE * SIDE, STEPS = 90, MOST_MEMBERS = 4 };

typedef struct {
    ksv_kernel kernel;
    ksv_samples rows;
    ksv_rule rule;
    double ridge;
} task;

typedef struct {
    size_t count, rows[STEPS];
    double coefficients[STEPS];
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
    const double scores[] = {fabs(residual), power, fabs(residual) * sqrt(power),
                             fabs(residual) / sqrt(power)};
    return power > KSV_POWER_FLOOR ? scores[rule] : -1;
}

static picks plain_picks(ksv_scope *scope, const task *job) {
    ksv_points points = ksv_points_new(scope, &job->rows, 0, ROWS);
    double *basis[STEPS], residual[ROWS], power[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        residual[i] = job->rows.y[i];
        power[i] = 1 + job->ridge;
    }
    picks made = {0};
    for (; made.count < STEPS; made.count++) {
        size_t best = 0;
        for (size_t i = 1; i < ROWS; i++)
            if (score(job->rule, residual[i], power[i]) >
                score(job->rule, residual[best], power[best]))
                best = i;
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
        power[best] = 0;
        made.rows[made.count] = best;
        made.coefficients[made.count] = coefficient;
    }
    return made;
}

/* A team whose members are threads. */
typedef struct {
    pthread_barrier_t barrier;
    void *items[MOST_MEMBERS];
    const task *job;
    ksv_newton_budgets budgets;
} meeting;

typedef struct {
    ksv_team team;
    meeting *shared;
    picks made;
} member;

static void reduce(ksv_team *team, void *items, size_t count, size_t size, ksv_combine *combine) {
    meeting *shared = ((member *)team)->shared;
    shared->items[team->rank] = items;
    if (pthread_barrier_wait(&shared->barrier) != 0) {
        for (size_t i = 1; i < team->size; i++)
            combine(shared->items[0], shared->items[i], count);
        for (size_t i = 1; i < team->size; i++)
            memcpy(shared->items[i], shared->items[0], count * size);
    }
    pthread_barrier_wait(&shared->barrier);
}

static void pick_in_blocks(ksv_scope *scope, void *context) {
    member *self = context;
    const task *job = self->shared->job;
    ksv_newton *newton = ksv_newton_new(scope, &self->team, &job->kernel, &job->rows, job->rule,
                                        job->ridge, STEPS, &self->shared->budgets);
    for (; self->made.count < STEPS && newton->next.score >= 0; self->made.count++) {
        self->made.rows[self->made.count] = newton->next.row;
        ksv_newton_step(newton);
    }
    memcpy(self->made.coefficients, newton->coefficients, sizeof self->made.coefficients);
}

static void *take_part(void *self) {
    ksv_scope *scope = ksv_scope_new();
    ksv_error error;
    (void)ksv_try(scope, pick_in_blocks, self, &error); /* the picks then differ */
    ksv_scope_free(scope);
    return NULL;
}

static void assert_picks(const picks *expected, const task *job, ksv_newton_budgets budgets,
                         size_t size) {
    meeting shared = {.job = job, .budgets = budgets};
    member members[MOST_MEMBERS];
    pthread_t threads[MOST_MEMBERS];
    pthread_barrier_init(&shared.barrier, NULL, (unsigned)size);
    for (size_t i = 0; i < size; i++) {
        members[i] =
            (member){.team = {.rank = i, .size = size, .reduce = reduce}, .shared = &shared};
        assert_int_equal(pthread_create(&threads[i], NULL, take_part, &members[i]), 0);
    }
    for (size_t i = 0; i < size; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&shared.barrier);
    for (size_t i = 0; i < size; i++)
        assert_memory_equal(&members[i].made, expected, sizeof *expected);
}

/* Each budget is 1 or 0 in some case, and just enough for a rehearsal in others. */
static ksv_newton_budgets scarce_budgets(size_t index) {
    static const size_t slots[] = {1, 2, 3, 7}, shortlists[] = {1, 5, 40}, columns[] = {1, 2, 48};
    return (ksv_newton_budgets){.slots = slots[index % 4],
                                .slot_values = index % 5 ? ksv_usual_budgets.slot_values : 0,
                                .shortlist = shortlists[index / 4 % 3],
                                .tile_columns = columns[index / 12 % 3],
                                .attached = index % 7 * 3,
                                .cached_values = 0};
}

static void blocking_changes_no_bit(ksv_scope *scope) {
    static const double widths[] = {0.02, 0.2, 1.5};
    for (size_t seed = 0; seed < 12; seed++) {
        task job = {.kernel = {.kind = seed % 2 ? KSV_GAUSSIAN : KSV_MATERN32,
                               .sigma = widths[seed % 3],
                               .loops = ksv_loops_select(scope)},
                    .rows = raster(scope, seed),
                    .rule = (ksv_rule)(seed / 3),
                    .ridge = seed % 5 ? 0 : 0.25};
        picks expected = plain_picks(scope, &job);
        assert_picks(&expected, &job, ksv_usual_budgets, 1);
        for (size_t index = 0; index < 36; index++)
            assert_picks(&expected, &job, scarce_budgets(index),
                         1 + (seed + index) % 11 / 7 * (1 + index % 3));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(blocking_changes_no_bit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
