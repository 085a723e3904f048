#pragma once

#include "trial/trial.h"

/* Its label, or else its name. */
static inline const char *ksv_learner_label(const ksv_config *config) {
    return config->label ? config->label : config->learner.component->name;
}

static inline const char *ksv_problem_label(const ksv_config *config) {
    return config->problem->label ? config->problem->label
                                  : config->problem->settings.component->name;
}

/* For each configuration, its learner's label and the settings that tell it apart. The problems
 * vary slowest. */
const char **ksv_labels(ksv_scope *scope, const ksv_config *configs, size_t problem_count,
                        size_t learner_count, bool names_problems);
