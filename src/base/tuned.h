/* Settings that are left to a search. A tuned value has the texts of its candidates as its items,
 * or none if its parameter's range is searched. Its number is a stand-in, for estimates. */
#pragma once

#include "base/params.h"

#define KSV_MOST_CANDIDATES ((size_t)10000)
#define KSV_LEAST_TUNING_ROWS ((size_t)10)

static inline bool ksv_has_range(const ksv_param *param) {
    return param->search.kind > KSV_SIZE;
}

/* How many of its first choices are searched. */
static inline size_t ksv_searched_choices(const ksv_param *param) {
    return param->search.to > 0 ? ksv_min((size_t)param->search.to, ksv_name_count(param->choices))
                                : ksv_name_count(param->choices);
}

/* `candidates` ends with NULL, and may be empty. */
ksv_value ksv_value_tuned(ksv_scope *scope, const ksv_param *param, const char *const *candidates);
/* The setting beside `tune` that makes a larger model lose. */
extern const ksv_param ksv_max_size_param;
/* A value as run keys and result files spell it. */
const char *ksv_text_with_limit(ksv_scope *scope, const ksv_value *value);
size_t ksv_tuned_count(const ksv_settings *settings);
/* The combinations of the listed candidates. */
double ksv_grid_size(const ksv_settings *settings);
/* A copy with one of those combinations, the first parameter varying slowest. A value with a range
 * gets its stand-in. */
ksv_settings ksv_grid_point(ksv_scope *scope, const ksv_settings *settings, size_t index);
/* The range in words; NULL if there is none. */
const char *ksv_search_text(ksv_scope *scope, const ksv_param *param);
