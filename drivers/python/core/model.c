#include "python/core/model.h"

#include "base/clock.h"
#include "numeric/blas.h"

#define SECONDS_BETWEEN_CHECKS 0.05

PyObject *ksv_py_model_new(PyObject *type, ksv_estimator *estimator) {
    ksv_py_model *self = (ksv_py_model *)PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (!self) {
        ksv_estimator_free(estimator);
        return NULL;
    }
    self->estimator = estimator;
    self->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    return &self->base;
}

void ksv_py_model_free(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    ksv_estimator_free(((ksv_py_model *)object)->estimator);
    PyObject_Free(object);
    Py_DECREF(type);
}

/* No thread waits for the lock with the GIL, so the two cannot deadlock. */
ksv_estimator *ksv_py_hold(PyObject *object, bool to_change) {
    ksv_py_model *self = (ksv_py_model *)object;
    PyThreadState *thread = PyEval_SaveThread();
    int failure = (to_change ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&self->lock);
    PyEval_RestoreThread(thread);
    if (failure)
        PyErr_SetString(PyExc_RuntimeError, "the model is in the middle of learning");
    return failure ? NULL : self->estimator;
}

void ksv_py_let_go(PyObject *object) {
    pthread_rwlock_unlock(&((ksv_py_model *)object)->lock);
}

/* The GIL guards these. */
static int working_threads, others_blas_threads;

ksv_py_work ksv_py_begin(void) {
    if (working_threads++ == 0)
        others_blas_threads = ksv_blas_swap_threads(1);
    return (ksv_py_work){.thread = PyEval_SaveThread(),
                         .next_check = ksv_now() + SECONDS_BETWEEN_CHECKS};
}

void ksv_py_end(ksv_py_work *work) {
    PyEval_RestoreThread(work->thread);
    if (--working_threads == 0)
        ksv_blas_swap_threads(others_blas_threads);
}

int ksv_py_heed_signals(void *context, double done) {
    ksv_py_work *work = context;
    (void)done;
    if (ksv_now() < work->next_check)
        return 0;
    PyEval_RestoreThread(work->thread);
    int has_raised = PyErr_CheckSignals();
    work->thread = PyEval_SaveThread();
    work->next_check = ksv_now() + SECONDS_BETWEEN_CHECKS;
    return has_raised;
}

bool ksv_py_succeeded(ksv_status status, const ksv_error *error) {
    if (status != KSV_OK && !PyErr_Occurred())
        PyErr_Format(status == KSV_BAD_INPUT ? PyExc_ValueError : PyExc_RuntimeError, "%s",
                     error->message);
    return status == KSV_OK;
}
