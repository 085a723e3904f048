/* A softmax of a·f + b·log p, where f is a class's output, and p = (1 + f)/2 the probability that
 * least squares would mean by it. An asinh stands in for the logarithm, since p may be negative.
 * The two positive factors make the held-out rows likeliest. */
#include "numeric/elementary.h"
#include "numeric/minimise.h"
#include "pipeline/calibration.h"

enum { FACTORS = 2, EVALUATIONS = 60 };
#define LEAST_PROBABILITY 0.02 /* below which the logarithm goes on straight */

typedef struct {
    size_t outputs, classes;
    const double *rows;
    size_t count;
    double *features, *probabilities; /* of one row */
} fitting;

/* Two classes have the outputs −f and f. */
static void soften(const fitting *self, const double *values, const double *logarithms,
                   double *probabilities) {
    size_t classes = self->classes;
    double factors[FACTORS] = {ksv_exp(logarithms[0]), ksv_exp(logarithms[1])},
           greatest = -INFINITY, total = 0;
    for (size_t k = 0; k < classes; k++) {
        double f = classes > 2 ? values[k]
                   : k         ? *values
                               : -*values,
               p = (1 + f) / 2, *own = self->features + FACTORS * k;
        own[0] = factors[0] * f;
        own[1] = factors[1] * ksv_asinh(p / LEAST_PROBABILITY);
        greatest = fmax(greatest, probabilities[k] = own[0] + own[1]);
    }
    for (size_t k = 0; k < classes; k++)
        total += probabilities[k] = ksv_exp(probabilities[k] - greatest);
    for (size_t k = 0; k < classes; k++)
        probabilities[k] /= total;
}

/* As in Platt's method, the labels are doubted by one row's worth, so a clean sample gives no
 * certainty. */
static double loss_of(ksv_scope *scope, void *context, const double *x, double *gradient) {
    (void)scope;
    const double variance = 4, least = 1e-300; /* of the prior of the logarithms */
    const fitting *self = context;
    size_t outputs = self->outputs, classes = self->classes;
    double doubt = 1 / (double)(self->count + 1), loss = 0;
    for (size_t j = 0; j < FACTORS; j++) {
        loss += x[j] * x[j] / variance / 2;
        gradient[j] = x[j] / variance;
    }
    for (const double *row = self->rows; row < self->rows + self->count * (outputs + 1);
         row += outputs + 1) {
        soften(self, row, x, self->probabilities);
        for (size_t k = 0; k < classes; k++) {
            double truth = (row[outputs] == (double)k ? 1 - doubt : 0) + doubt / (double)classes;
            loss -= truth * ksv_log(fmax(self->probabilities[k], least));
            for (size_t j = 0; j < FACTORS; j++)
                gradient[j] += (self->probabilities[k] - truth) * self->features[FACTORS * k + j];
        }
    }
    return loss;
}

void ksv_probabilities_of(ksv_scope *scope, const ksv_calibration *calibration, bool is_stream,
                          const double *values, size_t count, double *probabilities) {
    const double tolerance = 0.01;
    size_t outputs = calibration->outputs, classes = ksv_max(2, outputs),
           skipped = is_stream ? calibration->count / 2 : 0;
    fitting self = {.outputs = outputs,
                    .classes = classes,
                    .rows = calibration->rows + skipped * (outputs + 1),
                    .count = calibration->count - skipped,
                    .features = ksv_alloc(scope, FACTORS * classes, sizeof(double)),
                    .probabilities = ksv_alloc(scope, classes, sizeof(double))};
    double logarithms[FACTORS] = {0};
    ksv_minimise(scope,
                 &(ksv_minimisation){.evaluate = loss_of,
                                     .context = &self,
                                     .count = FACTORS,
                                     .most_evaluations = EVALUATIONS,
                                     .tolerance = tolerance},
                 logarithms);
    for (size_t i = 0; i < count; i++)
        soften(&self, values + i * outputs, logarithms, probabilities + i * classes);
}
