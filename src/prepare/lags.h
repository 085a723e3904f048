/* The steps from the inputs of a series to its target. */
#pragma once

#include "base/params.h"

typedef struct {
    size_t count;
    size_t *steps; /* rising */
} ksv_lags;

static inline bool ksv_finds_lags(const ksv_settings *settings) {
    return ksv_equal(ksv_setting(settings, "embed")->text, "auto");
}

/* So many in turn, from `first` on. */
ksv_lags ksv_lags_in_turn(ksv_scope *scope, size_t first, size_t count);
/* In place, and without repeats. */
ksv_lags ksv_sorted_lags(ksv_lags given);
/* What the resolved settings give: `lags`, or else `embed` and `horizon`. Until embed=auto has
 * found its lags, it has only the first. */
ksv_lags ksv_lags_of(ksv_scope *scope, const ksv_settings *settings);
/* As a value of the key `lags`. */
ksv_value ksv_lags_value(ksv_scope *scope, const ksv_settings *settings, ksv_lags lags);
