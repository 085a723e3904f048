#include "tables/hdf5_table.h"

#include "tables/hdf5_layouts.h"

struct ksv_hdf5_table {
    ksv_hdf5_layout layout;
};

static ksv_hdf5_layout find_layout(const ksv_h5 *file, const char *dataset) {
    ksv_hdf5_entries contents = ksv_hdf5_contents(file),
                     candidates = ksv_hdf5_candidates(contents, dataset);
    if (candidates.count == 0)
        ksv_fail(file->scope, KSV_BAD_INPUT,
                 "%s holds no numeric matrix, vector, records or frame%s", file->path,
                 dataset ? " in the group that the setting dataset names" : "");
    for (size_t i = 0; i < candidates.count; i++) {
        if (candidates.items[i]->kind != KSV_HDF5_FRAME)
            continue;
        if (candidates.count > 1)
            ksv_hdf5_refuse_ambiguous(candidates);
        return ksv_hdf5_pandas_layout(contents, candidates.items[i]);
    }
    return ksv_hdf5_arrays_layout(
        candidates, dataset && candidates.count == ksv_hdf5_candidates(contents, NULL).count);
}

ksv_hdf5_table *ksv_hdf5_table_open(ksv_scope *scope, const char *path, const char *dataset) {
    ksv_h5 file = ksv_h5_open(scope, path, KSV_H5_READ);
    ksv_hdf5_table *table = ksv_alloc(scope, 1, sizeof *table);
    table->layout = find_layout(&file, dataset);
    ksv_refuse_repeated_names(scope, &table->layout.head);
    return table;
}

const ksv_table *ksv_hdf5_table_head(const ksv_hdf5_table *table) {
    return &table->layout.head;
}

ksv_table *ksv_hdf5_table_read(ksv_hdf5_table *table, ksv_scope *scope, size_t first,
                               size_t count) {
    return ksv_hdf5_layout_read(&table->layout, scope, first, count);
}
