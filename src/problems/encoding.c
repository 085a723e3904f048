/* Turns cells into numbers. */
#include "problems/encoding.h"

#include "numeric/elementary.h"

#include <strings.h>

int ksv_cell_compare(const void *a, const void *b) {
    const ksv_cell *first = a, *second = b;
    if (first->text && second->text)
        return strcmp(first->text, second->text);
    if (first->text || second->text)
        return first->text ? 1 : -1;
    return (first->number > second->number) - (first->number < second->number);
}

ksv_cell ksv_encoding_cell(const ksv_encoding *encoding, const ksv_table *table, size_t row,
                           size_t column) {
    ksv_cell cell = ksv_cell_at(table, row, column), marker = encoding->marker;
    bool is_marker =
        cell.text ? marker.text && ksv_equal(cell.text, marker.text) : cell.number == marker.number;
    return is_marker ? (ksv_cell){NAN, NULL} : cell;
}

const char *ksv_cell_text(ksv_scope *scope, ksv_cell cell) {
    return cell.text ? cell.text : ksv_number_text(scope, cell.number);
}

typedef struct {
    ksv_scope *scope;
    const ksv_encoding *encoding;
    const ksv_table *table;
    const size_t *places;
} encoder;

static _Noreturn void refuse(const encoder *self, size_t row, size_t column, const char *reason) {
    const ksv_table *table = self->table;
    if (column == KSV_ABSENT)
        ksv_fail(self->scope, KSV_BAD_INPUT, "%s, line %zu, an input left out as 0: %s",
                 table->path, table->lines[row], reason);
    const char *name =
        table->has_header ? ksv_format(self->scope, " ('%.80s')", table->names[column]) : "";
    ksv_fail(self->scope, KSV_BAD_INPUT, "%s, line %zu, column %zu%s: %s", table->path,
             table->lines[row], column + 1, name, reason);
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
static double encode_cell(const encoder *self, const ksv_input *input, size_t first_row,
                          bool allows_gap) {
    const ksv_encoding *encoding = self->encoding;
    size_t row = first_row + input->offset, column = self->places[input->column];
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
    size_t column = self->places[encoding->functional_column - 1];
    ksv_cell cell = ksv_cell_at(self->table, row, column);
    const char *text = ksv_cell_is_missing(cell) ? "" : ksv_cell_text(self->scope, cell);
    if (strcasecmp(text, "value") == 0)
        return KSV_VALUE;
    if (strcasecmp(text, "laplacian") == 0 && !encoding->is_isotropic)
        refuse(self, row, column,
               "a Laplacian needs a model whose training table had one, so that all its inputs "
               "share one scale");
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
                self, row, self->places[input->column],
                "the training table has no such value in this column; set missing to drop or mean");
        for (size_t k = first; k < end; k++) {
            x[k] = matches > 0 ? x[k] : NAN;
            has_gap |= isnan(x[k]);
        }
    }
    return has_gap;
}

static ksv_encoded encode(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table,
                          bool with_targets) {
    encoder self = {scope, encoding, table,
                    ksv_place_columns(scope, encoding, table, with_targets)};
    size_t span = encoding->target.offset, rows = table->rows > span ? table->rows - span : 0,
           kept = 0;
    ksv_encoded out = {ksv_samples_new(scope, ksv_max(rows, 1), encoding->count),
                       ksv_alloc(scope, rows, sizeof(size_t))};
    for (size_t row = 0; row < rows; row++) {
        double *x = ksv_row(&out.samples, kept);
        for (size_t k = 0; k < encoding->count; k++)
            x[k] = encode_cell(&self, &encoding->inputs[k], row, span > 0 && !with_targets);
        bool has_gap = settle_levels(&self, row, x);
        out.samples.y[kept] = with_targets ? encode_cell(&self, &encoding->target, row, false) : 0;
        if (encoding->functional_column &&
            self.places[encoding->functional_column - 1] != KSV_ABSENT)
            ksv_set_functional(scope, &out.samples.functionals, rows, kept,
                               encode_functional(&self, row));
        out.lines[kept] = table->lines[row + span];
        kept += !isnan(out.samples.y[kept]) && !(has_gap && encoding->missing != KSV_MISSING_MEAN);
    }
    out.samples.count = kept;
    return out;
}

ksv_encoded ksv_encode(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table) {
    return encode(scope, encoding, table, true);
}

ksv_encoded ksv_encode_inputs(ksv_scope *scope, const ksv_encoding *encoding,
                              const ksv_table *table) {
    return encode(scope, encoding, table, false);
}

double ksv_encode_target(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table,
                         size_t row) {
    encoder self = {scope, encoding, table, ksv_place_columns(scope, encoding, table, false)};
    ksv_input own = encoding->target;
    own.offset = 0;
    return self.places[own.column] == KSV_ABSENT ? NAN : encode_cell(&self, &own, row, true);
}
