/* Dates, times of day and durations, as text. */
#pragma once

#include <stdbool.h>

#define KSV_DAY 86400.0 /* seconds */

/* How to read three short numbers, as in 10.03.04. The first three are the choices of `date_order`.
 * The values are stored in model files. */
typedef enum { KSV_DMY, KSV_MDY, KSV_YMD, KSV_HMS, KSV_ANY_ORDER } ksv_date_order;

/* Seconds from the start of 1970 in UTC or, for a time alone, from midnight. NaN if the text is
 * neither. With KSV_ANY_ORDER, infinite if the orders that can read it disagree. */
double ksv_time_parse(const char *text, ksv_date_order order);
/* The same, and whether the time ends with its offset from UTC, or Z or UTC. */
double ksv_zoned_time_parse(const char *text, ksv_date_order order, bool *has_zone);
/* With four digits. Every order reads such a text alike. */
bool ksv_begins_with_year(const char *text);
/* The seconds of M:SS or H:MM:SS, with any sign and fraction, perhaps after a count of days as
 * Python writes it. NaN for any other text. */
double ksv_duration_parse(const char *text);
