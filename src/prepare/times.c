#include "prepare/times.h"

#include "base/text.h"

#include <math.h>
#include <strings.h>

enum { LONG_YEAR = 4, PIVOT = 69 /* a short year below this is in the 2000s, as in POSIX */ };

/* A run of digits, or a month's name. */
typedef struct {
    int value;
    size_t digits; /* 0 for a name */
} field;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool take_number(const char **at, field *out) {
    field read = {0};
    for (; read.digits <= LONG_YEAR && is_digit((*at)[read.digits]); read.digits++)
        read.value = 10 * read.value + (*at)[read.digits] - '0';
    *out = read;
    bool is_number = read.digits > 0 && read.digits <= LONG_YEAR;
    *at += is_number ? read.digits : 0;
    return is_number;
}

static inline bool take_word(const char **at, const char *word, size_t length) {
    const char small = 'a' - 'A';
    bool matches = (**at | small) == (*word | small) && strncasecmp(*at, word, length) == 0;
    *at += matches ? length : 0;
    return matches;
}

static bool parts_fields(char c) {
    return c == '-' || c == '/' || c == '.' || c == ',' || c == ' ';
}

static bool precedes_clock(char c) {
    return c == 'T' || c == ' ' || c == ',';
}

static bool take_field(const char **at, field *out) {
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    if (take_number(at, out))
        return true;
    for (size_t i = 0; i < KSV_COUNT_OF(months); i++)
        if (take_word(at, months[i], strlen(months[i])) || take_word(at, months[i], 3)) {
            *out = (field){(int)i + 1, 0};
            return true;
        }
    return false;
}

static inline bool take_sixtieths(const char **at, char separator, field *out) {
    if (**at != separator)
        return false;
    ++*at;
    return take_number(at, out) && out->digits == 2 && out->value <= 60;
}

static double take_fraction(const char **at) {
    double fraction = 0, unit = 1;
    if (**at == '.' || **at == ',')
        for (++*at; is_digit(**at); ++*at)
            fraction += (**at - '0') * (unit /= 10);
    return fraction;
}

/* Seconds east of UTC. */
static double zone_of(const char *at) {
    if (*at != '+' && *at != '-')
        return !*at || strcasecmp(at, "Z") == 0 || strcasecmp(at, "UTC") == 0 ? 0 : NAN;
    field hours, minutes = {0};
    char sign = *at++;
    if (!take_number(&at, &hours) || hours.digits % 2 != 0 ||
        (*at && !take_sixtieths(&at, ':', &minutes)) || *at)
        return NAN;
    int total = hours.digits == 2 ? 60 * hours.value + minutes.value
                                  : hours.value / 100 * 60 + hours.value % 100;
    return (sign == '-' ? -60 : 60) * total;
}

/* H:MM or H:MM:SS.S, or H.MM.SS if `takes_points`; then AM or PM, and a zone. */
static double clock_of(const char *at, bool takes_points, bool *has_zone) {
    field hours, minutes, seconds = {0};
    if (!take_number(&at, &hours) || hours.digits > 2 || hours.value > 24)
        return NAN;
    char separator = takes_points && *at == '.' ? '.' : ':';
    if (!take_sixtieths(&at, separator, &minutes) ||
        ((*at == separator || separator == '.') && !take_sixtieths(&at, separator, &seconds)))
        return NAN;
    double fraction = seconds.digits ? take_fraction(&at) : 0;
    at += *at == ' ';
    bool is_late = take_word(&at, "pm", 2);
    if (is_late || take_word(&at, "am", 2))
        hours.value = hours.value % 12 + 12 * is_late;
    at += *at == ' ';
    double zone = zone_of(at);
    *has_zone |= *at && !isnan(zone);
    return 3600 * hours.value + 60 * minutes.value + seconds.value + fraction - zone;
}

/* Since 1970, in the Gregorian calendar. Years are counted from the March of −400, so that none is
 * negative and a leap day ends one. Month 13 is the next January. */
static int days_before(int year, int month) {
    const int before_1970 = 865565;
    int years = year + 400 - (month < 3), months = (month + 9) % 12;
    return 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 -
           before_1970;
}

static double day_of(field year, field month, field day) {
    if ((year.digits != 2 && year.digits != LONG_YEAR) || month.digits > 2 || day.digits < 1 ||
        day.digits > 2)
        return NAN;
    int whole_year = year.value + (year.digits != 2 ? 0 : year.value < PIVOT ? 2000 : 1900);
    int days = days_before(whole_year, month.value) + day.value - 1;
    bool exists = month.value >= 1 && month.value <= 12 && day.value >= 1 &&
                  days < days_before(whole_year, month.value + 1);
    return exists ? days * KSV_DAY : NAN;
}

/* A long year in front, or a month's name, needs no order. */
static double date_of(const field *f, size_t count, ksv_date_order order) {
    static const field first_day = {1, 1};
    if (count == 2) {
        bool year_leads = f[0].digits == LONG_YEAR;
        bool is_month = f[!year_leads].digits == LONG_YEAR && f[year_leads].digits != 1;
        return is_month ? day_of(f[!year_leads], f[year_leads], first_day) : NAN;
    }
    if (f[0].digits == LONG_YEAR || (order == KSV_YMD && f[0].digits && f[1].digits))
        return day_of(f[0], f[1], f[2]);
    if (!f[0].digits || (order == KSV_MDY && f[1].digits))
        return day_of(f[2], f[0], f[1]);
    return !f[1].digits || order == KSV_DMY ? day_of(f[2], f[1], f[0]) : NAN;
}

bool ksv_begins_with_year(const char *text) {
    field first;
    return take_number(&text, &first) && first.digits == LONG_YEAR;
}

static double time_in(const char *at, ksv_date_order order, bool *has_zone) {
    double clock = ksv_begins_with_year(at) ? NAN : clock_of(at, order == KSV_HMS, has_zone);
    if (!isnan(clock))
        return clock;
    field fields[3];
    size_t count = 0;
    for (; count < 3 && *at; count++) {
        size_t gap = 0;
        for (; count && parts_fields(*at); at++)
            gap++;
        if ((count && (gap < 1 || gap > 2)) || !take_field(&at, &fields[count]))
            return NAN;
    }
    if (count < 2 || (*at && !precedes_clock(*at)))
        return NAN;
    return date_of(fields, count, order) +
           (*at ? clock_of(at + 1 + (at[1] == ' '), true, has_zone) : 0);
}

double ksv_zoned_time_parse(const char *text, ksv_date_order order, bool *has_zone) {
    *has_zone = false;
    if (order != KSV_ANY_ORDER || ksv_begins_with_year(text))
        return time_in(text, order, has_zone);
    double agreed = NAN;
    for (order = KSV_DMY; order < KSV_ANY_ORDER; order++) {
        double found = time_in(text, order, has_zone);
        if (!isnan(found))
            agreed = isnan(agreed) || agreed == found ? found : INFINITY;
    }
    return agreed;
}

double ksv_time_parse(const char *text, ksv_date_order order) {
    return ksv_zoned_time_parse(text, order, &(bool){false});
}

static bool take_count(const char **at, double *count) {
    const char *start = *at;
    for (*count = 0; is_digit(**at); ++*at)
        *count = 10 * *count + (**at - '0');
    return *at > start;
}

double ksv_duration_parse(const char *text) {
    const char *at = ksv_after_sign(text);
    double sign = at > text && *text != '+' ? -1 : 1, days = 0, seconds;
    if (!take_count(&at, &seconds))
        return NAN;
    if (take_word(&at, " days", 5) || take_word(&at, " day", 4)) { /* the sign is theirs alone */
        days = sign * seconds;
        sign = 1;
        at += strspn(at, ", +");
        if (!*at)
            return days * KSV_DAY;
        if (!take_count(&at, &seconds))
            return NAN;
    }
    size_t parts = 1;
    for (field part; *at == ':'; parts++) {
        if (!take_sixtieths(&at, ':', &part) || part.value == 60)
            return NAN;
        seconds = 60 * seconds + part.value;
    }
    seconds += take_fraction(&at);
    return *at || parts < 2 || parts > 3 ? NAN : days * KSV_DAY + sign * seconds;
}
