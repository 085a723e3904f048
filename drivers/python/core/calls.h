/* The methods of a model, and the functions of the module. kernsieve/_core.pyi gives their types.
 */
#pragma once

#include "python/core/model.h"

typedef PyObject *ksv_py_call(PyObject *self, PyObject *arguments);

/* rows.c */
ksv_py_call ksv_py_fit, ksv_py_learn, ksv_py_answer, ksv_py_suggest, ksv_py_gaps;
/* storage.c */
ksv_py_call ksv_py_from_bytes, ksv_py_to_bytes, ksv_py_load, ksv_py_save, ksv_py_export,
    ksv_py_inspect;
/* describe.c */
ksv_py_call ksv_py_describe, ksv_py_levels, ksv_py_setting, ksv_py_learners, ksv_py_table_keys,
    ksv_py_cell;
/* times.c */
ksv_py_call ksv_py_times;
