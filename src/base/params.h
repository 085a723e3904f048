/* Parameter tables. One table drives validation, sweeps, `list` and the stored settings. */
#pragma once

#include "base/text.h"
#include "kernsieve/parameters.h"

#include <math.h>
#include <stdint.h>

/* Larger numbers are refused in settings and data, so that their squares stay finite. */
#define KSV_LARGEST 1e100

#define KSV_CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define KSV_AUTO_BY_DEFAULT .fallback = "auto", .unset = "auto"
#define KSV_NONE_BY_DEFAULT .fallback = "none", .unset = "none"
#define KSV_PARAMS(...) ((const ksv_param *const[]){__VA_ARGS__, NULL})

/* The usual kinds of parameter. `tune` tries both values of such a flag, and never a size. */
#define KSV_OPTIONAL_PARAM(key, kind, meaning)                                                     \
    { .name = (key), .type = (kind), KSV_NONE_BY_DEFAULT, .help = (meaning) }
#define KSV_AUTO_PARAM(key, kind, meaning)                                                         \
    { .name = (key), .type = (kind), KSV_AUTO_BY_DEFAULT, .help = (meaning) }
#define KSV_FLAG_PARAM(key, usual, meaning)                                                        \
    {                                                                                              \
        .name = (key), .type = KSV_FLAG, .fallback = (usual), .help = (meaning),                   \
        .search.kind = KSV_EVERY_VALUE                                                             \
    }
#define KSV_SIZE_PARAM(key, usual, meaning)                                                        \
    {                                                                                              \
        .name = (key), .type = KSV_INTEGER, .fallback = (usual), .help = (meaning), .min = 1,      \
        .max = 1e9, .search.kind = KSV_SIZE                                                        \
    }

typedef struct {
    const char *text; /* canonical: equal values have equal texts */
    bool is_set;      /* false for the parameter's `unset` word */
    double number;    /* a flag is 0 or 1, a choice its index; NaN where there is none */
    const char *const *items;
    bool is_derived;   /* a default that follows from other settings */
    bool is_tuned;     /* see base/tuned.h */
    double most_terms; /* that its candidates' models may have; 0 for no limit */
} ksv_value;

typedef struct {
    const ksv_component *component;
    ksv_value *values; /* in the order of the parameters */
} ksv_settings;

size_t ksv_param_count(const ksv_component *component);
/* The parameter's index, or the count of parameters if it is absent. */
size_t ksv_param_index(const ksv_component *component, const char *name);
/* NULL if it is absent. */
const ksv_param *ksv_param_named(const ksv_component *component, const char *name);
size_t ksv_param_require(ksv_scope *scope, const ksv_component *component, const char *name);
/* What the parameter accepts, in words. */
const char *ksv_param_range(ksv_scope *scope, const ksv_param *param);

static inline bool ksv_allows_none(const ksv_param *param) {
    return param->takes_none || param->type == KSV_ANY ||
           (param->unset && ksv_equal(param->unset, "none"));
}

/* Of a parameter that came after the first release: the value that an older study or model means.
 * That value is no part of a run's key. NULL for any other parameter. */
const char *ksv_former_value(const ksv_component *component, const ksv_param *param);

ksv_value ksv_value_parse(ksv_scope *scope, const ksv_param *param, const char *text);
ksv_value ksv_value_list(ksv_scope *scope, const ksv_param *param, const char *const *items);
ksv_value ksv_value_default(ksv_scope *scope, const ksv_component *component, size_t index);

uint64_t ksv_seed_parse(ksv_scope *scope, const char *text);

/* `pairs` holds name, value, name, value, ..., NULL. The rest take their defaults. */
ksv_settings ksv_settings_new(ksv_scope *scope, const ksv_component *component,
                              const char *const *pairs);
/* With texts of its own. It borrows the items of lists of texts. */
ksv_settings ksv_settings_copy(ksv_scope *scope, const ksv_settings *settings);
bool ksv_has(const ksv_settings *settings, const char *name);

/* The same, and with the meaning that we give that name. A plug-in's names mean what it likes. */
static inline bool ksv_has_ours(const ksv_settings *settings, const char *name) {
    return !settings->component->plugin && ksv_has(settings, name);
}

/* The parameter must exist. */
ksv_value *ksv_setting(const ksv_settings *settings, const char *name);
/* Gives a setting that is unset a default that depends on others. */
void ksv_setting_fill(ksv_scope *scope, ksv_settings *settings, const char *name, const char *text);

static inline double ksv_number(const ksv_settings *settings, const char *name) {
    return ksv_setting(settings, name)->number;
}

/* An integer, flag or choice; 0 if it is unset. */
static inline size_t ksv_integer(const ksv_settings *settings, const char *name) {
    const ksv_value *value = ksv_setting(settings, name);
    return value->is_set ? (size_t)value->number : 0;
}
