#pragma once

#include "study/study.h"

/* From a study file, or from the study stored in a result file. `overrides` is a mapping, or NULL.
 */
ksv_study *ksv_study_load(ksv_scope *scope, const char *path, const ksv_node *overrides,
                          const char *pages);
