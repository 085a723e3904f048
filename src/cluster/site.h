/* A cluster's settings, from a site file. */
#pragma once

#include "base/params.h"

extern const ksv_component ksv_site_keys;

/* The defaults if `path` is NULL. Values that go into #SBATCH lines are checked to be one word. */
ksv_settings ksv_site_read(ksv_scope *scope, const char *path);

#define KSV_SLURM_MEGABYTE 1048576.0

/* A size of memory, such as 4G, in Slurm's binary units; 0 for auto or none. */
double ksv_site_bytes(ksv_scope *scope, const ksv_settings *site, const char *name);

/* Reads 90s, 30m, 2h, 1d, or Slurm's M:S, H:M:S, D-H, D-H:M and D-H:M:S. A bare number counts in
 * units of `bare_seconds`. */
double ksv_seconds_parse(ksv_scope *scope, const char *name, const char *text, double bare_seconds);
