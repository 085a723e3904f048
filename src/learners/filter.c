#include "learners/filter.h"

void ksv_admit(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    for (size_t p = 0; p < ksv_terms_a_centre(model); p++) {
        ksv_model_add(model, sample, 0, learner->steps, 0);
        if (model->widths)
            ksv_points_set_width(&model->centres, model->count - 1, model->widths[p]);
    }
}

/* |k|/√(κ(x, x)·κ(c, c)), where k is the kernel between the sample x and the centre c. */
static double coherence_with(ksv_model *model, const ksv_samples *sample, size_t centre, double k) {
    ksv_kernel own = ksv_kernel_of_point(&model->kernel, &model->centres, centre);
    ksv_samples row = ksv_model_centre(model, centre);
    return fabs(k) /
           sqrt(ksv_kernel_diagonal(&own, sample, 0) * ksv_kernel_diagonal(&own, &row, 0));
}

double *ksv_admit_if_novel(ksv_learner *learner, const ksv_samples *sample, double coherence) {
    ksv_model *model = &learner->model;
    double *k = ksv_model_column(model, sample, 0);
    size_t known = model->count;
    bool is_radial = ksv_is_radial(&model->kernel);
    for (size_t j = 0; j < known; j++)
        if (!((is_radial ? fabs(k[j]) : coherence_with(model, sample, j, k[j])) <= coherence))
            return k;
    ksv_admit(learner, sample);
    if (model->widths)
        return ksv_model_column(model, sample, 0);
    k[known] = ksv_kernel_diagonal(&model->kernel, sample, 0);
    return k;
}

void ksv_knlms_start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    *(ksv_knlms *)learner->state = (ksv_knlms){.step = ksv_step_of(settings),
                                               .coherence = ksv_number(settings, "coherence"),
                                               .ridge = ksv_number(settings, "ridge")};
}

double ksv_knlms_step(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    const ksv_knlms *self = learner->state;
    const double *k = ksv_admit_if_novel(learner, sample, self->coherence);
    size_t length = ksv_padded(model->count);
    double value = ksv_model_value(model, k),
           square = self->ridge + model->kernel.loops->dot(k, k, length);
    if (square > 0)
        model->kernel.loops->add_scaled(model->weights, k, length,
                                        ksv_step_after(self->step, learner->steps) *
                                            ksv_weight_of(sample, 0) * (sample->y[0] - value) /
                                            square);
    learner->updates += sample->y[0] != value;
    return value;
}

double ksv_radius_of(const ksv_learner *learner) {
    double radius = ksv_number(&learner->settings, "radius");
    return isnan(radius) ? learner->model.kernel.sigma / 4 : radius;
}

const double *ksv_column_and_nearest(ksv_model *model, const ksv_samples *sample, double radius,
                                     size_t *nearest) {
    double least = INFINITY, *column = ksv_model_distances(model, sample, 0);
    size_t best = 0;
    for (size_t j = 0; j < model->count; j++)
        if (column[j] < least) {
            least = column[j];
            best = j;
        }
    *nearest = sqrt(least) <= radius ? best : model->count;
    return ksv_model_column_after_distances(model, sample, 0);
}

void ksv_take_widths(ksv_learner *learner, bool shares_centres) {
    const char *const *items = ksv_setting(&learner->settings, "widths")->items;
    ksv_model *model = &learner->model;
    model->width_count = ksv_name_count(items);
    model->widths = ksv_alloc(learner->scope, model->width_count, sizeof(double));
    model->has_every_width = shares_centres;
    for (size_t p = 0; p < model->width_count; p++)
        ksv_parse_number(items[p], '.', &model->widths[p]);
}

size_t ksv_pick_greatest(const double *values, size_t count, size_t most, size_t *picks) {
    size_t picked = 0;
    for (size_t j = 0; j < count; j++) {
        if (picked == most && !(values[j] > values[picks[most - 1]]))
            continue;
        size_t place = picked < most ? picked++ : most - 1;
        for (; place > 0 && values[j] > values[picks[place - 1]]; place--)
            picks[place] = picks[place - 1];
        picks[place] = j;
    }
    return picked;
}

bool ksv_solve_in_place(ksv_triangle *matrix, size_t size, double *x) {
    matrix->size = 0;
    bool is_definite = ksv_cholesky_extend(matrix, size);
    if (is_definite)
        ksv_cholesky_solve(matrix, x);
    return is_definite;
}

/* The parameters memory, widths, budget and window count, where the learner has them. */
ksv_cost ksv_dictionary_cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    bool takes_all = !ksv_has(settings, "coherence") && !ksv_has(settings, "radius");
    double terms = takes_all ? (double)shape->train : ksv_guess_centres(shape);
    for (const char *const *bound = (const char *[]){"budget", "window", NULL}; *bound; bound++)
        terms = ksv_has(settings, *bound) ? fmin(terms, ksv_number(settings, *bound)) : terms;
    if (ksv_has(settings, "widths") && !ksv_has(settings, "window")) /* which counts terms */
        terms *= (double)ksv_name_count(ksv_setting(settings, "widths")->items);
    ksv_cost cost = ksv_stream_cost(shape, (ksv_row_work){.terms = terms});
    if (ksv_has(settings, "memory")) {
        const double a_solve = 1e-6; /* seconds */
        double memory = ksv_number(settings, "memory");
        cost.evaluations *= memory;
        cost.serial_seconds += a_solve * memory * (double)shape->train;
        cost.bytes += KSV_VALUE_BYTES * memory * terms;
    }
    return cost;
}

bool ksv_always_forgets(const ksv_settings *settings) {
    (void)settings;
    return true;
}

const ksv_param ksv_small_step_param = {
    .name = "step_size",
    .type = KSV_REAL,
    .fallback = "0.05",
    .help = "the share of each error that is corrected",
    .above_min = true,
    .max = 2,
    .below_max = true,
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-3, .to = 1.8}};
const ksv_param ksv_coherence_param = {
    .name = "coherence",
    .type = KSV_REAL,
    .fallback = "0.9",
    .help = "a sample becomes a centre if no kernel value is above this",
    .max = 1,
    .search = {.kind = KSV_RANGE_BELOW_ONE, .from = 1e-3, .to = 0.9}};
const ksv_param ksv_divisor_ridge_param = {
    .name = "ridge",
    .type = KSV_REAL,
    .fallback = "0.01",
    .help = "added to the step's divisor",
    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-4, .to = 100}};
const ksv_param ksv_radius_param = {
    .name = "radius",
    .type = KSV_REAL,
    KSV_AUTO_BY_DEFAULT,
    .help = "a plain distance between scaled inputs; auto is a quarter of sigma",
    .search = {.kind = KSV_DISTANCE_RANGE, .from = 1e-3, .to = 5}};
const ksv_param ksv_budget_param = KSV_SIZE_PARAM("budget", "1000", "the most centres to keep");
const ksv_param ksv_window_param =
    KSV_SIZE_PARAM("window", "1000", "keep only this many of the newest centres");
const ksv_param ksv_widths_param = {.name = "widths",
                                    .type = KSV_LIST,
                                    .fallback = "1, 0.5, 0.25",
                                    .help = "each kernel's length scale, as a multiple of sigma",
                                    .min = 1e-6,
                                    .max = 1e6,
                                    .most_numbers = 100};
const ksv_param ksv_neighbours_param = {.name = "neighbours",
                                        .type = KSV_INTEGER,
                                        .fallback = "5",
                                        .help = "a sample changes only this many nearest centres",
                                        .min = 1,
                                        .max = 1000};
const ksv_param ksv_dead_zone_param = {
    .name = "epsilon",
    .type = KSV_REAL,
    .fallback = "0",
    .help = "only the part of an error beyond this is corrected, in the target's units",
    .search = {.kind = KSV_TARGET_RANGE, .from = 1e-3, .to = 1, .limit = "0"}};
