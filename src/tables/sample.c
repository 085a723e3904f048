#include "tables/sample.h"

enum { MOST_ROWS = 200, ROWS_SHOWN = 10, MOST_CELLS = 1000000 };

bool ksv_sample_row_take(ksv_splitter *splitter, ksv_sample_row *row) {
    splitter->cells = NULL;
    *row = (ksv_sample_row){.before = *splitter};
    if (!ksv_split_row(splitter))
        return false;
    row->split = *splitter;
    for (size_t i = 0; i < splitter->count; i++) {
        row->numbers += isnan(ksv_number_in(splitter->cells[i])) ? 0 : 1;
        row->texts += ksv_is_text(splitter->cells[i]);
    }
    return true;
}

bool ksv_has_open_quote(const ksv_sample_row *row) {
    for (size_t i = 0; i < row->split.count; i++)
        if (!row->split.cells[i].quote && *row->split.cells[i].start == '"')
            return true;
    return false;
}

/* Rows with numbers outvote titles. */
static void find_usual_width(ksv_sample *self) {
    const ksv_sample_row *end = self->rows + self->count;
    size_t most_votes = 0;
    for (const ksv_sample_row *r = self->rows; r < end; r++) {
        size_t votes = 0;
        for (const ksv_sample_row *other = self->rows; other < end; other++)
            votes += other->split.count != r->split.count ? 0 : other->numbers ? 4 : 1;
        if (votes > most_votes || (votes == most_votes && r->split.count > self->usual)) {
            most_votes = votes;
            self->usual = r->split.count;
        }
    }
    for (const ksv_sample_row *r = self->rows; r < end; r++)
        if (r->split.count == self->usual)
            self->filled = ksv_max(self->filled, r->split.filled);
}

static ksv_sample split_at(ksv_splitter splitter, const ksv_reading *reading, char delimiter) {
    splitter.delimiter = delimiter;
    splitter.is_lenient = true;
    ksv_sample self = {.rows = ksv_alloc(splitter.scope, MOST_ROWS + 1, sizeof(ksv_sample_row)),
                       .reading = reading};
    for (size_t cells = 0; self.count < MOST_ROWS && cells < MOST_CELLS &&
                           ksv_sample_row_take(&splitter, &self.rows[self.count]);
         self.count++)
        cells += splitter.count;
    if (!self.rows[self.count].before.at)
        self.rows[self.count].before = splitter;
    find_usual_width(&self);
    return self;
}

/* A split into several columns is better if its later rows hold no text; then if more rows have the
 * usual width; then if it finds more numbers. Spaces do not split text that has no numbers. */
static double grade(const ksv_sample *self, char delimiter) {
    double usual_rows = 0, numbers = 0, texts = 0;
    for (size_t i = 0; i < self->count; i++) {
        usual_rows += self->rows[i].split.count == self->usual;
        numbers += i < self->count / 2 ? 0 : (double)self->rows[i].numbers;
        texts += i < self->count / 2 ? 0 : (double)self->rows[i].texts;
    }
    if (self->usual < 2 || (delimiter == ' ' && numbers == 0))
        return self->count > 0;
    return 1e12 * (texts == 0) + 1e8 * usual_rows + numbers;
}

/* Commas can mark decimals and also separate cells only if the numbers are quoted. */
static bool quotes_numbers(const ksv_sample *self) {
    for (const ksv_sample_row *r = self->rows; r < self->rows + self->count; r++)
        for (size_t i = 0; i < r->split.count; i++)
            if (r->split.cells[i].quote && !isnan(ksv_number_in(r->split.cells[i])))
                return true;
    return false;
}

/* Then its spaces are within categories or dates, such as Type 1. */
static bool suits_model(const ksv_sample *self) {
    const ksv_description *model = self->reading->model;
    if (!model || model->text_inputs == 0 || self->count == 0 ||
        ksv_has_open_quote(&self->rows[self->count - 1]))
        return false;
    for (const ksv_sample_row *r = self->rows; r < self->rows + ksv_min(self->count, ROWS_SHOWN);
         r++) {
        ksv_hint hint = r->split.count == self->usual ? ksv_row_hint(self, r) : KSV_NO_HINT;
        if (hint == KSV_ITS_NAMES || hint == KSV_ITS_VALUES)
            return true;
    }
    return false;
}

ksv_sample ksv_sample_take(ksv_splitter lines, const ksv_reading *reading) {
    if (reading->delimiter)
        return split_at(lines, reading, reading->delimiter);
    ksv_sample best = split_at(lines, reading, '\t');
    double best_grade = grade(&best, '\t');
    for (const char *delimiter = ";|, "; *delimiter && best_grade < 1e12; delimiter++) {
        if (*delimiter == ' ' && suits_model(&best))
            break;
        ksv_sample tried = split_at(lines, reading, *delimiter);
        if (grade(&tried, *delimiter) > best_grade &&
            (*delimiter != reading->mark || quotes_numbers(&tried))) {
            best = tried;
            best_grade = grade(&tried, *delimiter);
        }
    }
    return best;
}
