#include "tables/hdf5_cf.h"

#include <float.h>
#include <strings.h>

static bool is_netcdf(const ksv_hdf5_entry *entry) {
    const ksv_hdf5_entry *root = entry;
    while (root->parent)
        root = root->parent;
    return ksv_h5_has_attribute(&root->object, "_NCProperties") ||
           ksv_h5_has_attribute(&root->object, "_nc3_strict") ||
           ksv_h5_has_attribute(&entry->object, "_Netcdf4Dimid") ||
           ksv_h5_has_attribute(&entry->object, "_Netcdf4Coordinates");
}

/* What netCDF leaves where nothing was written. Every value of a byte may be data. */
static double default_fill(hid_t type) {
    bool is_signed = H5Tget_class(type) == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2;
    if (H5Tget_class(type) == H5T_FLOAT)
        return 0x1.ep122;
    switch (H5Tget_size(type)) {
    case 2:
        return is_signed ? -INT16_MAX : UINT16_MAX;
    case 4:
        return is_signed ? -INT32_MAX : (double)UINT32_MAX;
    case 8:
        return is_signed ? -0x1p63 : 0x1p64; /* as rounded to doubles */
    default:
        return NAN;
    }
}

/* An attribute may be a double beside values of single precision. */
static double as_stored(const ksv_hdf5_entry *entry, double value) {
    bool is_single = H5Tget_class(entry->type) == H5T_FLOAT && H5Tget_size(entry->type) == 4;
    return is_single && fabs(value) <= FLT_MAX ? (float)value : value;
}

static double unwrapped(const ksv_hdf5_packing *self, double value) {
    return value < 0 ? value + self->wrap : value;
}

static void add_markers(ksv_hdf5_packing *self, const ksv_hdf5_entry *entry,
                        ksv_hdf5_numbers markers) {
    for (size_t i = 0; i < markers.count; i++) {
        self->markers =
            ksv_grow(entry->object.owner, self->markers, self->marker_count + 1, sizeof(double));
        self->markers[self->marker_count++] = unwrapped(self, as_stored(entry, markers.values[i]));
    }
}

static void read_limit(ksv_hdf5_packing *self, const ksv_hdf5_entry *entry, const char *name,
                       size_t index, double *limit) {
    ksv_hdf5_numbers limits = ksv_hdf5_numbers_of(&entry->object, name);
    /* CF gives limits in packed units. Floating-point ones beside packed integers seldom are. */
    bool is_doubtful =
        self->is_scaled && !limits.are_integers && H5Tget_class(entry->type) == H5T_INTEGER;
    if (index < limits.count && !is_doubtful)
        *limit = unwrapped(self, as_stored(entry, limits.values[index]));
}

static double coefficient(const ksv_hdf5_entry *entry, const char *name, double fallback) {
    if (!ksv_h5_has_attribute(&entry->object, name))
        return fallback;
    ksv_hdf5_numbers found = ksv_hdf5_numbers_of(&entry->object, name);
    if (found.count != 1 || !isfinite(found.values[0]))
        ksv_fail(entry->object.scope, KSV_BAD_INPUT, "%s: the %s of '%.80s' is not one number",
                 entry->object.path, name, entry->path);
    return found.values[0];
}

ksv_hdf5_packing ksv_hdf5_packing_of(const ksv_hdf5_entry *entry) {
    ksv_hdf5_packing self = KSV_HDF5_NO_PACKING;
    const char *is_unsigned = ksv_hdf5_text(&entry->object, "_Unsigned");
    if (is_unsigned && strcasecmp(is_unsigned, "true") == 0 &&
        H5Tget_class(entry->type) == H5T_INTEGER)
        self.wrap = ldexp(1, 8 * (int)H5Tget_size(entry->type));
    self.scale = coefficient(entry, "scale_factor", 1);
    self.offset = coefficient(entry, "add_offset", 0);
    self.is_scaled = self.scale != 1 || self.offset != 0;

    ksv_hdf5_numbers fill = ksv_hdf5_numbers_of(&entry->object, "_FillValue");
    double unwritten = default_fill(entry->type);
    if (fill.count == 0 && self.wrap == 0 && is_netcdf(entry))
        fill = (ksv_hdf5_numbers){.values = &unwritten, .count = 1};
    add_markers(&self, entry, fill);
    add_markers(&self, entry, ksv_hdf5_numbers_of(&entry->object, "missing_value"));
    read_limit(&self, entry, "valid_min", 0, &self.least);
    read_limit(&self, entry, "valid_max", 0, &self.most);
    read_limit(&self, entry, "valid_range", 0, &self.least);
    read_limit(&self, entry, "valid_range", 1, &self.most);
    return self;
}

double ksv_hdf5_unpack(const ksv_hdf5_packing *packing, double stored) {
    double value = unwrapped(packing, stored);
    for (size_t i = 0; i < packing->marker_count; i++)
        if (value == packing->markers[i])
            return NAN;
    if (value < packing->least || value > packing->most)
        return NAN;
    return packing->is_scaled ? value * packing->scale + packing->offset : value;
}

hobj_ref_t ksv_hdf5_dimension(const ksv_hdf5_entry *entry, int axis) {
    if (!ksv_h5_has_attribute(&entry->object, "DIMENSION_LIST"))
        return 0;
    ksv_h5 brief = ksv_h5_brief(&entry->object);
    hid_t list = ksv_h5_own(&brief, H5Aopen(brief.id, "DIMENSION_LIST", H5P_DEFAULT)),
          space = ksv_h5_own(&brief, H5Aget_space(list)),
          type = ksv_h5_own(&brief, H5Tvlen_create(H5T_STD_REF_OBJ));
    if (H5Sget_simple_extent_npoints(space) != entry->rank)
        ksv_h5_damaged(&brief, entry->path);
    hvl_t scales[2] = {0};
    ksv_h5_check(&brief, H5Aread(list, type, scales));
    hobj_ref_t dimension = scales[axis].len ? *(hobj_ref_t *)scales[axis].p : 0;
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, scales);
    ksv_scope_free(brief.scope);
    return dimension;
}

bool ksv_hdf5_is_record_axis(const ksv_hdf5_entry *entry, int axis) {
    hobj_ref_t dimension = ksv_hdf5_dimension(entry, axis);
    if (!dimension)
        return false;
    ksv_h5 scale = entry->object;
    scale.id = ksv_h5_own(&scale, H5Rdereference2(scale.id, H5P_DEFAULT, H5R_OBJECT, &dimension));
    const char *units = ksv_hdf5_text(&scale, "units");
    return entry->can_grow[axis] || (units && strstr(units, " since "));
}
