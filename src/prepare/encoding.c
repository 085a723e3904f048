/* Turns cells into numbers. */
#include "prepare/encoding.h"

#include "numeric/elementary.h"

#include <strings.h>

ksv_cell ksv_encoding_cell(const ksv_encoding *encoding, const ksv_table *table, size_t row,
                           size_t column) {
    ksv_cell cell = ksv_cell_at(table, row, column), marker = encoding->marker;
    bool is_marker =
        cell.text ? marker.text && ksv_equal(cell.text, marker.text) : cell.number == marker.number;
    return is_marker ? (ksv_cell){NAN, NULL} : cell;
}

typedef struct {
    ksv_scope *scope;
    const ksv_encoding *encoding;
    const ksv_table *table;
    const size_t *input_places; /* the table's column for each input */
    size_t target_place, functional_place;
    size_t span; /* rows from a series' first input to its target; 0 if each row stands alone */
} encoder;

static encoder encoder_for(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table,
                           bool needs_target) {
    const size_t *places = ksv_place_columns(scope, encoding, table, needs_target);
    size_t *input_places = ksv_alloc(scope, encoding->count, sizeof *input_places);
    for (size_t k = 0; k < encoding->count; k++)
        input_places[k] = places[encoding->inputs[k].column];
    return (encoder){.scope = scope,
                     .encoding = encoding,
                     .table = table,
                     .input_places = input_places,
                     .target_place = places[encoding->target.column],
                     .functional_place = encoding->functional_column
                                             ? places[encoding->functional_column - 1]
                                             : KSV_ABSENT,
                     .span = encoding->target.offset};
}

static _Noreturn void refuse(const encoder *self, size_t row, size_t column, const char *reason) {
    const ksv_table *table = self->table;
    const char *place = ksv_row_place(self->scope, table, row);
    if (column == KSV_ABSENT)
        ksv_fail(self->scope, KSV_BAD_INPUT, "%s, an input left out as 0: %s", place, reason);
    const char *name =
        table->names ? ksv_format(self->scope, " ('%.80s')", table->names[column]) : "";
    ksv_fail(self->scope, KSV_BAD_INPUT, "%s, column %zu%s: %s", place, column + 1, name, reason);
}

static const char *explain_text(ksv_scope *scope, const char *text, bool is_target) {
    if (text[strspn(text, "+-0123456789.,' ")] == '\0' && strpbrk(text, "0123456789") &&
        strpbrk(text, ","))
        return ksv_format(scope,
                          "'%.40s' is ambiguous: its comma could mark decimals or thousands; save "
                          "the numbers with a decimal point and no thousands separator",
                          text);
    if (is_target)
        return ksv_format(scope,
                          "the target '%.40s' is not a number; set target to another column, task "
                          "to classification, or missing_value to this text",
                          text);
    return ksv_format(scope,
                      "'%.40s' is not a number; list the column under ignore or categorical, or "
                      "set missing_value to this text",
                      text);
}

/* NaN for a missing cell that the settings allow. */
static double encode_cell(const encoder *self, const ksv_input *input, size_t row, size_t column,
                          bool allows_gap) {
    const ksv_encoding *encoding = self->encoding;
    ksv_cell cell = column == KSV_ABSENT ? (ksv_cell){0}
                                         : ksv_encoding_cell(encoding, self->table, row, column);
    if (ksv_cell_is_missing(cell)) {
        if (encoding->missing == KSV_MISSING_ERROR && !allows_gap)
            refuse(self, row, column,
                   "the cell is missing; set missing to drop or mean, or list the column under "
                   "ignore");
        return NAN;
    }
    if (!ksv_cell_is_missing(input->level))
        return ksv_cell_compare(&cell, &input->level) == 0;
    if (input->column == encoding->target.column && encoding->is_classification) {
        for (size_t i = 0; i < 2; i++)
            if (ksv_cell_compare(&cell, &encoding->labels[i]) == 0)
                return i ? 1 : -1;
        refuse(self, row, column,
               ksv_format(self->scope,
                          "'%.40s' is neither of the labels %.40s and %.40s (a new stream takes "
                          "others from --set 'labels=[A,B]')",
                          ksv_cell_text(self->scope, cell),
                          ksv_cell_text(self->scope, encoding->labels[0]),
                          ksv_cell_text(self->scope, encoding->labels[1])));
    }
    if (cell.text)
        refuse(self, row, column,
               explain_text(self->scope, cell.text, input->column == encoding->target.column));
    if (fabs(cell.number) > KSV_LARGEST)
        refuse(self, row, column,
               "the number is beyond the limit of 1e100; if it marks a gap, set missing_value");
    if (input->is_logged && cell.number <= 0)
        refuse(self, row, column,
               ksv_format(self->scope,
                          "cannot take the logarithm of %g; remove the column from log",
                          cell.number));
    return input->is_logged ? ksv_log(cell.number) : cell.number;
}

static ksv_functional encode_functional(const encoder *self, size_t row) {
    const ksv_encoding *encoding = self->encoding;
    size_t column = self->functional_place;
    ksv_cell cell = ksv_cell_at(self->table, row, column);
    const char *text = ksv_cell_is_missing(cell) ? "" : ksv_cell_text(self->scope, cell);
    if (strcasecmp(text, "value") == 0)
        return KSV_VALUE;
    if (strcasecmp(text, "laplacian") == 0 && !encoding->is_isotropic)
        refuse(self, row, column, KSV_LAPLACIAN_NEEDS);
    if (strcasecmp(text, "laplacian") == 0)
        return KSV_LAPLACIAN;
    if (strncasecmp(text, "d:", 2) != 0)
        refuse(self, row, column,
               ksv_format(self->scope,
                          "unknown functional '%.40s'; write value, laplacian or d:NAME", text));
    const char *name = text + 2 + strspn(text + 2, " ");
    for (size_t k = 0; k < encoding->count; k++)
        if (ksv_equal(encoding->columns[encoding->inputs[k].column], name))
            return KSV_DERIVATIVE(k);
    refuse(self, row, column,
           ksv_format(self->scope, "there is no input column '%.40s' to take a derivative along",
                      name));
}

/* A value that training never saw is refused, or counts as missing. */
static bool settle_levels(const encoder *self, size_t row, double *x) {
    const ksv_encoding *encoding = self->encoding;
    bool has_gap = false;
    for (size_t first = 0, end = 0; first < encoding->count; first = end) {
        const ksv_input *input = &encoding->inputs[first];
        double matches = ksv_cell_is_missing(input->level);
        for (end = first; end < encoding->count && encoding->inputs[end].column == input->column;
             end++)
            matches += x[end] != 0;
        if (matches == 0 && encoding->missing == KSV_MISSING_ERROR)
            refuse(
                self, row, self->input_places[first],
                "the training table has no such value in this column; set missing to drop or mean");
        for (size_t k = first; k < end; k++) {
            x[k] = matches > 0 ? x[k] : NAN;
            has_gap |= isnan(x[k]);
        }
    }
    return has_gap;
}

static ksv_encoded encode(const encoder *self, bool with_targets) {
    const ksv_encoding *encoding = self->encoding;
    size_t span = self->span, rows = self->table->rows > span ? self->table->rows - span : 0,
           kept = 0;
    ksv_encoded out = {ksv_samples_new(self->scope, rows, encoding->count),
                       ksv_alloc(self->scope, rows, sizeof(size_t))};
    for (size_t row = 0; row < rows; row++) {
        double *x = ksv_row(&out.samples, kept);
        for (size_t k = 0; k < encoding->count; k++)
            x[k] = encode_cell(self, &encoding->inputs[k],
                               span ? row + encoding->inputs[k].offset : row, self->input_places[k],
                               span > 0 && !with_targets);
        bool has_gap = settle_levels(self, row, x);
        out.samples.y[kept] = with_targets ? encode_cell(self, &encoding->target, row + span,
                                                         self->target_place, false)
                                           : 0;
        if (self->functional_place != KSV_ABSENT)
            ksv_set_functional(self->scope, &out.samples.functionals, rows, kept,
                               encode_functional(self, row));
        out.rows[kept] = row + span;
        kept += !isnan(out.samples.y[kept]) && !(has_gap && encoding->missing != KSV_MISSING_MEAN);
    }
    out.samples.count = kept;
    return out;
}

ksv_encoded ksv_encode(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table) {
    encoder self = encoder_for(scope, encoding, table, true);
    return encode(&self, true);
}

ksv_encoded ksv_encode_inputs(ksv_scope *scope, const ksv_encoding *encoding,
                              const ksv_table *table) {
    encoder self = encoder_for(scope, encoding, table, false);
    return encode(&self, false);
}

ksv_encoded ksv_encode_placed(ksv_scope *scope, const ksv_encoding *encoding,
                              const ksv_table *table, const size_t *places) {
    return encode(&(encoder){.scope = scope,
                             .encoding = encoding,
                             .table = table,
                             .input_places = places,
                             .functional_place = KSV_ABSENT},
                  false);
}

double *ksv_encode_targets(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table) {
    encoder self = encoder_for(scope, encoding, table, false);
    double *targets = ksv_alloc(scope, table->rows, sizeof *targets);
    for (size_t row = 0; row < table->rows; row++)
        targets[row] = self.target_place == KSV_ABSENT
                           ? NAN
                           : encode_cell(&self, &encoding->target, row, self.target_place, true);
    return targets;
}

void ksv_spread_answers(const ksv_encoded *rows, double *answers, size_t count) {
    for (size_t row = count, left = rows->samples.count; row-- > 0;) {
        bool has_answer = left > 0 && (rows->rows ? rows->rows[left - 1] : left - 1) == row;
        answers[row] = has_answer ? answers[--left] : NAN;
    }
}

void ksv_choose_labels(const ksv_encoding *encoding, double *answers, size_t count) {
    for (size_t i = 0; i < count && encoding->is_classification; i++)
        answers[i] = isnan(answers[i]) ? NAN : (double)(answers[i] > 0);
}
