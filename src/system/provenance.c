#include "system/provenance.h"

#include "build_info.h"
#include "numeric/blas.h"
#include "numeric/cores.h"
#include "numeric/elementary.h"
#include "numeric/loops.h"

#include <hdf5.h>
#include <stdlib.h>
#include <strings.h>
#include <yaml.h>
#include <zlib.h>

const char *const ksv_field_names[] = {"seed",
                                       "record",
                                       "numerics_version",
                                       "blas_version",
                                       "blas_core",
                                       "data_checksums",
                                       "learner_versions",
                                       "kernsieve_version",
                                       "commit",
                                       "source_digest",
                                       "compiler",
                                       "compiler_flags",
                                       "library_versions",
                                       "instruction_set",
                                       "ranks",
                                       "ranks_per_trial",
                                       "job_ids",
                                       NULL};

const char *ksv_field_default(ksv_field field) {
    return field == KSV_SOURCE_DIGEST      ? KSV_UNKNOWN_BUILD
           : field == KSV_LEARNER_VERSIONS ? ""
                                           : NULL;
}

ksv_provenance ksv_provenance_here(ksv_scope *scope) {
    const char *job = getenv(getenv("SLURM_ARRAY_JOB_ID") ? "SLURM_ARRAY_JOB_ID" : "SLURM_JOB_ID");
    ksv_provenance here = {{
        [KSV_NUMERICS_VERSION] = ksv_numerics_version(),
        [KSV_BLAS_VERSION] = ksv_blas_version(scope),
        [KSV_BLAS_CORE] = ksv_blas_core(),
        [KSV_PROGRAM_VERSION] = KSV_VERSION,
        [KSV_COMMIT] = KSV_BUILD_COMMIT,
        [KSV_SOURCE_DIGEST] = KSV_SOURCES,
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
        if (strcasecmp(a->fields[field], b->fields[field]) != 0) /* cores come in two cases */
            return field;
    return KSV_FIELDS;
}

static size_t value_length(const char *value) {
    const char *end = strstr(value, "; ");
    return end ? (size_t)(end - value) : strlen(value);
}

static const char *next_value(const char *value) {
    value += value_length(value);
    return *value ? value + strlen("; ") : value;
}

static bool lists(const char *list, const char *value) {
    size_t length = value_length(value);
    while (*list && (value_length(list) != length || strncmp(list, value, length) != 0))
        list = next_value(list);
    return *list;
}

bool ksv_lists_all(const char *list, const char *values) {
    while (*values && lists(list, values))
        values = next_value(values);
    return !*values;
}

const char *ksv_list_union(ksv_scope *scope, const char *list, const char *values) {
    for (; *values; values = next_value(values))
        if (!lists(list, values))
            list = ksv_format(scope, "%s%s%.*s", list, *list ? "; " : "", (int)value_length(values),
                              values);
    return list;
}

void ksv_provenance_merge(ksv_scope *scope, ksv_provenance *into, const ksv_provenance *from) {
    for (ksv_field field = KSV_PROGRAM_VERSION; field < KSV_FIELDS; field++)
        into->fields[field] = ksv_list_union(scope, into->fields[field], from->fields[field]);
}

/* A learner that is not listed has the first version. */
unsigned ksv_learner_version(const ksv_provenance *provenance, const char *learner) {
    size_t length = strlen(learner);
    for (const char *at = provenance->fields[KSV_LEARNER_VERSIONS]; *at; at = next_value(at))
        if (strncmp(at, learner, length) == 0 && at[length] == '=')
            return (unsigned)strtoul(at + length + 1, NULL, 10);
    return 1;
}
