#include "tables/marked_rows.h"

#include "prepare/names.h"
#include "prepare/times.h"

enum { MOST_LINES_TRIED = 1000 };

/* Such as #red where rows begin with red, or a model knows red and not #red. */
static bool was_a_row(const ksv_sample *self, const ksv_sample_row *data, const char *cell) {
    const ksv_description *model = self->reading->model;
    if (model)
        return ksv_is_category(model, cell + 1) && !ksv_is_category(model, cell);
    for (const ksv_sample_row *r = data; r < self->rows + self->count; r++) {
        ksv_span first = r->split.cells[0];
        if (ksv_span_spells(first, cell + 1, strlen(cell + 1)) && ksv_is_text(first))
            return true;
    }
    return false;
}

/* Dates are no ids, so a marked one was a row too. */
static bool has_rows_commented_out(const ksv_sample *self, const ksv_sample_row *data) {
    ksv_splitter lines = data->before;
    if (data < self->rows + self->count &&
        !isnan(ksv_time_parse(ksv_span_copy(lines.scope, data->split.cells[0]), KSV_ANY_ORDER)))
        return true;
    for (size_t tried = 0; *lines.at && tried < MOST_LINES_TRIED; ksv_skip_line(&lines)) {
        if (*lines.at != '#' && *lines.at != '%')
            continue;
        tried++;
        ksv_span cell = {.start = lines.at,
                         .end = lines.at +
                                strcspn(lines.at, (char[]){lines.delimiter, '\r', '\n', 0})};
        if (cell.end > cell.start && was_a_row(self, data, ksv_span_copy(lines.scope, cell)))
            return true;
    }
    return false;
}

/* Whether the first column may hold an id that begins as a comment does. */
static bool begins_with_ids(const ksv_sample *self, const ksv_dialect *dialect,
                            const ksv_sample_row *data) {
    const ksv_description *model = self->reading->model;
    for (const ksv_sample_row *r = data; r < self->rows + self->count; r++)
        if (ksv_is_text(r->split.cells[0]))
            return true;
    ksv_scope *scope = self->rows->before.scope;
    const char *name = dialect->names ? dialect->names[0] : "1";
    if (dialect->indices > 0 || ksv_is_identifier_name(name))
        return true;
    for (const char *const *ignored = self->reading->ignored; ignored && *ignored; ignored++)
        if (ksv_equal(*ignored, "1") || ksv_name_matches(scope, *ignored, name))
            return true;
    if (model && dialect->names && model->column_names)
        return ksv_kind_of_column(scope, model, name) != KSV_NUMBER_COLUMN;
    return model && ksv_kind_at(model, dialect->width, 0) != KSV_NUMBER_COLUMN;
}

static size_t count_most_texts(const ksv_sample *self, const ksv_sample_row *data) {
    size_t most = 1;
    for (const ksv_sample_row *r = data; r < self->rows + self->count; r++)
        most = ksv_max(most, r->texts + !ksv_is_text(r->split.cells[0]));
    return most;
}

void ksv_expect_marked_rows(ksv_dialect *dialect, const ksv_sample *self,
                            const ksv_sample_row *data) {
    dialect->body.has_marked_rows =
        begins_with_ids(self, dialect, data) && !has_rows_commented_out(self, data);
    dialect->body.most_texts = count_most_texts(self, data);
}
