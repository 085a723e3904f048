#include "tables/hdf5_attributes.h"

typedef struct {
    ksv_h5 place;
    hid_t type;
    H5T_class_t class;
    size_t count;
} attribute;

/* The caller frees the scope of its place. An absent attribute has no values. */
static attribute open_attribute(const ksv_h5 *object, const char *name) {
    attribute self = {.place = ksv_h5_brief(object), .class = H5T_NO_CLASS};
    if (!ksv_h5_has_attribute(object, name))
        return self;
    self.place.id = ksv_h5_own(&self.place, H5Aopen(object->id, name, H5P_DEFAULT));
    self.type = ksv_h5_own(&self.place, H5Aget_type(self.place.id));
    self.class = H5Tget_class(self.type);
    hid_t space = ksv_h5_own(&self.place, H5Aget_space(self.place.id));
    self.count = (size_t)ksv_h5_check(object, H5Sget_simple_extent_npoints(space));
    return self;
}

hid_t ksv_hdf5_string_type(const ksv_h5 *file, hid_t stored) {
    hid_t type = ksv_h5_own(file, H5Tcopy(H5T_C_S1));
    ksv_h5_check(file, H5Tset_cset(type, H5Tget_cset(stored)));
    ksv_h5_check(file, H5Tset_size(type, H5Tis_variable_str(stored) > 0 ? H5T_VARIABLE
                                                                        : H5Tget_size(stored) + 1));
    return type;
}

static void free_string(void *string) {
    H5free_memory(*(char **)string);
}

const char *ksv_hdf5_text(const ksv_h5 *object, const char *name) {
    attribute found = open_attribute(object, name);
    const char *text = NULL;
    if (found.class == H5T_STRING && found.count == 1) {
        hid_t type = ksv_hdf5_string_type(&found.place, found.type);
        bool is_pointer = H5Tis_variable_str(type) > 0;
        void *value = is_pointer ? ksv_resource(found.place.scope, sizeof(char *), free_string)
                                 : ksv_alloc(found.place.scope, H5Tget_size(type), 1);
        ksv_h5_check(object, H5Aread(found.place.id, type, value));
        text = is_pointer ? *(char **)value : value;
        text = ksv_copy(object->owner, text ? text : "");
    }
    ksv_scope_free(found.place.scope);
    return text;
}

bool ksv_hdf5_text_is(const ksv_h5 *object, const char *name, const char *text) {
    const char *found = ksv_hdf5_text(object, name);
    return found && ksv_equal(found, text);
}

ksv_hdf5_numbers ksv_hdf5_numbers_of(const ksv_h5 *object, const char *name) {
    attribute found = open_attribute(object, name);
    ksv_hdf5_numbers numbers = {.are_integers = found.class == H5T_INTEGER};
    if (found.count > 0) {
        numbers.values = ksv_alloc(object->owner, found.count, sizeof(double));
        if (found.class == H5T_INTEGER || found.class == H5T_FLOAT) {
            ksv_h5_check(object, H5Aread(found.place.id, H5T_NATIVE_DOUBLE, numbers.values));
            numbers.count = found.count;
        } else {
            const char *text = ksv_hdf5_text(object, name);
            numbers.count = text && ksv_parse_number(text, '.', numbers.values);
        }
    }
    ksv_scope_free(found.place.scope);
    return numbers;
}
