/* Stages compose, and a new one gets gradients, saving and export from its type table alone. */
#include "base/byte_archive.h"
#include "check.h"
#include "pipeline/answers.h"
#include "pipeline/sum.h"
#include "pipeline/warping.h"
#include "prepare/keys.h"
#include "selection/fitting.h"
#include "solvers/target_warp.h"
#include "system/files.h"
#include "system/process.h"
#include "training/training.h"
#include "trial/scorer.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROWS = 80, TESTS = 7, INPUTS = 2 };

/* A transform that the library has never heard of: it adds the input factor·x₀·x₁. */

static size_t product_width(const void *self) {
    (void)self;
    return INPUTS + 1;
}

static ksv_samples product_apply(ksv_scope *scope, const void *factor, const ksv_samples *rows) {
    ksv_samples out = *rows;
    out.inputs = INPUTS + 1;
    out.x = ksv_alloc(scope, rows->count, out.inputs * sizeof(double));
    for (size_t i = 0; i < rows->count; i++) {
        double *z = memcpy(ksv_row(&out, i), ksv_row(rows, i), INPUTS * sizeof *z);
        z[INPUTS] = *(const double *)factor * z[0] * z[1];
    }
    return out;
}

static void product_gradient(const void *factor, const double *x, size_t output,
                             const double *by_next, double *by_own) {
    (void)output;
    for (size_t k = 0; k < INPUTS; k++)
        by_own[k] = by_next[k] + by_next[INPUTS] * *(const double *)factor * x[1 - k];
}

static void product_save(const void *factor, const ksv_archive *archive) {
    ksv_serialise_array(archive, (ksv_entry){.name = "factor", .count = 1, .values = factor});
}

static void *product_load(const ksv_archive *archive, size_t inputs, size_t outputs) {
    (void)inputs, (void)outputs;
    double *factor = ksv_alloc(archive->owner, 1, sizeof *factor);
    product_save(factor, archive);
    return factor;
}

static void product_export(const void *factor, ksv_code *code) {
    ksv_code_array(code, "factor", factor, 1);
    ksv_code_text(code, "    double z[] = {x[0], x[1], *factor * x[0] * x[1]};\n    next(z, y);\n");
}

static const ksv_transform_type product = {.name = "product",
                                           .width = product_width,
                                           .apply = product_apply,
                                           .gradient = product_gradient,
                                           .save = product_save,
                                           .load = product_load,
                                           .export = product_export};

static ksv_pipeline *fitted(ksv_scope *scope, ksv_scope *brief, const char *learner,
                            ksv_samples rows) {
    ksv_fitting fit = {.scope = scope,
                       .brief = brief,
                       .settings =
                           ksv_settings_new(scope, &ksv_learner_type_named(scope, learner)->about,
                                            (const char *const[]){"kernel", "matern52", NULL}),
                       .train = rows};
    ksv_fitting_scale(&fit);
    ksv_learner *own = ksv_fitting_start(&fit);
    ksv_train(own, &fit.train, ksv_learner_planned_steps(&own->settings, rows.count), NULL);
    ksv_fitting_finish(&fit);
    return fit.pipeline;
}

typedef struct {
    ksv_pipeline *terms[2], whole;
    double weights[2], factor;
} blend;

/* Of auto, and of greedy on the further input, behind a scaling. It outlives its training, as the
 * pipeline of a fit must. */
static blend *blend_new(ksv_scope *scope) {
    blend *self = ksv_alloc(scope, 1, sizeof *self);
    *self = (blend){.weights = {1.3, -0.3}, .factor = 1.5};
    ksv_samples rows = wavy_samples(scope, 1, ROWS, INPUTS);
    for (size_t i = 0; i < ROWS; i++)
        rows.y[i] = exp(2 * rows.y[i]);
    ksv_settings keys =
        ksv_settings_new(scope, ksv_table_keys(), (const char *[]){"file", "-", NULL});
    ksv_scaling *scaling = ksv_scaling_new(scope, ksv_schema_of_matrix(scope, &keys, &rows));
    ksv_scaling_fit(scope, scaling, &rows, NULL);
    rows = ksv_scaling_apply(scope, scaling, &rows);
    ksv_scope *brief = ksv_scope_child(scope);
    self->terms[0] = fitted(scope, brief, "auto", rows);
    self->terms[1] = fitted(scope, brief, "greedy", product_apply(scope, &self->factor, &rows));
    ksv_pipeline_add(self->terms[1], &product, &self->factor);
    ksv_pipeline_add(&self->whole, &ksv_scaling_transform, scaling);
    self->whole.predictor = ksv_sum_of(scope, self->terms, self->weights, 2);
    self->whole.calibration = ksv_calibration_new(scope, INPUTS, 1, false);
    ksv_predictor_detach(scope, &self->whole.predictor);
    ksv_scope_free(brief);
    return self;
}

typedef struct {
    double values[TESTS], deviations[TESTS], gradients[TESTS][INPUTS];
} answers;

static ksv_samples tests_of(ksv_scope *scope) {
    return wavy_samples(scope, 2, TESTS, INPUTS);
}

static answers ask(ksv_scope *scope, const ksv_pipeline *pipeline, ksv_samples rows) {
    answers out;
    ksv_pipeline_answer(scope, pipeline, rows,
                        &(ksv_answers){.values = out.values,
                                       .deviations = out.deviations,
                                       .gradients = *out.gradients});
    return out;
}

static void a_sum_adds_its_terms(ksv_scope *scope) {
    const blend *self = blend_new(scope);
    assert_ptr_equal(self->terms[0]->transforms->type, &ksv_target_warp_transform);
    ksv_samples scaled = tests_of(scope);
    scaled = ksv_scaling_apply(scope, self->whole.scaling, &scaled);
    answers whole = ask(scope, &self->whole, tests_of(scope)),
            a = ask(scope, self->terms[0], scaled), b = ask(scope, self->terms[1], scaled);
    const ksv_predictor *first = &self->terms[0]->predictor;
    double deviations[TESTS], noise;
    scaled = ksv_pipeline_prepare(scope, self->terms[0], 0, scaled, NULL);
    first->type->spread(scope, first, &scaled, deviations, &noise);
    for (size_t i = 0; i < TESTS; i++) {
        assert_near(whole.values[i],
                    ksv_target_shift(self->whole.scaling, 0) + 1.3 * a.values[i] -
                        0.3 * b.values[i],
                    1e-12);
        assert_near(whole.deviations[i], 1.3 * deviations[i] + 0.3 * b.deviations[i], 1e-12);
    }
}

static void gradients_agree_with_differences(ksv_scope *scope) {
    const double step = 1e-6;
    const blend *self = blend_new(scope);
    answers found = ask(scope, &self->whole, tests_of(scope));
    for (size_t k = 0; k < INPUTS; k++) {
        ksv_samples above = tests_of(scope), below = tests_of(scope);
        for (size_t i = 0; i < TESTS; i++) {
            ksv_row(&above, i)[k] += step;
            ksv_row(&below, i)[k] -= step;
        }
        answers high = ask(scope, &self->whole, above), low = ask(scope, &self->whole, below);
        for (size_t i = 0; i < TESTS; i++)
            assert_near(found.gradients[i][k], (high.values[i] - low.values[i]) / (2 * step), 1e-5);
    }
}

static void a_trial_scores_the_whole_sum(ksv_scope *scope) {
    const blend *self = blend_new(scope);
    ksv_data data = {.train = {.count = ROWS, .inputs = INPUTS},
                     .test = ksv_pipeline_prepare(scope, &self->whole, 0, tests_of(scope), NULL)};
    ksv_run run = ksv_run_new(scope, 1, 0, KSV_BIT(KSV_TEST_MSE));
    ksv_scorer_record(ksv_scorer_new(scope, &self->whole, &data, &run), ROWS);
    answers found = ask(scope, &self->whole, tests_of(scope));
    double squares = 0;
    for (size_t i = 0; i < TESTS; i++)
        squares += pow(found.values[i] - tests_of(scope).y[i], 2);
    assert_near(*ksv_curve(&run, KSV_TEST_MSE), squares / TESTS, 1e-10);
}

static void load(ksv_scope *scope, void *archive) {
    (void)scope;
    ksv_pipeline_load(archive, 0, 0);
}

static void a_save_and_a_load_change_nothing(ksv_scope *scope) {
    blend *self = blend_new(scope);
    ksv_archive archive = ksv_bytes_writer(scope, 0);
    ksv_pipeline_save(&self->whole, &archive);
    ksv_buffer bytes = ksv_bytes_finish(&archive);
    archive = ksv_bytes_reader(scope, scope, bytes.data, bytes.length, 0, "the model");
    assert_int_equal(ksv_try(scope, load, &archive, &(ksv_error){""}), KSV_BAD_INPUT);

    const ksv_transform_type *const *built_in = ksv_transform_types;
    ksv_transform_types = (const ksv_transform_type *[]){
        &product, &ksv_scaling_transform, &ksv_target_warp_transform, &ksv_warping_transform, NULL};
    const ksv_pipeline *loaded = ksv_pipeline_load(&archive, 0, 0);
    ksv_transform_types = built_in;
    answers before = ask(scope, &self->whole, tests_of(scope)),
            after = ask(scope, loaded, tests_of(scope));
    assert_memory_equal(&before, &after, sizeof before);
}

static void the_export_predicts_the_same(ksv_scope *scope) {
    const blend *self = blend_new(scope);
    char folder[] = "export-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *source = ksv_path(scope, folder, "model.c"),
               *object = ksv_path(scope, folder, "model.so");
    ksv_publish_text(scope, source, ksv_exported_source(scope, &self->whole, "model"));
    ksv_buffer output = ksv_buffer_new(scope);
    int status = ksv_process_run((const char *[]){"cc", "-std=c99", "-Wall", "-Werror", "-shared",
                                                  "-fPIC", source, "-o", object, "-lm", NULL},
                                 &output, false);
    void *library = dlopen(object, RTLD_NOW);
    if (status != 0)
        fail_msg("%s", output.data);
    assert_false(unlink(source) || unlink(object) || rmdir(folder));
    void (*predict)(const double *, double *);
    *(void **)&predict = dlsym(library, "model_predict");
    answers expected = ask(scope, &self->whole, tests_of(scope));
    ksv_samples rows = tests_of(scope);
    for (size_t i = 0; i < TESTS; i++) {
        double value;
        predict(ksv_row(&rows, i), &value);
        assert_near(value, expected.values[i], 1e-9);
    }
    dlclose(library);
}

static void ask_for_a_derivative(ksv_scope *scope, void *pipeline) {
    ksv_samples row = wavy_samples(scope, 3, 1, INPUTS);
    row.functionals = &(ksv_functional){KSV_DERIVATIVE(0)};
    ksv_pipeline_answer(scope, pipeline, row, &(ksv_answers){.values = &(double){0}});
}

static void no_derivative_passes_a_warped_target(ksv_scope *scope) {
    ksv_pipeline *pipeline = fitted(scope, scope, "greedy", wavy_samples(scope, 1, 9, INPUTS));
    assert_int_equal(ksv_try(scope, ask_for_a_derivative, pipeline, &(ksv_error){""}), KSV_OK);
    ksv_pipeline_add(pipeline, &ksv_target_warp_transform,
                     &(ksv_target_warp){.softness = 1, .top = 1});
    assert_int_equal(ksv_try(scope, ask_for_a_derivative, pipeline, &(ksv_error){""}),
                     KSV_BAD_INPUT);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(a_sum_adds_its_terms),
                                       SCOPED(a_trial_scores_the_whole_sum),
                                       SCOPED(gradients_agree_with_differences),
                                       SCOPED(a_save_and_a_load_change_nothing),
                                       SCOPED(the_export_predicts_the_same),
                                       SCOPED(no_derivative_passes_a_warped_target)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
