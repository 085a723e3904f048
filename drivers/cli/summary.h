#pragma once

#include "store/folder.h"

/* The closing table: for each configuration in a result file, the means over trials at the last
 * step, beside the error of predicting the training mean. */
ksv_run_listener *ksv_summary_new(ksv_scope *scope);
/* Reads the runs from the file, unless the summary saw them being merged. */
void ksv_print_summary(ksv_run_listener *summary, const char *path);
