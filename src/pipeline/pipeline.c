#include "pipeline/pipeline.h"

void ksv_pipeline_add(ksv_pipeline *self, const ksv_transform_type *type, void *state) {
    size_t place = type == &ksv_scaling_transform ? 0 : self->count;
    memmove(self->transforms + place + 1, self->transforms + place,
            (self->count++ - place) * sizeof(ksv_transform));
    self->transforms[place] = (ksv_transform){type, state};
    if (type != &ksv_scaling_transform)
        return;
    self->scaling = state;
    self->schema = self->scaling->schema;
}

static double derivative_factor(const ksv_transform *stage, ksv_functional functional) {
    return stage->type->derivative_factor ? stage->type->derivative_factor(stage->state, functional)
                                          : NAN;
}

ksv_samples ksv_pipeline_prepare(ksv_scope *scope, const ksv_pipeline *self, size_t first,
                                 ksv_samples rows, ksv_samples *seen) {
    size_t order = ksv_highest_order(&rows);
    ksv_learner_check_order(scope, &ksv_learner_of(self)->settings, order);
    for (size_t k = first; k < self->count; k++) {
        const ksv_transform *stage = &self->transforms[k];
        if (order > 0 &&
            isnan(derivative_factor(stage, order > 1 ? KSV_LAPLACIAN : KSV_DERIVATIVE(0))))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "this model has a constant input, or has chosen warps or length scales, that "
                     "such derivatives cannot pass; train it on some, or with a sigma");
        if (seen)
            seen[k] = rows;
        rows = stage->type->apply ? stage->type->apply(scope, stage->state, &rows) : rows;
    }
    return ksv_normalised(scope, &ksv_learner_of(self)->model.kernel, &rows);
}

ksv_samples ksv_pipeline_prepare_scaled(ksv_scope *scope, const ksv_pipeline *self,
                                        ksv_samples *rows) {
    ksv_samples seen[KSV_MOST_TRANSFORMS],
        prepared = ksv_pipeline_prepare(scope, self, 0, *rows, seen);
    *rows = self->count > ksv_after_scaling(self) ? seen[ksv_after_scaling(self)] : prepared;
    return prepared;
}

void ksv_pipeline_sums(ksv_scope *scope, const ksv_pipeline *self, const ksv_samples *rows,
                       double *sums) {
    for (size_t i = 0; i < rows->count * ksv_learner_of(self)->model.outputs; i++)
        sums[i] = rows->trend ? rows->trend[i] : 0;
    self->predictor.type->add(scope, &self->predictor, rows, sums);
}

void ksv_pipeline_unwarp(const ksv_pipeline *self, double *sums, size_t count, int side) {
    size_t outputs = ksv_learner_of(self)->model.outputs;
    for (size_t k = self->count; k-- > ksv_after_scaling(self);) {
        const ksv_transform *stage = &self->transforms[k];
        for (size_t i = 0; stage->type->restore && i < count * outputs; i++)
            sums[i] = stage->type->restore(stage->state, i % outputs, sums[i], side);
        for (size_t i = 0; stage->type->restore_row && i < count; i++)
            stage->type->restore_row(sums + i * outputs, outputs);
    }
}

void ksv_pipeline_values(ksv_scope *parent, const ksv_pipeline *self, const ksv_samples *rows,
                         double *values) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_pipeline_sums(scope, self, rows, values);
    ksv_pipeline_unwarp(self, values, rows->count, 0);
    ksv_scope_free(scope);
}

void ksv_pipeline_values_of_all(ksv_scope *scope, const ksv_pipeline *self, const ksv_samples *rows,
                                double *values) {
    size_t outputs = ksv_learner_of(self)->model.outputs;
    ksv_shard held = ksv_held_shard(rows);
    memset(values, 0, rows->count * outputs * sizeof *values);
    for (size_t row = held.first, end = row + held.count; row < end; row += KSV_TILE) {
        ksv_samples tile = ksv_slice(rows, row, ksv_min(KSV_TILE, end - row));
        ksv_pipeline_values(scope, self, &tile, values + row * outputs);
    }
    ksv_share_values(rows, values, outputs);
}

static double restore_derivative(const ksv_pipeline *self, const ksv_samples *rows, size_t row,
                                 double value) {
    ksv_functional functional = rows->functionals[row];
    for (size_t k = self->count; k-- > ksv_after_scaling(self);)
        value /= derivative_factor(&self->transforms[k], functional);
    return value * (ksv_functional_norm(&ksv_learner_of(self)->model.kernel, rows, row) /
                    (self->scaling ? derivative_factor(self->transforms, functional) : 1));
}

void ksv_pipeline_restore(const ksv_pipeline *self, const ksv_samples *rows, double *values) {
    for (size_t i = 0; i < rows->count; i++)
        for (size_t k = 0; k < ksv_outputs(rows); k++, values++)
            if (ksv_functional_of(rows, i) != KSV_VALUE)
                *values = restore_derivative(self, rows, i, *values);
            else /* adding 0 turns −0 into 0 */
                *values = self->scaling ? ksv_raw_target(self->scaling, k, *values) : *values + 0.0;
}

static bool has_logits(const ksv_pipeline *self) {
    for (size_t k = 0; k < self->count; k++)
        if (self->transforms[k].type == &ksv_softmax_transform)
            return true;
    return false;
}

bool ksv_is_warming_up(const ksv_pipeline *self) {
    const ksv_learner *learner = ksv_learner_of(self);
    return ksv_is_stream(learner->type) && learner->steps <= KSV_WARM_UP_ROWS;
}

bool ksv_has_probabilities(const ksv_pipeline *self) {
    return has_logits(self) || self->calibration.count > 0 || self->calibration.factors ||
           ksv_is_warming_up(self);
}

void ksv_pipeline_probabilities(ksv_scope *scope, const ksv_pipeline *self, const double *values,
                                size_t count, double *probabilities) {
    size_t outputs = self->calibration.outputs;
    if (!has_logits(self)) {
        ksv_probabilities_of(scope, &self->calibration, values, count, probabilities);
        return;
    }
    for (size_t i = 0; i < count * outputs; i++) {
        if (outputs == 1)
            *probabilities++ = (1 - values[i]) / 2;
        *probabilities++ = (1 + values[i]) / 2;
    }
}

static void serialise_repeat(ksv_repeat *self, const ksv_schema *schema, const ksv_archive *group) {
    ksv_serialise_list(group, "ahead_count", &self->step_count, INT32_MAX, "ahead", &self->steps,
                       2);
    if (self->step_count == 0)
        return;
    ksv_serialise_count(group, "season", &self->season);
    ksv_as_count(group, "season", (double)self->season, schema ? (double)ksv_span_of(schema) : 0);
}

static void serialise_calibration(ksv_pipeline *self, const ksv_archive *archive) {
    ksv_archive group = ksv_archive_group(archive, "state");
    ksv_calibration_serialise(&self->calibration, archive);
    serialise_repeat(&self->repeat, self->schema, &group);
    ksv_widths_serialise(&self->calibration.widths, self->schema, &group);
}

void ksv_pipeline_save(ksv_pipeline *self, const ksv_archive *archive) {
    ksv_names names = ksv_names_new(archive->scope);
    for (const ksv_transform *stage = self->transforms; stage < self->transforms + self->count;
         stage++) {
        ksv_names_add(&names, stage->type->name);
        stage->type->save(stage->state, archive);
    }
    ksv_names_add(&names, self->predictor.type->name);
    ksv_put_text(archive, "stages", ksv_join(archive->scope, names.items, " "));
    self->predictor.type->save(&self->predictor, archive);
    serialise_calibration(self, archive);
}

/* A file without a list of stages has those of format 2 that it needs. */
ksv_pipeline *ksv_pipeline_load(const ksv_archive *archive, size_t inputs, size_t outputs) {
    ksv_pipeline *self = ksv_alloc(archive->owner, 1, sizeof *self);
    const char *listed = ksv_find_text(archive, "stages", NULL);
    char *rest = ksv_copy(archive->scope, listed ? listed : "scaling target_warp warping centres");
    char *name = strtok_r(rest, " ", &rest);
    for (char *next; name && (next = strtok_r(rest, " ", &rest)); name = next) {
        const ksv_transform_type *const *type = ksv_transform_types;
        while (*type && !ksv_equal((*type)->name, name))
            type++;
        if (!*type || self->count == KSV_MOST_TRANSFORMS ||
            (*type == &ksv_scaling_transform) != (inputs == 0))
            ksv_archive_damaged(archive, "stages");
        void *state = (*type)->load(archive, inputs, outputs);
        if (state)
            ksv_pipeline_add(self, *type, state);
        else if (listed)
            ksv_archive_damaged(archive, "stages");
        inputs = state && (*type)->width ? (*type)->width(state) : inputs;
        outputs = self->schema ? self->schema->outputs : outputs;
    }
    const ksv_predictor_type *const *type = ksv_predictor_types;
    while (*type && name && !ksv_equal((*type)->name, name))
        type++;
    if (!*type || !name || inputs == 0)
        ksv_archive_damaged(archive, "stages");
    self->predictor = (*type)->load(archive, inputs, outputs);
    self->calibration = ksv_calibration_new(archive->owner, inputs, outputs, self->schema);
    serialise_calibration(self, archive);
    if (ksv_is_stream(ksv_learner_of(self)->type) && self->calibration.is_classification &&
        self->calibration.count > 0)
        ksv_rows_to_factors(archive->scope, &self->calibration);
    return self;
}

const char *ksv_pipeline_export(const ksv_pipeline *self, const ksv_code *parent) {
    ksv_code sources[KSV_MOST_TRANSFORMS], inner = *parent;
    for (size_t k = 0; k < self->count; k++) {
        const ksv_transform *stage = &self->transforms[k];
        sources[k] = ksv_code_begin(&inner, stage->type->name);
        inner.inputs = stage->type->width ? stage->type->width(stage->state) : inner.inputs;
    }
    const char *next = ksv_export_predictor(&self->predictor, &inner);
    for (size_t k = self->count; k-- > 0;) {
        ksv_buffer_print(&sources[k].body,
                         "    void (*const next)(const double *, double *) = %s;\n", next);
        self->transforms[k].type->export(self->transforms[k].state, &sources[k]);
        next = ksv_code_end(&sources[k]);
    }
    return next;
}
