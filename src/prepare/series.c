/* A series as rows: some values are the inputs, and a later one is the target. */
#include "prepare/schema.h"

size_t ksv_channels(const ksv_schema *schema) {
    size_t channels = 1;
    for (size_t k = 1; ksv_is_series(schema) && k < schema->count &&
                       schema->inputs[k - 1].column != schema->targets->column;
         k++)
        channels += schema->inputs[k].column != schema->inputs[k - 1].column;
    return channels;
}

/* Inputs that come from one channel, in rows that follow each other. */
typedef struct {
    size_t channel, first, end;
    size_t clear_from; /* the first row whose inputs lie after every gap so far */
} window;

static window *windows_of(ksv_scope *scope, const ksv_schema *schema, size_t channels,
                          size_t *count) {
    window *windows = ksv_alloc(scope, schema->count, sizeof *windows);
    *count = 0;
    for (size_t k = 0, channel = 0; k < schema->count; k++) {
        const ksv_input *input = &schema->inputs[k];
        bool begins_column = k == 0 || input->column != input[-1].column;
        channel = (channel + begins_column) % channels;
        if (begins_column || input->offset > input[-1].offset + 1)
            windows[(*count)++] = (window){.channel = channel, .first = k};
        windows[*count - 1].end = k + 1;
    }
    return windows;
}

/* For each row in turn. */
static bool has_gap(window *self, const ksv_schema *schema, const double *series, size_t channels,
                    size_t row) {
    size_t oldest = schema->inputs[self->first].offset,
           newest = schema->inputs[self->end - 1].offset;
    for (size_t at = row > 0 ? row + newest : oldest; at <= row + newest; at++)
        if (isnan(series[at * channels + self->channel]))
            self->clear_from = at - oldest + 1;
    return row < self->clear_from;
}

void ksv_embed_inputs(const ksv_schema *schema, const double *series, size_t channels, size_t row,
                      double *x) {
    for (size_t k = 0, channel = 1 % channels; k < schema->count; k++) {
        const ksv_input *input = &schema->inputs[k];
        if (k > 0 && input->column != input[-1].column)
            channel = (channel + 1) % channels;
        x[k] = ksv_input_value(input, 0, series[(row + input->offset) * channels + channel]);
    }
}

ksv_encoded ksv_embed(ksv_scope *scope, const ksv_schema *schema, const double *series,
                      size_t count, ksv_encoding_purpose purpose) {
    size_t channels = ksv_channels(schema), kept = 0, window_count;
    size_t width = purpose == KSV_TO_COUNT ? 0 : schema->count;
    ksv_encoded out = {.samples = ksv_samples_new(scope, count, width),
                       .rows = ksv_alloc(scope, count, sizeof(size_t))};
    window *windows = windows_of(scope, schema, channels, &window_count);
    for (size_t row = 0; row < count; row++) {
        bool lacks_input = false;
        for (window *own = windows; own < windows + window_count; own++)
            lacks_input |= has_gap(own, schema, series, channels, row);
        double target =
            purpose == KSV_TO_PREDICT ? 0 : series[(row + ksv_span_of(schema)) * channels];
        out.has_gaps |= lacks_input || isnan(target);
        if (isnan(target) || (lacks_input && !ksv_fills_gaps(schema)))
            continue;
        if (width > 0)
            ksv_embed_inputs(schema, series, channels, row, ksv_row(&out.samples, kept));
        out.samples.y[kept] = target;
        out.rows[kept++] = row;
    }
    ksv_release(windows);
    out.samples.count = kept;
    out.left_out = count - kept;
    return out;
}
