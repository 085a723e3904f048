#include "learners/learner.h"

#include "base/tuned.h"
#include "learners/members.h"
#include "numeric/blas.h"

/* A stream learner has diverged once it predicts this many times the largest target so far. */
#define BLOW_UP 1e6

const ksv_param ksv_step_size_param = {
    .name = "step_size",
    .type = KSV_REAL,
    .fallback = "0.2",
    .help = "the share of each error that is corrected; from 2 on, errors grow",
    .above_min = true,
    .max = 2,
    .below_max = true,
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-3, .to = 1.8}};
const ksv_param ksv_max_steps_param = {.name = "max_steps",
                                       .type = KSV_INTEGER,
                                       .fallback = "1000",
                                       .help = "the most steps to take",
                                       .min = 1,
                                       .max = 1e9,
                                       .search = {.kind = KSV_SIZE}};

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
    if (ksv_setting(settings, "kernel")->is_set &&
        order > ksv_kernel_smoothness((ksv_kernel_kind)ksv_integer(settings, "kernel")))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the kernel %s is too rough for %s; set kernel to %s or gaussian",
                 ksv_setting(settings, "kernel")->text, what, order > 1 ? "matern52" : "matern32");
}

typedef struct {
    ksv_settings *settings;
    const ksv_shape *shape;
} inspection;

static void inspect(ksv_scope *scope, void *context) {
    const inspection *self = context;
    ksv_learner_check_order(scope, self->settings, self->shape->order);
    if (ksv_learner_type_of(self->settings)->check)
        ksv_learner_type_of(self->settings)->check(scope, self->settings, self->shape);
}

bool ksv_learner_suits(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    return ksv_try(scope, inspect, &(inspection){settings, shape}, &(ksv_error){""}) == KSV_OK;
}

bool ksv_is_searched(const ksv_component *learner, const ksv_param *param) {
    return ksv_has_range(param) && !param->needs_naming &&
           !((const ksv_learner_type *)learner)->chosen_steps;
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
    if (ksv_chooses(settings))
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
    most = most ? most : type->chosen_steps(rows);
    return type->takes_rows_once ? ksv_min(most, rows) : most;
}

ksv_kernel ksv_learner_kernel(ksv_scope *scope, const ksv_settings *settings,
                              const ksv_samples *train, ksv_seed seed) {
    if (ksv_has_kernel(settings))
        return ksv_kernel_from(scope, settings, train, seed);
    return ksv_learner_kernel_of_width(
        scope, settings, ksv_has(settings, "sigma") ? ksv_number(settings, "sigma") : NAN);
}

ksv_kernel ksv_learner_kernel_of_width(ksv_scope *scope, const ksv_settings *settings,
                                       double sigma) {
    return (ksv_kernel){.kind =
                            ksv_has_kernel(settings) ? ksv_kernel_kind_of(settings) : KSV_GAUSSIAN,
                        .sigma = sigma,
                        .loops = ksv_loops_select(scope)};
}

void ksv_require_width(ksv_scope *scope, const ksv_settings *settings, size_t rows) {
    if (rows < 2 && ksv_has_kernel(settings) && !ksv_chooses(settings) &&
        !ksv_setting(settings, "sigma")->is_set)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "sigma cannot be chosen from one row; set it, or begin with a block of rows");
}

static ksv_model empty_model(const ksv_learner *learner, const ksv_kernel *kernel) {
    ksv_scope *scope = learner->scope;
    size_t inputs = learner->train->inputs;
    if (learner->type->model == KSV_CENTRES || learner->type->model == KSV_OPAQUE ||
        ksv_outputs(learner->train) > 1)
        return ksv_model_of_centres(scope, kernel, inputs);
    return ksv_model_of_features(
        scope, kernel,
        learner->type->model == KSV_INPUTS
            ? ksv_features_linear(scope, inputs)
            : ksv_features_new(scope, &learner->settings, kernel, inputs, learner->seed));
}

ksv_learner *ksv_learner_new(ksv_scope *scope, const ksv_settings *settings,
                             const ksv_kernel *kernel, const ksv_samples *train, ksv_seed seed,
                             ksv_team *team) {
    const ksv_learner_type *type = ksv_learner_type_of(settings);
    ksv_blas_reserve(scope);
    struct {
        ksv_learner learner;
        ksv_team alone;
        ksv_samples train;
    } *own = ksv_alloc(scope, 1, sizeof *own);
    own->alone = ksv_team_of_one();
    own->train = ksv_is_stream(type)
                     ? (ksv_samples){.inputs = train->inputs, .outputs = train->outputs}
                     : *train;
    own->learner = (ksv_learner){.type = type,
                                 .scope = scope,
                                 .settings = *settings,
                                 .seed = seed,
                                 .team = team ? team : &own->alone,
                                 .train = &own->train,
                                 .share = 1,
                                 .squared_norm = NAN,
                                 .state = ksv_alloc(scope, 1, type->state_size)};
    own->learner.model = empty_model(&own->learner, kernel);
    own->learner.model.outputs = ksv_outputs(train);
    if (type->answer && ksv_outputs(train) == 1) {
        own->learner.model.answer = type->answer;
        own->learner.model.owner = &own->learner;
        own->learner.largest_target = 1; /* it need not begin at 0, as a sum does */
    }
    if (ksv_outputs(train) > 1 && !type->shares_centres)
        ksv_members_start(&own->learner);
    else if (type->start && (ksv_is_stream(type) || train->count > 0))
        type->start(&own->learner);
    return &own->learner;
}

/* Of a learner without members, into an empty one. */
static void copy_terms(ksv_learner *copy, const ksv_learner *from) {
    const ksv_model *model = &from->model;
    if (!model->features) {
        ksv_samples centres = ksv_points_rows(from->scope, &model->centres);
        for (size_t j = 0; j < model->count; j++)
            ksv_model_add(&copy->model, &centres, j, model->rows[j], 0);
    }
    ksv_model_all_weights(&copy->model);
    for (size_t k = 0; k < model->outputs; k++)
        memcpy(ksv_model_weights(&copy->model, k), ksv_model_weights(model, k),
               model->count * sizeof(double));
    copy->model.link = model->link;
}

static void copy_counts(ksv_learner *copy, const ksv_learner *from) {
    copy->steps = from->steps;
    copy->updates = from->updates;
    copy->outcome = from->outcome;
    copy->squared_norm = from->squared_norm;
}

ksv_learner *ksv_learner_copy_model(ksv_scope *scope, const ksv_learner *from) {
    ksv_settings settings = ksv_settings_copy(scope, &from->settings);
    ksv_learner *copy = ksv_learner_new(
        scope, &settings, &from->model.kernel,
        &(ksv_samples){.inputs = from->train->inputs, .outputs = from->model.outputs}, from->seed,
        NULL);
    for (size_t k = 0; k < from->model.outputs && from->members && copy->members; k++) {
        copy_terms(copy->members[k], from->members[k]);
        copy_counts(copy->members[k], from->members[k]);
    }
    if (!from->members)
        copy_terms(copy, from);
    copy_counts(copy, from);
    return copy;
}

void ksv_learner_report(const ksv_learner *learner, double done) {
    ksv_report_progress(&learner->observer, learner->scope,
                        learner->done_before + learner->share * done);
}

static void keep_one(ksv_learner *learner, const ksv_archive *root, ksv_archive *archive) {
    ksv_model_keep(&learner->model, root);
    size_t is_singular = learner->outcome == KSV_SINGULAR,
           has_converged = learner->outcome == KSV_CONVERGED;
    ksv_keep_count(archive, "steps", &learner->steps);
    ksv_keep_count(archive, "updates", &learner->updates);
    ksv_keep_count(archive, "is_singular", &is_singular);
    ksv_keep_number(archive, "squared_norm", &learner->squared_norm);
    ksv_keep_number(archive, "largest_target", &learner->largest_target);
    if (archive->put ? has_converged : ksv_is_kept(archive, "has_converged"))
        ksv_keep_count(archive, "has_converged", &has_converged);
    learner->outcome = is_singular                    ? KSV_SINGULAR
                       : has_converged                ? KSV_CONVERGED
                       : ksv_is_stream(learner->type) ? KSV_LIVE
                                                      : KSV_FINISHED;
    if (learner->type->keep && !is_singular && !learner->members)
        learner->type->keep(learner, archive);
}

void ksv_learner_keep(ksv_learner *learner, const ksv_archive *root, ksv_archive *state) {
    keep_one(learner, root, state);
    for (size_t k = 0; k < learner->model.outputs && learner->members; k++) {
        ksv_archive group = ksv_archive_group(root, ksv_format(root->scope, "output_%zu", k));
        keep_one(learner->members[k], &group, &group);
    }
}

void ksv_learner_learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    if (learner->members) {
        ksv_members_learn(learner, block, predictions);
        return;
    }
    size_t first = learner->steps;
    if (learner->type->learn)
        learner->type->learn(learner, block, predictions);
    for (size_t i = learner->steps - first; i < block->count && learner->outcome == KSV_LIVE;
         i++, learner->steps++) {
        ksv_samples sample = ksv_slice(block, i, 1);
        predictions[i] = learner->type->learn_one(learner, &sample);
    }
    for (size_t i = 0; first + i < learner->steps; i++) {
        if (fabs(block->y[i]) > learner->largest_target)
            learner->largest_target = fabs(block->y[i]);
        if (!(fabs(predictions[i]) <=
              (learner->has_bounded_steps ? KSV_LARGEST : BLOW_UP * learner->largest_target))) {
            learner->outcome = KSV_DIVERGED;
            learner->steps = first + i + 1;
        }
    }
}

void ksv_learner_step(ksv_learner *learner) {
    (learner->members ? ksv_members_step : learner->type->step)(learner);
}

/* The learner itself, unless it has members. */
static ksv_learner *worker(const ksv_learner *learner, size_t part) {
    return learner->members ? learner->members[part] : (ksv_learner *)learner;
}

static void keep_counts(ksv_learner *learner, ksv_archive *archive) {
    KSV_KEEP(archive, learner->steps);
    KSV_KEEP(archive, learner->updates);
    KSV_KEEP(archive, learner->outcome);
    KSV_KEEP(archive, learner->squared_norm);
    KSV_KEEP(archive, learner->idle_samples);
    KSV_KEEP(archive, learner->conflict);
    KSV_KEEP(archive, learner->model.shrinkage);
}

void ksv_learner_keep_work(ksv_learner *learner, const ksv_archive *archive) {
    ksv_archive root = *archive;
    root.keep = learner->scope;
    for (size_t p = 0; p < ksv_part_count(&learner->model); p++) {
        ksv_learner *own = worker(learner, p);
        const ksv_learner_type *type = own->type;
        ksv_archive group = ksv_archive_group(&root, ksv_format(root.scope, "output_%zu", p));
        if (ksv_is_stream(type))
            keep_one(own, &group, &group);
        keep_counts(own, &group);
        if (ksv_is_stream(type) || (own->steps == 0 && !type->keep_work))
            continue;
        ksv_model_keep(&own->model, &group);
        if (type->keep_work)
            type->keep_work(own, &group);
    }
    keep_counts(learner, &root);
}

void ksv_learner_pass_over(ksv_learner *learner) {
    for (size_t p = 0; p < ksv_part_count(&learner->model); p++) {
        worker(learner, p)->outcome = KSV_LIVE;
        worker(learner, p)->steps--;
    }
    if (learner->members)
        ksv_members_sum_up(learner);
}

void ksv_learner_settle(ksv_learner *learner) {
    for (size_t p = 0; p < ksv_part_count(&learner->model) && learner->type->settle; p++)
        learner->type->settle(worker(learner, p));
    if (learner->members)
        ksv_members_sum_up(learner);
}

double ksv_learner_norm(const ksv_learner *learner) {
    double square = 0;
    for (size_t p = 0; p < ksv_part_count(&learner->model); p++) {
        const ksv_learner *own = worker(learner, p);
        square +=
            isnan(own->squared_norm) ? ksv_model_squared_norm(&own->model) : own->squared_norm;
    }
    return square < 0 ? 0 : sqrt(square);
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
