#pragma once

#include "base/text.h"

/* Runs a program from the PATH, with no shell. `words` ends with NULL. Its standard output is added
 * to `output`, and its messages too if `with_messages`. Returns its exit status, or −1 if there is
 * no such program. */
int ksv_process_run(const char *const *words, ksv_buffer *output, bool with_messages);
