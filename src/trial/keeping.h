/* What a run keeps of its fit. The scope is the run's. */
#pragma once

#include "problems/problem.h"
#include "selection/fitting.h"
#include "trial/run.h"

/* The name under which a tuned setting is stored; NULL if it is not tuned, or is a fact. */
const char *ksv_used_name(ksv_scope *scope, const ksv_settings *settings, size_t param);
/* Of a tuned parameter whose choice is stored as an index: the words. Else NULL. */
const char *const *ksv_used_words(const ksv_settings *settings, size_t param);
void ksv_keep_choices(ksv_scope *scope, ksv_run *run, const ksv_settings *tuned,
                      const ksv_settings *chosen);
/* After the training, from prepared data and the same as the scaling left them. `table` may be
 * NULL. */
void ksv_keep_model(ksv_scope *scope, ksv_run *run, ksv_fitting *fit, const ksv_table *table,
                    const ksv_data *data, const ksv_data *scaled);
