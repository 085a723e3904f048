/* Prints the processor time of one call of the public library, for the survey.
 *
 *     calls JOB TABLE MODEL [SETTING]...
 *
 * The jobs are those of survey_ways.py. Only the reading of the table is not public. */
#include "base/clock.h"
#include "base/text.h"
#include "tables/reader.h"

#include <kernsieve/kernsieve.h>

#include <stdio.h>

enum { PICKS = 20 };

typedef struct {
    const char *job, *path;
    const ksv_table *table;
    ksv_estimator *model;
    ksv_answers wanted;
    char *text;
} call;

/* As the command and Python do, so that the learner adapts. */
static ksv_status stream(call *self, ksv_error *error) {
    ksv_table first = *self->table, rest = first;
    first.rows = 1;
    rest.rows--;
    rest.numbers += rest.columns;
    rest.texts = rest.texts ? rest.texts + rest.columns : NULL;
    ksv_status status = ksv_learn_table(self->model, &first, self->wanted.values, error);
    return status ? status : ksv_learn_table(self->model, &rest, self->wanted.values, error);
}

static ksv_status make(call *self, ksv_error *error) {
    size_t picks[PICKS];
    if (ksv_equal(self->job, "fit"))
        return ksv_fit_table(self->model, self->table, error);
    if (ksv_equal(self->job, "stream"))
        return stream(self, error);
    if (ksv_equal(self->job, "load"))
        return ksv_load(&self->model, self->path, error);
    if (ksv_equal(self->job, "save"))
        return ksv_save(self->model, self->path, error);
    if (ksv_equal(self->job, "export"))
        return ksv_export(self->model, "model", &self->text, error);
    if (ksv_equal(self->job, "inspect"))
        return ksv_inspect(self->model, &self->text, error);
    if (ksv_equal(self->job, "suggest") || ksv_equal(self->job, "goal"))
        return ksv_suggest_table_for(self->model,
                                     ksv_equal(self->job, "goal") ? KSV_MINIMUM : KSV_EXPLORE,
                                     self->table, PICKS, picks, error);
    return ksv_answer_table(self->model, self->table, &self->wanted, error);
}

static ksv_answers room_for(ksv_scope *scope, const call *self) {
    const ksv_description *about = ksv_describe(self->model);
    size_t rows = self->table->rows, width = self->table->columns * sizeof(double);
    ksv_answers wanted = {.values = ksv_alloc(scope, rows, width), .level = 0.9};
    if (ksv_equal(self->job, "interval")) {
        wanted.lows = ksv_alloc(scope, rows, width);
        wanted.highs = ksv_alloc(scope, rows, width);
    }
    if (ksv_equal(self->job, "probabilities"))
        wanted.probabilities = ksv_alloc(scope, rows, about->classes * sizeof(double));
    if (ksv_equal(self->job, "gradient"))
        wanted.gradients = ksv_alloc(scope, rows * about->outputs, about->inputs * sizeof(double));
    return wanted;
}

static void time_call(ksv_scope *scope, void *context) {
    const char *const *words = context;
    call self = {words[0], words[2], .table = ksv_table_read(scope, words[1], &(ksv_reading){0})};
    ksv_error error;
    if (ksv_equal(self.job, "fit") || ksv_equal(self.job, "stream")
            ? ksv_estimator_for_tables(&self.model, words + 3, &error)
            : ksv_load(&self.model, self.path, &error))
        ksv_fail(scope, KSV_FAILED, "%s", error.message);
    self.wanted = room_for(scope, &self);
    double start = ksv_seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    if (make(&self, &error))
        ksv_fail(scope, KSV_FAILED, "%s", error.message);
    printf("%g\n", ksv_seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start);
}

int main(int count, char **words) {
    ksv_error error = {"usage: see the head of calls.c"};
    ksv_scope *scope = ksv_scope_new();
    ksv_status status =
        scope && count > 3 ? ksv_try(scope, time_call, words + 1, &error) : KSV_BAD_INPUT;
    if (status != KSV_OK)
        (void)fprintf(stderr, "%s\n", error.message);
    ksv_scope_free(scope);
    return (int)status;
}
