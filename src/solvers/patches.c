#include "solvers/patches.h"

#include "solvers/state.h"

enum { ROWS_AT_ONCE = 1 << 17 };

ksv_patches *ksv_patches_new(ksv_scope *scope, size_t inputs, size_t outputs) {
    ksv_patches self = {.points = {.inputs = inputs, .outputs = outputs}, .cells.inputs = inputs};
    return ksv_duplicate(scope, &self, 1, sizeof self);
}

ksv_patches *ksv_patches_copy(ksv_scope *scope, const ksv_patches *from) {
    size_t count = from->points.count, cells = from->cells.count, outputs = from->points.outputs,
           slots = cells * ksv_padded(from->size);
    ksv_patches *self = ksv_duplicate(scope, from, 1, sizeof *self);
    if (cells == 0)
        return self;
    self->points.x =
        ksv_duplicate(scope, from->points.x, count * from->points.inputs, sizeof(double));
    if (from->points.weights)
        self->points.weights = ksv_duplicate(scope, from->points.weights, count, sizeof(double));
    self->cells = ksv_cells_copy(scope, &from->cells);
    self->reaches = ksv_duplicate(scope, from->reaches, cells, sizeof(double));
    self->members = ksv_duplicate(scope, from->members, slots, sizeof(int32_t));
    self->coefficients = ksv_duplicate(scope, from->coefficients, slots * outputs, sizeof(double));
    self->signals = ksv_duplicate(scope, from->signals, cells * outputs, sizeof(double));
    self->noise = ksv_duplicate(scope, from->noise, outputs, sizeof(double));
    return self;
}

static void serialise_members(ksv_patches *self, const ksv_archive *archive, size_t slots) {
    ksv_entry members = {"members", KSV_INT32S, .count = slots, self->members};
    if (archive->put) {
        ksv_put(archive, members);
        return;
    }
    self->members =
        ksv_duplicate(archive->owner, ksv_get(archive, members).values, slots, sizeof(int32_t));
    for (size_t i = 0; i < slots; i++)
        if ((size_t)self->members[i] >= self->points.count)
            ksv_archive_damaged(archive, "members");
}

void ksv_patches_serialise(ksv_patches *self, const ksv_archive *archive) {
    ksv_samples *points = &self->points;
    ksv_serialise_count(archive, "point_count", &points->count);
    if (points->count == 0)
        return;
    ksv_serialise_count(archive, "patch_size", &self->size);
    ksv_as_count(archive, "point_count", (double)points->count, INT32_MAX);
    ksv_as_count(archive, "patch_size", (double)self->size - 1, KSV_LARGEST_PATCH - 1);
    ksv_serialise_number(archive, "patch_ridge", &self->ridge);
    ksv_serialise_vector(archive, "points", &points->x, points->count * points->inputs);
    if (archive->put ? points->weights != NULL : ksv_is_stored(archive, "point_weights"))
        ksv_serialise_vector(archive, "point_weights", &points->weights, points->count);
    ksv_cells_serialise(&self->cells, archive);
    size_t cells = self->cells.count, slots = cells * ksv_padded(self->size);
    ksv_serialise_vector(archive, "reaches", &self->reaches, cells);
    serialise_members(self, archive, slots);
    ksv_serialise_vector(archive, "coefficients", &self->coefficients, slots * points->outputs);
    ksv_serialise_vector(archive, "signals", &self->signals, cells * points->outputs);
    ksv_serialise_vector(archive, "patch_noise", &self->noise, points->outputs);
    if (archive->get)
        ksv_cells_set_reaches(&self->cells, self->reaches);
}

ksv_model ksv_patch_model(ksv_scope *scope, const ksv_patches *self, const ksv_kernel *kernel,
                          size_t cell) {
    size_t slots = ksv_padded(self->size), inputs = self->points.inputs;
    const int32_t *members = self->members + cell * slots;
    double *coefficients = self->coefficients + cell * slots * self->points.outputs;
    ksv_model model = {.scope = scope,
                       .kernel = *kernel,
                       .count = self->size,
                       .outputs = self->points.outputs,
                       .weights = coefficients,
                       .shared = coefficients,
                       .centres = {scope, self->size, inputs,
                                   .panels = ksv_alloc(scope, slots * inputs, sizeof(double))},
                       .row_weights =
                           self->points.weights ? ksv_alloc(scope, slots, sizeof(double)) : NULL};
    for (size_t first = 0; first < slots; first += KSV_PANEL)
        for (size_t k = 0; k < inputs; k++) {
            double *panel = ksv_points_at(&model.centres, first, k);
            for (size_t j = 0; j < KSV_PANEL; j++)
                panel[j] = self->points.x[(size_t)members[first + j] * inputs + k];
        }
    for (size_t j = 0; j < slots && model.row_weights; j++)
        model.row_weights[j] = self->points.weights[members[j]];
    return model;
}

typedef struct {
    ksv_walk walk;
    ksv_scope *scope;
    ksv_cover cover;
} coverer;

static void add_share(ksv_walk *walk, const ksv_node *leaf, double square) {
    coverer *self = (coverer *)walk;
    ksv_cover *cover = &self->cover;
    cover->shares = ksv_grow(self->scope, cover->shares, cover->count + 1, sizeof(ksv_share));
    cover->shares[cover->count] =
        (ksv_share){leaf->cell, cover->rows, cover->count, ksv_patch_weight(square, leaf->reach)};
    cover->count++;
}

/* A radix sort, which keeps the order of the rows. qsort took a tenth of a prediction's time. */
static void sort_by_cell(ksv_scope *scope, ksv_cover *self, size_t cells) {
    enum { DIGITS = 256 };
    for (size_t unit = 0; cells >> unit > 0; unit += 8) {
        ksv_share *sorted = ksv_alloc(scope, self->count, sizeof *sorted);
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < self->count; i++)
            starts[(self->shares[i].cell >> unit) % DIGITS + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < self->count; i++)
            sorted[starts[(self->shares[i].cell >> unit) % DIGITS]++] = self->shares[i];
        ksv_release(self->shares);
        self->shares = sorted;
    }
}

ksv_cover ksv_cover_of(ksv_scope *scope, const ksv_patches *self, const ksv_samples *rows) {
    coverer own = {.walk = {.bound = INFINITY,
                            .offsets = ksv_alloc(scope, rows->inputs, sizeof(double)),
                            .visit = add_share},
                   .scope = scope,
                   .cover.shares = ksv_alloc(scope, 2 * rows->count, sizeof(ksv_share))};
    for (; own.cover.rows < rows->count; own.cover.rows++) {
        own.walk.low = own.walk.high = ksv_row(rows, own.cover.rows);
        ksv_cells_walk(&self->cells, &own.walk);
    }
    sort_by_cell(scope, &own.cover, self->cells.count);
    return own.cover;
}

size_t ksv_cover_start(const ksv_cover *self, size_t cell) {
    size_t low = 0, high = self->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (self->shares[middle].cell < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

ksv_samples ksv_covered_rows(ksv_scope *scope, const ksv_cover *self, const ksv_samples *rows,
                             size_t cell) {
    size_t first = ksv_cover_start(self, cell), count = 0;
    while (first + count < self->count && self->shares[first + count].cell == cell)
        count++;
    ksv_samples own = ksv_samples_new(scope, count, rows->inputs);
    for (size_t i = 0; i < count; i++)
        memcpy(ksv_row(&own, i), ksv_row(rows, self->shares[first + i].row),
               rows->inputs * sizeof(double));
    return own;
}

void ksv_blend(ksv_scope *scope, const ksv_cover *self, const double *parts, size_t width,
               double *out) {
    double *sums = ksv_alloc(scope, self->rows, (width + 1) * sizeof *sums);
    for (const ksv_share *share = self->shares; share < self->shares + self->count; share++) {
        double *own = sums + share->row * (width + 1);
        for (size_t k = 0; k < width; k++)
            own[k] += share->weight * *parts++;
        own[width] += share->weight;
    }
    for (size_t i = 0; i < self->rows; i++)
        for (size_t k = 0; k < width; k++)
            *out++ += sums[i * (width + 1) + k] / sums[i * (width + 1) + width];
    ksv_release(sums);
}

void ksv_patch_deviations(ksv_scope *scope, const ksv_posterior *posterior, const double *signals,
                          const ksv_samples *rows, double *out) {
    double *powers = ksv_alloc(scope, rows->count, sizeof *powers);
    ksv_posterior_powers(scope, posterior, rows, powers);
    for (size_t i = 0; i < rows->count; i++)
        for (size_t k = 0; k < posterior->model->outputs; k++)
            *out++ = signals[k] * sqrt(powers[i]);
}

typedef struct {
    const ksv_patches *patches;
    const ksv_kernel *kernel;
    bool wants_deviations;
    ksv_samples rows;
    ksv_cover cover;
    double *parts;
} question;

/* The items are shares. A cell is answered whole, with its first one. */
static void answer_cells(ksv_scope *parent, void *context, size_t first, size_t end) {
    const question *asked = context;
    const ksv_patches *self = asked->patches;
    for (size_t i = first, outputs = self->points.outputs; i < end; i++) {
        size_t cell = asked->cover.shares[i].cell;
        if (i > 0 && cell == asked->cover.shares[i - 1].cell)
            continue;
        ksv_scope *scope = ksv_scope_child(parent);
        ksv_model model = ksv_patch_model(scope, self, asked->kernel, cell);
        ksv_samples rows = ksv_covered_rows(scope, &asked->cover, &asked->rows, cell);
        if (asked->wants_deviations) {
            ksv_posterior posterior = ksv_posterior_of(scope, &model, self->ridge);
            ksv_patch_deviations(scope, &posterior, self->signals + cell * outputs, &rows,
                                 asked->parts + i * outputs);
        } else {
            ksv_model_accumulate(&model, 0, model.count, &rows, asked->parts + i * outputs);
        }
        ksv_scope_free(scope);
    }
}

static void answer(ksv_scope *parent, question asked, const ksv_samples *rows, double *out) {
    size_t outputs = asked.patches->points.outputs;
    double size = (double)asked.patches->size;
    for (size_t first = 0; first < rows->count && size > 0; first += ROWS_AT_ONCE) {
        ksv_scope *scope = ksv_scope_child(parent);
        asked.rows = ksv_slice(rows, first, ksv_min(ROWS_AT_ONCE, rows->count - first));
        asked.cover = ksv_cover_of(scope, asked.patches, &asked.rows);
        asked.parts = ksv_alloc(scope, asked.cover.count, outputs * sizeof(double));
        ksv_parallel_for(scope, (ksv_loop){.task = answer_cells,
                                           .context = &asked,
                                           .items = asked.cover.count,
                                           .flops = size * (ksv_kernel_flops(rows->inputs) +
                                                            asked.wants_deviations * size)});
        ksv_blend(scope, &asked.cover, asked.parts, outputs, out + first * outputs);
        ksv_scope_free(scope);
    }
}

void ksv_patches_add(ksv_scope *scope, const ksv_patches *self, const ksv_kernel *kernel,
                     const ksv_samples *rows, double *out) {
    answer(scope, (question){.patches = self, .kernel = kernel}, rows, out);
}

void ksv_patches_add_deviations(ksv_scope *scope, const ksv_patches *self, const ksv_kernel *kernel,
                                const ksv_samples *rows, double *out) {
    answer(scope, (question){.patches = self, .kernel = kernel, .wants_deviations = true}, rows,
           out);
}
