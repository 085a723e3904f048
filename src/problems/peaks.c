/* MATLAB's peaks function, sampled uniformly on [−3, 3]² and tested on a grid.
 * Schaback and Werner, "Learning the peaks function". */
#include "numeric/elementary.h"
#include "problems/problem.h"

enum { GRID = 61 };

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    (void)scope;
    problem->shape =
        (ksv_shape){ksv_integer(&problem->settings, "samples"), (size_t)GRID * GRID, 2};
}

static void add_function(ksv_samples *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        double x = ksv_row(rows, i)[0], y = ksv_row(rows, i)[1];
        rows->y[i] += 3 * (1 - x) * (1 - x) * ksv_exp(-x * x - (y + 1) * (y + 1)) -
                      10 * (x / 5 - x * x * x - y * y * y * y * y) * ksv_exp(-x * x - y * y) -
                      ksv_exp(-(x + 1) * (x + 1) - y * y) / 3;
    }
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed) {
    ksv_data data = ksv_data_new(scope, problem);
    ksv_draw_rows(&data.train, seed, KSV_FOR_TRAINING, -3, 3,
                  ksv_number(&problem->settings, "noise_variance"));
    ksv_fill_grid(&data.test, GRID, -3, 3);
    add_function(&data.train);
    add_function(&data.test);
    return data;
}

static const ksv_param samples = KSV_SAMPLES_PARAM("5000");
static const ksv_param noise_variance = KSV_NOISE_PARAM("0");

const ksv_problem_type ksv_peaks_problem = {
    {"peaks", "The peaks function of two inputs, tested on a 61 x 61 grid",
     "Schaback and Werner, 2003", KSV_PARAMS(&samples, &noise_variance)},
    prepare,
    generate};
