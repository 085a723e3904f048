/* The public calls that save to memory and load from it, as bytes or as C source. */
#include "base/byte_archive.h"
#include "estimator/call.h"
#include "pipeline/answers.h"

#include <stdlib.h>

typedef struct {
    ksv_estimator *estimator;
    void *bytes;
    size_t length;
    const char *name;
} image;

static void hand_over(ksv_scope *scope, image *self, const void *bytes, size_t length) {
    self->bytes = malloc(length);
    if (!self->bytes)
        ksv_fail(scope, KSV_FAILED, "out of memory");
    memcpy(self->bytes, bytes, self->length = length);
}

static void write_bytes(ksv_scope *scope, void *context) {
    image *self = context;
    ksv_archive archive = ksv_bytes_writer(scope, KSV_MODEL_VERSION);
    ksv_estimator_save(self->estimator, &archive);
    ksv_buffer written = ksv_bytes_finish(&archive);
    hand_over(scope, self, written.data, written.length);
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

static void write_source(ksv_scope *scope, void *context) {
    image *self = context;
    if (!self->estimator->pipeline)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the estimator has seen no rows, so there is no model to export");
    const char *source = ksv_exported_source(scope, self->estimator->pipeline, self->name);
    hand_over(scope, self, source, strlen(source) + 1);
}

ksv_status ksv_export(const ksv_estimator *estimator, const char *name, char **source,
                      ksv_error *error) {
    image self = {.estimator = (ksv_estimator *)estimator, .name = name};
    ksv_status status = ksv_call(NULL, write_source, &self, error);
    *source = self.bytes;
    return status;
}
