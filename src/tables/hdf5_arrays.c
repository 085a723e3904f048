/* Tables in plain arrays, as h5py, netCDF and MATLAB write them. */
#include "tables/hdf5_layouts.h"

/* A matrix with over this many columns for each row looks transposed. */
enum { WIDEST_PROPORTION = 10 };

/* MATLAB stores column by column, so its axes come in reverse. */
static int first_axis(const ksv_hdf5_entry *array) {
    return array->is_matlab && array->rank == 2;
}

/* netCDF's classic strings: a matrix of single characters, a string a row. */
static bool is_characters(const ksv_hdf5_entry *array) {
    return array->kind == KSV_HDF5_STRINGS && array->rank == 2 && H5Tget_size(array->type) == 1;
}

static bool is_vector(const ksv_hdf5_entry *array) {
    return array->shape[0] == 1 || array->shape[1] == 1 || is_characters(array);
}

static int long_axis(const ksv_hdf5_entry *vector) {
    return vector->shape[0] == 1 && vector->shape[1] > 1 && !is_characters(vector);
}

static size_t length_of(const ksv_hdf5_entry *vector) {
    return vector->shape[long_axis(vector)];
}

/* Whether an axis has the vector's length, and no dimension scale tells them apart. */
static bool runs_along(const ksv_hdf5_entry *vector, const ksv_hdf5_entry *array, int axis) {
    if (length_of(vector) != array->shape[axis])
        return false;
    hobj_ref_t own = ksv_hdf5_dimension(vector, long_axis(vector)),
               other = ksv_hdf5_dimension(array, axis);
    return !own || !other || own == other;
}

static void add_array(ksv_hdf5_layout *layout, const ksv_hdf5_entry *array, int row_axis) {
    ksv_hdf5_columns columns = is_characters(array)
                                   ? ksv_hdf5_characters_of(array)
                                   : ksv_hdf5_columns_of(array, KSV_HDF5_WHOLE, row_axis);
    if (array->kind == KSV_HDF5_STRINGS)
        columns.missing_text = ksv_hdf5_text(&array->object, "_FillValue");
    else
        columns.packing = ksv_hdf5_packing_of(array);
    ksv_hdf5_layout_add(layout, columns);
}

static ksv_hdf5_layout records_layout(const ksv_hdf5_entry *records) {
    ksv_scope *scope = records->object.owner;
    ksv_hdf5_layout layout = {.head.form =
                                  ksv_format(scope, "HDF5, the records '%s'", records->path)};
    ksv_names names = ksv_names_new(scope);
    for (int field = 0; field < H5Tget_nmembers(records->type); field++) {
        ksv_hdf5_columns columns = ksv_hdf5_columns_of(records, field, long_axis(records));
        const char *name = ksv_hdf5_field_name(records, field);
        ksv_hdf5_layout_add(&layout, columns);
        for (size_t i = 0; i < columns.width; i++)
            ksv_names_add(&names, columns.width > 1 ? ksv_format(scope, "%s_%zu", name, i) : name);
    }
    if (layout.count == 0)
        ksv_h5_damaged(&records->object, records->path);
    layout.head.names = names.items;
    return layout;
}

static ksv_hdf5_layout matrix_layout(const ksv_hdf5_entry *matrix, int row_axis,
                                     const ksv_hdf5_entry *target) {
    ksv_scope *scope = matrix->object.owner;
    ksv_hdf5_layout layout = {0};
    add_array(&layout, matrix, row_axis);
    if (target)
        add_array(&layout, target, long_axis(target));
    layout.head.form =
        ksv_format(scope, "HDF5, %s matrix '%s'%s%s", matrix->is_matlab ? "MATLAB's" : "the",
                   matrix->path, row_axis != first_axis(matrix) ? " transposed" : "",
                   target ? ksv_format(scope, " and then '%s'", target->path) : "");
    return layout;
}

static ksv_hdf5_layout lone_layout(const ksv_hdf5_entry *matrix, bool is_confirmed) {
    int axis = first_axis(matrix);
    size_t rows = matrix->shape[axis], width = matrix->shape[!axis];
    if (rows == 0 || width / WIDEST_PROPORTION <= rows || is_characters(matrix))
        return matrix_layout(matrix, axis, NULL);
    if (matrix->is_matlab) /* a long row is how MATLAB keeps a series */
        return matrix_layout(matrix, rows == 1 ? !axis : axis, NULL);
    bool has_record_rows = ksv_hdf5_is_record_axis(matrix, 0);
    if (has_record_rows != ksv_hdf5_is_record_axis(matrix, 1))
        return matrix_layout(matrix, !has_record_rows, NULL);
    if (!is_confirmed)
        ksv_fail(matrix->object.scope, KSV_BAD_INPUT,
                 "%s is ambiguous: '%.80s' has %zu rows and %zu columns, as if MATLAB or Julia had "
                 "stored it transposed; store one sample a row. If it is so already, keep it alone "
                 "in its file and name it with the setting dataset",
                 matrix->object.path, matrix->path, rows, width);
    return matrix_layout(matrix, axis, NULL);
}

static ksv_hdf5_layout target_layout(ksv_hdf5_entries arrays, const ksv_hdf5_entry *matrix,
                                     const ksv_hdf5_entry *target) {
    int axis = first_axis(matrix);
    bool fits = runs_along(target, matrix, axis), fits_across = runs_along(target, matrix, !axis);
    bool lies_across = target->rank == 2 && length_of(target) > 1 && long_axis(target) != axis;
    if (fits && !(fits_across && lies_across))
        return matrix_layout(matrix, axis, target);
    if (!fits_across)
        ksv_hdf5_refuse_ambiguous(arrays);
    /* A length alone proves nothing: the vector may hold a value for each column. */
    bool shares_dimension =
        ksv_hdf5_dimension(target, long_axis(target)) && ksv_hdf5_dimension(matrix, !axis);
    if (!(lies_across || shares_dimension) || length_of(target) < matrix->shape[axis] ||
        (fits && matrix->is_matlab))
        ksv_fail(
            matrix->object.scope, KSV_BAD_INPUT,
            "%s is ambiguous: '%.80s' has a value for each column of '%.80s', which may be stored "
            "transposed; store one sample a row, or name one of them with the setting dataset",
            matrix->object.path, target->path, matrix->path);
    return matrix_layout(matrix, !axis, target);
}

/* The last column is the usual target, which a coordinate is not. */
static void end_with_data(ksv_hdf5_entries vectors) {
    size_t last = vectors.count;
    while (last > 0 && vectors.items[last - 1]->is_coordinate)
        last--;
    for (; last > 0 && last < vectors.count; last++) {
        const ksv_hdf5_entry *data = vectors.items[last - 1];
        vectors.items[last - 1] = vectors.items[last];
        vectors.items[last] = data;
    }
}

/* The vectors that run along `model`. Others may only be text, such as a list of units. */
static ksv_hdf5_layout vectors_layout(ksv_hdf5_entries arrays, const ksv_hdf5_entry *model,
                                      bool is_confirmed) {
    ksv_scope *scope = model->object.owner;
    ksv_hdf5_entries vectors = {0};
    for (size_t i = 0; i < arrays.count; i++) {
        const ksv_hdf5_entry *array = arrays.items[i];
        bool fits = is_vector(array) && runs_along(array, model, long_axis(model));
        if (fits && array->parent == model->parent && array->kind != KSV_HDF5_RECORDS)
            ksv_hdf5_entries_add(scope, &vectors, array);
        else if (array->kind != KSV_HDF5_STRINGS || model->kind == KSV_HDF5_STRINGS ||
                 array->shape[0] == length_of(model))
            ksv_hdf5_refuse_ambiguous(arrays);
    }
    if (vectors.count == 1)
        return lone_layout(model, is_confirmed);
    end_with_data(vectors);
    ksv_hdf5_layout layout = {
        .head.form = ksv_format(scope, "HDF5, the vectors in '/%s'", model->parent->path)};
    ksv_names names = ksv_names_new(scope);
    for (size_t i = 0; i < vectors.count; i++) {
        add_array(&layout, vectors.items[i], long_axis(vectors.items[i]));
        ksv_names_add(&names, vectors.items[i]->name);
    }
    layout.head.names = names.items;
    return layout;
}

/* Beside one numeric matrix, what has as many rows may be its target, and the rest are notes. */
static ksv_hdf5_layout annotated_layout(ksv_hdf5_entries arrays, const ksv_hdf5_entry *matrix,
                                        bool is_confirmed) {
    const ksv_hdf5_entry *target = NULL;
    for (size_t i = 0; i < arrays.count; i++) {
        const ksv_hdf5_entry *array = arrays.items[i];
        if (array == matrix || !is_vector(array) || !runs_along(array, matrix, first_axis(matrix)))
            continue;
        if (target || array->kind == KSV_HDF5_RECORDS)
            ksv_hdf5_refuse_ambiguous(arrays);
        target = array;
    }
    if (!target)
        return lone_layout(matrix, is_confirmed);
    if (target->kind == KSV_HDF5_STRINGS && !is_confirmed)
        ksv_fail(matrix->object.scope, KSV_BAD_INPUT,
                 "%s is ambiguous: the texts in '%.80s' may be the targets of '%.80s' or mere "
                 "names; with the setting dataset, name the matrix to read it alone, or their "
                 "group (such as /) to read both",
                 matrix->object.path, target->path, matrix->path);
    return matrix_layout(matrix, first_axis(matrix), target);
}

/* MATLAB's scalars are matrices of one value. Beside a matrix, a coordinate can only be the target.
 */
static ksv_hdf5_entries possible_columns(ksv_hdf5_entries arrays) {
    bool has_matrix = false, has_target = false;
    for (size_t i = 0; i < arrays.count; i++) {
        has_matrix |= arrays.items[i]->kind == KSV_HDF5_NUMBERS && !is_vector(arrays.items[i]);
        has_target |= is_vector(arrays.items[i]) && !arrays.items[i]->is_coordinate;
    }
    ksv_hdf5_entries rest = {0};
    for (size_t i = 0; i < arrays.count; i++) {
        const ksv_hdf5_entry *array = arrays.items[i];
        bool is_scalar = array->is_matlab && array->shape[0] == 1 && array->shape[1] == 1;
        if (!is_scalar && !(has_matrix && has_target && array->is_coordinate))
            ksv_hdf5_entries_add(array->object.owner, &rest, array);
    }
    return rest.count ? rest : arrays;
}

ksv_hdf5_layout ksv_hdf5_arrays_layout(ksv_hdf5_entries arrays, bool is_confirmed) {
    arrays = possible_columns(arrays);
    const ksv_hdf5_entry *first = arrays.items[0], *matrix = NULL, *vector = NULL;
    if (arrays.count == 1)
        return first->kind == KSV_HDF5_RECORDS ? records_layout(first)
                                               : lone_layout(first, is_confirmed);
    size_t matrices = 0, vectors = 0;
    for (size_t i = 0; i < arrays.count; i++) {
        const ksv_hdf5_entry *array = arrays.items[i];
        if (array->kind == KSV_HDF5_NUMBERS && is_vector(array))
            vector = array, vectors++;
        else if (array->kind == KSV_HDF5_NUMBERS)
            matrix = array, matrices++;
    }
    if (matrix && vectors == 1 && vector->is_coordinate && !is_confirmed)
        ksv_fail(matrix->object.scope, KSV_BAD_INPUT,
                 "%s is ambiguous: the coordinate '%.80s' may or may not be the target of '%.80s'; "
                 "with the setting dataset, name the matrix to read it alone, or their group (such "
                 "as /) to read both",
                 matrix->object.path, vector->path, matrix->path);
    if (matrices > 1 || (matrix && vectors > 1))
        ksv_hdf5_refuse_ambiguous(arrays);
    if (matrix)
        return vector ? target_layout(arrays, matrix, vector)
                      : annotated_layout(arrays, matrix, is_confirmed);
    /* One sample and its target. */
    for (size_t i = 0; vectors == 2 && arrays.count == 2 && i < 2; i++)
        if (long_axis(arrays.items[i]) == 1 && length_of(arrays.items[!i]) == 1)
            return matrix_layout(arrays.items[i], 0, arrays.items[!i]);
    return vectors_layout(arrays, vector ? vector : first, is_confirmed);
}
