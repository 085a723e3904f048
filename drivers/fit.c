#include "command.h"
#include "io/datasets.h"
#include "io/table.h"
#include "recipe.h"
#include "study/estimate.h"
#include "trial/quality.h"
#include "trial/teach.h"

#include <stdio.h>

static void show_progress(ksv_team *team, ksv_scope *scope, double done) {
    (void)scope;
    ksv_progress_show(team->context, done);
}

static bool is_none(const ksv_node *node) {
    return !node || !node->text || ksv_equal(node->text, "none");
}

/* The defaults of `fit` that differ from a study's. */
static ksv_recipe read_recipe(ksv_scope *scope, const char *table, ksv_node given) {
    bool interpolates =
        ksv_node_find(&given, "epsilon") || !is_none(ksv_node_find(&given, "functional"));
    if (!ksv_node_find(&given, "learner") && !interpolates)
        ksv_recipe_default(scope, &given, "refit_ridge", "0.1");
    ksv_recipe_default(scope, &given, "learner", "greedy");
    ksv_recipe_default(scope, &given, "train", "1.0");
    ksv_recipe recipe = ksv_recipe_read(scope, table, given);
    const ksv_learner_type *type = ksv_learner_type_of(&recipe.learner);
    if (type->forgets && type->forgets(&recipe.learner))
        ksv_setting_fill(scope, &recipe.table, "shuffle", "false");
    return recipe;
}

static double bytes_needed(const ksv_settings *learner, const ksv_shape *shape) {
    ksv_cost cost = ksv_learner_type_of(learner)->cost(learner, shape);
    return cost.bytes + cost.sharded_bytes;
}

/* A tolerance gets as many steps as fit in half the spare memory: growing factors need the rest. */
static void lift_step_limit(ksv_scope *scope, ksv_settings *learner, const ksv_shape *shape) {
    ksv_value *steps = ksv_setting(learner, "max_steps");
    double room = ksv_spare_memory() / 2, fitting = 1, too_many = ksv_max_steps_param.max + 1;
    while (too_many - fitting > 1) {
        steps->number = floor((fitting + too_many) / 2);
        *(bytes_needed(learner, shape) <= room ? &fitting : &too_many) = steps->number;
    }
    *steps = ksv_value_parse(scope, &ksv_max_steps_param, ksv_number_text(scope, fitting));
}

static void require_memory(ksv_scope *scope, const ksv_settings *learner, const ksv_shape *shape) {
    double needed = bytes_needed(learner, shape),
           available = fmin(ksv_node_memory(), ksv_process_memory());
    if (needed > available)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s would need about %s of memory for %zu rows, and %s is available; make the "
                 "model smaller",
                 learner->component->name, ksv_size(needed).text, shape->train,
                 ksv_size(available).text);
}

/* Fails on a useless model, and warns of one that is not what the user asked for. */
static void judge(ksv_scope *scope, const ksv_learner *learner, const ksv_data *data,
                  const ksv_node *given) {
    ksv_require_model(scope, learner, data->lines);
    ksv_require_all_learnt(scope, learner);
    bool has_tolerance = ksv_node_find(given, "epsilon"), is_pool = !ksv_is_stream(learner->type);
    if (!is_pool && !has_tolerance)
        return;
    ksv_samples rows = ksv_normalised(scope, &learner->model.kernel, &data->train);
    ksv_quality quality = ksv_quality_of(scope, &learner->model, &rows);
    if (is_pool)
        ksv_require_use(scope, learner, &quality, data->encoding->is_classification);
    if (has_tolerance) {
        const char *miss =
            ksv_explain_miss(scope, learner, &rows, &quality,
                             ksv_node_find(given, "max_steps") ? KSV_OWN_STEPS : KSV_MEMORY);
        if (miss)
            ksv_say("kernsieve: warning: %s", miss);
    } else if (learner->outcome == KSV_SINGULAR &&
               !ksv_uses_every_row(scope, &learner->model, &rows)) {
        ksv_say("kernsieve: warning: singular: rounding allows no more than %zu centres. The "
                "largest residual is %.3g",
                learner->model.count, quality.model.largest);
    }
}

static void print_held_out(ksv_scope *scope, const ksv_learner *learner, const ksv_data *data) {
    ksv_samples test = ksv_normalised(scope, &learner->model.kernel, &data->test);
    double *values = ksv_alloc(scope, test.count, sizeof *values), count = (double)test.count;
    ksv_model_predict(&learner->model, &test, values);
    ksv_errors errors = ksv_errors_of(learner->model.kernel.loops, values, test.y, test.count);
    if (data->encoding->is_classification)
        printf("Error rate on %zu held-out rows: %.4g\n", test.count, errors.wrong / count);
    else
        printf("RMSE on %zu held-out rows: %.6g\n", test.count, sqrt(errors.squares / count));
}

/* The values that precede the first row which the model has not learnt. */
static double *history_of(ksv_scope *scope, const ksv_data *data, const ksv_table *table) {
    size_t span = data->encoding->target.offset, end = 0;
    double *history = ksv_alloc(scope, span, sizeof *history);
    while (span && table->lines[end++] != data->lines[data->train.count - 1])
        continue;
    for (size_t i = 0; i < span; i++)
        history[i] = ksv_encode_target(scope, data->encoding, table, end - span + i);
    return history;
}

static void fit(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *output = ksv_option_text(arguments, "output");
    ksv_node given = ksv_option_overrides(scope, arguments);
    ksv_recipe recipe = read_recipe(scope, arguments->operands[0], given);
    ksv_problem problem = {recipe.table,
                           ksv_table_read(scope, ksv_find_data(scope, (const char *[]){".", NULL},
                                                               arguments->operands[0]))};
    ksv_say_read(problem.table);
    ksv_problem_type_of(&problem)->prepare(scope, &problem);
    ksv_learner_check(scope, &recipe.learner, &problem.shape);
    if (ksv_node_find(&given, "epsilon") && ksv_has(&recipe.learner, "max_steps") &&
        !ksv_node_find(&given, "max_steps"))
        lift_step_limit(scope, &recipe.learner, &problem.shape);
    require_memory(scope, &recipe.learner, &problem.shape);
    ksv_model_check_target(scope, output);

    ksv_data data = ksv_problem_type_of(&problem)->generate(scope, &problem, recipe.seed);
    ksv_progress progress = ksv_progress_start();
    ksv_learner *learner = ksv_learner_alone(
        scope, &recipe.learner, &data.train, recipe.seed,
        &(ksv_team){.size = 1, .checkpoint = show_progress, .context = &progress});
    if (ksv_is_stream(learner->type))
        ksv_teach_stream(learner, &data.train, NULL);
    else
        ksv_teach_pool(learner);
    ksv_progress_clear(&progress);
    judge(scope, learner, &data, &given);
    ksv_model_save(
        scope, output,
        &(ksv_saved_model){learner, data.encoding, history_of(scope, &data, problem.table)});
    ksv_say("Wrote %s: %s predicts '%s' from %zu inputs with %zu %s, trained on %zu rows", output,
            learner->type->about.name, problem.table->names[data.encoding->target.column],
            data.train.inputs, learner->model.count,
            learner->model.features ? "features" : "centres",
            ksv_is_stream(learner->type) ? learner->steps : data.train.count);
    if (data.test.count > 0)
        print_held_out(scope, learner, &data);
}

const ksv_command ksv_fit_command = {
    "fit",
    "TABLE",
    "Train one model on a table, and save it",
    1,
    1,
    KSV_OPTIONS({"output", 'o', "MODEL", "the model file", true},
                {"set", 0, "KEY=VALUE",
                 "learner (default: greedy), seed, or a parameter of the "
                 "learner or of `table`"}),
    fit};
