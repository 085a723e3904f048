/* Schaback and Werner, Greedy kernel techniques with applications to machine learning, 2003. See
 * "Online Learning" and "Forgetful Students".
 *
 * A sample with |e| > `epsilon` is stored, and the model becomes the function of least norm that is
 * within `delta` of all stored samples. With `forget`, the samples of weight 0 are then dropped.
 *
 * Both bounds are in the target's units, and 0 ≤ `delta` ≤ `epsilon`. With `forget`, `delta` must
 * be strictly below `epsilon`, or learning need not end.
 *
 * A step costs m, or m² if it changes the model. */
#include "learners/student.h"

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings, (void)steps;
    const double sweeps = 2; /* of m² values, at each of m updates */
    double n = (double)shape->train, m = ksv_guess_centres(shape);
    return (ksv_cost){.evaluations = n * m + m * m * m,
                      .traffic = sweeps * KSV_VALUE_BYTES * m * m * m,
                      .bytes = KSV_VALUE_BYTES * m * m,
                      .terms = m};
}

/* An update takes a few moves of the active set, each of a few triangular solves. */
static double operations(const ksv_learner *learner) {
    const double squares_an_update = 10;
    double m = (double)learner->model.count;
    return squares_an_update * m * m * (double)learner->updates / (double)(learner->steps + 1);
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    double value = ksv_model_value(&learner->model, ksv_model_column(&learner->model, sample, 0));
    if (ksv_student_is_wrong(learner, sample->y[0] - value))
        ksv_student_correct(learner, sample, 0, learner->steps);
    return value;
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    ksv_active_serialise(learner->state, archive);
}

static bool forgets(const ksv_settings *settings) {
    return ksv_integer(settings, "forget");
}

const ksv_learner_type ksv_relaxed_online_learner = {
    .about = {.name = "relaxed_online",
              .summary =
                  "The memorising or forgetful student: learn only the samples that are wrong",
              .paper = KSV_SCHABACK,
              .params = KSV_PARAMS(KSV_ROUGH_KERNEL_PARAMS, &ksv_epsilon_param, &ksv_delta_param,
                                   &ksv_forget_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .state_size = sizeof(ksv_student),
    .check = ksv_student_check,
    .takes_functionals = true,
    .serialise = serialise,
    .arithmetic = {.other = operations},
    .cost = cost,
    .forgets = forgets,
    .start = ksv_student_start,
    .learn_one = learn_one,
    .finalise = ksv_student_finalise};
