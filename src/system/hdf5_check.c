/* Reads everything in a file that has a checksum. HDF5 calls most of this, so it fails by returning
 * a negative number, never by unwinding. */
#include "system/hdf5.h"

#include <stdlib.h>

/* Steps `start` through the grid of chunks. False after the last. */
static bool next_chunk(int rank, const hsize_t *shape, const hsize_t *chunk, hsize_t *start) {
    for (int axis = rank - 1; axis >= 0; axis--) {
        start[axis] += chunk[axis];
        if (start[axis] < shape[axis])
            return true;
        start[axis] = 0;
    }
    return false;
}

/* One value of a chunk is enough: its checksum covers the whole. */
static herr_t read_chunks(hid_t dataset, hid_t layout) {
    hsize_t shape[H5S_MAX_RANK], chunk[H5S_MAX_RANK], start[H5S_MAX_RANK] = {0};
    hid_t type = H5Dget_type(dataset), space = H5Dget_space(dataset), one = H5Screate(H5S_SCALAR);
    int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    void *value = malloc(H5Tget_size(type));
    bool is_sound = value && H5Pget_chunk(layout, H5S_MAX_RANK, chunk) == rank;
    for (bool has_more = H5Sget_simple_extent_npoints(space) > 0; is_sound && has_more;
         has_more = next_chunk(rank, shape, chunk, start))
        is_sound = H5Sselect_elements(space, H5S_SELECT_SET, 1, start) >= 0 &&
                   H5Dread(dataset, type, one, space, H5P_DEFAULT, value) >= 0;
    free(value);
    H5Sclose(one);
    H5Sclose(space);
    H5Tclose(type);
    return is_sound ? 0 : -1;
}

static herr_t pass_attribute(hid_t object, const char *name, const H5A_info_t *about,
                             void *unused) {
    (void)object, (void)name, (void)about, (void)unused;
    return 0;
}

static herr_t pass_link(hid_t group, const char *name, const H5L_info_t *link, void *unused) {
    (void)group, (void)name, (void)link, (void)unused;
    return 0;
}

/* Measuring an object's metadata reads the parts of it that nothing else does. */
static herr_t read_metadata(hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
    H5O_native_info_t about;
    return H5Oget_native_info(object, &about, H5O_NATIVE_INFO_META_SIZE);
#else
    H5O_info_t about;
    return H5Oget_info2(object, &about, H5O_INFO_META_SIZE);
#endif
}

static herr_t read_object(hid_t group, const char *name, const H5L_info_t *link, void *unused) {
    (void)unused;
    if (link->type != H5L_TYPE_HARD)
        return 0;
    hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0)
        return -1;
    herr_t result = H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, pass_attribute, NULL);
    result = result < 0 ? result : read_metadata(object);
    if (result >= 0 && H5Iget_type(object) == H5I_DATASET) {
        hid_t layout = H5Dget_create_plist(object);
        if (layout < 0 || (H5Pget_layout(layout) == H5D_CHUNKED && read_chunks(object, layout) < 0))
            result = -1;
        H5Pclose(layout);
    }
    H5Oclose(object);
    return result;
}

void ksv_h5_check_whole(const ksv_h5 *file) {
    /* Links and attributes have two indices, by name and by age. */
    if (read_metadata(file->id) < 0 ||
        H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_NATIVE, read_object, NULL) < 0 ||
        H5Lvisit(file->id, H5_INDEX_CRT_ORDER, H5_ITER_NATIVE, pass_link, NULL) < 0 ||
        H5Aiterate2(file->id, H5_INDEX_CRT_ORDER, H5_ITER_NATIVE, NULL, pass_attribute, NULL) < 0)
        ksv_fail(file->scope, KSV_BAD_INPUT, "%s is damaged (a checksum fails)", file->path);
}
