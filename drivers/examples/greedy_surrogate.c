/* Replaces a costly function by a few kernel centres that meet it within a tolerance. */
#include <kernsieve/kernsieve.h>

#include <math.h>
#include <stdio.h>

enum { SIDE = 40, COUNT = SIDE * SIDE };

static double costly(const double *x) {
    return exp(-x[0] * x[1]) * sin(5 * x[0]);
}

int main(void) {
    static double x[COUNT][2], y[COUNT];
    for (int i = 0; i < COUNT; i++) {
        x[i][0] = fmod(i, SIDE) / (SIDE - 1);
        x[i][1] = floor((double)i / SIDE) / (SIDE - 1);
        y[i] = costly(x[i]);
    }

    const char *settings[] = {"kernel=gaussian", "sigma=0.4", "epsilon=1e-5", NULL};
    const double point[2] = {0.31, 0.77};
    double value;
    ksv_estimator *surrogate;
    ksv_error error;
    if (ksv_estimator_new(&surrogate, "greedy", 2, settings, &error) != KSV_OK ||
        ksv_fit(surrogate, &(ksv_dataset){.count = COUNT, .x = &x[0][0], .y = y}, &error) !=
            KSV_OK ||
        ksv_predict(surrogate, &(ksv_dataset){.count = 1, .x = point}, &value, &error) != KSV_OK) {
        (void)fprintf(stderr, "%s\n", error.message);
        ksv_estimator_free(surrogate);
        return 1;
    }
    printf("%zu centres; error at a new point %.1e\n", ksv_summarise(surrogate).support_vectors,
           fabs(value - costly(point)));
    ksv_estimator_free(surrogate);
    return 0;
}
