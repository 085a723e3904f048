#include "tables/hdf5_columns.h"

enum { LONGEST_STRING = 1 << 20 };

static void free_name(void *name) {
    H5free_memory(*(char **)name);
}

const char *ksv_hdf5_field_name(const ksv_hdf5_entry *entry, int field) {
    char **name = ksv_resource(entry->object.owner, sizeof *name, free_name);
    *name = H5Tget_member_name(entry->type, (unsigned)field);
    if (!*name)
        ksv_h5_damaged(&entry->object, entry->path);
    return *name;
}

static void require_few_columns(const ksv_h5 *file, size_t columns) {
    if (columns > KSV_MOST_COLUMNS + 1)
        ksv_fail(file->scope, KSV_BAD_INPUT, "%s has %zu columns, past the limit of %zu columns",
                 file->path, columns, KSV_MOST_COLUMNS);
}

/* Also refuses a compression that this build of HDF5 cannot undo. */
static size_t chunk_rows(const ksv_hdf5_entry *entry, int row_axis) {
    ksv_h5 brief = ksv_h5_brief(&entry->object);
    hid_t storage = ksv_h5_own(&brief, H5Dget_create_plist(brief.id));
    for (int i = 0; i < H5Pget_nfilters(storage); i++) {
        char name[32] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(storage, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            ksv_fail(brief.scope, KSV_BAD_INPUT,
                     "%s: '%.80s' needs the filter '%s', which this HDF5 lacks; save it with gzip "
                     "(zlib) or with no compression",
                     brief.path, entry->path, name);
    }
    hsize_t chunk[2] = {1, 1};
    if (H5Pget_layout(storage) == H5D_CHUNKED)
        ksv_h5_check(&brief, H5Pget_chunk(storage, 2, chunk));
    ksv_scope_free(brief.scope);
    return ksv_max(chunk[row_axis], 1);
}

/* HDF5 1.10 trusts these sizes, and reads past the value if they are damaged. */
static bool is_sound_number(hid_t type) {
    size_t bits = 8 * H5Tget_size(type), sign = 0, exponent = 0, exponent_bits = 0, mantissa = 0,
           mantissa_bits = 0;
    if (H5Tget_class(type) == H5T_FLOAT)
        H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits);
    return bits <= 128 && H5Tget_precision(type) > 0 &&
           (size_t)H5Tget_offset(type) + H5Tget_precision(type) <= bits && sign < bits &&
           exponent + exponent_bits <= bits && mantissa + mantissa_bits <= bits;
}

/* Chooses the form in memory of a stored type, and returns its type; 0 if it has none. */
static hid_t choose_form(ksv_hdf5_columns *self, hid_t stored) {
    ksv_hdf5_kind kind = ksv_hdf5_kind_of(stored);
    if (kind == KSV_HDF5_STRINGS && H5Tget_size(stored) <= LONGEST_STRING) {
        self->form = H5Tis_variable_str(stored) > 0 ? KSV_HDF5_AS_POINTER : KSV_HDF5_AS_STRING;
        return ksv_hdf5_string_type(&self->entry->object, stored);
    }
    if ((kind != KSV_HDF5_NUMBERS && kind != KSV_HDF5_FLAGS) || !is_sound_number(stored))
        return 0;
    if (self->form == KSV_HDF5_AS_TIME || self->form == KSV_HDF5_AS_DURATION)
        return H5T_NATIVE_INT64;
    if (H5Tget_class(stored) == H5T_INTEGER && H5Tget_size(stored) == sizeof(int64_t)) {
        self->form =
            H5Tget_sign(stored) == H5T_SGN_2 ? KSV_HDF5_AS_LONG : KSV_HDF5_AS_UNSIGNED_LONG;
        return self->form == KSV_HDF5_AS_LONG ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
    }
    self->form = H5Tget_class(stored) == H5T_BITFIELD ? KSV_HDF5_AS_BYTE : KSV_HDF5_AS_DOUBLE;
    return self->form == KSV_HDF5_AS_BYTE ? H5T_NATIVE_B8 : H5T_NATIVE_DOUBLE;
}

static void choose_cell(ksv_hdf5_columns *self, hid_t stored, const char *name) {
    const ksv_h5 *file = &self->entry->object;
    self->memory_type = choose_form(self, stored);
    if (!self->memory_type)
        ksv_fail(file->scope, KSV_BAD_INPUT,
                 "%s: '%.80s' holds neither plain numbers nor text; save the table without it, or "
                 "name another with the setting dataset",
                 file->path, name);
    self->cell_size = H5Tget_size(self->memory_type);
}

/* A record of this one field, so that HDF5 leaves the others out. */
static void choose_field(ksv_hdf5_columns *self, int field) {
    const ksv_h5 *file = &self->entry->object;
    const char *name = ksv_hdf5_field_name(self->entry, field);
    hid_t stored = ksv_h5_own(file, H5Tget_member_type(self->entry->type, (unsigned)field));
    if (H5Tget_member_offset(self->entry->type, (unsigned)field) + H5Tget_size(stored) >
        H5Tget_size(self->entry->type))
        ksv_h5_damaged(file, name);
    bool is_vector = H5Tget_class(stored) == H5T_ARRAY && H5Tget_array_ndims(stored) == 1;
    choose_cell(self, is_vector ? ksv_h5_own(file, H5Tget_super(stored)) : stored, name);
    hid_t member = self->memory_type;
    if (is_vector) {
        hsize_t length = 0;
        ksv_h5_check(file, H5Tget_array_dims2(stored, &length));
        require_few_columns(file, length);
        self->width = length;
        member = ksv_h5_own(file, H5Tarray_create2(member, 1, &length));
    }
    self->memory_type = ksv_h5_own(file, H5Tcreate(H5T_COMPOUND, H5Tget_size(member)));
    ksv_h5_check(file, H5Tinsert(self->memory_type, name, 0, member));
}

static ksv_hdf5_columns completed(ksv_hdf5_columns self, int field) {
    const ksv_hdf5_entry *entry = self.entry;
    if (entry->kind == KSV_HDF5_OTHER || entry->rank == 0)
        ksv_h5_damaged(&entry->object, entry->path);
    self.rows = entry->shape[self.row_axis];
    self.width = entry->shape[!self.row_axis];
    if (self.rows == 0 || self.width == 0)
        ksv_fail(entry->object.scope, KSV_BAD_INPUT, "%s has no rows: '%.80s' is empty",
                 entry->object.path, entry->path);
    require_few_columns(&entry->object, self.width);
    self.chunk_rows = chunk_rows(entry, self.row_axis);
    self.packing = KSV_HDF5_NO_PACKING;
    if (field != KSV_HDF5_WHOLE && self.width == 1)
        choose_field(&self, field);
    else
        choose_cell(&self, entry->type, entry->path);
    return self;
}

ksv_hdf5_columns ksv_hdf5_columns_of(const ksv_hdf5_entry *entry, int field, int row_axis) {
    return completed((ksv_hdf5_columns){.entry = entry, .row_axis = row_axis}, field);
}

ksv_hdf5_columns ksv_hdf5_ticks_of(const ksv_hdf5_entry *entry, int field, ksv_hdf5_cell_form form,
                                   ksv_hdf5_clock clock) {
    return completed((ksv_hdf5_columns){.entry = entry, .form = form, .clock = clock}, field);
}

ksv_hdf5_columns ksv_hdf5_characters_of(const ksv_hdf5_entry *entry) {
    ksv_hdf5_columns self = ksv_hdf5_columns_of(entry, KSV_HDF5_WHOLE, 0);
    self.form = KSV_HDF5_AS_CHARACTERS;
    self.cell_size *= self.width;
    self.width = 1;
    return self;
}

void ksv_hdf5_layout_add(ksv_hdf5_layout *layout, ksv_hdf5_columns columns) {
    const ksv_h5 *file = &columns.entry->object;
    if (layout->count > 0 && columns.rows != layout->head.rows)
        ksv_h5_damaged(file, columns.entry->path);
    require_few_columns(file, layout->head.columns + columns.width);
    columns.places = ksv_alloc(file->owner, columns.width, sizeof *columns.places);
    for (size_t i = 0; i < columns.width; i++)
        columns.places[i] = layout->head.columns++;
    layout->head.rows = columns.rows;
    layout->head.source = file->path;
    layout->parts = ksv_grow(file->owner, layout->parts, layout->count + 1, sizeof columns);
    layout->parts[layout->count++] = columns;
}
