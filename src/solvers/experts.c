#include "solvers/experts.h"

#include "base/params.h"
#include "numeric/elementary.h"

enum { MEAN, NLMS, FIRST_FILTER };
enum { NO_OFFSET, LATEST, SMOOTHED, SINCE_SURPRISE };
enum { QUICK_FILTER = 1, LINEAR_FILTERS, ROWS_BETWEEN_BIRTHS = 512, ROWS_BETWEEN_RESTARTS = 16 };
enum { RESTARTED = (FIRST_FILTER + QUICK_FILTER) * KSV_OFFSETS };

#define FIRST_SHARE 0.1
#define LEAST_SHARE 1e-5
#define TEMPERATURE 5.0      /* v over the mean squared error */
#define MOST_LOG_RATIO 500.0 /* of likelihoods, so that every weight stays above 0 */
/* On the log likelihood, at each row, of an expert that answers surprising rows boldly or bends
 * away from a line. It must then be clearly better to get weight. */
#define PENALTY 0.01
#define VARIANCE_MEMORY 128.0
#define SHORT_MEMORY 8.0
#define LEAST_DOUBT 0.01 /* of whether a surprise will last */
#define SURPRISE 16.0    /* in mean squared errors */
#define MOST_LOSS 256.0  /* in mean squared errors, that their mean takes in from one row */

static const ksv_kalman_design designs[KSV_FILTERS] = {
    {.drift = 1e-7, .step = 0.05},
    {.drift = 1e-4, .step = 0.5},
    {.sigma = 1, .softness = 1, .damps_slopes = 1, .drift = 3e-5, .step = 0.1},
    {.sigma = 0.35, .softness = 9, .drift = 1e-5, .step = 0.1},
    {.sigma = 1.1, .softness = 6, .drift = 1e-4, .step = 0.3}};

/* At ten inputs, their covariances then fit the second cache. */
static const size_t features[KSV_FILTERS] = {0, 0, 64, 96, 96};

ksv_experts ksv_experts_new(ksv_scope *scope, size_t inputs, ksv_seed seed) {
    ksv_experts self = {
        .scope = scope, .seed = seed, .baselines = ksv_baselines_new(scope, inputs)};
    for (size_t i = 0; i < KSV_FILTERS; i++)
        self.filters[i] = ksv_kalman_new(scope, features[i], designs[i], inputs, seed, i);
    self.weights[MEAN * KSV_OFFSETS] = 1;
    return self;
}

size_t ksv_experts_features(void) {
    size_t sum = 0;
    for (size_t i = 0; i < KSV_FILTERS; i++)
        sum += features[i];
    return sum;
}

size_t ksv_experts_entries(size_t inputs) {
    size_t entries = 0;
    for (size_t i = 0; i < KSV_FILTERS; i++) {
        size_t order = ksv_kalman_order(features[i], inputs);
        entries += order * order;
    }
    return entries;
}

double *ksv_experts_room(ksv_scope *scope, const ksv_experts *self) {
    return ksv_alloc(scope, ksv_kalman_room(&self->filters[KSV_FILTERS - 1]), sizeof(double));
}

static double last_value(const ksv_last_input *last, const double *x) {
    return last->horizon ? last->intercept + last->slope * x[last->input] : 0;
}

/* A series' lags carry its level, so it has no offsets. Of the mean's experts, all but one are its
 * last value. */
static bool is_last_value(const ksv_experts *self, size_t expert) {
    return self->last.horizon && expert / KSV_OFFSETS == MEAN && expert != SMOOTHED;
}

double ksv_experts_predict(const ksv_experts *self, const double *x, double *room,
                           double values[KSV_EXPERTS]) {
    double plain[KSV_BASELINES], last = last_value(&self->last, x), mixed = 0;
    ksv_baselines_predict(&self->baselines, x, plain);
    double forecasts[KSV_FORECASTERS] = {[MEAN] = plain[KSV_MEAN_SO_FAR], [NLMS] = plain[KSV_NLMS]};
    for (size_t i = 0; i < KSV_FILTERS; i++)
        forecasts[FIRST_FILTER + i] =
            last + ksv_kalman_predict(&self->filters[i], x, room ? room : self->filters[i].room);
    for (size_t i = 0; i < KSV_EXPERTS; i++) {
        values[i] = is_last_value(self, i) ? last : forecasts[i / KSV_OFFSETS] + self->offsets[i];
        values[i] = ksv_clip(values[i], KSV_LARGEST);
        mixed += self->weights[i] * values[i];
    }
    return ksv_clip(mixed, KSV_LARGEST);
}

static void normalise(double *weights) {
    double total = 0;
    for (size_t i = 0; i < KSV_EXPERTS; i++)
        total += weights[i];
    for (size_t i = 0; i < KSV_EXPERTS; i++)
        weights[i] /= total;
}

/* A row's weight counts beside those of the others so far. */
static double relative(const ksv_experts *self, double weight) {
    return weight * (double)(self->rows + 1) / (self->baselines.total_weight + weight);
}

static double penalty_of(size_t expert) {
    return PENALTY * ((expert / KSV_OFFSETS >= FIRST_FILTER + LINEAR_FILTERS) +
                      (expert % KSV_OFFSETS == SINCE_SURPRISE));
}

/* It falls quickly once the errors have, unless that is only because the target stands still. As
 * the rows double, it is also held below the last value's over the later half, so that an outlier
 * among the first is forgotten. */
static void follow_loss(ksv_experts *self, double loss, double of_last_value) {
    double memory =
        MOST_LOSS * loss < fmin(self->variance, of_last_value) ? SHORT_MEMORY : VARIANCE_MEMORY;
    loss = self->variance > 0 ? fmin(loss, MOST_LOSS * self->variance) : loss;
    self->variance += (loss - self->variance) / fmin(((double)self->rows + 2) / 3, memory);
    self->last_values_losses += of_last_value;
    if ((self->rows & (self->rows - 1)) == 0) {
        self->variance =
            fmin(self->variance, MOST_LOSS * self->last_values_losses / (double)self->rows);
        self->last_values_losses = 0;
    }
}

/* The row after a restart shows whether that surprise lasted. */
static void restart_on_surprise(ksv_experts *self, bool is_surprised, double own_loss) {
    const double prior_restarts = 0.3;
    ksv_kalman *quick = &self->filters[QUICK_FILTER];
    if (self->restarts > 0 && quick->error.rows == 1)
        self->lasting += (self->weights[RESTARTED] - self->lasting) /
                         fmin(self->restarts + prior_restarts, SHORT_MEMORY);
    if (!is_surprised || quick->error.rows < ROWS_BETWEEN_RESTARTS ||
        own_loss <= SURPRISE * quick->error.variance)
        return;
    ksv_kalman_restart(quick);
    self->restarts++;
    double share = fmax(LEAST_DOUBT, fmin(self->lasting, 1 - LEAST_DOUBT));
    for (size_t i = 0; i < KSV_EXPERTS; i++)
        self->weights[i] = (1 - share) * self->weights[i] + share * (i == RESTARTED);
}

/* A row on which every expert fails, such as an outlier, widens v for itself, and so tells little.
 * So do forecasts for h steps ahead, whose errors overlap h times.
 */
void ksv_experts_judge(ksv_experts *self, const double values[KSV_EXPERTS], double target,
                       double weight) {
    double losses[KSV_EXPERTS], least = INFINITY, error = target, rows = (double)self->rows;
    if (self->rows == 0)
        return;
    weight = relative(self, weight);
    for (size_t i = 0; i < KSV_EXPERTS; i++) {
        losses[i] = weight * (target - values[i]) * (target - values[i]);
        least = fmin(least, losses[i]);
        error -= self->weights[i] * values[i];
    }
    bool is_surprised = weight * error * error > SURPRISE * self->variance;
    follow_loss(self, weight * error * error, losses[MEAN * KSV_OFFSETS + LATEST]);
    double overlap = (double)ksv_max(1, self->last.horizon),
           v = TEMPERATURE * overlap * fmax(self->variance, least),
           share = fmax(FIRST_SHARE / rows, LEAST_SHARE) / overlap;
    double likelihoods[KSV_PANEL] = {0};
    for (size_t i = 0; i < KSV_EXPERTS && v > 0; i++)
        likelihoods[i] = fmin((losses[i] - least) / v, MOST_LOG_RATIO) + penalty_of(i) / overlap;
    self->filters->loops->gaussian(likelihoods, KSV_PANEL, 1);
    for (size_t i = 0; i < KSV_EXPERTS; i++)
        self->weights[i] = ((1 - share) * self->weights[i] + share / KSV_EXPERTS) * likelihoods[i];
    normalise(self->weights);
    if (!self->last.horizon)
        restart_on_surprise(self, is_surprised, losses[RESTARTED]);
    for (size_t i = 0; i < KSV_FILTERS; i++)
        self->recent_losses[i] +=
            (losses[(FIRST_FILTER + i) * KSV_OFFSETS] - self->recent_losses[i]) * 4 /
            ROWS_BETWEEN_BIRTHS;
}

/* The new filter has no weight until it is next shared. */
static void replace_worst(ksv_experts *self) {
    size_t worst = LINEAR_FILTERS, number = KSV_FILTERS + self->rows / ROWS_BETWEEN_BIRTHS - 1;
    for (size_t i = worst; i < KSV_FILTERS; i++)
        worst = self->recent_losses[i] > self->recent_losses[worst] ? i : worst;
    ksv_kalman fresh = ksv_kalman_new(
        self->scope, features[worst],
        designs[LINEAR_FILTERS + (number - LINEAR_FILTERS) % (KSV_FILTERS - LINEAR_FILTERS)],
        self->baselines.inputs, self->seed, number);
    ksv_scope_free(self->filters[worst].scope);
    self->filters[worst] = fresh;
    self->recent_losses[worst] = 0;
    for (size_t i = 0; i < KSV_OFFSETS; i++)
        self->weights[(FIRST_FILTER + worst) * KSV_OFFSETS + i] =
            self->offsets[(FIRST_FILTER + worst) * KSV_OFFSETS + i] = 0;
    normalise(self->weights);
}

/* `error` is what the forecaster has left of it after learning the row. */
static void follow_error(ksv_experts *self, size_t forecaster, double error) {
    const double smoothing = 0.1;
    double *offsets = self->offsets + forecaster * KSV_OFFSETS,
           *calm = &self->calm_rows[forecaster], change = error - offsets[SINCE_SURPRISE];
    *calm = change * change > SURPRISE * self->variance ? 1 : fmin(*calm + 1, VARIANCE_MEMORY);
    offsets[LATEST] = error;
    offsets[SMOOTHED] += smoothing * (error - offsets[SMOOTHED]);
    offsets[SINCE_SURPRISE] += change / *calm;
}

void ksv_experts_learn(ksv_experts *self, const double *x, const double values[KSV_EXPERTS],
                       double target, double weight) {
    double plain[KSV_BASELINES],
        change = target - last_value(&self->last, x),
        own = relative(self, weight) / (double)ksv_max(1, self->last.horizon);
    ksv_baselines_learn(&self->baselines, x, target, weight);
    ksv_baselines_predict(&self->baselines, x, plain);
    double left[KSV_FORECASTERS] = {
        [MEAN] = target - plain[KSV_MEAN_SO_FAR], [NLMS] = target - plain[KSV_NLMS]};
    for (size_t i = FIRST_FILTER; i < KSV_FORECASTERS; i++)
        left[i] = ksv_kalman_learn(&self->filters[i - FIRST_FILTER], x, change,
                                   target - values[i * KSV_OFFSETS], own);
    for (size_t i = 0; i < KSV_FORECASTERS && !self->last.horizon; i++)
        follow_error(self, i, left[i]);
    if (++self->rows % ROWS_BETWEEN_BIRTHS == 0)
        replace_worst(self);
}

ksv_expert_terms ksv_experts_terms(ksv_scope *scope, const ksv_experts *self) {
    const ksv_baselines *baselines = &self->baselines;
    ksv_expert_terms terms = {.slopes = ksv_alloc(scope, baselines->inputs, sizeof(double))};
    double shares[KSV_FORECASTERS] = {0}, of_last = 0;
    for (size_t i = 0; i < KSV_EXPERTS; i++) {
        shares[i / KSV_OFFSETS] += is_last_value(self, i) ? 0 : self->weights[i];
        of_last += is_last_value(self, i) || i / KSV_OFFSETS >= FIRST_FILTER ? self->weights[i] : 0;
        terms.constant += self->weights[i] * self->offsets[i];
    }
    terms.constant += shares[MEAN] * baselines->mean + shares[NLMS] * baselines->bias +
                      of_last * self->last.intercept;
    for (size_t k = 0; k < baselines->inputs; k++)
        terms.slopes[k] = shares[NLMS] * baselines->slopes[k];
    terms.slopes[self->last.input] += of_last * self->last.slope;
    memcpy(terms.shares, shares + FIRST_FILTER, sizeof terms.shares);
    return terms;
}

void ksv_experts_serialise(ksv_experts *self, const ksv_archive *archive) {
    ksv_archive outer = *archive;
    outer.prefix = archive->group;
    ksv_archive own = ksv_archive_group(&outer, "experts");
    ksv_serialise_count(&own, "rows", &self->rows);
    ksv_serialise_number(&own, "variance", &self->variance);
    ksv_serialise_number(&own, "last_values_losses", &self->last_values_losses);
    ksv_serialise_number(&own, "restarts", &self->restarts);
    ksv_serialise_number(&own, "lasting", &self->lasting);
    ksv_serialise_in_place(&own, "recent_losses", self->recent_losses, sizeof self->recent_losses);
    ksv_serialise_in_place(&own, "calm_rows", self->calm_rows, sizeof self->calm_rows);
    ksv_serialise_in_place(&own, "weights", self->weights, sizeof self->weights);
    ksv_serialise_in_place(&own, "offsets", self->offsets, sizeof self->offsets);
    ksv_serialise_count(&own, "horizon", &self->last.horizon);
    ksv_serialise_count(&own, "last_input", &self->last.input);
    ksv_as_count(&own, "last_input", (double)self->last.input, (double)self->baselines.inputs - 1);
    ksv_serialise_number(&own, "last_intercept", &self->last.intercept);
    ksv_serialise_number(&own, "last_slope", &self->last.slope);
    ksv_baselines_serialise(&self->baselines, &own);
    for (size_t i = 0; i < KSV_FILTERS; i++) {
        ksv_archive group = ksv_archive_group(&outer, ksv_format(archive->scope, "filter_%zu", i));
        ksv_kalman_serialise(&self->filters[i], &group);
    }
}
