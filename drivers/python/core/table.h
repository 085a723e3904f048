/* Python's arguments as the library takes them. */
#pragma once

#include "python/core/model.h"

/* It borrows its texts from tuples and bytes, which no other thread can change. */
typedef struct {
    ksv_table table;
    Py_buffer numbers, weights;
} ksv_py_table;

/* From the Table of kernsieve/_tables.py. False, with an exception, for anything else. */
bool ksv_py_table_open(ksv_py_table *self, PyObject *given);
void ksv_py_table_close(ksv_py_table *self);

/* A tuple of texts as a list that ends with NULL, for PyMem_Free. NULL, with an exception. */
const char **ksv_py_texts(PyObject *tuple);
/* A view of a vector of int64, for PyBuffer_Release. False, with an exception. */
bool ksv_py_integers(PyObject *array, Py_buffer *view);
