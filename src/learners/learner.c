#include "learners/learner.h"

#include "numeric/blas.h"
#include "solvers/patches.h"

/* A stream learner has diverged once it predicts this many times the largest target so far. */
#define BLOW_UP 1e6

static void learn_rows(ksv_learner *learner, const ksv_samples *block, double *predictions) {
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

/* A stream ends with its first learner, and a batch learner with its last, unless one fails. */
static int precedence(const ksv_learner *own) {
    static const int ranks[] = {[KSV_CONVERGED] = 0, [KSV_FINISHED] = 1,   [KSV_SINGULAR] = 2,
                                [KSV_LIVE] = 3,      [KSV_INFEASIBLE] = 4, [KSV_DIVERGED] = 5};
    return own->outcome == KSV_LIVE && ksv_is_stream(own->type) ? -1 : ranks[own->outcome];
}

static void per_output_sum_up(ksv_learner *learner) {
    const ksv_learner *decisive = learner->per_output[0];
    learner->steps = learner->updates = learner->idle_samples = 0;
    for (size_t k = 0; k < learner->model.outputs; k++) {
        const ksv_learner *own = learner->per_output[k];
        decisive = precedence(own) > precedence(decisive) ? own : decisive;
        learner->steps = ksv_max(learner->steps, own->steps);
        learner->updates += own->updates;
        learner->idle_samples += own->idle_samples;
    }
    learner->outcome = decisive->outcome;
    if (ksv_is_stream(learner->type))
        learner->steps = decisive->steps;
    memcpy(learner->conflict, decisive->conflict, sizeof learner->conflict);
}

/* Those that can refuse a row go row by row, so that none gets further ahead. */
static void per_output_learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    size_t outputs = learner->model.outputs, count = learner->type->learn ? block->count : 1;
    double targets[KSV_TILE], own[KSV_TILE] = {0};
    for (size_t first = 0; first < block->count && learner->outcome == KSV_LIVE; first += count) {
        ksv_samples rows = ksv_slice(block, first, count);
        rows.outputs = 1;
        rows.y = targets;
        for (size_t k = 0; k < outputs; k++) {
            for (size_t i = 0; i < count; i++)
                targets[i] = ksv_targets(block, first + i)[k];
            learn_rows(learner->per_output[k], &rows, own);
            for (size_t i = 0; i < count; i++)
                predictions[(first + i) * outputs + k] = own[i];
        }
        per_output_sum_up(learner);
    }
}

static void per_output_step(ksv_learner *learner) {
    size_t outputs = learner->model.outputs;
    for (size_t k = 0; k < outputs; k++) {
        ksv_learner *own = learner->per_output[k];
        if (learner->type->pace == KSV_ONE_STEP) {
            own->observer = learner->observer;
            own->share = learner->share / (double)outputs;
            own->done_before = learner->done_before + (double)k * own->share;
        }
        if (own->outcome == KSV_LIVE && !(learner->type->pace == KSV_ONE_STEP && own->steps > 0))
            own->type->step(own);
    }
    per_output_sum_up(learner);
}

static ksv_model empty_model(const ksv_learner *learner, const ksv_kernel *kernel) {
    ksv_scope *scope = learner->scope;
    size_t inputs = learner->train->inputs;
    if (learner->type->model == KSV_CENTRES || learner->type->model >= KSV_MIXTURE ||
        ksv_outputs(learner->train) > 1)
        return ksv_model_of_centres(scope, kernel, inputs);
    return ksv_model_of_features(
        scope, kernel,
        learner->type->model == KSV_INPUTS
            ? ksv_features_linear(scope, inputs)
            : ksv_features_new(scope, &learner->settings, kernel, inputs, learner->seed));
}

static ksv_learner *allocate(ksv_scope *scope, const ksv_settings *settings,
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
    own->learner =
        (ksv_learner){.type = type,
                      .scope = scope,
                      .settings = *settings,
                      .seed = seed,
                      .team = team ? team : &own->alone,
                      .train = &own->train,
                      .share = 1,
                      .squared_norm = NAN,
                      .posterior = type->has_power ? ksv_posterior_cache_new(scope) : NULL,
                      .state = ksv_alloc(scope, 1, type->state_size)};
    own->learner.model = empty_model(&own->learner, kernel);
    own->learner.model.outputs = ksv_outputs(train);
    if (type->answer && ksv_outputs(train) == 1) {
        own->learner.model.answer = type->answer;
        own->learner.model.owner = &own->learner;
        own->learner.largest_target = 1; /* it need not begin at 0, as a sum does */
    }
    return &own->learner;
}

static void start(ksv_learner *learner) {
    if (learner->type->start && (ksv_is_stream(learner->type) || learner->train->count > 0))
        learner->type->start(learner);
}

ksv_learner *ksv_learner_new(ksv_scope *scope, const ksv_settings *settings,
                             const ksv_kernel *kernel, const ksv_samples *train, ksv_seed seed,
                             ksv_team *team) {
    ksv_learner *learner = allocate(scope, settings, kernel, train, seed, team);
    size_t outputs = ksv_outputs(train);
    if (outputs == 1 || learner->type->shares_centres) {
        start(learner);
        return learner;
    }
    learner->per_output = ksv_alloc(scope, outputs, sizeof(ksv_learner *));
    for (size_t k = 0; k < outputs; k++) {
        ksv_samples rows = ksv_one_output(scope, learner->train, k);
        start(learner->per_output[k] =
                  allocate(scope, settings, kernel, &rows, seed, learner->team));
    }
    per_output_sum_up(learner);
    return learner;
}

/* Of a learner of one output, into an empty one. */
static void copy_terms(ksv_learner *copy, const ksv_learner *from) {
    const ksv_model *model = &from->model;
    if (!model->features) {
        ksv_samples centres = ksv_model_centres(from->scope, model);
        for (size_t j = 0; j < model->count; j++)
            ksv_model_add(&copy->model, &centres, j, model->rows[j], 0);
    }
    if (model->patches)
        copy->model.patches = ksv_patches_copy(copy->scope, model->patches);
    ksv_model_all_weights(&copy->model);
    for (size_t k = 0; k < model->outputs; k++)
        memcpy(ksv_model_weights(&copy->model, k), ksv_model_weights(model, k),
               model->count * sizeof(double));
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
    for (size_t p = 0; p < ksv_learner_count(from); p++) {
        copy_terms(ksv_output_learner(copy, p), ksv_output_learner(from, p));
        copy_counts(ksv_output_learner(copy, p), ksv_output_learner(from, p));
    }
    copy_counts(copy, from);
    return copy;
}

void ksv_learner_report(const ksv_learner *learner, double done) {
    ksv_report_progress(&learner->observer, learner->scope,
                        learner->done_before + learner->share * done);
}

static void serialise_one(ksv_learner *learner, const ksv_archive *root, ksv_archive *archive) {
    ksv_model_serialise(&learner->model, root);
    size_t is_singular = learner->outcome == KSV_SINGULAR,
           has_converged = learner->outcome == KSV_CONVERGED;
    ksv_serialise_count(archive, "steps", &learner->steps);
    ksv_serialise_count(archive, "updates", &learner->updates);
    ksv_serialise_count(archive, "is_singular", &is_singular);
    ksv_serialise_number(archive, "squared_norm", &learner->squared_norm);
    ksv_serialise_number(archive, "largest_target", &learner->largest_target);
    if (archive->put ? has_converged : ksv_is_stored(archive, "has_converged"))
        ksv_serialise_count(archive, "has_converged", &has_converged);
    learner->outcome = is_singular                    ? KSV_SINGULAR
                       : has_converged                ? KSV_CONVERGED
                       : ksv_is_stream(learner->type) ? KSV_LIVE
                                                      : KSV_FINISHED;
    if (learner->type->serialise && !is_singular && !learner->per_output)
        learner->type->serialise(learner, archive);
}

void ksv_learner_serialise(ksv_learner *learner, const ksv_archive *root) {
    ksv_archive state = ksv_archive_group(root, "state");
    serialise_one(learner, root, &state);
    for (size_t k = 0; k < learner->model.outputs && learner->per_output; k++) {
        ksv_archive group = ksv_archive_group(root, ksv_format(root->scope, "output_%zu", k));
        serialise_one(learner->per_output[k], &group, &group);
    }
}

void ksv_learner_learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    (learner->per_output ? per_output_learn : learn_rows)(learner, block, predictions);
}

void ksv_learner_step(ksv_learner *learner) {
    (learner->per_output ? per_output_step : learner->type->step)(learner);
}

static void serialise_counts(ksv_learner *learner, ksv_archive *archive) {
    KSV_SERIALISE(archive, learner->steps);
    KSV_SERIALISE(archive, learner->updates);
    KSV_SERIALISE(archive, learner->outcome);
    KSV_SERIALISE(archive, learner->squared_norm);
    KSV_SERIALISE(archive, learner->idle_samples);
    KSV_SERIALISE(archive, learner->conflict);
    KSV_SERIALISE(archive, learner->model.shrinkage);
}

void ksv_learner_serialise_work(ksv_learner *learner, const ksv_archive *archive) {
    ksv_archive root = *archive;
    root.owner = learner->scope;
    for (size_t p = 0; p < ksv_learner_count(learner); p++) {
        ksv_learner *own = ksv_output_learner(learner, p);
        const ksv_learner_type *type = own->type;
        ksv_archive group = ksv_archive_group(&root, ksv_format(root.scope, "output_%zu", p));
        if (ksv_is_stream(type))
            serialise_one(own, &group, &group);
        serialise_counts(own, &group);
        if (ksv_is_stream(type) || (own->steps == 0 && !type->serialise_work))
            continue;
        ksv_model_serialise(&own->model, &group);
        if (type->serialise_work)
            type->serialise_work(own, &group);
    }
    serialise_counts(learner, &root);
}

void ksv_learner_pass_over(ksv_learner *learner) {
    for (size_t p = 0; p < ksv_learner_count(learner); p++) {
        ksv_output_learner(learner, p)->outcome = KSV_LIVE;
        ksv_output_learner(learner, p)->steps--;
    }
    if (learner->per_output)
        per_output_sum_up(learner);
}

void ksv_learner_finalise(ksv_learner *learner) {
    for (size_t p = 0; p < ksv_learner_count(learner) && learner->type->finalise; p++)
        learner->type->finalise(ksv_output_learner(learner, p));
    if (learner->per_output)
        per_output_sum_up(learner);
}

double ksv_learner_norm(const ksv_learner *learner) {
    double square = 0;
    for (size_t p = 0; p < ksv_learner_count(learner); p++) {
        const ksv_learner *own = ksv_output_learner(learner, p);
        square +=
            isnan(own->squared_norm) ? ksv_model_squared_norm(&own->model) : own->squared_norm;
    }
    return square < 0 ? 0 : sqrt(square);
}

size_t ksv_learner_size(const ksv_learner *learner) {
    size_t size = 0;
    for (size_t p = 0; p < ksv_learner_count(learner); p++) {
        const ksv_model *model = &ksv_output_learner(learner, p)->model;
        size += model->count / ksv_terms_a_centre(model) + model->hidden_terms +
                (model->patches ? model->patches->points.count : 0);
    }
    return size;
}

size_t ksv_learner_support(const ksv_learner *learner) {
    size_t support = 0;
    for (size_t p = 0; p < ksv_learner_count(learner); p++) {
        const ksv_model *model = &ksv_output_learner(learner, p)->model;
        for (size_t j = 0; j < model->count && !model->features; j++)
            support += ksv_model_supports(model, j);
    }
    return support;
}

bool ksv_learner_is_finite(const ksv_learner *learner) {
    double squares = 0;
    for (size_t k = 0; k < learner->model.outputs; k++) {
        const ksv_model *model = &ksv_output_learner(learner, k)->model;
        squares += ksv_dot(ksv_model_weights(model, k), ksv_model_weights(model, k), model->count);
    }
    return isfinite(squares);
}

void ksv_require_model(ksv_scope *scope, const ksv_learner *learner, const size_t *lines) {
    const char *name = learner->type->about.name;
    if (learner->outcome == KSV_DIVERGED)
        ksv_fail(
            scope, KSV_FAILED,
            "%s diverged at step %zu; try a smaller step_size, a larger ridge or scaled inputs",
            name, learner->steps);
    if (learner->outcome != KSV_INFEASIBLE)
        return;
    size_t a = lines ? lines[0] : learner->conflict[0] + 1,
           b = lines ? lines[1] : learner->conflict[1] + 1;
    ksv_fail(scope, KSV_FAILED,
             "%s is infeasible: %s %zu and %zu have equal inputs, and targets too far apart for "
             "one function",
             name, lines ? "lines" : "samples", ksv_min(a, b), ksv_max(a, b));
}

void ksv_require_all_learnt(ksv_scope *scope, const ksv_learner *learner, const size_t *lines) {
    ksv_require_model(scope, learner, lines);
    if (ksv_is_stream(learner->type) && learner->outcome == KSV_SINGULAR)
        ksv_fail(scope, KSV_FAILED,
                 "%s is singular at step %zu: rounding allows it no more rows; try a ridge or a "
                 "smaller sigma",
                 learner->type->about.name, learner->steps);
}
