/* One sample, y(0) = 1, tested against κ(x, 0). After one step of size 1 a feature learner predicts
 * ψ(x)ᵀψ(0), so its test error is that of the feature map. Singh, Ahuja and Moulin, Figure 1. */
#include "kernels/choice.h"
#include "problems/problem.h"

#define REACH 5 /* widths to either side */

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    (void)scope;
    problem->shape = (ksv_shape){
        .train = 1, .test = ksv_integer(&problem->settings, "test_samples"), .inputs = 1};
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    ksv_data data = ksv_data_new(scope, problem, NULL);
    ksv_kernel kernel = ksv_kernel_from(scope, &problem->settings, &data.train, seed);
    data.train.y[0] = 1;
    ksv_fill_grid(&data.test, data.test.count, -REACH * kernel.sigma, REACH * kernel.sigma);
    ksv_points points = ksv_points_new(scope, &data.test, 0, data.test.count);
    data.test.y = ksv_alloc(scope, ksv_padded(data.test.count), sizeof(double));
    ksv_kernel_column(&kernel, &data.train, 0, &points, 0, data.test.count, data.test.y);
    return ksv_data_sharded(scope, data, team);
}

static const ksv_param sigma = {
    .name = "sigma",
    .type = KSV_REAL,
    .fallback = "1",
    .help = "the kernel's length scale; the test rows reach five of those to either side",
    .min = 1e-100,
    .max = 1e99};
static const ksv_param test_samples = {.name = "test_samples",
                                       .type = KSV_INTEGER,
                                       .fallback = "201",
                                       .help = "evenly spaced test rows",
                                       .min = 2,
                                       .max = 1e9};

const ksv_problem_type ksv_kernel_impulse_problem = {
    .about = {.name = "kernel_impulse",
              .summary = "One sample at 0, tested against the kernel: shows a feature map's error",
              .paper = "Singh, Ahuja and Moulin, 2012, Figure 1",
              .params = KSV_PARAMS(&ksv_smooth_kernel_param, &sigma, &test_samples)},
    .prepare = prepare,
    .generate = generate};
