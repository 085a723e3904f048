/* Herbster and Warmuth, Tracking the best expert, 1998.
 *
 * The default of `kernsieve stream`, which needs no settings. It predicts a weighted mean of
 * several forecasters: the mean so far, a linear NLMS, two linear Kalman filters, and three on
 * random features. The weights follow the fixed-share rule, which keeps up with the best sequence
 * of forecasters. src/solvers/experts.h states the rule and its bound.
 *
 * A forecast for h steps ahead may know only the targets of h rows before. So each row of such a
 * series waits that long, with the values that the forecasters gave for it, before it is learnt.
 *
 * A step costs the square of the inputs. */
#include "learners/learner.h"
#include "solvers/experts.h"

enum { TARGET = KSV_EXPERTS, WEIGHT, INPUTS }; /* in a waiting row, after the experts' values */

typedef struct {
    ksv_experts experts;
    double *waiting; /* a ring, which grows until it has `horizon` rows */
} mixture;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings, (void)steps;
    double terms = (double)ksv_experts_features(),
           squares = (double)ksv_experts_entries(shape->inputs) / (terms * terms);
    return ksv_stream_cost(
        shape, (ksv_row_work){.terms = terms, .sweeps = 4 * squares, .triangles = 2 * squares});
}

static double operations(const ksv_learner *learner) {
    return 3 * (double)ksv_experts_entries(learner->train->inputs);
}

static void answer(const ksv_model *model, const ksv_samples *rows, double *out) {
    double *room = ksv_experts_room(model->scope, model->experts), values[KSV_EXPERTS];
    for (size_t i = 0; i < rows->count; i++)
        out[i] += ksv_experts_predict(model->experts, ksv_row(rows, i), room, values);
    ksv_release(room);
}

static void start(ksv_learner *learner) {
    mixture *self = learner->state;
    self->experts = ksv_experts_new(learner->scope, learner->train->inputs, learner->seed);
    learner->model.experts = &self->experts;
    learner->model.hidden_terms = ksv_experts_features();
    learner->model.answer = answer;
    learner->has_bounded_steps = true;
    learner->largest_target = 1;
}

static size_t waiting_size(const ksv_learner *learner, size_t rows) {
    return ksv_min(rows, ksv_max(1, learner->model.experts->last.horizon)) *
           (INPUTS + learner->train->inputs);
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    mixture *self = learner->state;
    ksv_experts *experts = &self->experts;
    size_t horizon = ksv_max(1, experts->last.horizon), width = INPUTS + sample->inputs,
           rows = learner->steps + 1;
    self->waiting =
        ksv_grow(learner->scope, self->waiting, waiting_size(learner, rows), sizeof(double));
    double *row = self->waiting + learner->steps % horizon * width,
           prediction = ksv_experts_predict(experts, sample->x, NULL, row), fresh[KSV_EXPERTS];
    row[TARGET] = sample->y[0];
    row[WEIGHT] = ksv_weight_of(sample, 0);
    memcpy(row + INPUTS, sample->x, sample->inputs * sizeof *row);
    if (rows < horizon)
        return prediction;
    row = self->waiting + rows % horizon * width;
    if (row[WEIGHT] == 0)
        return prediction;
    if (horizon > 1)
        ksv_experts_predict(experts, row + INPUTS, NULL, fresh);
    ksv_experts_judge(experts, row, row[TARGET], row[WEIGHT]);
    ksv_experts_learn(experts, row + INPUTS, horizon > 1 ? fresh : row, row[TARGET], row[WEIGHT]);
    learner->updates++;
    return prediction;
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    mixture *self = learner->state;
    ksv_experts_serialise(&self->experts, archive);
    ksv_serialise_vector(archive, "waiting", &self->waiting, waiting_size(learner, learner->steps));
}

const ksv_learner_type ksv_online_auto_learner = {
    .about = {.name = "online_auto",
              .summary =
                  "A mixture of baselines and filters that follows change, and needs no settings",
              .paper = "Herbster and Warmuth, Tracking the best expert, 1998",
              .params = (const ksv_param *const[]){NULL}},
    .model = KSV_MIXTURE,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .scales_itself = true,
    .state_size = sizeof(mixture),
    .arithmetic = {.columns = 1, .other = operations},
    .cost = cost,
    .start = start,
    .learn_one = learn_one,
    .serialise = serialise};
