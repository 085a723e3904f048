/* The installed API: preparation, tables, saving, progress and descriptions. */
#include "base/params.h"
#include "check.h"
#include "kernsieve/kernsieve.h"

#include <pthread.h>
#include <stdlib.h>

enum { ROWS = 300, COLUMNS = 4 };

#define SETTINGS(...) ((const char *[]){__VA_ARGS__, NULL})
#define assert_ok(call) assert_int_equal(call, KSV_OK)

static void free_estimator(void *estimator) {
    ksv_estimator_free(*(ksv_estimator **)estimator);
}

static ksv_estimator **owned(ksv_scope *scope) {
    return ksv_resource(scope, sizeof(ksv_estimator *), free_estimator);
}

static ksv_estimator *for_tables(ksv_scope *scope, const char *const *settings) {
    ksv_estimator **estimator = owned(scope);
    assert_ok(ksv_estimator_for_tables(estimator, settings, NULL));
    return *estimator;
}

static ksv_estimator *for_matrices(ksv_scope *scope, const char *learner, size_t inputs,
                                   const char *const *settings) {
    ksv_estimator **estimator = owned(scope);
    assert_ok(ksv_estimator_new(estimator, learner, inputs, settings, NULL));
    return *estimator;
}

static ksv_estimator *through_bytes(ksv_scope *scope, ksv_estimator *estimator) {
    void *bytes;
    size_t length;
    ksv_estimator **copy = owned(scope);
    assert_ok(ksv_to_bytes(estimator, &bytes, &length, NULL));
    assert_ok(ksv_from_bytes(copy, bytes, length, NULL));
    free(bytes);
    return *copy;
}

/* Two numbers far from unit scale, a category 0 or 1, and a target or a class. */
static ksv_table mixed_table(ksv_scope *scope, bool has_classes) {
    static const char *const names[] = {"a", "b", "kind", "y"};
    ksv_samples rows = wavy_samples(scope, 1, ROWS, 2);
    double *numbers = ksv_alloc(scope, ROWS, COLUMNS * sizeof *numbers);
    const char **texts = ksv_alloc(scope, ROWS, COLUMNS * sizeof *texts);
    for (size_t i = 0; i < ROWS; i++) {
        const double row[] = {1000 + 50 * ksv_row(&rows, i)[0], ksv_row(&rows, i)[1] / 1000,
                              i % 3 == 0, 7 + rows.y[i] + (i % 3 == 0)};
        memcpy(numbers + i * COLUMNS, row, sizeof row);
        texts[i * COLUMNS + 2] = i % 3 ? "even" : "odd";
        texts[i * COLUMNS + 3] = !has_classes ? NULL : rows.y[i] > 0 ? "yes" : "no";
    }
    return (ksv_table){
        .rows = ROWS, .columns = COLUMNS, .numbers = numbers, .texts = texts, .names = names};
}

static ksv_table part_of(ksv_table table, size_t first, size_t count) {
    table.rows = count;
    table.numbers += first * table.columns;
    table.texts += first * table.columns;
    return table;
}

static double *predictions_of(ksv_scope *scope, const ksv_estimator *estimator, ksv_table table) {
    double *values = ksv_alloc(scope, table.rows, sizeof *values);
    assert_ok(ksv_predict_table(estimator, &table, values, NULL));
    return values;
}

/* Returns the mean. */
static double standardise(double *values, size_t step, bool scales) {
    double mean = 0, variance = 0;
    for (size_t i = 0; i < ROWS; i++)
        mean += values[i * step] / ROWS;
    for (size_t i = 0; i < ROWS; i++)
        variance += pow(values[i * step] - mean, 2) / ROWS;
    for (size_t i = 0; i < ROWS; i++)
        values[i * step] = (values[i * step] - mean) / (scales ? sqrt(variance) : 1);
    return mean;
}

static void preparation_equals_doing_it_by_hand(ksv_scope *scope) {
    ksv_table table = mixed_table(scope, false);
    double raw[ROWS][3], raw_y[ROWS], x[ROWS][4], y[ROWS], expected[ROWS], found[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        memcpy(raw[i], table.numbers + i * COLUMNS, sizeof raw[i]);
        memcpy(x[i], (double[]){log(raw[i][0]), raw[i][1], 1 - raw[i][2], raw[i][2]}, sizeof x[i]);
        y[i] = raw_y[i] = table.numbers[i * COLUMNS + 3];
    }
    for (size_t k = 0; k < 4; k++)
        standardise(&x[0][0] + k, 4, true);
    double mean = standardise(y, 1, false);
    ksv_estimator *plain =
        for_matrices(scope, "interpolation", 4, SETTINGS("sigma=2", "ridge=0.1"));
    ksv_dataset by_hand = {.count = ROWS, .x = x[0], .y = y},
                as_given = {.count = ROWS, .x = raw[0], .y = raw_y};
    assert_ok(ksv_fit(plain, &by_hand, NULL));
    assert_ok(ksv_predict(plain, &by_hand, expected, NULL));

    ksv_estimator *of_table = for_tables(scope, SETTINGS("learner=interpolation", "sigma=2",
                                                         "ridge=0.1", "log=a", "categorical=kind"));
    ksv_estimator *of_matrix =
        for_matrices(scope, "interpolation", 3,
                     SETTINGS("sigma=2", "ridge=0.1", "log=1", "categorical=3", "scale=standard"));
    assert_ok(ksv_fit_table(of_table, &table, NULL));
    assert_ok(ksv_fit(of_matrix, &as_given, NULL));
    assert_ok(ksv_predict(through_bytes(scope, of_matrix), &as_given, found, NULL));
    const double *from_table = predictions_of(scope, of_table, table);
    for (size_t i = 0; i < ROWS; i++) {
        assert_near(from_table[i], mean + expected[i], 1e-9);
        assert_near(found[i], mean + expected[i], 1e-9);
        assert_memory_equal(raw[i], table.numbers + i * COLUMNS, sizeof raw[i]);
    }
}

static void scaling_leaves_derivatives_their_meaning(ksv_scope *scope) {
    double x[40], y[40], values[2];
    ksv_functional kinds[40];
    for (size_t i = 0; i < 40; i++) {
        x[i] = 500 + 10 * (double)i;
        kinds[i] = i % 2 ? KSV_DERIVATIVE(0) : KSV_VALUE;
        y[i] = i % 2 ? cos(x[i] / 100) / 100 : 3 + sin(x[i] / 100);
    }
    ksv_estimator *model = for_matrices(
        scope, "greedy", 1, SETTINGS("kernel=gaussian", "scale=standard", "epsilon=1e-7"));
    assert_ok(
        ksv_fit(model, &(ksv_dataset){.count = 40, .x = x, .y = y, .functionals = kinds}, NULL));
    assert_ok(ksv_predict(
        model, &(ksv_dataset){.count = 2, .x = (double[]){703, 703}, .functionals = kinds}, values,
        NULL));
    assert_near(values[0], 3 + sin(7.03), 1e-6);
    assert_near(values[1], cos(7.03) / 100, 1e-7);
}

/* For a classifier, with a window or budget that fills. */
static ksv_estimator *small_classifier(ksv_scope *scope, const ksv_component *learner,
                                       const char *more) {
    static const char *const wishes[][2] = {
        {"epsilon", "0.7"}, {"budget", "20"}, {"window", "50"}, {"features", "45"}, {"sigma", "1"}};
    ksv_names settings = ksv_names_new(scope);
    ksv_names_add(&settings, ksv_format(scope, "learner=%s", learner->name));
    for (size_t i = 0; i < KSV_COUNT_OF(wishes); i++)
        if (learner->params[ksv_param_index(learner, wishes[i][0])])
            ksv_names_add(&settings, ksv_format(scope, "%s=%s", wishes[i][0], wishes[i][1]));
    ksv_names_add(&settings, "task=classification");
    ksv_names_add(&settings, more);
    return for_tables(scope, settings.items);
}

static void bytes_hold_the_whole_of_every_learner(ksv_scope *scope) {
    ksv_table table = mixed_table(scope, true), first = part_of(table, 0, 200),
              rest = part_of(table, 200, 100);
    for (size_t index = 0; ksv_learner_at(index); index++) {
        if (strstr(ksv_learner_at(index)->name, "complex")) /* which test_complex.py saves */
            continue;
        ksv_estimator *both[2] = {
            small_classifier(scope, ksv_learner_at(index), "categorical=kind")};
        assert_ok(ksv_fit_table(both[0], &first, NULL));
        both[1] = through_bytes(scope, both[0]);
        assert_int_equal(ksv_summarise(both[0]).outcome, ksv_summarise(both[1]).outcome);
        void *bytes[2][2];
        size_t lengths[2][2];
        for (size_t i = 0; i < 2; i++) {
            if (ksv_learner_streams(ksv_learner_at(index)))
                assert_ok(ksv_learn_table(both[i], &rest, NULL, NULL));
            assert_ok(ksv_to_bytes(both[i], &bytes[0][i], &lengths[0][i], NULL));
            assert_ok(ksv_fit_table(both[i], &table, NULL));
            assert_ok(ksv_to_bytes(both[i], &bytes[1][i], &lengths[1][i], NULL));
        }
        for (size_t stage = 0; stage < 2; stage++) {
            assert_int_equal(lengths[stage][0], lengths[stage][1]);
            assert_memory_equal(bytes[stage][0], bytes[stage][1], lengths[stage][0]);
            free(bytes[stage][0]);
            free(bytes[stage][1]);
        }
    }
}

static void damaged_bytes_are_refused(ksv_scope *scope) {
    ksv_table table = part_of(mixed_table(scope, false), 0, 9);
    ksv_estimator *model = for_tables(scope, SETTINGS("learner=krls", "categorical=kind")), *loaded;
    unsigned char *bytes;
    size_t length;
    assert_int_equal(ksv_to_bytes(model, (void **)&bytes, &length, NULL), KSV_BAD_INPUT);
    assert_ok(ksv_fit_table(model, &table, NULL));
    assert_ok(ksv_to_bytes(model, (void **)&bytes, &length, NULL));
    for (size_t i = 0; i < length; i++) {
        assert_int_equal(ksv_from_bytes(&loaded, bytes, i, NULL), KSV_BAD_INPUT);
        bytes[i] = (unsigned char)(bytes[i] ^ (1 << i % 8));
        assert_int_equal(ksv_from_bytes(&loaded, bytes, length, NULL), KSV_BAD_INPUT);
        bytes[i] = (unsigned char)(bytes[i] ^ (1 << i % 8));
        assert_null(loaded);
    }
    free(bytes);
}

static void rows_may_come_in_any_blocks(ksv_scope *scope) {
    ksv_table table = mixed_table(scope, false);
    for (size_t i = 5; i < ROWS; i += 7)
        ((double *)table.numbers)[i * COLUMNS + (i % 2 ? 3 : 0)] = NAN;
    for (const char *const *role = SETTINGS("embed=3", "ignore=kind"); *role; role++) {
        double values[2][ROWS];
        for (size_t way = 0; way < 2; way++) {
            ksv_estimator *filter = for_tables(
                scope, SETTINGS("learner=qklms", "sigma=40", "scale=none", "missing=drop", *role));
            for (size_t first = 0, count = 1; first < ROWS; first += count, count += way * 11) {
                ksv_table block = part_of(table, first, ksv_min(count, ROWS - first));
                assert_ok(ksv_learn_table(filter, &block, values[way] + first, NULL));
            }
        }
        size_t gaps = 0;
        for (size_t i = 0; i < ROWS; i++)
            gaps += isnan(values[0][i]) != 0;
        assert_in_range(gaps, 21, 3 + 3 * 22);
        assert_memory_equal(values[0], values[1], sizeof values[0]);
    }
}

typedef struct {
    size_t calls, stop_at;
    double done;
} watch;

static int stop_in_time(void *context, double done) {
    watch *self = context;
    assert_true(done >= self->done && done < 1);
    self->done = done;
    return ++self->calls == self->stop_at;
}

static void a_callback_sees_progress_and_cancels(ksv_scope *scope) {
    ksv_table table = mixed_table(scope, false), few = part_of(table, 0, 40);
    ksv_estimator *model = for_tables(scope, SETTINGS("learner=greedy", "ignore=kind"));
    assert_ok(ksv_fit_table(model, &few, NULL));
    const double *before = predictions_of(scope, model, table);
    watch seen = {.stop_at = 4};
    ksv_on_progress(model, stop_in_time, &seen);
    assert_int_equal(ksv_fit_table(model, &table, NULL), KSV_STOPPED);
    assert_near(seen.done, 96.0 / ROWS, 0);
    assert_memory_equal(predictions_of(scope, model, table), before, ROWS * sizeof *before);

    const char **settings = SETTINGS("learner=krls", "sigma=40", "scale=none", "ignore=kind");
    ksv_estimator *stopped = for_tables(scope, settings), *shorter = for_tables(scope, settings);
    ksv_table tile = part_of(table, 0, KSV_TILE);
    ksv_on_progress(stopped, stop_in_time, &(watch){.stop_at = 2});
    assert_int_equal(ksv_learn_table(stopped, &table, NULL, NULL), KSV_STOPPED);
    assert_ok(ksv_learn_table(shorter, &tile, NULL, NULL));
    assert_memory_equal(predictions_of(scope, stopped, table),
                        predictions_of(scope, shorter, table), ROWS * sizeof(double));
}

typedef struct {
    const ksv_estimator *model;
    ksv_table table;
    const double *expected;
    size_t mistakes;
} reader;

static void *predict_often(void *context) {
    reader *self = context;
    for (size_t round = 0; round < 50; round++) {
        double values[ROWS];
        self->mistakes += ksv_predict_table(self->model, &self->table, values, NULL) != KSV_OK;
        for (size_t i = 0; i < ROWS && !self->mistakes; i++)
            self->mistakes += values[i] != self->expected[i];
    }
    return NULL;
}

static void threads_may_predict_from_one_model(ksv_scope *scope) {
    ksv_table table = mixed_table(scope, false);
    for (const char *const *learner = SETTINGS("learner=klms", "learner=rff_klms"); *learner;
         learner++) {
        ksv_estimator *model = for_tables(scope, SETTINGS(*learner, "categorical=kind"));
        assert_ok(ksv_fit_table(model, &table, NULL));
        reader own = {.model = model,
                      .table = table,
                      .expected = predictions_of(scope, model, table)},
               other = own;
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, predict_often, &other), 0);
        predict_often(&own);
        pthread_join(thread, NULL);
        assert_int_equal(own.mistakes + other.mistakes, 0);
    }
}

static void an_estimator_describes_itself(ksv_scope *scope) {
    ksv_table table = mixed_table(scope, true);
    ksv_estimator *model =
        for_tables(scope, SETTINGS("task=classification", "ignore=b", "categorical=kind",
                                   "train=250", "max_steps=60"));
    assert_int_equal(ksv_predict_table(model, &table, (double[ROWS]){0}, NULL), KSV_BAD_INPUT);
    assert_ok(ksv_fit_table(model, &table, NULL));
    const ksv_description *about = ksv_describe(model);
    assert_string_equal(ksv_join(scope, about->input_names, " "), "a kind");
    assert_string_equal(about->labels[1].text, "yes");
    assert_string_equal(ksv_setting_text(model, "refit_ridge"), "auto");
    assert_string_not_equal(ksv_setting_text(model, "kernel"), "auto");
    const size_t found[] = {about->outputs, about->inputs,  about->prepared_inputs,
                            about->classes, about->centres, about->held_out_rows},
                 expected[] = {1, 2, 3, 2, 60, 50};
    assert_memory_equal(found, expected, sizeof found);
    const double *indices = predictions_of(scope, model, table);
    size_t right = 0;
    for (size_t i = 0; i < ROWS; i++)
        right += ksv_equal(about->labels[(size_t)indices[i]].text, table.texts[i * COLUMNS + 3]);
    assert_in_range(right, 0.75 * ROWS, ROWS);
}

/* Whatever a description calls a default, an estimator takes. */
static void every_parameter_is_described(ksv_scope *scope) {
    size_t count = 0;
    for (const ksv_component *learner; (learner = ksv_learner_at(count)); count++) {
        ksv_names settings = ksv_names_new(scope);
        for (const ksv_param *const *param = learner->params; *param; param++) {
            assert_true(strlen((*param)->help) > 0);
            ksv_names_add(&settings, ksv_format(scope, "%s=%s", (*param)->name,
                                                (*param)->fallback ? (*param)->fallback : "1"));
        }
        assert_ptr_equal(
            ksv_describe(for_matrices(scope, learner->name, 2, settings.items))->learner, learner);
    }
    assert_true(count >= 21);
}

static void a_classifier_takes_only_signs_from_a_matrix(ksv_scope *scope) {
    ksv_estimator *model = for_tables(scope, SETTINGS("learner=rff_rls", "ignore=kind"));
    ksv_table table = mixed_table(scope, true);
    assert_ok(ksv_fit_table(model, &table, NULL));
    ksv_dataset row = {.count = 1, .x = (double[]){1000, 0}, .y = (double[]){0}};
    assert_int_equal(ksv_learn(model, &row, NULL, NULL), KSV_BAD_INPUT);
    row.y = (double[]){-1};
    assert_ok(ksv_learn(model, &row, NULL, NULL));

    ksv_estimator *machine = for_matrices(scope, "pegasos", 2, SETTINGS("sigma=1"));
    assert_ok(ksv_learn(machine, &row, NULL, NULL));
    ksv_table real = {.rows = 1, .columns = 3, .numbers = (double[]){1, 2, 0.5}};
    assert_int_equal(ksv_learn_table(machine, &real, NULL, NULL), KSV_BAD_INPUT);
    assert_int_equal(ksv_learn_table(machine, NULL, NULL, NULL), KSV_BAD_INPUT);
}

static void first_rows_without_targets_give_no_centre(ksv_scope *scope) {
    ksv_estimator *model = for_tables(scope, SETTINGS("learner=rff_rls"));
    ksv_table table = {.rows = 3, .columns = 2, .numbers = (double[]){1, NAN, 2, NAN, 3, NAN}};
    assert_int_equal(ksv_learn_table(model, &table, NULL, NULL), KSV_BAD_INPUT);
}

static void a_matrix_ends_the_history_of_a_series(ksv_scope *scope) {
    ksv_estimator *model = for_tables(scope, SETTINGS("learner=krls", "embed=2", "missing=drop"));
    const double values[] = {1, 3, 2, 5, 4, 6};
    double answers[6];
    ksv_table series = {.rows = 6, .columns = 1, .numbers = values};
    assert_ok(ksv_fit_table(model, &series, NULL));
    assert_ok(
        ksv_learn(model, &(ksv_dataset){.count = 1, .x = values, .y = values + 2}, NULL, NULL));
    assert_ok(ksv_learn_table(model, &series, answers, NULL));
    assert_true(isnan(answers[0]) && isnan(answers[1]) && isfinite(answers[2]));
}

static void column_numbers_serve_as_names(ksv_scope *scope) {
    ksv_estimator *model = for_matrices(scope, "greedy", 2, NULL);
    ksv_samples rows = wavy_samples(scope, 1, 30, 2);
    assert_ok(ksv_fit(model, &(ksv_dataset){.count = 30, .x = rows.x, .y = rows.y}, NULL));
    ksv_table swapped = {.rows = 1,
                         .columns = 2,
                         .numbers = (double[]){rows.x[1], rows.x[0]},
                         .names = (const char *[]){"2", "1"}};
    double expected, found;
    assert_ok(ksv_predict(model, &(ksv_dataset){.count = 1, .x = rows.x}, &expected, NULL));
    assert_ok(ksv_predict_table(model, &swapped, &found, NULL));
    assert_memory_equal(&found, &expected, sizeof found);
}

static void a_conflict_leaves_later_predictions_alone(ksv_scope *scope) {
    ksv_estimator *model =
        for_matrices(scope, "relaxed_online", 1, SETTINGS("sigma=1", "epsilon=0.01"));
    double answers[] = {-7, -7, -7, -7};
    ksv_dataset rows = {.count = 4, .x = (double[]){0, 1, 0, 2}, .y = (double[]){1, 2, 5, 3}};
    assert_int_equal(ksv_learn(model, &rows, answers, NULL), KSV_FAILED);
    assert_true(fabs(answers[2] - 1) < 0.011 && answers[3] == -7);
}

static int note_rise(void *latest, double done) {
    assert_true(done >= *(double *)latest && done <= 1);
    *(double *)latest = done;
    return 0;
}

static void progress_spans_rows_without_targets(ksv_scope *scope) {
    ksv_estimator *model = for_tables(scope, SETTINGS("learner=klms"));
    ksv_table table = mixed_table(scope, false);
    for (size_t row = 50; row < ROWS; row += 100)
        ((double *)table.numbers)[row * COLUMNS + 3] = NAN;
    double latest = 0;
    ksv_on_progress(model, note_rise, &latest);
    assert_ok(ksv_learn_table(model, &table, NULL, NULL));
    assert_true(latest > 0.8);
}

static void auto_shows_progress_and_stops_anywhere(ksv_scope *scope) {
    ksv_estimator *model = for_tables(scope, NULL);
    ksv_table table = mixed_table(scope, false), few = part_of(table, 0, 120);
    double latest = 0;
    ksv_on_progress(model, note_rise, &latest);
    assert_ok(ksv_fit_table(model, &few, NULL));
    assert_true(latest > 0.8);
    for (size_t call = 1; call < 300; call *= 3) {
        ksv_on_progress(model, stop_in_time, &(watch){.stop_at = call});
        assert_int_equal(ksv_fit_table(model, &few, NULL), KSV_STOPPED);
    }
}

static void auto_leaves_the_callers_matrix_alone(ksv_scope *scope) {
    ksv_samples rows = wavy_samples(scope, 1, 100, 2), copy = wavy_samples(scope, 1, 100, 2),
                test = wavy_samples(scope, 2, 50, 2);
    rows.x[8] = copy.x[8] = -9999;
    ksv_estimator *model = for_matrices(scope, "auto", 2, NULL);
    assert_ok(ksv_fit(model, &(ksv_dataset){.count = 100, .x = rows.x, .y = rows.y}, NULL));
    double values[100];
    assert_ok(ksv_predict(model, &(ksv_dataset){.count = 100, .x = rows.x}, values, NULL));
    assert_memory_equal(rows.x, copy.x, 200 * sizeof(double));
    assert_ok(ksv_predict(model, &(ksv_dataset){.count = 50, .x = test.x}, values, NULL));
    for (size_t i = 0; i < test.count; i++)
        assert_near(values[i], test.y[i], 0.12);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(auto_shows_progress_and_stops_anywhere),
                                       SCOPED(auto_leaves_the_callers_matrix_alone),
                                       SCOPED(preparation_equals_doing_it_by_hand),
                                       SCOPED(scaling_leaves_derivatives_their_meaning),
                                       SCOPED(bytes_hold_the_whole_of_every_learner),
                                       SCOPED(damaged_bytes_are_refused),
                                       SCOPED(rows_may_come_in_any_blocks),
                                       SCOPED(a_callback_sees_progress_and_cancels),
                                       SCOPED(threads_may_predict_from_one_model),
                                       SCOPED(an_estimator_describes_itself),
                                       SCOPED(every_parameter_is_described),
                                       SCOPED(a_classifier_takes_only_signs_from_a_matrix),
                                       SCOPED(first_rows_without_targets_give_no_centre),
                                       SCOPED(a_matrix_ends_the_history_of_a_series),
                                       SCOPED(column_numbers_serve_as_names),
                                       SCOPED(a_conflict_leaves_later_predictions_alone),
                                       SCOPED(progress_spans_rows_without_targets)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
