#include "prepare/typing.h"

#include "prepare/levels.h"
#include "prepare/names.h"

#include <ctype.h>

enum {
    FEW_LEVELS = 20, /* so many are categories, unless no row repeats one */
    LONGEST_UNIT = 6,
    DATES_TRIED = 50
};

ksv_cell *ksv_column_levels(const ksv_column *column, size_t *count) {
    ksv_cell *levels = ksv_alloc(column->scope, column->table->rows, sizeof *levels);
    size_t present = 0;
    for (size_t row = 0; row < column->table->rows; row++)
        if (!ksv_cell_is_missing(ksv_column_cell(column, row)))
            levels[present++] = ksv_spelt_cell_at(column->table, row, column->index);
    *count = ksv_distinct_levels(column->scope, levels, present);
    return levels;
}

typedef enum { WORDS, DRESSED_NUMBER, MEASURE } text_kind;

/* $5, 12% and 1 234 are dressed numbers, and 12 kg, USD 4.50 and <5 are measures. #2 and 10-19 are
 * neither.
 */
static text_kind kind_of(const char *text) {
    bool has_currency =
        strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 3 && text[3] == ' ' && strpbrk(text, ".,");
    const char *at = text + (has_currency ? 4 : 0);
    while (*at && *at != '#' && !isalnum((unsigned char)*at))
        at++;
    if (!isdigit((unsigned char)*at))
        return WORDS;
    while (*at && (strchr("0123456789.,' ", *at) || (unsigned char)*at >= 128))
        at++;
    if (*at && strchr("dDeE", *at) && at[1] && strchr("+-", at[1]))
        at += 2 + strspn(at + 2, "0123456789");
    if (strpbrk(at, "0123456789") || strlen(at) > LONGEST_UNIT)
        return WORDS;
    return at[strspn(at, "%$)-")] || strchr("<>", *text) || has_currency ? MEASURE : DRESSED_NUMBER;
}

static bool is_duration(const ksv_column *column, const char *text) {
    return !column->schema->reads_as_format_2 && !isnan(ksv_duration_parse(text));
}

bool ksv_holds_durations(const ksv_column *column) {
    bool are_no_times = column->schema->roles[column->index] == KSV_TARGET;
    size_t durations = 0, others = 0;
    for (size_t row = 0; column->table->texts && row < column->table->rows; row++) {
        ksv_cell cell = ksv_column_cell(column, row);
        if (!cell.text || ksv_is_gap(cell))
            continue;
        bool is_one = is_duration(column, cell.text);
        ++*(is_one ? &durations : &others);
        are_no_times = are_no_times || (is_one && isnan(ksv_time_parse(cell.text, KSV_HMS)));
    }
    return are_no_times && durations > others;
}

typedef struct {
    size_t present, numbers, whole_numbers, kinds[MEASURE + 1];
} tally;

static tally tally_of(const ksv_column *column) {
    tally found = {0};
    for (size_t row = 0; row < column->table->rows; row++) {
        ksv_cell cell = ksv_column_cell(column, row);
        found.present += !ksv_cell_is_missing(cell);
        found.numbers += isnan(cell.number) ? 0 : 1;
        found.whole_numbers += cell.number == floor(cell.number);
        if (cell.text)
            found.kinds[is_duration(column, cell.text) ? MEASURE : kind_of(cell.text)]++;
    }
    return found;
}

bool ksv_holds_times(const ksv_column *column) {
    size_t tried = 0, times = 0;
    for (size_t row = 0; row < column->table->rows && tried < DATES_TRIED; row++) {
        ksv_cell cell = ksv_column_cell(column, row);
        tried += !ksv_is_gap(cell);
        times += cell.text && !isnan(ksv_time_parse(cell.text, KSV_ANY_ORDER));
    }
    return 2 * times > tried;
}

/* Levels that hardly repeat are free text. Codes cost little, so they need fewer repeats. */
static bool are_categories(const ksv_column *column, size_t distinct, tally found) {
    size_t present = found.present;
    if (distinct > KSV_USUAL_ONE_HOT)
        return !column->schema->reads_as_format_2 && distinct <= ksv_most_levels(column->schema) &&
               4 * distinct <= 3 * present && 2 * found.kinds[MEASURE] <= present;
    return distinct == present ? distinct <= 2 || 2 * distinct <= column->table->rows
                               : distinct <= FEW_LEVELS || 2 * distinct <= present;
}

/* Of a column that has text, or an identifier's name. */
static ksv_role type_by_levels(const ksv_column *column, tally found, bool has_id_name) {
    size_t distinct, distinct_numbers = 0, rows = column->table->rows;
    ksv_cell *levels = ksv_column_levels(column, &distinct);
    while (distinct_numbers < distinct && !isnan(levels[distinct_numbers].number))
        distinct_numbers++;
    ksv_release(levels);
    if (has_id_name && distinct == found.present && found.whole_numbers == found.numbers)
        return KSV_IDENTIFIER;
    if (rows < 2)
        return found.kinds[WORDS] > 0 ? KSV_CATEGORICAL : KSV_NUMERIC;
    if (2 * (found.numbers + found.kinds[DRESSED_NUMBER]) >= found.present ||
        2 * distinct_numbers >= distinct)
        return KSV_NUMERIC;
    if (are_categories(column, distinct, found))
        return KSV_CATEGORICAL;
    return 2 * found.kinds[MEASURE] > found.present ? KSV_NUMERIC : KSV_IDENTIFIER;
}

ksv_role ksv_column_type(const ksv_column *column, bool is_wanted) {
    bool has_id_name = !is_wanted && ksv_is_identifier_name(column->schema->columns[column->index]);
    if (!column->table->texts && !has_id_name && column->schema->missing != KSV_MISSING_FILL)
        return KSV_NUMERIC;
    tally found = tally_of(column);
    if (found.present == 0)
        return column->schema->missing == KSV_MISSING_FILL ? KSV_EMPTY : KSV_NUMERIC;
    if ((found.numbers == found.present && !has_id_name) || ksv_holds_durations(column))
        return KSV_NUMERIC;
    if (ksv_holds_times(column))
        return KSV_DATED;
    ksv_role type = type_by_levels(column, found, has_id_name);
    return type == KSV_IDENTIFIER && is_wanted ? KSV_CATEGORICAL : type;
}

ksv_role ksv_declared_type(const ksv_column *column) {
    const ksv_table *table = column->table;
    if (!table->is_categorical || !table->is_categorical[column->index])
        return KSV_NUMERIC;
    size_t distinct;
    ksv_release(ksv_column_levels(column, &distinct));
    if (distinct == 0)
        return KSV_NUMERIC;
    return distinct <= FEW_LEVELS || are_categories(column, distinct, tally_of(column))
               ? KSV_CATEGORICAL
               : KSV_IDENTIFIER;
}

ksv_date_order ksv_column_date_order(const ksv_column *column, const ksv_settings *settings) {
    const ksv_value *setting = ksv_setting(settings, "date_order");
    ksv_date_order given = setting->is_set ? (ksv_date_order)setting->number : KSV_ANY_ORDER,
                   best = given;
    size_t most = 0;
    for (ksv_date_order order = KSV_DMY; order < KSV_ANY_ORDER; order++) {
        if (given != KSV_ANY_ORDER && order != given && order != KSV_HMS)
            continue;
        size_t read = 0;
        for (size_t row = 0; row < column->table->rows; row++) {
            const char *text = ksv_column_cell(column, row).text;
            read += text && !ksv_begins_with_year(text) && !isnan(ksv_time_parse(text, order));
        }
        best = read > most ? order : read == most ? given : best;
        most = ksv_max(most, read);
    }
    return best;
}
