/* HDF5 with checked calls, in the subset that xarray, h5py and Octave all read: the 1.10 format,
 * Fletcher-32 checksums, fixed-length strings, and a dimension scale on every axis. */
#pragma once

#include "base/text.h"

#include <hdf5.h>
#include <stdint.h>

typedef enum { KSV_H5_READ, KSV_H5_UPDATE, KSV_H5_CREATE } ksv_h5_mode;

/* A file or a group in one. Its scope holds the open identifiers; what is read goes to `owner`. */
typedef struct {
    ksv_scope *scope, *owner;
    const char *path;
    hid_t id;
    bool is_writing;
    int *lost_write; /* the errno of a write that failed as an identifier closed; else 0 */
} ksv_h5;

/* For the program, before any other use of HDF5. */
void ksv_h5_start(void);
/* For the library, whose caller may use HDF5 too: it prints no errors while the scope lives. */
void ksv_h5_hush(ksv_scope *scope);
bool ksv_is_hdf5(const char *path);

ksv_h5 ksv_h5_open(ksv_scope *scope, const char *path, ksv_h5_mode mode);
typedef struct {
    void *bytes;
    size_t length;
} ksv_h5_image;

/* A new file in memory, whose image is whole once it is closed. `path` names an empty file, which
 * is left alone. */
ksv_h5 ksv_h5_create_image(ksv_scope *scope, const char *path, ksv_h5_image **image);
/* A failed write may show only here. */
void ksv_h5_close(ksv_h5 *file);
/* Refuses a file that is not of this `format`, or is of a later version. */
void ksv_h5_require_format(const ksv_h5 *file, const char *format, int64_t version);
/* The reason for that refusal; NULL if there is none. */
const char *ksv_h5_format_fault(const ksv_h5 *file, const char *format, int64_t version);
void ksv_h5_set_format(const ksv_h5 *file, const char *format, int64_t version);

/* Fails unless every checksum in the file holds. */
void ksv_h5_check_whole(const ksv_h5 *file);

/* Fails if `result` is negative, or if a write has been lost. */
int64_t ksv_h5_check(const ksv_h5 *file, int64_t result);
/* The same, and the identifier closes with the file's scope. */
hid_t ksv_h5_own(const ksv_h5 *file, hid_t id);
/* For a file, group or dataset that keeps its creation order, and no times. */
hid_t ksv_h5_creation_list(const ksv_h5 *file, hid_t kind);
/* The same place with a child scope, to be freed by the caller. */
ksv_h5 ksv_h5_brief(const ksv_h5 *file);
_Noreturn void ksv_h5_damaged(const ksv_h5 *file, const char *name);

bool ksv_h5_has(const ksv_h5 *group, const char *name);
bool ksv_h5_has_attribute(const ksv_h5 *group, const char *name);
/* Created if it is absent and the file is being written. */
ksv_h5 ksv_h5_group(const ksv_h5 *parent, const char *name);

/* A dimension scale with the given coordinates, or with 0, 1, ... if they are NULL. */
hid_t ksv_h5_axis(const ksv_h5 *group, const char *name, const int64_t *coordinates, size_t count);

typedef struct {
    const char *name, *meaning;
    hid_t type;
    hid_t axes[3];    /* as many as are not 0 */
    hsize_t chunk[3]; /* 0 leaves the choice to this module */
    bool has_fill;    /* NaN, for doubles */
    bool is_packed;   /* by deflate */
    hsize_t length;   /* of a vector that has no axis */
} ksv_h5_array;

/* `values` may be NULL, to be written later. */
hid_t ksv_h5_write(const ksv_h5 *group, const ksv_h5_array *array, const void *values);
/* Bytes outside ASCII are written as \xNN. An `axis` of 0 makes a scalar. */
void ksv_h5_write_texts(const ksv_h5 *group, const char *name, hid_t axis,
                        const char *const *texts);
/* Undoes that for characters of UTF-8, in place. A lone \xNN is the text's own. */
void ksv_h5_unescape(char *text);
/* Returns the rank. */
size_t ksv_h5_shape(const ksv_h5 *file, hid_t dataset, hsize_t shape[3]);
/* If `*count` is 0 it is set; otherwise the dataset must have that many values. */
void *ksv_h5_read(const ksv_h5 *group, const char *name, hid_t type, size_t *count);
/* Ends with NULL. */
const char **ksv_h5_read_texts(const ksv_h5 *group, const char *name, size_t *count);

void ksv_h5_set_text(const ksv_h5 *file, hid_t object, const char *name, const char *text);
void ksv_h5_set_numbers(const ksv_h5 *file, hid_t object, const char *name, hid_t type,
                        const void *values, size_t count);
const char *ksv_h5_text(const ksv_h5 *group, const char *name);
/* A single number, converted to `type`. */
void ksv_h5_attribute(const ksv_h5 *group, const char *name, hid_t type, void *value);
