#include "prepare/geometry.h"

#include "base/sharding.h"
#include "numeric/blas.h"
#include "numeric/elementary.h"
#include "numeric/threads.h"

ksv_geometry *ksv_geometry_new(ksv_scope *scope, size_t inputs, size_t outputs) {
    ksv_geometry *geometry = ksv_alloc(scope, 1, sizeof *geometry);
    *geometry = (ksv_geometry){.inputs = inputs,
                               .warps = ksv_alloc(scope, inputs, sizeof(ksv_warp)),
                               .stretches = ksv_alloc(scope, inputs, sizeof(double)),
                               .outputs = outputs,
                               .constants = ksv_alloc(scope, outputs, sizeof(double)),
                               .slopes = ksv_alloc(scope, inputs, outputs * sizeof(double))};
    for (size_t k = 0; k < inputs; k++)
        geometry->warps[k].scale = geometry->stretches[k] = 1;
    return geometry;
}

double ksv_warped(const ksv_warp *warp, double x) {
    x -= warp->centre;
    return ((warp->softness > 0 ? ksv_asinh(x / warp->softness) : x) - warp->shift) / warp->scale;
}

static double bent(const ksv_warp *warp, double u) {
    double w = u;
    for (size_t j = 0; j < KSV_BENDS && warp->spans[j] > 0; j++)
        w += warp->heights[j] * ksv_bend(warp, j, u);
    return w;
}

bool ksv_geometry_keeps_order(const ksv_geometry *geometry, size_t order) {
    bool keeps = !geometry->map;
    for (size_t k = 0; k < geometry->inputs; k++)
        keeps &= geometry->warps[k].softness == 0 && geometry->warps[k].spans[0] == 0 &&
                 (order < ksv_functional_order(KSV_LAPLACIAN) ||
                  ksv_geometry_factor(geometry, KSV_DERIVATIVE(k)) ==
                      ksv_geometry_factor(geometry, KSV_DERIVATIVE(0)));
    return keeps || order == 0;
}

double ksv_geometry_factor(const ksv_geometry *geometry, ksv_functional functional) {
    if (functional == KSV_VALUE)
        return 1;
    size_t k = functional == KSV_LAPLACIAN ? 0 : (size_t)functional - 1;
    double factor = geometry->warps[k].scale / geometry->stretches[k];
    return functional == KSV_LAPLACIAN ? factor * factor : factor;
}

/* `room` holds two rows of inputs. */
static void map_row(const ksv_geometry *geometry, const double *x, double *room, double *z,
                    double *trend) {
    size_t inputs = geometry->inputs;
    double *u = room, *w = room + inputs;
    for (size_t k = 0; k < inputs; k++) {
        u[k] = ksv_warped(&geometry->warps[k], x[k]);
        w[k] = bent(&geometry->warps[k], u[k]);
    }
    for (size_t k = 0; k < inputs; k++)
        z[k] = geometry->map ? ksv_dot(geometry->map + k * inputs, w, inputs)
                             : geometry->stretches[k] * w[k];
    for (size_t k = 0; k < geometry->outputs; k++)
        trend[k] = geometry->constants[k] + ksv_dot(geometry->slopes + k * inputs, u, inputs);
}

typedef struct {
    const ksv_geometry *geometry;
    ksv_samples from, to;
} mapping;

static void map_rows(ksv_scope *scope, void *context, size_t first, size_t end) {
    const mapping *self = context;
    double *room = ksv_alloc(scope, 2 * self->from.inputs, sizeof *room);
    for (size_t i = first; i < end; i++)
        map_row(self->geometry, ksv_row(&self->from, i), room, ksv_row(&self->to, i),
                self->to.trend + i * self->geometry->outputs);
}

ksv_samples ksv_geometry_apply(ksv_scope *scope, const ksv_geometry *geometry,
                               const ksv_samples *rows) {
    size_t inputs = rows->inputs, outputs = geometry->outputs;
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
    ksv_share_out(scope,
                  (ksv_chore){.task = map_rows,
                              .context = &(mapping){.geometry = geometry, .from = own, .to = to},
                              .items = held.count,
                              .flops = a_warp * (double)inputs});
    ksv_share_values(rows, mapped.trend, outputs);
    for (size_t i = 0; i < rows->count && rows->functionals; i++) {
        double *trend = mapped.trend + i * outputs;
        for (size_t k = 0; k < outputs; k++) {
            ksv_functional functional = rows->functionals[i];
            ksv_targets(&mapped, i)[k] =
                ksv_targets(rows, i)[k] * ksv_geometry_factor(geometry, functional);
            if (functional != KSV_VALUE)
                trend[k] = functional == KSV_LAPLACIAN
                               ? 0
                               : geometry->slopes[k * inputs + (size_t)functional - 1] /
                                     geometry->stretches[functional - 1];
        }
    }
    return mapped;
}

void ksv_geometry_pass_back(const ksv_geometry *geometry, const double *x, size_t output,
                            const double *by_mapped, double *by_scaled) {
    size_t inputs = geometry->inputs;
    for (size_t k = 0; k < inputs; k++) {
        const ksv_warp *warp = &geometry->warps[k];
        double by_bent = geometry->map ? 0 : geometry->stretches[k] * by_mapped[k], bending = 1;
        for (size_t j = 0; j < inputs && geometry->map; j++)
            by_bent += by_mapped[j] * geometry->map[j * inputs + k];
        double u = ksv_warped(warp, x[k]), offset = x[k] - warp->centre;
        for (size_t j = 0; j < KSV_BENDS && warp->spans[j] > 0; j++) {
            double t = (u - warp->knots[j]) / warp->spans[j];
            bending += warp->heights[j] / warp->spans[j] / (1 + t * t) / sqrt(1 + t * t);
        }
        by_scaled[k] =
            (by_bent * bending + geometry->slopes[output * inputs + k]) / warp->scale /
            (warp->softness > 0 ? sqrt(warp->softness * warp->softness + offset * offset) : 1);
    }
}

enum { WARP_FIELDS = sizeof(ksv_warp) / sizeof(double) };

static void put(const ksv_archive *group, const char *name, const void *values, size_t count,
                const char *axis, const char *other_axis) {
    ksv_put(group, (ksv_entry){.name = name,
                               .type = KSV_DOUBLES,
                               .count = count,
                               .values = values,
                               .axes = {axis, other_axis}});
}

void ksv_geometry_save(const ksv_geometry *geometry, const ksv_archive *archive) {
    ksv_archive group = ksv_archive_group(archive, "geometry");
    size_t inputs = geometry->inputs;
    ksv_put_axis(&group, "scaled", inputs);
    ksv_put_axis(&group, "mapped", inputs);
    ksv_put_axis(&group, "warp_field", WARP_FIELDS);
    put(&group, "warps", geometry->warps, inputs * WARP_FIELDS, "scaled", "warp_field");
    put(&group, "stretches", geometry->stretches, inputs, "scaled", NULL);
    ksv_put_axis(&group, "trend", geometry->outputs);
    put(&group, "slopes", geometry->slopes, geometry->outputs * inputs, "trend", "scaled");
    put(&group, "constants", geometry->constants, geometry->outputs, "trend", NULL);
    if (geometry->map)
        put(&group, "map", geometry->map, inputs * inputs, "mapped", "scaled");
}

static void *load(const ksv_archive *group, const char *name, size_t count) {
    return memcpy(ksv_alloc(group->keep, count, sizeof(double)),
                  ksv_get_doubles(group, name, count), count * sizeof(double));
}

static bool has(const ksv_archive *group, const char *name) {
    return ksv_find(group, (ksv_entry){.name = name, .type = KSV_DOUBLES}).count > 0;
}

ksv_geometry *ksv_geometry_load(const ksv_archive *archive, size_t inputs, size_t outputs) {
    ksv_archive group = ksv_archive_group(archive, "geometry");
    if (!has(&group, "warps"))
        return NULL;
    ksv_geometry *geometry = ksv_alloc(group.keep, 1, sizeof *geometry);
    *geometry =
        (ksv_geometry){.inputs = inputs,
                       .warps = load(&group, "warps", inputs * WARP_FIELDS),
                       .stretches = load(&group, "stretches", inputs),
                       .map = has(&group, "map") ? load(&group, "map", inputs * inputs) : NULL,
                       .outputs = outputs,
                       .constants = load(&group, "constants", outputs),
                       .slopes = load(&group, "slopes", outputs * inputs)};
    return geometry;
}
