#include "command.h"
#include "io/datasets.h"
#include "io/table.h"
#include "recipe.h"
#include "study/estimate.h"
#include "trial/errors.h"
#include "trial/teach.h"

#include <stdio.h>

static void show_progress(ksv_team *team, ksv_scope *scope, double done) {
    (void)scope;
    ksv_progress_show(team->context, done);
}

static void require_memory(ksv_scope *scope, const ksv_recipe *recipe, const ksv_shape *shape) {
    ksv_cost cost = ksv_learner_type_of(&recipe->learner)->cost(&recipe->learner, shape);
    double needed = cost.bytes + cost.sharded_bytes,
           available = fmin(ksv_node_memory(), ksv_process_memory());
    if (needed > available)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s would need about %s of memory for %zu rows, and %s is available; make the "
                 "model smaller",
                 recipe->learner.component->name, ksv_size(needed).text, shape->train,
                 ksv_size(available).text);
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
    ksv_recipe recipe = ksv_recipe_read(scope, arguments->operands[0],
                                        (const char *[]){"learner=greedy", "refit_ridge=0.1", NULL},
                                        ksv_option_values(arguments, "set"));
    ksv_problem problem = {recipe.table,
                           ksv_table_read(scope, ksv_find_data(scope, (const char *[]){".", NULL},
                                                               arguments->operands[0]))};
    ksv_say_read(problem.table);
    ksv_problem_type_of(&problem)->prepare(scope, &problem);
    ksv_learner_check(scope, &recipe.learner, &problem.shape);
    require_memory(scope, &recipe, &problem.shape);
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
    ksv_require_model(scope, learner, data.lines);
    if (learner->outcome == KSV_SINGULAR)
        ksv_say("kernsieve: warning: singular after %zu steps: the tolerance is unmet, and "
                "rounding allows no more rows",
                learner->steps);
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
                 "learner (default: greedy with refit_ridge=0.1), seed, or a parameter of the "
                 "learner or of `table`"}),
    fit};
