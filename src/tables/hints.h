/* What the model that rows are for can tell about their first lines. */
#pragma once

#include "tables/reading.h"
#include "tables/splitter.h"

typedef enum {
    KSV_NO_HINT,
    KSV_ITS_NAMES,  /* the row names one of the model's columns */
    KSV_ITS_VALUES, /* it could be a row of the training table */
    KSV_STRANGE     /* it has text only where the model takes text, but none that it knows */
} ksv_hint;

/* `model` may be NULL. */
ksv_hint ksv_hint_on(const ksv_description *model, const ksv_splitter *row);
/* Of the cell at this place in a row without a header. One that is too short lacks the targets. */
ksv_column_kind ksv_kind_at(const ksv_description *model, size_t width, size_t place);
bool ksv_is_category(const ksv_description *model, const char *text);
/* A category in any letter case, or a date or time. */
bool ksv_is_known_value(const ksv_description *model, const char *text);
/* The model must have names. */
ksv_column_kind ksv_kind_of_column(ksv_scope *scope, const ksv_description *model,
                                   const char *name);
/* Whether a column of dates that are stored as numbers is to stay numbers, as earlier releases left
 * it. */
bool ksv_keeps_as_numbers(ksv_scope *scope, const ksv_reading *reading, const char *name);
