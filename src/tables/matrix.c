/* A table in an HDF5 file: its one numeric matrix, and as the target its one vector of as many
 * rows, if it has one. */
#include "system/hdf5.h"
#include "tables/formats.h"

#include <hdf5_hl.h>

enum { MOST_ARRAYS = 3 };

typedef struct {
    size_t count;
    struct {
        char name[256];
        hsize_t shape[2];
    } arrays[MOST_ARRAYS];
} array_list;

/* HDF5 calls this, so it must not fail by unwinding. */
static herr_t note_array(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    array_list *self = context;
    hid_t dataset = link->type == H5L_TYPE_HARD ? H5Dopen2(group, name, H5P_DEFAULT) : -1;
    if (dataset < 0)
        return 0;
    hid_t type = H5Dget_type(dataset), space = H5Dget_space(dataset),
          layout = H5Dget_create_plist(dataset);
    int rank = H5Sget_simple_extent_ndims(space);
    bool is_here = H5Pget_external_count(layout) == 0 && H5Pget_layout(layout) != H5D_VIRTUAL;
    if ((H5Tget_class(type) == H5T_FLOAT || H5Tget_class(type) == H5T_INTEGER) &&
        (rank == 1 || rank == 2) && is_here && H5DSis_scale(dataset) <= 0) {
        strncpy(self->arrays[self->count].name, name, sizeof self->arrays[0].name - 1);
        self->arrays[self->count].shape[1] = 1;
        H5Sget_simple_extent_dims(space, self->arrays[self->count++].shape, NULL);
    }
    H5Pclose(layout);
    H5Sclose(space);
    H5Tclose(type);
    H5Dclose(dataset);
    return self->count == MOST_ARRAYS;
}

ksv_table *ksv_read_hdf5_matrix(ksv_scope *scope, const char *path) {
    ksv_h5 file = ksv_h5_open(scope, path, KSV_H5_READ);
    array_list found = {0};
    ksv_h5_check(&file, H5Lvisit(file.id, H5_INDEX_NAME, H5_ITER_INC, note_array, &found));
    size_t wide = found.arrays[1].shape[1] > found.arrays[0].shape[1];
    size_t rows = found.arrays[wide].shape[0], width = found.arrays[wide].shape[1];
    bool has_target = found.count == 2 && width > 1 && found.arrays[!wide].shape[0] == rows &&
                      found.arrays[!wide].shape[1] == 1;
    if (found.count == 0 || rows == 0 || width == 0)
        ksv_fail(scope, KSV_BAD_INPUT, "%s holds no numeric matrix", path);
    if (found.count > 1 && !has_target)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s is ambiguous: it holds several arrays, such as '%s' and '%s'; copy one "
                 "matrix, or a matrix and its target vector, to a file of its own with h5copy",
                 path, found.arrays[0].name, found.arrays[1].name);
    if (width > 100 && width / 10 > rows)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s is ambiguous: '%s' has %zu rows and %zu columns, as if MATLAB or Julia had "
                 "stored it transposed; store one sample a row",
                 path, found.arrays[wide].name, rows, width);

    ksv_table *table =
        ksv_numeric_table(scope, path, rows, ksv_min(width, KSV_MOST_CELLS) + has_target);
    table->form =
        ksv_format(scope, "HDF5, the matrix '%s'%s", found.arrays[wide].name,
                   has_target ? ksv_format(scope, " and then '%s'", found.arrays[!wide].name) : "");
    double *matrix =
        ksv_h5_read(&file, found.arrays[wide].name, H5T_NATIVE_DOUBLE, &(size_t){rows * width});
    double *target =
        has_target ? ksv_h5_read(&file, found.arrays[!wide].name, H5T_NATIVE_DOUBLE, &rows) : NULL;
    for (size_t i = 0; i < rows; i++) {
        memcpy(ksv_table_row(table, i), matrix + i * width, width * sizeof *matrix);
        if (target)
            ksv_table_row(table, i)[width] = target[i];
    }
    ksv_release(matrix);
    ksv_release(target);
    ksv_h5_close(&file);
    return table;
}
