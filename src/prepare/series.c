/* A series as rows: some values in turn are the inputs, and a later one is the target. */
#include "prepare/encoding.h"

ksv_encoded ksv_embed(ksv_scope *scope, const ksv_encoding *encoding, const double *series,
                      size_t count, ksv_encoding_purpose purpose) {
    size_t lags = encoding->inputs[encoding->count - 1].offset + 1, kept = 0;
    size_t width = purpose == KSV_TO_COUNT ? 0 : encoding->count;
    ksv_encoded out = {.samples = ksv_samples_new(scope, count, width),
                       .rows = ksv_alloc(scope, count, sizeof(size_t))};
    size_t clear_from = 0; /* the first row whose inputs lie after every gap so far */
    for (size_t i = 0; i + 1 < lags && count > 0; i++)
        clear_from = isnan(series[i]) ? i + 1 : clear_from;
    for (size_t row = 0; row < count; row++) {
        clear_from = isnan(series[row + lags - 1]) ? row + lags : clear_from;
        double target = purpose == KSV_TO_PREDICT ? 0 : series[row + encoding->targets->offset];
        out.has_gaps |= row < clear_from || isnan(target);
        if (isnan(target) || (row < clear_from && !ksv_fills_gaps(encoding)))
            continue;
        for (size_t k = 0; k < width; k++)
            ksv_row(&out.samples, kept)[k] =
                ksv_input_value(&encoding->inputs[k], 0, series[row + encoding->inputs[k].offset]);
        out.samples.y[kept] = target;
        out.rows[kept++] = row;
    }
    out.samples.count = kept;
    out.left_out = count - kept;
    return out;
}
