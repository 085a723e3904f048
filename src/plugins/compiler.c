#include "plugins/compiler.h"

#include "plugins/contents.h"
#include "system/locks.h"
#include "system/messages.h"
#include "system/process.h"
#include "system/text_file.h"
#include "tables/datasets.h"

#include <stdlib.h>
#include <sys/utsname.h>

extern const char ksv_plugin_header[], ksv_parameters_header[];

/* Nothing here depends on the processor, so that all nodes can share the object, and its bits. */
#define FLAGS                                                                                      \
    "-O2 -g -shared -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno -Wall "            \
    "-Werror=implicit-function-declaration -Werror=incompatible-pointer-types "                    \
    "-Werror=int-conversion -Werror=return-type -Wl,--no-undefined"

/* Adds the files that `path` includes in quotes, and those that they include. */
static void find_headers(ksv_scope *scope, const char *path, ksv_names *found) {
    char *rest = ksv_read_all(scope, path, KSV_MOST_SOURCE_BYTES).data;
    for (char *line; (line = strtok_r(rest, "\r\n", &rest));) {
        const char *word = strstr(line, "include");
        char *name = strchr(line, '"');
        if (!word || !name || name < word || !strchr(line, '#'))
            continue;
        name[1 + strcspn(name + 1, "\"")] = '\0';
        const char *header = ksv_path(scope, ksv_folder_of(scope, path), name + 1);
        if (name[1] && ksv_exists(header) && ksv_names_add_new(found, ksv_absolute(scope, header)))
            find_headers(scope, header, found);
    }
}

/* The first lines that hold one of the marks, without the folder of the source. */
static ksv_names lines_with(ksv_scope *scope, const char *output, const char *folder,
                            const char *const *marks) {
    const size_t most = 3;
    ksv_names lines = ksv_names_new(scope);
    char *rest = ksv_copy(scope, output);
    for (const char *line; lines.count < most && (line = strtok_r(rest, "\n", &rest));)
        for (const char *const *mark = marks; *mark; mark++)
            if (strstr(line, *mark)) {
                const char *own = strstr(line, folder);
                ksv_names_add(&lines, own ? own + strlen(folder) : line);
                break;
            }
    return lines;
}

static void compile(ksv_scope *scope, const ksv_plugin_file *file, const char *folder,
                    const char *object) {
    ksv_publish_text(scope, ksv_path(scope, folder, "kernsieve/plugin.h"), ksv_plugin_header);
    ksv_publish_text(scope, ksv_path(scope, folder, "kernsieve/parameters.h"),
                     ksv_parameters_header);
    const char *named = getenv("CC"), *compiler = named && *named ? named : "cc";
    ksv_file *draft = ksv_draft_new(scope, folder);
    ksv_names words = ksv_pieces(scope, ksv_format(scope, "%s " FLAGS, compiler), " ");
    /* The paths are absolute, so none can pass for an option. */
    for (const char *const *word =
             (const char *[]){"-I", folder, "-o", draft->path, file->path, "-lm", NULL};
         *word; word++)
        ksv_names_add(&words, *word);
    ksv_buffer output = ksv_buffer_new(scope);
    const char *before = ksv_checksum(scope, file->path);
    int status = ksv_process_run(words.items, &output, true);
    if (status < 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s needs a C compiler, and '%s' cannot be started; name one in CC, or run "
                 "`kernsieve check` on it once where there is one",
                 file->name, compiler);
    const char *own_folder = ksv_path(scope, ksv_folder_of(scope, file->path), "");
    ksv_names errors =
        lines_with(scope, output.data, own_folder, (const char *[]){"error:", "undefined ", NULL});
    if (status != 0)
        ksv_fail(scope, KSV_BAD_INPUT, "cannot compile %s: %s", file->name,
                 errors.count ? ksv_join(scope, errors.items, "; ") : output.data);
    if (!ksv_equal(before, ksv_checksum(scope, file->path)))
        ksv_fail(scope, KSV_BAD_INPUT, "%s changed while it was compiled; try again", file->name);
    ksv_say_lines(
        lines_with(scope, output.data, own_folder, (const char *[]){"warning:", NULL}).items);
    ksv_file_sync(ksv_file_open(scope, draft->path, KSV_FAILED)); /* the linker made a new file */
    ksv_draft_publish(draft, object);
}

typedef struct {
    const ksv_plugin_file *file;
    const char *folder, *object;
} order;

static void compile_in_turn(ksv_scope *scope, void *context) {
    const order *self = context;
    if (!ksv_exists(self->object))
        compile(scope, self->file, ksv_absolute(scope, self->folder), self->object);
}

const char *ksv_compiled(ksv_scope *scope, ksv_plugin_file *file) {
    ksv_names headers = ksv_names_new(scope);
    find_headers(scope, file->path, &headers);
    for (size_t i = 0; i < headers.count; i++)
        ksv_plugin_cover(scope, file, headers.items[i]);
    const char *cache = ksv_cache_folder(scope);
    if (!cache)
        ksv_fail(scope, KSV_BAD_INPUT, "there is no folder to compile %s in; set XDG_CACHE_HOME",
                 file->name);
    struct utsname system;
    uname(&system);
    const char *recipe = ksv_format(scope, "%s%s" FLAGS "%s%s", ksv_plugin_header,
                                    ksv_parameters_header, system.machine, file->checksum);
    const char *folder =
        ksv_format(scope, "%s/plugins/%.32s", cache, ksv_text_checksum(scope, recipe));
    const char *object = ksv_path(scope, folder, "plugin.so");
    if (ksv_exists(object))
        return object;
    ksv_make_folders(scope, ksv_path(scope, folder, "kernsieve"));
    ksv_do_locked(scope, ksv_path(scope, folder, ".lock"), compile_in_turn,
                  &(order){file, folder, object});
    return object;
}
