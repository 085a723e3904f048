#include "io/provenance.h"

#include "build_info.h"
#include "numeric/blas.h"
#include "numeric/elementary.h"
#include "numeric/loops.h"

#include <hdf5.h>
#include <stdlib.h>
#include <yaml.h>
#include <zlib.h>

/* Raise this with any change to the bits of a run. */
#define NUMERICS_VERSION "1"

const char *const ksv_field_names[] = {
    "seed",      "record",          "numerics_version",  "blas_version",
    "blas_core", "data_checksums",  "kernsieve_version", "commit",
    "compiler",  "compiler_flags",  "library_versions",  "instruction_set",
    "ranks",     "ranks_per_trial", "job_ids",           NULL};

ksv_provenance ksv_provenance_here(ksv_scope *scope) {
    const char *job = getenv(getenv("SLURM_ARRAY_JOB_ID") ? "SLURM_ARRAY_JOB_ID" : "SLURM_JOB_ID");
    ksv_provenance here = {{
        [KSV_NUMERICS_VERSION] = NUMERICS_VERSION,
        [KSV_BLAS_VERSION] = ksv_blas_version(scope),
        [KSV_BLAS_CORE] = ksv_blas_core(),
        [KSV_PROGRAM_VERSION] = KSV_VERSION,
        [KSV_COMMIT] = KSV_BUILD_COMMIT,
        [KSV_COMPILER] = KSV_BUILD_COMPILER,
        [KSV_COMPILER_FLAGS] = KSV_BUILD_FLAGS,
        [KSV_LIBRARY_VERSIONS] =
            ksv_format(scope, "OpenBLAS %s, SLEEF %s, HDF5 %d.%d.%d, libyaml %s, zlib %s",
                       ksv_blas_version(scope), ksv_sleef_version(), H5_VERS_MAJOR, H5_VERS_MINOR,
                       H5_VERS_RELEASE, yaml_get_version_string(), zlibVersion()),
        [KSV_INSTRUCTION_SET] = ksv_loops_select(scope)->name,
        [KSV_JOB_IDS] = job,
    }};
    for (size_t i = 0; i < KSV_FIELDS; i++)
        here.fields[i] = here.fields[i] ? here.fields[i] : "";
    return here;
}

ksv_field ksv_provenance_conflict(const ksv_provenance *a, const ksv_provenance *b) {
    for (ksv_field field = KSV_SEED; field <= KSV_BLAS_CORE; field++)
        if (!ksv_equal(a->fields[field], b->fields[field]))
            return field;
    return KSV_FIELDS;
}

static bool lists(const char *list, const char *value, size_t length) {
    for (const char *at = list; at; at = strstr(at, "; ")) {
        at += at != list ? 2 : 0;
        if (strncmp(at, value, length) == 0 && (at[length] == '\0' || at[length] == ';'))
            return true;
        at += *at != '\0';
    }
    return false;
}

void ksv_provenance_merge(ksv_scope *scope, ksv_provenance *into, const ksv_provenance *from) {
    for (ksv_field field = KSV_PROGRAM_VERSION; field < KSV_FIELDS; field++)
        for (const char *value = from->fields[field]; *value;) {
            const char *list = into->fields[field], *end = strstr(value, "; ");
            size_t length = end ? (size_t)(end - value) : strlen(value);
            if (!lists(list, value, length))
                into->fields[field] =
                    ksv_format(scope, "%s%s%.*s", list, *list ? "; " : "", (int)length, value);
            value += length + (end ? 2 : 0);
        }
}
