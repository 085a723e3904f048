/* Counts of arithmetic, which are the same on every machine. */
#include "learners/learner.h"

#define FUNCTION 20 /* for an exponential or a cosine, as a polynomial of degree 10 */

double ksv_term_operations(const ksv_learner *learner) {
    double inputs = (double)learner->train->inputs;
    if (learner->type->model == KSV_INPUTS)
        return 2;
    return (learner->type->model == KSV_CENTRES ? 3 : 2) * inputs + FUNCTION + 2;
}

/* A plug-in counts all of its own. */
static double counted_by_plugin(const ksv_learner *learner) {
    double total = 0;
    for (size_t p = 0; p < ksv_learner_count(learner); p++)
        total += learner->type->arithmetic.other(ksv_output_learner(learner, p));
    return total;
}

double ksv_row_operations(const ksv_learner *learner) {
    if (learner->type->about.plugin)
        return counted_by_plugin(learner);
    const ksv_row_arithmetic *own = &learner->type->arithmetic;
    double total = 0;
    for (size_t p = 0; p < ksv_learner_count(learner); p++) {
        const ksv_learner *one = ksv_output_learner(learner, p);
        double m = (double)(one->model.count + one->model.hidden_terms);
        total += m * ((1 + own->columns) * ksv_term_operations(one) + 2 + own->squares * m) +
                 (own->other ? own->other(one) : 0);
    }
    return fmax(total, 1); /* an empty model still finds its error */
}

double ksv_batch_operations(const ksv_learner *learner) {
    if (learner->type->about.plugin)
        return counted_by_plugin(learner);
    const ksv_samples *train = learner->train;
    ksv_cost cost = ksv_learner_cost(
        &learner->settings,
        &(ksv_shape){.train = train->count, .inputs = train->inputs, .outputs = train->outputs},
        learner->steps);
    return cost.evaluations * ksv_term_operations(learner) + cost.flops;
}
