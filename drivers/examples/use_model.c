/* Predicts one row with a model from `kernsieve fit`:  use_model MODEL VALUE...
 * The values are raw, as in the table. Without them, it names the inputs. */
#include <kernsieve/kernsieve.h>

#include <stdio.h>
#include <stdlib.h>

static ksv_status predict(const ksv_estimator *model, char **words, ksv_error *error) {
    const ksv_description *about = ksv_describe(model);
    double *numbers = calloc(about->inputs, sizeof *numbers), answer;
    const char **texts = calloc(about->inputs, sizeof *texts);
    for (size_t i = 0; numbers && texts && i < about->inputs; i++) {
        char *end;
        numbers[i] = strtod(words[i], &end);
        texts[i] = *end ? words[i] : NULL;
    }
    ksv_table row = {.rows = 1,
                     .columns = about->inputs,
                     .numbers = numbers,
                     .texts = texts,
                     .names = about->input_names};
    ksv_status status = ksv_predict_table(model, &row, &answer, error);
    if (status == KSV_OK) {
        ksv_cell cell = about->classes && answer >= 0 ? about->labels[(size_t)answer]
                                                      : (ksv_cell){answer, NULL};
        if (cell.text)
            printf("%s\n", cell.text);
        else
            printf("%.17g\n", cell.number);
    }
    free(numbers);
    free(texts);
    return status;
}

int main(int count, char **words) {
    ksv_estimator *model = NULL;
    ksv_error error = {"usage: use_model MODEL VALUE..."};
    ksv_status status = count > 1 ? ksv_load(&model, words[1], &error) : KSV_BAD_INPUT;
    if (status == KSV_OK && ksv_describe(model)->inputs == (size_t)count - 2)
        status = predict(model, words + 2, &error);
    else
        for (size_t i = 0; status == KSV_OK && i < ksv_describe(model)->inputs; i++)
            printf("%s\n", ksv_describe(model)->input_names[i]);
    if (status != KSV_OK)
        (void)fprintf(stderr, "%s\n", error.message);
    ksv_estimator_free(model);
    return (int)status;
}
