/* What follows from a learner's settings alone: their checks, its kernel and its cost. */
#include "base/tuned.h"
#include "learners/learner.h"
#include "learners/step.h"

const ksv_param ksv_step_size_param = {
    .name = "step_size",
    .type = KSV_REAL,
    .fallback = "0.2",
    .help = "the share of each error that is corrected; from 2 on, errors grow",
    .above_min = true,
    .max = 2,
    .below_max = true,
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-3, .to = 1.8}};
const ksv_param ksv_max_steps_param = KSV_SIZE_PARAM("max_steps", "1000", "the most steps to take");

const ksv_param ksv_ridge_param = {
    .name = "ridge",
    .type = KSV_REAL,
    .fallback = "0",
    .help = "added to the diagonal of the kernel matrix",
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-14, .to = 10, .limit = "0"}};

const ksv_param ksv_noise_ridge_param = {
    .name = "ridge",
    .type = KSV_REAL,
    .fallback = "0.1",
    .help = "the weight of the squared norm against the squared errors",
    .above_min = true,
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-10, .to = 10}};
const ksv_param ksv_forgetting_param = {
    .name = "forgetting",
    .type = KSV_REAL,
    .fallback = "1",
    .help = "the share of what is known that each step keeps",
    .above_min = true,
    .max = 1,
    .search = {.kind = KSV_RANGE_BELOW_ONE, .from = 1e-6, .to = 0.1, .limit = "1"}};

bool ksv_has_forgetting(const ksv_settings *settings) {
    return ksv_number(settings, "forgetting") < 1;
}

bool ksv_ignores(const ksv_settings *settings, const ksv_param *param) {
    const ksv_learner_type *type = ksv_learner_type_of(settings);
    if (param == &ksv_degree_param)
        return !ksv_may_use_polynomial(settings);
    return type->ignores && type->ignores(settings, param);
}

const ksv_learner_type *ksv_learner_type_named(ksv_scope *scope, const char *name) {
    ksv_names names = ksv_names_new(scope);
    for (size_t i = 0; ksv_learner_types[i]; i++)
        ksv_names_add(&names, ksv_learner_types[i]->about.name);
    size_t index = ksv_name_require(scope, names.items, name, "learner");
    ksv_release(names.items);
    return ksv_learner_types[index];
}

const char *ksv_versioned_name(ksv_scope *scope, const ksv_component *learner) {
    return ksv_format(scope, "%s=%u", learner->name,
                      ((const ksv_learner_type *)learner)->numerics_version);
}

void ksv_learner_check_order(ksv_scope *scope, const ksv_settings *settings, size_t order) {
    const char *what = order > 1 ? "Laplacians" : "derivatives";
    if (order == 0)
        return;
    if (!ksv_learner_type_of(settings)->takes_functionals)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s takes only values, and the rows hold %s; use greedy, interpolation or a "
                 "relaxed learner",
                 settings->component->name, what);
    ksv_kernel_require(scope, ksv_kernel_kind_of(settings), (ksv_kernel_ability)order);
}

typedef struct {
    ksv_settings *settings;
    const ksv_shape *shape;
} inspection;

static void inspect(ksv_scope *scope, void *context) {
    const inspection *self = context;
    ksv_learner_check_order(scope, self->settings, self->shape->order);
    if (ksv_learner_type_of(self->settings)->model == KSV_RANDOM_FEATURES)
        ksv_kernel_require(scope, ksv_kernel_kind_of(self->settings), KSV_HAS_FEATURES);
    if (self->shape->has_weights && !ksv_learner_type_of(self->settings)->takes_weights)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s cannot take weights; auto, the ridge and least-squares learners and the "
                 "gradient filters can",
                 self->settings->component->name);
    if (ksv_learner_type_of(self->settings)->check)
        ksv_learner_type_of(self->settings)->check(scope, self->settings, self->shape);
}

bool ksv_learner_suits(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    return ksv_try(scope, inspect, &(inspection){settings, shape}, &(ksv_error){""}) == KSV_OK;
}

bool ksv_is_searched(const ksv_component *learner, const ksv_param *param) {
    return ksv_has_range(param) && !param->needs_naming &&
           !((const ksv_learner_type *)learner)->cannot_be_tuned;
}

void ksv_require_ranges(ksv_scope *scope, const ksv_component *learner) {
    bool has_range = !learner->plugin;
    for (const ksv_param *const *param = learner->params; *param; param++)
        has_range |= ksv_has_range(*param);
    if (!has_range)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s gives no parameter of %s a range to search; give some there, or list their "
                 "values in tune",
                 learner->plugin, learner->name);
}

/* One candidate that suits the rows is enough, and some kernel suits any derivatives. */
static void check_tuned(ksv_scope *scope, const ksv_settings *settings, ksv_shape shape) {
    double size = ksv_grid_size(settings);
    if (ksv_learner_type_of(settings)->cannot_be_tuned)
        ksv_fail(scope, KSV_BAD_INPUT, "%s chooses its own settings, so it takes no values to tune",
                 settings->component->name);
    if (size > (double)KSV_MOST_CANDIDATES)
        ksv_fail(scope, KSV_BAD_INPUT, "tune lists %.0f combinations, and the limit is %zu", size,
                 KSV_MOST_CANDIDATES);
    if (shape.train > 0 && shape.train < KSV_LEAST_TUNING_ROWS)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "tune needs at least %zu training rows at once, to validate on some of them, and "
                 "there are %zu",
                 KSV_LEAST_TUNING_ROWS, shape.train);
    for (size_t i = 0; settings->component->params[i]; i++)
        if (settings->values[i].most_terms > 0 && ksv_learner_type_of(settings)->hides_size)
            ksv_fail(scope, KSV_BAD_INPUT, "%s does not tell its size, so max_size cannot limit it",
                     settings->component->name);
    bool searches_kernel = ksv_has_ours(settings, "kernel") &&
                           ksv_setting(settings, "kernel")->is_tuned &&
                           !*ksv_setting(settings, "kernel")->items;
    for (size_t index = (size_t)size, is_found = false; !is_found && index-- > 0;) {
        ksv_scope *brief = ksv_scope_child(scope);
        ksv_settings point = ksv_grid_point(brief, settings, index);
        if (searches_kernel)
            ksv_setting(&point, "kernel")->number = KSV_GAUSSIAN;
        if (index == 0)
            inspect(scope, &(inspection){&point, &shape});
        else
            is_found = ksv_learner_suits(brief, &point, &shape);
        ksv_scope_free(brief);
    }
}

void ksv_learner_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    if (ksv_tuned_count(settings) > 0)
        check_tuned(scope, settings, *shape);
    else
        inspect(scope, &(inspection){settings, shape});
}

void ksv_refuse_without_plugin(ksv_scope *scope, const char *stored, const char *plugin,
                               const char *checksum, const char *other) {
    if (other)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the plug-in %s is not the one that %s was made with, whose SHA-256 is %.64s",
                 other, stored, checksum);
    ksv_fail(
        scope, KSV_BAD_INPUT,
        "%s was made with the plug-in %.200s (SHA-256 %.64s). A stored file never loads code, so "
        "name your copy of it with the command's --plugin",
        stored, plugin, checksum);
}

void ksv_require_saving(ksv_scope *scope, const ksv_component *learner) {
    if (((const ksv_learner_type *)learner)->cannot_save)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s cannot save itself; in %s, give it the methods get_state, which returns a "
                 "dict of arrays, and set_state",
                 learner->name, learner->plugin);
}

void ksv_require_terms(ksv_scope *scope, const ksv_learner_type *type, const char *work) {
    if (type->answer)
        ksv_fail(scope, KSV_BAD_INPUT, "%s predicts by its own code in %s, so it cannot %s",
                 type->about.name, type->about.plugin, work);
}

ksv_cost ksv_learner_cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    const double flops_a_residual = 16; /* at each step, with its share of a refit */
    const ksv_learner_type *type = ksv_learner_type_of(settings);
    ksv_cost cost = type->cost(settings, shape, steps);
    double outputs = (double)ksv_max(1, shape->outputs),
           further = (outputs - 1) * (double)shape->train;
    if (type->shares_centres && ksv_is_stream(type))
        return cost; /* which counts all its outputs */
    if (type->shares_centres) {
        cost.flops += flops_a_residual * further * cost.terms;
        cost.sharded_bytes += KSV_VALUE_BYTES * further;
        return cost;
    }
    double *each[] = {&cost.evaluations, &cost.flops, &cost.traffic,       &cost.serial_seconds,
                      &cost.collectives, &cost.bytes, &cost.sharded_bytes, &cost.terms};
    for (size_t i = 0; i < KSV_COUNT_OF(each); i++)
        *each[i] *= outputs;
    return cost;
}

size_t ksv_learner_planned_steps(const ksv_settings *settings, size_t rows) {
    const ksv_learner_type *type = ksv_learner_type_of(settings);
    if (ksv_is_stream(type))
        return rows;
    size_t most = type->pace == KSV_MANY_STEPS ? ksv_integer(settings, "max_steps") : 1;
    most = most ? most : type->usual_steps(rows);
    return type->takes_rows_once ? ksv_min(most, rows) : most;
}

ksv_kernel ksv_learner_kernel(ksv_scope *scope, const ksv_settings *settings,
                              const ksv_samples *train, ksv_seed seed) {
    if (ksv_has_kernel(settings))
        return ksv_kernel_from(scope, settings, train, seed);
    return ksv_learner_kernel_with_sigma(scope, settings, train->inputs,
                                         ksv_has(settings, "sigma") ? ksv_number(settings, "sigma")
                                                                    : NAN);
}

ksv_kernel ksv_learner_kernel_with_sigma(ksv_scope *scope, const ksv_settings *settings,
                                         size_t inputs, double sigma) {
    return ksv_has_kernel(settings)
               ? ksv_kernel_with_sigma(scope, settings, inputs, sigma)
               : (ksv_kernel){.sigma = sigma, .inputs = inputs, .loops = ksv_loops_select(scope)};
}

void ksv_require_sigma(ksv_scope *scope, const ksv_settings *settings, size_t rows) {
    if (rows < 2 && ksv_has_kernel(settings) && !ksv_setting(settings, "sigma")->is_set)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "sigma cannot be chosen from one row; set it, or begin with a block of rows");
}

ksv_cost ksv_stream_cost(const ksv_shape *shape, ksv_row_work work) {
    double terms = work.terms, sweeps = work.sweeps, triangles = work.triangles;
    const double a_row = 3e-8, a_call = 1e-7, a_column = 4e-9; /* seconds; a sweep is a BLAS call */
    const double spare_room = 1.5, vectors = 6; /* in a growing triangle; beside the centres */
    double n = (double)shape->train, triangle = KSV_VALUE_BYTES / 2 * terms * terms;
    return (ksv_cost){.evaluations = n * terms,
                      .traffic = n * sweeps * triangle,
                      .serial_seconds = n * (a_row + sweeps * (a_call + a_column * terms)),
                      .bytes = spare_room * triangles * triangle +
                               KSV_VALUE_BYTES * terms * ((double)shape->inputs + vectors),
                      .terms = terms};
}

ksv_cost ksv_recursion_cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    return ksv_stream_cost(
        shape,
        (ksv_row_work){.terms = ksv_number(settings, "features"), .sweeps = 1, .triangles = 2});
}
