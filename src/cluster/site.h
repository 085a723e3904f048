/* A cluster's settings, from a site file. */
#pragma once

#include "base/params.h"

extern const ksv_component ksv_site_keys;

/* The defaults if `path` is NULL. Values that go into #SBATCH lines are checked to be one word. */
ksv_settings ksv_site_read(ksv_scope *scope, const char *path);

/* Reads 90s, 30m, 2h, 1d, or Slurm's M:S, H:M:S, D-H, D-H:M and D-H:M:S. A bare number counts in
 * units of `bare_seconds`. */
double ksv_seconds_parse(ksv_scope *scope, const char *name, const char *text, double bare_seconds);
