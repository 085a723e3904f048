#include "prepare/date_trend.h"

#include "prepare/typing.h"

/* A time of day is no date. Dates that read in two ways mostly keep their order in either. */
void ksv_date_trend_add(ksv_date_trend *trend, const char *text, ksv_date_order order) {
    double time = text ? ksv_time_parse(text, order) : NAN;
    time = isinf(time) ? ksv_time_parse(text, KSV_DMY) : time;
    if (!(fabs(time) > 2 * KSV_DAY))
        return;
    trend->rises += trend->dates > 0 && time > trend->latest;
    trend->falls += trend->dates > 0 && time < trend->latest;
    trend->latest = time;
    trend->dates++;
}

static ksv_date_trend followed(ksv_date_trend trend, const ksv_column *column,
                               ksv_date_order order) {
    for (size_t row = 0; row < column->table->rows; row++)
        ksv_date_trend_add(&trend, ksv_column_cell(column, row).text, order);
    return trend;
}

static double share_of_falls(ksv_date_trend trend) {
    return (double)trend.falls / (double)ksv_max(1, trend.rises + trend.falls);
}

void ksv_choose_time_column(ksv_scope *scope, ksv_schema *schema, const ksv_settings *settings,
                            const ksv_table *table) {
    ksv_column column = {.scope = scope, .schema = schema, .table = table};
    double least = INFINITY;
    for (; column.index < table->columns && table->texts; column.index++) {
        if (schema->roles[column.index] != KSV_BESIDE_SERIES || !ksv_holds_times(&column))
            continue;
        ksv_date_order order = ksv_column_date_order(&column, settings);
        ksv_date_trend trend = followed((ksv_date_trend){0}, &column, order);
        bool moves = trend.rises + trend.falls > 0 || (trend.dates > 0 && table->rows == 1);
        if (moves && share_of_falls(trend) < least) {
            least = share_of_falls(trend);
            schema->time_column = column.index + 1;
            schema->time_order = order;
        }
    }
}

/* Shuffled dates fall at half their steps. A few falls are ordinary: clocks go back in autumn, and
 * one series may follow another. */
void ksv_refuse_falling_dates(ksv_scope *scope, ksv_date_trend trend, const char *source,
                              const char *column) {
    const double most_falls = 1.0 / 3;
    if (trend.falls > 1 && share_of_falls(trend) > most_falls)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the dates in the %s of %s fall at %zu of %zu steps, but a series must run from "
                 "oldest to newest; sort the rows or, if their order is meant, %s",
                 column ? ksv_format(scope, "column '%.80s'", column) : "index", source,
                 trend.falls, trend.rises + trend.falls,
                 column ? "train with the column under ignore" : "remove the index");
}

void ksv_require_rising_dates(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                              ksv_date_trend *trend) {
    if (!schema->time_column)
        return;
    ksv_column column = {
        .scope = scope,
        .schema = schema,
        .table = table,
        .index = ksv_place_columns(scope, schema, table, false)[schema->time_column - 1]};
    if (column.index == KSV_ABSENT)
        return;
    ksv_date_trend next = followed(*trend, &column, schema->time_order);
    ksv_refuse_falling_dates(scope, next, table->source, schema->columns[schema->time_column - 1]);
    *trend = next;
}
