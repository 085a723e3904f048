/* A softmax of a·f + b·log p, where f is a class's output, and p = (1 + f)/2 the probability that
 * least squares would mean by it. An asinh stands in for the logarithm, since p may be negative.
 * The two positive factors make the held-out rows likeliest. */
#include "numeric/elementary.h"
#include "numeric/minimise.h"
#include "pipeline/calibration.h"
#include "solvers/softmax.h"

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
    double factors[FACTORS] = {ksv_exp(logarithms[0]), ksv_exp(logarithms[1])};
    for (size_t k = 0; k < classes; k++) {
        double f = classes > 2 ? values[k] : k ? *values : -*values;
        self->features[FACTORS * k] = factors[0] * f;
        probabilities[k] = (1 + f) / 2 / LEAST_PROBABILITY;
    }
    ksv_asinh_each(probabilities, classes);
    for (size_t k = 0; k < classes; k++) {
        double *own = self->features + FACTORS * k;
        own[1] = factors[1] * probabilities[k];
        probabilities[k] = own[0] + own[1];
    }
    ksv_share_out(probabilities, classes, probabilities);
}

/* As in Platt's method, the labels are doubted by one row's worth, so a clean sample gives no
 * certainty. */
static double doubted(const fitting *self, bool is_label, double doubt) {
    return (is_label ? 1 - doubt : 0) + doubt / (double)self->classes;
}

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
            double truth = doubted(self, row[outputs] == (double)k, doubt);
            loss -= truth * ksv_log(fmax(self->probabilities[k], least));
            for (size_t j = 0; j < FACTORS; j++)
                gradient[j] += (self->probabilities[k] - truth) * self->features[FACTORS * k + j];
        }
    }
    return loss;
}

static fitting fitting_of(ksv_scope *scope, const ksv_calibration *calibration, size_t skipped) {
    size_t outputs = calibration->outputs, classes = ksv_max(2, outputs);
    double *room = ksv_alloc(scope, (FACTORS + 1) * classes, sizeof *room);
    return (fitting){.outputs = outputs,
                     .classes = classes,
                     .rows =
                         skipped ? calibration->rows + skipped * (outputs + 1) : calibration->rows,
                     .count = calibration->count - skipped,
                     .features = room,
                     .probabilities = room + FACTORS * classes};
}

static void maximise_likelihood(ksv_scope *scope, fitting *self, double *logarithms) {
    const double tolerance = 0.01;
    ksv_minimise(scope,
                 &(ksv_minimisation){.evaluate = loss_of,
                                     .context = self,
                                     .count = FACTORS,
                                     .most_evaluations = EVALUATIONS,
                                     .tolerance = tolerance},
                 logarithms);
}

/* The rows are all in before the first question, so their likelihood is maximised once. */
static void recall_or_maximise(ksv_scope *scope, fitting *self, ksv_kept_factors *kept,
                               double *logarithms) {
    if (kept->count != self->count) {
        maximise_likelihood(scope, self, logarithms);
        for (size_t j = 0; j < FACTORS; j++)
            kept->logarithms[j] = logarithms[j];
        kept->count = self->count;
    }
    for (size_t j = 0; j < FACTORS; j++)
        logarithms[j] = kept->logarithms[j];
}

void ksv_probabilities_of(ksv_scope *scope, const ksv_calibration *calibration,
                          const double *values, size_t count, double *probabilities) {
    fitting self = fitting_of(scope, calibration, 0);
    ksv_factors factors = calibration->factors ? *calibration->factors : (ksv_factors){0};
    if (self.count > 0)
        recall_or_maximise(scope, &self, calibration->kept_factors, factors.logarithms);
    for (size_t i = 0; i < count; i++)
        soften(&self, values + i * self.outputs, factors.logarithms,
               probabilities + i * self.classes);
}

/* The information is the features' covariance under the probabilities, summed with forgetting. The
 * identity is added to it, and the step and the factors are limited. */
void ksv_learn_factors(ksv_calibration *calibration, const double *values, size_t truth) {
    const double memory = 2048, longest_step = 0.25, limit = 5;
    if (!calibration->factors)
        calibration->factors = ksv_alloc(calibration->scope, 1, sizeof(ksv_factors));
    ksv_factors *own = calibration->factors;
    fitting self = fitting_of(calibration->scope, calibration, 0);
    soften(&self, values, own->logarithms, self.probabilities);
    double doubt = 1 / (fmin(++own->rows, 2 * memory) + 1), *h = own->information;
    double mean[FACTORS] = {0}, slope[FACTORS] = {0};
    for (size_t i = 0; i < FACTORS * self.classes; i++) {
        double p = self.probabilities[i / FACTORS];
        mean[i % FACTORS] += p * self.features[i];
        slope[i % FACTORS] += (p - doubted(&self, i / FACTORS == truth, doubt)) * self.features[i];
    }
    for (size_t j = 0; j < KSV_COUNT_OF(own->information); j++) {
        size_t a = j / 2, b = j - a;
        h[j] *= 1 - 1 / memory;
        for (size_t k = 0; k < self.classes; k++)
            h[j] += self.probabilities[k] * (self.features[FACTORS * k + a] - mean[a]) *
                    (self.features[FACTORS * k + b] - mean[b]);
    }
    double determinant = fmax(1, (h[0] + 1) * (h[2] + 1) - h[1] * h[1]);
    for (size_t j = 0; j < FACTORS; j++) {
        double step = ((h[2 - 2 * j] + 1) * slope[j] - h[1] * slope[1 - j]) / determinant;
        own->logarithms[j] = ksv_clip(own->logarithms[j] - ksv_clip(step, longest_step), limit);
    }
    ksv_release(self.features);
}

void ksv_rows_to_factors(ksv_scope *scope, ksv_calibration *calibration) {
    fitting self = fitting_of(scope, calibration, calibration->count / 2);
    ksv_factors *own = calibration->factors = ksv_alloc(calibration->scope, 1, sizeof *own);
    maximise_likelihood(scope, &self, own->logarithms);
    own->rows = (double)self.count;
    calibration->count = 0;
}
