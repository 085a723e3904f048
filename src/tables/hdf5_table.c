#include "tables/hdf5_table.h"

#include "tables/hdf5_layouts.h"

struct ksv_hdf5_table {
    ksv_hdf5_layout layout;
};

/* NULL if there is none. */
static const ksv_hdf5_entry *only_frame(ksv_hdf5_entries candidates) {
    for (size_t i = 0; i < candidates.count && candidates.count > 1; i++)
        if (candidates.items[i]->kind == KSV_HDF5_FRAME)
            ksv_hdf5_refuse_ambiguous(candidates);
    return candidates.items[0]->kind == KSV_HDF5_FRAME ? candidates.items[0] : NULL;
}

static ksv_hdf5_layout find_layout(const ksv_h5 *file, const ksv_reading *reading) {
    const char *dataset = reading->dataset;
    ksv_hdf5_entries contents = ksv_hdf5_contents(file);
    if (!reading->as_format_2)
        ksv_hdf5_mark_coordinates(contents);
    const ksv_hdf5_entry *root = contents.items[0],
                         *named = dataset ? ksv_hdf5_named(contents, dataset) : root;
    ksv_hdf5_entries candidates = ksv_hdf5_candidates(contents, named);
    if (candidates.count == 0)
        ksv_fail(file->scope, KSV_BAD_INPUT,
                 "%s holds no numeric matrix, vector, records or frame%s", file->path,
                 dataset ? " in the group that the setting dataset names" : "");
    const ksv_hdf5_entry *frame = only_frame(candidates);
    bool is_confirmed = dataset && candidates.count == ksv_hdf5_candidates(contents, root).count;
    ksv_hdf5_layout layout = frame ? ksv_hdf5_pandas_layout(contents, frame, reading)
                                   : ksv_hdf5_arrays_layout(candidates, is_confirmed);
    if (named->kind == KSV_HDF5_GROUP)
        ksv_hdf5_name_skipped(&layout, contents, named,
                              !frame && !dataset && !reading->model && !reading->as_format_2);
    return layout;
}

ksv_hdf5_table *ksv_hdf5_table_open(ksv_scope *scope, const char *path,
                                    const ksv_reading *reading) {
    ksv_h5 file = ksv_h5_open(scope, path, KSV_H5_READ);
    ksv_hdf5_table *table = ksv_alloc(scope, 1, sizeof *table);
    ksv_watchdog *watchdog = ksv_hdf5_limit_time(&file, 0);
    table->layout = find_layout(&file, reading);
    ksv_release(watchdog);
    ksv_refuse_repeated_names(scope, &table->layout.head);
    table->layout.verbatim = ksv_verbatim_of(scope, reading, &table->layout.head);
    return table;
}

const ksv_table *ksv_hdf5_table_head(const ksv_hdf5_table *table) {
    return &table->layout.head;
}

ksv_table *ksv_hdf5_table_read(ksv_hdf5_table *table, ksv_scope *scope, size_t first,
                               size_t count) {
    return ksv_hdf5_layout_read(&table->layout, scope, first, count);
}
