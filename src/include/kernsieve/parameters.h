/* What learners say of themselves. The library owns these structs, and may add to their ends. */
#ifndef KERNSIEVE_PARAMETERS_H
#define KERNSIEVE_PARAMETERS_H

typedef enum {
    KSV_REAL,
    KSV_INTEGER,
    KSV_PORTION, /* a count, or with a decimal point a fraction */
    KSV_FLAG,
    KSV_CHOICE,
    KSV_TEXT,
    KSV_FILE,
    KSV_LIST, /* of texts; never a sweep axis */
    KSV_ANY   /* a number or a word, for a plug-in in Python to judge */
} ksv_param_type;

/* How `tune: true` treats a parameter. A range is searched on a logarithmic scale. */
typedef enum {
    KSV_ONLY_LISTED,    /* it is searched only if its values are listed */
    KSV_SIZE,           /* never: more is better, and costs more */
    KSV_EVERY_VALUE,    /* of a flag or a choice; with a `to`, only so many first choices */
    KSV_PLAIN_RANGE,    /* from `from` to `to` */
    KSV_DISTANCE_RANGE, /* likewise, times the median distance between inputs */
    KSV_TARGET_RANGE,   /* likewise, times the deviation of the targets */
    KSV_RANGE_BELOW_ONE /* 1 minus those */
} ksv_search_kind;

typedef struct {
    ksv_search_kind kind;
    double from, to;
    const char *limit; /* a value that is tried in place of `from`, such as "0"; may be NULL */
} ksv_search;

typedef struct {
    const char *name;
    ksv_param_type type;
    const char *fallback; /* the default as typed; NULL if the parameter is required */
    const char *help;
    const char *unset;          /* the word, "auto" or "none", that may stand for a value */
    double min, max;            /* a max of 0 means 1e100 */
    int above_min, below_max;   /* whether the bound itself is refused */
    const char *const *choices; /* ends with NULL */
    int takes_none;             /* whether "none" is a value too, where `unset` is "auto" */
    ksv_search search;
    int most_numbers; /* if above 0, the list is one of numbers within the bounds */
    int needs_naming; /* `tune: true` leaves it alone, although it has a range */
} ksv_param;

/* A learner or a problem. */
typedef struct {
    const char *name, *summary, *paper;
    const ksv_param *const *params; /* ends with NULL */
    const char *plugin, *checksum;  /* the file that adds it, and its SHA-256; NULL if built in */
} ksv_component;

#endif
