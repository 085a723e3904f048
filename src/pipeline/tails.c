#include "pipeline/tails.h"

#include "base/sharding.h"

enum { FIELDS = sizeof(ksv_tail) / sizeof(double) };

/* Of the schema's input k, which is the last that `self` has counted. */
static void add_tail(ksv_scope *scope, ksv_tails *self, const ksv_scaling *scaling, size_t k,
                     double limit, double end) {
    self->tails = ksv_grow(scope, self->tails, self->count + 1, sizeof(ksv_tail));
    self->tails[self->count++] =
        (ksv_tail){(double)self->inputs, (limit - scaling->shift[k]) / scaling->scale[k],
                   (end - scaling->shift[k]) / scaling->scale[k]};
}

ksv_tails *ksv_take_tails(ksv_scope *scope, ksv_scaling *scaling) {
    ksv_tails self = {0};
    for (size_t k = 0; k < scaling->schema->count; self.inputs += scaling->scale[k++] != 0)
        for (size_t side = 0;
             side < 2 && scaling->low[k] < scaling->high[k] && scaling->scale[k] != 0; side++) {
            double *limit = side ? &scaling->high[k] : &scaling->low[k], inner = *limit,
                   sign = side ? 1 : -1, end = side ? scaling->greatest[k] : scaling->least[k];
            if (sign * end <= sign * inner)
                continue;
            *limit = end;
            for (size_t j = scaling->break_count; j-- > 0;) {
                ksv_break at = scaling->breaks[j];
                if (at.input == k && sign * at.value > sign * inner &&
                    sign * at.value < sign * end) {
                    add_tail(scope, &self, scaling, k, at.value, end);
                    end = at.value;
                }
            }
            add_tail(scope, &self, scaling, k, inner, end);
        }
    return self.count ? ksv_duplicate(scope, &self, 1, sizeof self) : NULL;
}

static size_t width(const void *state) {
    const ksv_tails *self = state;
    return self->inputs + self->count;
}

static double excess(const ksv_tail *tail, const double *x) {
    return fmax(0, (x[(size_t)tail->input] - tail->limit) / (tail->end - tail->limit));
}

static ksv_samples apply(ksv_scope *scope, const void *state, const ksv_samples *rows) {
    const ksv_tails *self = state;
    ksv_samples wide = *rows, held = ksv_held_rows(rows);
    wide.inputs = width(self);
    wide.x = ksv_alloc(scope, held.count, wide.inputs * sizeof(double));
    for (size_t i = 0; i < held.count; i++) {
        double *z = memcpy(wide.x + i * wide.inputs, ksv_row(&held, i), self->inputs * sizeof *z);
        for (size_t j = 0; j < self->count; j++) {
            z[self->inputs + j] = excess(&self->tails[j], z);
            if (z[self->inputs + j] > 0)
                z[(size_t)self->tails[j].input] = self->tails[j].limit;
        }
    }
    return wide;
}

static void gradient(const void *state, const double *x, size_t output, const double *by_next,
                     double *by_own) {
    (void)output;
    const ksv_tails *self = state;
    memcpy(by_own, by_next, self->inputs * sizeof *by_own);
    for (const ksv_tail *tail = self->tails; tail < self->tails + self->count; tail++)
        if (excess(tail, x) > 0 && excess(tail, x) <= 1)
            by_own[(size_t)tail->input] =
                by_next[self->inputs + (size_t)(tail - self->tails)] / (tail->end - tail->limit);
}

static void save(const void *state, const ksv_archive *archive) {
    const ksv_tails *self = state;
    ksv_put(archive,
            (ksv_entry){
                .name = "tails",
                .count = FIELDS * self->count,
                .values = self->tails,
                .meaning = "for each, the scaled input from 0, its limit, and its farthest value"});
}

static void *load(const ksv_archive *archive, size_t inputs, size_t outputs) {
    (void)outputs;
    ksv_entry stored = ksv_get(archive, (ksv_entry){.name = "tails"});
    ksv_tails self = {inputs, stored.count / FIELDS,
                      ksv_duplicate(archive->owner, stored.values, stored.count, sizeof(double))};
    for (size_t j = 0; j < self.count; j++)
        ksv_as_count(archive, "tails", self.tails[j].input, (double)inputs - 1);
    return ksv_duplicate(archive->owner, &self, 1, sizeof self);
}

static void export(const void *state, ksv_code *source) {
    const ksv_tails *self = state;
    ksv_code_array(source, "tails", &self->tails->input, FIELDS * self->count);
    ksv_buffer_print(
        &source->body,
        "    double z[%zu];\n"
        "    memcpy(z, x, INPUTS * sizeof *z);\n"
        "    for (int j = 0; j < %zu; j++) {\n"
        "        const double *tail = tails + 3 * j;\n"
        "        z[INPUTS + j] = fmax(0, (z[(int)tail[0]] - tail[1]) / (tail[2] - tail[1]));\n"
        "        if (z[INPUTS + j] > 0)\n"
        "            z[(int)tail[0]] = tail[1];\n"
        "    }\n"
        "    next(z, y);\n",
        width(self), self->count);
}

const ksv_transform_type ksv_tails_transform = {.name = "tails",
                                                .width = width,
                                                .apply = apply,
                                                .gradient = gradient,
                                                .save = save,
                                                .load = load,
                                                .export = export};
