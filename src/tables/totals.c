#include "tables/totals.h"

#include <strings.h>

/* Cells are often saved with fewer digits than their sum was taken from. */
#define ROUNDING 1e-4

static bool is_sum(const ksv_table *table, size_t column) {
    double sum = 0, largest = 0, last = ksv_cell_at(table, table->rows - 1, column).number;
    for (size_t row = 0; !isnan(last) && row + 1 < table->rows; row++) {
        double number = ksv_cell_at(table, row, column).number;
        sum += isnan(number) ? 0 : number;
        largest = fmax(largest, fabs(number));
    }
    return fabs(last) > largest && fabs(last - sum) <= ROUNDING * fabs(sum);
}

/* A row with a label such as Total needs one sum. With another text or a gap it needs two, and
 * with numbers alone it is data. */
bool ksv_ends_with_totals(const ksv_table *table) {
    size_t sums = 0, needed = SIZE_MAX;
    for (size_t column = 0; table->rows > 3 && column < table->columns; column++) {
        ksv_cell cell = ksv_cell_at(table, table->rows - 1, column);
        bool is_label =
            cell.text && (strcasestr(cell.text, "total") || strcasecmp(cell.text, "sum") == 0);
        needed = isnan(cell.number) ? ksv_min(needed, is_label ? 1 : 2) : needed;
    }
    for (size_t column = 0; needed < SIZE_MAX && column < table->columns; column++)
        sums += is_sum(table, column);
    return sums >= needed;
}
