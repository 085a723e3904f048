/* Reading files, and publishing them so that a crash never leaves half of one. */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* Files are copied and hashed in blocks of this many bytes. */
enum { KSV_FILE_BLOCK = 1 << 18 };

/* Fails with "cannot <action> <path>" and the reason in errno. */
_Noreturn void ksv_fail_system(ksv_scope *scope, ksv_status status, const char *action,
                               const char *path);

bool ksv_exists(const char *path);
char *ksv_path(ksv_scope *scope, const char *folder, const char *name);
char *ksv_folder_of(ksv_scope *scope, const char *path);
/* The path must exist. */
char *ksv_absolute(ksv_scope *scope, const char *path);
void ksv_make_folders(ksv_scope *scope, const char *path);
/* The paths of the files named with `digits` hex digits and `suffix`, hidden or not: the shape of
 * the names that we make. Sorted, and ending with NULL. None if there is no such folder. */
const char **ksv_list_own(ksv_scope *scope, const char *folder, size_t digits, const char *suffix);

/* An open file that closes with its scope, or with ksv_release. */
typedef struct {
    ksv_scope *scope;
    const char *path;
    int descriptor;
    bool is_draft;
} ksv_file;

ksv_file *ksv_file_open(ksv_scope *scope, const char *path, ksv_status on_failure);
size_t ksv_file_size(const ksv_file *file);
/* Returns less than `length` only at the end of the file. */
size_t ksv_file_read(const ksv_file *file, size_t offset, void *bytes, size_t length);
void ksv_file_write(const ksv_file *file, const void *bytes, size_t length);

void ksv_file_sync(const ksv_file *file);
/* Starts writing to the disk, without waiting, and drops from the page cache what is there already.
 * So a large file recycles a few pages. */
void ksv_file_shed(const ksv_file *file);

uint64_t ksv_unique_number(ksv_scope *scope);
/* A hidden file in `folder`, whose name ends in ".draft". It is removed unless it is published. */
ksv_file *ksv_draft_new(ksv_scope *scope, const char *folder);
/* Whether this process is the first to ask, in `folder` and with that number. Leaves a draft. */
bool ksv_is_first(ksv_scope *scope, const char *folder, uint64_t number);
/* Syncs, renames and releases the draft. */
void ksv_draft_publish(ksv_file *draft, const char *path);
void ksv_move(ksv_scope *scope, const char *from, const char *to);
/* Removes what killed writers left. No writer may be at work in the folder. */
void ksv_remove_drafts(ksv_scope *scope, const char *folder);
void ksv_publish_text(ksv_scope *scope, const char *path, const char *text);
