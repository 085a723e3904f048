#ifndef KSV_LABELS_H
#define KSV_LABELS_H

#include "trial/trial.h"

/* For each configuration, in ASCII: its learner's name, and key=value for the settings that tell it
 * apart from the others with that learner. */
const char **ksv_labels(ksv_scope *scope, const ksv_config *configs, size_t count);

#endif
