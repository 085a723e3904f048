/* The metric `operations` counts the leading terms of a learner's arithmetic, which is the same on
 * every machine. It goes by the size of the model after each block of rows. The first blocks are
 * short, so `every` hardly changes the count.
 *
 * With d inputs, a term is one kernel value and its product with a weight. It counts 3d + 22,
 * because an exponential counts 20. A random feature counts 2d + 22, and an input of a linear
 * filter 2. A row costs a stream learner a term for each of its m centres or features, 2m for the
 * update, and what the field `arithmetic` in its source file adds. That is m² for `sparse_klms`,
 * 3m² for `rls`, and from 3.5m² to 8m² for the kinds of KRLS.
 *
 * For a batch learner, it is the estimate from which `kernsieve plan` starts, at the steps taken.
 * That is close for `greedy` and the direct solves, and only a guess for `relaxed` and `auto`. For
 * `relaxed_greedy` it is too high if many centres leave, because it takes each step to add one.
 * Comparisons, copies and tuning are not counted. Large products run many times faster for each
 * operation than small ones, so also look at the processor time. */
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
