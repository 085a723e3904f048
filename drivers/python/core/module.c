/* kernsieve._core: the public calls of libkernsieve, for the estimators of the package. */
#include "python/core/calls.h"
#include "python/core/table.h"

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    PyObject *given;
    const char **settings =
        PyArg_ParseTuple(arguments, "O!", &PyTuple_Type, &given) ? ksv_py_texts(given) : NULL;
    if (!settings)
        return NULL;
    ksv_estimator *estimator;
    ksv_error error;
    ksv_status status = ksv_estimator_for_tables(&estimator, settings, &error);
    PyMem_Free(settings);
    return ksv_py_succeeded(status, &error) ? ksv_py_model_new((PyObject *)type, estimator) : NULL;
}

static PyObject *reduce(PyObject *self, PyObject *nothing) {
    PyObject *bytes = ksv_py_to_bytes(self, nothing);
    return bytes ? Py_BuildValue("N(N)", PyObject_GetAttrString(self, "from_bytes"), bytes) : NULL;
}

static PyMethodDef methods[] = {{"fit", ksv_py_fit, METH_VARARGS, NULL},
                                {"learn", ksv_py_learn, METH_O, NULL},
                                {"answer", ksv_py_answer, METH_VARARGS, NULL},
                                {"suggest", ksv_py_suggest, METH_VARARGS, NULL},
                                {"gaps", ksv_py_gaps, METH_O, NULL},
                                {"inspect", ksv_py_inspect, METH_NOARGS, NULL},
                                {"describe", ksv_py_describe, METH_NOARGS, NULL},
                                {"levels", ksv_py_levels, METH_VARARGS, NULL},
                                {"setting", ksv_py_setting, METH_VARARGS, NULL},
                                {"export", ksv_py_export, METH_VARARGS, NULL},
                                {"save", ksv_py_save, METH_VARARGS, NULL},
                                {"load", ksv_py_load, METH_VARARGS | METH_CLASS, NULL},
                                {"from_bytes", ksv_py_from_bytes, METH_VARARGS | METH_CLASS, NULL},
                                {"__reduce__", reduce, METH_NOARGS, NULL},
                                {0}};

static PyMethodDef functions[] = {{"learners", ksv_py_learners, METH_NOARGS, NULL},
                                  {"table_keys", ksv_py_table_keys, METH_NOARGS, NULL},
                                  {"cell", ksv_py_cell, METH_VARARGS, NULL},
                                  {"times", ksv_py_times, METH_VARARGS, NULL},
                                  {0}};

PyMODINIT_FUNC PyInit__core(void) {
    static PyType_Slot slots[] = {
        {Py_tp_new, create}, {Py_tp_dealloc, ksv_py_model_free}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec model = {.name = "kernsieve._core.Model",
                                .basicsize = sizeof(ksv_py_model),
                                .flags = Py_TPFLAGS_DEFAULT,
                                .slots = slots};
    static PyModuleDef definition = {.m_base = PyModuleDef_HEAD_INIT,
                                     .m_name = "kernsieve._core",
                                     .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition), *type = PyType_FromSpec(&model);
    if (module && PyModule_AddObjectRef(module, "Model", type) != 0)
        Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}
