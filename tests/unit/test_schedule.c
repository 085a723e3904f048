#include "check.h"
#include "study/schedule.h"

static ksv_study *parse(ksv_scope *scope, const char *text, bool **wanted) {
    ksv_buffer buffer = ksv_buffer_new(scope);
    ksv_buffer_print(&buffer, "%s", text);
    ksv_study *study =
        ksv_study_of(scope, ksv_yaml_parse(scope, "study", buffer.data, buffer.length),
                     (const char *[]){".", NULL}, NULL, NULL);
    *wanted = memset(ksv_alloc(scope, ksv_run_count(&study->catalog), 1), true,
                     ksv_run_count(&study->catalog));
    return study;
}

/* One run costs as much as the hundred others together: dealing in turn would give 150 to 50. */
static void unequal_runs_are_balanced(ksv_scope *scope) {
    bool *wanted;
    ksv_study *study = parse(
        scope, "{trials: 100, problem: {name: friedman, samples: [20000, 200000]}, learners: klms}",
        &wanted);
    memset(wanted + 101, false, 99);
    ksv_chunks chunks = ksv_chunks_of(scope, study, wanted);
    ksv_schedule schedule = ksv_assign(scope, study, chunks, 2, 1);
    assert_int_equal(chunks.items[schedule.order[0]].first, 100);
    assert_near(schedule.seconds[0] / schedule.seconds[1], 1, 0.02);
}

static void chunks_hold_each_wanted_run_once(ksv_scope *scope) {
    bool *wanted;
    ksv_study *study =
        parse(scope, "{trials: 90000, problem: drifting_sine, learners: [klms, lms]}", &wanted);
    size_t count = 0, end = 0;
    for (size_t run = 0; run < 180000; run++)
        count += wanted[run] = run % 7 < 3 || run > 170000;
    ksv_chunks chunks = ksv_chunks_of(scope, study, wanted),
               again = ksv_chunks_within(scope, chunks, wanted);
    assert_in_range(chunks.count, 1000, 2000);
    for (size_t i = 0; i < chunks.count; end = chunks.items[i++].end) {
        assert_in_range(chunks.items[i].first, ksv_max(end, 90000 * chunks.items[i].config),
                        chunks.items[i].end);
        assert_true(chunks.items[i].end <= 90000 * (chunks.items[i].config + 1));
        count -= again.items[i].wanted;
    }
    assert_int_equal(count, 0);
}

static void every_run_goes_to_one_whole_team(ksv_scope *scope) {
    bool *wanted;
    ksv_study *study = parse(
        scope,
        "{trials: 7, problem: friedman, learners: [klms, {name: greedy, max_steps: [9, 900]}]}",
        &wanted);
    for (size_t ranks = 1; ranks < 10; ranks++)
        for (size_t team = 1; team <= ranks; team++) {
            ksv_chunks chunks = ksv_chunks_of(scope, study, wanted);
            ksv_schedule schedule = ksv_assign(scope, study, chunks, ranks, team);
            assert_int_equal(schedule.count, chunks.count);
            for (size_t i = 0; i < chunks.count; i++) {
                size_t size = chunks.items[i].config == 0 ? 1 : team;
                assert_int_equal(schedule.owners[i] % size, 0);
                assert_true(schedule.owners[i] + size <= ranks);
            }
        }
}

static void the_team_size_follows_the_work_and_the_memory(ksv_scope *scope) {
    bool *wanted;
    ksv_study *study =
        parse(scope, "{trials: 64, problem: {name: friedman, samples: 100000}, learners: greedy}",
              &wanted);
    ksv_resources
        ample = {.ranks = 8, .node_bytes = 1e12, .share_bytes = 1e11, .process_bytes = INFINITY},
        tight = {.ranks = 8, .node_bytes = 3e9, .share_bytes = 3e9 / 8, .process_bytes = INFINITY};
    assert_int_equal(
        ksv_choose_team_size(scope, study, ksv_chunks_of(scope, study, wanted), &ample, 0), 1);
    assert_int_equal(
        ksv_choose_team_size(scope, study, ksv_chunks_of(scope, study, wanted), &tight, 0), 4);
    memset(wanted + 1, false, 63);
    assert_int_equal(
        ksv_choose_team_size(scope, study, ksv_chunks_of(scope, study, wanted), &ample, 0), 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(unequal_runs_are_balanced),
                                       SCOPED(chunks_hold_each_wanted_run_once),
                                       SCOPED(every_run_goes_to_one_whole_team),
                                       SCOPED(the_team_size_follows_the_work_and_the_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
