/* The calls for model files, in a library that is built without HDF5. */
#include "estimator/call.h"

static void refuse(ksv_scope *scope, void *path) {
    ksv_fail(scope, KSV_FAILED,
             "%s is a model file, and this libkernsieve was built without HDF5; use ksv_to_bytes "
             "and ksv_from_bytes, or build with -DKERNSIEVE_HDF5=ON",
             (const char *)path);
}

ksv_status ksv_save(ksv_estimator *estimator, const char *path, ksv_error *error) {
    return ksv_call(estimator, refuse, (void *)path, error);
}

ksv_status ksv_load(ksv_estimator **estimator, const char *path, ksv_error *error) {
    *estimator = NULL;
    return ksv_call(NULL, refuse, (void *)path, error);
}
