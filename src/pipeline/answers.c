#include "pipeline/answers.h"

/* The same rows at each stage. */
typedef struct {
    const ksv_pipeline *pipeline;
    ksv_samples seen[KSV_MOST_TRANSFORMS], prepared;
    size_t outputs, size;
    double *sums;
} trace;

/* Whether its intervals come from its latest errors, and not from a Gaussian process. */
static bool is_conformal(const ksv_pipeline *self) {
    const ksv_learner_type *type = ksv_learner_of(self)->type;
    return ksv_is_stream(type) && !type->has_power;
}

static void refuse_what_it_lacks(ksv_scope *scope, const ksv_pipeline *self,
                                 const ksv_answers *wanted, const ksv_samples *rows) {
    const ksv_learner_type *type = ksv_learner_of(self)->type;
    bool wants_bars = wanted->deviations || wanted->lows || wanted->highs,
         is_classifier = self->calibration.is_classification;
    if (!wanted->lows != !wanted->highs)
        ksv_fail(scope, KSV_BAD_INPUT, "an interval needs room for both its ends");
    if (wanted->lows && !(wanted->level > 0 && wanted->level < 1))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the level of an interval is %g, but must lie between 0 and 1, as 0.9 does",
                 wanted->level);
    if (is_classifier && (wants_bars || wanted->gradients))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "a classifier's labels have no %s; ask for its probabilities",
                 wants_bars ? "error bars" : "gradient");
    if (!is_classifier && wanted->probabilities)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the model is a regression, so it has no probabilities; ask for an interval, or "
                 "fit with task=classification");
    if (wanted->probabilities && !ksv_has_probabilities(self))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the model holds no rows to calibrate probabilities on; fit it again, on enough "
                 "rows and with enough time");
    if (is_conformal(self) && !wanted->deviations) {
        if (wanted->lows && !self->calibration.conformal && !ksv_is_warming_up(self))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "the model holds no errors to calibrate intervals on; let it learn more rows");
    } else if (wants_bars && !(type->has_power && self->predictor.type->spread)) {
        ksv_fail(
            scope, KSV_BAD_INPUT,
            "%s cannot give error bars%s; auto, greedy, interpolation, patches, window_krls and "
            "budget_krls can",
            type->about.name, is_conformal(self) ? " without the noise" : "");
    }
    if (wanted->gradients)
        ksv_require_terms(scope, type, "give gradients");
    if (wanted->gradients && ksv_highest_order(rows) > 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "gradients are of values, and some rows ask for derivatives");
}

/* The sums, moved to one side by so much, in the table's units. */
static double *restored(ksv_scope *scope, const trace *self, const double *by, int side,
                        double *out) {
    out = out ? out : ksv_alloc(scope, self->size, sizeof *out);
    for (size_t i = 0; i < self->size; i++)
        out[i] = side ? self->sums[i] + side * by[i] : self->sums[i];
    ksv_pipeline_unwarp(self->pipeline, out, self->prepared.count, side);
    ksv_pipeline_restore(self->pipeline, &self->prepared, out);
    return out;
}

/* A predictor without terms leaves all to a mean function, which then has the uncertainty. */
static void spread_by_leverage(const trace *self, double *deviations) {
    const ksv_pipeline *pipeline = self->pipeline;
    const ksv_calibration *calibration = &pipeline->calibration;
    if (!calibration->noise || ksv_learner_size(ksv_learner_of(pipeline)) > 0)
        return;
    for (size_t k = 0; k < pipeline->count; k++) {
        const ksv_transform *stage = &pipeline->transforms[k];
        for (size_t i = 0; stage->type->leverage && i < self->size; i++)
            deviations[i] += calibration->noise[i % self->outputs] *
                             sqrt(stage->type->leverage(
                                      stage->state, ksv_row(&self->seen[k], i / self->outputs)) /
                                  (double)ksv_max(1, calibration->training_rows));
    }
}

static double together(double a, double b) {
    return b > 0 ? sqrt(a * a + b * b) : a;
}

bool ksv_ends_at_zero(const ksv_scaling *scaling, size_t output) {
    size_t k = scaling ? scaling->schema->count + output : 0;
    return scaling && scaling->least[k] == 0 && scaling->greatest[k] > 0 &&
           !scaling->schema->targets[output].is_logged;
}

static void put_interval(ksv_scope *scope, const trace *self, const double *reaches,
                         const ksv_answers *wanted) {
    const double *above = restored(scope, self, reaches, 1, NULL),
                 *below = restored(scope, self, reaches, -1, NULL);
    for (size_t i = 0; i < self->size; i++) {
        double least = ksv_ends_at_zero(self->pipeline->scaling, i % self->outputs) &&
                               ksv_functional_of(self->seen, i / self->outputs) == KSV_VALUE
                           ? 0
                           : -INFINITY;
        wanted->lows[i] = fmax(least, fmin(wanted->values[i], fmin(above[i], below[i])));
        wanted->highs[i] = fmax(least, fmax(wanted->values[i], fmax(above[i], below[i])));
        if (isnan(reaches[i]))
            wanted->lows[i] = wanted->highs[i] = NAN;
    }
}

static void find_conformal_interval(ksv_scope *scope, const trace *self,
                                    const ksv_answers *wanted) {
    const ksv_conformal *conformal = self->pipeline->calibration.conformal;
    double *reaches = ksv_alloc(scope, self->size, sizeof *reaches);
    for (size_t k = 0; k < self->outputs; k++) {
        double reach = conformal ? ksv_conformal_reach(&conformal[k], wanted->level) : NAN;
        for (size_t i = k; i < self->size; i += self->outputs)
            reaches[i] =
                ksv_functional_of(self->seen, i / self->outputs) == KSV_VALUE ? reach : NAN;
    }
    put_interval(scope, self, reaches, wanted);
}

static void find_error_bars(ksv_scope *scope, const trace *self, const ksv_answers *wanted) {
    const ksv_pipeline *pipeline = self->pipeline;
    const ksv_predictor *predictor = &pipeline->predictor;
    const ksv_calibration *calibration = &pipeline->calibration;
    double *deviations = ksv_alloc(scope, 2 * self->size + self->outputs, sizeof *deviations),
           *reaches = deviations + self->size, *noises = reaches + self->size,
           *values = ksv_duplicate(scope, self->sums, self->size, sizeof *values);
    ksv_pipeline_unwarp(pipeline, values, self->prepared.count, 0);
    predictor->type->spread(scope, predictor, &self->prepared, deviations, noises);
    spread_by_leverage(self, deviations);
    for (size_t k = 0; k < self->outputs; k++) {
        double noise = fmax(noises[k], calibration->noise ? calibration->noise[k] : 0),
               normal = wanted->lows ? ksv_normal_score(wanted->level) : 0,
               factor = ksv_calibrated_factor(scope, calibration, k),
               quantile =
                   wanted->lows ? ksv_calibrated_quantile(scope, calibration, k, wanted->level) : 0;
        for (size_t i = k, row = 0; i < self->size; i += self->outputs, row++) {
            reaches[i] = sqrt(deviations[i] * deviations[i] + noise * noise);
            double gaps = 0;
            if (calibration->widths && ksv_functional_of(self->seen, row) == KSV_VALUE) {
                const double *x = ksv_row(self->seen, row);
                ksv_widen(calibration->widths, pipeline->scaling, x, k, values[i], noise,
                          deviations + i, reaches + i);
                gaps = sqrt(ksv_gap_variance(calibration->widths, pipeline->schema, x, k));
            }
            reaches[i] = together(quantile * reaches[i], normal * gaps);
            deviations[i] = together(factor * deviations[i], gaps);
        }
    }
    const double *above = restored(scope, self, deviations, 1, NULL),
                 *below = restored(scope, self, deviations, -1, NULL);
    for (size_t i = 0; i < self->size && wanted->deviations; i++)
        wanted->deviations[i] = fabs(above[i] - below[i]) / 2;
    if (ksv_is_stream(predictor->learner->type) && predictor->learner->steps == 0)
        ksv_fill_nan(reaches, self->size);
    if (wanted->lows)
        put_interval(scope, self, reaches, wanted);
}

/* By the value of the column that begins with input k. NaN for what is not a number. */
static double raw_slope(const ksv_schema *schema, size_t k, const double *x,
                        const double *gradient) {
    const ksv_input *input = &schema->inputs[k];
    double radians = 2 * KSV_PI / input->period;
    if (input->kind == KSV_NUMBER)
        return gradient[k] * (input->is_logged ? ksv_exp(-x[k]) : 1);
    if ((input->kind == KSV_SINE || input->kind == KSV_SPHERE_X) && k + 1 < schema->count)
        return (input->kind == KSV_SINE ? radians : -radians) *
               (gradient[k] * x[k + 1] - gradient[k + 1] * x[k]);
    if (input->kind != KSV_SPHERE_Z)
        return NAN;
    size_t j = ksv_find_kind(schema, KSV_SPHERE_X);
    double cosine = sqrt(x[j] * x[j] + x[j + 1] * x[j + 1]);
    return radians * (gradient[k] * cosine -
                      (gradient[j] * x[j] + gradient[j + 1] * x[j + 1]) * x[k] / cosine);
}

/* From the gradient by the encoded inputs. NaN for what is missing. */
static double *put_raw_gradient(const ksv_schema *schema, const double *encoded,
                                const double *gradient, double *out) {
    for (size_t k = 0; k < schema->count; k++)
        if (ksv_begins_source(schema, k))
            *out++ = isnan(encoded[k]) ? NAN : raw_slope(schema, k, encoded, gradient) + 0.0;
    return out;
}

/* The chain rule, from an output's gradient by the prepared inputs. Returns the end of its result.
 */
static double *pass_back(double *const *rooms, const trace *self, size_t row, size_t output,
                         double *gradient, double *out) {
    const ksv_pipeline *pipeline = self->pipeline;
    double value = self->sums[row * self->outputs + output], factor = 1;
    for (size_t k = pipeline->count; k-- > 0;) {
        const ksv_transform *stage = &pipeline->transforms[k];
        if (stage->type->restore) {
            factor *= stage->type->slope(stage->state, output, value);
            value = stage->type->restore(stage->state, output, value, 0);
        }
        if (!stage->type->apply)
            continue;
        double *by_own = memset(rooms[k], 0, self->seen[k].inputs * sizeof *by_own);
        stage->type->gradient(stage->state, ksv_row(&self->seen[k], row), output, gradient, by_own);
        gradient = by_own;
    }
    size_t inputs = self->seen->inputs;
    for (size_t k = 0; k < inputs; k++)
        gradient[k] *= factor;
    return pipeline->schema
               ? put_raw_gradient(pipeline->schema, ksv_row(self->seen, row), gradient, out)
               : (double *)memcpy(out, gradient, inputs * sizeof *out) + inputs;
}

typedef struct {
    const trace *trace;
    double *out;
    size_t width; /* of a row's results */
} differentiation;

/* By blocks of rows, which bound the working room. */
static void differentiate_rows(ksv_scope *parent, void *context, size_t first, size_t end) {
    const size_t most_values = 1 << 18;
    const differentiation *job = context;
    const trace *self = job->trace;
    const ksv_predictor *predictor = &self->pipeline->predictor;
    size_t inputs = self->prepared.inputs, outputs = self->outputs,
           block = ksv_ceil_div(most_values, outputs * (inputs + 1));
    double *out = job->out + first * job->width, *rooms[KSV_MOST_TRANSFORMS] = {0};
    for (size_t k = 0; k < self->pipeline->count; k++)
        rooms[k] = ksv_alloc(parent, self->seen[k].inputs, sizeof(double));
    for (; first < end; first += block) {
        ksv_scope *scope = ksv_scope_child(parent);
        ksv_samples rows = ksv_slice(&self->prepared, first, ksv_min(block, end - first));
        double *gradients = ksv_alloc(scope, rows.count * outputs, inputs * sizeof *gradients);
        if (predictor->type->add_both) {
            double *sums = self->sums + first * outputs;
            if (rows.trend)
                memcpy(sums, rows.trend, rows.count * outputs * sizeof *sums);
            predictor->type->add_both(scope, predictor, &rows, sums, gradients);
        } else {
            predictor->type->gradient(scope, predictor, &rows, gradients);
        }
        for (size_t i = 0; i < rows.count * outputs; i++)
            out = pass_back(rooms, self, first + i / outputs, i % outputs, gradients + i * inputs,
                            out);
        ksv_scope_free(scope);
    }
}

static void find_gradients(ksv_scope *scope, const trace *self, double *out) {
    const ksv_schema *schema = self->pipeline->schema;
    size_t columns = schema ? 0 : self->seen->inputs;
    for (size_t k = 0; schema && k < schema->count; k++)
        columns += ksv_begins_source(schema, k);
    ksv_parallel_for(scope,
                     (ksv_loop){.task = differentiate_rows,
                                .context = &(differentiation){.trace = self,
                                                              .out = out,
                                                              .width = self->outputs * columns},
                                .items = self->prepared.count,
                                .flops = (double)ksv_learner_of(self->pipeline)->model.count *
                                         ksv_kernel_flops(self->prepared.inputs)});
}

void ksv_pipeline_answer(ksv_scope *scope, const ksv_pipeline *pipeline, ksv_samples rows,
                         const ksv_answers *wanted) {
    const ksv_learner *learner = ksv_learner_of(pipeline);
    refuse_what_it_lacks(scope, pipeline, wanted, &rows);
    ksv_require_model(scope, learner, NULL);
    if (rows.count == 0)
        return;
    trace self = {.pipeline = pipeline, .outputs = learner->model.outputs};
    ksv_samples encoded = wanted->gradients || wanted->deviations || wanted->lows
                              ? ksv_pick_rows(scope, &rows, NULL, rows.count)
                              : rows;
    self.prepared = ksv_pipeline_prepare(scope, pipeline, 0, rows, self.seen);
    self.seen[0] = encoded;
    self.size = rows.count * self.outputs;
    self.sums = ksv_alloc(scope, self.size, sizeof(double));
    if (!wanted->gradients || !pipeline->predictor.type->add_both)
        ksv_pipeline_sums(scope, pipeline, &self.prepared, self.sums);
    if (wanted->gradients)
        find_gradients(scope, &self, wanted->gradients);
    restored(scope, &self, NULL, 0, wanted->values);
    if (wanted->deviations || wanted->lows)
        (is_conformal(pipeline) ? find_conformal_interval : find_error_bars)(scope, &self, wanted);
    if (wanted->probabilities)
        ksv_pipeline_probabilities(scope, pipeline, wanted->values, rows.count,
                                   wanted->probabilities);
}
