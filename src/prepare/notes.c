#include "prepare/notes.h"

enum { MOST_NAMED = 50 };

static const char *join_with(ksv_scope *scope, const ksv_schema *schema, const bool *is_marked,
                             const double *values) {
    ksv_names names = ksv_names_new(scope);
    size_t count = 0;
    for (size_t column = 0; schema->columns[column]; column++)
        if (is_marked[column] && count++ < MOST_NAMED)
            ksv_names_add(&names, ksv_format(scope, "%s%s%.30s",
                                             values ? ksv_number_text(scope, values[column]) : "",
                                             values ? " in " : "", schema->columns[column]));
    return ksv_join_first(names, count);
}

bool *ksv_column_flags(ksv_scope *scope, const ksv_schema *schema) {
    return ksv_alloc(scope, ksv_name_count(schema->columns), sizeof(bool));
}

const char *ksv_columns_in_role(ksv_scope *scope, const ksv_schema *schema, ksv_role role) {
    bool *is_marked = ksv_column_flags(scope, schema);
    for (size_t column = 0; schema->columns[column]; column++)
        is_marked[column] = schema->roles[column] == role;
    return join_with(scope, schema, is_marked, NULL);
}

static bool *coded_columns(ksv_scope *scope, const ksv_schema *schema) {
    bool *is_coded = ksv_column_flags(scope, schema);
    for (size_t k = 0; k < schema->count; k++)
        is_coded[schema->inputs[k].column] |= schema->inputs[k].kind == KSV_CODE;
    return is_coded;
}

const char *ksv_role_letters(ksv_scope *scope, const ksv_schema *schema) {
    ksv_buffer letters = ksv_buffer_new(scope);
    const bool *is_coded = coded_columns(scope, schema);
    for (size_t column = 0; schema->columns[column]; column++) {
        ksv_role role = schema->roles[column];
        ksv_buffer_add(&letters,
                       is_coded[column]          ? "t"
                       : role == KSV_IDENTIFIER  ? "i"
                       : role == KSV_CATEGORICAL ? "c"
                                                 : ".",
                       1);
    }
    return letters.data;
}

static void note(ksv_names *notes, const char *heading, const char *columns) {
    if (*columns)
        ksv_names_add(notes, ksv_format(notes->scope, "%s: %s", heading, columns));
}

void ksv_note_columns(ksv_names *notes, const char *heading, const ksv_schema *schema,
                      const bool *is_marked, const double *values) {
    note(notes, heading, join_with(notes->scope, schema, is_marked, values));
}

ksv_names ksv_schema_notes(ksv_scope *scope, const ksv_schema *schema) {
    static const char *const headings[] = {
        [KSV_WEIGHT] = "Weights",
        [KSV_GROUPING] = "Groups, for validation alone",
        [KSV_GRADIENT] = "Derivatives",
        [KSV_CATEGORICAL] = "Categories",
        [KSV_DATED] = "Dates and times",
        [KSV_LOGGED] = "Logarithms",
        [KSV_PERIODIC] = "Periodic",
        [KSV_LONGITUDE] = "Longitude",
        [KSV_LATITUDE] = "Latitude",
        [KSV_IGNORED] = "Ignored",
        [KSV_IDENTIFIER] = "Left out as identifiers, unless listed under use",
        [KSV_EMPTY] = "Left out as empty",
        [KSV_BESIDE_SERIES] =
            "Unused, unless listed under exogenous, because a series takes the target alone",
        [KSV_EXOGENOUS] = "Exogenous"};
    ksv_names notes = ksv_names_new(scope);
    ksv_buffer classes = ksv_buffer_new(scope);
    for (size_t i = 0; i < ksv_min(schema->classes, MOST_NAMED); i++)
        ksv_buffer_print(&classes, "%s%.40s",
                         i == 0                    ? ""
                         : i + 1 < schema->classes ? ", "
                                                   : " and ",
                         ksv_cell_text(scope, schema->labels[i]));
    if (schema->classes > MOST_NAMED)
        ksv_buffer_print(&classes, " and %zu more", schema->classes - MOST_NAMED);
    note(&notes, "Classes", classes.data);
    bool *is_logged = ksv_column_flags(scope, schema);
    for (size_t k = 0; k < schema->outputs; k++)
        is_logged[schema->targets[k].column] = schema->targets[k].is_logged;
    if (ksv_answer_width(schema) > 1)
        note(&notes, "Targets", ksv_columns_in_role(scope, schema, KSV_TARGET));
    note(&notes, "Lags", schema->found_lags ? schema->found_lags : "");
    ksv_note_columns(&notes, "Learnt as its logarithm", schema, is_logged, NULL);
    for (ksv_role role = 0; role < KSV_COUNT_OF(headings); role++)
        if (headings[role])
            note(&notes, headings[role], ksv_columns_in_role(scope, schema, role));
    bool *has_gaps = ksv_column_flags(scope, schema),
         *is_duration = ksv_column_flags(scope, schema);
    for (size_t k = 0; k < schema->outputs; k++)
        is_duration[schema->targets[k].column] = schema->targets[k].form == KSV_DURATIONS;
    for (size_t k = 0; k < schema->count; k++) {
        const ksv_input *input = &schema->inputs[k];
        is_duration[input->column] |= input->form == KSV_DURATIONS;
        has_gaps[input->column] |= input->kind == KSV_GAP;
    }
    ksv_note_columns(&notes, "Encoded by the mean target of each value", schema,
                     coded_columns(scope, schema), NULL);
    ksv_note_columns(&notes, "Durations, in seconds", schema, is_duration, NULL);
    ksv_note_columns(&notes, "Gaps filled", schema, has_gaps, NULL);
    return notes;
}

void ksv_note_rows_left_out(ksv_names *notes, const ksv_schema *schema, size_t count) {
    if (count > 0)
        ksv_names_add(notes,
                      ksv_format(notes->scope, "Rows left out for a missing %s: %zu",
                                 schema->missing == KSV_MISSING_DROP ? "cell" : "target", count));
}
