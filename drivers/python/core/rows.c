/* The methods that take a table. */
#include "python/core/calls.h"
#include "python/core/table.h"

#include "prepare/cells.h"

#include <math.h>

typedef struct {
    double seconds, level;
    int wants_deviations, wants_interval, wants_probabilities, wants_gradients, goal;
    Py_ssize_t count, threads;
} options;

typedef PyObject *table_work(ksv_estimator *estimator, const ksv_table *table, const options *how);

static PyObject *with_table(PyObject *self, PyObject *given, table_work *work, const options *how,
                            bool to_change) {
    ksv_py_table rows;
    if (!ksv_py_table_open(&rows, given))
        return NULL;
    ksv_estimator *estimator = ksv_py_hold(self, to_change);
    if (estimator && how)
        ksv_use_threads(estimator, (size_t)how->threads);
    PyObject *result = estimator ? work(estimator, &rows.table, how) : NULL;
    if (estimator)
        ksv_py_let_go(self);
    ksv_py_table_close(&rows);
    return result;
}

static PyObject *train(ksv_estimator *estimator, const ksv_table *table, const options *how) {
    ksv_error error;
    ksv_py_work work = ksv_py_begin();
    ksv_on_progress(estimator, ksv_py_heed_signals, &work);
    ksv_limit_time(estimator, how ? how->seconds : 0);
    ksv_status status = how ? ksv_fit_table(estimator, table, &error)
                            : ksv_learn_table(estimator, table, NULL, &error);
    ksv_on_progress(estimator, NULL, NULL);
    ksv_py_end(&work);
    return ksv_py_succeeded(status, &error) && !PyErr_Occurred() ? Py_NewRef(Py_None) : NULL;
}

PyObject *ksv_py_fit(PyObject *self, PyObject *arguments) {
    PyObject *table;
    options how = {0};
    return PyArg_ParseTuple(arguments, "Odn", &table, &how.seconds, &how.threads)
               ? with_table(self, table, train, &how, true)
               : NULL;
}

PyObject *ksv_py_learn(PyObject *self, PyObject *table) {
    return with_table(self, table, train, NULL, true);
}

/* Zeroed room, which `*items` points at. */
static PyObject *room(size_t count, size_t size, void *items) {
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(count * size));
    *(void **)items = bytes ? memset(PyByteArray_AsString(bytes), 0, count * size) : NULL;
    return bytes;
}

/* Passes on a result that the library has filled, or else drops it. */
static PyObject *filled(PyObject *result, ksv_status status, const ksv_error *error) {
    if (!ksv_py_succeeded(status, error))
        Py_CLEAR(result);
    return result;
}

/* As kernsieve/_gaps.py has them. */
enum { NUMBERS, TEXTS, GAPS };

static unsigned char contents_of(const ksv_table *table) {
    unsigned char contents = NUMBERS;
    for (size_t i = 0; i < table->rows * table->columns && contents != GAPS; i++)
        if (isnan(table->numbers[i]))
            contents =
                ksv_is_gap((ksv_cell){NAN, table->texts ? table->texts[i] : NULL}) ? GAPS : TEXTS;
    return contents;
}

static PyObject *answer(ksv_estimator *estimator, const ksv_table *table, const options *how) {
    const ksv_description *about = ksv_describe(estimator);
    ksv_answers wanted = {.level = how->level};
    const struct {
        bool is_wanted;
        double **place;
        size_t width;
    } parts[] = {{true, &wanted.values, about->outputs},
                 {how->wants_deviations, &wanted.deviations, about->outputs},
                 {how->wants_interval, &wanted.lows, about->outputs},
                 {how->wants_interval, &wanted.highs, about->outputs},
                 {how->wants_probabilities, &wanted.probabilities, about->classes},
                 {how->wants_gradients, &wanted.gradients, about->outputs * about->inputs}};
    PyObject *answers = PyList_New(0);
    for (size_t i = 0; answers && i < sizeof parts / sizeof *parts; i++) {
        if (!parts[i].is_wanted)
            continue;
        PyObject *part = room(table->rows * parts[i].width, sizeof(double), parts[i].place);
        if (!part || PyList_Append(answers, part) != 0)
            Py_CLEAR(answers);
        Py_XDECREF(part);
    }
    /* A flag for each row, and then what the cells hold. */
    PyObject *flags = answers ? room(table->rows + 1, 1, &wanted.is_outside) : NULL;
    if (flags)
        wanted.is_outside[table->rows] = contents_of(table);
    if (!flags || PyList_Append(answers, flags) != 0)
        Py_CLEAR(answers);
    Py_XDECREF(flags);
    if (!answers)
        return NULL;
    ksv_error error;
    ksv_py_work work = ksv_py_begin();
    ksv_status status = ksv_answer_table(estimator, table, &wanted, &error);
    ksv_py_end(&work);
    return filled(answers, status, &error);
}

PyObject *ksv_py_answer(PyObject *self, PyObject *arguments) {
    PyObject *table, *level;
    options how = {0};
    if (!PyArg_ParseTuple(arguments, "OpOppn", &table, &how.wants_deviations, &level,
                          &how.wants_probabilities, &how.wants_gradients, &how.threads))
        return NULL;
    how.wants_interval = level != Py_None;
    how.level = how.wants_interval ? PyFloat_AsDouble(level) : 0;
    return PyErr_Occurred() ? NULL : with_table(self, table, answer, &how, false);
}

static PyObject *suggest(ksv_estimator *estimator, const ksv_table *table, const options *how) {
    if (how->count < 1 || (size_t)how->count > table->rows)
        return PyErr_Format(PyExc_ValueError, "count is %zd, but must be from 1 to the %zu rows",
                            how->count, table->rows);
    size_t *picks;
    PyObject *result = room((size_t)how->count, sizeof *picks, &picks);
    if (!result)
        return NULL;
    ksv_error error;
    ksv_py_work work = ksv_py_begin();
    ksv_status status = ksv_suggest_table_for(estimator, (ksv_goal)how->goal, table,
                                              (size_t)how->count, picks, &error);
    ksv_py_end(&work);
    return filled(result, status, &error);
}

PyObject *ksv_py_suggest(PyObject *self, PyObject *arguments) {
    PyObject *table;
    options how = {0};
    return PyArg_ParseTuple(arguments, "Oinn", &table, &how.goal, &how.count, &how.threads)
               ? with_table(self, table, suggest, &how, false)
               : NULL;
}

/* The gaps of each column, and then its unknown categories. */
static PyObject *count_gaps(ksv_estimator *estimator, const ksv_table *table, const options *how) {
    (void)how;
    size_t *counts, columns = ksv_describe(estimator)->columns;
    ksv_error error;
    PyObject *result = room(2 * columns, sizeof *counts, &counts);
    if (!result)
        return NULL;
    ksv_status status = ksv_count_gaps(estimator, table, counts, &error);
    bool has_any = false;
    for (size_t column = 0; column < columns; column++)
        has_any |= counts[column] > 0;
    if (status == KSV_OK && has_any)
        status = ksv_count_unknown(estimator, table, counts + columns, &error);
    return filled(result, status, &error);
}

PyObject *ksv_py_gaps(PyObject *self, PyObject *table) {
    return with_table(self, table, count_gaps, NULL, false);
}
