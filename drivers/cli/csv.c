#include "cli/csv.h"

#include "tables/formulas.h"

#include <math.h>
#include <stdio.h>

static void begin_cell(ksv_csv *csv) {
    if (csv->cells++ > 0)
        putchar(',');
}

void ksv_csv_text(ksv_csv *csv, const char *text) {
    bool needs_quotes = strpbrk(text, "\",\r\n") != NULL;
    begin_cell(csv);
    printf("%s%s", needs_quotes ? "\"" : "", ksv_is_formula(text) ? "'" : "");
    for (; *text; text++)
        printf(*text == '"' ? "\"\"" : "%c", *text);
    printf("%s", needs_quotes ? "\"" : "");
}

void ksv_csv_numbers(ksv_csv *csv, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        begin_cell(csv);
        printf(isnan(numbers[i]) ? "NaN" : "%.17g", numbers[i]);
    }
}

void ksv_csv_cell(ksv_csv *csv, ksv_cell cell) {
    if (cell.text || isnan(cell.number)) {
        ksv_csv_text(csv, cell.text ? cell.text : "");
        return;
    }
    char *text = ksv_number_text(csv->scope, cell.number);
    begin_cell(csv);
    printf("%s", text);
    ksv_release(text);
}

void ksv_csv_prediction(ksv_csv *csv, const ksv_description *model, double value) {
    if (model->classes && !isnan(value))
        ksv_csv_cell(csv, model->labels[(size_t)value]);
    else
        ksv_csv_numbers(csv, &value, 1);
}

void ksv_csv_end_line(ksv_csv *csv) {
    putchar('\n');
    csv->cells = 0;
}
