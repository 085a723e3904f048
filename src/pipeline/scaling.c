#include "pipeline/scaling.h"

#include "prepare/notes.h"

static const char *const field_names[KSV_SCALING_FIELDS] = {"mean", "shift", "scale",   "low",
                                                            "high", "least", "greatest"};
enum { OLDEST_FIELDS = 3, EXPORTED_FIELDS = 5 };

static size_t entries_of(const ksv_scaling *self) {
    return self->schema->count + self->schema->outputs;
}

ksv_scaling *ksv_scaling_new(ksv_scope *scope, ksv_schema *schema) {
    ksv_scaling *self = ksv_alloc(scope, 1, sizeof *self);
    size_t entries = schema->count + schema->outputs;
    double *all = ksv_alloc(scope, KSV_SCALING_FIELDS * entries, sizeof *all),
           **fields[] = {&self->mean, &self->shift, &self->scale,   &self->low,
                         &self->high, &self->least, &self->greatest};
    self->schema = schema;
    for (size_t field = 0; field < KSV_SCALING_FIELDS; field++)
        *fields[field] = all + field * entries;
    for (size_t k = 0; k < entries; k++) {
        self->scale[k] = 1;
        self->least[k] = INFINITY;
        self->greatest[k] = -INFINITY;
    }
    return self;
}

void ksv_scaling_copy(ksv_scaling *to, const ksv_scaling *from) {
    memcpy(to->mean, from->mean, KSV_SCALING_FIELDS * entries_of(from) * sizeof(double));
}

static double clipped(const ksv_scaling *self, size_t k, double value) {
    if (self->low[k] < self->high[k] && (value < self->low[k] || value > self->high[k]))
        return value < self->low[k] ? self->low[k] : self->high[k];
    return value;
}

/* Sums run over differences from the first value, so a constant column has a deviation of exactly
 * 0 and a large offset costs no accuracy. */
static void fit_entry(ksv_scaling *self, size_t k, const ksv_samples *column, bool standardises) {
    const double *values = column->y;
    double origin = NAN, sum = 0, squares = 0, present = 0;
    for (size_t i = 0; i < column->count; i++)
        if (!isnan(values[i])) {
            origin = present > 0 ? origin : values[i];
            present += ksv_weight_of(column, i);
            sum += ksv_weight_of(column, i) * (values[i] - origin);
        }
    double mean = self->mean[k] = present > 0 ? origin + sum / present : 0;
    if (!standardises)
        return;
    for (size_t i = 0; i < column->count; i++)
        if (!isnan(values[i]))
            squares += ksv_weight_of(column, i) * (values[i] - mean) * (values[i] - mean);
    self->shift[k] = mean;
    self->scale[k] = k < self->schema->count ? sqrt(squares / ksv_total_weight(column)) : 1;
}

/* A derivative may run along a constant column, so none is left out. */
static void share_scales(ksv_scaling *self) {
    size_t count = self->schema->count;
    double squares = 0;
    for (size_t k = 0; k < count; k++)
        squares += self->scale[k] * self->scale[k];
    double common = squares > 0 ? sqrt(squares / (double)count) : 1;
    for (size_t k = 0; k < count; k++)
        if (self->schema->is_isotropic || self->scale[k] == 0)
            self->scale[k] = common;
}

static bool lie_together(const ksv_schema *schema, size_t a, size_t b) {
    const ksv_input *inputs = schema->inputs;
    return ksv_is_rigid(schema, a) && ksv_is_rigid(schema, b) &&
           (inputs[a].column == inputs[b].column ||
            (inputs[a].kind >= KSV_SPHERE_X && inputs[b].kind >= KSV_SPHERE_X));
}

/* The coordinates of a circle or a sphere get one scale, at which they have the variance of the
 * one or two columns that they come from. */
static void keep_shapes(ksv_scope *scope, ksv_scaling *self) {
    const ksv_schema *schema = self->schema;
    const double *own = ksv_duplicate(scope, self->scale, schema->count, sizeof *own);
    for (size_t k = 0; k < schema->count && schema->standardises; k++) {
        double squares = 0;
        if (!ksv_is_rigid(schema, k))
            continue;
        for (size_t j = 0; j < schema->count; j++)
            squares += lie_together(schema, k, j) ? own[j] * own[j] : 0;
        self->scale[k] = sqrt(squares / (schema->inputs[k].kind >= KSV_SPHERE_X ? 2 : 1));
    }
}

static void widen(ksv_scaling *self, size_t k, double value) {
    self->least[k] = value < self->least[k] ? value : self->least[k];
    self->greatest[k] = value > self->greatest[k] ? value : self->greatest[k];
}

static size_t width(const void *state) {
    const ksv_scaling *self = state;
    size_t count = 0;
    for (size_t k = 0; k < self->schema->count; k++)
        count += self->scale[k] != 0;
    return count;
}

/* Squares of smaller differences would vanish. */
static void require_spread(ksv_scope *scope, const ksv_scaling *self, size_t output,
                           const ksv_samples *column) {
    double largest = 0;
    for (size_t i = 0; i < column->count; i++)
        largest = fmax(largest, fabs(column->y[i]));
    if (largest > 0 && largest < 1 / KSV_LARGEST)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "every value of the target '%.80s' is below 1e-100 in size; multiply it by a "
                 "power of ten, or list it under log",
                 self->schema->columns[self->schema->targets[output].column]);
}

void ksv_scaling_fit(ksv_scope *scope, ksv_scaling *self, const ksv_samples *train,
                     const ksv_split *list) {
    const ksv_schema *schema = self->schema;
    size_t count = ksv_listed_count(train, list);
    ksv_samples own = {.count = count,
                       .y = ksv_alloc(scope, count, sizeof(double)),
                       .weights = train->weights ? ksv_alloc(scope, count, sizeof(double)) : NULL};
    for (size_t i = 0; i < count && own.weights; i++)
        own.weights[i] = train->weights[ksv_listed_row(list, i)];
    for (size_t k = 0; k < schema->count; k++) {
        if (schema->inputs[k].kind == KSV_CODE) {
            self->mean[k] = -1; /* which is no level's */
            continue;
        }
        ksv_column_view column = ksv_view_column(scope, train, k);
        for (size_t i = 0; i < count; i++)
            own.y[i] = ksv_cell_of(column, ksv_listed_row(list, i));
        for (size_t i = 0; i < count; i++) {
            widen(self, k, own.y[i]);
            own.y[i] = clipped(self, k, own.y[i]);
        }
        ksv_release(column.copy);
        fit_entry(self, k, &own, schema->standardises);
        if (self->scale[k] == 0 && schema->keeps_constants)
            self->scale[k] = fmax(fabs(self->mean[k]), 1);
    }
    keep_shapes(scope, self);
    if (ksv_has_derivatives(schema) || train->functionals)
        share_scales(self);
    else if (width(self) == 0)
        self->scale[0] = 1; /* a learner needs one input */
    for (size_t k = 0; k < schema->outputs; k++) {
        for (size_t i = 0; i < count; i++) {
            size_t row = ksv_listed_row(list, i);
            own.y[i] =
                ksv_functional_of(train, row) == KSV_VALUE ? ksv_targets(train, row)[k] : NAN;
            widen(self, schema->count + k, own.y[i]);
        }
        if (list)
            require_spread(scope, self, k, &own);
        fit_entry(self, schema->count + k, &own, schema->standardises && !schema->keeps_targets);
    }
    ksv_release(own.y);
    ksv_release(own.weights);
}

void ksv_widen_ranges(ksv_scope *scope, ksv_scaling *self, const ksv_samples *rows) {
    for (size_t k = 0; k < self->schema->count; k++) {
        ksv_column_view column = ksv_view_column(scope, rows, k);
        for (size_t i = 0; i < rows->count; i++)
            widen(self, k, ksv_cell_of(column, i));
        ksv_release(column.copy);
    }
    for (size_t i = 0, outputs = self->schema->outputs; i < rows->count * outputs; i++)
        if (ksv_functional_of(rows, i / outputs) == KSV_VALUE && !self->lacks_target_ranges)
            widen(self, self->schema->count + i % outputs, rows->y[i]);
}

void ksv_follow_row(ksv_scope *scope, ksv_scaling *self, const ksv_samples *row, size_t number) {
    const size_t memory = 64;
    double *x = row->x;
    for (size_t k = 0; k < self->schema->count && number > 0; k++)
        if (!isnan(x[k]))
            self->mean[k] +=
                (x[k] - self->mean[k]) /
                (double)(self->least[k] <= self->greatest[k] ? ksv_min(number, memory) : 1);
    if (number > 0)
        ksv_widen_ranges(scope, self, row);
    for (size_t k = 0; k < self->schema->count; k++)
        x[k] = isnan(x[k]) ? self->mean[k] : x[k];
}

static double factor_of(const ksv_scaling *self, ksv_functional functional) {
    return functional == KSV_LAPLACIAN ? *self->scale * *self->scale : self->scale[functional - 1];
}

static double derivative_factor(const void *state, ksv_functional functional) {
    const ksv_scaling *self = state;
    return width(self) == self->schema->count ? factor_of(self, functional) : NAN;
}

bool ksv_scaling_is_identity(const ksv_scaling *self) {
    bool is_identity = !ksv_fills_gaps(self->schema);
    for (size_t k = 0; k < entries_of(self) && is_identity; k++)
        is_identity = self->shift[k] == 0 && self->scale[k] == 1 && self->low[k] == self->high[k];
    return is_identity;
}

ksv_samples ksv_scaling_apply(ksv_scope *scope, const void *state, const ksv_samples *rows) {
    (void)scope;
    const ksv_scaling *self = state;
    ksv_samples scaled = *rows, held = ksv_held_rows(rows);
    if (ksv_scaling_is_identity(self))
        return scaled;
    double *out = rows->x;
    for (size_t i = 0; i < held.count; i++)
        for (size_t k = 0; k < held.inputs; k++) {
            double value = ksv_row(&held, i)[k];
            if (self->scale[k] != 0)
                *out++ =
                    ((isnan(value) ? self->mean[k] : clipped(self, k, value)) - self->shift[k]) /
                    self->scale[k];
        }
    for (size_t i = 0; i < rows->count; i++) {
        ksv_functional functional = ksv_functional_of(rows, i);
        double *y = ksv_targets(rows, i);
        for (size_t k = 0; k < self->schema->outputs; k++)
            y[k] = functional == KSV_VALUE ? y[k] - ksv_target_shift(self, k)
                                           : y[k] * factor_of(self, functional);
    }
    scaled.inputs = width(self);
    return scaled;
}

static void gradient(const void *state, const double *x, size_t output, const double *by_next,
                     double *by_own) {
    (void)output;
    const ksv_scaling *self = state;
    for (size_t k = 0; k < self->schema->count; k++) {
        double slope = self->scale[k] != 0 ? *by_next++ / self->scale[k] : 0;
        by_own[k] = clipped(self, k, x[k]) == x[k] ? slope : 0;
    }
}

static double restore(const void *self, size_t output, double value, int side) {
    (void)side;
    return ksv_raw_target(self, output, value);
}

static double slope(const void *state, size_t output, double value) {
    const ksv_scaling *self = state;
    return self->schema->targets[output].is_logged ? ksv_raw_target(self, output, value) : 1;
}

void ksv_scaling_undo(const ksv_scaling *self, double *x) {
    for (size_t k = 0; k < self->schema->count; k++)
        if (self->scale[k] != 0) {
            *x = *x * self->scale[k] + self->shift[k];
            x++;
        }
}

void ksv_unscale(const ksv_scaling *self, const double *scaled, double *x) {
    for (size_t k = 0; k < self->schema->count; k++)
        x[k] = self->scale[k] != 0 ? *scaled++ * self->scale[k] + self->shift[k] : self->mean[k];
}

size_t *ksv_input_groups(ksv_scope *scope, const ksv_scaling *self, size_t inputs) {
    size_t *groups = ksv_alloc(scope, inputs, sizeof *groups);
    const ksv_input *before = NULL;
    for (size_t k = 0, next = 0; k < inputs; k++) {
        bool joins = false;
        if (self) {
            while (self->scale[next] == 0)
                next++;
            const ksv_input *input = &self->schema->inputs[next++];
            joins = before && ((before->column == input->column && ksv_has_levels(input) &&
                                ksv_has_levels(before)) ||
                               (input->kind == KSV_COSINE && before->kind == KSV_SINE) ||
                               (input->kind >= KSV_SPHERE_X && before->kind >= KSV_SPHERE_X));
            before = input;
        }
        groups[k] = k > 0 ? groups[k - 1] + !joins : 0;
    }
    return groups;
}

const char *const *ksv_scaling_notes(ksv_scope *scope, const ksv_scaling *self,
                                     size_t rows_left_out) {
    const ksv_schema *schema = self->schema;
    ksv_names notes = ksv_schema_notes(scope, schema);
    bool *is_constant = ksv_column_flags(scope, schema),
         *is_suspect = ksv_column_flags(scope, schema),
         *is_far[] = {ksv_column_flags(scope, schema), ksv_column_flags(scope, schema)};
    for (size_t k = 0; k < schema->count; k++) {
        size_t column = schema->inputs[k].column;
        bool is_first = k == 0 || schema->inputs[k - 1].column != column;
        is_constant[column] = (is_first || is_constant[column]) && self->scale[k] == 0;
    }
    ksv_note_columns(&notes, "Left out as constant", schema, is_constant, NULL);
    for (size_t column = 0; self->suspects && schema->columns[column]; column++) {
        is_suspect[column] = !isnan(self->suspects[column]);
        is_far[ksv_is_target(schema, column)][column] = self->has_outliers[column];
    }
    ksv_note_columns(&notes, "Inputs with far values, which are learnt apart from the others",
                     schema, is_far[0], NULL);
    ksv_note_columns(&notes,
                     "Far from all other values, and repeated; set missing_value if they mark gaps",
                     schema, is_suspect, self->suspects);
    if (self->outlier_rows) {
        ksv_note_columns(&notes,
                         "Targets with outliers, which are far, rare and unrelated to the inputs",
                         schema, is_far[1], NULL);
        ksv_names_add(&notes, ksv_format(scope,
                                         "Rows left out for an outlier, also from the held-out "
                                         "error: %zu; outliers=keep keeps them",
                                         self->outlier_rows));
    }
    ksv_note_rows_left_out(&notes, schema, rows_left_out);
    return notes.items;
}

static void serialise_fields(const ksv_scaling *self, const ksv_archive *group, size_t fields) {
    for (size_t field = 0; field < fields; field++)
        ksv_serialise_array(group, (ksv_entry){.name = field_names[field],
                                               .count = entries_of(self),
                                               .values = self->mean + field * entries_of(self),
                                               .axes = {"entry"}});
}

static void save(const void *state, const ksv_archive *archive) {
    const ksv_scaling *self = state;
    ksv_archive group = ksv_archive_group(archive, "encoding");
    ksv_schema_save(self->schema, &group);
    serialise_fields(self, &group, KSV_SCALING_FIELDS);
}

static void *load(const ksv_archive *archive, size_t inputs, size_t outputs) {
    (void)inputs, (void)outputs;
    ksv_archive group = ksv_archive_group(archive, "encoding");
    ksv_scaling *self = ksv_scaling_new(archive->owner, ksv_schema_load(&group));
    ksv_fill_nan(self->least, 2 * entries_of(self));
    serialise_fields(self, &group,
                     ksv_is_stored(&group, "kind") ? KSV_SCALING_FIELDS : OLDEST_FIELDS);
    self->lacks_target_ranges =
        self->least[self->schema->count] == 0 && self->greatest[self->schema->count] == 0;
    ksv_as_count(&group, "scale", (double)width(self) - 1, KSV_MOST_COLUMNS);
    return self;
}

static void export(const void *state, ksv_code *source) {
    const ksv_scaling *self = state;
    for (size_t field = 0; field < EXPORTED_FIELDS; field++)
        ksv_code_array(source, field_names[field], self->mean + field * entries_of(self),
                       entries_of(self));
    ksv_code_text(
        source,
        "    double z[INPUTS] = {0}, *to = z;\n"
        "    for (int k = 0; k < INPUTS; k++) {\n"
        "        double value = low[k] < high[k] ? fmax(low[k], fmin(x[k], high[k])) : x[k];\n"
        "        if (scale[k] != 0)\n"
        "            *to++ = ((isnan(x[k]) ? mean[k] : value) - shift[k]) / scale[k];\n"
        "    }\n"
        "    next(z, y);\n");
    for (size_t k = 0; k < self->schema->outputs; k++)
        ksv_buffer_print(&source->body, "    y[%zu] = %s(y[%zu] + shift[INPUTS + %zu]);\n", k,
                         self->schema->targets[k].is_logged ? "exp" : "", k, k);
}

const ksv_transform_type ksv_scaling_transform = {.name = "scaling",
                                                  .width = width,
                                                  .apply = ksv_scaling_apply,
                                                  .gradient = gradient,
                                                  .derivative_factor = derivative_factor,
                                                  .restore = restore,
                                                  .slope = slope,
                                                  .save = save,
                                                  .load = load,
                                                  .export = export};
