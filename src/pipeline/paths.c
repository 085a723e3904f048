#include "pipeline/paths.h"

#include "numeric/select.h"

enum { PATHS = 1000 };

#define NOISE_LEVEL 0.9 /* of the interval that gives the noise its size */

/* A forecast, as if its inputs were readings. All but the deviation are encoded. */
typedef struct {
    double value, low, high, deviation;
} step;

/* All at once, because a call for error bars factors the centres' matrix. */
static step *steps_of(ksv_scope *scope, const ksv_pipeline *pipeline, const ksv_samples *inputs,
                      double level, bool has_deviations) {
    size_t count = inputs->count;
    double *room = ksv_alloc(scope, count, sizeof(step));
    const ksv_answers own = {.values = room,
                             .lows = room + count,
                             .highs = room + 2 * count,
                             .deviations = has_deviations ? room + 3 * count : NULL,
                             .level = level};
    ksv_pipeline_answer(scope, pipeline, ksv_pick_rows(scope, inputs, NULL, count), &own);
    const ksv_schema *schema = pipeline->schema;
    step *steps = ksv_alloc(scope, count, sizeof *steps);
    for (size_t i = 0; i < count; i++)
        steps[i] = (step){ksv_encoded_answer(schema, own.values[i]),
                          ksv_encoded_answer(schema, own.lows[i]),
                          ksv_encoded_answer(schema, own.highs[i]), room[3 * count + i]};
    return steps;
}

/* On each path, f(x + its errors) − f(x). `earlier` has the errors of the rows from the oldest
 * input on. NULL if all the inputs are readings. */
static double *inherited_errors(ksv_scope *scope, const ksv_pipeline *pipeline,
                                double *const *earlier, const ksv_samples *inputs,
                                double forecast) {
    const ksv_schema *schema = pipeline->schema;
    ksv_samples moved = {0};
    for (size_t k = 0; k < schema->count; k++) {
        const ksv_input *input = &schema->inputs[k];
        const double *errors = earlier[input->offset];
        if (!errors || input->column != schema->targets->column)
            continue;
        if (moved.count == 0)
            moved = ksv_pick_rows(scope, inputs, ksv_alloc(scope, PATHS, sizeof(size_t)), PATHS);
        for (size_t path = 0; path < PATHS; path++)
            ksv_row(&moved, path)[k] += errors[path];
    }
    if (moved.count == 0)
        return NULL;
    double *values = ksv_alloc(scope, PATHS, sizeof *values);
    ksv_pipeline_answer(scope, pipeline, moved, &(ksv_answers){.values = values});
    for (size_t path = 0; path < PATHS; path++)
        values[path] = ksv_bounded(ksv_encoded_answer(schema, values[path]) - forecast);
    return values;
}

/* The inherited error and the step's own are independent, so their reaches add in squares. */
static void set_bars(const ksv_pipeline *pipeline, step own, double *inherited, size_t row,
                     const ksv_answers *wanted) {
    const ksv_schema *schema = pipeline->schema;
    double squares = 0;
    for (size_t path = 0; path < PATHS; path++)
        squares += inherited[path] * inherited[path] / PATHS;
    double spread = (ksv_answer_of(schema, own.value + sqrt(squares)) -
                     ksv_answer_of(schema, own.value - sqrt(squares))) /
                    2;
    if (wanted->deviations)
        wanted->deviations[row] = sqrt(own.deviation * own.deviation + spread * spread);
    size_t beyond = wanted->lows ? (size_t)(PATHS * (1 - wanted->level) / 2) : 0;
    for (int side = -1; side <= 1 && wanted->lows; side += 2) {
        double first = (side < 0 ? own.low : own.high) - own.value,
               second = fmax(
                   0, side * ksv_select(inherited, PATHS, side < 0 ? beyond : PATHS - 1 - beyond)),
               end =
                   ksv_answer_of(schema, own.value + side * sqrt(first * first + second * second));
        (side < 0 ? wanted->lows : wanted->highs)[row] =
            ksv_ends_at_zero(pipeline->scaling, 0) ? fmax(end, 0) : end;
    }
}

void ksv_bars_of_paths(ksv_scope *scope, const ksv_pipeline *pipeline, const ksv_samples *inputs,
                       const size_t *rows, const ksv_answers *wanted) {
    size_t span = ksv_span_of(pipeline->schema);
    const step *usual = steps_of(scope, pipeline, inputs, NOISE_LEVEL, wanted->deviations),
               *asked = wanted->lows && wanted->level != NOISE_LEVEL
                            ? steps_of(scope, pipeline, inputs, wanted->level, wanted->deviations)
                            : usual;
    /* [row][path], its encoded value less the forecast; NULL for a reading */
    double **errors = ksv_alloc(scope, rows[inputs->count - 1] + 1, sizeof *errors);
    ksv_random random;
    for (size_t i = 0, oldest = 0; i < inputs->count; i++) {
        size_t row = rows[i];
        if (i == 0 || row > rows[i - 1] + span) /* so that rows with no bearing change no draw */
            random = ksv_random_stream((ksv_seed){0}, KSV_FOR_NOISE, 0);
        for (; oldest + span < row; oldest++)
            ksv_release(errors[oldest]);
        ksv_scope *brief = ksv_scope_child(scope);
        const ksv_samples own = ksv_slice(inputs, i, 1);
        double noise = (usual[i].high - usual[i].low) /
                       (2 * ksv_normal_quantile((1 + NOISE_LEVEL) / 2)),
               *inherited =
                   inherited_errors(brief, pipeline, errors + row - span, &own, usual[i].value);
        errors[row] = ksv_alloc(scope, PATHS, sizeof(double));
        for (size_t path = 0; path < PATHS; path++)
            errors[row][path] =
                ksv_bounded((inherited ? inherited[path] : 0) + noise * ksv_normal(&random));
        if (inherited)
            set_bars(pipeline, asked[i], inherited, row, wanted);
        ksv_scope_free(brief);
    }
}
