#include "prepare/levels.h"

#include "prepare/names.h"

#include <stdlib.h>

/* It stays about half empty. */
ksv_level_hints ksv_level_hints_new(ksv_scope *scope, size_t count) {
    size_t size = 256;
    while (size < 2 * count)
        size *= 2;
    return (ksv_level_hints){ksv_alloc(scope, size, sizeof(uint32_t)), size - 1};
}

static bool is_level(ksv_levels levels, size_t index, ksv_cell cell) {
    ksv_cell level = ksv_level_at(levels, index);
    return ksv_cell_compare(&level, &cell) == 0;
}

/* The slot that has the cell's level, or else the empty one for it. */
static uint32_t *slot_for(ksv_level_hints hints, ksv_levels levels, ksv_cell cell) {
    uint64_t hash = cell.text ? ksv_hash(cell.text, strlen(cell.text))
                              : ksv_hash(&cell.number, sizeof cell.number);
    size_t at = (hash ^ hash >> 32) & hints.mask;
    while (hints.slots[at] && !is_level(levels, hints.slots[at] - 1, cell))
        at = (at + 1) & hints.mask;
    return hints.slots + at;
}

/* Leaves little to sort. */
static size_t drop_most_repeats(ksv_scope *scope, ksv_cell *cells, size_t count) {
    ksv_level_hints hints = ksv_level_hints_new(scope, ksv_min(count, KSV_MOST_LEVELS));
    ksv_levels kept = {cells, 0, sizeof *cells};
    for (size_t i = 0; i < count; i++) {
        uint32_t *slot = slot_for(hints, kept, cells[i]);
        if (*slot)
            continue;
        cells[kept.count++] = cells[i];
        *slot = kept.count <= KSV_MOST_LEVELS ? (uint32_t)kept.count : 0;
    }
    ksv_release(hints.slots);
    return kept.count;
}

static size_t sort_and_keep_distinct(ksv_cell *cells, size_t count) {
    size_t distinct = 0;
    qsort(cells, count, sizeof *cells, ksv_cell_compare);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || ksv_cell_compare(&cells[i], &cells[distinct - 1]) != 0)
            cells[distinct++] = cells[i];
    return distinct;
}

/* A long number keeps its digits, since other numbers round to the same double. */
static ksv_cell in_shortest_form(ksv_scope *scope, ksv_cell cell) {
    if (!cell.text || !(fabs(cell.number) < KSV_LONG_NUMBER))
        return cell;
    char *shortest = ksv_number_text(scope, cell.number);
    cell.text = ksv_equal(cell.text, shortest) ? NULL : cell.text;
    ksv_release(shortest);
    return cell;
}

static bool is_beyond_ascii(ksv_cell cell) {
    return isnan(cell.number) && !ksv_is_ascii(cell.text);
}

typedef struct {
    const char *composed;
    size_t level;
} spelling;

static int by_spelling(const void *a, const void *b) {
    const spelling *x = a, *y = b;
    int order = strcmp(x->composed, y->composed);
    return order ? order : KSV_ORDER(x->level, y->level);
}

/* The levels keep the order of their own bytes, on which the results of a run depend. */
static size_t merge_unicode_forms(ksv_scope *parent, ksv_cell *levels, size_t count) {
    ksv_scope *scope = ksv_scope_child(parent);
    spelling *spellings = ksv_alloc(scope, count, sizeof *spellings);
    size_t foreign = 0, kept = 0;
    for (size_t i = 0; i < count; i++)
        if (is_beyond_ascii(levels[i]))
            spellings[foreign++] = (spelling){ksv_composed(scope, levels[i].text), i};
    qsort(spellings, foreign, sizeof *spellings, by_spelling);
    for (size_t i = 1; i < foreign; i++)
        if (ksv_equal(spellings[i].composed, spellings[i - 1].composed))
            levels[spellings[i].level].text = NULL;
    for (size_t i = 0; i < count; i++)
        if (!ksv_cell_is_missing(levels[i]))
            levels[kept++] = levels[i];
    ksv_scope_free(scope);
    return kept;
}

size_t ksv_distinct_levels(ksv_scope *scope, ksv_cell *cells, size_t count) {
    count = sort_and_keep_distinct(cells, drop_most_repeats(scope, cells, count));
    for (size_t i = 0; i < count; i++)
        cells[i] = in_shortest_form(scope, cells[i]);
    return merge_unicode_forms(scope, cells, sort_and_keep_distinct(cells, count));
}

static size_t first_not_below(ksv_levels levels, ksv_cell cell) {
    size_t low = 0, high = levels.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        ksv_cell level = ksv_level_at(levels, middle);
        if (ksv_cell_compare(&level, &cell) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t find_exactly(ksv_levels levels, ksv_cell cell) {
    size_t index = first_not_below(levels, cell);
    return index < levels.count && is_level(levels, index, cell) ? index : levels.count;
}

/* The next significant digit, and 0 for ever after the last. */
static char next_digit(const char **at) {
    *at += **at == '.' || **at == ',';
    return (char)(**at >= '0' && **at <= '9' ? *(*at)++ : '0');
}

/* Of two spellings of one double. */
static bool have_same_digits(const char *a, const char *b) {
    a += strcspn(a, "123456789");
    b += strcspn(b, "123456789");
    for (size_t left = ksv_max(strlen(a), strlen(b)); left > 0; left--)
        if (next_digit(&a) != next_digit(&b))
            return false;
    return true;
}

static size_t find_number(ksv_scope *scope, ksv_levels levels, ksv_cell cell) {
    size_t found = levels.count, matches = 0;
    for (size_t i = first_not_below(levels, (ksv_cell){cell.number, NULL});
         i < levels.count && ksv_level_at(levels, i).number == cell.number; i++) {
        const char *text = ksv_level_at(levels, i).text;
        if (fabs(cell.number) < KSV_LONG_NUMBER || !text || !cell.text ||
            have_same_digits(text, cell.text)) {
            found = i;
            matches++;
        }
    }
    if (matches > 1)
        return find_exactly(levels, in_shortest_form(scope, cell));
    if (matches == 1 || !isnan(ksv_level_at(levels, levels.count - 1).number))
        return found;
    /* Where a file stores text as text, as HDF5 does, a level such as 7 has no number. */
    char *shortest = ksv_number_text(scope, cell.number);
    found = cell.text ? find_exactly(levels, (ksv_cell){NAN, cell.text}) : levels.count;
    found = found < levels.count ? found : find_exactly(levels, (ksv_cell){NAN, shortest});
    ksv_release(shortest);
    return found;
}

static size_t find_unicode_form(ksv_scope *parent, ksv_levels levels, const char *text) {
    ksv_scope *scope = ksv_scope_child(parent);
    const char *composed = ksv_composed(scope, text);
    /* Among very many levels, a search for each unknown text would take too long. */
    size_t index =
        levels.count > KSV_MOST_ONE_HOT ? find_exactly(levels, (ksv_cell){NAN, composed}) : 0;
    while (index < levels.count &&
           !(is_beyond_ascii(ksv_level_at(levels, index)) &&
             ksv_equal(ksv_composed(scope, ksv_level_at(levels, index).text), composed)))
        index++;
    ksv_scope_free(scope);
    return index;
}

size_t ksv_find_level(ksv_scope *scope, ksv_levels levels, ksv_level_hints hints, ksv_cell cell) {
    uint32_t none = 0, *slot = hints.slots ? slot_for(hints, levels, cell) : &none;
    size_t index = *slot ? *slot - 1 : find_exactly(levels, cell);
    if (index < levels.count) {
        *slot = (uint32_t)index + 1;
        return index;
    }
    if (!isnan(cell.number) || ksv_parse_number(cell.text, '.', &cell.number))
        return find_number(scope, levels, cell);
    return ksv_is_ascii(cell.text) ? index : find_unicode_form(scope, levels, cell.text);
}
