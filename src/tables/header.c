/* Tells titles and the header from data. */
#include "tables/clues.h"

typedef ksv_sample_row row;

static bool is_spelt_whole(ksv_span cell) {
    return cell.end > cell.start && cell.start + strspn(cell.start, "-0123456789") >= cell.end;
}

/* How the numbers of a row run, from left to right. */
typedef struct {
    double first, step; /* the step is NaN unless it is even */
    bool are_whole, rise;
} run;

static run run_of(const row *r) {
    run found = {.first = NAN, .step = NAN, .are_whole = true, .rise = true};
    double previous = NAN;
    for (size_t i = 0, seen = 0; i < r->split.count; i++) {
        double number = ksv_number_in(r->split.cells[i]), step = number - previous;
        if (isnan(number))
            continue;
        found.are_whole &= is_spelt_whole(r->split.cells[i]);
        found.rise &= !(step <= 0);
        found.first = seen == 0 ? number : found.first;
        found.step = seen++ == 1 || fabs(step - found.step) < 1e-9 * fabs(step) ? step : NAN;
        previous = number;
    }
    return found;
}

static bool counts_years(const row *r) {
    run found = run_of(r);
    return found.are_whole && fabs(found.step) == 1 && found.first >= 1900 && found.first <= 2100;
}

static bool counts_from_0(const row *r) {
    run found = run_of(r);
    return found.are_whole && found.first == 0 && (found.step == 1 || r->numbers == 1);
}

static size_t count_whole_below(const ksv_sample *self, const row *r) {
    size_t count = 0;
    for (r++; r < self->rows + self->count; r++)
        for (size_t i = 0; i < r->split.count; i++)
            count += is_spelt_whole(r->split.cells[i]);
    return count;
}

/* pandas names unnamed columns 0, 1, 2, ..., after an empty cell if it writes the index. Without
 * the index, one or two such numbers could as well be data. */
static bool is_default_header(const ksv_sample *self, const row *r) {
    bool has_index = r->split.cells[0].start == r->split.cells[0].end;
    if (!counts_from_0(r) || r->numbers + has_index != r->split.filled ||
        r + 1 == self->rows + self->count)
        return false;
    if (has_index)
        return !ksv_span_is_missing(r[1].split.cells[0]);
    if (r->numbers >= 3)
        return !run_of(r + 1).are_whole;
    if (self->count > 2 && r[1].numbers > 0 && count_whole_below(self, r) == 0 &&
        self->reading->header == KSV_GUESS_HEADER)
        ksv_fail(r->split.scope, KSV_BAD_INPUT,
                 "%s, line %zu is ambiguous: it could be data, or the numbers that pandas gives "
                 "unnamed columns; set header to true or false",
                 r->split.path, r->split.line);
    return false;
}

/* The words that stand above numbers, and do not mark gaps. */
static size_t count_names(const ksv_sample *self, const row *r) {
    size_t names = 0;
    for (size_t i = 0; i < r->split.count; i++)
        names += ksv_is_word(r->split.cells[i]) &&
                 !ksv_is_marker(self->reading, r->split.cells[i]) &&
                 ksv_has_numbers_below(self, r, i);
    return names;
}

static bool has_header_below(const ksv_sample *self, const row *r) {
    for (r++; r < self->rows + self->count && r->numbers == 0; r++)
        if (ksv_row_hint(self, r) == KSV_ITS_NAMES)
            return true;
    return false;
}

static bool mostly_recurs(const ksv_sample *self, const row *r) {
    size_t values = 0;
    for (size_t i = 0; i < r->split.count; i++)
        values +=
            ksv_is_text(r->split.cells[i]) &&
            (ksv_is_marker(self->reading, r->split.cells[i]) || ksv_recurs_below(self, r, i, 0));
    return 2 * values > r->texts;
}

/* Of a row with no numbers. Strange text is data if the model's numbers are gaps beside it. */
static bool holds_values(const ksv_sample *self, const row *r) {
    ksv_hint hint = ksv_row_hint(self, r);
    if (hint == KSV_ITS_NAMES || has_header_below(self, r))
        return false;
    if (hint == KSV_ITS_VALUES || (count_names(self, r) == 0 && mostly_recurs(self, r)))
        return true;
    if (hint != KSV_STRANGE)
        return false;
    if (r->texts < r->split.count || r > self->rows)
        return true;
    if (self->reading->header == KSV_GUESS_HEADER)
        ksv_fail(r->split.scope, KSV_BAD_INPUT,
                 "%s, line %zu is ambiguous: it holds neither the model's names nor its "
                 "categories; set header to true or false",
                 r->split.path, r->split.line);
    return false;
}

/* A header has words above columns of numbers. Numbers of its own are few, or run as years,
 * wavelengths or column numbers do. */
static bool is_above_data(const ksv_sample *self, const row *r) {
    if (r->texts > 0 && r->split.count != self->usual)
        return r->numbers <= r->texts;
    if (r->texts > 0 && r->numbers == 0)
        return !holds_values(self, r);
    if (counts_years(r) && r + 1 < self->rows + self->count && !counts_years(r + 1))
        return true;
    size_t names = count_names(self, r);
    if (names > 0 && ksv_row_hint(self, r) == KSV_ITS_VALUES)
        return false;
    if (names == 0)
        return is_default_header(self, r);
    run found = run_of(r);
    return names >= r->numbers || counts_from_0(r) ||
           (r->numbers >= 3 && found.rise && (found.are_whole || found.step > 0));
}

size_t ksv_rows_above_data(const ksv_sample *self) {
    size_t count = 0;
    while (count < self->count && is_above_data(self, &self->rows[count]))
        count++;
    return count;
}

static bool fits_as_header(const ksv_sample *self, const row *r) {
    return r->split.filled + 1 >= self->filled && r->split.filled <= self->usual &&
           r->split.filled >= ksv_min(2, self->filled);
}

/* Text right above the data may be a header that does not fit, and is then not passed over. */
static void refuse_misfit(const ksv_sample *self, const row *data) {
    const ksv_splitter *above = &data[-1].split;
    bool may_be_decimals =
        above->delimiter == ',' && above->filled < self->filled && run_of(data).are_whole;
    bool is_title = above->delimiter == ' '
                        ? above->filled < self->filled
                        : above->filled == 1 && !(may_be_decimals && self->usual == 2);
    if (is_title)
        return;
    const row *misfit = data;
    while (misfit->split.count == above->count && misfit + 1 < self->rows + self->count)
        misfit++;
    ksv_fail(above->scope, KSV_BAD_INPUT,
             "%s, line %zu is ragged: it has %zu cells, and the header on line %zu has %zu; %s",
             above->path, misfit->split.line, misfit->split.filled, above->line, above->filled,
             may_be_decimals ? "if the commas mark decimals, set decimal to comma"
                             : "if that is a title, set skip or put # before it");
}

/* Of two like rows with no gap between them, the second is not passed over: it may be data. */
const ksv_sample_row *ksv_find_header(const ksv_sample *self, size_t rows_above) {
    const row *header = NULL, *data = &self->rows[rows_above];
    for (const row *r = self->rows; r < data; r++)
        if (fits_as_header(self, r) && (!header || r->split.follows_gap || self->filled == 1 ||
                                        r->split.filled > header->split.filled))
            header = r;
    if (!header && rows_above > 0 && !data->split.follows_gap)
        refuse_misfit(self, data);
    return header;
}
