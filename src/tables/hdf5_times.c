#include "tables/hdf5_times.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { DAY = 86400, NANOSECONDS = 1000000000 };

/* The place of the three letters after a dash, as in W-SUN; `usual` if there are none. */
static int64_t anchor_of(const char *unit, const char *names, int64_t usual) {
    const char *dash = strchr(unit, '-');
    for (int64_t i = 0; dash && names[3 * i]; i++)
        if (strncmp(dash + 1, names + 3 * i, 3) == 0)
            return i;
    return usual;
}

/* A year, a quarter or a week is counted by the month or day that ends it. */
bool ksv_hdf5_clock_of(const char *type, ksv_hdf5_clock *clock) {
    const char *unit = strchr(type, '[') ? strchr(type, '[') + 1 : "ns";
    unit += strspn(unit, "0123456789");
    int64_t first_month = anchor_of(unit, "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC", 11) - 11,
            first_day = anchor_of(unit, "SUNMONTUEWEDTHUFRISAT", 0) - 10;
    const struct {
        const char *names[3];
        ksv_hdf5_clock clock;
    } units[] = {{{"Y", "A"}, {.months = 12, .start = first_month}},
                 {{"Q"}, {.months = 3, .start = first_month}},
                 {{"M"}, {.months = 1}},
                 {{"W"}, {.seconds = 7 * DAY, .start = first_day * DAY}},
                 {{"B"}, {.seconds = DAY, .skips_weekends = true}},
                 {{"D"}, {.seconds = DAY}},
                 {{"h", "H"}, {.seconds = 3600}},
                 {{"min", "T"}, {.seconds = 60}},
                 {{"s", "S"}, {.per_second = 1}},
                 {{"ms", "L"}, {.per_second = 1000}},
                 {{"us", "U"}, {.per_second = 1000000}},
                 {{"ns", "N"}, {.per_second = NANOSECONDS}}};
    size_t length = strcspn(unit, "-,]");
    for (size_t i = 0; i < KSV_COUNT_OF(units); i++)
        for (const char *const *name = units[i].names; *name; name++)
            if (strlen(*name) == length && strncmp(unit, *name, length) == 0) {
                *clock = units[i].clock;
                return true;
            }
    return false;
}

static int64_t rounded_down(int64_t count, int64_t divisor) {
    return count / divisor - (count % divisor < 0);
}

static time_t seconds_of(const ksv_hdf5_clock *clock, int64_t count) {
    const int64_t to_monday = 3; /* from the first day of 1970, backwards */
    if (clock->per_second)
        return rounded_down(count, clock->per_second);
    if (clock->skips_weekends)
        count += 2 * rounded_down(count + to_monday, 5);
    if (clock->seconds)
        return clock->start + count * clock->seconds;
    return timegm(&(struct tm){
        .tm_year = 70, .tm_mon = (int)(clock->start + count * clock->months), .tm_mday = 1});
}

bool ksv_hdf5_time_text(const ksv_hdf5_clock *clock, int64_t count, char *text) {
    const int64_t most_periods = clock->months ? 1 << 24 : INT64_C(1) << 40;
    if (!clock->per_second && (count > most_periods || count < -most_periods))
        return false;
    struct tm date;
    if (!gmtime_r(&(time_t){seconds_of(clock, count)}, &date))
        return false;
    int64_t rate = clock->per_second ? clock->per_second : 1, rest = (count % rate + rate) % rate;
    int end = snprintf(text, KSV_TIME_TEXT_BYTES, "%04ld-%02d-%02d %02d:%02d:%02d.%09" PRId64,
                       date.tm_year + 1900L, date.tm_mon + 1, date.tm_mday, date.tm_hour,
                       date.tm_min, date.tm_sec, rest * (NANOSECONDS / rate));
    while (text[end - 1] == '0')
        end--;
    end -= rest == 0;
    text[end] = clock->is_utc ? 'Z' : '\0';
    text[end + 1] = '\0';
    return true;
}
