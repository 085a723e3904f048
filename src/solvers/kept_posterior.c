#include "solvers/kept_posterior.h"

#include <pthread.h>

struct ksv_posterior_cache {
    pthread_mutex_t lock;
    ksv_scope *root; /* of its own, since any thread may fill it; NULL if it is empty */
    ksv_kept_posterior kept;
    /* What that was made from: */
    const ksv_model *model;
    double ridge, *weights;
    size_t steps, count;
};

static void clean_up(void *context) {
    ksv_scope_free(((ksv_posterior_cache *)context)->root);
}

ksv_posterior_cache *ksv_posterior_cache_new(ksv_scope *scope) {
    ksv_posterior_cache *self = ksv_resource(scope, sizeof *self, clean_up);
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return self;
}

static void fill(ksv_scope *root, void *context) {
    ksv_posterior_cache *self = context;
    const ksv_model *model = self->model;
    self->count = model->count;
    self->weights = ksv_duplicate(root, ksv_model_weights(model, 0), model->count, sizeof(double));
    self->kept = (ksv_kept_posterior){ksv_posterior_of(root, model, self->ridge),
                                      ksv_alloc(root, model->outputs, sizeof(double))};
    for (size_t k = 0; k < model->outputs; k++)
        self->kept.signals[k] = ksv_posterior_signal(&self->kept.posterior, k);
}

static bool is_current(const ksv_posterior_cache *self, const ksv_model *model, double ridge,
                       size_t steps) {
    return self->root && self->model == model && self->ridge == ridge && self->steps == steps &&
           self->count == model->count &&
           memcmp((const void *)self->weights, (const void *)ksv_model_weights(model, 0),
                  model->count * sizeof(double)) == 0;
}

const ksv_kept_posterior *ksv_keep_posterior(ksv_scope *scope, ksv_posterior_cache *self,
                                             const ksv_model *model, double ridge, size_t steps) {
    ksv_error error = {"out of memory"};
    ksv_status status = KSV_OK;
    pthread_mutex_lock(&self->lock);
    if (!is_current(self, model, ridge, steps)) {
        ksv_scope_free(self->root);
        self->root = ksv_scope_new();
        self->model = model;
        self->ridge = ridge;
        self->steps = steps;
        status = self->root ? ksv_try(self->root, fill, self, &error) : KSV_FAILED;
        self->model = status == KSV_OK ? model : NULL;
    }
    pthread_mutex_unlock(&self->lock);
    if (status != KSV_OK)
        ksv_fail(scope, status, "%s", error.message);
    return &self->kept;
}
