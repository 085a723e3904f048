/* What learners say of themselves. */
#ifndef KERNSIEVE_PARAMETERS_H
#define KERNSIEVE_PARAMETERS_H

/** The library owns these structs, and may add to their ends. */

/** What a parameter takes. */
typedef enum {
    /** A number. */
    KSV_REAL,
    /** A whole number. */
    KSV_INTEGER,
    /** A count, or with a decimal point a fraction. */
    KSV_PORTION,
    /** true or false. */
    KSV_FLAG,
    /** One of its `choices`. */
    KSV_CHOICE,
    /** Any text. */
    KSV_TEXT,
    /** A file's name. */
    KSV_FILE,
    /** A list of texts, which is never the axis of a sweep. */
    KSV_LIST,
    /** A number or a word, for a plug-in in Python to judge. */
    KSV_ANY
} ksv_param_type;

/** How `tune: true` treats a parameter. A range is searched on a logarithmic scale. */
typedef enum {
    /** It is searched only if its values are listed. */
    KSV_ONLY_LISTED,
    /** It is never searched, since more is better and costs more. */
    KSV_SIZE,
    /** Every value of a flag or a choice is tried. With a `to`, only so many first choices are. */
    KSV_EVERY_VALUE,
    /** The range is from `from` to `to`. */
    KSV_PLAIN_RANGE,
    /** That range, times the median distance between inputs. */
    KSV_DISTANCE_RANGE,
    /** That range, times the standard deviation of the targets. */
    KSV_TARGET_RANGE,
    /** 1 minus that range. */
    KSV_RANGE_BELOW_ONE
} ksv_search_kind;

/** What `tune` tries for a parameter. */
typedef struct {
    /** How the other fields are read. */
    ksv_search_kind kind;
    /** The lower end of the range. */
    double from;
    /** Its upper end. */
    double to;
    /** A value that is tried in place of `from`, such as "0". It may be NULL. */
    const char *limit;
} ksv_search;

/** A parameter of a learner or a problem. */
typedef struct {
    /** Its key. */
    const char *name;
    /** What it takes. */
    ksv_param_type type;
    /** The default as it would be typed, or NULL if the parameter is required. */
    const char *fallback;
    /** What it means. */
    const char *help;
    /** The word, "auto" or "none", that may stand for a value. */
    const char *unset;
    /** Its lower bound. */
    double min;
    /** Its upper bound, where 0 stands for 1e100. */
    double max;
    /** Whether `min` itself is refused. */
    int above_min;
    /** Whether `max` itself is refused. */
    int below_max;
    /** The words that a choice takes, ending with NULL. */
    const char *const *choices;
    /** Whether "none" is a value too, where `unset` is "auto". */
    int takes_none;
    /** What `tune` tries. */
    ksv_search search;
    /** If this is above 0, the list is one of numbers within the bounds. */
    int most_numbers;
    /** Whether `tune: true` leaves it alone, although it has a range. */
    int needs_naming;
} ksv_param;

/** A learner or a problem. */
typedef struct {
    /** Its name. */
    const char *name;
    /** What it is, in one line. */
    const char *summary;
    /** The paper that it comes from, or NULL. */
    const char *paper;
    /** Its parameters, ending with NULL. */
    const ksv_param *const *params;
    /** The file that adds it, or NULL if it is built in. */
    const char *plugin;
    /** That file's SHA-256. */
    const char *checksum;
} ksv_component;

#endif
