/* Rows of a file: encoded, shuffled and split. The estimator scales them. */
#include "prepare/keys.h"
#include "prepare/split.h"
#include "problems/problem.h"

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    ksv_settings *settings = &problem->settings;
    ksv_setting_fill(scope, settings, "train", problem->test_table ? "1.0" : "0.75");
    ksv_table_check_series(scope, settings);
    ksv_scope *brief = ksv_scope_child(scope);
    const ksv_encoding *encoding = ksv_encoding_new(brief, settings, problem->table, NULL);
    problem->shape =
        ksv_split_table(brief, settings, encoding, problem->table, problem->test_table, NULL).shape;
    problem->target = ksv_copy(scope, encoding->columns[encoding->target.column]);
    ksv_scope_free(brief);
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed) {
    ksv_encoding *encoding = ksv_encoding_new(scope, &problem->settings, problem->table, NULL);
    ksv_split split = ksv_split_table(scope, &problem->settings, encoding, problem->table,
                                      problem->test_table, &seed);
    return (ksv_data){
        .train = split.train, .test = split.test, .encoding = encoding, .rows = split.rows};
}

const ksv_problem_type ksv_table_problem = {
    .about = KSV_TABLE_COMPONENT, .prepare = prepare, .generate = generate};
