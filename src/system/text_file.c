#include "system/text_file.h"

#include <zlib.h>

static void close_stream(void *stream) {
    if (*(gzFile *)stream)
        gzclose(*(gzFile *)stream);
}

ksv_buffer ksv_read_all(ksv_scope *scope, const char *path, size_t most_bytes,
                        size_t longest_line) {
    ksv_buffer text = ksv_buffer_new(scope);
    char *block = ksv_alloc(scope, KSV_FILE_BLOCK, 1);
    gzFile *stream = ksv_resource(scope, sizeof(gzFile), close_stream);
    *stream = gzopen(path, "rbe");
    if (!*stream)
        ksv_fail_system(scope, KSV_BAD_INPUT, "open", path);
    size_t line = 0;
    for (int count = 1, code; count > 0;) {
        count = gzread(*stream, block, KSV_FILE_BLOCK);
        const char *reason = gzerror(*stream, &code); /* at once: a later read may clear it */
        if (code != Z_OK)
            ksv_fail(scope, KSV_BAD_INPUT, "cannot read %s",
                     reason); /* which begins with the path */
        int tail = 0;
        while (tail < count && block[count - 1 - tail] != '\n' && block[count - 1 - tail] != '\r')
            tail++;
        line = (tail == count ? line : 0) + (size_t)tail;
        if (line > longest_line)
            ksv_fail(scope, KSV_BAD_INPUT, "%s has a line longer than the limit of %zu MB", path,
                     longest_line >> 20);
        if (text.length + (size_t)count > most_bytes)
            ksv_fail(scope, KSV_BAD_INPUT, "%s is larger than the limit of %zu MB", path,
                     most_bytes >> 20);
        ksv_buffer_add(&text, block, (size_t)count);
    }
    ksv_release(stream);
    ksv_release(block);
    return text;
}
