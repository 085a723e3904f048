/* Files that hold tables, but that no reader takes. */
#pragma once

#include "base/text.h"

/* Refuses a file that is not plain text. If its first bytes show its format, the message has a
 * command that converts it. */
_Noreturn void ksv_refuse_other_format(ksv_scope *scope, const char *path, const char *bytes,
                                       size_t count);
