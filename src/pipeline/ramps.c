#include "pipeline/ramps.h"

#include "numeric/select.h"

enum { FIELDS = sizeof(ksv_ramp) / sizeof(double) };

static void add_ramp(ksv_scope *scope, ksv_ramps *self, ksv_ramp ramp) {
    self->ramps = ksv_grow(scope, self->ramps, self->count + 1, sizeof ramp);
    self->ramps[self->count++] = ramp;
}

/* Where there are few values, each is a knot. */
static void add_ramps(ksv_scope *scope, ksv_ramps *self, size_t input, const double *sorted,
                      size_t count, size_t most) {
    const double far = 10, slope = 0.2; /* of the input itself, in deviations */
    ksv_moments all = {0};
    size_t gaps = 0, before = self->count;
    for (size_t i = 0; i < count; i++) {
        ksv_moments_add(&all, sorted[i], 1);
        gaps += i > 0 && sorted[i] != sorted[i - 1];
    }
    double deviation = sqrt(all.squares / all.weight), low = *sorted, low_rank = 0;
    if (gaps > 1 && all.mean - far * deviation < all.mean + far * deviation)
        add_ramp(scope, self,
                 (ksv_ramp){(double)input, all.mean - far * deviation, all.mean + far * deviation,
                            2 * far * slope});
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end] == sorted[first])
            end++;
        double rank = (double)(first + end) / 2 / (double)count,
               rise = (sorted[first] - low) / deviation + sqrt(12) * (rank - low_rank);
        if (first > 0 && gaps > most && end < count && (rank - low_rank) * (double)most < 1)
            continue;
        if (first > 0 && rise < INFINITY)
            add_ramp(scope, self, (ksv_ramp){(double)input, low, sorted[first], sqrt(rise / 2)});
        low = sorted[first];
        low_rank = rank;
    }
    if (self->count == before) /* so that every input keeps its place */
        add_ramp(scope, self, (ksv_ramp){(double)input, 0, 1, 0});
}

ksv_ramps *ksv_ramps_of(ksv_scope *scope, const ksv_samples *sample, size_t most) {
    ksv_ramps self = {.inputs = sample->inputs};
    double *sorted = ksv_alloc(scope, sample->count, sizeof *sorted);
    for (size_t k = 0; k < sample->inputs; k++) {
        for (size_t i = 0; i < sample->count; i++)
            sorted[i] = ksv_row(sample, i)[k];
        ksv_sort(sorted, sample->count);
        add_ramps(scope, &self, k, sorted, sample->count, most);
    }
    ksv_release(sorted);
    return ksv_duplicate(scope, &self, 1, sizeof self);
}

static size_t width(const void *self) {
    return ((const ksv_ramps *)self)->count;
}

static double share_of(const ksv_ramp *ramp, const double *x) {
    return (x[(size_t)ramp->input] - ramp->low) / (ramp->high - ramp->low);
}

static ksv_samples apply(ksv_scope *scope, const void *state, const ksv_samples *rows) {
    const ksv_ramps *self = state;
    ksv_samples wide = *rows, held = ksv_held_rows(rows);
    wide.inputs = self->count;
    double *z = wide.x = ksv_alloc(scope, held.count, wide.inputs * sizeof *z);
    for (size_t i = 0; i < held.count; i++)
        for (const ksv_ramp *ramp = self->ramps; ramp < self->ramps + self->count; ramp++) {
            double share = share_of(ramp, ksv_row(&held, i));
            *z++ = ramp->height * (share < 0 ? 0 : share > 1 ? 1 : share);
        }
    return wide;
}

/* At a knot, it is the mean of the slopes on either side. */
static void gradient(const void *state, const double *x, size_t output, const double *by_next,
                     double *by_own) {
    (void)output;
    const ksv_ramps *self = state;
    memset(by_own, 0, self->inputs * sizeof *by_own);
    for (const ksv_ramp *ramp = self->ramps; ramp < self->ramps + self->count; ramp++) {
        double share = share_of(ramp, x),
               sides = (share > 0 && share <= 1) + (share >= 0 && share < 1);
        by_own[(size_t)ramp->input] +=
            *by_next++ * sides / 2 * ramp->height / (ramp->high - ramp->low);
    }
}

static void save(const void *state, const ksv_archive *archive) {
    const ksv_ramps *self = state;
    ksv_put(archive, (ksv_entry){.name = "ramps",
                                 .count = FIELDS * self->count,
                                 .values = self->ramps,
                                 .meaning = "for each, the input from 0, two ends, and a height"});
}

static void *load(const ksv_archive *archive, size_t inputs, size_t outputs) {
    (void)outputs;
    ksv_entry stored = ksv_get(archive, (ksv_entry){.name = "ramps"});
    ksv_ramps self = {inputs, stored.count / FIELDS,
                      ksv_duplicate(archive->owner, stored.values, stored.count, sizeof(double))};
    for (size_t j = 0; j < self.count; j++)
        ksv_as_count(archive, "ramps", self.ramps[j].input, (double)inputs - 1);
    return ksv_duplicate(archive->owner, &self, 1, sizeof self);
}

static void export(const void *state, ksv_code *source) {
    const ksv_ramps *self = state;
    ksv_code_array(source, "ramps", &self->ramps->input, FIELDS * self->count);
    ksv_buffer_print(&source->body,
                     "    double z[%zu];\n"
                     "    for (int j = 0; j < %zu; j++) {\n"
                     "        const double *ramp = ramps + 4 * j;\n"
                     "        z[j] = ramp[3] * fmax(0, fmin((x[(int)ramp[0]] - ramp[1]) / (ramp[2] "
                     "- ramp[1]), 1));\n"
                     "    }\n"
                     "    next(z, y);\n",
                     self->count, self->count);
}

const ksv_transform_type ksv_ramps_transform = {.name = "ramps",
                                                .width = width,
                                                .apply = apply,
                                                .gradient = gradient,
                                                .save = save,
                                                .load = load,
                                                .export = export};
