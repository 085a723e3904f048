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
/* Whether such a text ends with its offset from UTC, or Z or UTC. */
bool ksv_time_has_zone(const char *text);
/* The seconds of M:SS or H:MM:SS, with any sign and fraction, perhaps after a count of days as
 * Python writes it. NaN for any other text. */
double ksv_duration_parse(const char *text);
