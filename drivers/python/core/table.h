/* Python's arguments as the library takes them. */
#pragma once

#include "python/core/model.h"

/* It borrows its texts from tuples, which no other thread can change. */
typedef struct {
    ksv_table table;
    Py_buffer numbers, weights;
} ksv_py_table;

/* From (a C-ordered matrix of float64, ((column, (text or None, ...)), ...), names or None, flags
 * of categorical columns, a vector of float64 weights or None). False, with an exception, for
 * anything else. */
bool ksv_py_table_open(ksv_py_table *self, PyObject *given);
void ksv_py_table_close(ksv_py_table *self);

/* A tuple of texts as a list that ends with NULL, for PyMem_Free. NULL, with an exception. */
const char **ksv_py_texts(PyObject *tuple);
