#include "tables/totals.h"

#include <strings.h>

/* Cells are often saved with fewer digits than their sum was taken from. */
#define ROUNDED 1e-4
#define EXACT 1e-12

static bool is_sum(const ksv_table *table, size_t column, double tolerance) {
    double sum = 0, largest = 0, last = ksv_cell_at(table, table->rows - 1, column).number;
    for (size_t row = 0; !isnan(last) && row + 1 < table->rows; row++) {
        double number = ksv_cell_at(table, row, column).number;
        sum += isnan(number) ? 0 : number;
        largest = fmax(largest, fabs(number));
    }
    return fabs(last) > largest && fabs(last - sum) <= tolerance * fabs(sum);
}

/* A text or a gap that no other row has in this column. */
static bool is_label(const ksv_table *table, size_t column) {
    ksv_cell last = ksv_cell_at(table, table->rows - 1, column);
    for (size_t row = 0; isnan(last.number) && row + 1 < table->rows; row++) {
        ksv_cell cell = ksv_cell_at(table, row, column);
        if (last.text ? cell.text && ksv_equal(cell.text, last.text) : ksv_cell_is_missing(cell))
            return false;
    }
    return isnan(last.number);
}

/* A label such as Total needs one sum. Any other needs two, and exact ones, since a term of a
 * doubling series is nearly the sum of those before it. */
bool ksv_ends_with_totals(const ksv_table *table) {
    bool has_label = false, says_total = false;
    for (size_t column = 0; table->rows > 3 && column < table->columns; column++) {
        if (!is_label(table, column))
            continue;
        const char *text = ksv_cell_at(table, table->rows - 1, column).text;
        has_label = true;
        says_total |= text && (strcasestr(text, "total") || strcasecmp(text, "sum") == 0);
    }
    size_t sums = 0;
    for (size_t column = 0; has_label && column < table->columns; column++)
        sums += is_sum(table, column, says_total ? ROUNDED : EXACT);
    return sums >= (says_total ? 1 : 2);
}
