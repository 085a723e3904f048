/* What a study's `record` asks for, and what each configuration then records. */
#pragma once

#include "trial/trial.h"

extern const ksv_component ksv_record_keys;

typedef struct {
    unsigned mask;
    bool has_all;
    const ksv_added_metrics *added;
} ksv_named_metrics;

ksv_named_metrics ksv_name_metrics(ksv_scope *scope, const ksv_settings *record);
/* With those of the metrics that apply. */
ksv_recording ksv_plan_recording(const ksv_config *config, const ksv_settings *record,
                                 unsigned mask);
/* Refuses a metric that must be named if no configuration records it, and any that shares its name
 * with a parameter. If it is not named, `operations` gives way to such a parameter. */
void ksv_check_metrics(ksv_scope *scope, const ksv_named_metrics *named, ksv_config *configs,
                       size_t count);
/* In one order, however the file spells it. */
const char *ksv_describe_record(ksv_scope *scope, const ksv_settings *record,
                                const ksv_named_metrics *named);
