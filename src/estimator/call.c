#include "estimator/call.h"

#include "numeric/blas.h"
#include "prepare/weights.h"

#include <stdio.h>

typedef struct {
    ksv_work *work;
    void *context;
    ksv_scope *brief;
} brief_work;

static void work_briefly(ksv_scope *scope, void *context) {
    brief_work *self = context;
    self->brief = ksv_scope_child(scope);
    self->work(self->brief, self->context);
}

static ksv_status call_within(ksv_scope *root, ksv_work *work, void *context, ksv_error *error) {
    ksv_error unwanted;
    error = error ? error : &unwanted;
    if (!root) {
        (void)snprintf(error->message, sizeof error->message, "out of memory");
        return KSV_FAILED;
    }
    brief_work self = {.work = work, .context = context};
    int callers_threads = ksv_blas_swap_own_threads(1);
    ksv_status status = ksv_try(root, work_briefly, &self, error);
    ksv_scope_free(self.brief);
    ksv_blas_swap_own_threads(callers_threads);
    return status;
}

ksv_status ksv_call(ksv_estimator *estimator, ksv_work *work, void *context, ksv_error *error) {
    ksv_scope *own = estimator ? NULL : ksv_scope_new();
    ksv_status status =
        call_within(estimator ? estimator->request.root : own, work, context, error);
    ksv_scope_free(own);
    return status;
}

typedef struct {
    ksv_estimator fresh, *place;
    ksv_filling *fill;
    void *context;
} making;

static void create(ksv_scope *brief, void *context) {
    making *self = context;
    self->place = ksv_alloc(self->fresh.request.root, 1, sizeof *self->place);
    self->fresh.scope = ksv_scope_child(self->fresh.request.root);
    self->fill(&self->fresh, brief, self->context);
    ksv_estimator_describe(&self->fresh);
    *self->place = self->fresh;
}

ksv_status ksv_create(ksv_estimator **out, ksv_filling *fill, void *context, ksv_error *error) {
    ksv_scope *root = ksv_scope_new();
    making self = {.fresh = {.request = {.root = root}}, .fill = fill, .context = context};
    ksv_status status = call_within(root, create, &self, error);
    *out = status == KSV_OK ? self.place : NULL;
    if (status != KSV_OK)
        ksv_scope_free(root);
    return status;
}

static void renew(ksv_scope *brief, void *context) {
    making *self = context;
    ksv_estimator *fresh = &self->fresh;
    if (!fresh->request.given)
        ksv_fail(brief, KSV_BAD_INPUT,
                 "this model's file does not hold the settings that prepared its table, so it "
                 "cannot be fitted afresh; make a new estimator");
    ksv_allow_threads(brief, fresh->request.helpers + 1);
    fresh->scope = ksv_scope_child(fresh->request.root);
    fresh->setup = ksv_setup_read(fresh->scope, fresh->request.given, fresh->request.inputs == 0);
    self->fill(fresh, brief, self->context);
    ksv_estimator_describe(fresh);
}

ksv_status ksv_renew(ksv_estimator *estimator, ksv_filling *fill, void *context, ksv_error *error) {
    making self = {.fresh = {.request = estimator->request}, .fill = fill, .context = context};
    ksv_status status = ksv_call(estimator, renew, &self, error);
    ksv_scope_free(status == KSV_OK ? estimator->scope : self.fresh.scope);
    if (status == KSV_OK)
        *estimator = self.fresh;
    return status;
}

void ksv_call_back(void *context, ksv_scope *scope, double done) {
    const ksv_request *request = &(*(const ksv_estimator **)context)->request;
    if (request->callback && request->callback(request->context, done) != 0)
        ksv_fail(scope, KSV_STOPPED, "stopped by the progress callback");
}

ksv_table ksv_checked_table(ksv_scope *scope, const ksv_table *given) {
    if (!given || given->columns == 0 || (given->rows > 0 && !given->numbers))
        ksv_fail(scope, KSV_BAD_INPUT, "the table has no columns or no numbers");
    ksv_table table = *given;
    table.source = table.source ? table.source : "the table";
    for (size_t i = 0; table.names && i < table.columns; i++)
        if (!table.names[i])
            ksv_fail(scope, KSV_BAD_INPUT, "column %zu of %s has no name", i + 1, table.source);
    if (table.is_sparse && !table.names)
        ksv_fail(scope, KSV_BAD_INPUT, "%s is sparse, so it needs names", table.source);
    ksv_refuse_repeated_names(scope, &table);
    return table;
}

ksv_samples ksv_checked_matrix(ksv_scope *scope, const ksv_estimator *estimator,
                               const ksv_dataset *given, bool with_targets) {
    ksv_samples rows = {
        .count = given->count,
        .inputs = estimator->pipeline ? estimator->description.inputs : estimator->request.inputs,
        .x = (double *)given->x,
        .y = with_targets ? (double *)given->y : NULL,
        .functionals = (ksv_functional *)given->functionals,
        .outputs = estimator->pipeline ? estimator->description.outputs : estimator->setup.outputs};
    if (rows.inputs == 0)
        ksv_fail(scope, KSV_BAD_INPUT, "an estimator for tables learns its columns from a table");
    if (rows.count > 0 && (!rows.x || (with_targets && !rows.y)))
        ksv_fail(scope, KSV_BAD_INPUT, "the rows have no %s", rows.x ? "targets" : "inputs");
    for (size_t i = 0; i < rows.count; i++) {
        for (size_t k = 0; k < rows.outputs && with_targets; k++)
            if (!(fabs(ksv_targets(&rows, i)[k]) <= KSV_LARGEST))
                ksv_fail(scope, KSV_BAD_INPUT,
                         "row %zu, from 0, has a target that is not finite or is beyond 1e100", i);
        if (!ksv_is_functional(ksv_functional_of(&rows, i), rows.inputs))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "row %zu, from 0, has an unknown functional, or a derivative along an input "
                     "that does not exist",
                     i);
    }
    return rows;
}

void ksv_weigh_matrix(ksv_scope *scope, const ksv_dataset *given, bool answers, ksv_encoded *rows) {
    ksv_weigh_rows(scope,
                   &(ksv_table){.source = "the matrix", .sample_weight = given->sample_weight},
                   KSV_ABSENT, answers, rows);
}

ksv_shape ksv_check_learner(ksv_scope *scope, ksv_estimator *estimator, const ksv_schema *schema,
                            const ksv_samples *rows) {
    bool has_signs =
        estimator->request.inputs > 0 &&
        (!estimator->pipeline || ksv_target_shift(estimator->pipeline->scaling, 0) == 0);
    for (size_t i = 0; i < rows->count * ksv_outputs(rows) && has_signs; i++)
        has_signs = fabs(rows->y[i]) == 1 || isnan(rows->y[i]);
    ksv_shape shape = {.train = rows->count,
                       .inputs = schema->count,
                       .outputs = schema->outputs,
                       .is_classification = schema->is_classification || has_signs,
                       .order = ksv_highest_order(rows),
                       .is_series = ksv_is_series(schema),
                       .has_weights = rows->weights != NULL};
    ksv_learner_check(scope, &estimator->setup.learner, &shape);
    return shape;
}
