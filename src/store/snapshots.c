#include "store/snapshots.h"

enum { ARRAYS = 4 };
static const char *const names[ARRAYS] = {"test_inputs", "test_targets", "predictions", "centres"};

static size_t array_size(const ksv_snapshot *snapshot, size_t array) {
    size_t targets = snapshot->tests * ksv_max(1, snapshot->outputs);
    return (size_t[]){snapshot->tests * snapshot->inputs, targets, targets,
                      snapshot->centres * snapshot->inputs}[array];
}

void ksv_snapshot_write(const ksv_h5 *file, size_t config, const ksv_snapshot *snapshot) {
    ksv_h5 brief = ksv_h5_brief(file), all = ksv_h5_group(&brief, "snapshots");
    ksv_h5 group = ksv_h5_group(&all, ksv_format(brief.scope, "config_%zu", config));
    hid_t input = ksv_h5_axis(&group, "input", NULL, snapshot->inputs);
    hid_t row = snapshot->tests ? ksv_h5_axis(&group, "row", NULL, snapshot->tests) : 0;
    hid_t centre = snapshot->centres ? ksv_h5_axis(&group, "centre", NULL, snapshot->centres) : 0;
    hid_t output = snapshot->outputs ? ksv_h5_axis(&group, "output", NULL, snapshot->outputs) : 0;
    const hid_t axes[ARRAYS][2] = {{row, input}, {row, output}, {row, output}, {centre, input}};
    const double *values = snapshot->values;
    for (size_t i = 0; i < ARRAYS; values += array_size(snapshot, i++))
        if (axes[i][0])
            ksv_h5_write(&group,
                         &(ksv_h5_array){.name = names[i],
                                         .meaning = NULL,
                                         .type = H5T_NATIVE_DOUBLE,
                                         .axes = {axes[i][0], axes[i][1]}},
                         values);
    ksv_scope_free(brief.scope);
}

static size_t axis_length(const ksv_h5 *group, const char *name) {
    size_t length = 0;
    if (ksv_h5_has(group, name))
        ksv_h5_read(group, name, H5T_NATIVE_INT64, &length);
    return length;
}

ksv_snapshot ksv_snapshot_read(const ksv_h5 *file, ksv_scope *scope, size_t config) {
    ksv_snapshot snapshot = {0};
    ksv_h5 brief = ksv_h5_brief(file);
    brief.owner = brief.scope;
    const char *name = ksv_format(brief.scope, "snapshots/config_%zu", config);
    if (ksv_h5_has(file, "snapshots") && ksv_h5_has(file, name)) {
        ksv_h5 group = ksv_h5_group(&brief, name);
        snapshot = (ksv_snapshot){.tests = axis_length(&group, "row"),
                                  .centres = axis_length(&group, "centre"),
                                  .inputs = axis_length(&group, "input"),
                                  .outputs = axis_length(&group, "output")};
        double *values = snapshot.values =
            ksv_alloc(scope, ksv_snapshot_size(&snapshot), sizeof *values);
        for (size_t i = 0; i < ARRAYS; values += array_size(&snapshot, i++)) {
            size_t count = array_size(&snapshot, i);
            if (count)
                memcpy(values, ksv_h5_read(&group, names[i], H5T_NATIVE_DOUBLE, &count),
                       array_size(&snapshot, i) * sizeof *values);
        }
    }
    ksv_scope_free(brief.scope);
    return snapshot;
}
