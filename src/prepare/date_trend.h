/* A series must run from its oldest row to its newest, which dates beside it can show. */
#pragma once

#include "prepare/schema.h"

/* The steps from one date to the next, so far. */
typedef struct {
    double latest;
    size_t dates, rises, falls;
} ksv_date_trend;

/* Passes over a text that is no date, or NULL. */
void ksv_date_trend_add(ksv_date_trend *trend, const char *text, ksv_date_order order);
/* `column` is NULL for a table's index. */
void ksv_refuse_falling_dates(ksv_scope *scope, ksv_date_trend trend, const char *source,
                              const char *column);
/* Sets the schema's time_column: of the unused columns of dates, the one that falls least. */
void ksv_choose_time_column(ksv_scope *scope, ksv_schema *schema, const ksv_settings *settings,
                            const ksv_table *table);
/* Adds the table's dates to the trend, or fails and leaves it as it was. */
void ksv_require_rising_dates(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                              ksv_date_trend *trend);
