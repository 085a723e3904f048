/* Comparing stored runs, bit for bit. Timings are left out. */
#pragma once

#include "store/results.h"

/* A result file, or the one in a folder. */
const char *ksv_results_path(ksv_scope *scope, const char *path);
/* The first difference between a stored run and `other`, in words; NULL if there is none. */
const char *ksv_run_difference(ksv_scope *scope, ksv_results *results, size_t config, size_t trial,
                               const ksv_run *other);
