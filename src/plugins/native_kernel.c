/* Makes a kernel type of a plug-in's kernel in C. */
#include "numeric/elementary.h"
#include "plugins/native.h"

enum { MOST_INPUTS = 4096 };

static const ksv_plugin_kernel *rule_of(const ksv_kernel *kernel) {
    return ksv_kernel_type_of(kernel)->rule;
}

/* Padding may hold anything. */
static double distance(const ksv_kernel *kernel, double square) {
    return fmin(sqrt(fmax(square, 0)) / kernel->sigma, KSV_LARGEST);
}

static void apply(const ksv_kernel *kernel, double *s, size_t count) {
    const ksv_plugin_kernel *rule = rule_of(kernel);
    for (size_t i = 0; i < count; i++)
        s[i] = rule->radial(distance(kernel, s[i]), kernel->inputs);
}

static double value(const ksv_kernel *kernel, const double *a, const double *b, size_t step) {
    double whole[MOST_INPUTS];
    for (size_t k = 0; k < kernel->inputs; k++)
        whole[k] = b[k * step];
    return rule_of(kernel)->value(a, whole, kernel->inputs, kernel->sigma);
}

static double slopes(const ksv_kernel *kernel, double *s, const double *values, size_t count) {
    (void)values;
    for (size_t i = 0; i < count; i++) {
        double r = fmax(distance(kernel, s[i]), KSV_LEAST_DISTANCE);
        s[i] = -rule_of(kernel)->derivative(r, kernel->inputs) / r;
    }
    return 1;
}

/* With one degree of freedom, the chance of a larger chi-squared is uniform. */
static double mixing(const ksv_kernel *kernel, double chi_squared) {
    return rule_of(kernel)->mixing(ksv_erfc(sqrt(chi_squared / 2)));
}

ksv_kernel_type *ksv_native_kernel(ksv_scope *scope, const ksv_plugin_kernel *rule) {
    if (!rule->radial == !rule->value)
        ksv_fail(scope, KSV_BAD_INPUT, "%s needs either `radial` or `value`", rule->name);
    if (rule->value && (rule->derivative || rule->mixing))
        ksv_fail(scope, KSV_BAD_INPUT, "%s: `derivative` and `mixing` go with `radial`",
                 rule->name);
    if (rule->radial && !(fabs(rule->radial(0, 1) - 1) <= 1e-15))
        ksv_fail(
            scope, KSV_BAD_INPUT,
            "%s: `radial` is %g at 0, but must be 1; divide by that, or give `value` in its place",
            rule->name, rule->radial(0, 1));
    ksv_kernel_type *type = ksv_alloc(scope, 1, sizeof *type);
    *type = (ksv_kernel_type){.about = {.name = rule->name, .summary = rule->summary},
                              .form = rule->radial ? KSV_OF_DISTANCE : KSV_OF_POINTS,
                              .rule = rule,
                              .most_inputs = rule->radial ? 0 : MOST_INPUTS,
                              .apply = apply,
                              .value = value,
                              .slopes = rule->derivative ? slopes : NULL,
                              .mixing = rule->mixing ? mixing : NULL,
                              .mixing_degrees = 1};
    return type;
}
