/* Named arrays that are being saved or loaded. The back ends are bytes, HDF5 and checkpoints. */
#pragma once

#include "base/text.h"

/* The values are stored in bytes: add to the end only. */
typedef enum {
    KSV_DOUBLES,
    KSV_INT32S,
    KSV_INT64S,
    KSV_UINT64S,
    KSV_TEXTS, /* the values are pointers to strings */
    KSV_AXIS,  /* has a count and no values, and comes before the entries that name it */
    KSV_BYTES  /* only in files that one build writes and reads */
} ksv_entry_type;

typedef struct {
    const char *name;
    ksv_entry_type type;
    bool is_attribute; /* a single value that describes its group */
    bool is_final;     /* in checkpoints: it never changes, so one write serves all later ones */
    size_t count;      /* never 0 when it is saved */
    const void *values;
    /* For people and programs that read a file: */
    const char *meaning, *axes[2];
    /* Only in checkpoints: */
    size_t rows, row_bytes; /* if above 0, the values are this rank's padded shard of so many */
} ksv_entry;

typedef struct ksv_archive {
    ksv_scope *scope;   /* lasts for the saving or loading, and holds the values that are read */
    ksv_scope *owner;   /* owns what is loaded */
    const char *source; /* for messages */
    const char *group;  /* of the entries in hand; NULL for the root */
    const char *prefix; /* of the groups of a nested model; else NULL */
    /* One of these is set. `get` fills the count and the values, or returns false. */
    void (*put)(const struct ksv_archive *archive, const ksv_entry *entry);
    bool (*get)(const struct ksv_archive *archive, ksv_entry *entry);
    void *context;
} ksv_archive;

/* Of numbers and bytes. */
static inline size_t ksv_value_size(ksv_entry_type type) {
    return type == KSV_BYTES ? 1 : type == KSV_INT32S ? 4 : 8;
}

/* The same archive, in one of the root's groups. */
ksv_archive ksv_archive_group(const ksv_archive *root, const char *name);
/* The same archive, for a model within the one in hand. */
ksv_archive ksv_archive_within(const ksv_archive *outer, const char *name);
_Noreturn void ksv_archive_damaged(const ksv_archive *archive, const char *name);

void ksv_put(const ksv_archive *archive, ksv_entry entry);
/* Does nothing while it loads. */
void ksv_put_axis(const ksv_archive *archive, const char *name, size_t count);
void ksv_put_text(const ksv_archive *archive, const char *name, const char *text);

/* The entry with its values, which are NULL if it is absent. It must have the count that `wanted`
 * gives, unless that is 0. */
ksv_entry ksv_find(const ksv_archive *archive, ksv_entry wanted);
/* The same, but it must be present. */
ksv_entry ksv_get(const ksv_archive *archive, ksv_entry wanted);
/* Whether an archive that is being loaded has these numbers. */
bool ksv_is_stored(const ksv_archive *archive, const char *name);
const double *ksv_get_doubles(const ksv_archive *archive, const char *name, size_t count);
/* An attribute, copied to `owner`. */
const char *ksv_get_text(const ksv_archive *archive, const char *name);
/* The same, or `usual` if it is absent. */
const char *ksv_find_text(const ksv_archive *archive, const char *name, const char *usual);
/* Saves the entry's numbers, or loads as many into their place. */
void ksv_serialise_array(const ksv_archive *archive, ksv_entry entry);
/* A loaded number as a count, which must be at most `most`. */
size_t ksv_as_count(const ksv_archive *archive, const char *name, double number, double most);
