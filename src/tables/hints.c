#include "tables/hints.h"

#include "prepare/names.h"
#include "prepare/times.h"
#include "tables/numbers.h"

#include <stdlib.h>
#include <strings.h>

enum { MOST_NAMES_TRIED = 20 };

ksv_column_kind ksv_kind_of_column(ksv_scope *scope, const ksv_description *model,
                                   const char *name) {
    size_t column = ksv_name_index(model->column_names, name);
    if (column == model->columns)
        column = ksv_first_spelling(scope, model->column_names, model->columns, name);
    return column < model->columns ? model->column_kinds[column] : KSV_UNUSED_COLUMN;
}

ksv_column_kind ksv_kind_at(const ksv_description *model, size_t width, size_t place) {
    size_t column = place;
    for (size_t passed = 0, before = SIZE_MAX; width < model->columns && passed != before;
         column = place + passed) {
        before = passed;
        passed = 0;
        for (size_t k = 0; k < model->outputs; k++)
            passed += model->target_columns[k] <= column;
    }
    return column < model->columns ? model->column_kinds[column] : KSV_UNUSED_COLUMN;
}

bool ksv_is_category(const ksv_description *model, const char *text) {
    return bsearch(&text, model->category_texts, model->categories, sizeof text, ksv_compare_names);
}

bool ksv_is_known_value(const ksv_description *model, const char *text) {
    if (ksv_is_category(model, text) || !isnan(ksv_time_parse(text, KSV_ANY_ORDER)))
        return true;
    for (size_t i = 0; strlen(text) > 2 && i < model->categories; i++)
        if (strcasecmp(model->category_texts[i], text) == 0)
            return true;
    return false;
}

/* Whether most of its first texts name columns, or any does. */
static bool has_known_names(const ksv_description *model, const ksv_splitter *row,
                            bool needs_most) {
    size_t texts = 0, names = 0;
    for (size_t i = 0; model->column_names && i < row->count && texts < MOST_NAMES_TRIED; i++)
        if (ksv_is_text(row->cells[i])) {
            texts++;
            const char *text = ksv_span_copy(row->scope, row->cells[i]);
            names += ksv_name_index(model->column_names, text) < model->columns ||
                     (!ksv_is_category(model, text) &&
                      ksv_first_spelling(row->scope, model->column_names, model->columns, text) <
                          model->columns);
        }
    return needs_most ? 2 * names > texts : names > 0;
}

static ksv_hint judge_values(const ksv_description *model, const ksv_splitter *row) {
    size_t known = 0, strange = 0, unused = 0;
    for (size_t i = 0; i < row->count; i++) {
        ksv_column_kind kind = ksv_kind_at(model, row->count, i);
        if (!ksv_is_text(row->cells[i]))
            continue;
        if (kind == KSV_NUMBER_COLUMN)
            return KSV_NO_HINT;
        ++*(kind == KSV_UNUSED_COLUMN                                             ? &unused
            : ksv_is_known_value(model, ksv_span_copy(row->scope, row->cells[i])) ? &known
                                                                                  : &strange);
    }
    return known || (unused && !strange) ? KSV_ITS_VALUES : strange ? KSV_STRANGE : KSV_NO_HINT;
}

ksv_hint ksv_hint_on(const ksv_description *model, const ksv_splitter *row) {
    if (!model)
        return KSV_NO_HINT;
    ksv_hint values = row->count == model->columns || row->count + model->outputs == model->columns
                          ? judge_values(model, row)
                          : KSV_NO_HINT;
    return has_known_names(model, row, values == KSV_ITS_VALUES) ? KSV_ITS_NAMES : values;
}

bool ksv_keeps_as_numbers(ksv_scope *scope, const ksv_reading *reading, const char *name) {
    return reading->as_format_2 ||
           (reading->model && reading->model->column_names &&
            ksv_kind_of_column(scope, reading->model, name) == KSV_NUMBER_COLUMN);
}
