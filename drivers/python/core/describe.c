/* What the library says of a model, of its learners and of a cell, as plain Python values. */
#include "python/core/calls.h"

#include "base/params.h"

/* Messages may be cut within a character. */
static PyObject *text_or_none(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace")
                : Py_NewRef(Py_None);
}

static PyObject *cell_value(ksv_cell cell) {
    return cell.text ? text_or_none(cell.text) : PyFloat_FromDouble(cell.number);
}

typedef PyObject *item_maker(const void *items, size_t index);

static PyObject *text_at(const void *items, size_t index) {
    return text_or_none(((const char *const *)items)[index]);
}

static PyObject *cell_at(const void *items, size_t index) {
    return cell_value(((const ksv_cell *)items)[index]);
}

static PyObject *size_at(const void *items, size_t index) {
    return PyLong_FromSize_t(((const size_t *)items)[index]);
}

static PyObject *number_at(const void *items, size_t index) {
    return PyFloat_FromDouble(((const double *)items)[index]);
}

static PyObject *name_at(const void *items, size_t index) {
    return text_or_none(((const ksv_param *const *)items)[index]->name);
}

/* Empty if there are no items. */
static PyObject *list_of(const void *items, size_t count, item_maker *make) {
    PyObject *list = PyList_New(items ? (Py_ssize_t)count : 0);
    for (size_t i = 0; list && items && i < count; i++) {
        PyObject *item = make(items, i);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *texts(const char *const *items) {
    return list_of(items, items ? ksv_name_count(items) : 0, text_at);
}

static PyObject *key_names(const ksv_component *component) {
    return list_of(component->params, ksv_param_count(component), name_at);
}

static PyObject *flag_at(const void *items, size_t index) {
    return PyBool_FromLong(((const unsigned char *)items)[index]);
}

static PyObject *held_out_at(const void *items, size_t index) {
    const ksv_held_out *own = (const ksv_held_out *)items + index;
    return Py_BuildValue("NdN", text_or_none(own->name), own->error, text_or_none(own->question));
}

static bool has_categories(const ksv_estimator *estimator) {
    const ksv_description *about = ksv_describe(estimator);
    for (size_t i = 0; i < about->inputs && about->text_inputs > 0; i++)
        if (ksv_describe_input(estimator, i).type == KSV_CATEGORY_INPUT)
            return true;
    return false;
}

PyObject *ksv_py_describe(PyObject *self, PyObject *nothing) {
    (void)nothing;
    const ksv_estimator *estimator = ksv_py_hold(self, false);
    if (!estimator)
        return NULL;
    const ksv_description *about = ksv_describe(estimator);
    const struct {
        const char *name;
        PyObject *value;
    } fields[] = {{"learner", text_or_none(about->learner->name)},
                  {"settings", texts(about->settings)},
                  {"columns", PyLong_FromSize_t(about->columns)},
                  {"column_names", texts(about->column_names)},
                  {"input_names", texts(about->input_names)},
                  {"output_names", list_of(about->output_names, about->outputs, text_at)},
                  {"target_columns", list_of(about->target_columns, about->outputs, size_at)},
                  {"labels", list_of(about->labels, about->classes, cell_at)},
                  {"has_categories", PyBool_FromLong(has_categories(estimator))},
                  {"adapts", PyBool_FromLong(about->adapts)},
                  {"earlier_rows", PyLong_FromSize_t(about->earlier_rows)},
                  {"size", PyLong_FromSize_t(about->centres + about->features)},
                  {"held_out_error", about->held_out_rows
                                         ? PyFloat_FromDouble(about->held_out_error)
                                         : Py_NewRef(Py_None)},
                  {"held_out", list_of(about->held_out, about->held_out_count, held_out_at)},
                  {"had_gaps", list_of(about->had_gaps, about->columns, flag_at)},
                  {"shares", list_of(about->shares, about->inputs, number_at)},
                  {"notes", texts(about->notes)},
                  {"choice", text_or_none(about->choice)},
                  {"warning", text_or_none(about->warning)}};
    ksv_py_let_go(self);
    PyObject *result = PyErr_Occurred() ? NULL : PyDict_New();
    for (size_t i = 0; i < KSV_COUNT_OF(fields); i++) {
        if (result && PyDict_SetItemString(result, fields[i].name, fields[i].value) != 0)
            Py_CLEAR(result);
        Py_XDECREF(fields[i].value);
    }
    return result;
}

typedef struct {
    const ksv_estimator *estimator;
    size_t input;
} category;

static PyObject *level_at(const void *items, size_t index) {
    const category *own = items;
    return cell_value(ksv_level_of(own->estimator, own->input, index));
}

PyObject *ksv_py_levels(PyObject *self, PyObject *arguments) {
    Py_ssize_t index;
    const ksv_estimator *estimator =
        PyArg_ParseTuple(arguments, "n", &index) ? ksv_py_hold(self, false) : NULL;
    if (!estimator)
        return NULL;
    category own = {estimator, (size_t)index};
    PyObject *result = list_of(&own,
                               own.input < ksv_describe(estimator)->inputs
                                   ? ksv_describe_input(estimator, own.input).levels
                                   : 0,
                               level_at);
    ksv_py_let_go(self);
    return result;
}

PyObject *ksv_py_setting(PyObject *self, PyObject *arguments) {
    const char *key;
    const ksv_estimator *estimator =
        PyArg_ParseTuple(arguments, "s", &key) ? ksv_py_hold(self, false) : NULL;
    if (!estimator)
        return NULL;
    PyObject *result = text_or_none(ksv_setting_text(estimator, key));
    ksv_py_let_go(self);
    return result;
}

static PyObject *learner_at(const void *items, size_t index) {
    (void)items;
    const ksv_component *learner = ksv_learner_at(index);
    return Py_BuildValue("sNN", learner->name, PyBool_FromLong(ksv_learner_streams(learner)),
                         key_names(learner));
}

PyObject *ksv_py_learners(PyObject *module, PyObject *nothing) {
    (void)nothing;
    size_t count = 0;
    while (ksv_learner_at(count))
        count++;
    return list_of(module, count, learner_at);
}

PyObject *ksv_py_table_keys(PyObject *module, PyObject *nothing) {
    (void)module, (void)nothing;
    return key_names(ksv_table_keys());
}

PyObject *ksv_py_cell(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *text;
    return PyArg_ParseTuple(arguments, "s", &text) ? cell_value(ksv_cell_of_text(text)) : NULL;
}
