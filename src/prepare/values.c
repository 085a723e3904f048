#include "prepare/values.h"

#include "numeric/elementary.h"
#include "prepare/levels.h"
#include "prepare/names.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

typedef struct {
    ksv_faults *faults;
    size_t row, column;
} cell_place;

static KSV_PRINTF(2) double fault(cell_place at, const char *format, ...) {
    if (ksv_has_fault(at.faults, at.column))
        return NAN;
    char reason[400];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    ksv_note_fault(at.faults, at.row, at.column, ksv_copy(at.faults->scope, reason));
    return NAN;
}

static double refuse_label(cell_place at, const ksv_schema *schema, ksv_cell cell) {
    ksv_scope *scope = at.faults->scope;
    return ksv_has_fault(at.faults, at.column)
               ? NAN
               : fault(at,
                       "'%.40s' is %s of the labels %.40s %s %.40s; a new stream takes "
                       "others from --set 'labels=[A,B]'",
                       ksv_cell_text(scope, cell), schema->classes == 2 ? "neither" : "none",
                       ksv_cell_text(scope, schema->labels[0]), schema->classes == 2 ? "and" : "to",
                       ksv_cell_text(scope, schema->labels[schema->classes - 1]));
}

static double time_of(cell_place at, const ksv_input *input, ksv_cell cell) {
    static const char *const orders[] = {[KSV_DMY] = " with the day first",
                                         [KSV_MDY] = " with the month first",
                                         [KSV_YMD] = " with the year first",
                                         [KSV_HMS] = "",
                                         [KSV_ANY_ORDER] = ""};
    if (!isnan(cell.number))
        return fault(at,
                     "%g is not a date or time; list the column under ignore or categorical, or "
                     "set missing_value to it",
                     cell.number);
    bool has_zone;
    double time = ksv_zoned_time_parse(cell.text, input->date_order, &has_zone);
    if (isinf(time))
        return fault(at,
                     "the order of day and month in '%.40s' is ambiguous; set date_order "
                     "to dmy, mdy or ymd, or write dates as 2001-12-31",
                     cell.text);
    if (isnan(time))
        return fault(at,
                     "'%.40s' is not a date or time%s; list the column under ignore or "
                     "categorical, or set missing_value to it",
                     cell.text, orders[input->date_order]);
    if (input->form != KSV_ANY_FORM && has_zone != (input->form == KSV_ZONED_TIMES))
        return fault(at,
                     "'%.40s' has %s offset from UTC, unlike the first time of the training "
                     "table; write every time with its offset, or none",
                     cell.text, input->form == KSV_ZONED_TIMES ? "no" : "an");
    return time;
}

static double refuse_text(cell_place at, const char *text, bool is_target) {
    if (text[strspn(text, "+-0123456789.,")] == '\0' && strpbrk(text, "0123456789") &&
        strpbrk(text, ",."))
        return fault(at,
                     "'%.40s' is ambiguous: its marks could be for decimals or thousands; set "
                     "decimal to point or comma, and write every number so",
                     text);
    if (is_target)
        return fault(at,
                     "the target '%.40s' is not a number; set target to another column, task to "
                     "classification, or missing_value to this text",
                     text);
    return fault(at,
                 "'%.40s' is not a number; write a plain one, list the column under ignore or "
                 "categorical, or set missing_value to this text",
                 text);
}

static double number_of(cell_place at, const ksv_input *input, ksv_cell cell, bool is_target) {
    if (isnan(cell.number) && input->form == KSV_DURATIONS)
        cell.number = ksv_duration_parse(cell.text);
    if (isnan(cell.number))
        return refuse_text(at, ksv_cell_text(at.faults->scope, cell), is_target);
    if (fabs(cell.number) > KSV_LARGEST)
        return fault(
            at, "the number is beyond the limit of 1e100; if it marks a gap, set missing_value");
    if (input->is_logged && cell.number <= 0)
        return fault(at, "cannot take the logarithm of %g; remove the column from log",
                     cell.number);
    return input->is_logged ? ksv_log(cell.number) : cell.number;
}

/* The only level that differs in letter case alone; else their count. Shorter texts, such as the
 * genotypes Aa and AA, differ by case on purpose. */
static size_t find_in_any_case(const ksv_source_cell *source, const char *text) {
    size_t found = source->levels.count, matches = 0;
    for (size_t i = 0; text && strlen(text) > 2 && i < source->levels.count; i++)
        if (source->inputs[i].level.text && strcasecmp(source->inputs[i].level.text, text) == 0) {
            found = i;
            matches++;
        }
    return matches == 1 ? found : source->levels.count;
}

/* A flag is the same as 0 or 1, in whichever form the model learnt its column. */
static ksv_cell in_learnt_form(const ksv_source_cell *source, ksv_cell cell) {
    static const char *const flags[] = {"False", "True"};
    const ksv_input *input = source->inputs;
    for (size_t flag = 0; flag < 2; flag++) {
        if (input->kind == KSV_NUMBER && cell.text && strcasecmp(cell.text, flags[flag]) == 0)
            return (ksv_cell){(double)flag, NULL};
        for (size_t i = 0;
             i < source->levels.count && source->levels.count <= 2 && cell.number == (double)flag;
             i++)
            if (input->level.text && strcasecmp(input[i].level.text, flags[flag]) == 0)
                return input[i].level;
    }
    return cell;
}

/* NaN if the cell is none of the levels. */
static double level_of(ksv_scope *scope, const ksv_schema *schema, const ksv_source_cell *source,
                       ksv_cell cell) {
    const ksv_input *input = source->inputs;
    ksv_levels levels = ksv_has_levels(input)
                            ? source->levels
                            : (ksv_levels){schema->labels, schema->classes, sizeof cell};
    size_t index = ksv_find_level(scope, levels, source->hints, cell);
    if (index == levels.count && input->kind == KSV_LEVEL && schema->missing == KSV_MISSING_FILL)
        index = find_in_any_case(source, cell.text);
    return index < levels.count ? (double)index : NAN;
}

/* FNV-1a, and then the top bits of a multiplicative hash. pipeline/exported.c.in has the same. */
static double hash_of(ksv_scope *scope, ksv_cell cell) {
    const char *text = !cell.text || fabs(cell.number) < KSV_LONG_NUMBER
                           ? ksv_number_text(scope, cell.number)
                       : ksv_is_ascii(cell.text) ? cell.text
                                                 : ksv_composed(scope, cell.text);
    uint64_t hash = ksv_hash(text, strlen(text));
    return (double)((hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> (64 - KSV_HASH_BITS));
}

double ksv_cell_value(ksv_faults *faults, const ksv_schema *schema, const ksv_source_cell *source,
                      size_t row, bool allows_gap) {
    const ksv_input *input = source->inputs;
    cell_place at = {.faults = faults, .row = row, .column = source->place};
    ksv_cell cell = source->place == KSV_ABSENT
                        ? (ksv_cell){0, NULL}
                        : ksv_schema_cell(schema, faults->table, row, source->place);
    bool is_class = source->is_target && schema->is_classification;
    if ((is_class || ksv_has_levels(input)) && !ksv_cell_is_missing(cell)) {
        cell = source->place == KSV_ABSENT ? cell
                                           : ksv_spelt_cell_at(faults->table, row, source->place);
        double index =
            level_of(faults->scope, schema, source, is_class ? cell : in_learnt_form(source, cell));
        if (!isnan(index))
            return index;
    }
    if (input->form == KSV_WORDS && !isnan(cell.number))
        return fault(at,
                     "%g is a number, but the column began with text; list it under categorical, "
                     "or set missing_value to that text",
                     cell.number);
    if (input->kind == KSV_HASH_BIT && !ksv_cell_is_missing(cell))
        return hash_of(faults->scope, cell);
    if (ksv_is_gap(cell))
        return allows_gap ? NAN
                          : fault(at, "the cell is missing; set missing to fill, drop or mean, or "
                                      "list the column under ignore");
    if (is_class)
        return refuse_label(at, schema, cell);
    if (ksv_has_levels(input))
        return allows_gap ? NAN
                          : fault(at, "the training table has no such value in this column; set "
                                      "missing to fill, drop or mean");
    if (input->kind == KSV_TIME)
        return time_of(at, input, cell);
    double number = number_of(at, input, in_learnt_form(source, cell), source->is_target);
    return input->kind == KSV_SPHERE_Z && fabs(number) > KSV_DEGREES / 4
               ? fault(at, "a latitude lies from -90 to 90; sphere names the longitude first")
               : number;
}

ksv_functional ksv_cell_functional(ksv_faults *faults, const ksv_schema *schema, size_t row,
                                   size_t column) {
    cell_place at = {.faults = faults, .row = row, .column = column};
    const char *text = ksv_cell_at(faults->table, row, column).text;
    text = text ? text : "";
    if (strcasecmp(text, "laplacian") == 0) {
        if (!schema->is_isotropic)
            fault(at, KSV_LAPLACIAN_NEEDS);
        return KSV_LAPLACIAN;
    }
    if (strncasecmp(text, "d:", 2) == 0) {
        const char *name = text + 2 + strspn(text + 2, " ");
        for (size_t k = 0; k < schema->count; k++)
            if (ksv_equal(schema->columns[schema->inputs[k].column], name))
                return KSV_DERIVATIVE(k);
        fault(at, "there is no input column '%.40s' to take a derivative along", name);
    } else if (strcasecmp(text, "value") != 0) {
        fault(at, "unknown functional '%.40s'; write value, laplacian or d:NAME", text);
    }
    return KSV_VALUE;
}
