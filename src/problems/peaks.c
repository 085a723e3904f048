/* MATLAB's peaks function, sampled uniformly on [−3, 3]² and tested on a grid.
 * Schaback and Werner, "Learning the peaks function". */
#include "numeric/elementary.h"
#include "problems/problem.h"

enum { GRID = 61 };

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    (void)scope;
    size_t order = ksv_integer(&problem->settings, "gradients");
    problem->shape =
        (ksv_shape){.train = ksv_integer(&problem->settings, "samples") * (1 + 2 * order),
                    .test = (size_t)GRID * GRID,
                    .inputs = 2,
                    .order = order};
}

/* The sum of three terms p·exp(−|x − centre|²). */
static double evaluate(const double *point, ksv_functional functional) {
    static const double centres[3][2] = {{0, -1}, {0, 0}, {-1, 0}};
    double x = point[0], y = point[1], sum = 0;
    const double factors[3][3] = {
        /* p, ∂p/∂x, ∂p/∂y */
        {3 * (1 - x) * (1 - x), -6 * (1 - x), 0},
        {10 * (x * x * x + y * y * y * y * y) - 2 * x, 30 * x * x - 2, 50 * y * y * y * y},
        {-1.0 / 3, 0, 0}};
    for (size_t i = 0; i < 3; i++) {
        const double offsets[3] = {0, x - centres[i][0], y - centres[i][1]};
        sum += (factors[i][functional] - 2 * offsets[functional] * factors[i][0]) *
               ksv_exp(-offsets[1] * offsets[1] - offsets[2] * offsets[2]);
    }
    return sum;
}

static void add_function(ksv_samples *rows) {
    for (size_t i = 0; i < rows->count; i++)
        rows->y[i] += evaluate(ksv_row(rows, i), ksv_functional_of(rows, i));
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    ksv_data data = ksv_data_new(scope, problem, NULL);
    ksv_draw_rows(&data.train, seed, KSV_FOR_TRAINING, -3, 3);
    /* With gradients, each point of the plain problem takes three rows. */
    for (size_t i = data.train.count; data.train.functionals && i-- > 0;) {
        memmove(ksv_row(&data.train, i), ksv_row(&data.train, i / 3), 2 * sizeof(double));
        data.train.functionals[i] = i % 3 ? KSV_DERIVATIVE(i % 3 - 1) : KSV_VALUE;
    }
    ksv_fill_grid(&data.test, GRID, -3, 3);
    add_function(&data.train);
    add_function(&data.test);
    ksv_add_target_noise(scope, problem, &data, seed, KSV_FOR_TRAINING, 2);
    return ksv_data_sharded(scope, data, team);
}

static const ksv_param samples = KSV_SAMPLES_PARAM("5000");
static const ksv_param noise_variance = KSV_NOISE_PARAM("0");
static const ksv_param gradients = {
    .name = "gradients",
    .type = KSV_FLAG,
    .fallback = "false",
    .help = "give both first derivatives at each sample too, as two more rows"};

const ksv_problem_type ksv_peaks_problem = {
    .about = {.name = "peaks",
              .summary = "The peaks function of two inputs, tested on a 61 x 61 grid",
              .paper = "Schaback and Werner, 2003",
              .params = KSV_PARAMS(&samples, &noise_variance, &gradients, KSV_NOISE_PARAMS)},
    .has_clean_targets = true,
    .prepare = prepare,
    .generate = generate};
