#include "cli/csv.h"

#include "tables/decimals.h"
#include "tables/formulas.h"

#include <math.h>
#include <stdio.h>

/* One thread prints, so the stream needs no lock. */
static void put(const char *text, size_t length) {
    (void)fwrite_unlocked(text, 1, length, stdout);
}

static void begin_cell(ksv_csv *csv) {
    if (csv->cells++ > 0)
        putchar_unlocked(',');
}

void ksv_csv_text(ksv_csv *csv, const char *text) {
    bool needs_quotes = strpbrk(text, "\",\r\n") != NULL;
    begin_cell(csv);
    put("\"", needs_quotes);
    put("'", ksv_is_formula(text));
    for (; *text; text++) {
        if (*text == '"')
            putchar_unlocked('"');
        putchar_unlocked(*text);
    }
    put("\"", needs_quotes);
}

void ksv_csv_numbers(ksv_csv *csv, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char text[KSV_DECIMAL_BYTES] = "NaN";
        begin_cell(csv);
        put(text, isnan(numbers[i]) ? strlen(text)
                                    : (size_t)(ksv_decimal_write(text, numbers[i]) - text));
    }
}

void ksv_csv_cell(ksv_csv *csv, ksv_cell cell) {
    if (cell.text || isnan(cell.number)) {
        ksv_csv_text(csv, cell.text ? cell.text : "");
        return;
    }
    char *text = ksv_number_text(csv->scope, cell.number);
    begin_cell(csv);
    put(text, strlen(text));
    ksv_release(text);
}

void ksv_csv_prediction(ksv_csv *csv, const ksv_description *model, double value) {
    if (model->classes && !isnan(value))
        ksv_csv_cell(csv, model->labels[(size_t)value]);
    else
        ksv_csv_numbers(csv, &value, 1);
}

void ksv_csv_end_line(ksv_csv *csv) {
    putchar_unlocked('\n');
    csv->cells = 0;
}
