#include "solvers/kalman.h"

#include "base/params.h"
#include "numeric/elementary.h"

enum { MOST_INPUTS = 256 }; /* for a covariance */

/* In rows. */
#define SCALING_ROWS 128.0
#define TARGET_MEMORY 1000.0
#define ERROR_MEMORY 64.0
/* A value counts for at most so many deviations in the moments and in a step, once there are a few.
 */
#define FEW_ROWS 8.0
#define MOST_DEVIATIONS 12.0
/* Prior deviations: of the level and the linear part, over the target's; and of the logarithm of a
 * stretch. */
#define LEVEL_PRIOR 5.0
#define LINEAR_PRIOR 1.5
#define STRETCH_PRIOR 3.0
#define LONGEST_STRETCH_STEP 0.1
#define MOST_STRETCH 50.0
/* The first rows were learnt on a rough scaling, so the drift at row t has this over t² added. */
#define EARLY_DRIFT 12.0
/* The noise's variance over the target's, in a linear filter. Any other takes a share of its own
 * squared error for noise, and drifts in proportion. */
#define LINEAR_NOISE 0.01
#define NOISE_SHARE 0.5
#define LEAST_NOISE 1e-8

size_t ksv_kalman_order(size_t features, size_t inputs) {
    return inputs > MOST_INPUTS ? 0 : features + 1 + (features ? 2 : 1) * inputs;
}

ksv_kalman ksv_kalman_new(ksv_scope *parent, size_t count, ksv_kalman_design design, size_t inputs,
                          ksv_seed seed, size_t number) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_kalman self = {.scope = scope,
                       .loops = ksv_loops_select(scope),
                       .design = design,
                       .features = count,
                       .input_count = inputs,
                       .inputs = ksv_alloc(scope, inputs, sizeof(ksv_kalman_input)),
                       .frequencies = ksv_alloc(scope, inputs + 1, count * sizeof(double)),
                       .weights = ksv_alloc(scope, count, sizeof(double))};
    self.room = ksv_alloc(scope, ksv_kalman_room(&self), sizeof(double));
    if (ksv_kalman_order(count, inputs) > 0)
        self.belief = ksv_recursion_new(scope, self.loops, ksv_kalman_order(count, inputs));
    for (size_t k = 0; k < inputs; k++)
        self.inputs[k].stretch = 1;
    ksv_random random = ksv_random_stream(seed, KSV_FOR_FEATURES, number);
    for (size_t i = 0; i < (inputs + 1) * count; i++)
        self.frequencies[i] = i < inputs * count
                                  ? ksv_normal(&random) / (design.sigma * sqrt((double)inputs))
                                  : 2 * KSV_PI * ksv_uniform(&random);
    return self;
}

static double standardised(const ksv_kalman_input *input, double x) {
    return ksv_clip((x - input->moments.mean) * input->precision, KSV_LARGEST);
}

/* u/z, from t = z²/c². */
static double damping(double t) {
    double root = sqrt(1 + t);
    return sqrt(sqrt(root)) / root;
}

static void take_cosines(const ksv_kalman *self, double *angles) {
    size_t count = self->features;
    self->loops->cosine(angles, count, sqrt(2 / (double)count));
}

/* It leaves the features, their angles, what the slopes act on, and u in the room. */
double ksv_kalman_predict(const ksv_kalman *self, const double *x, double *room) {
    size_t count = self->features;
    double value = self->level, *angles = room + count, *linear = angles + count,
           *u = linear + self->input_count, softness = self->design.softness;
    for (size_t k = 0; k < self->input_count; k++) {
        double z = standardised(&self->inputs[k], x[k]);
        u[k] = count ? z * damping(z * z / (softness * softness)) : z;
        linear[k] = self->design.damps_slopes != 0 ? u[k] : z;
        value += self->inputs[k].slope * linear[k];
    }
    if (count == 0)
        return value;
    memcpy(angles, self->frequencies + self->input_count * count, count * sizeof *room);
    for (size_t k = 0; k < self->input_count; k++)
        self->loops->add_scaled(angles, self->frequencies + k * count, count,
                                self->inputs[k].stretch * u[k]);
    take_cosines(self, memcpy(room, angles, count * sizeof *room));
    return value + self->loops->dot(room, self->weights, count);
}

/* Replaces each angle in the room by the derivative of f along it. */
static void differentiate(const ksv_kalman *self, double *room) {
    size_t count = self->features;
    double *angles = room + count;
    for (size_t j = 0; j < count; j++)
        angles[j] += KSV_PI / 2;
    if (count > 0)
        take_cosines(self, angles);
    for (size_t j = 0; j < count; j++)
        angles[j] *= self->weights[j];
}

/* After that, the derivative of the cosines' sum along uₖ. */
static double bend_along(const ksv_kalman *self, const double *room, size_t k) {
    size_t count = self->features;
    return self->inputs[k].stretch *
           self->loops->dot(room + count, self->frequencies + k * count, count);
}

void ksv_kalman_gradient(const ksv_kalman *self, const double *x, double *room, double factor,
                         double *out) {
    ksv_kalman_predict(self, x, room);
    differentiate(self, room);
    for (size_t k = 0; k < self->input_count; k++) {
        const ksv_kalman_input *input = &self->inputs[k];
        double z = self->features ? standardised(input, x[k]) / self->design.softness : 0,
               t = z * z;
        double rise = damping(t) * (1 + t / 4) / (1 + t); /* du/dz */
        out[k] += factor * input->precision *
                  (input->slope * (self->design.damps_slopes != 0 ? rise : 1) +
                   bend_along(self, room, k) * rise);
    }
}

/* Takes a deviation from the mean into the variance, and returns as much of it as counts. */
static double follow_variance(ksv_running_moments *self, double deviation, double memory) {
    if (self->variance > 0 && self->rows >= FEW_ROWS)
        deviation = ksv_clip(deviation, MOST_DEVIATIONS * sqrt(self->variance));
    self->variance += (deviation * deviation - self->variance) / fmin(++self->rows, memory);
    return deviation;
}

/* Returns the change of the mean. */
static double follow(ksv_running_moments *self, double value, double memory) {
    double change = follow_variance(self, value - self->mean, memory) / fmin(self->rows, memory);
    self->mean += change;
    return change;
}

/* A linear part stays as it is while the scaling moves, and then learns this row on the new one. */
static void rescale(ksv_kalman *self, size_t k, double x) {
    ksv_kalman_input *input = &self->inputs[k];
    ksv_running_moments *moments = &input->moments;
    if (moments->rows >= SCALING_ROWS || (moments->rows == 1 && x == moments->mean))
        return;
    double before = input->precision, change = follow(moments, x, SCALING_ROWS);
    input->precision =
        moments->variance > 1 / KSV_LARGEST / KSV_LARGEST ? 1 / sqrt(moments->variance) : 0;
    if (self->design.damps_slopes == 0 && input->precision > 0) {
        self->level += input->slope * before * change;
        input->slope *= before / input->precision;
        self->room[2 * self->features + k] = standardised(input, x);
    }
}

static void begin(ksv_kalman *self, const double *x, double target) {
    for (size_t k = 0; k < self->input_count; k++)
        self->inputs[k].moments = (ksv_running_moments){.rows = 1, .mean = x[k]};
    self->target = (ksv_running_moments){.rows = 1, .mean = target};
    self->level = target;
}

/* Moves the weights, the level and the slopes, each in units of its prior deviation. */
static void move(ksv_kalman *self, const double *change, const double *linear, double factor,
                 double level) {
    double slope_prior = LINEAR_PRIOR / sqrt((double)self->input_count);
    self->loops->add_scaled(self->weights, change, self->features, factor);
    self->level += level;
    for (size_t k = 0; k < self->input_count; k++)
        self->inputs[k].slope += factor * slope_prior * linear[k];
}

/* These two return the share of the error that they take away. */
static double step_by_gradient(ksv_kalman *self, double error, double weight) {
    const double level_share = 0.1;
    size_t count = self->features;
    double *linear = self->room + 2 * count,
           square = level_share + self->loops->dot(self->room, self->room, count),
           step = fmin(1, weight * self->design.step);
    for (size_t k = 0; k < self->input_count; k++) {
        linear[k] *= LINEAR_PRIOR / sqrt((double)self->input_count);
        square += linear[k] * linear[k];
    }
    move(self, self->room, linear, step * error / square, step * error / square * level_share);
    return step;
}

static double step_by_covariance(ksv_kalman *self, double error, double weight) {
    size_t count = self->features, inputs = self->input_count;
    ksv_recursion *belief = &self->belief;
    double variance = self->target.variance, rows = self->target.rows,
           stretch_prior = variance > 0 ? STRETCH_PRIOR / sqrt(variance) : 0,
           noise = count && variance > 0
                       ? fmax(LEAST_NOISE, NOISE_SHARE * fmin(1, self->error.variance / variance))
                       : LINEAR_NOISE,
           drift =
               count ? noise * (self->design.drift + EARLY_DRIFT / (rows * rows + 2 * EARLY_DRIFT))
                     : self->design.drift,
           *z = memcpy(ksv_recursion_row(belief, 0), self->room, count * sizeof *z),
           *linear = self->room + 2 * count, *u = linear + inputs;
    differentiate(self, self->room);
    z[count] = LEVEL_PRIOR;
    for (size_t k = 0; k < inputs; k++) {
        z[count + 1 + k] = linear[k] * LINEAR_PRIOR / sqrt((double)inputs);
        if (count > 0)
            z[count + 1 + inputs + k] = stretch_prior * u[k] * bend_along(self, self->room, k);
    }
    memset(belief->mean, 0, belief->size * sizeof *z);
    ksv_recursion_forget(belief, 1 - drift);
    ksv_recursion_foresee(belief, 0, 1, 0);
    double doubt = ksv_recursion_variance(belief, 0), *change = belief->mean;
    ksv_recursion_condition(belief, error, doubt + noise / weight);
    move(self, change, change + count + 1, 1, LEVEL_PRIOR * change[count]);
    for (size_t k = 0; k < inputs && count > 0; k++) {
        ksv_kalman_input *input = &self->inputs[k];
        double step =
            ksv_clip(stretch_prior * change[count + 1 + inputs + k], LONGEST_STRETCH_STEP);
        input->stretch =
            fmax(1 / MOST_STRETCH, fmin(input->stretch * (2 + step) / (2 - step), MOST_STRETCH));
    }
    return doubt / (doubt + noise / weight);
}

double ksv_kalman_learn(ksv_kalman *self, const double *x, double target, double error,
                        double weight) {
    if (self->target.rows == 0) {
        begin(self, x, target);
        return 0;
    }
    double counted = follow_variance(&self->error, error, ERROR_MEMORY);
    follow(&self->target, target, TARGET_MEMORY);
    for (size_t k = 0; k < self->input_count; k++)
        rescale(self, k, x[k]);
    double share =
        (self->belief.size ? step_by_covariance : step_by_gradient)(self, counted, weight);
    return error - share * counted;
}

void ksv_kalman_restart(ksv_kalman *self) {
    self->error.rows = 0;
    if (self->belief.size > 0)
        ksv_recursion_forget(&self->belief, 0);
}

void ksv_kalman_serialise(ksv_kalman *self, ksv_archive *archive) {
    size_t count = self->features, inputs = self->input_count;
    ksv_serialise_in_place(archive, "design", &self->design, sizeof self->design);
    ksv_serialise_number(archive, "level", &self->level);
    ksv_serialise_in_place(archive, "target", &self->target, sizeof self->target);
    ksv_serialise_in_place(archive, "error", &self->error, sizeof self->error);
    ksv_serialise_in_place(archive, "inputs", self->inputs, inputs * sizeof *self->inputs);
    ksv_serialise_in_place(archive, "frequencies", self->frequencies,
                           (inputs + 1) * count * sizeof(double));
    ksv_serialise_in_place(archive, "weights", self->weights, count * sizeof(double));
    archive->owner = self->scope;
    if (self->belief.size > 0)
        ksv_recursion_serialise(&self->belief, archive, self->belief.size);
}
