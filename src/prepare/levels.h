/* The values of a categorical column, or the labels of classes. Each is its text, so 3.1 and 3.10
 * are two. */
#pragma once

#include "prepare/cells.h"

enum { KSV_MOST_LEVELS = 100000, KSV_MOST_ONE_HOT = 2000, KSV_USUAL_ONE_HOT = 256 };

/* Sorts cells that are not missing, and keeps each once, in place. Two spellings of one text in
 * Unicode count once, and a number in its shortest form loses its text. Returns their count. */
size_t ksv_distinct_levels(ksv_scope *scope, ksv_cell *cells, size_t count);

/* Such levels, `step` bytes apart. */
typedef struct {
    const ksv_cell *first;
    size_t count, step;
} ksv_levels;

static inline ksv_cell ksv_level_at(ksv_levels levels, size_t index) {
    return *(const ksv_cell *)((const char *)levels.first + index * levels.step);
}

/* A hash table of the levels that have been found, so that each is searched for once. */
typedef struct {
    uint32_t *slots; /* a level's index + 1, or 0; may be NULL */
    size_t mask;
} ksv_level_hints;

/* For at most so many levels. */
ksv_level_hints ksv_level_hints_new(ksv_scope *scope, size_t count);

/* The level with the cell's text, or else the only one with its value; else their count. */
size_t ksv_find_level(ksv_scope *scope, ksv_levels levels, ksv_level_hints hints, ksv_cell cell);
