/* OpenBLAS's cores: its code for one kind of processor. Their bits differ. */
#pragma once

#include "base/scope.h"

/* One spelling for each core. A build of OpenBLAS for one processor names its core in capitals. */
const char *ksv_core_spelling(const char *core);
/* The core in use, in that spelling. */
const char *ksv_blas_core(void);
/* Switches to the named core. Fails, and keeps the core in use, if that cannot run here. */
void ksv_blas_pin_core(ksv_scope *scope, const char *core);
