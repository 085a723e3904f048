/* What plug-ins that work in steps share, in any language. */
#pragma once

#include "learners/learner.h"

/* `max_steps` and `epsilon`, after the kernel's if it has one. The list ends with NULL. */
const ksv_param *const *ksv_step_params(ksv_model_kind model);
/* For the type's `step`. `take` is false if the plug-in has no step left. */
void ksv_plugin_step(ksv_learner *learner, bool (*take)(ksv_learner *learner));
/* Only a guess, which the pilot runs of `plan` and `submit` correct. */
ksv_cost ksv_steps_cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps);
