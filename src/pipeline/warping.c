#include "pipeline/warping.h"

#include "base/sharding.h"
#include "numeric/blas.h"
#include "numeric/elementary.h"
#include "numeric/threads.h"

ksv_warping *ksv_warping_new(ksv_scope *scope, size_t inputs, size_t outputs) {
    ksv_warping *warping = ksv_alloc(scope, 1, sizeof *warping);
    *warping = (ksv_warping){.inputs = inputs,
                             .warps = ksv_alloc(scope, inputs, sizeof(ksv_warp)),
                             .inverse_scales = ksv_alloc(scope, inputs, sizeof(double)),
                             .outputs = outputs,
                             .constants = ksv_alloc(scope, outputs, sizeof(double)),
                             .slopes = ksv_alloc(scope, inputs, outputs * sizeof(double))};
    for (size_t k = 0; k < inputs; k++)
        warping->warps[k].scale = warping->inverse_scales[k] = 1;
    return warping;
}

double ksv_standardised(const ksv_warp *warp, double x) {
    x -= warp->centre;
    return ((warp->softness > 0 ? ksv_asinh(x / warp->softness) : x) - warp->shift) / warp->scale;
}

static double warped_value(const ksv_warp *warp, double u) {
    double w = u;
    for (size_t j = 0; j < KSV_WARP_BASES && warp->spans[j] > 0; j++)
        w += warp->heights[j] * ksv_warp_basis(warp, j, u);
    return w;
}

double ksv_warping_factor(const ksv_warping *warping, ksv_functional functional) {
    if (functional == KSV_VALUE)
        return 1;
    size_t k = functional == KSV_LAPLACIAN ? 0 : (size_t)functional - 1;
    double factor = warping->warps[k].scale / warping->inverse_scales[k];
    return functional == KSV_LAPLACIAN ? factor * factor : factor;
}

/* A derivative passes if each input is only moved and scaled, and a Laplacian if all are alike. */
static double derivative_factor(const void *state, ksv_functional functional) {
    const ksv_warping *self = state;
    bool passes = !self->map;
    for (size_t k = 0; k < self->inputs; k++)
        passes &= self->warps[k].softness == 0 && self->warps[k].spans[0] == 0 &&
                  (functional != KSV_LAPLACIAN || ksv_warping_factor(self, KSV_DERIVATIVE(k)) ==
                                                      ksv_warping_factor(self, KSV_DERIVATIVE(0)));
    return passes ? ksv_warping_factor(self, functional) : NAN;
}

/* `room` holds two rows of inputs. */
static void map_row(const ksv_warping *warping, const double *x, double *room, double *z,
                    double *trend) {
    size_t inputs = warping->inputs;
    double *u = room, *w = room + inputs;
    for (size_t k = 0; k < inputs; k++) {
        u[k] = ksv_standardised(&warping->warps[k], x[k]);
        w[k] = warped_value(&warping->warps[k], u[k]);
    }
    for (size_t k = 0; k < inputs; k++)
        z[k] = warping->map ? ksv_dot(warping->map + k * inputs, w, inputs)
                            : warping->inverse_scales[k] * w[k];
    for (size_t k = 0; k < warping->outputs; k++)
        trend[k] = warping->constants[k] + ksv_dot(warping->slopes + k * inputs, u, inputs);
}

typedef struct {
    const ksv_warping *warping;
    ksv_samples from, to;
} mapping;

static void map_rows(ksv_scope *scope, void *context, size_t first, size_t end) {
    const mapping *self = context;
    double *room = ksv_alloc(scope, 2 * self->from.inputs, sizeof *room);
    for (size_t i = first; i < end; i++)
        map_row(self->warping, ksv_row(&self->from, i), room, ksv_row(&self->to, i),
                self->to.trend + i * self->warping->outputs);
}

ksv_samples ksv_warping_apply(ksv_scope *scope, const void *state, const ksv_samples *rows) {
    const ksv_warping *warping = state;
    size_t inputs = rows->inputs, outputs = warping->outputs;
    ksv_samples mapped = *rows;
    ksv_shard held = ksv_held_shard(rows);
    mapped.x = ksv_alloc(scope, held.count, inputs * sizeof(double));
    mapped.trend = ksv_alloc(scope, rows->count, outputs * sizeof(double));
    if (rows->functionals)
        mapped.y = ksv_alloc(scope, rows->count, outputs * sizeof(double));
    const double a_warp = 500; /* flops */
    ksv_samples own = ksv_held_rows(rows), to = own;
    to.x = mapped.x;
    to.trend = mapped.trend + held.first * outputs;
    ksv_parallel_for(scope,
                     (ksv_loop){.task = map_rows,
                                .context = &(mapping){.warping = warping, .from = own, .to = to},
                                .items = held.count,
                                .flops = a_warp * (double)inputs});
    ksv_share_values(rows, mapped.trend, outputs);
    for (size_t i = 0; i < rows->count && rows->functionals; i++) {
        double *trend = mapped.trend + i * outputs;
        for (size_t k = 0; k < outputs; k++) {
            ksv_functional functional = rows->functionals[i];
            ksv_targets(&mapped, i)[k] =
                ksv_targets(rows, i)[k] * ksv_warping_factor(warping, functional);
            if (functional != KSV_VALUE)
                trend[k] = functional == KSV_LAPLACIAN
                               ? 0
                               : warping->slopes[k * inputs + (size_t)functional - 1] /
                                     warping->inverse_scales[functional - 1];
        }
    }
    return mapped;
}

static void gradient(const void *state, const double *x, size_t output, const double *by_mapped,
                     double *by_scaled) {
    const ksv_warping *warping = state;
    size_t inputs = warping->inputs;
    for (size_t k = 0; k < inputs; k++) {
        const ksv_warp *warp = &warping->warps[k];
        double by_warped = warping->map ? 0 : warping->inverse_scales[k] * by_mapped[k],
               warp_slope = 1;
        for (size_t j = 0; j < inputs && warping->map; j++)
            by_warped += by_mapped[j] * warping->map[j * inputs + k];
        double u = ksv_standardised(warp, x[k]), offset = x[k] - warp->centre;
        for (size_t j = 0; j < KSV_WARP_BASES && warp->spans[j] > 0; j++) {
            double t = (u - warp->knots[j]) / warp->spans[j];
            warp_slope += warp->heights[j] / warp->spans[j] / (1 + t * t) / sqrt(1 + t * t);
        }
        by_scaled[k] =
            (by_warped * warp_slope + warping->slopes[output * inputs + k]) / warp->scale /
            (warp->softness > 0 ? sqrt(warp->softness * warp->softness + offset * offset) : 1);
    }
}

/* As if the inputs were uncorrelated. */
static double leverage(const void *state, const double *x) {
    const ksv_warping *self = state;
    double squares = 1;
    for (size_t k = 0; k < self->inputs; k++) {
        double u = self->slopes[k] != 0 ? ksv_standardised(&self->warps[k], x[k]) : 0;
        squares += u * u;
    }
    return squares;
}

enum { WARP_FIELDS = sizeof(ksv_warp) / sizeof(double) };

static void serialise(const void *state, const ksv_archive *archive) {
    const ksv_warping *self = state;
    ksv_archive group = ksv_archive_group(archive, "geometry");
    size_t inputs = self->inputs, outputs = self->outputs;
    ksv_put_axis(&group, "scaled", inputs);
    ksv_put_axis(&group, "mapped", inputs);
    ksv_put_axis(&group, "warp_field", WARP_FIELDS);
    ksv_put_axis(&group, "trend", outputs);
    const ksv_entry entries[] = {
        {"warps", .count = inputs * WARP_FIELDS, self->warps, .axes = {"scaled", "warp_field"}},
        {"stretches", .count = inputs, self->inverse_scales, .axes = {"scaled"}},
        {"slopes", .count = outputs * inputs, self->slopes, .axes = {"trend", "scaled"}},
        {"constants", .count = outputs, self->constants, .axes = {"trend"}},
        {"map", .count = inputs * inputs, self->map, .axes = {"mapped", "scaled"}}};
    for (size_t i = 0; i < KSV_COUNT_OF(entries) - !self->map; i++)
        ksv_serialise_array(&group, entries[i]);
}

static void *load(const ksv_archive *archive, size_t inputs, size_t outputs) {
    ksv_archive group = ksv_archive_group(archive, "geometry");
    if (!ksv_is_stored(&group, "warps"))
        return NULL;
    ksv_warping *self = ksv_warping_new(archive->owner, inputs, outputs);
    if (ksv_is_stored(&group, "map"))
        ksv_serialise_vector(&group, "map", &self->map, inputs * inputs);
    serialise(self, archive);
    return self;
}

static void export(const void *state, ksv_code *source) {
    _Static_assert(KSV_WARP_BASES == 8 && WARP_FIELDS == 28, "the code has these numbers");
    const ksv_warping *self = state;
    size_t inputs = self->inputs;
    ksv_code_array(source, "warps", (const double *)self->warps, inputs * WARP_FIELDS);
    ksv_code_array(source, "map", self->map ? self->map : self->inverse_scales,
                   self->map ? inputs * inputs : inputs);
    ksv_code_array(source, "constants", self->constants, self->outputs);
    ksv_code_array(source, "slopes", self->slopes, self->outputs * inputs);
    ksv_buffer_print(
        &source->body,
        "    double u[INPUTS], w[INPUTS], z[INPUTS] = {0};\n"
        "    for (int k = 0; k < INPUTS; k++) {\n"
        "        /* The centre, softness, shift and scale, and then 8 knots, spans and heights. "
        "*/\n"
        "        const double *warp = warps + 28 * k, v = x[k] - warp[0];\n"
        "        w[k] = u[k] = ((warp[1] > 0 ? asinh(v / warp[1]) : v) - warp[2]) / warp[3];\n"
        "        for (int j = 0; j < 8 && warp[12 + j] > 0; j++) {\n"
        "            double t = (u[k] - warp[4 + j]) / warp[12 + j];\n"
        "            w[k] += warp[20 + j] * t / sqrt(1 + t * t);\n"
        "        }\n"
        "    }\n"
        "    for (int k = 0; k < INPUTS; k++)\n"
        "        %s;\n"
        "    next(z, y);\n"
        "    for (int output = 0; output < OUTPUTS; output++) {\n"
        "        y[output] += constants[output];\n"
        "        for (int k = 0; k < INPUTS; k++)\n"
        "            y[output] += slopes[output * INPUTS + k] * u[k];\n"
        "    }\n",
        self->map
            ? "for (int j = 0; j < INPUTS; j++)\n            z[k] += map[k * INPUTS + j] * w[j]"
            : "z[k] = map[k] * w[k]");
}

const ksv_transform_type ksv_warping_transform = {.name = "warping",
                                                  .apply = ksv_warping_apply,
                                                  .gradient = gradient,
                                                  .leverage = leverage,
                                                  .derivative_factor = derivative_factor,
                                                  .save = serialise,
                                                  .load = load,
                                                  .export = export};
