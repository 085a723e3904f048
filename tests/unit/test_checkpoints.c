/* A run that is stopped and resumed at reports of its progress has the bits of an undisturbed one.
 */
#include "check.h"
#include "store/checkpoint_store.h"
#include "study/study.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const ksv_config *config;
    ksv_checkpoint_store *store;
    size_t reports, stop_at;
    ksv_run run;
} slice;

/* It also saves half way, so that later saves build on earlier ones. */
static void watch(void *context, ksv_scope *scope, double done) {
    (void)done;
    slice *self = context;
    if (!ksv_checkpoint_has_news(ksv_checkpoint_in(self->store)))
        return;
    if (++self->reports == self->stop_at / 2 || self->reports == self->stop_at)
        assert_true(ksv_checkpoint_write(self->store));
    if (self->reports == self->stop_at)
        ksv_fail(scope, KSV_STOPPED, "stopped");
}

static void run_slice(ksv_scope *scope, void *context) {
    slice *self = context;
    self->run = ksv_trial_run(scope, self->config, (ksv_seed){0}, NULL,
                              &(ksv_observer){.progress = watch,
                                              .context = self,
                                              .checkpoint = ksv_checkpoint_in(self->store)});
}

/* Returns the reports of all slices, which is that of one if no work is repeated. */
static size_t run_in_slices(ksv_scope *scope, const ksv_study *study, size_t index,
                            const char *folder, size_t stop_at, ksv_run *run) {
    ksv_team alone = ksv_team_of_one();
    for (size_t reports = 0;;) {
        ksv_scope *brief = ksv_scope_child(scope);
        slice self = {.config = &study->configs[index],
                      .store =
                          ksv_checkpoint_store_new(brief, folder, &study->catalog, index, &alone),
                      .stop_at = stop_at};
        assert_int_equal(ksv_checkpoint_open(self.store), reports > 0);
        ksv_error error;
        ksv_status status = ksv_try(brief, run_slice, &self, &error);
        reports += self.reports;
        if (status == KSV_OK) {
            ksv_checkpoint_remove(self.store);
            *run = self.run;
            return reports;
        }
        assert_string_equal(error.message, "stopped");
        ksv_scope_free(brief);
    }
}

static void assert_same_run(const ksv_run *a, const ksv_run *b, const char *label) {
    bool is_same = a->outcome == b->outcome && a->model_size == b->model_size &&
                   memcmp(a->model ? a->model : "", b->model ? b->model : "", a->model_size) == 0;
    for (size_t metric = 0; metric < KSV_METRICS; metric++)
        for (size_t i = 0;
             i < a->records && !(KSV_BIT(metric) & (KSV_TRAIN_TIMINGS | KSV_TEST_TIMINGS)); i++)
            is_same &= !ksv_bits_differ(ksv_curve(a, metric)[i], ksv_curve(b, metric)[i]);
    for (size_t i = 0; i < KSV_TUNE_SECONDS; i++)
        is_same &= !ksv_bits_differ(a->facts[i], b->facts[i]);
    if (!is_same)
        fail_msg("'%s' differs", label);
}

static void write_table(ksv_scope *scope, const char *path) {
    ksv_samples rows = wavy_samples(scope, 1, 1200, 3);
    FILE *file = fopen(path, "w");
    assert_true(fputs("a,b,c,y,z,class\n", file) >= 0);
    for (size_t i = 0; i < rows.count; i++) {
        const double *x = ksv_row(&rows, i);
        assert_true(fprintf(file, "%g,%g,%g,%g,%g,%d\n", x[0], x[1], x[2], rows.y[i], x[0] * x[1],
                            (rows.y[i] > 0) + (x[2] > 0.5)) > 0);
    }
    assert_int_equal(fclose(file), 0);
}

static void check_study(ksv_scope *scope, const char *problem, const char *learners,
                        size_t slices) {
    char folder[] = "checkpoints-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *table = ksv_format(scope, "%s/rows.csv", folder);
    write_table(scope, table);
    ksv_buffer text = ksv_buffer_new(scope);
    ksv_buffer_print(&text, "problem: %s\nlearners: [%s]\nrecord: {every: 150, models: true}\n",
                     problem, learners);
    const ksv_study *study =
        ksv_study_of(scope, ksv_yaml_parse(scope, "study", text.data, text.length),
                     (const char *[]){folder, NULL}, NULL, NULL);
    for (size_t i = 0; i < study->catalog.configs; i++) {
        ksv_scope *brief = ksv_scope_child(scope);
        ksv_run whole, resumed;
        size_t reports = run_in_slices(brief, study, i, folder, SIZE_MAX, &whole),
               each = ksv_max(2, ksv_ceil_div(reports, slices));
        if (reports < 2)
            fail_msg("'%s' cannot be cut", study->catalog.labels[i]);
        assert_in_range(run_in_slices(brief, study, i, folder, each, &resumed), reports,
                        reports + 2 * slices);
        assert_same_run(&whole, &resumed, study->catalog.labels[i]);
        ksv_scope_free(brief);
    }
    ksv_remove_checkpoints(scope, folder);
    unlink(table);
    assert_int_equal(rmdir(folder), 0);
}

static const char *every_learner(ksv_scope *scope, bool of_classes) {
    static const char *const wishes[][2] = {
        {"sigma", "0.7"},   {"epsilon", "0.2"},   {"budget", "40"},       {"window", "70"},
        {"features", "75"}, {"max_steps", "200"}, {"forgetting", "0.999"}};
    ksv_buffer text = ksv_buffer_new(scope);
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++) {
        const ksv_component *about = &(*type)->about;
        if (!ksv_is_stream(*type) || strstr(about->name, "complex") ||
            (strstr(about->name, "pegasos") && !of_classes) ||
            (of_classes && ksv_equal(about->name, "relaxed_online")))
            continue;
        ksv_buffer_print(&text, "{name: %s", about->name);
        for (size_t i = 0; i < KSV_COUNT_OF(wishes); i++)
            if (about->params[ksv_param_index(about, wishes[i][0])])
                ksv_buffer_print(&text, ", %s: %s", wishes[i][0], wishes[i][1]);
        ksv_buffer_print(&text, "}, ");
    }
    return text.data;
}

#define TWO_OUTPUTS "{name: table, file: rows.csv, targets: [y, z], ignore: class}"
#define CLASSES "{name: table, file: rows.csv, target: class, task: classification, ignore: [y, z]}"
#define POOL_LEARNERS                                                                              \
    "{name: greedy, max_steps: 300}, {name: greedy, max_steps: 300, refit_ridge: 0.01}, "          \
    "{name: greedy, epsilon: 0.1, prune: true}, {name: relaxed, epsilon: 0.02}, "                  \
    "{name: relaxed_greedy, epsilon: 0.02, max_steps: 200}, {name: auto, max_steps: 200}"

static void stream_learners(ksv_scope *scope) {
    check_study(scope, "{name: peaks, samples: 900}", every_learner(scope, false), 4);
    check_study(scope, CLASSES, every_learner(scope, true), 2);
    check_study(scope, "{name: complex_channel, samples: 900, test_samples: 50}",
                "{name: [complexified_klms, pure_complex_klms, complex_rff_klms], step_decay: 0.2}",
                4);
    check_study(scope, "{name: peaks, samples: 900}",
                "{name: [klms, knlms, adaraker, diffusion_rff_klms], step_decay: 0.5}", 4);
}

static void pool_learners(ksv_scope *scope) {
    check_study(scope, "{name: peaks, samples: 900}", POOL_LEARNERS, 12);
    check_study(scope, TWO_OUTPUTS, POOL_LEARNERS, 7);
    check_study(scope, CLASSES, "{name: auto, max_steps: 100}", 7);
}

/* The second interpolation takes the pivoted factor, and auto has rows beyond its pool. */
static void loops_that_only_many_rows_reach(ksv_scope *scope) {
    check_study(scope, "{name: peaks, samples: 2200}",
                "interpolation, {name: interpolation, kernel: gaussian}", 4);
    check_study(
        scope, "{name: peaks, samples: 50000}",
        "{name: rff_ridge, features: 40}, {name: auto, sigma: 1, ridge: 0.1, max_steps: 40}", 12);
}

static void patches(ksv_scope *scope) {
    check_study(scope, "{name: peaks, samples: 9000}", "{name: patches, patch_size: 400}", 1);
    check_study(scope, "{name: friedman, samples: 300}", "auto", 17);
}

static void searches(ksv_scope *scope) {
    check_study(scope, "{name: peaks, samples: 400}",
                "{name: qklms, tune: [sigma, radius], max_size: 60}, {name: greedy, max_steps: 70, "
                "tune: {sigma: [1, 2, 4]}}, auto, {name: auto, epsilon: 0.1}",
                11);
    check_study(scope, "{name: peaks, samples: 60, gradients: true}", "auto", 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(stream_learners), SCOPED(pool_learners),
                                       SCOPED(loops_that_only_many_rows_reach), SCOPED(patches),
                                       SCOPED(searches)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
