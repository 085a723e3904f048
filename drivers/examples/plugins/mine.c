/* A learner for kernsieve: quantised KLMS. Each error goes to the nearest centre if that is within
 * the radius, and else to a new one. */
#include <kernsieve/plugin.h>

enum { STEP_SIZE, RADIUS }; /* in the order of the parameters below */

/* Gets each row in turn, with what the model predicted for it. */
static void learn(ksv_context *self, const double *x, double y, double prediction) {
    double change = self->params[STEP_SIZE] * (y - prediction), distance;
    size_t nearest = ksv->nearest(self, x, &distance);
    if (distance <= self->params[RADIUS] * self->sigma)
        ksv->weights(self)[nearest] += change;
    else
        ksv->add_centre(self, x, change);
}

/* A number is at least 0 unless it has a `min`. `search` is the range for tuning. */
static const ksv_param params[] = {{.name = "step_size",
                                    .fallback = "0.2",
                                    .help = "the share of each error that is corrected",
                                    .max = 2,
                                    .search = {.kind = KSV_PLAIN_RANGE, .from = 0.01, .to = 1.5}},
                                   {.name = "radius",
                                    .fallback = "0.25",
                                    .help = "as a multiple of sigma",
                                    .search = {.kind = KSV_PLAIN_RANGE, .from = 0.05, .to = 2}},
                                   {0}};

/* A sum of centres also gets the parameters kernel and sigma. */
KSV_PLUGIN(KSV_LEARNERS({.name = "mine",
                         .summary = "Quantised KLMS, as a plug-in",
                         .params = params,
                         .model = KSV_SUM_OF_CENTRES,
                         .learn = learn}));
