/* The groups and datasets of a file, and which of them may be a table or part of one. */
#pragma once

#include "tables/hdf5_attributes.h"

typedef enum {
    KSV_HDF5_GROUP,
    KSV_HDF5_FRAME, /* a group that holds a frame or a series of pandas */
    KSV_HDF5_NUMBERS,
    KSV_HDF5_FLAGS, /* booleans and other enumerations */
    KSV_HDF5_STRINGS,
    KSV_HDF5_RECORDS,
    KSV_HDF5_OTHER /* also a dataset of no or over two axes, or whose values are in other files */
} ksv_hdf5_kind;

typedef struct ksv_hdf5_entry {
    ksv_h5 object;
    const char *path, *name; /* with no leading slash; both are empty at the root */
    const struct ksv_hdf5_entry *parent;
    ksv_hdf5_kind kind;
    bool is_auxiliary; /* such as a dimension scale, or a part of a frame */
    bool is_matlab, is_coordinate;
    /* Of a dataset: */
    hid_t type;
    int rank;
    hsize_t shape[2]; /* a vector's ends with 1 */
    bool can_grow[2];
} ksv_hdf5_entry;

typedef struct {
    const ksv_hdf5_entry **items;
    size_t count;
} ksv_hdf5_entries;

void ksv_hdf5_entries_add(ksv_scope *scope, ksv_hdf5_entries *entries, const ksv_hdf5_entry *entry);
ksv_hdf5_kind ksv_hdf5_kind_of(hid_t type);

/* The root first; then in order of creation where the file tracks it, else of name. */
ksv_hdf5_entries ksv_hdf5_contents(const ksv_h5 *file);
/* By its path from `group`; NULL if there is none. */
const ksv_hdf5_entry *ksv_hdf5_find(ksv_hdf5_entries contents, const ksv_hdf5_entry *group,
                                    const char *path);
bool ksv_hdf5_is_within(const ksv_hdf5_entry *group, const char *path);
/* Their paths from the group, and then NULL. They are never followed. */
const char *const *ksv_hdf5_external_links(const ksv_hdf5_entry *group);
void ksv_hdf5_mark_coordinates(ksv_hdf5_entries contents);
/* What the setting `dataset` names. */
const ksv_hdf5_entry *ksv_hdf5_named(ksv_hdf5_entries contents, const char *dataset);
/* The frames and arrays that it stands for. */
ksv_hdf5_entries ksv_hdf5_candidates(ksv_hdf5_entries contents, const ksv_hdf5_entry *named);
_Noreturn void ksv_hdf5_refuse_ambiguous(ksv_hdf5_entries candidates);
