#include "solvers/recursion.h"

#include "numeric/cholesky.h"

enum { DEPTH = 128 }; /* of a product, whose factors then stay in the first cache */

static double *entry(const ksv_recursion *self, size_t row, size_t column) {
    return self->base + (row / KSV_PANEL * self->room + column) * KSV_PANEL + row % KSV_PANEL;
}

static double *gain(const ksv_recursion *self, size_t index) {
    return self->gains + index * self->room;
}

static double share_of_identity(const ksv_recursion *self) {
    return self->fades ? 0 : 1 - self->kept;
}

/* The spare cache line keeps vectors in different cache sets. */
static void reserve(ksv_recursion *self, size_t size) {
    const size_t line = 8;
    if (self->base && ksv_padded(size) <= self->room)
        return;
    ksv_recursion old = *self;
    size_t rows = ksv_padded(ksv_max(size, old.size + old.size / 2));
    self->room = rows + line;
    self->base = ksv_alloc(self->scope, rows, self->room * sizeof(double));
    self->gains = ksv_alloc(self->scope, 3 * KSV_DELAY, self->room * sizeof(double));
    self->rows = gain(self, KSV_DELAY);
    self->products = gain(self, 2 * KSV_DELAY);
    self->mean = ksv_grow(self->scope, self->mean, rows, sizeof(double));
    for (size_t row = 0; row < old.size; row += KSV_PANEL)
        memcpy(entry(self, row, 0), entry(&old, row, 0), old.size * KSV_PANEL * sizeof(double));
    for (size_t j = 0; j < 3 * KSV_DELAY && old.base; j++)
        memcpy(gain(self, j), gain(&old, j), old.size * sizeof(double));
    ksv_release(old.base);
    ksv_release(old.gains);
}

ksv_recursion ksv_recursion_new(ksv_scope *scope, const ksv_loops *loops, size_t size) {
    ksv_recursion self = {.scope = scope,
                          .loops = loops,
                          .kept = 1,
                          .factors = ksv_alloc(scope, KSV_DELAY, sizeof(double))};
    reserve(&self, size);
    for (; self.size < size; self.size++)
        *entry(&self, self.size, self.size) = 1;
    return self;
}

/* A panel that has gained a row starts afresh. The others go on with their chains. */
void ksv_recursion_foresee(ksv_recursion *self, size_t first, size_t end, size_t known) {
    size_t top = known - known % KSV_PANEL;
    for (size_t i = first; i < end; i++)
        memset(self->products + i * self->room + top, 0,
               (ksv_padded(self->size) - top) * sizeof(double));
    ksv_product product = {.columns = end - first,
                           .out_step = self->room,
                           .term_step = KSV_PANEL,
                           .factor_step = 1,
                           .column_step = self->room};
    for (size_t row = 0; row < self->size; row += KSV_PANEL) {
        size_t column = row < top ? known : 0;
        product.out = self->products + first * self->room + row;
        product.spare_rows = row + KSV_PANEL - ksv_min(row + KSV_PANEL, self->size);
        for (; column < self->size; column += DEPTH) {
            product.terms = entry(self, row, column);
            product.factors = ksv_recursion_row(self, first) + column;
            product.depth = ksv_min(DEPTH, self->size - column);
            product.next = product.terms + product.depth * KSV_PANEL;
            product.next_count = known ? 0 : DEPTH * KSV_PANEL;
            self->loops->multiply(&product);
        }
    }
}

double ksv_recursion_variance(ksv_recursion *self, size_t row) {
    const ksv_loops *loops = self->loops;
    size_t count = ksv_padded(self->size);
    const double *z = ksv_recursion_row(self, row), *foreseen = self->products + row * self->room;
    double *next = gain(self, self->pending);
    for (size_t i = 0; i < count; i++)
        next[i] = self->kept * foreseen[i] + share_of_identity(self) * z[i];
    double shares[KSV_DELAY];
    for (size_t j = 0; j < self->pending; j++)
        shares[j] = self->factors[j] * loops->dot(gain(self, j), z, count);
    for (size_t i = 0; i < count && self->pending > 0; i += KSV_PANEL)
        loops->multiply(&(ksv_product){.out = next + i,
                                       .terms = self->gains + i,
                                       .factors = shares,
                                       .depth = self->pending,
                                       .columns = 1,
                                       .term_step = self->room,
                                       .factor_step = 1});
    return fmax(0, loops->dot(z, next, count));
}

double ksv_recursion_variance_at(const ksv_recursion *self, const double *z, double *product) {
    const ksv_loops *loops = self->loops;
    double along[KSV_DELAY], variance = 0;
    for (size_t j = 0; j < self->pending; j++)
        along[j] = self->factors[j] * loops->dot(gain(self, j), z, ksv_padded(self->size));
    for (size_t row = 0; row < self->size; row += KSV_PANEL) {
        _Alignas(64) double panel[KSV_PANEL] = {0};
        loops->multiply(&(ksv_product){.out = panel,
                                       .terms = entry(self, row, 0),
                                       .factors = z,
                                       .depth = self->size,
                                       .columns = 1,
                                       .term_step = KSV_PANEL,
                                       .factor_step = 1});
        for (size_t i = 0; i < KSV_PANEL; i++)
            panel[i] = self->kept * panel[i] + share_of_identity(self) * z[row + i];
        for (size_t j = 0; j < self->pending; j++)
            loops->add_scaled(panel, gain(self, j) + row, KSV_PANEL, along[j]);
        variance += loops->dot(z + row, panel, KSV_PANEL);
        if (product)
            memcpy(product + row, panel, sizeof panel);
    }
    return fmax(0, variance);
}

/* Copies a panel's rows into the columns above it. */
static void mirror(const ksv_recursion *self, size_t row) {
    for (size_t column = 0; column < row; column += KSV_PANEL)
        self->loops->transpose(entry(self, column, row), entry(self, row, column));
    double *corner = entry(self, row, row);
    for (size_t i = 0; i < KSV_PANEL; i++)
        for (size_t j = 0; j < i; j++)
            corner[i * KSV_PANEL + j] = corner[j * KSV_PANEL + i];
}

static void fold(ksv_recursion *self) {
    _Alignas(64) double terms[KSV_DELAY][KSV_PANEL];
    for (size_t row = 0; row < self->size; row += KSV_PANEL) {
        size_t end = ksv_min(row + KSV_PANEL, self->size);
        double *panel = entry(self, row, 0);
        for (size_t i = 0; i < end * KSV_PANEL && self->kept != 1; i++)
            panel[i] *= self->kept;
        for (size_t i = row; i < end; i++)
            *entry(self, i, i) += share_of_identity(self);
        for (size_t j = 0; j < self->pending; j++)
            for (size_t i = 0; i < KSV_PANEL; i++)
                terms[j][i] = self->factors[j] * gain(self, j)[row + i];
        self->loops->multiply(&(ksv_product){.out = panel,
                                             .terms = *terms,
                                             .factors = self->gains,
                                             .depth = self->pending,
                                             .columns = end,
                                             .out_step = KSV_PANEL,
                                             .term_step = KSV_PANEL,
                                             .factor_step = self->room,
                                             .column_step = 1,
                                             .spare_rows = row + KSV_PANEL - end});
        mirror(self, row);
    }
    self->kept = 1;
    self->pending = 0;
}

void ksv_recursion_condition(ksv_recursion *self, double error, double variance) {
    self->loops->add_scaled(self->mean, gain(self, self->pending), ksv_padded(self->size),
                            error / variance);
    self->factors[self->pending++] = -1 / variance;
    if (self->pending == KSV_DELAY)
        fold(self);
}

/* The pending gains have no such component, so S₀ takes its covariances as they are. */
void ksv_recursion_extend(ksv_recursion *self, double factor, double mean, double variance) {
    size_t last = self->size;
    reserve(self, last + 1);
    for (size_t i = 0; i < last; i++)
        *entry(self, last, i) = *entry(self, i, last) = factor * gain(self, self->pending)[i];
    *entry(self, last, last) = variance;
    self->mean[self->size++] = mean;
}

void ksv_recursion_forget(ksv_recursion *self, double kept) {
    if (kept == 1)
        return;
    for (size_t i = 0; i < self->size; i++)
        self->mean[i] *= sqrt(kept);
    for (size_t j = 0; j < self->pending; j++)
        self->factors[j] *= kept;
    self->kept *= kept;
}

void ksv_recursion_fade(ksv_recursion *self, double kept) {
    for (size_t j = 0; j < self->pending; j++)
        self->factors[j] /= kept;
    self->kept /= kept;
}

/* S ← (I + weight·S)⁻¹S, and likewise the mean. */
bool ksv_recursion_add_prior(ksv_recursion *self, double weight) {
    size_t size = self->size;
    if (self->pending > 0)
        fold(self);
    ksv_scope *scope = ksv_scope_child(self->scope);
    ksv_triangle factor = {.scope = scope};
    ksv_triangle_reserve(&factor, size);
    double *columns = ksv_alloc(scope, size, size * sizeof *columns);
    for (size_t j = 0; j < size; j++)
        for (size_t i = j; i < size; i++) {
            columns[j * size + i] = columns[i * size + j] = *entry(self, i, j);
            *ksv_triangle_at(&factor, i, j) = weight * *entry(self, i, j) + (i == j);
        }
    bool is_sound = ksv_cholesky_extend(&factor, size);
    if (is_sound) {
        ksv_cholesky_forward_columns(&factor, columns, size, size);
        ksv_cholesky_backward_columns(&factor, columns, size, size);
        ksv_cholesky_solve(&factor, self->mean);
    }
    for (size_t j = 0; j < size; j++)
        for (size_t i = j; i < size; i++)
            *entry(self, i, j) = *entry(self, j, i) =
                (columns[j * size + i] + columns[i * size + j]) / 2;
    ksv_scope_free(scope);
    return is_sound;
}

static void serialise_pending(ksv_recursion *self, ksv_archive *archive) {
    ksv_serialise_count(archive, "pending", &self->pending);
    if (self->pending >= KSV_DELAY)
        ksv_fail(self->scope, KSV_BAD_INPUT, "the model is damaged: it has too many pending gains");
    double *packed = ksv_alloc(archive->scope, self->pending, self->size * sizeof *packed);
    for (size_t j = 0; j < self->pending; j++)
        memcpy(packed + j * self->size, gain(self, j), self->size * sizeof *packed);
    ksv_serialise_vector(archive, "gains", &packed, self->pending * self->size);
    for (size_t j = 0; j < self->pending; j++)
        memcpy(gain(self, j), packed + j * self->size, self->size * sizeof *packed);
    ksv_release(packed);
    ksv_serialise_vector(archive, "gain_factors", &self->factors, self->pending);
    ksv_serialise_number(archive, "kept", &self->kept);
}

/* Files of format version 1 have nothing pending. */
void ksv_recursion_serialise(ksv_recursion *self, ksv_archive *archive, size_t size) {
    ksv_triangle lower = {.scope = archive->scope};
    ksv_triangle_reserve(&lower, size);
    for (size_t j = 0; j < size && archive->put; j++)
        for (size_t i = j; i < size; i++)
            *ksv_triangle_at(&lower, i, j) = *entry(self, j, i);
    ksv_serialise_triangle(archive, "covariance", &lower, size);
    reserve(self, size);
    self->size = size;
    for (size_t j = 0; j < size && archive->get; j++)
        for (size_t i = j; i < size; i++)
            *entry(self, i, j) = *entry(self, j, i) = *ksv_triangle_at(&lower, i, j);
    ksv_release(lower.lower);
    ksv_serialise_vector(archive, "mean", &self->mean, size);
    if (archive->put || ksv_is_stored(archive, "pending"))
        serialise_pending(self, archive);
}
