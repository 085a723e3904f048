/* A greedy rule for kernsieve: each step interpolates at the row of largest |r|·P^gamma, where r is
 * the residual and P the power function. With a gamma of 0 it is `greedy`. */
#include <kernsieve/plugin.h>
#include <math.h>

enum { RESIDUALS, POWERS, BASIS, PIVOTS, SOLUTION }; /* the arrays that last from step to step */

static int step(ksv_context *self, const double *x, const double *y, size_t rows) {
    size_t m = self->step, best = rows;
    double *r = ksv->array(self, RESIDUALS, rows), *p2 = ksv->array(self, POWERS, rows), top = 0;
    for (size_t i = 0; i < rows; i++) {
        if (m == 0) {
            r[i] = y[i];
            p2[i] = ksv->kernel(self, x + i * self->inputs, x + i * self->inputs);
        }
        double score =
            p2[i] > 1e-12 ? fabs(r[i]) * ksv->exp(self->params[0] / 2 * ksv->log(p2[i])) : 0;
        if (score > top) {
            top = score;
            best = i;
        }
    }
    if (best == rows)
        return 0;

    /* The next function of the Newton basis, on every row. */
    double *basis = ksv->array(self, BASIS, (m + 1) * rows), *v = basis + m * rows;
    const double *k = ksv->column(self, x + best * self->inputs);
    double power = sqrt(p2[best]), coefficient = r[best] / power;
    for (size_t j = 0; j < m; j++)
        for (size_t i = 0; i < rows; i++)
            v[i] += basis[j * rows + best] * basis[j * rows + i];
    for (size_t i = 0; i < rows; i++) {
        v[i] = (k[i] - v[i]) / power;
        r[i] -= coefficient * v[i];
        p2[i] -= v[i] * v[i];
    }

    /* The weights gain that function's own, which back substitution gives. */
    double *pivots = ksv->array(self, PIVOTS, m + 1), *z = ksv->array(self, SOLUTION, m + 1);
    pivots[m] = (double)best;
    ksv->add_centre(self, x + best * self->inputs, 0);
    for (size_t j = m + 1; j-- > 0;) {
        z[j] = j == m ? coefficient : 0;
        for (size_t later = j + 1; later <= m; later++)
            z[j] -= basis[j * rows + (size_t)pivots[later]] * z[later];
        z[j] /= basis[j * rows + (size_t)pivots[j]];
        ksv->weights(self)[j] += z[j];
    }
    return 1;
}

static double mean_absolute_error(ksv_context *self, const ksv_predictions *test) {
    (void)self;
    size_t count = test->rows * test->outputs;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fabs(test->y[i] - test->predictions[i]);
    return sum / (double)count;
}

static const ksv_param params[] = {
    {.name = "gamma", .fallback = "0.5", .help = "the exponent of the power function"}, {0}};

KSV_PLUGIN(KSV_LEARNERS({.name = "c_rule",
                         .summary = "Greedy interpolation by a rule of one's own",
                         .params = params,
                         .step = step,
                         .takes_functionals = 1}),
           KSV_METRICS({.name = "test_mae",
                        .summary = "mean absolute error on the test set",
                        .measure = mean_absolute_error}));
