#include "cli/csv.h"
#include "cli/options.h"
#include "system/digest.h"
#include "system/process.h"
#include "tables/datasets.h"
#include "tables/reader.h"

#include <stdio.h>
#include <stdlib.h>

/* By its name, or by that of its file, with or without the endings. */
static const ksv_public_set *find_dataset(ksv_scope *scope, const char *name) {
    ksv_names names = ksv_names_new(scope);
    for (const ksv_public_set *set = ksv_public_sets; set->name; set++) {
        size_t stem = strcspn(set->file, ".");
        if (ksv_equal(set->file, name) ||
            (strlen(name) == stem && strncmp(set->file, name, stem) == 0))
            return set;
        ksv_names_add(&names, set->name);
    }
    return &ksv_public_sets[ksv_name_require(scope, names.items, name, "data set")];
}

static void download(ksv_scope *scope, const ksv_public_set *set, const char *cache,
                     const char *path) {
    const char *mirror = getenv("KERNSIEVE_MIRROR");
    const char *address =
        mirror && *mirror
            ? ksv_path(scope, mirror, set->file)
            : ksv_path(scope, set->address, set->remote_file ? set->remote_file : set->file);
    ksv_make_folders(scope, cache);
    ksv_file *draft = ksv_draft_new(scope, cache);
    ksv_buffer messages = ksv_buffer_new(scope);
    ksv_say("Downloading %s", address);
    int status = ksv_process_run(
        (const char *[]){"curl", "--fail", "--location", "--silent", "--show-error", "--globoff",
                         "--connect-timeout", "20", "--speed-limit", "100", "--speed-time", "60",
                         "--max-filesize", "100M", "--output", draft->path, "--url", address, NULL},
        &messages, true);
    if (status < 0)
        ksv_fail(scope, KSV_FAILED,
                 "fetch needs the program curl; install it, or download %s to %s", address, path);
    if (status > 0)
        ksv_fail(scope, KSV_FAILED,
                 "cannot download %s (%.*s); set KERNSIEVE_MIRROR to another address, or copy the "
                 "file to %s",
                 address, (int)strcspn(messages.data, "\n"), messages.data, path);
    const char *found = ksv_checksum(scope, draft->path);
    if (!ksv_equal(found, set->sha256))
        ksv_fail(scope, KSV_FAILED, "%s has the SHA-256 checksum %s, not %s; nothing was kept",
                 address, found, set->sha256);
    ksv_draft_publish(draft, path);
}

static bool is_whole(ksv_scope *scope, const ksv_public_set *set, const char *path) {
    return ksv_exists(path) && ksv_equal(ksv_checksum(scope, path), set->sha256);
}

static const char *cached_path(ksv_scope *scope, const ksv_public_set *set) {
    const char *cache = ksv_cache_folder(scope);
    if (!cache)
        ksv_fail(scope, KSV_BAD_INPUT, "there is no cache folder; set HOME or XDG_CACHE_HOME");
    const char *path = ksv_path(scope, cache, set->file);
    if (!is_whole(scope, set, path))
        download(scope, set, cache, path);
    return path;
}

/* Unnamed columns are called x1, x2 and so on, and the last one target. */
static void print_table(ksv_scope *scope, const ksv_public_set *set) {
    const char *folder = getenv("KERNSIEVE_DATA");
    const char *path = folder && *folder ? ksv_path(scope, folder, set->file) : NULL;
    if (!path || !is_whole(scope, set, path))
        path = cached_path(scope, set);
    const ksv_table *table = ksv_table_read(scope, path, &(ksv_reading){0});
    ksv_csv out = {.scope = scope};
    for (size_t c = 0; c < table->columns; c++)
        ksv_csv_text(&out, table->names             ? table->names[c]
                           : c + 1 < table->columns ? ksv_format(scope, "x%zu", c + 1)
                                                    : "target");
    ksv_csv_end_line(&out);
    for (size_t row = 0; row < table->rows; row++) {
        ksv_csv_numbers(&out, table->numbers + row * table->columns, table->columns);
        ksv_csv_end_line(&out);
    }
}

static void fetch(ksv_scope *scope, const ksv_arguments *arguments) {
    bool prints_table = ksv_option_text(arguments, "csv");
    if (prints_table && arguments->operands[1])
        ksv_fail(scope, KSV_BAD_INPUT, "--csv takes one data set");
    for (const char **name = arguments->operands; *name; name++)
        find_dataset(scope, *name);
    for (const char **name = arguments->operands; *name; name++) {
        const ksv_public_set *set = find_dataset(scope, *name);
        if (prints_table)
            print_table(scope, set);
        else
            printf("%s\n", cached_path(scope, set));
        ksv_say("%s: %s", set->name, set->about);
    }
}

const ksv_command ksv_fetch_command = {
    .name = "fetch",
    .operands = "NAME...",
    .summary = "Download public data sets, such as census, and check their SHA-256",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options = KSV_OPTIONS(
        {.name = "csv",
         .help = "print the table instead of its path; a copy under KERNSIEVE_DATA will do"}),
    .run = fetch};
