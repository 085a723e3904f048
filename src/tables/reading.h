/* What the user says, or a model knows, about how a file is written. The rest is guessed. */
#ifndef KSV_READING_H
#define KSV_READING_H

#include "kernsieve/kernsieve.h"
#include "prepare/cells.h"

typedef enum { KSV_GUESS_HEADER, KSV_NO_HEADER, KSV_HAS_HEADER } ksv_header_wish;

/* All zeros leave everything to guesses. */
typedef struct {
    ksv_header_wish header;
    char delimiter, mark;
    bool has_skip;
    size_t skip;
    const char *dataset;
    const ksv_cell *markers; /* of missing cells, beside the usual ones */
    size_t marker_count;
    const char *const *ignored;   /* the setting `ignore` */
    const ksv_description *model; /* that the rows are for, once it knows its columns */
    bool doubts_points;           /* its training table had decimal commas */
    bool keeps_spellings; /* a number in delimited text gets its text too, if a CSV file with
                             decimal points could hold that */
} ksv_reading;

/* The keys of `table` that belong to one file, not to a model. Ends with NULL. */
extern const char *const ksv_reading_keys[];

/* Those that belong to a model, but also bear on the guesses. */
extern const char *const ksv_cell_keys[];

ksv_reading ksv_reading_of(ksv_scope *scope, const ksv_settings *table);
/* Equal for settings that read a file in the same way. */
const char *ksv_reading_text(ksv_scope *scope, const ksv_settings *table);
/* Such as "comma-separated". */
const char *ksv_delimiter_text(ksv_scope *scope, char delimiter);

#endif
