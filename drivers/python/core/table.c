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

static bool take_texts(ksv_table *table, PyObject *columns) {
    if (PyTuple_Size(columns) == 0)
        return true;
    const char **texts = room_for_texts(table->rows * table->columns);
    table->texts = texts;
    for (Py_ssize_t i = 0; texts && i < PyTuple_Size(columns); i++) {
        Py_ssize_t column;
        PyObject *cells;
        if (!PyArg_ParseTuple(PyTuple_GetItem(columns, i), "nO!", &column, &PyTuple_Type, &cells))
            return false;
        if ((size_t)column >= table->columns || (size_t)PyTuple_Size(cells) != table->rows)
            return refuse();
        for (size_t row = 0; row < table->rows; row++) {
            PyObject *cell = PyTuple_GetItem(cells, (Py_ssize_t)row);
            const char *text = cell == Py_None ? NULL : text_of(cell);
            if (cell != Py_None && !text)
                return false;
            texts[row * table->columns + (size_t)column] = text;
        }
    }
    return texts != NULL;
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
