/* Poisson's equation by collocation: Δu is given at random points inside a domain, and u at random
 * points on its boundary. The test rows hold u at further points inside.
 * Schaback and Werner, "Generalized Data". */
#include "numeric/elementary.h"
#include "problems/problem.h"

typedef enum { SQUARE, DISC, L_SHAPE, CUBE } domain;
typedef enum { SMOOTH, CORNER, QUADRATIC } solution;

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    ksv_settings *settings = &problem->settings;
    domain shape = (domain)ksv_integer(settings, "domain");
    ksv_setting_fill(scope, settings, "solution", shape == L_SHAPE ? "corner" : "smooth");
    if (ksv_integer(settings, "solution") == CORNER && shape != L_SHAPE)
        ksv_fail(scope, KSV_BAD_INPUT, "the solution corner belongs to the domain l_shape");
    problem->shape =
        (ksv_shape){.train = ksv_integer(settings, "interior") + ksv_integer(settings, "boundary"),
                    .test = ksv_integer(settings, "test_samples"),
                    .inputs = shape == CUBE ? 3 : 2,
                    .order = 2};
}

/* The L is [−1, 1]² without its lower right quarter. */
static void draw_inside(domain shape, ksv_random *random, double *x, size_t inputs) {
    do {
        for (size_t k = 0; k < inputs; k++)
            x[k] = shape == DISC || shape == L_SHAPE ? 2 * ksv_uniform(random) - 1
                                                     : ksv_uniform(random);
    } while ((shape == DISC && x[0] * x[0] + x[1] * x[1] >= 1) ||
             (shape == L_SHAPE && x[0] >= 0 && x[1] <= 0));
}

static void draw_on_boundary(domain shape, ksv_random *random, double *x, size_t inputs) {
    static const double corners[9][2] = {{0, 0},  {1, 0},   {1, 1},  {0, 1}, {-1, 1},
                                         {-1, 0}, {-1, -1}, {0, -1}, {0, 0}};
    double share = ksv_uniform(random);
    if (shape == DISC) {
        x[0] = ksv_cos(2 * KSV_PI * share);
        x[1] = ksv_sin(2 * KSV_PI * share);
    } else if (shape == L_SHAPE) {
        size_t edge = ksv_random_below(random, 8);
        for (size_t k = 0; k < 2; k++)
            x[k] = corners[edge][k] + share * (corners[edge + 1][k] - corners[edge][k]);
    } else {
        draw_inside(shape, random, x, inputs);
        x[ksv_random_below(random, inputs)] = share < 0.5;
    }
}

/* smooth: sin(πx)·sin(2πy) + exp(xy), in the cube with the factors sin(πz) and z.
 * corner: r^(2/3)·sin(2θ/3), which is harmonic and has no gradient at the origin.
 * quadratic: |x|². */
static double evaluate(solution kind, const double *x, size_t inputs, ksv_functional functional) {
    double z = inputs == 3 ? x[2] : 1, plane = x[0] * x[0] + x[1] * x[1];
    if (kind == QUADRATIC)
        return functional == KSV_LAPLACIAN ? 2 * (double)inputs : plane + (inputs == 3 ? z * z : 0);
    if (kind == CORNER) {
        double angle = ksv_atan2(x[1], x[0]) + (x[1] < 0 ? 2 * KSV_PI : 0);
        return functional == KSV_LAPLACIAN ? 0
                                           : ksv_exp(ksv_log(plane) / 3) * ksv_sin(2 * angle / 3);
    }
    double wave = ksv_sin(KSV_PI * x[0]) * ksv_sin(2 * KSV_PI * x[1]) *
                  (inputs == 3 ? ksv_sin(KSV_PI * z) : 1);
    double growth = ksv_exp(x[0] * x[1] * z),
           bend = plane * z * z + (inputs == 3 ? x[0] * x[0] * x[1] * x[1] : 0);
    return functional == KSV_LAPLACIAN
               ? bend * growth - (double)(3 + inputs) * KSV_PI * KSV_PI * wave
               : wave + growth;
}

/* The boundary rows are spread evenly among the others, for a learner that takes them in order. */
static void draw(const ksv_settings *settings, ksv_samples *rows, size_t on_boundary, ksv_seed seed,
                 ksv_purpose purpose) {
    for (size_t i = 0, debt = rows->count - 1; i < rows->count; i++) {
        ksv_random random = ksv_random_stream(seed, purpose, i);
        bool is_boundary = (debt += on_boundary) >= rows->count;
        debt %= rows->count;
        (is_boundary ? draw_on_boundary : draw_inside)((domain)ksv_integer(settings, "domain"),
                                                       &random, ksv_row(rows, i), rows->inputs);
        if (rows->functionals)
            rows->functionals[i] = is_boundary ? KSV_VALUE : KSV_LAPLACIAN;
        rows->y[i] = evaluate((solution)ksv_integer(settings, "solution"), ksv_row(rows, i),
                              rows->inputs, ksv_functional_of(rows, i));
    }
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    ksv_data data = ksv_data_new(scope, problem, NULL);
    draw(&problem->settings, &data.train, ksv_integer(&problem->settings, "boundary"), seed,
         KSV_FOR_TRAINING);
    draw(&problem->settings, &data.test, 0, seed, KSV_FOR_TESTING);
    return ksv_data_sharded(scope, data, team);
}

static const ksv_param domain_param = {
    .name = "domain",
    .type = KSV_CHOICE,
    .fallback = "square",
    .help = "the unit square, disc or cube, or [-1, 1]^2 without its lower right quarter",
    KSV_CHOICES("square", "disc", "l_shape", "cube")};
static const ksv_param solution_param = {.name = "solution",
                                         .type = KSV_CHOICE,
                                         KSV_AUTO_BY_DEFAULT,
                                         .help = "the true u; auto is corner on the L, else smooth",
                                         KSV_CHOICES("smooth", "corner", "quadratic")};
static const ksv_param interior = {.name = "interior",
                                   .type = KSV_INTEGER,
                                   .fallback = "4000",
                                   .help = "points at which the Laplacian is given",
                                   .min = 1,
                                   .max = 1e9};
static const ksv_param boundary = {.name = "boundary",
                                   .type = KSV_INTEGER,
                                   .fallback = "400",
                                   .help = "points at which the value is given",
                                   .min = 1,
                                   .max = 1e9};
static const ksv_param test_samples = KSV_TEST_SAMPLES_PARAM("2000");

const ksv_problem_type ksv_poisson_problem = {
    .about = {.name = "poisson",
              .summary = "Poisson's equation with Dirichlet data, tested against the true solution",
              .paper = "Schaback and Werner, 2003",
              .params =
                  KSV_PARAMS(&domain_param, &solution_param, &interior, &boundary, &test_samples)},
    .prepare = prepare,
    .generate = generate};
