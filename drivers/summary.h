#ifndef KSV_SUMMARY_H
#define KSV_SUMMARY_H

#include "base/scope.h"

/* The closing table: for each configuration in a result file, the means over trials at the last
 * step, beside the error of predicting the training mean. */
void ksv_print_summary(ksv_scope *scope, const char *path);

#endif
