/* An estimator as a Python object, and what every call on it does first and last. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "kernsieve/kernsieve.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    PyObject base;
    ksv_estimator *estimator;
    pthread_rwlock_t lock;
} ksv_py_model;

/* Takes the estimator, even on a failure. */
PyObject *ksv_py_model_new(PyObject *type, ksv_estimator *estimator);
void ksv_py_model_free(PyObject *object);

/* Waits for other threads' calls. NULL, with an exception, if this thread is within a call. */
ksv_estimator *ksv_py_hold(PyObject *object, bool to_change);
void ksv_py_let_go(PyObject *object);

/* A stretch of computing: without the GIL, and with one OpenBLAS thread, as the command's. */
typedef struct {
    PyThreadState *thread;
    double next_check;
} ksv_py_work;

ksv_py_work ksv_py_begin(void);
void ksv_py_end(ksv_py_work *work);
/* A ksv_callback for a ksv_py_work. It stops the call if a signal's handler raises. */
int ksv_py_heed_signals(void *work, double done);

/* False, with an exception, unless the status is KSV_OK. */
bool ksv_py_succeeded(ksv_status status, const ksv_error *error);
