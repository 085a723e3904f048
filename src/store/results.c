/* Reads and writes the runs of a result file, a block at a time, so memory stays flat. */
#include "store/results.h"

#include "store/kept_models.h"
#include "store/snapshots.h"

#include <stdio.h>

enum {
    OUTPUT_FACTS = KSV_METRIC_SLOTS + KSV_FACTS,
    STATUS = OUTPUT_FACTS + KSV_OUTPUT_FACTS,
    USED
};

/* A dataset and its part of the block. The status too is held as doubles. */
typedef struct {
    hid_t id;
    size_t length; /* of one run's entry */
    bool has_third_axis;
    double *values;
} array;

struct ksv_results {
    ksv_h5 file;
    ksv_catalog catalog;
    const int64_t *steps;
    size_t step_count, chunk[3];
    ksv_names used;
    /* The metrics, both kinds of facts, the status and the tuned values. An absent one has no
     * values. */
    array *arrays, *end;
    bool has_block, is_block_sound;
    hsize_t start[3], extent[3];
};

/* What only describes the runs, so that they can be salvaged without it. */
static void read_descriptions(ksv_results *self) {
    const ksv_h5 *file = &self->file;
    ksv_catalog *catalog = &self->catalog;
    catalog->title = ksv_h5_text(file, "title");
    catalog->folder = ksv_h5_text(file, "study_folder");
    catalog->study = ksv_h5_read_texts(file, "study", &(size_t){1})[0];
    catalog->labels = ksv_h5_read_texts(file, "label", &catalog->configs);
    for (size_t i = 0; i < catalog->configs; i++)
        ksv_h5_unescape((char *)catalog->labels[i]);
    catalog->learners = ksv_h5_read_texts(file, "learner", &catalog->configs);
}

/* The words of an attribute that older files lack. */
static ksv_names listed_in(const ksv_h5 *file, const char *attribute) {
    return ksv_pieces(file->owner,
                      ksv_h5_has_attribute(file, attribute) ? ksv_h5_text(file, attribute) : "",
                      " ");
}

/* A plug-in's parameter may have the name of a later metric that the study does not record. */
static unsigned read_metrics(const ksv_h5 *file, ksv_catalog *catalog) {
    ksv_names names = listed_in(file, "plugin_metrics");
    ksv_added_metrics *added = ksv_alloc(file->owner, 1, sizeof *added);
    if (names.count > KSV_COUNT_OF(added->types))
        ksv_h5_damaged(file, "plugin_metrics");
    for (catalog->added = added; added->count < names.count; added->count++)
        added->types[added->count] =
            ksv_duplicate(file->owner, &(ksv_metric_type){.about.name = names.items[added->count]},
                          1, sizeof(ksv_metric_type));
    unsigned metrics = 0;
    for (size_t i = 0; i < KSV_METRIC_SLOTS; i++) {
        const ksv_metric_type *type = ksv_metric_at(added, i);
        hsize_t shape[3];
        if (type && ksv_h5_has(file, type->about.name) &&
            (i < KSV_DISAGREEMENT ||
             ksv_h5_shape(file, ksv_h5_own(file, H5Dopen2(file->id, type->about.name, H5P_DEFAULT)),
                          shape) > 1))
            metrics |= KSV_BIT(i);
    }
    return metrics;
}

static void read_catalog(ksv_results *self) {
    const ksv_h5 *file = &self->file;
    ksv_catalog *catalog = &self->catalog;
    for (ksv_field i = 0; i < KSV_FIELDS; i++)
        catalog->provenance.fields[i] =
            ksv_field_default(i) && !ksv_h5_has_attribute(file, ksv_field_names[i])
                ? ksv_field_default(i)
                : ksv_h5_text(file, ksv_field_names[i]);
    catalog->keys = ksv_h5_read_texts(file, "config_key", &catalog->configs);
    hsize_t shape[3];
    ksv_h5_shape(file, ksv_h5_own(file, H5Dopen2(file->id, "status", H5P_DEFAULT)), shape);
    catalog->trials = shape[1];
    if (catalog->trials == 0)
        ksv_h5_damaged(file, "status");
    const int64_t *planned =
        ksv_h5_read(file, "planned_steps", H5T_NATIVE_INT64, &catalog->configs);
    const int64_t *every = ksv_h5_read(file, "record_every", H5T_NATIVE_INT64, &catalog->configs);
    unsigned metrics = read_metrics(file, catalog);
    catalog->recordings = ksv_alloc(file->owner, catalog->configs, sizeof(ksv_recording));
    for (size_t i = 0; i < catalog->configs; i++) {
        if (planned[i] < 1 || every[i] < 1)
            ksv_h5_damaged(file, "planned_steps");
        catalog->recordings[i] = (ksv_recording){
            .planned = (size_t)planned[i], .every = (size_t)every[i], .metrics = metrics};
    }
    if (ksv_h5_has(file, "output"))
        ksv_h5_read(file, "output", H5T_NATIVE_INT64, &catalog->outputs);
    self->steps = ksv_catalog_steps(file->owner, catalog, &self->step_count);
}

static void open_array(ksv_results *self, size_t index) {
    const ksv_h5 *file = &self->file;
    bool is_metric = index < KSV_METRIC_SLOTS;
    if (is_metric && !(ksv_catalog_metrics(&self->catalog) & KSV_BIT(index)))
        return;
    const char *name = is_metric ? ksv_metric_at(self->catalog.added, index)->about.name
                       : index < OUTPUT_FACTS ? ksv_fact_names[index - KSV_METRIC_SLOTS]
                       : index < STATUS       ? ksv_output_fact_names[index - OUTPUT_FACTS]
                       : index == STATUS      ? "status"
                                              : self->used.items[index - USED];
    if (index != STATUS && !ksv_h5_has(file, name))
        return;
    array *a = &self->arrays[index];
    hsize_t shape[3];
    a->id = ksv_h5_own(file, H5Dopen2(file->id, name, H5P_DEFAULT));
    a->has_third_axis = is_metric || (index >= OUTPUT_FACTS && index < STATUS);
    a->length = is_metric ? self->step_count : a->has_third_axis ? self->catalog.outputs : 1;
    if (ksv_h5_shape(file, a->id, shape) != 2u + a->has_third_axis ||
        shape[0] != self->catalog.configs || shape[1] != self->catalog.trials ||
        (a->has_third_axis && shape[2] != a->length))
        ksv_h5_damaged(file, name);
    a->values = ksv_alloc(file->scope, self->chunk[0] * self->chunk[1] * a->length, sizeof(double));
}

ksv_results *ksv_results_of(ksv_h5 file, bool with_descriptions) {
    ksv_results *self = ksv_alloc(file.owner, 1, sizeof *self);
    self->file = file;
    read_catalog(self);
    if (with_descriptions)
        read_descriptions(self);
    ksv_results_chunk(&self->catalog, self->step_count, self->chunk);
    self->used = listed_in(&file, "tuned");
    self->arrays = ksv_alloc(file.owner, USED + self->used.count, sizeof(array));
    self->end = self->arrays + USED + self->used.count;
    for (size_t i = 0; i < USED + self->used.count; i++)
        open_array(self, i);
    return self;
}

ksv_results *ksv_results_open(ksv_scope *scope, const char *path, bool to_fill) {
    ksv_h5 file = ksv_h5_open(scope, path, to_fill ? KSV_H5_UPDATE : KSV_H5_READ);
    ksv_h5_require_format(&file, KSV_RESULTS_FORMAT, KSV_RESULTS_VERSION);
    return ksv_results_of(file, true);
}

ksv_catalog *ksv_results_catalog(ksv_results *results) {
    return &results->catalog;
}

const int8_t *ksv_results_outcomes(ksv_results *results) {
    size_t count = ksv_run_count(&results->catalog);
    const int8_t *outcomes = ksv_h5_read(&results->file, "status", H5T_NATIVE_INT8, &count);
    for (size_t i = 0; i < count; i++)
        if (outcomes[i] < KSV_LIVE || outcomes[i] > KSV_INFEASIBLE)
            ksv_h5_damaged(&results->file, "status");
    return outcomes;
}

const double *ksv_results_parameter(ksv_results *results, const char *name) {
    return ksv_h5_has(&results->file, name)
               ? ksv_h5_read(&results->file, name, H5T_NATIVE_DOUBLE, &results->catalog.configs)
               : NULL;
}

static void transfer_block(ksv_results *self) {
    for (const array *a = self->arrays; a < self->end; a++) {
        if (!a->values)
            continue;
        ksv_h5 brief = ksv_h5_brief(&self->file);
        self->extent[2] = a->length;
        hid_t stored = ksv_h5_own(&brief, H5Dget_space(a->id));
        hid_t held =
            ksv_h5_own(&brief, H5Screate_simple(2 + a->has_third_axis, self->extent, NULL));
        ksv_h5_check(&brief, H5Sselect_hyperslab(stored, H5S_SELECT_SET, self->start, NULL,
                                                 self->extent, NULL));
        ksv_h5_check(&brief,
                     brief.is_writing
                         ? H5Dwrite(a->id, H5T_NATIVE_DOUBLE, held, stored, H5P_DEFAULT, a->values)
                         : H5Dread(a->id, H5T_NATIVE_DOUBLE, held, stored, H5P_DEFAULT, a->values));
        ksv_scope_free(brief.scope);
    }
}

/* Brings in the block that holds a run, and returns the run's place in it. */
static size_t seek(ksv_results *self, size_t config, size_t trial) {
    hsize_t start[2] = {config - config % self->chunk[0], trial - trial % self->chunk[1]};
    if (!self->has_block || start[0] != self->start[0] || start[1] != self->start[1]) {
        if (self->has_block && self->file.is_writing)
            transfer_block(self);
        memcpy(self->start, start, sizeof start);
        self->extent[0] = ksv_min(self->chunk[0], self->catalog.configs - start[0]);
        self->extent[1] = ksv_min(self->chunk[1], self->catalog.trials - start[1]);
        self->has_block = true;
        self->is_block_sound = false;
        if (self->file.is_writing) {
            size_t runs = self->extent[0] * self->extent[1];
            for (const array *a = self->arrays; a < self->end; a++)
                ksv_fill_nan(a->values, runs * a->length);
            memset(self->arrays[STATUS].values, 0, runs * sizeof(double));
        } else {
            transfer_block(self);
        }
        self->is_block_sound = true;
    }
    if (!self->is_block_sound)
        ksv_h5_damaged(&self->file, "a block of runs");
    return (config - start[0]) * self->extent[1] + trial - start[1];
}

ksv_run ksv_results_get(ksv_results *self, ksv_scope *scope, size_t config, size_t trial) {
    const ksv_recording *recording = &self->catalog.recordings[config];
    size_t place = seek(self, config, trial);
    ksv_run run =
        ksv_run_new(scope, ksv_record_count(recording), self->catalog.outputs, recording->metrics);
    double outcome = self->arrays[STATUS].values[place];
    if (!(outcome >= KSV_LIVE && outcome <= KSV_INFEASIBLE))
        ksv_h5_damaged(&self->file, "status");
    run.outcome = (ksv_outcome)outcome;
    for (size_t i = 0; i < KSV_FACTS; i++)
        if (self->arrays[KSV_METRIC_SLOTS + i].values)
            run.facts[i] = self->arrays[KSV_METRIC_SLOTS + i].values[place];
    for (size_t i = 0; i < KSV_OUTPUT_FACTS; i++)
        if (self->arrays[OUTPUT_FACTS + i].values)
            memcpy(run.output_facts + i * run.outputs,
                   self->arrays[OUTPUT_FACTS + i].values + place * run.outputs,
                   run.outputs * sizeof(double));
    for (size_t record = 0, at = place * self->step_count, i = 0; record < run.records; i++) {
        if ((size_t)self->steps[i] != ksv_record_step(recording, record))
            continue;
        for (size_t metric = 0; metric < KSV_METRIC_SLOTS; metric++)
            if (self->arrays[metric].values)
                ksv_curve(&run, metric)[record] = self->arrays[metric].values[at + i];
        record++;
    }
    run.used = self->used.count ? ksv_alloc(scope, self->used.count, sizeof *run.used) : NULL;
    for (size_t i = 0; i < self->used.count && self->arrays[USED + i].values; i++) {
        ksv_used *used = &run.used[run.used_count];
        (void)snprintf(used->name, sizeof used->name, "%s", self->used.items[i]);
        used->value = self->arrays[USED + i].values[place];
        run.used_count += isnan(used->value) ? 0 : 1;
    }
    if (trial == 0) {
        run.snapshot = ksv_snapshot_read(&self->file, scope, config);
        run.model = ksv_kept_model_read(&self->file, scope, config, &run.model_size);
    }
    return run;
}

const int64_t *ksv_results_steps(const ksv_results *self, size_t *count) {
    *count = self->step_count;
    return self->steps;
}

const double *ksv_results_row(ksv_results *self, size_t config, size_t trial, size_t metric) {
    size_t place = seek(self, config, trial);
    return self->arrays[metric].values ? self->arrays[metric].values + place * self->step_count
                                       : NULL;
}

void ksv_results_spread(const ksv_results *self, size_t config, const ksv_run *run, size_t metric,
                        double *row) {
    const ksv_recording *recording = &self->catalog.recordings[config];
    const double *curve = ksv_curve(run, metric);
    for (size_t record = 0, i = 0; i < self->step_count; i++) {
        if ((double)self->steps[i] >= run->facts[KSV_LAST_STEP] || record == run->records)
            row[i] = curve[run->records - 1];
        else
            row[i] = (size_t)self->steps[i] == ksv_record_step(recording, record) ? curve[record++]
                                                                                  : NAN;
    }
}

void ksv_results_put(ksv_results *self, size_t config, size_t trial, const ksv_run *run) {
    size_t place = seek(self, config, trial);
    self->arrays[STATUS].values[place] = run->outcome;
    for (size_t i = 0; i < KSV_FACTS; i++)
        if (self->arrays[KSV_METRIC_SLOTS + i].values)
            self->arrays[KSV_METRIC_SLOTS + i].values[place] = run->facts[i];
    for (size_t i = 0; i < self->used.count && self->arrays[USED + i].values; i++)
        self->arrays[USED + i].values[place] = ksv_used_value(run, self->used.items[i]);
    if (run->model)
        ksv_kept_model_write(&self->file, config, run->model, run->model_size);
    for (size_t i = 0; i < KSV_OUTPUT_FACTS && run->outputs == self->catalog.outputs; i++)
        if (self->arrays[OUTPUT_FACTS + i].values)
            memcpy(self->arrays[OUTPUT_FACTS + i].values + place * run->outputs,
                   run->output_facts + i * run->outputs, run->outputs * sizeof(double));
    for (size_t metric = 0; metric < KSV_METRIC_SLOTS; metric++)
        if (self->arrays[metric].values)
            ksv_results_spread(self, config, run, metric,
                               self->arrays[metric].values + place * self->step_count);
    if (run->snapshot.values)
        ksv_snapshot_write(&self->file, config, &run->snapshot);
}

void ksv_results_close(ksv_results *self) {
    if (self->file.is_writing) {
        if (self->has_block)
            transfer_block(self);
        for (size_t i = KSV_LEARNER_VERSIONS; i < KSV_FIELDS; i++)
            ksv_h5_set_text(&self->file, self->file.id, ksv_field_names[i],
                            self->catalog.provenance.fields[i]);
    }
    ksv_h5_close(&self->file);
}
