#include "tables/verbatim.h"

#include "prepare/names.h"
#include "prepare/schema.h"
#include "tables/clues.h"

/* NULL without settings. */
static const ksv_role *roles_of(ksv_scope *scope, const ksv_reading *reading, ksv_table head) {
    head.rows = 0;
    return reading->settings ? ksv_named_roles(scope, reading->settings, &head) : NULL;
}

static unsigned markers_among(const ksv_description *model) {
    unsigned markers = 0;
    for (size_t i = 0; model && i < model->categories; i++)
        markers |= ksv_marker_bit(model->category_texts[i], strlen(model->category_texts[i]));
    return markers;
}

ksv_verbatim *ksv_verbatim_of(ksv_scope *scope, const ksv_reading *reading, const ksv_table *head) {
    ksv_verbatim *columns = ksv_alloc(scope, head->columns, sizeof *columns);
    if (reading->verbatim)
        return memcpy(columns, reading->verbatim, head->columns * sizeof *columns);
    ksv_scope *brief = ksv_scope_child(scope);
    const ksv_role *roles = roles_of(brief, reading, *head);
    unsigned known = reading->is_test_file ? KSV_ALL_MARKERS : markers_among(reading->model);
    for (size_t i = 0; i < head->columns && !reading->as_format_2; i++) {
        bool is_named =
            roles &&
            (roles[i] == KSV_CATEGORICAL || (roles[i] == KSV_TARGET && reading->has_classes) ||
             (roles[i] == KSV_UNDECIDED && head->names && ksv_is_identifier_name(head->names[i])));
        columns[i] = (ksv_verbatim){.numbers = is_named || reading->keeps_spellings ||
                                               (head->is_categorical && head->is_categorical[i]),
                                    .bare = known,
                                    .quoted = known};
    }
    ksv_scope_free(brief);
    return columns;
}

bool ksv_is_plain_number(ksv_span cell) {
    const ptrdiff_t most_digits = 15;
    const char *digits = cell.start + (*cell.start == '-');
    return digits + strspn(digits, "0123456789") >= cell.end && cell.end - digits <= most_digits &&
           (*digits != '0' || cell.end == cell.start + 1);
}

void ksv_count_cell(ksv_cell_counts *self, ksv_span cell, double number) {
    self->bare_cells += !cell.quote && cell.end > cell.start;
    if (!isnan(number)) {
        self->numbers++;
        self->has_lost_spellings = self->has_lost_spellings || !ksv_is_plain_number(cell);
        return;
    }
    unsigned marker = ksv_marker_bit(cell.start, (size_t)(cell.end - cell.start));
    if (marker == KSV_NA)
        ++*(cell.quote ? &self->quoted_na : &self->bare_na);
    self->quoted_markers += marker && cell.quote;
    self->texts += !marker && cell.end > cell.start;
    self->bare_texts += !marker && cell.end > cell.start && !cell.quote;
}

/* How the file writes its gaps. */
typedef struct {
    bool quotes_mark_text; /* as in R's files, where "NA" is text and NA is a gap */
    bool has_na_among_numbers;
} habits;

static habits habits_of(const ksv_cell_counts *counts, size_t columns) {
    bool has_bare_cells = false, quotes_gaps = false, has_na = false;
    for (const ksv_cell_counts *column = counts; column < counts + columns; column++) {
        bool is_numeric = column->numbers > 0 && column->texts == 0;
        has_bare_cells |= column->bare_cells > 0;
        quotes_gaps |= is_numeric && column->quoted_markers > 0;
        has_na |= is_numeric && column->bare_na + column->quoted_na > 0;
    }
    return (habits){.quotes_mark_text = has_bare_cells && !quotes_gaps,
                    .has_na_among_numbers = has_na};
}

/* The cells that may be the text NA, or may be gaps. */
static size_t doubtful_na(const ksv_cell_counts *column, habits file) {
    if (file.has_na_among_numbers)
        return 0;
    if (!file.quotes_mark_text)
        return column->bare_na + column->quoted_na;
    return column->bare_texts > 0 && column->quoted_na == 0 ? column->bare_na : 0;
}

static void refuse_doubtful_class(ksv_scope *scope, const ksv_reading *reading,
                                  const ksv_table *head, size_t column, size_t doubtful) {
    const size_t least_rows = 5, rows_for_each = 20;
    char na[] = "NA";
    if (doubtful < least_rows || doubtful * rows_for_each < head->rows || !reading->settings ||
        ksv_is_marker(reading, (ksv_span){.start = na, .end = na + 2}) ||
        roles_of(scope, reading, *head)[column] != KSV_TARGET)
        return;
    ksv_fail(scope, KSV_BAD_INPUT,
             "%s is ambiguous: in %zu of %zu rows the target '%.80s' is NA, which could be a class "
             "or a gap; set na to text or gap",
             head->source, doubtful, head->rows, ksv_column_names(scope, head)[column]);
}

bool ksv_review_verbatim(ksv_scope *scope, const ksv_reading *reading, const ksv_table *head,
                         const ksv_cell_counts *counts, ksv_verbatim *columns) {
    habits file = habits_of(counts, head->columns);
    bool has_grown = false;
    for (size_t i = 0; i < head->columns; i++) {
        const ksv_cell_counts *own = &counts[i];
        if (own->texts <= own->numbers)
            continue;
        ksv_verbatim before = columns[i], *after = &columns[i];
        after->numbers |= own->has_lost_spellings;
        if (reading->na == KSV_NA_IS_TEXT && own->bare_na + own->quoted_na > 0) {
            after->bare |= KSV_NA;
            after->quoted |= KSV_NA;
        }
        if (file.quotes_mark_text && own->quoted_na > 0)
            after->quoted |= KSV_NA;
        if (reading->na == KSV_GUESS_NA && !(after->bare & KSV_NA) &&
            !(head->is_categorical && head->is_categorical[i]))
            refuse_doubtful_class(scope, reading, head, i, doubtful_na(own, file));
        has_grown |= after->numbers != before.numbers || after->bare != before.bare ||
                     after->quoted != before.quoted;
    }
    return has_grown;
}
