/* The public calls that save to memory and load from it. */
#include "base/byte_archive.h"
#include "estimator/call.h"

#include <stdlib.h>

typedef struct {
    ksv_estimator *estimator;
    void *bytes;
    size_t length;
} image;

static void write_bytes(ksv_scope *scope, void *context) {
    image *self = context;
    ksv_archive archive = ksv_bytes_writer(scope, KSV_MODEL_VERSION);
    ksv_estimator_save(self->estimator, &archive);
    ksv_buffer written = ksv_bytes_finish(&archive);
    self->bytes = malloc(written.length);
    if (!self->bytes)
        ksv_fail(scope, KSV_FAILED, "out of memory");
    memcpy(self->bytes, written.data, written.length);
    self->length = written.length;
}

ksv_status ksv_to_bytes(ksv_estimator *estimator, void **bytes, size_t *length, ksv_error *error) {
    image self = {.estimator = estimator};
    ksv_status status = ksv_call(estimator, write_bytes, &self, error);
    *bytes = self.bytes;
    *length = self.length;
    return status;
}

static void read_bytes(ksv_estimator *fresh, ksv_scope *brief, void *context) {
    const image *self = context;
    ksv_archive archive = ksv_bytes_reader(brief, fresh->scope, self->bytes, self->length,
                                           KSV_MODEL_VERSION, "the model");
    ksv_estimator_load(fresh, &archive);
}

ksv_status ksv_from_bytes(ksv_estimator **estimator, const void *bytes, size_t length,
                          ksv_error *error) {
    return ksv_create(estimator, read_bytes, &(image){.bytes = (void *)bytes, .length = length},
                      error);
}
