/* Turns the rows of a table into numbers. */
#include "base/sharding.h"
#include "numeric/elementary.h"
#include "prepare/date_trend.h"
#include "prepare/gradients.h"
#include "prepare/values.h"
#include "prepare/weights.h"

typedef struct {
    ksv_faults faults;
    const ksv_schema *schema;
    ksv_encoding_purpose purpose;
    ksv_source_cell *sources, *targets;
    const double **plain; /* for each source, as plain_column gives it */
    size_t source_count, functional_place;
    size_t sphere_x; /* as ksv_find_kind */
} encoder;

bool ksv_begins_source(const ksv_schema *schema, size_t k) {
    const ksv_input *input = &schema->inputs[k];
    return k == 0 || input->column != input[-1].column || input->offset != input[-1].offset;
}

ksv_levels ksv_levels_of(const ksv_schema *schema, const ksv_input *first) {
    const ksv_input *end = first;
    while (end < schema->inputs + schema->count && end->kind == KSV_LEVEL &&
           end->column == first->column)
        end++;
    return first->kind == KSV_CODE
               ? first->levels
               : (ksv_levels){&first->level, (size_t)(end - first), sizeof *first};
}

double ksv_input_value(const ksv_input *input, size_t index, double value) {
    if (input->kind == KSV_NUMBER || input->kind == KSV_CODE)
        return value;
    if (input->kind == KSV_GAP)
        return isnan(value) != 0;
    if (input->kind == KSV_LEVEL)
        return isnan(value) ? NAN : (double)(value == (double)index);
    if (input->kind == KSV_HASH_BIT)
        return fmod(floor(ldexp(value, -(int)index)), 2);
    if (input->kind == KSV_TIME)
        return value / KSV_DAY;
    if (input->kind == KSV_SINE || input->kind == KSV_COSINE)
        return input->kind == KSV_SINE ? ksv_phase(value, input->period) : 0;
    return (input->kind == KSV_SPHERE_X ? ksv_cos : ksv_sin)(ksv_phase(value, input->period));
}

/* In place of the phases of so many rows. By tiles, which stay in the cache. */
static void take_sines(const ksv_schema *schema, double *x, size_t rows) {
    const size_t tile = 256, width = schema->count;
    for (size_t first = 0; first < rows; first += tile)
        for (size_t k = 0; k + 1 < width; k++)
            if (schema->inputs[k].kind == KSV_SINE)
                ksv_sines_and_cosines(x + first * width + k, ksv_min(tile, rows - first), width);
}

static void shrink_to_latitude(double *sphere_x, double latitude) {
    for (size_t i = 0; i < 2; i++)
        sphere_x[i] *= ksv_cos(ksv_phase(latitude, KSV_DEGREES));
}

void ksv_encode_raw(const ksv_schema *schema, const double *raw, double *x) {
    double latitude = 0;
    for (size_t k = 0, first = 0; k < schema->count; k++) {
        const ksv_input *input = &schema->inputs[k];
        if (k > 0 && ksv_begins_source(schema, k)) {
            first = k;
            raw++;
        }
        x[k] = ksv_input_value(input, k - first, input->is_logged ? ksv_log(*raw) : *raw);
        latitude = input->kind == KSV_SPHERE_Z ? *raw : latitude;
    }
    if (latitude != 0)
        shrink_to_latitude(x + ksv_find_kind(schema, KSV_SPHERE_X), latitude);
    take_sines(schema, x, 1);
}

double ksv_raw_value(const ksv_schema *schema, size_t k, const double *x) {
    const ksv_input *input = &schema->inputs[k];
    double unit = input->period / (2 * KSV_PI);
    switch (input->kind) {
    case KSV_LEVEL:
        for (size_t i = 0; i == 0 || (k + i < schema->count && input[i].kind == KSV_LEVEL &&
                                      !ksv_begins_source(schema, k + i));
             i++)
            if (x[k + i] > 0.5)
                return (double)i;
        return NAN;
    case KSV_CODE:
        return x[k] < 0 ? NAN : x[k];
    case KSV_TIME:
        return x[k] * KSV_DAY;
    case KSV_SINE:
        return unit * (KSV_PI + ksv_atan2(-x[k], -x[k + 1]));
    case KSV_SPHERE_X:
        return unit * ksv_atan2(x[k + 1], x[k]);
    case KSV_SPHERE_Z:
        return unit * ksv_atan2(x[k], sqrt(fmax(0, 1 - x[k] * x[k])));
    default:
        return input->is_logged ? ksv_exp(x[k]) : x[k];
    }
}

/* The top of the source's column, if the schema takes its numbers as they are; else NULL. */
static const double *plain_column(const encoder *self, const ksv_source_cell *source) {
    const ksv_table *table = self->faults.table;
    const ksv_input *input = source->inputs;
    bool is_plain = input->kind == KSV_NUMBER && !input->is_logged && input->form != KSV_WORDS &&
                    self->schema->marker_count == 0 &&
                    !(source->is_target && self->schema->is_classification);
    bool is_at_hand =
        source->place != KSV_ABSENT && table->numbers && (!table->texts || table->has_spellings);
    return is_plain && is_at_hand ? table->numbers + source->place : NULL;
}

/* None for so few rows that they would not pay. */
static ksv_level_hints hints_for(ksv_scope *scope, const ksv_table *table, size_t levels) {
    return levels > 0 && table->rows > levels ? ksv_level_hints_new(scope, levels)
                                              : (ksv_level_hints){0};
}

/* `places` has the table's column for each of the schema's; NULL if the table is a matrix. */
static encoder encoder_for(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                           const size_t *places, ksv_encoding_purpose purpose) {
    encoder self = {.faults = {.scope = scope, .table = table},
                    .schema = schema,
                    .purpose = purpose,
                    .sources = ksv_alloc(scope, schema->count, sizeof(ksv_source_cell)),
                    .targets = ksv_alloc(scope, ksv_answer_width(schema), sizeof(ksv_source_cell)),
                    .plain = ksv_alloc(scope, schema->count, sizeof(double *)),
                    .sphere_x = ksv_find_kind(schema, KSV_SPHERE_X),
                    .functional_place = places && schema->functional_column
                                            ? places[schema->functional_column - 1]
                                            : KSV_ABSENT};
    for (size_t k = 0; k < ksv_answer_width(schema); k++)
        self.targets[k] =
            (ksv_source_cell){.inputs = &schema->targets[k],
                              .is_target = true,
                              .place = places ? places[schema->targets[k].column] : KSV_ABSENT,
                              .hints = hints_for(scope, table, schema->classes)};
    for (size_t k = 0; k < schema->count; k++) {
        const ksv_input *input = &schema->inputs[k];
        if (ksv_begins_source(schema, k)) {
            self.sources[self.source_count] = (ksv_source_cell){
                .inputs = input,
                .levels = ksv_levels_of(schema, input),
                .is_target = ksv_is_series(schema) && input->column == schema->targets->column,
                .place = places ? places[input->column] : self.source_count,
                .hints = hints_for(scope, table, ksv_levels_of(schema, input).count)};
            self.plain[self.source_count] = plain_column(&self, &self.sources[self.source_count]);
            self.source_count++;
        }
        self.sources[self.source_count - 1].count++;
    }
    for (size_t column = 0; places && schema->faults && schema->columns[column]; column++)
        if (schema->faults[column])
            ksv_note_fault(&self.faults, SIZE_MAX, places[column], schema->faults[column]);
    return self;
}

static bool is_empty_row(const ksv_table *table, size_t row) {
    for (size_t column = 0; column < table->columns; column++)
        if (!ksv_cell_is_missing(ksv_cell_at(table, row, column)))
            return false;
    return true;
}

/* As ksv_cell_value, for source k. */
static inline double value_of(encoder *self, size_t k, size_t row, bool allows_gap) {
    double number = self->plain[k] ? self->plain[k][row * self->faults.table->columns] : NAN;
    return fabs(number) <= KSV_LARGEST
               ? number
               : ksv_cell_value(&self->faults, self->schema, &self->sources[k], row, allows_gap);
}

/* Whether the row has a gap. `x` may be NULL, and else still needs take_sines. */
static bool encode_inputs(encoder *self, size_t row, double *x) {
    bool has_gap = false, allows_gap = self->schema->missing != KSV_MISSING_ERROR;
    double *first = x, latitude = 0;
    for (size_t k = 0; k < self->source_count; k++) {
        const ksv_source_cell *source = &self->sources[k];
        double value = value_of(self, k, row, allows_gap);
        has_gap |= isnan(value) != 0;
        if (x && self->plain[k] && source->count == 1) {
            *x++ = value;
            continue;
        }
        latitude = source->inputs->kind == KSV_SPHERE_Z ? value : latitude;
        for (size_t i = 0; x && i < source->count; i++)
            *x++ = ksv_input_value(source->inputs + i, i, value);
    }
    if (x && self->sphere_x < self->schema->count)
        shrink_to_latitude(first + self->sphere_x, latitude);
    return has_gap;
}

/* A row that lacks one of its targets lacks them all. */
static void encode_row_targets(encoder *self, size_t row, bool allows_gap, double *y) {
    const ksv_schema *schema = self->schema;
    bool has_gap = false;
    for (size_t k = 0; k < ksv_answer_width(schema); k++) {
        y[k] = self->targets[k].place == KSV_ABSENT && self->purpose == KSV_TO_PREDICT
                   ? NAN
                   : ksv_cell_value(&self->faults, schema, &self->targets[k], row, allows_gap);
        has_gap |= isnan(y[k]) != 0;
    }
    if (has_gap)
        ksv_fill_nan(y, schema->outputs);
    else if (schema->is_classification)
        ksv_set_class(y, schema->outputs, y[0]);
}

/* A row with no content is no fault and no gap: spreadsheets pad their tables with such rows. */
static ksv_encoded encode_rows(encoder *self, bool skips_empty_rows) {
    const ksv_schema *schema = self->schema;
    const ksv_table *table = self->faults.table;
    ksv_scope *scope = self->faults.scope;
    bool counts = self->purpose == KSV_TO_COUNT, fills = ksv_fills_gaps(schema);
    ksv_encoded out = {
        .samples = ksv_samples_of(scope, table->rows, counts ? 0 : schema->count, schema->outputs),
        .rows = ksv_alloc(scope, table->rows, sizeof(size_t))};
    size_t kept = 0;
    for (size_t row = 0; row < table->rows; row++) {
        if (skips_empty_rows && is_empty_row(table, row))
            continue;
        bool has_gap = encode_inputs(self, row, counts ? NULL : ksv_row(&out.samples, kept));
        double *y = ksv_targets(&out.samples, kept);
        if (self->purpose != KSV_TO_PREDICT)
            encode_row_targets(self, row, schema->missing != KSV_MISSING_ERROR, y);
        if (self->functional_place != KSV_ABSENT)
            ksv_set_functional(
                scope, &out.samples.functionals, table->rows, kept,
                ksv_cell_functional(&self->faults, schema, row, self->functional_place));
        bool is_kept = !isnan(*y) && (fills || !has_gap);
        out.has_gaps |= has_gap || isnan(*y);
        out.left_out += !is_kept;
        out.rows[kept] = row;
        kept += is_kept;
    }
    ksv_refuse_faults(&self->faults);
    out.samples.count = kept;
    take_sines(schema, out.samples.x, counts ? 0 : kept);
    return out;
}

static bool begins_column(const encoder *self, const ksv_source_cell *source) {
    return source == self->sources || source->inputs->column != source[-1].inputs->column;
}

static double *encode_series(encoder *self, bool allows_gap) {
    size_t rows = self->faults.table->rows, channels = ksv_channels(self->schema);
    double *series = ksv_alloc(self->faults.scope, rows, channels * sizeof *series);
    for (size_t row = 0; row < rows; row++)
        encode_row_targets(self, row, allows_gap, series + row * channels);
    const ksv_source_cell *source = self->sources;
    for (size_t channel = 1; channel < channels; channel += begins_column(self, ++source))
        for (size_t row = 0; row < rows && begins_column(self, source); row++)
            series[row * channels + channel] =
                value_of(self, (size_t)(source - self->sources), row, allows_gap);
    ksv_refuse_faults(&self->faults);
    return series;
}

double *ksv_encode_series(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table) {
    encoder self = encoder_for(scope, schema, table, ksv_place_columns(scope, schema, table, false),
                               KSV_TO_PREDICT);
    return encode_series(&self, true);
}

static ksv_encoded embed_rows(encoder *self) {
    ksv_scope *scope = self->faults.scope;
    const ksv_schema *schema = self->schema;
    size_t span = ksv_span_of(schema), rows = self->faults.table->rows;
    ksv_require_rising_dates(scope, schema, self->faults.table, &(ksv_date_trend){0});
    double *series = encode_series(self, self->purpose == KSV_TO_PREDICT ||
                                             schema->missing != KSV_MISSING_ERROR);
    ksv_encoded out = ksv_embed(scope, schema, series, rows - ksv_min(span, rows), self->purpose);
    for (size_t i = 0; i < out.samples.count; i++)
        out.rows[i] += span;
    ksv_release(series);
    return out;
}

ksv_encoded ksv_encode(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                       ksv_encoding_purpose purpose) {
    bool predicts = purpose == KSV_TO_PREDICT;
    const size_t *places = ksv_place_columns(scope, schema, table, !predicts);
    encoder self = encoder_for(scope, schema, table, places, purpose);
    ksv_encoded out =
        ksv_is_series(schema)
            ? embed_rows(&self)
            : encode_rows(&self, !predicts || !ksv_fills_gaps(schema) || schema->functional_column);
    if (!predicts)
        ksv_weigh_rows(scope, table,
                       schema->weight_column ? places[schema->weight_column - 1] : KSV_ABSENT,
                       false, &out);
    if (!predicts && schema->gradient_columns)
        ksv_add_gradient_rows(scope, schema, table, places, &out);
    return out;
}

/* In the table's order, which a table on disk needs. */
void ksv_encode_held(ksv_scope *parent, const ksv_schema *schema, const ksv_table *table,
                     const size_t *rows, ksv_samples *samples) {
    ksv_scope *scope = ksv_scope_child(parent);
    encoder self = encoder_for(scope, schema, table, ksv_place_columns(scope, schema, table, true),
                               KSV_TO_LEARN);
    size_t span = ksv_span_of(schema), channels = ksv_channels(schema);
    const double *series = span ? encode_series(&self, true) : NULL;
    double **places = ksv_alloc(scope, table->rows, sizeof *places);
    ksv_shard held = ksv_held_shard(samples);
    for (size_t i = held.first; i < held.first + held.count; i++)
        places[rows[i]] = ksv_row(samples, i);
    for (size_t row = 0; row < table->rows; row++)
        if (places[row] && series)
            ksv_embed_inputs(schema, series, channels, row - span, places[row]);
        else if (places[row])
            encode_inputs(&self, row, places[row]);
    take_sines(schema, samples->x, held.count);
    for (size_t i = held.first; i < held.first + held.count && schema->gradient_columns; i++)
        memmove(ksv_row(samples, i), places[rows[i]], samples->inputs * sizeof(double));
    ksv_scope_free(scope);
}

ksv_encoded ksv_encode_raw_inputs(ksv_scope *scope, const ksv_schema *schema,
                                  const ksv_table *table) {
    encoder self = encoder_for(scope, schema, table, NULL, KSV_TO_PREDICT);
    return encode_rows(&self, false);
}

double *ksv_encode_targets(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table) {
    encoder self = encoder_for(scope, schema, table, ksv_place_columns(scope, schema, table, false),
                               KSV_TO_PREDICT);
    if (schema->functional_column && self.functional_place == KSV_ABSENT &&
        self.targets->place != KSV_ABSENT)
        ksv_fail(scope, KSV_BAD_INPUT, "%s lacks the column '%s', which rows to learn from need",
                 table->source, schema->columns[schema->functional_column - 1]);
    double *targets = ksv_alloc(scope, table->rows, schema->outputs * sizeof *targets);
    for (size_t row = 0; row < table->rows; row++)
        encode_row_targets(&self, row, true, targets + row * schema->outputs);
    ksv_refuse_faults(&self.faults);
    return targets;
}

static size_t count_gaps(encoder *self, size_t k, size_t first, size_t end, bool only_unknown) {
    const ksv_source_cell *source = &self->sources[k];
    const ksv_table *table = self->faults.table;
    size_t count = 0;
    for (size_t row = first; row < end; row++)
        if (isnan(value_of(self, k, row, true)))
            count += !only_unknown || source->place == KSV_ABSENT ||
                     !ksv_is_gap(ksv_schema_cell(self->schema, table, row, source->place));
    return count;
}

/* By tiles of rows, which stay in the cache from one column to the next. */
void ksv_add_gaps(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                  bool only_unknown, size_t *counts) {
    const size_t tile = 256;
    encoder self = encoder_for(scope, schema, table, ksv_place_columns(scope, schema, table, false),
                               KSV_TO_PREDICT);
    for (size_t first = 0; first < table->rows; first += tile)
        for (size_t k = 0; k < self.source_count; k++)
            if (begins_column(&self, &self.sources[k]))
                counts[self.sources[k].inputs->column] +=
                    count_gaps(&self, k, first, ksv_min(first + tile, table->rows), only_unknown);
    ksv_refuse_faults(&self.faults);
}

void ksv_spread_answers(const ksv_encoded *rows, double *answers, size_t count, size_t width) {
    for (size_t row = count, left = rows->samples.count; row-- > 0;)
        if (left > 0 && (rows->rows ? rows->rows[left - 1] : left - 1) == row)
            memmove(answers + row * width, answers + --left * width, width * sizeof *answers);
        else
            ksv_fill_nan(answers + row * width, width);
}

void ksv_choose_labels(const ksv_schema *schema, double *answers, size_t count) {
    for (size_t i = 0; i < count && schema->is_classification; i++) {
        const double *values = answers + i * schema->outputs;
        answers[i] = isnan(*values) ? NAN : (double)ksv_class_of(values, schema->outputs);
    }
}
