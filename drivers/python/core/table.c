#include "python/core/table.h"

static const char *text_of(PyObject *object) {
    const char *text;
    return PyArg_Parse(object, "s", &text) ? text : NULL;
}

static const char **room_for_texts(size_t count) {
    const char **texts = PyMem_Calloc(count + 1, sizeof *texts);
    return texts ? texts : (const char **)PyErr_NoMemory();
}

const char **ksv_py_texts(PyObject *tuple) {
    Py_ssize_t count = PyTuple_Size(tuple);
    const char **texts = count < 0 ? NULL : room_for_texts((size_t)count);
    for (Py_ssize_t i = 0; texts && i < count; i++) {
        texts[i] = text_of(PyTuple_GetItem(tuple, i));
        if (!texts[i]) {
            PyMem_Free(texts);
            return NULL;
        }
    }
    return texts;
}

static bool refuse(void) {
    PyErr_SetString(PyExc_ValueError, "the parts of the table do not fit together");
    return false;
}

bool ksv_py_integers(PyObject *array, Py_buffer *view) {
    if (PyObject_GetBuffer(array, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0)
        return false;
    if (view->ndim == 1 && view->itemsize == sizeof(int64_t) && strchr("lq", *view->format))
        return true;
    PyBuffer_Release(view);
    return refuse();
}

static bool take_column(ksv_table *table, PyObject *given) {
    Py_ssize_t column;
    PyObject *bytes, *array;
    Py_buffer starts;
    if (!PyArg_ParseTuple(given, "n(SO)", &column, &bytes, &array) ||
        !ksv_py_integers(array, &starts))
        return false;
    const char *pool = PyBytes_AsString(bytes);
    bool fits = (size_t)column < table->columns && (size_t)starts.shape[0] == table->rows;
    for (size_t row = 0; fits && row < table->rows; row++) {
        int64_t start = ((const int64_t *)starts.buf)[row];
        fits = start < PyBytes_Size(bytes);
        if (fits && start >= 0)
            ((const char **)table->texts)[row * table->columns + (size_t)column] = pool + start;
    }
    PyBuffer_Release(&starts);
    return fits || refuse();
}

static bool take_texts(ksv_table *table, PyObject *columns) {
    if (PyTuple_Size(columns) == 0)
        return true;
    table->texts = room_for_texts(table->rows * table->columns);
    for (Py_ssize_t i = 0; table->texts && i < PyTuple_Size(columns); i++)
        if (!take_column(table, PyTuple_GetItem(columns, i)))
            return false;
    return table->texts != NULL;
}

static bool take_parts(ksv_py_table *self, PyObject *texts, PyObject *names,
                       PyObject *is_categorical) {
    const Py_buffer *numbers = &self->numbers;
    if (numbers->ndim != 2 || strcmp(numbers->format, "d") != 0)
        return refuse();
    self->table = (ksv_table){.rows = (size_t)numbers->shape[0],
                              .columns = (size_t)numbers->shape[1],
                              .numbers = numbers->buf,
                              .has_spellings = true};
    if (PyBytes_Size(is_categorical) > 0) {
        self->table.is_categorical = PyBytes_AsString(is_categorical);
        if ((size_t)PyBytes_Size(is_categorical) != self->table.columns)
            return refuse();
    }
    if (names != Py_None) {
        self->table.names = ksv_py_texts(names);
        if (!self->table.names)
            return false;
        if ((size_t)PyTuple_Size(names) != self->table.columns)
            return refuse();
    }
    return take_texts(&self->table, texts);
}

static bool take_weights(ksv_py_table *self, PyObject *weights) {
    if (weights == Py_None)
        return true;
    if (PyObject_GetBuffer(weights, &self->weights, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0)
        return false;
    self->table.sample_weight = self->weights.buf;
    return (strcmp(self->weights.format, "d") == 0 &&
            (size_t)self->weights.len == self->table.rows * sizeof(double)) ||
           refuse();
}

bool ksv_py_table_open(ksv_py_table *self, PyObject *given) {
    PyObject *numbers, *texts, *names, *is_categorical, *weights;
    *self = (ksv_py_table){0};
    if (!PyArg_ParseTuple(given, "OO!OSO", &numbers, &PyTuple_Type, &texts, &names, &is_categorical,
                          &weights) ||
        PyObject_GetBuffer(numbers, &self->numbers, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0)
        return false;
    if (take_parts(self, texts, names, is_categorical) && take_weights(self, weights))
        return true;
    ksv_py_table_close(self);
    return false;
}

void ksv_py_table_close(ksv_py_table *self) {
    PyMem_Free((void *)self->table.texts);
    PyMem_Free((void *)self->table.names);
    PyBuffer_Release(&self->numbers);
    PyBuffer_Release(&self->weights);
}
