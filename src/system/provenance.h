/* What produced a stored run. Each field is a root attribute of the result file. */
#pragma once

#include "base/text.h"

typedef enum {
    /* Runs that differ in one of these are never mixed. */
    KSV_SEED,
    KSV_RECORD,
    KSV_NUMERICS_VERSION,
    KSV_BLAS_VERSION,
    KSV_BLAS_CORE,
    /* Covered by the configurations' keys. */
    KSV_DATA_CHECKSUMS,
    /* Such as "greedy=1; krls=2". The runs of one learner must agree in it. */
    KSV_LEARNER_VERSIONS,
    /* These need not change a bit. A result file lists every value that occurred, joined by "; ".
     */
    KSV_PROGRAM_VERSION,
    KSV_COMMIT,
    KSV_SOURCE_DIGEST,
    KSV_COMPILER,
    KSV_COMPILER_FLAGS,
    KSV_LIBRARY_VERSIONS,
    KSV_INSTRUCTION_SET,
    KSV_RANKS,
    KSV_RANKS_PER_TRIAL,
    KSV_JOB_IDS,
    KSV_FIELDS
} ksv_field;

typedef struct {
    const char *fields[KSV_FIELDS];
} ksv_provenance;

/* Ends with NULL. */
extern const char *const ksv_field_names[];

/* The source digest of release 0.1.0, which recorded none. */
#define KSV_UNKNOWN_BUILD "unknown"

/* The value of a field that a stored file lacks; NULL if every file has the field. */
const char *ksv_field_default(ksv_field field);

/* Of this program on this machine. The fields that describe a study or a job are empty. */
ksv_provenance ksv_provenance_here(ksv_scope *scope);
/* The first field in which two sets of runs may not differ but do; else KSV_FIELDS. */
ksv_field ksv_provenance_conflict(const ksv_provenance *a, const ksv_provenance *b);
/* Adds the values of the fields that list them. */
void ksv_provenance_merge(ksv_scope *scope, ksv_provenance *into, const ksv_provenance *from);

unsigned ksv_learner_version(const ksv_provenance *provenance, const char *learner);

/* For values joined by "; ". */
bool ksv_lists_all(const char *list, const char *values);
const char *ksv_list_union(ksv_scope *scope, const char *list, const char *values);
