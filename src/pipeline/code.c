#include "pipeline/code.h"

ksv_code ksv_code_begin(const ksv_code *parent, const char *name) {
    ksv_code self = *parent;
    self.name = name;
    self.body = ksv_buffer_new(parent->file->scope);
    ksv_buffer_print(&self.body, "    enum { INPUTS = %zu, OUTPUTS = %zu };\n", self.inputs,
                     self.outputs);
    return self;
}

/* Its place in the file makes its name unique. */
const char *ksv_code_end(const ksv_code *self) {
    const char *name = ksv_format(self->file->scope, "%s_%zu", self->name, self->file->length);
    ksv_buffer_print(self->file, "static void %s(const double *x, double *y) {\n%s}\n\n", name,
                     self->body.data);
    ksv_release(self->body.data);
    return name;
}

void ksv_code_numbers(ksv_buffer *out, const double *numbers, size_t count) {
    const size_t in_a_line = 4;
    for (size_t i = 0; i < count; i++) {
        char *text = ksv_number_text(out->scope, numbers[i]);
        const char *parts[] = {text, strpbrk(text, ".e") ? "," : ".0,",
                               (i + 1) % in_a_line ? " " : "\n        "};
        for (size_t j = 0; j < KSV_COUNT_OF(parts); j++)
            ksv_buffer_add(out, parts[j], strlen(parts[j]));
        ksv_release(text);
    }
}

/* C has no empty arrays, so each ends with a spare 0. */
void ksv_code_array(ksv_code *self, const char *name, const double *numbers, size_t count) {
    ksv_buffer_print(&self->body, "    static const double %s[] = {\n        ", name);
    ksv_code_numbers(&self->body, numbers, count);
    ksv_code_text(self, "0};\n");
}

void ksv_code_text(ksv_code *self, const char *code) {
    ksv_buffer_add(&self->body, code, strlen(code));
}
