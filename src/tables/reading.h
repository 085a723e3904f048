/* What the user says, or a model knows, about how a file is written. The rest is guessed. */
#pragma once

#include "kernsieve/kernsieve.h"
#include "prepare/cells.h"

typedef enum { KSV_GUESS_HEADER, KSV_NO_HEADER, KSV_HAS_HEADER } ksv_header_wish;

typedef enum { KSV_GUESS_COMMENTS, KSV_NO_COMMENTS, KSV_ALL_COMMENTS } ksv_comment_wish;
typedef enum { KSV_GUESS_NA, KSV_NA_IS_GAP, KSV_NA_IS_TEXT } ksv_na_wish;

/* All zeros leave everything to guesses. */
typedef struct {
    ksv_header_wish header;
    ksv_comment_wish comments;
    ksv_na_wish na;
    bool as_format_2;
    bool is_series;               /* so that dates in its index must rise */
    const ksv_settings *settings; /* that give the columns their roles; may be NULL */
    bool has_classes;             /* in its target, by those settings */
    char delimiter, mark;
    bool has_skip;
    size_t skip;
    const char *dataset;
    const ksv_cell *markers; /* of missing cells, beside the usual ones */
    size_t marker_count;
    const char *const *ignored;          /* the setting `ignore` */
    const ksv_description *model;        /* that the rows are for, once it knows its columns */
    bool doubts_points;                  /* its training table had decimal commas */
    bool is_test_file;                   /* whose categories are those of another table */
    bool keeps_spellings;                /* of the numbers in every column */
    const struct ksv_verbatim *verbatim; /* from an earlier pass over the file; else NULL */
} ksv_reading;

/* The keys of `table` that belong to one file, not to a model. Ends with NULL. */
extern const char *const ksv_reading_keys[];

/* It borrows the settings. */
ksv_reading ksv_reading_of(ksv_scope *scope, const ksv_settings *table);
/* Equal for settings that read a file in the same way, if they have the same target. */
const char *ksv_reading_text(ksv_scope *scope, const ksv_settings *table);
/* Equal for those that also have the same target. */
const char *ksv_target_text(ksv_scope *scope, const ksv_settings *table);
/* Such as "comma-separated". */
const char *ksv_delimiter_text(ksv_scope *scope, char delimiter);
