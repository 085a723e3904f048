/* Standard scaling and mean imputation, learnt from the training rows alone.
 * A derivative's target is scaled with its input, so the equation that is solved stays the same. */
#include "base/sharding.h"
#include "prepare/encoding.h"

static double fenced(const ksv_input *input, double value) {
    if (input->low < input->high && (value < input->low || value > input->high))
        return value < input->low ? input->low : input->high;
    return value;
}

/* Sums run over differences from the first value, so a constant column has a deviation of exactly
 * 0 and a large offset costs no accuracy. */
static void fit_input(ksv_input *input, const double *values, size_t count, bool standardise) {
    double origin = NAN, sum = 0, squares = 0, present = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) {
            origin = present++ > 0 ? origin : values[i];
            sum += values[i] - origin;
        }
    input->mean = present > 0 ? origin + sum / present : 0;
    if (!standardise)
        return;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            squares += (values[i] - input->mean) * (values[i] - input->mean);
    input->shift = input->mean;
    input->scale = sqrt(squares / (double)count);
}

/* A derivative may run along a constant column, so none is left out. */
static void share_scales(ksv_encoding *encoding) {
    double squares = 0;
    for (size_t k = 0; k < encoding->count; k++)
        squares += encoding->inputs[k].scale * encoding->inputs[k].scale;
    double common = squares > 0 ? sqrt(squares / (double)encoding->count) : 1;
    for (size_t k = 0; k < encoding->count; k++)
        if (encoding->is_isotropic || encoding->inputs[k].scale == 0)
            encoding->inputs[k].scale = common;
}

static void widen(ksv_input *input, ksv_column_view column, const bool *is_wild) {
    for (size_t i = 0; i < column.rows; i++) {
        double value = is_wild && is_wild[i] ? NAN : ksv_cell_of(column, i);
        input->least = value < input->least ? value : input->least;
        input->greatest = value > input->greatest ? value : input->greatest;
    }
}

void ksv_scaling_fit(ksv_scope *scope, ksv_encoding *encoding, const ksv_samples *train,
                     const bool *is_wild) {
    bool standardise = encoding->standardises, has_varying_input = false;
    double *values = ksv_alloc(scope, train->count, sizeof *values);
    for (size_t k = 0; k < encoding->count; k++) {
        ksv_input *input = &encoding->inputs[k];
        ksv_column_view column = ksv_view_column(scope, train, k);
        for (size_t i = 0; i < train->count; i++)
            values[i] = ksv_cell_of(column, i);
        ksv_release(column.copy);
        widen(input, (ksv_column_view){.cells = values, .rows = train->count, .step = 1}, is_wild);
        for (size_t i = 0; i < train->count; i++)
            values[i] = is_wild && is_wild[i] ? NAN : fenced(input, values[i]);
        fit_input(input, values, train->count, standardise);
        if (input->scale == 0 && encoding->keeps_constants)
            input->scale = fmax(fabs(input->mean), 1);
        has_varying_input |= input->scale != 0;
    }
    if (encoding->functional_column || train->functionals)
        share_scales(encoding);
    else if (!has_varying_input)
        encoding->inputs[0].scale = 1; /* a learner needs one input */
    for (size_t k = 0; k < encoding->outputs; k++) {
        for (size_t i = 0; i < train->count; i++)
            values[i] = ksv_functional_of(train, i) == KSV_VALUE && !(is_wild && is_wild[i])
                            ? ksv_targets(train, i)[k]
                            : NAN;
        fit_input(&encoding->targets[k], values, train->count,
                  standardise && !encoding->keeps_targets);
        encoding->targets[k].scale = 1;
    }
    ksv_release(values);
}

void ksv_widen_ranges(ksv_scope *scope, ksv_encoding *encoding, const ksv_samples *rows) {
    for (size_t k = 0; k < encoding->count; k++) {
        ksv_column_view column = ksv_view_column(scope, rows, k);
        widen(&encoding->inputs[k], column, NULL);
        ksv_release(column.copy);
    }
}

/* What a derivative gains from the scaling of the inputs. */
static double stretch_of(const ksv_encoding *encoding, ksv_functional functional) {
    double scale = encoding->inputs[functional == KSV_LAPLACIAN ? 0 : functional - 1].scale;
    return functional == KSV_LAPLACIAN ? scale * scale : scale;
}

void ksv_restore_targets(const ksv_encoding *encoding, const ksv_kernel *kernel,
                         const ksv_samples *rows, double *values) {
    for (size_t i = 0; i < rows->count; i++) {
        ksv_functional functional = ksv_functional_of(rows, i);
        for (size_t k = 0; k < ksv_outputs(rows); k++, values++)
            if (functional == KSV_VALUE)
                *values = encoding ? ksv_raw_target(encoding, k, *values) : *values + 0.0;
            else
                *values *= ksv_functional_norm(kernel, rows, i) /
                           (encoding ? stretch_of(encoding, functional) : 1);
    }
}

bool ksv_scaling_is_identity(const ksv_encoding *encoding) {
    bool is_identity = !ksv_fills_gaps(encoding);
    for (size_t k = 0; k < encoding->outputs; k++)
        is_identity &= encoding->targets[k].shift == 0;
    for (size_t k = 0; k < encoding->count; k++)
        is_identity &= encoding->inputs[k].shift == 0 && encoding->inputs[k].scale == 1 &&
                       encoding->inputs[k].low == encoding->inputs[k].high;
    return is_identity;
}

void ksv_scaling_apply(const ksv_encoding *encoding, ksv_samples *rows) {
    if (ksv_scaling_is_identity(encoding))
        return;
    double *out = rows->x;
    ksv_samples held = ksv_held_rows(rows);
    for (size_t i = 0; i < held.count; i++)
        for (size_t k = 0; k < encoding->count; k++) {
            const ksv_input *input = &encoding->inputs[k];
            double value = ksv_row(&held, i)[k];
            if (input->scale != 0)
                *out++ = ((isnan(value) ? input->mean : fenced(input, value)) - input->shift) /
                         input->scale;
        }
    for (size_t i = 0; i < rows->count; i++) {
        ksv_functional functional = ksv_functional_of(rows, i);
        double *y = ksv_targets(rows, i);
        for (size_t k = 0; k < encoding->outputs; k++)
            y[k] = functional == KSV_VALUE ? y[k] - encoding->targets[k].shift
                                           : y[k] * stretch_of(encoding, functional);
    }
    rows->inputs = ksv_encoding_width(encoding);
}

size_t ksv_encoding_width(const ksv_encoding *encoding) {
    size_t width = 0;
    for (size_t k = 0; k < encoding->count; k++)
        width += encoding->inputs[k].scale != 0;
    return width;
}

size_t *ksv_input_groups(ksv_scope *scope, const ksv_encoding *encoding, size_t inputs) {
    size_t *groups = ksv_alloc(scope, inputs, sizeof *groups);
    const ksv_input *before = NULL;
    for (size_t k = 0, next = 0; k < inputs; k++) {
        bool joins = false;
        if (encoding) {
            while (encoding->inputs[next].scale == 0)
                next++;
            const ksv_input *input = &encoding->inputs[next++];
            joins = before && before->column == input->column &&
                    ((input->kind == KSV_LEVEL && before->kind == KSV_LEVEL) ||
                     (input->kind == KSV_COSINE && before->kind == KSV_SINE));
            before = input;
        }
        groups[k] = k > 0 ? groups[k - 1] + !joins : 0;
    }
    return groups;
}

void ksv_scaling_undo(const ksv_encoding *encoding, double *x) {
    for (const ksv_input *input = encoding->inputs; input < encoding->inputs + encoding->count;
         input++)
        if (input->scale != 0) {
            *x = *x * input->scale + input->shift;
            x++;
        }
}
