#include "prepare/inputs.h"

#include "numeric/elementary.h"
#include "numeric/select.h"
#include "prepare/date_trend.h"
#include "prepare/keys.h"
#include "prepare/lags.h"
#include "prepare/typing.h"

#include <strings.h>

/* Phases whose mean on the unit circle is longer than this cover too little of it to be a cycle. */
#define BUNCHED 0.9

static ksv_input *add_input(ksv_scope *scope, ksv_schema *schema, size_t column,
                            ksv_input_kind kind) {
    if (schema->count == KSV_MOST_COLUMNS)
        ksv_fail(scope, KSV_BAD_INPUT, "the rows would have more than %zu inputs",
                 KSV_MOST_COLUMNS);
    schema->inputs = ksv_grow(scope, schema->inputs, schema->count + 1, sizeof(ksv_input));
    schema->inputs[schema->count] =
        (ksv_input){.column = column, .kind = kind, .level = {NAN, NULL}};
    return &schema->inputs[schema->count++];
}

static size_t length_without_stop(const char *text) {
    return strlen(text) - (text[strlen(text) - 1] == '.');
}

/* Shorter texts, such as the genotypes Aa and AA, differ by case on purpose. */
static const char *find_respelling(ksv_scope *scope, const ksv_cell *levels, size_t count) {
    for (const ksv_cell *a = levels; a < levels + count; a++)
        for (const ksv_cell *b = a + 1; isnan(a->number) && b < levels + count; b++) {
            size_t length = length_without_stop(a->text);
            if (length > 2 && length == length_without_stop(b->text) &&
                strncasecmp(a->text, b->text, length) == 0)
                return ksv_format(scope,
                                  "it is ambiguous whether '%.40s' and '%.40s' are one category "
                                  "or two; spell them alike, or rename one",
                                  a->text, b->text);
        }
    return NULL;
}

/* One for each output. */
static void add_codes(const ksv_column *column, ksv_schema *schema, const ksv_cell *levels,
                      size_t count) {
    ksv_cell *own = ksv_alloc(column->scope, count, sizeof *own);
    for (size_t i = 0; i < count; i++)
        own[i] = ksv_cell_copy(column->scope, levels[i]);
    add_input(column->scope, schema, column->index, KSV_CODE)->levels =
        (ksv_levels){own, count, sizeof *own};
    for (size_t k = 1; k < ksv_min(schema->outputs, KSV_MOST_CODES); k++)
        add_input(column->scope, schema, column->index, KSV_CODE);
}

static void add_levels(const ksv_column *column, ksv_schema *schema) {
    ksv_scope *scope = column->scope;
    size_t count, most = ksv_most_levels(schema);
    ksv_cell *levels = ksv_column_levels(column, &count);
    const char **fault = &schema->faults[column->index];
    if (count > most)
        *fault =
            ksv_format(scope, "it has %zu categories, and the limit is %zu; list it under ignore",
                       count, most);
    else if (count > schema->most_one_hot)
        add_codes(column, schema, levels, count);
    else if (!(*fault = find_respelling(scope, levels, count)))
        for (size_t i = 0; i < count; i++)
            add_input(scope, schema, column->index, KSV_LEVEL)->level =
                ksv_cell_copy(scope, levels[i]);
    ksv_release(levels);
}

/* One row shows no levels, so the bits of a hash stand in for them. */
static void add_hash(const ksv_column *column, ksv_schema *schema, const ksv_settings *settings) {
    bool is_declared =
        ksv_named_roles(column->scope, settings, column->table)[column->index] == KSV_CATEGORICAL ||
        (column->table->is_categorical && column->table->is_categorical[column->index]);
    for (size_t bit = 0; bit < KSV_HASH_BITS; bit++)
        add_input(column->scope, schema, column->index, KSV_HASH_BIT)->form =
            is_declared ? KSV_ANY_FORM : KSV_WORDS;
}

static bool goes_round(const double *times, size_t count, double period) {
    enum { TILE = 256 };
    double sines = 0, cosines = 0, pairs[TILE][2];
    for (size_t first = 0; first < count; first += TILE) {
        size_t size = ksv_min(TILE, count - first);
        for (size_t i = 0; i < size; i++)
            pairs[i][0] = ksv_phase(times[first + i], period);
        ksv_sines_and_cosines(*pairs, size, 2);
        for (size_t i = 0; i < size; i++) {
            sines += pairs[i][0];
            cosines += pairs[i][1];
        }
    }
    return sqrt(sines * sines + cosines * cosines) < BUNCHED * (double)count;
}

/* The days of the week of monthly dates mean nothing. */
static bool is_monthly(double *times, size_t count) {
    ksv_sort(times, count);
    for (size_t i = 1; i < count; i++)
        if (times[i] > times[i - 1] && times[i] - times[i - 1] < 27 * KSV_DAY)
            return false;
    return true;
}

static void add_time(const ksv_column *column, ksv_schema *schema, const ksv_settings *settings) {
    static const double day = KSV_DAY, week = 7 * KSV_DAY, year = 365.2425 * KSV_DAY;
    ksv_date_order order = ksv_column_date_order(column, settings);
    ksv_text_form form = KSV_ANY_FORM;
    double *times = ksv_alloc(column->scope, column->table->rows, sizeof *times);
    size_t count = 0;
    for (size_t row = 0; row < column->table->rows; row++) {
        const char *text = ksv_column_cell(column, row).text;
        bool has_zone = false;
        times[count] = text ? ksv_zoned_time_parse(text, order, &has_zone) : NAN;
        if (count == 0 && isfinite(times[count]) && !schema->reads_as_format_2)
            form = has_zone ? KSV_ZONED_TIMES : KSV_NAIVE_TIMES;
        count += isfinite(times[count]) != 0;
    }
    ksv_input *input = add_input(column->scope, schema, column->index, KSV_TIME);
    input->date_order = order;
    input->form = form;
    for (const double *period = (const double[]){day, week, year, 0}; *period > 0; period++)
        if (column->table->rows < 2 ||
            (goes_round(times, count, *period) && !(*period == week && is_monthly(times, count)))) {
            add_input(column->scope, schema, column->index, KSV_SINE)->period = *period;
            add_input(column->scope, schema, column->index, KSV_COSINE)->period = *period;
        }
    ksv_release(times);
}

/* Among the rows that can be learnt. An indicator would change what derivatives mean. */
static bool needs_indicator(const ksv_column *column) {
    const ksv_schema *schema = column->schema;
    if (schema->missing != KSV_MISSING_FILL || ksv_has_derivatives(schema))
        return false;
    bool has_levels = schema->roles[column->index] == KSV_CATEGORICAL;
    for (size_t row = 0; row < column->table->rows; row++)
        if ((has_levels ? ksv_cell_is_missing : ksv_is_gap)(ksv_column_cell(column, row)) &&
            (ksv_is_series(schema) || !ksv_cell_is_missing(ksv_schema_cell(
                                          schema, column->table, row, schema->targets->column))))
            return true;
    return false;
}

static ksv_text_form form_of_numbers(const ksv_column *column) {
    return ksv_holds_durations(column) ? KSV_DURATIONS : KSV_ANY_FORM;
}

static void add_number(const ksv_column *column, ksv_schema *schema, bool is_logged) {
    ksv_input *input = add_input(column->scope, schema, column->index, KSV_NUMBER);
    input->is_logged = is_logged;
    input->form = form_of_numbers(column);
}

static void add_angle(const ksv_column *column, ksv_schema *schema, ksv_role role) {
    static const ksv_input_kind firsts[] = {KSV_SINE, KSV_SPHERE_X, KSV_SPHERE_Z};
    for (ksv_input_kind i = 0; i < (role == KSV_LATITUDE ? 1 : 2); i++) {
        ksv_input *input =
            add_input(column->scope, schema, column->index, firsts[role - KSV_PERIODIC] + i);
        input->period = role == KSV_PERIODIC ? schema->periods[column->index] : KSV_DEGREES;
        input->form = form_of_numbers(column);
    }
}

/* Oldest first, so that the last input is the latest value. */
static void add_lags(const ksv_column *column, ksv_schema *schema, ksv_lags lags) {
    bool has_gaps = needs_indicator(column), is_target = column->index == schema->targets->column;
    ksv_text_form form = form_of_numbers(column);
    for (size_t i = lags.count; i-- > 0;) {
        size_t offset = ksv_span_of(schema) - lags.steps[i];
        ksv_input *input = add_input(column->scope, schema, column->index, KSV_NUMBER);
        input->offset = offset;
        input->form = form;
        input->is_logged = is_target && schema->targets->is_logged;
        if (has_gaps)
            add_input(column->scope, schema, column->index, KSV_GAP)->offset = offset;
    }
}

/* The target's, unless the settings give their count or move them. */
static ksv_lags exogenous_lags(ksv_scope *scope, const ksv_settings *settings) {
    ksv_lags lags = ksv_lags_of(scope, settings);
    size_t first = *lags.steps;
    if (ksv_setting(settings, "exogenous_lags")->is_set)
        lags = ksv_lags_in_turn(scope, first, ksv_integer(settings, "exogenous_lags"));
    for (size_t i = 0; i < lags.count && ksv_setting(settings, "exogenous_delay")->is_set; i++)
        lags.steps[i] = lags.steps[i] - first + ksv_integer(settings, "exogenous_delay");
    return lags;
}

static void add_series(ksv_column column, ksv_schema *schema, const ksv_settings *settings) {
    ksv_lags own = ksv_lags_of(column.scope, settings),
             others = exogenous_lags(column.scope, settings);
    schema->targets->offset = ksv_max(own.steps[own.count - 1], others.steps[others.count - 1]);
    if (ksv_finds_lags(settings))
        schema->found_lags = ksv_copy(column.scope, ksv_setting(settings, "lags")->text);
    for (column.index = 0; column.index < column.table->columns; column.index++)
        if (schema->roles[column.index] == KSV_EXOGENOUS)
            add_lags(&column, schema, others);
    column.index = schema->targets->column;
    add_lags(&column, schema, own);
    if (!schema->reads_as_format_2)
        ksv_choose_time_column(column.scope, schema, settings, column.table);
}

void ksv_add_inputs(ksv_scope *scope, ksv_schema *schema, const ksv_settings *settings,
                    const ksv_table *table) {
    ksv_column column = {.scope = scope, .schema = schema, .table = table};
    for (size_t k = 0; k < schema->outputs && !schema->is_classification; k++) {
        column.index = schema->targets[k].column;
        schema->targets[k].form = form_of_numbers(&column);
    }
    if (ksv_series_key(settings)) {
        add_series(column, schema, settings);
        return;
    }
    for (column.index = 0; column.index < table->columns; column.index++) {
        ksv_role role = schema->roles[column.index];
        size_t before = schema->count;
        if (role == KSV_CATEGORICAL && table->rows < 2)
            add_hash(&column, schema, settings);
        else if (role == KSV_CATEGORICAL)
            add_levels(&column, schema);
        else if (role == KSV_DATED)
            add_time(&column, schema, settings);
        else if (role == KSV_NUMERIC || role == KSV_LOGGED)
            add_number(&column, schema, role == KSV_LOGGED);
        else if (role >= KSV_PERIODIC && role <= KSV_LATITUDE)
            add_angle(&column, schema, role);
        if (schema->count > before && needs_indicator(&column))
            add_input(scope, schema, column.index, KSV_GAP);
    }
}
