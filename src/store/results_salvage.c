/* Finds what is still sound in a result file. */
#include "store/results.h"

#include <unistd.h>

typedef struct {
    const char *path;
    bool thoroughly, is_foreign;
    ksv_examination found;
    size_t run; /* the next to try */
} examiner;

static void open_whole(ksv_scope *scope, void *context) {
    examiner *self = context;
    ksv_h5 file = ksv_h5_open(scope, self->path, KSV_H5_READ);
    self->is_foreign = ksv_h5_format_fault(&file, KSV_RESULTS_FORMAT, KSV_RESULTS_VERSION) != NULL;
    ksv_h5_require_format(&file, KSV_RESULTS_FORMAT, KSV_RESULTS_VERSION);
    if (self->thoroughly)
        ksv_h5_check_whole(&file);
    ksv_results *results = ksv_results_of(file, true);
    self->found = (ksv_examination){.results = results, .outcomes = ksv_results_outcomes(results)};
}

static void open_runs(ksv_scope *scope, void *context) {
    examiner *self = context;
    self->found.results = ksv_results_of(ksv_h5_open(scope, self->path, KSV_H5_READ), false);
}

static void read_run(ksv_scope *scope, void *context) {
    examiner *self = context;
    size_t trials = ksv_results_catalog(self->found.results)->trials;
    ((int8_t *)self->found.outcomes)[self->run] =
        (int8_t)ksv_results_get(self->found.results, scope, self->run / trials, self->run % trials)
            .outcome;
}

static void salvage(ksv_scope *scope, examiner *self) {
    ksv_error ignored;
    ksv_scope *attempt = ksv_scope_child(scope);
    if (ksv_try(attempt, open_runs, self, &ignored) != KSV_OK) {
        ksv_scope_free(
            attempt); /* while the file is open, HDF5 passes a bad header the second time */
        return;
    }
    size_t runs = ksv_run_count(ksv_results_catalog(self->found.results));
    self->found.outcomes = ksv_alloc(scope, runs, 1);
    for (; self->run < runs; self->run++) {
        ksv_scope *brief = ksv_scope_child(scope);
        (void)ksv_try(brief, read_run, self, &ignored);
        ksv_scope_free(brief);
    }
}

ksv_examination ksv_results_examine(ksv_scope *scope, const char *path, bool thoroughly) {
    examiner self = {.path = path, .thoroughly = thoroughly};
    ksv_scope *first = ksv_scope_child(scope);
    ksv_error error;
    ksv_status status = ksv_try(first, open_whole, &self, &error);
    if (status == KSV_OK)
        return self.found;
    ksv_scope_free(first);
    if (status != KSV_BAD_INPUT || self.is_foreign || access(path, R_OK) != 0)
        ksv_fail(scope, status, "%s", error.message);
    self.found.damage = ksv_format(scope, "%s", error.message);
    salvage(scope, &self);
    return self.found;
}
