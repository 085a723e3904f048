/* Zhao, Chen, Zhu and Principe, Fixed budget quantized kernel least-mean-square algorithm, 2013.
 *
 * `qklms` with a count uᵢ of each centre's uses, which fades by `forgetting`. Once there are
 * `budget` centres, a new one replaces the one of least significance |αᵢ|·(Ku)ᵢ.
 *
 * Ku is kept up to date, so a step costs m. Unlike in KAFBOX, the significance is exactly this
 * product. */
#include "learners/filter.h"
#include "numeric/blas.h"

typedef struct {
    ksv_step step;
    double radius, forgetting;
    size_t budget;
    double *usage, *demand; /* u and Ku */
} budgeted;

static void start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    *(budgeted *)learner->state = (budgeted){.step = ksv_step_of(settings),
                                             .radius = ksv_radius_of(learner),
                                             .forgetting = ksv_number(settings, "forgetting"),
                                             .budget = ksv_integer(settings, "budget")};
}

static void use(budgeted *self, ksv_model *model, size_t centre, double amount) {
    const double *k = ksv_model_column_at(model, centre);
    self->usage[centre] += amount;
    for (size_t j = 0; j < model->count; j++)
        self->demand[j] += amount * k[j];
}

static void drop_weakest(budgeted *self, ksv_model *model) {
    size_t weakest = 0;
    for (size_t j = 1; j < model->count; j++)
        if (fabs(model->weights[j]) * self->demand[j] <
            fabs(model->weights[weakest]) * self->demand[weakest])
            weakest = j;
    use(self, model, weakest, -self->usage[weakest]);
    ksv_remove_item(self->usage, model->count, weakest, sizeof(double));
    ksv_remove_item(self->demand, model->count, weakest, sizeof(double));
    ksv_model_remove(model, weakest);
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    budgeted *self = learner->state;
    for (size_t j = 0; j < model->count; j++) {
        self->usage[j] *= self->forgetting;
        self->demand[j] *= self->forgetting;
    }
    size_t centre;
    const double *k = ksv_column_and_nearest(model, sample, self->radius, &centre);
    double value = ksv_model_value(model, k), error = sample->y[0] - value;
    if (centre == model->count) {
        if (model->count >= self->budget) {
            drop_weakest(self, model);
            k = ksv_model_column(model, sample, 0);
            error = sample->y[0] - ksv_model_value(model, k);
        }
        centre = model->count;
        self->usage = ksv_grow(learner->scope, self->usage, centre + 1, sizeof(double));
        self->demand = ksv_grow(learner->scope, self->demand, centre + 1, sizeof(double));
        self->usage[centre] = 0;
        self->demand[centre] = ksv_dot(k, self->usage, centre);
        ksv_admit(learner, sample);
    }
    model->weights[centre] +=
        ksv_step_after(self->step, learner->steps) * ksv_weight_of(sample, 0) * error;
    use(self, model, centre, 1);
    learner->updates += error != 0;
    return value;
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    budgeted *self = learner->state;
    ksv_serialise_vector(archive, "usage", &self->usage, learner->model.count);
    ksv_serialise_vector(archive, "demand", &self->demand, learner->model.count);
}

const ksv_learner_type ksv_budget_qklms_learner = {
    .about = {.name = "budget_qklms",
              .summary =
                  "Quantised KLMS that replaces its least significant centre when it is full",
              .paper = "Zhao, Chen, Zhu and Principe, Fixed budget quantized kernel "
                       "least-mean-square algorithm, 2013",
              .params =
                  KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_step_size_param, &ksv_radius_param,
                             &ksv_budget_param, &ksv_forgetting_param, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(budgeted),
    .arithmetic = {.columns = 1},
    .cost = ksv_dictionary_cost,
    .forgets = ksv_has_forgetting,
    .start = start,
    .learn_one = learn_one,
    .serialise = serialise};
