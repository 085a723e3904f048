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
    KSV_LIST /* of texts; never a sweep axis */
} ksv_param_type;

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
} ksv_param;

/* A learner or a problem. */
typedef struct {
    const char *name, *summary, *paper;
    const ksv_param *const *params; /* ends with NULL */
} ksv_component;

#endif
