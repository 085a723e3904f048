/* Times that pandas stores as whole numbers from 1970. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What one count is. Only one of the first three is not 0. */
typedef struct {
    int64_t per_second, seconds, months;
    int64_t start;       /* of count 0, in seconds or months */
    bool skips_weekends; /* a count is a business day */
    bool is_utc;
} ksv_hdf5_clock;

/* From a type such as datetime64[us], timedelta64[ns] or period[Q-MAR]. False if its unit is
 * unknown. */
bool ksv_hdf5_clock_of(const char *type, ksv_hdf5_clock *clock);

enum { KSV_TIME_TEXT_BYTES = 96 };

/* The time, or the start of the period, in ISO 8601. False if no calendar reaches it. */
bool ksv_hdf5_time_text(const ksv_hdf5_clock *clock, int64_t count, char *text);
