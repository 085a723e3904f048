#include "pipeline/repeat.h"

#include "pipeline/paths.h"
#include "prepare/backtest.h"
#include "prepare/seasons.h"

enum { ORIGINS = 32, STRETCHES = 8 /* of a forecast's length, over which they are spread */ };

/* Sums of products of the errors of the model and of the repeat, over all steps up to one. */
typedef struct {
    double count, model, both, repeat;
} products;

static size_t season_of(ksv_scope *scope, const ksv_schema *schema, const double *series,
                        size_t count) {
    ksv_lags lags = {0, ksv_alloc(scope, schema->count, sizeof(size_t))};
    for (size_t k = schema->count; k-- > 0;)
        if (schema->inputs[k].column == schema->targets->column)
            lags.steps[lags.count++] = ksv_span_of(schema) - schema->inputs[k].offset;
    return ksv_season_among(scope, series, count, ksv_channels(schema), lags);
}

/* Fills each origin's window, of the span and then the steps, with the model's forecasts. */
static void forecast(ksv_scope *parent, const ksv_pipeline *pipeline, double *const *windows,
                     size_t count, size_t steps) {
    const ksv_schema *schema = pipeline->schema;
    size_t channels = ksv_channels(schema);
    for (size_t h = 0; h < steps; h++) {
        ksv_scope *scope = ksv_scope_child(parent);
        ksv_samples inputs = ksv_samples_new(scope, count, schema->count);
        double values[ORIGINS];
        for (size_t i = 0; i < count; i++)
            ksv_embed_inputs(schema, windows[i], channels, h, ksv_row(&inputs, i));
        ksv_pipeline_answer(scope, pipeline, inputs, &(ksv_answers){.values = values});
        for (size_t i = 0; i < count; i++)
            windows[i][(ksv_span_of(schema) + h) * channels] =
                ksv_bounded(ksv_encoded_answer(schema, values[i]));
        ksv_scope_free(scope);
    }
}

/* Returns the sums before each step, and after the last. A gap in the inputs repeats the season
 * before, and an origin that still has one is left out. */
static const products *backtest(ksv_scope *scope, const ksv_pipeline *pipeline,
                                const double *series, size_t count, size_t season, size_t steps) {
    size_t channels = ksv_channels(pipeline->schema), span = ksv_span_of(pipeline->schema),
           last = count - steps, width = (span + steps) * channels,
           room = ksv_min(STRETCHES * steps, last - ksv_max(span, count / 2)), origins[ORIGINS],
           kept = 0;
    double *filled = ksv_duplicate(scope, series, count * channels, sizeof *filled),
           *windows[ORIGINS];
    ksv_clip_spikes(scope, filled, count, channels);
    for (size_t at = season * channels; at < count * channels; at++)
        filled[at] = isnan(filled[at]) ? filled[at - season * channels] : filled[at];
    for (size_t i = 0; i < ORIGINS; i++) {
        origins[kept] = last - i * room / (ORIGINS - 1);
        windows[kept] =
            ksv_duplicate(scope, filled + (origins[kept] - span) * channels, width, sizeof *filled);
        bool has_gap = false;
        for (size_t at = 0; at < width; at++)
            has_gap |= isnan(windows[kept][at]) != 0;
        kept += !has_gap;
    }
    forecast(scope, pipeline, windows, kept, steps);
    products *sums = ksv_alloc(scope, steps + 1, sizeof *sums), sum = {0};
    for (size_t h = 0; h < steps; sums[++h] = sum)
        for (size_t i = 0; i < kept; i++) {
            size_t at = (origins[i] + h) * channels;
            double truth = filled[at], model = windows[i][(span + h) * channels] - truth,
                   repeat = windows[i][(span - season + h % season) * channels] - truth;
            if (!isnan(series[at]))
                sum = (products){sum.count + 1, sum.model + model * model,
                                 sum.both + model * repeat, sum.repeat + repeat * repeat};
        }
    return sums;
}

void ksv_weigh_repeat(ksv_scope *scope, ksv_pipeline *pipeline, const double *series,
                      size_t count) {
    const ksv_schema *schema = pipeline->schema;
    if (!schema->found_lags || schema->is_classification || ksv_fills_gaps(schema))
        return;
    size_t season = season_of(scope, schema, series, count),
           steps = ksv_min(ksv_steps_to_judge(season, count), count - ksv_span_of(schema));
    if (season == 0)
        return;
    const products *sums = backtest(scope, pipeline, series, count, season, steps);
    ksv_repeat *self = &pipeline->repeat;
    self->season = season;
    self->step_count = steps;
    self->steps = ksv_alloc(pipeline->calibration.scope, steps, 2 * sizeof *self->steps);
    for (size_t h = 0; h < steps; h++) {
        /* One step has few errors. So a weight rests on all steps so far, and the error of the
         * average on the later half of them. */
        products all = sums[h + 1], early = sums[(h + 1) / 2];
        double share = all.model > 0 ? all.model / (all.model + all.repeat) : 0, rest = 1 - share,
               squares = rest * rest * (all.model - early.model) +
                         2 * rest * share * (all.both - early.both) +
                         share * share * (all.repeat - early.repeat);
        self->steps[2 * h] = share;
        self->steps[2 * h + 1] = sqrt(fmax(0, squares) / fmax(1, all.count - early.count));
    }
}

void ksv_average_with_repeat(const ksv_pipeline *pipeline, double *series, const size_t *rows,
                             size_t count, const ksv_answers *wanted) {
    const ksv_schema *schema = pipeline->schema;
    const ksv_repeat *self = &pipeline->repeat;
    size_t channels = ksv_channels(schema);
    for (size_t i = 0, h = 0; i < count && self->step_count > 0; i++) {
        size_t row = rows[i];
        double own = series[row * channels],
               repeat = series[row * channels] = series[(row - self->season) * channels];
        h = i > 0 && row == rows[i - 1] + 1 ? h + 1 : 0;
        if (h == 0) /* it is the prediction that a reading would get */
            continue;
        const double *step = self->steps + 2 * ksv_min(h, self->step_count - 1);
        double value = own + step[0] * (repeat - own);
        wanted->values[row] = ksv_answer_of(schema, value);
        for (int side = -1; side <= 1 && wanted->lows; side += 2) {
            double *end = (side < 0 ? wanted->lows : wanted->highs) + row,
                   reach = fmax(side * (ksv_encoded_answer(schema, *end) - own),
                                step[1] * ksv_normal_score(wanted->level));
            *end = fmax(ksv_answer_of(schema, value + side * reach),
                        ksv_ends_at_zero(pipeline->scaling, 0) ? 0 : -INFINITY);
        }
    }
}
