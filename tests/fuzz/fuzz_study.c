/* Any bytes as a study: a message, or a resolved text that reads back as itself. Data files are not
 * opened. */
#include "study/study_file.h"

#include <stdlib.h>

typedef struct {
    const char *text;
    size_t length;
} input;

static void resolve(ksv_scope *scope, void *context) {
    input *self = context;
    ksv_node overrides = {.kind = KSV_MAPPING};
    ksv_node_put(scope, &overrides, "plugins", (ksv_node){.kind = KSV_SEQUENCE}); /* load no code */
    ksv_study_file file = ksv_study_file_read(
        scope, ksv_yaml_parse(scope, "fuzz", self->text, self->length), ".", &overrides);
    ksv_sweep_at(scope, &file.learners.items[0], file.learners.items[0].size - 1);
    self->text = ksv_study_file_text(scope, &file);
    self->length = strlen(self->text);
}

int LLVMFuzzerTestOneInput(const unsigned char *bytes, size_t length) {
    ksv_scope *scope = ksv_scope_new();
    ksv_error error;
    input self = {(const char *)bytes, length};
    if (ksv_try(scope, resolve, &self, &error) == KSV_OK) {
        const char *first = self.text;
        if (ksv_try(scope, resolve, &self, &error) != KSV_OK || !ksv_equal(first, self.text))
            abort();
    }
    ksv_scope_free(scope);
    return 0;
}
