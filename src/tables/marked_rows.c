#include "tables/marked_rows.h"

#include "prepare/names.h"
#include "prepare/times.h"

#include <ctype.h>

enum { MOST_LINES_TRIED = 1000 };

/* As S3 and S12 do. */
static bool differ_in_digits_alone(const char *text, ksv_span cell) {
    for (const char *at = cell.start;; at++, text++) {
        text += strspn(text, "0123456789");
        while (at < cell.end && *at >= '0' && *at <= '9')
            at++;
        if (at == cell.end || *at != *text)
            return at == cell.end && !*text;
    }
}

/* Such as #red where rows begin with red, or a model knows red and not #red. A space after the mark
 * also sets an id apart from those like it. */
static bool was_a_row(const ksv_sample *self, const ksv_sample_row *data, const char *cell) {
    const ksv_description *model = self->reading->model;
    const char *rest = cell + 1 + strspn(cell + 1, " ");
    bool is_spaced = rest > cell + 1;
    if (model && (!is_spaced || ksv_is_category(model, cell) || ksv_is_category(model, rest)))
        return ksv_is_category(model, rest) && !ksv_is_category(model, cell);
    for (const ksv_sample_row *r = data; r < self->rows + self->count; r++) {
        ksv_span first = r->split.cells[0];
        if (is_spaced ? !ksv_span_is_missing(first) && differ_in_digits_alone(rest, first)
                      : ksv_span_spells(first, rest, strlen(rest)) && ksv_is_text(first))
            return true;
    }
    return false;
}

static ksv_span first_cell(const ksv_splitter *lines) {
    return (ksv_span){.start = lines->at,
                      .end = lines->at +
                             strcspn(lines->at, (char[]){lines->delimiter, '\r', '\n', 0})};
}

/* Of the lines that begin with this mark and a space, or with 0 of those with a mark and no space.
 * % GDP beside GDP is a name of its own, so after a percent sign only an id counts. */
static bool has_rows_commented_out(const ksv_sample *self, const ksv_sample_row *data, char mark) {
    ksv_splitter lines = data->before;
    for (size_t tried = 0; *lines.at && tried < MOST_LINES_TRIED; ksv_skip_line(&lines)) {
        if (*lines.at != '#' && *lines.at != '%')
            continue;
        tried++;
        ksv_span cell = first_cell(&lines);
        bool is_meant = !mark ? lines.at[1] != ' '
                              : *lines.at == mark && lines.at[1] == ' ' &&
                                    *cell.end == lines.delimiter &&
                                    (mark == '#' || isdigit((unsigned char)cell.end[-1]));
        if (is_meant && cell.end > cell.start &&
            was_a_row(self, data, ksv_span_copy(lines.scope, cell)))
            return true;
    }
    return false;
}

/* Such as "# mean" and "# count": they come last, and neither repeats nor is a known category. */
static bool has_only_footers(const ksv_sample *self, const ksv_sample_row *data) {
    const char *before = NULL;
    for (ksv_splitter lines = data->before; *lines.at; ksv_skip_line(&lines)) {
        if (!ksv_starts_with(lines.at, "# ")) {
            if (before && !strchr("#%\r\n", *lines.at))
                return false;
            continue;
        }
        if (before && differ_in_digits_alone(before, first_cell(&lines)))
            return false;
        before = ksv_span_copy(lines.scope, first_cell(&lines));
        if (self->reading->model && ksv_is_category(self->reading->model, before))
            return false;
    }
    return before != NULL;
}

/* Dates are no ids, so a marked one was a row. */
static bool begins_with_dates(const ksv_sample *self, const ksv_sample_row *data) {
    return data < self->rows + self->count &&
           !isnan(ksv_time_parse(ksv_span_copy(data->before.scope, data->split.cells[0]),
                                 KSV_ANY_ORDER));
}

/* Whether the first column may hold an id that begins as a comment does. */
static bool begins_with_ids(const ksv_sample *self, const ksv_sample_row *data, size_t width,
                            const char *name, bool has_header) {
    const ksv_description *model = self->reading->model;
    for (const ksv_sample_row *r = data; r < self->rows + self->count; r++)
        if (ksv_is_text(r->split.cells[0]))
            return true;
    ksv_scope *scope = self->rows->before.scope;
    if (!name || ksv_is_identifier_name(name))
        return true;
    for (const char *const *ignored = self->reading->ignored; ignored && *ignored; ignored++)
        if (ksv_equal(*ignored, "1") || ksv_name_matches(scope, *ignored, name))
            return true;
    if (model && has_header && model->column_names)
        return ksv_kind_of_column(scope, model, name) != KSV_NUMBER_COLUMN;
    return model && ksv_kind_at(model, width, 0) != KSV_NUMBER_COLUMN;
}

static size_t count_most_texts(const ksv_sample *self, const ksv_sample_row *data) {
    size_t most = 1;
    for (const ksv_sample_row *r = data; r < self->rows + self->count; r++)
        most = ksv_max(most, r->texts + !ksv_is_text(r->split.cells[0]));
    return most;
}

void ksv_expect_marked_rows(ksv_splitter *body, const ksv_sample *self, const ksv_sample_row *data,
                            const char *name, bool has_header) {
    bool may_have = self->reading->comments == KSV_GUESS_COMMENTS &&
                    begins_with_ids(self, data, body->width, name, has_header) &&
                    !begins_with_dates(self, data);
    static const char *const marks[2][2] = {{NULL, "#"}, {"%", "%#"}};
    body->has_marked_rows = may_have && !has_rows_commented_out(self, data, 0);
    body->spaced_marks =
        !may_have || self->reading->as_format_2
            ? NULL
            : marks[!has_rows_commented_out(self, data, '%')]
                   [!has_rows_commented_out(self, data, '#') && !has_only_footers(self, data)];
    body->pads_cells = data < self->rows + self->count && ksv_is_padded(&data->split);
    body->most_texts = count_most_texts(self, data);
}
