#include "tables/reader.h"

#include "prepare/date_trend.h"
#include "system/hdf5.h"
#include "system/text_file.h"
#include "tables/arff.h"
#include "tables/hdf5_table.h"
#include "tables/libsvm.h"
#include "tables/totals.h"

#define MOST_BYTES ((size_t)8 << 30)
enum {
    HEAD_BYTES = 8 << 20,
    BLOCK_BYTES = 1 << 18,
    MOST_LINES_ABOVE = 200,
    MOST_LINES_IN_CELL = 1000
};

struct ksv_reader {
    ksv_scope *scope;
    ksv_reading reading;
    ksv_reading_pace pace;
    ksv_table head; /* with the count of rows so far */
    bool has_ended;
    size_t filled_rows;     /* of delimited text */
    ksv_hdf5_table *arrays; /* NULL for a text */
    ksv_window window;
    ksv_dialect dialect;
    ksv_date_trend index;
    ksv_libsvm *sparse; /* NULL unless the text is LIBSVM */
};

/* A quoted cell may go on in the next window, but one that never closes must not hold it up. */
static void slide(ksv_reader *self, size_t bytes) {
    ksv_splitter *rows = &self->dialect.body;
    size_t open_lines = 0;
    for (const char *at = rows->at; (at = strchr(at, '\n')) && open_lines < MOST_LINES_IN_CELL;
         at++)
        open_lines++;
    rows->at = ksv_window_slide(&self->window, rows->at, bytes);
    rows->goes_on = !ksv_window_is_last(&self->window) && open_lines < MOST_LINES_IN_CELL;
}

/* The lines of the text, from the first that `skip` leaves. */
static ksv_splitter skip_lines(ksv_scope *scope, ksv_window *window, size_t skip) {
    ksv_splitter lines = ksv_splitter_new(scope, window->path, ksv_window_text(window), ' ');
    while (lines.next_line <= skip && (*lines.at || !ksv_window_is_last(window))) {
        if (!*lines.at)
            lines.at = ksv_window_slide(window, lines.at, 0);
        ksv_skip_line(&lines);
    }
    return lines;
}

/* The dialect comes from the lines up to the first that holds data. False if there is none. */
static bool await_data(ksv_reader *self) {
    const ksv_splitter *rows = &self->dialect.body;
    size_t lines = 0;
    for (; lines <= MOST_LINES_ABOVE && !ksv_window_is_last(&self->window);
         lines += *rows->at != 0) {
        slide(self, 0);
        if (ksv_has_data(*rows, &self->reading, ksv_window_is_last(&self->window)))
            return true;
    }
    if (rows->at[strcspn(rows->at, "\n")] && strchr(rows->at, '\n')[1])
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s has no row of delimited data in its first lines; set skip or header",
                 rows->path);
    return false;
}

static void recognise_format(ksv_reader *self) {
    slide(self, self->pace == KSV_WHOLE ? MOST_BYTES : HEAD_BYTES);
    ksv_splitter lines = self->dialect.body;
    if (self->pace == KSV_WHOLE && !ksv_window_is_last(&self->window))
        ksv_fail(self->scope, KSV_BAD_INPUT, "%s is larger than the limit of %zu MB", lines.path,
                 MOST_BYTES >> 20);
    bool is_arff = ksv_arff_dialect(lines, &self->reading, &self->dialect);
    if (!is_arff && !self->reading.delimiter && self->reading.header != KSV_HAS_HEADER)
        self->sparse = ksv_libsvm_recognise(&self->dialect.body, &self->reading);
    if (!is_arff && !self->sparse)
        self->dialect = ksv_dialect_of(lines, &self->reading, false);
}

static void choose_verbatim(ksv_reader *self) {
    const ksv_reading *reading = &self->reading;
    ksv_dialect *dialect = &self->dialect;
    dialect->verbatim = ksv_verbatim_of(self->scope, reading, &self->head);
    if (reading->as_format_2 || reading->verbatim)
        return;
    bool sees_all = self->pace == KSV_WHOLE || self->pace == KSV_FOR_PAGES;
    if (sees_all && !reading->model)
        dialect->counts = ksv_alloc(self->scope, self->head.columns, sizeof *dialect->counts);
    for (size_t i = 0; i < self->head.columns; i++) {
        ksv_verbatim *kept = &dialect->verbatim[i];
        unsigned markers =
            dialect->declared_markers && !reading->model ? dialect->declared_markers[i] : 0;
        if (reading->na == KSV_NA_IS_TEXT && (!dialect->counts || reading->is_test_file))
            markers |= KSV_NA;
        kept->quoted |= markers;
        kept->bare = dialect->quotes_texts && !dialect->declared_markers
                         ? markers
                         : (kept->bare | markers) & ~(unsigned)KSV_QUESTION_MARK;
    }
}

static ksv_reader *new_reader(ksv_scope *scope, const ksv_reading *reading, ksv_reading_pace pace) {
    ksv_reader *self = ksv_alloc(scope, 1, sizeof *self);
    *self = (ksv_reader){.scope = scope, .reading = *reading, .pace = pace};
    return self;
}

ksv_reader *ksv_reader_of_text(ksv_scope *scope, const char *name, ksv_fetch *fetch, void *source,
                               const ksv_reading *reading, ksv_reading_pace pace) {
    ksv_reader *self = new_reader(scope, reading, pace);
    self->window =
        (ksv_window){.path = name, .fetch = fetch, .source = source, .held = ksv_buffer_new(scope)};
    self->dialect.body = skip_lines(scope, &self->window, reading->skip);
    if (pace != KSV_LIVE_ROWS)
        recognise_format(self);
    else if (await_data(self))
        self->dialect = ksv_dialect_of(self->dialect.body, &self->reading, true);
    else
        self->has_ended = true;
    self->dialect.watches_mark = pace != KSV_WHOLE && !reading->mark;
    if (self->sparse || self->has_ended)
        return self;
    self->head = ksv_dialect_head(scope, &self->dialect);
    choose_verbatim(self);
    return self;
}

static bool fetch_from_file(void *file, ksv_buffer *text) {
    return ksv_text_file_read(file, text);
}

static ksv_reader *open_text(ksv_scope *scope, const char *path, const ksv_reading *reading,
                             ksv_reading_pace pace) {
    return ksv_reader_of_text(scope, path, fetch_from_file, ksv_text_file_open(scope, path),
                              reading, pace);
}

/* A pass of its own finds the notation that reading the file whole would. */
static void settle_notation(ksv_reader *self, const char *path) {
    ksv_notation *notation = &self->dialect.notation;
    if (self->sparse || notation->is_given || self->dialect.body.is_arff)
        return;
    *notation =
        (ksv_notation){.mark = '.', .shown = ksv_alloc(self->scope, self->dialect.body.width, 1)};
    ksv_scope *scope = ksv_scope_child(self->scope);
    ksv_reader *scout = open_text(scope, path, &self->reading, KSV_IN_BLOCKS);
    ksv_votes votes = {0};
    while (ksv_notation_poll(notation, &votes, &scout->dialect.body) &&
           !ksv_window_is_last(&scout->window))
        slide(scout, BLOCK_BYTES);
    ksv_scope_free(scope);
    self->dialect.watches_mark = false;
    self->head = ksv_dialect_head(self->scope, &self->dialect);
}

ksv_reader *ksv_reader_open(ksv_scope *scope, const char *path, const ksv_reading *reading,
                            ksv_reading_pace pace) {
    if (!ksv_is_hdf5(path)) {
        ksv_reader *text = open_text(scope, path, reading, pace);
        if (pace == KSV_FOR_PAGES)
            settle_notation(text, path);
        return text;
    }
    ksv_reader *self = new_reader(scope, reading, pace);
    self->arrays = ksv_hdf5_table_open(ksv_scope_child(scope), path, &self->reading);
    self->head = *ksv_hdf5_table_head(self->arrays);
    self->head.rows = 0;
    return self;
}

/* False at the end of the text. */
static bool refill(ksv_reader *self) {
    self->has_ended = ksv_window_is_last(&self->window);
    if (self->has_ended)
        return false;
    slide(self, self->pace == KSV_LIVE_ROWS ? 0 : BLOCK_BYTES);
    if (!self->sparse && self->pace != KSV_FOR_PAGES)
        ksv_notation_learn(&self->dialect.notation, self->dialect.body);
    return true;
}

static void follow_index(ksv_reader *self) {
    char *text = ksv_span_copy(self->scope, self->dialect.body.cells[0]);
    ksv_date_trend_add(&self->index, text, KSV_ANY_ORDER);
    ksv_release(text);
}

static ksv_table *next_delimited(ksv_reader *self, ksv_scope *scope, size_t most) {
    ksv_splitter *rows = &self->dialect.body;
    ksv_table *table = ksv_alloc(scope, 1, sizeof *table);
    *table = self->head;
    table->rows = 0;
    ksv_builder builder = {.scope = scope, .table = table};
    if (self->head.rows >= most) /* an earlier block was full, so this one probably will be */
        table->numbers = ksv_alloc(scope, most, table->columns * sizeof(double));
    bool trims = self->pace == KSV_WHOLE || self->pace == KSV_FOR_PAGES;
    while (table->rows < most) {
        if (!ksv_split_row(rows)) {
            if (!refill(self))
                break;
        } else if (rows->filled > 0 || self->filled_rows > 0 || !trims) {
            if (self->reading.is_series && self->dialect.indices > 0 && rows->filled > 0)
                follow_index(self);
            ksv_dialect_add_row(&self->dialect, &builder);
            self->filled_rows =
                rows->filled > 0 ? self->head.rows + table->rows : self->filled_rows;
        }
    }
    table->rows = self->pace == KSV_WHOLE ? self->filled_rows : table->rows;
    ksv_refuse_falling_dates(scope, self->index, rows->path, NULL);
    return table;
}

static ksv_table *next_sparse(ksv_reader *self, ksv_scope *scope, size_t cells, size_t width) {
    ksv_table *table = ksv_libsvm_read(self->sparse, &self->dialect.body, scope, cells, width);
    size_t rows = self->head.rows;
    self->head = ksv_libsvm_head(self->sparse);
    self->head.rows = rows;
    if (table->rows == 0 || !*self->dialect.body.at)
        refill(self);
    return table;
}

static ksv_table *next_arrays(ksv_reader *self, ksv_scope *scope, size_t most) {
    size_t left = ksv_hdf5_table_head(self->arrays)->rows - self->head.rows;
    self->has_ended = left <= most;
    return ksv_hdf5_table_read(self->arrays, scope, self->head.rows, ksv_min(left, most));
}

ksv_table *ksv_reader_next(ksv_reader *self, ksv_scope *scope, size_t cells, size_t width) {
    size_t most = ksv_block_rows(cells, ksv_max(width, self->head.columns));
    ksv_table *table = self->arrays   ? next_arrays(self, scope, most)
                       : self->sparse ? next_sparse(self, scope, cells, width)
                                      : next_delimited(self, scope, most);
    self->head.rows += table->rows;
    if (self->has_ended && self->head.rows == 0 && self->pace != KSV_LIVE_ROWS)
        ksv_fail(scope, KSV_BAD_INPUT, "%s has no rows", table->source);
    return table;
}

bool ksv_reader_has_ended(const ksv_reader *self) {
    return self->has_ended;
}

ksv_table ksv_reader_summary(const ksv_reader *self) {
    ksv_table summary = self->head;
    size_t comments = self->dialect.body.comments, marked = self->dialect.body.marked_rows;
    if (self->sparse || self->dialect.body.is_arff)
        return summary;
    if (comments)
        summary.form = ksv_format(self->scope, "%s, %zu comment line%s", summary.form, comments,
                                  comments > 1 ? "s" : "");
    if (marked)
        summary.form = ksv_format(self->scope, "%s, %zu row%s with # or %% in front", summary.form,
                                  marked, marked > 1 ? "s" : "");
    return summary;
}

size_t ksv_reader_filled_rows(const ksv_reader *self) {
    return self->arrays || self->sparse ? self->head.rows : self->filled_rows;
}

bool ksv_reader_is_sparse(const ksv_reader *self) {
    return self->sparse != NULL;
}

bool ksv_reader_has_decimal_commas(const ksv_reader *self) {
    return self->dialect.notation.mark == ',';
}

const ksv_verbatim *ksv_reader_review(ksv_reader *self) {
    const ksv_cell_counts *counts = self->dialect.counts;
    self->dialect.counts = NULL;
    return counts && ksv_review_verbatim(self->scope, &self->reading, &self->head, counts,
                                         self->dialect.verbatim)
               ? self->dialect.verbatim
               : NULL;
}

void ksv_table_finish(ksv_scope *scope, ksv_table *table, bool is_text) {
    if (is_text && ksv_ends_with_totals(table)) {
        table->rows--;
        table->form = ksv_format(scope, "%s, a line of totals left out", table->form);
    }
    ksv_refuse_repeated_names(scope, table);
}

ksv_table *ksv_reader_all(ksv_reader *self) {
    ksv_splitter start = self->dialect.body;
    start.cells = NULL;
    ksv_scope *own = ksv_scope_child(self->scope);
    ksv_table *table = ksv_reader_next(self, own, SIZE_MAX, 0);
    if (ksv_reader_review(self)) {
        ksv_scope_free(own);
        self->dialect.body = start;
        self->head.rows = self->filled_rows = 0;
        table = ksv_reader_next(self, self->scope, SIZE_MAX, 0);
    }
    table->form = ksv_reader_summary(self).form;
    ksv_table_finish(self->scope, table, !self->arrays);
    ksv_release(self->window.held.data);
    return table;
}

ksv_table *ksv_table_read(ksv_scope *scope, const char *path, const ksv_reading *reading) {
    return ksv_reader_all(ksv_reader_open(scope, path, reading, KSV_WHOLE));
}
