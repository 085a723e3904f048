#include "system/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DRAFT_DIGITS = 16 };

void ksv_fail_system(ksv_scope *scope, ksv_status status, const char *action, const char *path) {
    ksv_fail(scope, status, "cannot %s %s: %s", action, path, strerror(errno));
}

bool ksv_exists(const char *path) {
    return access(path, F_OK) == 0;
}

char *ksv_path(ksv_scope *scope, const char *folder, const char *name) {
    if (name[0] == '/')
        return ksv_format(scope, "%s", name);
    return ksv_format(scope, "%s%s%s", folder,
                      *folder && folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

char *ksv_folder_of(ksv_scope *scope, const char *path) {
    return ksv_format(scope, "%s", dirname(ksv_format(scope, "%s", path)));
}

char *ksv_absolute(ksv_scope *scope, const char *path) {
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        ksv_fail_system(scope, KSV_BAD_INPUT, "find", path);
    return ksv_format(scope, "%s", resolved);
}

void ksv_make_folders(ksv_scope *scope, const char *path) {
    struct stat about;
    if (mkdir(path, 0777) != 0 && errno == ENOENT && *path) {
        ksv_make_folders(scope, ksv_folder_of(scope, path));
        (void)mkdir(path, 0777);
    }
    int reason = errno;
    if (stat(path, &about) != 0 || !S_ISDIR(about.st_mode)) {
        errno = reason;
        ksv_fail_system(scope, KSV_BAD_INPUT, "create the folder", path);
    }
}

static void close_folder(void *folder) {
    if (*(DIR **)folder)
        closedir(*(DIR **)folder);
}

const char **ksv_list_own(ksv_scope *scope, const char *folder, size_t digits, const char *suffix) {
    ksv_names paths = ksv_names_new(scope);
    DIR **entries = ksv_resource(scope, sizeof(DIR *), close_folder);
    *entries = opendir(folder);
    if (!*entries && errno != ENOENT)
        ksv_fail_system(scope, KSV_BAD_INPUT, "list", folder);
    for (const struct dirent *entry; *entries && (entry = readdir(*entries));) {
        const char *name = entry->d_name + (entry->d_name[0] == '.');
        if (strspn(name, "0123456789abcdef") == digits && ksv_equal(name + digits, suffix))
            ksv_names_add(&paths, ksv_path(scope, folder, entry->d_name));
    }
    ksv_release(entries);
    qsort(paths.items, paths.count, sizeof *paths.items, ksv_compare_names);
    return paths.items;
}

static void close_file(void *context) {
    const ksv_file *file = context;
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->is_draft)
        unlink(file->path);
}

static ksv_file *open_file(ksv_scope *scope, const char *path, int flags) {
    ksv_file *file = ksv_resource(scope, sizeof *file, close_file);
    *file =
        (ksv_file){.scope = scope, .path = path, .descriptor = open(path, flags | O_CLOEXEC, 0666)};
    return file;
}

ksv_file *ksv_file_open(ksv_scope *scope, const char *path, ksv_status on_failure) {
    ksv_file *file = open_file(scope, path, O_RDONLY);
    if (file->descriptor < 0)
        ksv_fail_system(scope, on_failure, "open", path);
    return file;
}

size_t ksv_file_size(const ksv_file *file) {
    struct stat about;
    if (fstat(file->descriptor, &about) != 0)
        ksv_fail_system(file->scope, KSV_FAILED, "examine", file->path);
    return (size_t)about.st_size;
}

size_t ksv_file_read(const ksv_file *file, size_t offset, void *bytes, size_t length) {
    size_t done = 0;
    for (ssize_t count = 1; count > 0 && done < length; done += (size_t)count) {
        count =
            pread(file->descriptor, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (count < 0)
            ksv_fail_system(file->scope, errno == EISDIR ? KSV_BAD_INPUT : KSV_FAILED, "read",
                            file->path);
    }
    return done;
}

void ksv_file_write(const ksv_file *file, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t count = write(file->descriptor, (const char *)bytes + done, length - done);
        if (count < 0)
            ksv_fail_system(file->scope, KSV_FAILED, "write", file->path);
        done += (size_t)count;
    }
}

void ksv_file_sync(const ksv_file *file) {
    if (fdatasync(file->descriptor) != 0)
        ksv_fail_system(file->scope, KSV_FAILED, "write", file->path);
}

void ksv_file_shed(const ksv_file *file) {
    (void)posix_fadvise(file->descriptor, 0, 0, POSIX_FADV_DONTNEED); /* only advice */
}

static ksv_file *create_draft(ksv_scope *scope, const char *folder, uint64_t number) {
    const char *name = ksv_format(scope, ".%0*" PRIx64 ".draft", DRAFT_DIGITS, number);
    return open_file(scope, ksv_path(scope, folder, name), O_WRONLY | O_CREAT | O_EXCL);
}

bool ksv_is_first(ksv_scope *scope, const char *folder, uint64_t number) {
    return create_draft(scope, folder, number)->descriptor >= 0 || errno != EEXIST;
}

uint64_t ksv_unique_number(ksv_scope *scope) {
    uint64_t number;
    if (getentropy(&number, sizeof number) != 0)
        ksv_fail_system(scope, KSV_FAILED, "draw", "a random name");
    return number;
}

ksv_file *ksv_draft_new(ksv_scope *scope, const char *folder) {
    ksv_file *draft = create_draft(scope, folder, ksv_unique_number(scope));
    if (draft->descriptor < 0)
        ksv_fail_system(scope, KSV_FAILED, "write in", folder);
    draft->is_draft = true;
    return draft;
}

/* The new name must be durable before anything that it replaces is removed. */
void ksv_move(ksv_scope *scope, const char *from, const char *to) {
    if (rename(from, to) != 0)
        ksv_fail_system(scope, KSV_FAILED, "write", to);
    ksv_file *folder = ksv_file_open(scope, ksv_folder_of(scope, to), KSV_FAILED);
    if (fsync(folder->descriptor) != 0 && errno != EINVAL)
        ksv_fail_system(scope, KSV_FAILED, "write", to);
    ksv_release(folder);
}

void ksv_draft_publish(ksv_file *draft, const char *path) {
    if (fsync(draft->descriptor) != 0)
        ksv_fail_system(draft->scope, KSV_FAILED, "write", path);
    ksv_move(draft->scope, draft->path, path);
    draft->is_draft = false;
    ksv_release(draft);
}

void ksv_remove_drafts(ksv_scope *scope, const char *folder) {
    for (const char **draft = ksv_list_own(scope, folder, DRAFT_DIGITS, ".draft"); *draft; draft++)
        unlink(*draft);
}

void ksv_publish_text(ksv_scope *scope, const char *path, const char *text) {
    ksv_file *draft = ksv_draft_new(scope, ksv_folder_of(scope, path));
    ksv_file_write(draft, text, strlen(text));
    ksv_draft_publish(draft, path);
}
