/* Identifies a nonlinear system one sample at a time, in constant time and memory. */
#include <kernsieve/kernsieve.h>

#include <math.h>
#include <stdio.h>

int main(void) {
    const char *settings[] = {"sigma=1", "features=200", "step_size=0.5", NULL};
    ksv_estimator *filter;
    ksv_error error;
    ksv_status status = ksv_estimator_new(&filter, "rff_klms", 2, settings, &error);

    double taps[2] = {0}, squares = 0;
    for (int t = 1; t <= 5000 && status == KSV_OK; t++) {
        taps[1] = taps[0];
        taps[0] = sin(0.37 * t) * cos(0.011 * t);
        double output = tanh(2 * taps[0] - taps[1]), prediction = 0;
        status = ksv_learn(filter, &(ksv_dataset){.count = 1, .x = taps, .y = &output}, &prediction,
                           &error);
        squares += (output - prediction) * (output - prediction);
        if (t % 1000 == 0) {
            printf("samples up to %d: RMS error %.4f\n", t, sqrt(squares / 1000));
            squares = 0;
        }
    }
    if (status != KSV_OK)
        (void)fprintf(stderr, "%s\n", error.message);
    ksv_estimator_free(filter);
    return (int)status;
}
