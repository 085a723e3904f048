/* How each kind of writer lays a table out. These refuse what they cannot know. */
#pragma once

#include "tables/hdf5_columns.h"

ksv_hdf5_layout ksv_hdf5_pandas_layout(ksv_hdf5_entries contents, const ksv_hdf5_entry *group,
                                       const ksv_reading *reading);
/* A matrix with or without its target, a vector for each column, or records. `is_confirmed` settles
 * a doubt about them: the user has named them, though there was nothing else to choose. */
ksv_hdf5_layout ksv_hdf5_arrays_layout(ksv_hdf5_entries arrays, bool is_confirmed);
/* Adds the arrays in `group` that are no columns to the layout's form. With `may_lack_target`, it
 * refuses one that cannot be read, and could hold a value for each row. */
void ksv_hdf5_name_skipped(ksv_hdf5_layout *layout, ksv_hdf5_entries contents,
                           const ksv_hdf5_entry *group, bool may_lack_target);
