/* Models as bytes, files and C source. The GIL stays held, since HDF5 need not be thread-safe. */
#include "python/core/calls.h"

#include <stdlib.h>

PyObject *ksv_py_from_bytes(PyObject *type, PyObject *arguments) {
    const char *bytes;
    Py_ssize_t length;
    ksv_estimator *estimator;
    ksv_error error;
    if (!PyArg_ParseTuple(arguments, "y#", &bytes, &length) ||
        !ksv_py_succeeded(ksv_from_bytes(&estimator, bytes, (size_t)length, &error), &error))
        return NULL;
    return ksv_py_model_new(type, estimator);
}

PyObject *ksv_py_to_bytes(PyObject *self, PyObject *nothing) {
    (void)nothing;
    ksv_estimator *estimator = ksv_py_hold(self, true);
    if (!estimator)
        return NULL;
    void *bytes;
    size_t length;
    ksv_error error;
    ksv_status status = ksv_to_bytes(estimator, &bytes, &length, &error);
    ksv_py_let_go(self);
    PyObject *result = ksv_py_succeeded(status, &error)
                           ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)length)
                           : NULL;
    free(bytes);
    return result;
}

PyObject *ksv_py_load(PyObject *type, PyObject *arguments) {
    const char *path;
    ksv_estimator *estimator;
    ksv_error error;
    if (!PyArg_ParseTuple(arguments, "y", &path) ||
        !ksv_py_succeeded(ksv_load(&estimator, path, &error), &error))
        return NULL;
    return ksv_py_model_new(type, estimator);
}

PyObject *ksv_py_save(PyObject *self, PyObject *arguments) {
    const char *path;
    ksv_estimator *estimator =
        PyArg_ParseTuple(arguments, "y", &path) ? ksv_py_hold(self, true) : NULL;
    if (!estimator)
        return NULL;
    ksv_error error;
    ksv_status status = ksv_save(estimator, path, &error);
    ksv_py_let_go(self);
    return status == KSV_OK ? Py_NewRef(Py_None) : PyErr_Format(PyExc_OSError, "%s", error.message);
}

/* The source with that name, or without one the JSON of ksv_inspect. */
static PyObject *text_of(PyObject *self, const char *name) {
    ksv_estimator *estimator = ksv_py_hold(self, false);
    if (!estimator)
        return NULL;
    char *text = NULL;
    ksv_error error;
    ksv_py_work work = ksv_py_begin();
    ksv_status status =
        name ? ksv_export(estimator, name, &text, &error) : ksv_inspect(estimator, &text, &error);
    ksv_py_end(&work);
    ksv_py_let_go(self);
    PyObject *result = ksv_py_succeeded(status, &error)
                           ? (name ? PyUnicode_FromString : PyBytes_FromString)(text)
                           : NULL;
    free(text);
    return result;
}

PyObject *ksv_py_export(PyObject *self, PyObject *arguments) {
    const char *name;
    return PyArg_ParseTuple(arguments, "s", &name) ? text_of(self, name) : NULL;
}

PyObject *ksv_py_inspect(PyObject *self, PyObject *nothing) {
    (void)nothing;
    return text_of(self, NULL);
}
