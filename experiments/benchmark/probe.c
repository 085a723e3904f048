/* What the benchmark cannot see from outside the program. Prints lines of a name and a number.
 *
 *     probe loops          seconds a value in the inner loops, and a flop in products
 *     probe bytes          seconds a byte, in a copy and in reading numbers from text
 *     probe factor         seconds to add a row, to remove one, and to refactor, at 1000 rows
 *     probe read TABLE     seconds to read it
 *     probe compute STUDY  seconds to compute every run without saving any */
#include "base/clock.h"
#include "cluster/worker.h"
#include "numeric/blas.h"
#include "solvers/gram.h"
#include "store/stored_study.h"
#include "tables/decimals.h"
#include "tables/reader.h"

#include <stdio.h>

/* The least of several timings of a statement. */
#define LEAST_SECONDS(name, per, repeats, statement)                                               \
    do {                                                                                           \
        double least = INFINITY;                                                                   \
        for (int attempt = 0; attempt < 7; attempt++) {                                            \
            double start = ksv_now();                                                              \
            for (int repeat = 0; repeat < (repeats); repeat++)                                     \
                (statement);                                                                       \
            least = fmin(least, ksv_now() - start);                                                \
        }                                                                                          \
        printf("%s %g\n", name, least / (repeats) / (double)(per));                                \
    } while (0)

static void time_loops(ksv_scope *scope) {
    const ksv_loops *loops = ksv_loops_select(scope);
    double *a = ksv_alloc(scope, 1 << 20, sizeof *a), *b = a + 300000, *out = a + 600000;
    LEAST_SECONDS("distance", KSV_TILE, 5000, loops->distances(out, a, KSV_TILE, 16, b));
    LEAST_SECONDS("exp", KSV_TILE, 5000, loops->gaussian(out, KSV_TILE, 1));
    LEAST_SECONDS("cos", KSV_TILE, 5000, loops->cosine(out, KSV_TILE, 1));
    LEAST_SECONDS("flop", 2 * 64 * 48 * KSV_PANEL, 5000,
                  loops->multiply(&(ksv_product){.out = out,
                                                 .terms = a,
                                                 .factors = b,
                                                 .depth = 64,
                                                 .columns = 48,
                                                 .out_step = KSV_PANEL,
                                                 .term_step = KSV_PANEL,
                                                 .factor_step = 1,
                                                 .column_step = 72}));
    LEAST_SECONDS("dgemm_flop", 2 * 512 * 512 * 512, 3,
                  ksv_matrix_product(scope, out, 512, 512, 512, 512,
                                     (ksv_operand){.values = a, .step = 512},
                                     (ksv_operand){.values = b, .step = 512}));
}

static void read_numbers(char *text, const char *end, double *numbers) {
    while (text < end)
        text = ksv_decimal_read(text, end, '.', numbers++) + 1;
}

static void time_bytes(ksv_scope *scope) {
    enum { COUNT = 1 << 20 };
    double *numbers = ksv_alloc(scope, COUNT, sizeof *numbers);
    char *text = ksv_alloc(scope, COUNT, KSV_DECIMAL_BYTES), *end = text;
    ksv_random random = ksv_random_stream((ksv_seed){0}, KSV_FOR_TRAINING, 0);
    for (size_t i = 0; i < COUNT; i++)
        end = ksv_decimal_write(end, ksv_uniform(&random)) + 1;
    LEAST_SECONDS("text", end - text, 1, read_numbers(text, end, numbers));
    LEAST_SECONDS("copy", COUNT * sizeof *numbers, 1,
                  memcpy(text, numbers, COUNT * sizeof *numbers));
}

static void time_factor(ksv_scope *scope) {
    enum { SIZE = 1000, INPUTS = 16, ROUNDS = 200 };
    ksv_samples rows = ksv_samples_new(scope, SIZE + ROUNDS, INPUTS);
    ksv_draw_rows(&rows, (ksv_seed){0}, KSV_FOR_TRAINING, 0, 1);
    ksv_model model = ksv_model_of_centres(
        scope, &(ksv_kernel){.kind = KSV_MATERN12, .sigma = 2, .loops = ksv_loops_select(scope)},
        INPUTS);
    ksv_triangle factor = {.scope = scope};
    for (size_t i = 0; i < SIZE; i++)
        ksv_model_add(&model, &rows, i, i, 0);
    ksv_gram_extend(&factor, &model, &rows, SIZE, 0);
    double adding = 0, removing = 0, refactoring = INFINITY;
    for (size_t i = 0; i < ROUNDS; i++) { /* each with the back substitution that follows it */
        double start = ksv_now(), *row = ksv_model_column(&model, &rows, SIZE + i);
        ksv_cholesky_forward(&factor, row);
        ksv_triangle_append(&factor, row, sqrt(1 - ksv_dot(row, row, SIZE)));
        ksv_model_add(&model, &rows, SIZE + i, 0, 0);
        ksv_cholesky_backward(&factor, row);
        double middle = ksv_now();
        ksv_cholesky_remove(&factor, 0, model.weights); /* the first row is the dearest */
        ksv_model_remove(&model, 0);
        ksv_cholesky_backward(&factor, model.weights);
        adding += middle - start;
        removing += ksv_now() - middle;
    }
    for (int attempt = 0; attempt < 7; attempt++) {
        for (size_t j = 0; j < SIZE; j++)
            for (size_t i = j; i < SIZE; i++)
                *ksv_triangle_at(&factor, i, j) = i == j ? 1 : 0.5;
        factor.size = 0;
        double start = ksv_now();
        ksv_cholesky_extend(&factor, SIZE);
        refactoring = fmin(refactoring, ksv_now() - start);
    }
    printf("add %g\nremove %g\nrefactor %g\n", adding / ROUNDS, removing / ROUNDS, refactoring);
}

static void compute_all(ksv_scope *scope, const ksv_study *study) {
    double start = ksv_now();
    for (size_t run = 0; run < ksv_run_count(&study->catalog); run++) {
        ksv_scope *brief = ksv_scope_child(scope);
        ksv_trial_run(brief, &study->configs[run / study->catalog.trials],
                      (ksv_seed){study->seed, run % study->catalog.trials}, NULL, NULL);
        ksv_scope_free(brief);
    }
    printf("seconds %g\n", ksv_now() - start);
}

static void probe(ksv_scope *scope, void *context) {
    char **words = context;
    if (ksv_equal(words[0], "loops")) {
        time_loops(scope);
    } else if (ksv_equal(words[0], "bytes")) {
        time_bytes(scope);
    } else if (ksv_equal(words[0], "factor")) {
        time_factor(scope);
    } else if (ksv_equal(words[0], "read")) {
        double start = ksv_now();
        ksv_table_read(scope, words[1], &(ksv_reading){0});
        printf("seconds %g\n", ksv_now() - start);
    } else {
        compute_all(scope, ksv_study_load(scope, words[1], NULL, NULL));
    }
}

int main(int count, char **words) {
    ksv_error error = {"usage: see the head of probe.c"};
    ksv_blas_use_one_thread();
    ksv_keep_freed_memory();
    ksv_scope *scope = ksv_scope_new();
    ksv_status status =
        scope && count > 1 ? ksv_try(scope, probe, words + 1, &error) : KSV_BAD_INPUT;
    if (status != KSV_OK)
        (void)fprintf(stderr, "%s\n", error.message);
    ksv_scope_free(scope);
    return (int)status;
}
