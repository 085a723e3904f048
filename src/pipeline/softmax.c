/* From a classifier's logits to its values, as a stage. It has no state. */
#include "solvers/softmax.h"
#include "pipeline/pipeline.h"

static void save(const void *self, const ksv_archive *archive) {
    (void)self, (void)archive;
}

static void *load(const ksv_archive *archive, size_t inputs, size_t outputs) {
    (void)inputs, (void)outputs;
    return ksv_alloc(archive->owner, 1, 1);
}

/* Exported code gives only the likeliest class, which the logits show. */
static void export(const void *self, ksv_code *source) {
    (void)self;
    ksv_code_text(source, "    next(x, y);\n");
}

const ksv_transform_type ksv_softmax_transform = {
    .name = "softmax", .restore_row = ksv_softmax, .save = save, .load = load, .export = export};
