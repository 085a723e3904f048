/* Says what was done with which columns. */
#include "prepare/encoding.h"

enum { MOST_NAMED = 50 };

/* With `values`, each column's comes before its name. */
static const char *join_with(ksv_scope *scope, const ksv_encoding *encoding, const bool *is_marked,
                             const double *values) {
    ksv_buffer text = ksv_buffer_new(scope);
    size_t count = 0;
    for (size_t column = 0; encoding->columns[column]; column++) {
        if (!is_marked[column] || count++ >= MOST_NAMED)
            continue;
        ksv_buffer_print(&text, "%s", count > 1 ? ", " : "");
        if (values)
            ksv_buffer_print(&text, "%s in ",
                             ksv_cell_text(scope, (ksv_cell){values[column], NULL}));
        ksv_buffer_print(&text, "%.30s", encoding->columns[column]);
    }
    if (count > MOST_NAMED)
        ksv_buffer_print(&text, " and %zu more", count - MOST_NAMED);
    return text.data;
}

static const char *join_marked(ksv_scope *scope, const ksv_encoding *encoding,
                               const bool *is_marked) {
    return join_with(scope, encoding, is_marked, NULL);
}

static bool *no_marks(ksv_scope *scope, const ksv_encoding *encoding) {
    return ksv_alloc(scope, ksv_name_count(encoding->columns), sizeof(bool));
}

const char *ksv_columns_in_role(ksv_scope *scope, const ksv_encoding *encoding, ksv_role role) {
    bool *is_marked = no_marks(scope, encoding);
    for (size_t column = 0; encoding->columns[column]; column++)
        is_marked[column] = encoding->roles[column] == role;
    return join_marked(scope, encoding, is_marked);
}

const char *ksv_role_letters(ksv_scope *scope, const ksv_encoding *encoding) {
    ksv_buffer letters = ksv_buffer_new(scope);
    for (size_t column = 0; encoding->columns[column]; column++) {
        ksv_role role = encoding->roles[column];
        ksv_buffer_add(&letters,
                       role == KSV_IDENTIFIER    ? "i"
                       : role == KSV_CATEGORICAL ? "c"
                                                 : ".",
                       1);
    }
    return letters.data;
}

static const char *join_strays(ksv_scope *scope, const ksv_encoding *encoding) {
    bool *has_stray = no_marks(scope, encoding);
    for (size_t column = 0; encoding->columns[column]; column++)
        has_stray[column] = encoding->strays[column] != 0;
    return join_with(scope, encoding, has_stray, encoding->strays);
}

static void note(ksv_names *notes, const char *heading, const char *columns) {
    if (*columns)
        ksv_names_add(notes, ksv_format(notes->scope, "%s: %s", heading, columns));
}

const char *const *ksv_encoding_notes(ksv_scope *scope, const ksv_encoding *encoding,
                                      size_t rows_left_out) {
    static const char *const headings[] = {
        [KSV_CATEGORICAL] = "Categories",
        [KSV_DATED] = "Dates and times",
        [KSV_LOGGED] = "Logarithms",
        [KSV_IGNORED] = "Ignored",
        [KSV_IDENTIFIER] = "Left out as identifiers, unless listed under use",
        [KSV_EMPTY] = "Left out as empty",
        [KSV_BESIDE_SERIES] =
            "Unused, unless listed under exogenous, because embed takes the target alone",
        [KSV_EXOGENOUS] = "Exogenous"};
    ksv_names notes = ksv_names_new(scope);
    ksv_buffer classes = ksv_buffer_new(scope);
    for (size_t i = 0; i < ksv_min(encoding->classes, MOST_NAMED); i++)
        ksv_buffer_print(&classes, "%s%.40s",
                         i == 0                      ? ""
                         : i + 1 < encoding->classes ? ", "
                                                     : " and ",
                         ksv_cell_text(scope, encoding->labels[i]));
    if (encoding->classes > MOST_NAMED)
        ksv_buffer_print(&classes, " and %zu more", encoding->classes - MOST_NAMED);
    note(&notes, "Classes", classes.data);
    bool *is_logged = no_marks(scope, encoding);
    for (size_t k = 0; k < encoding->outputs; k++)
        is_logged[encoding->targets[k].column] = encoding->targets[k].is_logged;
    if (ksv_answer_width(encoding) > 1)
        note(&notes, "Targets", ksv_columns_in_role(scope, encoding, KSV_TARGET));
    note(&notes, "Learnt as its logarithm", join_marked(scope, encoding, is_logged));
    for (ksv_role role = 0; role < KSV_COUNT_OF(headings); role++)
        if (headings[role])
            note(&notes, headings[role], ksv_columns_in_role(scope, encoding, role));
    bool *has_gaps = no_marks(scope, encoding), *is_constant = no_marks(scope, encoding),
         *is_duration = no_marks(scope, encoding);
    for (size_t k = 0; k < encoding->outputs; k++)
        is_duration[encoding->targets[k].column] = encoding->targets[k].form == KSV_DURATIONS;
    for (size_t k = 0; k < encoding->count; k++) {
        const ksv_input *input = &encoding->inputs[k];
        bool is_first = k == 0 || input[-1].column != input->column;
        is_duration[input->column] |= input->form == KSV_DURATIONS;
        has_gaps[input->column] |= input->kind == KSV_GAP;
        is_constant[input->column] = (is_first || is_constant[input->column]) && input->scale == 0;
    }
    note(&notes, "Durations, in seconds", join_marked(scope, encoding, is_duration));
    note(&notes, "Gaps filled", join_marked(scope, encoding, has_gaps));
    note(&notes, "Left out as constant", join_marked(scope, encoding, is_constant));
    if (encoding->has_wild_cells)
        note(&notes, "Wild cells, far beyond all others",
             join_marked(scope, encoding, encoding->has_wild_cells));
    if (encoding->strays)
        note(&notes,
             "Learnt although far from all other values; set missing_value if they mark gaps",
             join_strays(scope, encoding));
    if (encoding->wild_rows)
        note(&notes, "Rows left out for a wild cell, also from the held-out error",
             ksv_format(scope, "%zu", encoding->wild_rows));
    if (rows_left_out)
        note(&notes,
             encoding->missing == KSV_MISSING_DROP ? "Rows left out for a missing cell"
                                                   : "Rows left out for a missing target",
             ksv_format(scope, "%zu", rows_left_out));
    return notes.items;
}
