/* Random Fourier features are ψ = √(2/D)·cos(ωᵀx + b). A frequency ω is a standard normal vector
 * times the kernel's mixing factor over `sigma`. Each one has that law in every `map`, so every map
 * is unbiased. The maps differ in how the frequencies depend on one another:
 *
 * - `phase` draws them independently, each with a random phase, as Singh, Ahuja and Moulin do.
 * - `pairs` draws D/2 of them, each with its cosine and its sine.
 * - `orthogonal` has pairs with orthogonal directions, in blocks of as many as there are inputs.
 * - `quasi` has pairs from a scrambled Halton sequence. */
#include "kernels/features.h"

#include "numeric/blas.h"
#include "numeric/elementary.h"

typedef enum { PHASE, PAIRS, ORTHOGONAL, QUASI } map;

const ksv_param ksv_map_param = {
    .name = "map",
    .type = KSV_CHOICE,
    .fallback = "phase",
    .help = "cosines with random phases; cosine and sine pairs; pairs with "
            "orthogonal, or low-discrepancy, frequencies",
    KSV_CHOICES("phase", "pairs", "orthogonal", "quasi"),
    .search = {.kind = KSV_EVERY_VALUE}};

/* Standard normal values: for each frequency, those of its mixing factor and then its direction. */
typedef struct {
    size_t count, degrees, width;
    double *values;
} draws;

static size_t next_prime(size_t after) {
    for (size_t candidate = after + 1;; candidate++) {
        size_t divisor = 2;
        while (divisor * divisor <= candidate && candidate % divisor != 0)
            divisor++;
        if (divisor * divisor > candidate)
            return candidate;
    }
}

/* Halton's sequence. Each digit goes through a random affine map, and the digits beyond the last
 * are uniform, which makes every point uniform. */
static void draw_halton(draws *normals, ksv_seed seed) {
    for (size_t k = 0, base = 2; k < normals->width; k++, base = next_prime(base)) {
        ksv_random random = ksv_random_stream(seed, KSV_FOR_SCRAMBLING, k);
        size_t slopes[64], shifts[64], digits = 0;
        for (size_t reach = 1; reach < normals->count; reach *= base, digits++) {
            slopes[digits] = 1 + ksv_random_below(&random, base - 1);
            shifts[digits] = ksv_random_below(&random, base);
        }
        for (size_t j = 0; j < normals->count; j++) {
            double point = 0, cell = 1;
            for (size_t i = 0, rest = j; i < digits; i++, rest /= base) {
                cell /= (double)base;
                point += cell * (double)((slopes[i] * (rest % base) + shifts[i]) % base);
            }
            normals->values[j * normals->width + k] =
                ksv_normal_quantile(point + cell * ksv_uniform(&random));
        }
    }
}

/* Gram and Schmidt, in blocks of as many directions as there are inputs. Each keeps its length,
 * which is independent of the directions. Yu et al., Orthogonal random features, 2016. */
static void orthogonalise(draws *normals) {
    size_t inputs = normals->width - normals->degrees;
    for (size_t j = 0; j < normals->count; j++) {
        double *own = normals->values + j * normals->width + normals->degrees;
        double square = ksv_dot(own, own, inputs);
        for (const double *earlier = own - j % inputs * normals->width; earlier < own;
             earlier += normals->width) {
            double overlap = ksv_dot(own, earlier, inputs) / ksv_dot(earlier, earlier, inputs);
            for (size_t k = 0; k < inputs; k++)
                own[k] -= overlap * earlier[k];
        }
        double stretch = sqrt(square / ksv_dot(own, own, inputs));
        for (size_t k = 0; k < inputs; k++)
            own[k] *= stretch;
    }
}

void ksv_features_draw(ksv_features *features, const ksv_settings *settings,
                       const ksv_kernel *kernel, ksv_seed seed) {
    map kind = (map)ksv_integer(settings, "map");
    const ksv_kernel_type *type = ksv_kernel_type_of(kernel);
    size_t sharing = kind == PHASE ? 1 : 2, degrees = type->mixing_degrees,
           step = ksv_padded(features->count);
    draws normals = {.count = ksv_ceil_div(features->count, sharing),
                     .degrees = degrees,
                     .width = degrees + features->inputs};
    normals.values = ksv_alloc(features->scope, normals.count * normals.width, sizeof(double));
    double *phases = features->frequencies + features->inputs * step;
    /* A frequency has a stream of its own, so a larger map begins with the smaller one. A shift of
     * π/2 makes a pair; an odd feature out needs the random phase. */
    for (size_t j = 0; j < normals.count; j++) {
        ksv_random random = ksv_random_stream(seed, KSV_FOR_FEATURES, j);
        phases[j * sharing] = 2 * KSV_PI * ksv_uniform(&random);
        if (sharing == 2 && 2 * j + 1 < features->count) {
            phases[2 * j] = 0;
            phases[2 * j + 1] = -KSV_PI / 2;
        }
        for (size_t k = 0; k < normals.width && kind != QUASI; k++)
            normals.values[j * normals.width + k] = ksv_normal(&random);
    }
    if (kind == QUASI)
        draw_halton(&normals, seed);
    if (kind == ORTHOGONAL)
        orthogonalise(&normals);
    for (size_t j = 0; j < features->count; j++) {
        const double *own = normals.values + j / sharing * normals.width;
        double scale = type->mixing(kernel, ksv_dot(own, own, degrees)) / kernel->sigma;
        for (size_t k = 0; k < features->inputs; k++)
            features->frequencies[k * step + j] = scale * own[degrees + k];
    }
    ksv_release(normals.values);
}
