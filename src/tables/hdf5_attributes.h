/* Attributes that other programs wrote, which may be absent or of any type. */
#pragma once

#include "system/hdf5.h"

typedef struct {
    double *values;
    size_t count;
    bool are_integers; /* by their type */
} ksv_hdf5_numbers;

/* NULL unless the attribute is one string. */
const char *ksv_hdf5_text(const ksv_h5 *object, const char *name);
bool ksv_hdf5_text_is(const ksv_h5 *object, const char *name, const char *text);
/* None unless the attribute is numeric, or spells a number. */
ksv_hdf5_numbers ksv_hdf5_numbers_of(const ksv_h5 *object, const char *name);
/* The type in memory of a stored string type: a pointer, or the bytes and a NUL. */
hid_t ksv_hdf5_string_type(const ksv_h5 *file, hid_t stored);
