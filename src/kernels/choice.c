#include "kernels/choice.h"

#include "base/tuned.h"
#include "numeric/blas.h"
#include "numeric/select.h"

enum { SIGMA_SAMPLE = 256, USUAL_DEGREE = 3 };

/* The kernels that suit every learner. Others are tuned where they are listed. */
#define SEARCH                                                                                     \
    { .kind = KSV_EVERY_VALUE, .to = 5 }

const ksv_param ksv_smooth_kernel_param = {.name = "kernel",
                                           .type = KSV_CHOICE,
                                           .fallback = "gaussian",
                                           .help = "the kernel function",
                                           .choices = ksv_kernel_names,
                                           .search = SEARCH};
const ksv_param ksv_rough_kernel_param = {.name = "kernel",
                                          .type = KSV_CHOICE,
                                          .fallback = "matern12",
                                          .help = "the kernel function",
                                          .choices = ksv_kernel_names,
                                          .search = SEARCH};
const ksv_param ksv_sigma_param = {.name = "sigma",
                                   .type = KSV_REAL,
                                   KSV_AUTO_BY_DEFAULT,
                                   .help = "the kernel's length scale; for most kernels, auto is "
                                           "the median distance between training inputs",
                                   .min = KSV_NARROWEST,
                                   .search = {.kind = KSV_DISTANCE_RANGE, .from = 0.01, .to = 30}};

const ksv_param ksv_degree_param = {.name = "degree",
                                    .type = KSV_INTEGER,
                                    KSV_AUTO_BY_DEFAULT,
                                    .help = "the degree of the polynomial kernel; auto is 3",
                                    .min = 1,
                                    .max = 100};

/* Over one random row from each of SIGMA_SAMPLE equal stretches, or the middle row of stretches of
 * equal weight. If most pairs coincide, the median of the others serves; if all do, any width gives
 * the same model. */
double ksv_median_distance(ksv_scope *parent, const ksv_samples *train, ksv_seed seed) {
    const ksv_loops *loops = ksv_loops_select(parent);
    ksv_scope *scope = ksv_scope_child(parent);
    double total = ksv_total_weight(train), passed = 0;
    size_t count = (size_t)fmin(fmax((double)train->count, round(total)), SIGMA_SAMPLE), pairs = 0,
           zeros = 0;
    double *squares = ksv_alloc(scope, count * count / 2 + KSV_PANEL, sizeof *squares);
    size_t picks[SIGMA_SAMPLE];
    ksv_random random = ksv_random_stream(seed, KSV_FOR_WIDTH, 0);
    for (size_t i = 0, row = 0; i < count && train->weights; picks[i++] = row)
        while (row + 1 < train->count &&
               passed + train->weights[row] <= ((double)i + 0.5) * total / (double)count)
            passed += train->weights[row++];
    for (size_t i = 0; i < count && !train->weights; i++) {
        size_t first = i * train->count / count, end = (i + 1) * train->count / count;
        picks[i] = first + ksv_random_below(&random, end - first);
    }
    ksv_samples sample = ksv_pick_rows(scope, train, picks, count);
    ksv_points points = ksv_points_new(scope, &sample, 0, count);
    for (size_t i = 0; i < count; pairs += i++)
        loops->distances(squares + pairs, points.panels, ksv_padded(i), train->inputs,
                         ksv_row(&sample, i));
    for (size_t i = 0; i < pairs; i++)
        zeros += squares[i] == 0;
    double median = 1;
    if (zeros < pairs) {
        size_t skipped = 2 * zeros >= pairs ? zeros : 0;
        median = (sqrt(ksv_select(squares, pairs, (skipped + pairs - 1) / 2)) +
                  sqrt(ksv_select(squares, pairs, (skipped + pairs) / 2))) /
                 2;
    }
    ksv_scope_free(scope);
    return fmax(median, KSV_NARROWEST);
}

static double largest_square(ksv_scope *parent, const ksv_samples *train) {
    double largest = 0;
    size_t picks[KSV_TILE];
    for (size_t first = 0; first < train->count; first += KSV_TILE) {
        size_t count = ksv_min(KSV_TILE, train->count - first);
        for (size_t i = 0; i < count; i++)
            picks[i] = first + i;
        ksv_scope *scope = ksv_scope_child(parent);
        ksv_samples tile = ksv_pick_rows(scope, train, picks, count);
        for (size_t i = 0; i < count; i++)
            largest = fmax(largest, ksv_dot(ksv_row(&tile, i), ksv_row(&tile, i), tile.inputs));
        ksv_scope_free(scope);
    }
    return largest;
}

ksv_extent ksv_extent_of(ksv_scope *scope, const ksv_settings *settings, const ksv_samples *train,
                         ksv_seed seed) {
    return (ksv_extent){ksv_median_distance(scope, train, seed),
                        ksv_may_use_polynomial(settings) ? largest_square(scope, train) : NAN};
}

double ksv_usual_sigma(const ksv_kernel *kernel, ksv_extent extent) {
    const ksv_kernel_type *type = ksv_kernel_type_of(kernel);
    return type->usual_sigma ? fmax(type->usual_sigma(kernel, extent), KSV_NARROWEST)
                             : extent.median_distance;
}

/* A plug-in may have a `degree` of its own. */
static size_t degree_of(const ksv_settings *settings) {
    size_t index = ksv_param_index(settings->component, "degree");
    return settings->component->params[index] == &ksv_degree_param && settings->values[index].is_set
               ? (size_t)settings->values[index].number
               : USUAL_DEGREE;
}

ksv_kernel ksv_kernel_with_sigma(ksv_scope *scope, const ksv_settings *settings, size_t inputs,
                                 double sigma) {
    ksv_kernel kernel = {.kind = ksv_kernel_kind_of(settings),
                         .sigma = sigma,
                         .inputs = inputs,
                         .degree = degree_of(settings),
                         .loops = ksv_loops_select(scope)};
    const ksv_kernel_type *type = ksv_kernel_type_of(&kernel);
    if (type->most_inputs && inputs > type->most_inputs)
        ksv_fail(scope, KSV_BAD_INPUT, "the kernel %s takes at most %zu inputs, and there are %zu",
                 type->about.name, type->most_inputs, inputs);
    return kernel;
}

ksv_kernel ksv_kernel_from(ksv_scope *scope, const ksv_settings *settings, const ksv_samples *train,
                           ksv_seed seed) {
    double sigma = ksv_number(settings, "sigma");
    if (isnan(sigma) && train->count == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "sigma must be a number: there are no rows yet to choose it from");
    ksv_kernel kernel = ksv_kernel_with_sigma(scope, settings, train->inputs, sigma);
    bool grows = ksv_kernel_type_of(&kernel)->form == KSV_OF_PRODUCT;
    ksv_extent extent = {isnan(sigma) ? ksv_median_distance(scope, train, seed) : NAN,
                         grows ? largest_square(scope, train) : NAN};
    kernel.sigma = isnan(sigma) ? ksv_usual_sigma(&kernel, extent) : sigma;
    if (grows) {
        double diagonal[KSV_PANEL] = {extent.largest_square};
        ksv_kernel_apply(&kernel, diagonal, KSV_PANEL);
        if (!(*diagonal <= KSV_LARGEST))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "the kernel %s exceeds 1e100 on these rows; raise sigma, or lower degree",
                     ksv_kernel_names[kernel.kind]);
    }
    return kernel;
}

bool ksv_may_use_kernel(const ksv_settings *settings, ksv_kernel_kind kind) {
    size_t index = ksv_param_index(settings->component, "kernel");
    const ksv_param *param = settings->component->params[index];
    if (!param || param->choices != ksv_kernel_names)
        return false;
    const ksv_value *value = &settings->values[index];
    if (!value->is_tuned)
        return value->number == (double)kind;
    return *value->items ? ksv_is_listed(value->items, ksv_kernel_names[kind])
                         : kind < ksv_searched_choices(param);
}

bool ksv_may_use_polynomial(const ksv_settings *settings) {
    for (ksv_kernel_kind kind = 0; ksv_kernel_types[kind]; kind++)
        if (ksv_kernel_types[kind]->takes_degree && ksv_may_use_kernel(settings, kind))
            return true;
    return false;
}

bool ksv_kernel_has(ksv_kernel_kind kind, ksv_kernel_ability ability) {
    const ksv_kernel_type *type = ksv_kernel_types[kind];
    switch (ability) {
    case KSV_HAS_GRADIENT:
        return type->slopes;
    case KSV_HAS_RADIAL_GRADIENT:
        return type->slopes && type->form == KSV_OF_DISTANCE;
    case KSV_HAS_FEATURES:
        return type->mixing;
    case KSV_HAS_SOURCE:
        return type->code;
    default:
        return type->smoothness >= (size_t)ability;
    }
}

void ksv_kernel_require(ksv_scope *scope, ksv_kernel_kind kind, ksv_kernel_ability ability) {
    static const char *const lacks[] = {
        [KSV_HAS_DERIVATIVES] = "cannot take rows of derivatives",
        [KSV_HAS_LAPLACIANS] = "cannot take rows of Laplacians",
        [KSV_HAS_GRADIENT] = "has no derivative, so the model has no gradient",
        [KSV_HAS_RADIAL_GRADIENT] =
            "has no derivative by distance, which auto needs to choose the length scales",
        [KSV_HAS_FEATURES] = "has no random features",
        [KSV_HAS_SOURCE] = "cannot be exported as C source"};
    if (ksv_kernel_has(kind, ability))
        return;
    ksv_names able = ksv_names_new(scope);
    for (ksv_kernel_kind other = 0; ksv_kernel_names[other]; other++)
        if (ksv_kernel_has(other, ability))
            ksv_names_add(&able, ksv_kernel_names[other]);
    ksv_fail(scope, KSV_BAD_INPUT, "the kernel %s %s; set kernel to one of %s",
             ksv_kernel_names[kind], lacks[ability], ksv_join(scope, able.items, ", "));
}
