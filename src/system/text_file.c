#include "system/text_file.h"

#include <zlib.h>

struct ksv_text_file {
    gzFile stream;
    char block[KSV_FILE_BLOCK];
};

static void close_stream(void *context) {
    ksv_text_file *file = context;
    if (file->stream)
        gzclose(file->stream);
}

ksv_text_file *ksv_text_file_open(ksv_scope *scope, const char *path) {
    ksv_text_file *file = ksv_resource(scope, sizeof *file, close_stream);
    file->stream = gzopen(path, "rbe");
    if (!file->stream)
        ksv_fail_system(scope, KSV_BAD_INPUT, "open", path);
    return file;
}

bool ksv_text_file_read(ksv_text_file *file, ksv_buffer *text) {
    int count = gzread(file->stream, file->block, sizeof file->block), code;
    const char *reason = gzerror(file->stream, &code); /* it begins with the path */
    if (code != Z_OK)
        ksv_fail(text->scope, KSV_BAD_INPUT, "cannot read %s", reason);
    ksv_buffer_add(text, file->block, (size_t)count);
    if (count == 0)
        ksv_release(file);
    return count > 0;
}

ksv_buffer ksv_read_all(ksv_scope *scope, const char *path, size_t most_bytes) {
    ksv_buffer text = ksv_buffer_new(scope);
    for (ksv_text_file *file = ksv_text_file_open(scope, path); ksv_text_file_read(file, &text);)
        if (text.length > most_bytes)
            ksv_fail(scope, KSV_BAD_INPUT, "%s is larger than the limit of %zu MB", path,
                     most_bytes >> 20);
    return text;
}
