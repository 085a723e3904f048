#include "check.h"
#include "study/schedule.h"

static ksv_study *parse(ksv_scope *scope, const char *text, bool **wanted) {
    ksv_buffer buffer = ksv_buffer_new(scope);
    ksv_buffer_print(&buffer, "%s", text);
    ksv_study *study =
        ksv_study_parse(scope, "study", buffer, (const char *[]){".", NULL}, NULL, NULL);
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
    ksv_share first = ksv_deal(scope, study, wanted, 0, 2, 1),
              second = ksv_deal(scope, study, wanted, 1, 2, 1);
    assert_int_equal(first.count + second.count, 101);
    assert_int_equal(first.runs[0], 100);
    assert_near(first.seconds / second.seconds, 1, 0.02);
}

static void every_run_goes_to_one_whole_team(ksv_scope *scope) {
    bool *wanted;
    ksv_study *study = parse(
        scope,
        "{trials: 7, problem: friedman, learners: [klms, {name: greedy, max_steps: [9, 900]}]}",
        &wanted);
    for (size_t ranks = 1; ranks < 10; ranks++)
        for (size_t team = 1; team <= ranks; team++) {
            unsigned members[21] = {0};
            for (size_t rank = 0; rank < ranks; rank++) {
                ksv_share share = ksv_deal(scope, study, wanted, rank, ranks, team);
                for (size_t i = 0; i < share.count; i++)
                    members[share.runs[i]] |= 1u << rank;
            }
            for (size_t run = 0; run < 21; run++) {
                size_t size = run < 7 ? 1 : team,
                       first = (size_t)__builtin_ctz(members[run] | 1u << 20);
                assert_int_equal(members[run] >> first, (1u << size) - 1);
                assert_int_equal(first % size, 0);
            }
        }
}

static void the_team_size_follows_the_work_and_the_memory(ksv_scope *scope) {
    bool *wanted;
    ksv_study *study =
        parse(scope, "{trials: 64, problem: {name: friedman, samples: 100000}, learners: greedy}",
              &wanted);
    ksv_resources ample = {.ranks = 8, .on_node = 8, .node_bytes = 1e12, .process_bytes = INFINITY},
                  tight = {.ranks = 8, .on_node = 8, .node_bytes = 3e9, .process_bytes = INFINITY};
    assert_int_equal(ksv_choose_team_size(scope, study, wanted, &ample, 0), 1);
    assert_int_equal(ksv_choose_team_size(scope, study, wanted, &tight, 0), 4);
    memset(wanted + 1, false, 63);
    assert_int_equal(ksv_choose_team_size(scope, study, wanted, &ample, 0), 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(unequal_runs_are_balanced),
                                       SCOPED(every_run_goes_to_one_whole_team),
                                       SCOPED(the_team_size_follows_the_work_and_the_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
