/* Wild cells, such as −9999: one or two values on a side, beyond a gap that dwarfs the column. */
#include "numeric/select.h"
#include "prepare/encoding.h"

enum { LEAST_ROWS = 20, OUTERMOST = 2, RARE = 100 /* one row in so many */ };
/* A gap is wild at this many spans, times the span over that of the middle half: long tails have
 * long gaps. */
#define WILD_GAP 1.5
/* In spans. A trend is followed this far beyond the rows, but much less where they had wild cells.
 */
#define REACH 4.0
#define REACH_OF_WILD 0.25

typedef struct {
    double low, high; /* of the values that are not wild */
    bool is_wild[2];  /* whether any lie below, and above */
} extent;

/* The least value above `floor`, times the sign; infinite if there is none. */
static double next_above(const double *values, size_t count, double sign, double floor) {
    double least = INFINITY;
    for (size_t i = 0; i < count; i++)
        least = sign * values[i] > floor && sign * values[i] < least ? sign * values[i] : least;
    return least;
}

/* Grows from the bulk, always to the nearer of the next values. Both sides count outwards. */
static extent extent_of(double *values, size_t count) {
    double edges[2] = {-ksv_select(values, count, count / 4),
                       ksv_select(values, count, count - 1 - count / 4)},
           middle = edges[0] + edges[1];
    for (size_t side = 0; side < 2; side++) {
        double inwards = -INFINITY;
        for (size_t i = 0; i <= OUTERMOST; i++)
            inwards = next_above(values, count, side ? -1 : 1, inwards);
        edges[side] = fmax(edges[side], -inwards);
    }
    for (;;) {
        double next[2] = {next_above(values, count, -1, edges[0]),
                          next_above(values, count, 1, edges[1])},
               span = edges[0] + edges[1];
        size_t side = next[1] - edges[1] < next[0] - edges[0];
        double length = middle > 0 ? span / middle : 1 / REACH_OF_WILD;
        if (isinf(next[side]) ||
            (span > 0 && next[side] - edges[side] > WILD_GAP * span * fmax(length, 2)))
            return (extent){.low = -edges[0],
                            .high = edges[1],
                            .is_wild = {isfinite(next[0]), isfinite(next[1])}};
        edges[side] = next[side];
    }
}

/* Flags the rows of its wild cells, if those are rare or in a series. Returns whether it has any.
 */
static bool fence(ksv_scope *scope, const ksv_encoding *encoding, ksv_input *input,
                  const double *cells, size_t rows, size_t step, bool *is_wild) {
    double *values = ksv_alloc(scope, rows, sizeof *values);
    size_t count = 0, wild = 0;
    for (size_t i = 0; i < rows; i++)
        if (!isnan(cells[i * step]))
            values[count++] = cells[i * step];
    extent tame = count >= LEAST_ROWS ? extent_of(values, count)
                                      : (extent){.low = -INFINITY, .high = INFINITY};
    for (size_t i = 0; i < count; i++)
        wild += values[i] < tame.low || values[i] > tame.high;
    ksv_release(values);
    bool is_series = encoding->target.offset > 0, is_target = input == &encoding->target,
         leaves_out = is_series || wild <= 1 + count / RARE;
    for (size_t i = 0; i < rows && leaves_out; i++)
        is_wild[i] |= cells[i * step] < tame.low || cells[i * step] > tame.high;
    if (!is_series && !is_target && count >= LEAST_ROWS &&
        (input->kind == KSV_NUMBER || wild > 0)) {
        double span = tame.high - tame.low;
        input->low = tame.low - span * (tame.is_wild[0] ? REACH_OF_WILD : REACH);
        input->high = tame.high + span * (tame.is_wild[1] ? REACH_OF_WILD : REACH);
    }
    return wild > 0 && (leaves_out || !is_target);
}

const bool *ksv_fence_wild_cells(ksv_scope *scope, ksv_encoding *encoding,
                                 const ksv_samples *train) {
    bool *is_wild = ksv_alloc(scope, train->count, sizeof *is_wild);
    encoding->wild_rows = 0;
    encoding->has_wild_cells = ksv_alloc(scope, ksv_name_count(encoding->columns), sizeof(bool));
    for (size_t k = 0; k < encoding->count; k++) {
        ksv_input *input = &encoding->inputs[k];
        if (input->kind == KSV_NUMBER || input->kind == KSV_TIME)
            encoding->has_wild_cells[input->column] |=
                fence(scope, encoding, input, train->x + k, train->count, train->inputs, is_wild);
    }
    encoding->has_wild_cells[encoding->target.column] |=
        fence(scope, encoding, &encoding->target, train->y, train->count, 1, is_wild);
    for (size_t i = 0; i < train->count; i++)
        encoding->wild_rows += is_wild[i];
    if (2 * encoding->wild_rows > train->count) /* then they are the rule */
        encoding->wild_rows = 0;
    if (encoding->wild_rows == 0)
        ksv_release(is_wild);
    return encoding->wild_rows ? is_wild : NULL;
}
