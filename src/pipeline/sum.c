#include "pipeline/sum.h"

#include "pipeline/answers.h"

enum { MOST_TERMS = 1000 };

typedef struct {
    ksv_pipeline **terms;
    double *weights;
    size_t count;
} sum;

/* Either may be NULL. */
static void add_both(ksv_scope *scope, const ksv_predictor *predictor, const ksv_samples *rows,
                     double *sums, double *gradients) {
    const sum *self = predictor->state;
    if (ksv_highest_order(rows) > 0)
        ksv_fail(scope, KSV_BAD_INPUT, "a sum of models takes only values");
    size_t size = rows->count * predictor->learner->model.outputs;
    ksv_answers own = {
        .values = ksv_alloc(scope, size, sizeof(double)),
        .gradients = gradients ? ksv_alloc(scope, size, rows->inputs * sizeof(double)) : NULL};
    ksv_samples bare = *rows;
    bare.trend = NULL; /* which the sum's own pipeline adds */
    for (size_t j = 0; j < self->count; j++) {
        ksv_pipeline_answer(scope, self->terms[j], bare, &own);
        for (size_t i = 0; sums && i < size; i++)
            sums[i] += self->weights[j] * own.values[i];
        for (size_t i = 0; gradients && i < size * rows->inputs; i++)
            gradients[i] += self->weights[j] * own.gradients[i];
    }
}

static void add(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                double *sums) {
    add_both(scope, self, rows, sums, NULL);
}

static void gradient(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                     double *out) {
    add_both(scope, self, rows, NULL, out);
}

ksv_samples ksv_rows_of_first_learner(ksv_scope *scope, const ksv_predictor *self,
                                      ksv_samples rows) {
    return self->type == &ksv_sum_predictor
               ? ksv_pipeline_prepare(scope, *((const sum *)self->state)->terms, 0, rows, NULL)
               : rows;
}

/* Models of the same rows err together, so their deviations add. No term has a target warp. */
static void spread(ksv_scope *scope, const ksv_predictor *predictor, const ksv_samples *rows,
                   double *deviations, double *noise) {
    const sum *self = predictor->state;
    size_t outputs = predictor->learner->model.outputs, size = rows->count * outputs;
    double *own = ksv_alloc(scope, size + outputs, sizeof *own);
    memset(deviations, 0, size * sizeof *deviations);
    memset(noise, 0, outputs * sizeof *noise);
    for (size_t j = 0; j < self->count; j++) {
        const ksv_predictor *term = &self->terms[j]->predictor;
        if (!term->type->spread)
            ksv_fail(scope, KSV_BAD_INPUT, "a term of this model has no error bars");
        ksv_samples prepared = ksv_pipeline_prepare(scope, self->terms[j], 0, *rows, NULL);
        term->type->spread(scope, term, &prepared, own, own + size);
        for (size_t i = 0; i < size + outputs; i++)
            *(i < size ? deviations + i : noise + i - size) += fabs(self->weights[j]) * own[i];
    }
}

static void detach(ksv_scope *scope, ksv_predictor *predictor) {
    const sum *self = predictor->state;
    for (size_t j = 0; j < self->count; j++)
        ksv_predictor_detach(scope, &self->terms[j]->predictor);
    predictor->learner = ksv_learner_of(*self->terms);
}

static ksv_archive archive_of_term(const ksv_archive *archive, size_t index) {
    return ksv_archive_within(archive, ksv_format(archive->scope, "term_%zu", index));
}

static void save(const ksv_predictor *predictor, const ksv_archive *archive) {
    const sum *self = predictor->state;
    ksv_put(archive,
            (ksv_entry){.name = "term_weights", .count = self->count, .values = self->weights});
    for (size_t j = 0; j < self->count; j++) {
        ksv_archive own = archive_of_term(archive, j);
        ksv_pipeline_save(self->terms[j], &own);
    }
}

static ksv_predictor load(const ksv_archive *archive, size_t inputs, size_t outputs) {
    size_t count = ksv_get(archive, (ksv_entry){.name = "term_weights"}).count;
    ksv_as_count(archive, "term_weights", (double)count, MOST_TERMS);
    ksv_pipeline **terms = ksv_alloc(archive->owner, count, sizeof(ksv_pipeline *));
    double *weights = NULL;
    ksv_serialise_vector(archive, "term_weights", &weights, count);
    for (size_t j = 0; j < count; j++) {
        ksv_archive own = archive_of_term(archive, j);
        terms[j] = ksv_pipeline_load(&own, inputs, outputs);
    }
    return ksv_sum_of(archive->owner, terms, weights, count);
}

static void export(const ksv_predictor *predictor, ksv_code *source) {
    const sum *self = predictor->state;
    ksv_code_array(source, "weights", self->weights, self->count);
    ksv_code_text(source, "    double term[OUTPUTS];\n    memset(y, 0, sizeof term);\n");
    for (size_t j = 0; j < self->count; j++)
        ksv_buffer_print(&source->body,
                         "    %s(x, term);\n"
                         "    for (int k = 0; k < OUTPUTS; k++)\n"
                         "        y[k] += weights[%zu] * term[k];\n",
                         ksv_pipeline_export(self->terms[j], source), j);
}

const ksv_predictor_type ksv_sum_predictor = {.name = "sum",
                                              .add = add,
                                              .gradient = gradient,
                                              .add_both = add_both,
                                              .spread = spread,
                                              .detach = detach,
                                              .save = save,
                                              .load = load,
                                              .export = export};

ksv_predictor ksv_sum_of(ksv_scope *scope, ksv_pipeline **terms, double *weights, size_t count) {
    sum *self = ksv_alloc(scope, 1, sizeof *self);
    *self = (sum){.terms = terms, .weights = weights, .count = count};
    return (ksv_predictor){&ksv_sum_predictor, ksv_learner_of(terms[0]), self};
}
