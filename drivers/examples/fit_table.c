/* Fits a table of numbers and text in its own units, and passes the model on as bytes. */
#include <kernsieve/kernsieve.h>

#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 200, COLUMNS = 3 };

static int count_reports(void *count, double done) {
    (void)done;
    ++*(int *)count;
    return 0; /* anything else would cancel the fit */
}

int main(void) {
    static const char *const names[COLUMNS] = {"metal", "kelvin", "length"};
    static double numbers[ROWS][COLUMNS];
    static const char *texts[ROWS][COLUMNS];
    for (int i = 0; i < ROWS; i++) {
        texts[i][0] = i % 2 ? "copper" : "steel";
        numbers[i][1] = 300 + i;
        numbers[i][2] = 1000 + (i % 2 ? 0.017 : 0.012) * i;
    }
    ksv_table table = {
        .rows = ROWS, .columns = COLUMNS, .numbers = numbers[0], .texts = texts[0], .names = names};
    ksv_table row = {.rows = 1,
                     .columns = 2,
                     .numbers = (double[]){0, 400},
                     .texts = (const char *[]){"copper", NULL},
                     .names = names};

    const char *settings[] = {"categorical=metal", "epsilon=1e-4", "kernel=matern52", NULL};
    ksv_estimator *model = NULL, *copy = NULL;
    ksv_error error;
    void *bytes = NULL;
    size_t length = 0;
    double value = 0;
    int reports = 0;
    ksv_status status = ksv_estimator_for_tables(&model, settings, &error);
    if (status == KSV_OK) {
        ksv_on_progress(model, count_reports, &reports);
        status = ksv_fit_table(model, &table, &error);
    }
    status = status ? status : ksv_to_bytes(model, &bytes, &length, &error);
    status = status ? status : ksv_from_bytes(&copy, bytes, length, &error);
    status = status ? status : ksv_predict_table(copy, &row, &value, &error);
    if (status == KSV_OK)
        printf("%zu centres in %zu bytes, after %d reports; copper at 400 K: %.4f\n",
               ksv_describe(copy)->centres, length, reports, value);
    else
        (void)fprintf(stderr, "%s\n", error.message);
    free(bytes);
    ksv_estimator_free(copy);
    ksv_estimator_free(model);
    return (int)status;
}
